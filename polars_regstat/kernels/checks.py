"""Running sums behind the checks of assumptions. Rows may come in batches, in their order."""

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

# Columns of `Moments.sums`. SECOND to FOURTH are about the mean.
SEEN, MEAN, SECOND, THIRD, FOURTH, SPREAD, PRESS, TESTED, STANDARD, LEVERAGE, COOK, SLOTS = range(
    12
)
# Columns of `Serial.sums`.
LAST, JUMPS, STEPS, BENDS, STARTED, SERIAL_SLOTS = range(6)


class Residuals(NamedTuple):
    """One value for each row."""

    groups: Ints
    scaled: Floats  # times the root of the precision, over σ; NaN if the fit left the row out
    counts: Floats  # how many observations the row stands for
    leverage: Floats


class Moments(NamedTuple):
    sums: Floats2D  # (groups, SLOTS)
    mean_squares: Floats  # (groups): the mean that the squares of `scaled` will have
    bounds: Ints  # (groups + 1): room in `kept`, for the groups whose residuals are wanted
    kept: Floats


class Serial(NamedTuple):
    sums: Floats2D  # (groups, SERIAL_SLOTS)
    # (3 × columns): each group's last design row, its coordinates, and the step that led to them
    carried: Floats
    crosses: Floats  # sums of Δx Δq', where x is a design row and q its coordinates


@kernel
def add_moments(first: int, last: int, rows: Residuals, moments: Moments) -> None:
    """Update the sums of the groups `first:last`."""
    sums, mean_squares, bounds, kept = moments
    for i in range(len(rows.groups)):
        g, leverage = rows.groups[i], rows.leverage[i]
        if g < first or g >= last or leverage != leverage:
            continue
        e, count, before = rows.scaled[i], rows.counts[i], sums[g, SEEN]
        sums[g, LEVERAGE] = max(sums[g, LEVERAGE], leverage)
        for at in range(
            bounds[g] + int(before), min(bounds[g] + int(before + count), bounds[g + 1])
        ):
            kept[at] = e
        # Pébay's update of central moments, with `count` equal values at once.
        n = sums[g, SEEN] = before + count
        gap = (e - sums[g, MEAN]) / n
        moved, second = gap * gap * n * before * count, sums[g, SECOND]
        sums[g, FOURTH] += gap * (
            gap * (moved * (before * (before - count) + count * count) + 6 * count * count * second)
            - 4 * count * sums[g, THIRD]
        )
        sums[g, THIRD] += gap * (moved * (before - count) - 3 * count * second)
        sums[g, SECOND] += moved
        sums[g, MEAN] += gap * count
        sums[g, SPREAD] += count * (e * e - mean_squares[g]) ** 2
        if leverage < 1.0:
            standard = e * e / (1 - leverage)
            sums[g, PRESS] += count * standard / (1 - leverage)
            sums[g, TESTED] += count
            sums[g, STANDARD] = max(sums[g, STANDARD], standard)
            sums[g, COOK] = max(sums[g, COOK], standard * leverage / (1 - leverage))


@kernel_with_room
def add_steps(
    room: Room,
    first: int,
    last: int,
    rows: Residuals,
    roots: Floats,
    points: Points,
    space: Space,
    serial: Serial,
) -> None:
    """Update Durbin-Watson's numerator, and the sums that fix its mean and variance.

    With Q the orthonormal design and A the first-difference form, STEPS is tr(Q'AQ), and BENDS is
    tr(Q'A²Q) but for the last step's square. `roots` scale the design's rows.
    """
    sums, carried, crosses = serial
    row, dense = scratch.floats(room, 2 * space.widest), scratch.floats(room, space.widest)
    q = scratch.floats(room, space.widest + LANES)
    columns = points.design_rows.columns
    for i in range(len(rows.groups)):
        g = rows.groups[i]
        if g < first or g >= last or rows.leverage[i] != rows.leverage[i]:
            continue
        at, base = space.offsets[g], space.squares[g]
        size = space.offsets[g + 1] - at
        last_row = floats_at(address_of(carried) + 24 * at)
        last_q = floats_at(address_of(carried) + 24 * at + 8 * size)
        step = floats_at(address_of(carried) + 24 * at + 16 * size)
        start, count = design_row(i, points, space, row)
        for e in range(count):
            row[e] *= roots[i]
            dense[columns[start + e]] = row[e]
        coordinates(row, start, count, columns, address_of(space.basis) + 8 * base, size + 1, q)
        started, steps, bends = sums[g, STARTED] > 0, 0.0, 0.0
        for c in range(size):
            new = q[c] - last_q[c] if started and space.pivots[at + c] > 0.0 else 0.0
            steps, bends = steps + new * new, bends + (new - step[c]) ** 2
            step[c], last_q[c] = new, q[c]
        for j in range(size):
            change = dense[j] - last_row[j]
            last_row[j], dense[j] = dense[j], 0.0
            if change != 0.0:
                target = floats_at(address_of(crosses) + 8 * (base + j * (size + 1)))
                for c in range(size):
                    target[c] += change * step[c]
        if rows.counts[i] > 1:  # the row's repeats make steps of zero
            bends += steps
            for c in range(size):
                step[c] = 0.0
        if started:
            sums[g, JUMPS] += (rows.scaled[i] - sums[g, LAST]) ** 2
        sums[g, STEPS] += steps
        sums[g, BENDS] += bends
        sums[g, LAST], sums[g, STARTED] = rows.scaled[i], 1.0
