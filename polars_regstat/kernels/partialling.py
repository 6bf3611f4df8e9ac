"""Each part's own columns taken out of the columns that all parts of its pool share."""

import math

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import Floats2D, Floats3D, Ints, Ints2D
from polars_regstat.kernels.householder import BLOCK, fold
from polars_regstat.kernels.language import Pointer, address_of, inlined, kernel_with_room, row_of
from polars_regstat.kernels.signatures import Room

UNUSED, OWN, SHARED = range(3)  # what a column is. The response comes last, and is shared.
_ALIASED = 1e-22  # of a column's sum of squares: what is left below this is rounding


@kernel_with_room
def partial_out(
    room: Room,
    first: int,
    last: int,
    bounds: Ints,
    triangles: Floats3D,
    roles: Ints2D,
    block: Floats2D,
    out: Floats3D,
    ranks: Ints,
) -> None:
    """For each pool, fold what its parts' own columns leave of the shared ones into `out[pool]`.

    The shared columns keep their order, and end in the last place. `ranks[pool]` counts the own
    columns that are not aliased. This is modified Gram-Schmidt on each part's triangle.
    """
    width, side = triangles.shape[1], out.shape[1]
    columns, wholes = scratch.matrix(room, width, width), scratch.floats(room, width)
    for pool in range(first, last):
        role, rows, triangle = row_of(roles, pool), 0, address_of(out) + pool * out.strides[0]
        for part in range(bounds[pool], bounds[pool + 1]):
            source = row_of(triangles, part)
            for j in range(width):
                column = row_of(columns, j)
                for i in range(width):
                    column[i] = source[i * width + j]
                wholes[j] = _dot(column, column, j + 1)
            for j in range(width):
                if role[j] == OWN:
                    ranks[pool] += _take_out(columns, j, role, wholes[j])
            if rows + width > max(BLOCK, width):
                fold(address_of(block), block.strides[0], rows, triangle, side, side)
                rows = 0
            place = side
            for j in range(width - 1, -1, -1):
                if role[j] == SHARED:
                    place, column = place - 1, row_of(columns, j)
                    kept = _dot(column, column, width) > _ALIASED * wholes[j]
                    for i in range(width):
                        row_of(block, place)[rows + i] = column[i] if kept else 0.0
            for j in range(place):
                for i in range(width):
                    row_of(block, j)[rows + i] = 0.0
            rows += width
        fold(address_of(block), block.strides[0], rows, triangle, side, side)


@inlined
def _dot(left: Pointer, right: Pointer, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += left[i] * right[i]
    return total


@inlined
def _take_out(columns: Floats2D, j: int, role: Pointer, whole: float) -> bool:
    """Take column j out of the shared columns and the later own ones. False if it is aliased."""
    pivot = row_of(columns, j)
    squares = _dot(pivot, pivot, j + 1)  # it still has zeros below its diagonal
    if not _ALIASED * whole < squares < math.inf:
        return False
    for c in range(len(columns)):
        if role[c] == SHARED or (role[c] == OWN and c > j):
            column = row_of(columns, c)
            share = _dot(pivot, column, j + 1) / squares
            for i in range(j + 1):
                column[i] -= share * pivot[i]
    return True
