"""Linear functions of the coefficients: their values, covariances and Wald tests.

Each function is a direction: its orthonormal coordinates and, last, minus its value. The classical
covariance of two is σ² times their dot product, and a robust one has a matrix in between.
"""

import math
from typing import NamedTuple

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import Floats, Floats2D, Ints
from polars_regstat.kernels.language import (
    address_of,
    floats_at,
    kernel,
    kernel_with_room,
)
from polars_regstat.kernels.project import Space
from polars_regstat.kernels.signatures import Room

_CANCELLED = 1e-10  # of the parts of a sum: what is left below this is rounding


class Directions(NamedTuple):
    groups: Ints  # (directions)
    starts: Ints  # (directions): where each one is in `values`
    values: Floats


class Mixtures(NamedTuple):
    """Weighted sums of directions, each within one group."""

    bounds: Ints  # (mixtures + 1)
    members: Ints
    weights: Floats


@kernel
def times_middle(
    first: int, last: int, directions: Directions, space: Space, middles: Floats, out: Floats
) -> None:
    """Each direction times its group's matrix, at the same places of `out`."""
    for d in range(first, last):
        g, start = directions.groups[d], directions.starts[d]
        width = space.offsets[g + 1] - space.offsets[g] + 1
        target = floats_at(address_of(out) + 8 * start)
        for j in range(width - 1):
            share = directions.values[start + j]
            if share != 0.0:
                line = floats_at(address_of(middles) + 8 * (space.squares[g] + j * width))
                for c in range(width - 1):
                    target[c] += share * line[c]


@kernel_with_room
def mix(
    room: Room,
    first: int,
    last: int,
    mixtures: Mixtures,
    directions: Directions,
    through: Floats,
    space: Space,
    out: Floats2D,
) -> None:
    """Give each mixture's value, squared length, and dot product with its twin in `through`.

    They are the rows of `out`. The value is NaN if the fit cannot estimate it.
    """
    ours, twin, size = (
        scratch.floats(room, space.widest),
        scratch.floats(room, space.widest),
        scratch.floats(room, space.widest),
    )
    for m in range(first, last):
        g = directions.groups[mixtures.members[mixtures.bounds[m]]]
        at = space.offsets[g]
        y = space.offsets[g + 1] - at
        for c in range(y + 1):
            ours[c] = twin[c] = size[c] = 0.0
        for e in range(mixtures.bounds[m], mixtures.bounds[m + 1]):
            start, weight = 8 * directions.starts[mixtures.members[e]], mixtures.weights[e]
            own = floats_at(address_of(directions.values) + start)
            other = floats_at(address_of(through) + start)
            for c in range(y + 1):
                ours[c] += weight * own[c]
                twin[c] += weight * other[c]
                size[c] += abs(weight * own[c])
        value, length, product = 0.0 - ours[y], 0.0, 0.0
        for c in range(y):
            if space.pivots[at + c] > 0.0:
                length += ours[c] * ours[c]
                product += ours[c] * twin[c]
            elif abs(ours[c]) > 1.0 + _CANCELLED * size[c]:
                value = math.nan
        out[0, m], out[1, m], out[2, m] = value, length, product


@kernel
def dot(
    first: int,
    last: int,
    left: Ints,
    right: Ints,
    directions: Directions,
    through: Floats,
    space: Space,
    out: Floats,
) -> None:
    """The dot product of each `left` direction with the `right` one's twin in `through`."""
    for pair in range(first, last):
        g = directions.groups[left[pair]]
        a, b, at = directions.starts[left[pair]], directions.starts[right[pair]], space.offsets[g]
        total = 0.0
        for c in range(space.offsets[g + 1] - at):
            if space.pivots[at + c] > 0.0:
                total += directions.values[a + c] * through[b + c]
        out[pair] = total


@kernel_with_room
def wald(
    room: Room,
    first: int,
    last: int,
    bounds: Ints,
    directions: Directions,
    space: Space,
    middles: Floats,
    floors: Floats,
    gains: Floats,
) -> None:
    """Give what each direction adds to the Wald statistic of those before it in its group.

    The gain is -1 for one that they already span, and NaN from the first whose variance is below
    the group's floor. `middles` is empty for the classical covariance.
    """
    most = 0
    for g in range(first, last):
        most = max(most, bounds[g + 1] - bounds[g])
    units, spread = scratch.matrix(room, most, space.widest), scratch.matrix(room, most, most)
    twin, scores = scratch.floats(room, space.widest), scratch.floats(room, most)
    for g in range(first, last):
        at, rank, spoilt = space.offsets[g], 0, False
        y = space.offsets[g + 1] - at
        for d in range(bounds[g], bounds[g + 1]):
            before = 0.0
            for c in range(y + 1):
                kept = c == y or space.pivots[at + c] > 0.0
                units[rank, c] = directions.values[directions.starts[d] + c] if kept else 0.0
                before += units[rank, c] ** 2 if c < y else 0.0
            for _ in range(2):  # Gram-Schmidt twice is orthogonal to rounding
                for i in range(rank):
                    share = 0.0
                    for c in range(y):
                        share += units[rank, c] * units[i, c]
                    for c in range(y + 1):
                        units[rank, c] -= share * units[i, c]
            length = 0.0
            for c in range(y):
                length += units[rank, c] ** 2
            if not length > 1e-26 * before:
                gains[d] = -1.0
                continue
            for c in range(y + 1):
                units[rank, c] /= math.sqrt(length)
            score = units[rank, y]
            if len(middles):  # one more row of a Cholesky factor of their covariance
                for c in range(y):
                    twin[c] = 0.0
                    for j in range(y):
                        twin[c] += middles[space.squares[g] + c * (y + 1) + j] * units[rank, j]
                for i in range(rank + 1):
                    total = 0.0
                    for c in range(y):
                        total += twin[c] * units[i, c]
                    for j in range(i):
                        total -= spread[rank, j] * spread[i, j]
                    if i < rank:
                        spread[rank, i] = total / spread[i, i]
                        score -= spread[rank, i] * scores[i]
                    else:
                        spoilt = spoilt or not total > floors[g]
                        spread[rank, rank] = math.sqrt(abs(total))
                score /= spread[rank, rank]
            scores[rank] = score
            gains[d] = math.nan if spoilt else score * score
            rank += 1
