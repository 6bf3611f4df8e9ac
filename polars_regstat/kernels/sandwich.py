"""The middle of a sandwich covariance, in each group's orthonormal coordinates."""

from typing import NamedTuple

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import Floats, Floats2D, Ints
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.language import (
    address_of,
    floats_at,
    kernel,
    kernel_with_room,
)
from polars_regstat.kernels.project import Points, Space, coordinates, design_row
from polars_regstat.kernels.signatures import Room


class Past(NamedTuple):
    """Each group's latest scores, in a ring."""

    lags: Floats
    seen: Ints  # how many scores the group's current series has had
    series: Ints  # which series that is
    starts: Ints  # (groups + 1): where each ring is in `scores`
    scores: Floats


@kernel_with_room
def add_crosses(
    room: Room, first: int, last: int, points: Points, space: Space, amounts: Floats, out: Floats
) -> None:
    """Add amount · x q' for each point of the groups `first:last` whose amount is not NaN.

    x is the design row and q its coordinates. x is sparse, so this is cheaper than q q'.
    """
    row, q = scratch.floats(room, 2 * space.widest), scratch.floats(room, space.widest + LANES)
    columns = points.design_rows.columns
    for point in range(len(amounts)):
        g, amount = points.groups[points.cells[point]], amounts[point]
        if g < first or g >= last or amount != amount:
            continue
        width = space.offsets[g + 1] - space.offsets[g] + 1
        start, count = design_row(point, points, space, row)
        own = address_of(space.basis) + 8 * space.squares[g]
        coordinates(row, start, count, columns, own, width, q)
        for e in range(count):
            target = floats_at(
                address_of(out) + 8 * (space.squares[g] + columns[start + e] * width)
            )
            share = amount * row[e]
            for c in range(width - 1):
                target[c] += share * q[c]


@kernel
def finish_crosses(first: int, last: int, space: Space, crosses: Floats, out: Floats) -> None:
    """Turn sums of x q' into sums of q q', with zeros for aliased columns."""
    for g in range(first, last):
        at, base = space.offsets[g], space.squares[g]
        width = space.offsets[g + 1] - at + 1
        for k in range(width - 1):
            if space.pivots[at + k] == 0.0:
                continue
            target = floats_at(address_of(out) + 8 * (base + k * width))
            for j in range(k + 1):
                share = space.basis[base + j * width + k]
                line = floats_at(address_of(crosses) + 8 * (base + j * width))
                for c in range(width - 1):
                    target[c] += share * line[c]
            for c in range(width - 1):
                if space.pivots[at + c] == 0.0:
                    target[c] = 0.0


@kernel
def add_outer_products(
    first: int, last: int, bounds: Ints, space: Space, sums: Floats2D, scales: Floats, out: Floats
) -> None:
    """Add scale · s s' for each row s of `sums`. Rows come sorted by group, within `bounds`."""
    for g in range(first, last):
        at, base = space.offsets[g], space.squares[g]
        width = space.offsets[g + 1] - at + 1
        for i in range(bounds[g], bounds[g + 1]):
            for c in range(width - 1):
                if space.pivots[at + c] == 0.0:
                    sums[i, c] = 0.0
            for j in range(width - 1):
                share = scales[g] * sums[i, j]
                target = floats_at(address_of(out) + 8 * (base + j * width))
                for c in range(width - 1):
                    target[c] += share * sums[i, c]


@kernel
def norms(space: Space, matrices: Floats, out: Floats) -> None:
    """The sum of the squared elements of each group's matrix."""
    for g in range(len(out)):
        total = 0.0
        for at in range(space.squares[g], space.squares[g + 1]):
            total += matrices[at] * matrices[at]
        out[g] = total


@kernel_with_room
def add_lagged(
    room: Room,
    first: int,
    last: int,
    points: Points,
    space: Space,
    amounts: Floats,
    series: Ints,
    past: Past,
    out: Floats,
) -> None:
    """Add s s' for each point's score s, and Bartlett's share of its products with earlier ones.

    Points come in order within their groups, and no lag reaches into another of the `series`.
    Only the groups `first:last` count, and no NaN amount.
    """
    row, q = scratch.floats(room, 2 * space.widest), scratch.floats(room, space.widest + LANES)
    mixed = scratch.floats(room, space.widest)
    for point in range(len(amounts)):
        g, amount = points.groups[points.cells[point]], amounts[point]
        if g < first or g >= last or amount != amount:
            continue
        if past.series[g] != series[point]:
            past.series[g], past.seen[g] = series[point], 0
        size, lags, seen = space.offsets[g + 1] - space.offsets[g], past.lags[g], past.seen[g]
        start, count = design_row(point, points, space, row)
        own = address_of(space.basis) + 8 * space.squares[g]
        coordinates(row, start, count, points.design_rows.columns, own, size + 1, q)
        for c in range(size):
            q[c] *= amount if space.pivots[space.offsets[g] + c] > 0.0 else 0.0
            mixed[c] = q[c] / 2
        slots = (past.starts[g + 1] - past.starts[g]) // max(size, 1)
        for lag in range(1, min(slots, seen) + 1):
            earlier = past.starts[g] + (seen - lag) % slots * size
            for c in range(size):
                mixed[c] += (1 - lag / (lags + 1)) * past.scores[earlier + c]
        for j in range(size):
            for c in range(size):
                out[space.squares[g] + j * (size + 1) + c] += q[j] * mixed[c] + mixed[j] * q[c]
            if slots:
                past.scores[past.starts[g] + seen % slots * size + j] = q[j]
        past.seen[g] = seen + 1
