"""The one update behind every state: rows folded into a triangular QR factor."""

import math

from polars_regstat.kernels.jit import Floats, summing_kernel

BLOCK = 256  # rows per update: a block of a few columns stays in the first-level cache


@summing_kernel
def fold(block: Floats, rows: int, factors: Floats, cell: int, width: int) -> None:
    """Replace `factors[cell]` by the QR factor of itself stacked on `rows` rows of `block`.

    `block` is (columns, rows) and is overwritten. The diagonal stays non-negative.
    """
    for j in range(width):
        squares = 0.0
        for i in range(rows):
            squares += block[j, i] * block[j, i]
        if squares == 0.0:
            continue
        old = factors[cell, j, j]
        new = math.sqrt(old * old + squares)
        factors[cell, j, j] = new
        for c in range(j + 1, width):
            dot = 0.0
            for i in range(rows):
                dot += block[j, i] * block[c, i]
            before = factors[cell, j, c]
            after = (old * before + dot) / new
            factors[cell, j, c] = after
            step = (before + after) / (old + new)
            for i in range(rows):
                block[c, i] -= step * block[j, i]
