"""The one update behind every state: rows folded into a QR triangle."""

import math

import numpy as np

from polars_regstat.kernels import lanes
from polars_regstat.kernels.arrays import Floats
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.language import (
    floats_at,
    helper,
    ints_at,
)

BLOCK = 256  # rows per update: a block of a few columns stays in the first-level cache
# Slots at the end of each column of a block: its dot product with the column that is reflected
# next, and maybe the address of its next rows, which the first two reflections prefetch.
DOT, NEXT_ROWS = -1, -2


def block_length(rows: int) -> int:
    return (rows // LANES + 2) * LANES + 8


def new_block(columns: int, rows: int | None = None) -> Floats:
    """Scratch for `fold`. Each column starts on a cache line, and has room to spare at its end.

    By default it holds a block of rows, or those of one triangle if they are more.
    """
    length = block_length(max(BLOCK, columns) if rows is None else rows)
    raw = np.zeros(columns * length + 8)
    skip = -raw.ctypes.data % 64 // 8
    return raw[skip : skip + columns * length].reshape(columns, length)


@helper
def fold(block: int, pitch: int, rows: int, triangle: int, side: int, width: int) -> None:
    """Replace a triangle by the QR triangle of itself stacked on `rows` rows of a block.

    `block` is the address of a `new_block`, whose columns are `pitch` bytes apart; it is
    overwritten. `triangle` is the address of a `side` × `side` array, of which the leading `width`
    columns take part. Its diagonal stays non-negative.
    """
    r, zero, size = floats_at(triangle), lanes.spread(0.0), 8 * rows
    for c in range(width):
        column = block + c * pitch
        lanes.store(column + size, zero)
        dot = zero
        for at in range(0, size, 8 * LANES):
            dot = lanes.multiply_add(lanes.load(block + at), lanes.load(column + at), dot)
        floats_at(column + pitch)[DOT] = lanes.total(dot)
    for j in range(width):
        pivot = block + j * pitch
        squares, old = floats_at(pivot + pitch)[DOT], r[j * side + j]
        whole = old * old + squares
        r[j * side + j] = new = math.sqrt(whole) if squares != 0.0 else old
        for c in range(j + 1, width):
            column, step = block + c * pitch, 0.0
            if squares != 0.0:
                before, product = r[j * side + c], floats_at(column + pitch)[DOT]
                r[j * side + c] = (old * before + product) / new
                step = ((old + new) * before + product) / (whole + old * new)
            dot, minus_step = zero, lanes.spread(-step)
            coming = ints_at(column + pitch - j * pitch)[NEXT_ROWS] + 64 * j if j < 2 else column
            for at in range(0, size, 8 * LANES):
                lanes.prefetch(coming + at)
                left = lanes.multiply_add(
                    minus_step, lanes.load(pivot + at), lanes.load(column + at)
                )
                lanes.store(column + at, left)
                dot = lanes.multiply_add(left, lanes.load(pivot + pitch + at), dot)
            floats_at(column + pitch)[DOT] = lanes.total(dot)
