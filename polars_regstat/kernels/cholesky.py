"""Co-moments, as DuckDB aggregates them, turned into QR triangles."""

import math

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import Floats2D, Floats3D
from polars_regstat.kernels.householder import fold
from polars_regstat.kernels.language import (
    address_of,
    kernel_with_room,
)
from polars_regstat.kernels.signatures import Room

_EXHAUSTED = 2.0**-52  # the share of a sum of squares below which what is left is rounding


@kernel_with_room
def factor_comoments(room: Room, moments: Floats3D, block: Floats2D, triangles: Floats3D) -> None:
    """Fill the lower right of each triangle from its centred cross-products, which are overwritten.

    Pivoting on the least explained column keeps this stable when the matrix is singular, as it
    is in every small cell. Folding the pivoted rows restores the columns' order.
    """
    size = moments.shape[1]
    whole = scratch.floats(room, size)
    for cell in range(len(moments)):
        for j in range(size):
            whole[j] = moments[cell, j, j]
        rows = 0
        while rows < size:
            best, share = -1, _EXHAUSTED
            for j in range(size):
                if moments[cell, j, j] > share * whole[j] > 0.0:
                    best, share = j, moments[cell, j, j] / whole[j]
            if best < 0:
                break
            root = math.sqrt(moments[cell, best, best])
            block[0, rows] = 0.0
            for j in range(size):
                block[j + 1, rows] = moments[cell, best, j] / root
            for j in range(size):
                for c in range(size):
                    moments[cell, j, c] -= block[j + 1, rows] * block[c + 1, rows]
            moments[cell, best, best] = 0.0
            rows += 1
        triangle = address_of(triangles) + cell * triangles.strides[0]
        fold(address_of(block), block.strides[0], rows, triangle, size + 1, size + 1)
