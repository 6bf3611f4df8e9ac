"""Whether two sets of states could have come from the same rows."""

import math

from polars_regstat.kernels import scratch
from polars_regstat.kernels.accumulate import INVALID, Cells
from polars_regstat.kernels.language import (
    kernel_with_room,
)
from polars_regstat.kernels.signatures import Room

_FOLDING = 1e-10  # of a cross-product: far more than another order of the rows changes it


@kernel_with_room
def differ(room: Room, first: int, last: int, before: Cells, after: Cells, moved: float) -> bool:
    """Compare every cross-product, which shuffling or swapping values changes.

    Each value may have `moved` by that share of its size.
    """
    old, new, width = before.triangles, after.triangles, before.shifts.shape[1]
    spread, slip, top = (
        scratch.floats(room, width),
        scratch.floats(room, width),
        scratch.floats(room, width),
    )
    for cell in range(first, last):
        if before.tallies[cell, INVALID] > 0:
            continue
        if after.tallies[cell, INVALID] > 0:
            return True
        for j in range(width):
            squares, shift = 0.0, before.shifts[cell, j]
            for i in range(j + 1):
                squares += old[cell, i, j] ** 2
            spread[j] = math.sqrt(squares)
            slip[j] = (moved + _FOLDING) * spread[j] + moved * old[cell, 0, 0] * abs(shift)
            top[j] = new[cell, 0, j] + new[cell, 0, 0] * (after.shifts[cell, j] - shift)
            for k in range(j + 1):
                gap = top[j] * top[k] - old[cell, 0, j] * old[cell, 0, k]
                for i in range(1, k + 1):
                    gap += new[cell, i, j] * new[cell, i, k] - old[cell, i, j] * old[cell, i, k]
                if abs(gap) > (spread[j] + slip[j]) * slip[k] + slip[j] * spread[k]:
                    return True
    return False
