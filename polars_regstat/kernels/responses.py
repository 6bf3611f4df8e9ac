"""Responses that have the same rows, folded with one factorisation of their predictors."""

import math
from typing import NamedTuple

from polars_regstat.kernels import lanes, scratch
from polars_regstat.kernels.arrays import Floats, Floats2D, Floats3D, Floats4D, Ints
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.householder import BLOCK, DOT, fold
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.language import (
    address_of,
    floats_at,
    inlined,
    kernel_with_room,
)
from polars_regstat.kernels.signatures import Room


class Shared(NamedTuple):
    """The usable rows, cell after cell."""

    predictors: Floats2D  # (width - 1, rows): √w, then √w times each shifted numeric column
    order: Ints  # each one's place in the responses' columns
    bounds: Ints  # (cells + 1)


@kernel_with_room
def add_responses(
    room: Room,
    first: int,
    last: int,
    shared: Shared,
    responses: Columns,
    block: Floats2D,
    shifts: Floats3D,
    triangles: Floats4D,
    halt: Ints,
) -> None:
    """Fill the empty states of the responses `first:last`, which lead both arrays."""
    predictors, order, bounds = shared
    y, base, pitch = len(predictors), address_of(block), block.strides[0]
    r, olds = scratch.matrix(room, y, y), scratch.floats(room, y)
    own = floats_at(base + y * pitch)
    for cell in range(len(bounds) - 1):
        if bounds[cell] == bounds[cell + 1]:
            continue
        for j in range(y):
            for c in range(y):
                r[j, c] = 0.0
        for k in range(first, last):
            shifts[k, cell, y] = floats_at(responses.starts[k])[order[bounds[cell]]]
        for start in range(bounds[cell], bounds[cell + 1], BLOCK):
            if halt[0]:
                return
            rows = min(BLOCK, bounds[cell + 1] - start)
            picks, roots = order[start : start + rows], predictors[0, start : start + rows]
            for j in range(y):
                olds[j] = r[j, j]
                for i in range(rows):
                    block[j, i] = predictors[j, start + i]
            fold(base, pitch, rows, address_of(r), y, y)
            for k in range(first, last):
                source, shift = floats_at(responses.starts[k]), shifts[k, cell, y]
                for i in range(rows):
                    own[i] = (source[picks[i]] - shift) * roots[i]
                _reflect(base, pitch, 8 * rows, olds, r, triangles, k, cell)
        for k in range(first, last):
            triangles[k, cell, y, y] = math.sqrt(triangles[k, cell, y, y])
            for j in range(y):
                for c in range(j, y):
                    triangles[k, cell, j, c] = r[j, c]


@inlined
def _reflect(
    base: int, pitch: int, size: int, olds: Floats, r: Floats, triangles: Floats, k: int, cell: int
) -> None:
    """Give the block's last column the reflections that `fold` has left in the others.

    The squares of what remains add up in the triangle's corner.
    """
    y, zero = len(olds), lanes.spread(0.0)
    column, dot = base + y * pitch, zero
    lanes.store(column + size, zero)
    for at in range(0, size, 8 * LANES):
        dot = lanes.multiply_add(lanes.load(base + at), lanes.load(column + at), dot)
    for j in range(y):
        pivot, old, new, step = base + j * pitch, olds[j], r[j, j], 0.0
        squares = floats_at(pivot + pitch)[DOT]
        if squares != 0.0:
            before, product = triangles[k, cell, j, y], lanes.total(dot)
            triangles[k, cell, j, y] = (old * before + product) / new
            step = ((old + new) * before + product) / (old * old + squares + old * new)
        dot, minus_step = zero, lanes.spread(-step)
        for at in range(0, size, 8 * LANES):
            left = lanes.multiply_add(minus_step, lanes.load(pivot + at), lanes.load(column + at))
            lanes.store(column + at, left)
            dot = lanes.multiply_add(left, lanes.load(pivot + pitch + at), dot)
    triangles[k, cell, y, y] += lanes.total(dot)
