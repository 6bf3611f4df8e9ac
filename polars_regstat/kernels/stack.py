"""Each group's cells mapped onto its design, and folded into one QR triangle."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels.accumulate import USED, Cells
from polars_regstat.kernels.arrays import Floats, Floats2D, Floats3D, Ints, Ints2D
from polars_regstat.kernels.householder import BLOCK, fold
from polars_regstat.kernels.language import (
    address_of,
    kernel,
)


class DesignRows(NamedTuple):
    """Sparse design rows. Each element puts its value times its term's number in one column."""

    offsets: Ints  # (patterns + 1)
    columns: Ints
    terms: Ints
    values: Floats


class DesignPlan(NamedTuple):
    """The designs of all groups. Groups with the same numbers of levels share a shape."""

    shapes: Ints  # (groups)
    starts: Ints2D  # (shapes, terms + 2): each term's first column, the response's, and the width
    state_columns: Ints  # (terms + 1): each term's column in the state, then the response's
    # (terms + 1): an earlier term with the same indicators and no numeric column, or -1.
    # An anchored term can be measured from the group's origin without changing the fit.
    anchors: Ints
    widest: int


class StackInput(NamedTuple):
    cells: Cells
    offsets: Ints  # (groups + 1): where each group's cells start
    patterns: Ints  # (cells); -1 for one without rows
    design_rows: DesignRows
    plan: DesignPlan
    origins: Floats2D  # (groups, state width): what anchored terms are measured from


class Effects(NamedTuple):
    """What is taken off each cell's design row and response: an effect of each of its levels."""

    levels: Ints2D  # (terms, cells)
    values: Floats2D  # (widest, levels)
    keep_rows: bool  # if not, minus those effects are all that a cell brings


NO_EFFECTS = Effects(np.zeros((0, 0), np.int64), np.zeros((0, 0)), True)


@kernel
def stack_groups(
    first: int,
    last: int,
    given: StackInput,
    effects: Effects,
    block: Floats2D,
    out: Floats3D,
    halt: Ints,
) -> None:
    """Make `out[g - first]` the QR triangle of each group's design and response."""
    (tallies, shifts, triangles), cell_offsets, patterns, design_rows, plan, origins = given
    offsets, columns, terms, values = design_rows
    shapes, starts, state_columns, anchors, _ = plan
    levels, taken, keep_rows = effects
    depth, response, side = shifts.shape[1] - 1, len(state_columns) - 1, out.shape[1]
    base, pitch = address_of(block), block.strides[0]
    for g in range(first, last):
        k, width = g - first, starts[shapes[g], response + 1]
        r = address_of(out) + k * out.strides[0]
        rows, pure_error = 0, 0.0
        for j in range(width):
            for c in range(j, width):
                out[k, j, c] = 0.0
        for cell in range(cell_offsets[g], cell_offsets[g + 1]):
            pattern, root = patterns[cell], triangles[cell, 0, 0]
            if pattern < 0 or halt[0]:
                continue
            own = depth if keep_rows and (tallies[cell, USED] > 1 or root == 0.0) else 1
            if rows + own > max(BLOCK, depth):
                fold(base, pitch, rows, r, side, width)
                rows = 0
            for j in range(width):
                total = 0.0
                for term in range(len(levels)):
                    total -= taken[j, levels[term, cell]]
                block[j, rows] = root * total
                for i in range(1, own):
                    block[j, rows + i] = 0.0
            if keep_rows:
                for e in range(offsets[pattern], offsets[pattern + 1] + 1):
                    final = e == offsets[pattern + 1]
                    j, term = (width - 1, response) if final else (columns[e], terms[e])
                    value, state_column = 1.0 if final else values[e], state_columns[term]
                    # Large shifts cancel here, before they meet the small numbers.
                    shift = shifts[cell, state_column] - (
                        origins[g, state_column] if anchors[term] >= 0 else 0
                    )
                    block[j, rows] += value * root * shift
                    for i in range(own):
                        block[j, rows + i] += value * triangles[cell, i, state_column]
                pure_error += triangles[cell, depth, depth] ** 2
            rows += own
        triangular = rows == depth and width == depth + 1 and out[k, 0, 0] == 0.0
        if triangular:
            for j in range(depth):
                for i in range(j + 1, depth):
                    triangular = triangular and block[j, i] == 0.0
                triangular = triangular and block[j, j] > 0.0
        if triangular:  # one cell in the model's own order is already the answer
            for j in range(width):
                for i in range(min(j + 1, depth)):
                    out[k, i, j] = block[j, i]
        else:
            fold(base, pitch, rows, r, side, width)
        out[k, width - 1, width - 1] = math.sqrt(out[k, width - 1, width - 1] ** 2 + pure_error)


@kernel
def pick_columns(
    first: int,
    last: int,
    triangles: Floats3D,
    plan: DesignPlan,
    picks: Ints2D,
    partners: Ints2D,
    moves: Floats2D,
    block: Floats2D,
    out: Floats3D,
) -> None:
    """Like `stack_groups`, from some columns of the groups' `triangles`.

    By shape, each new column is one of `picks`, plus its term's `moves` times one of `partners`.
    """
    side = out.shape[1]
    for g in range(first, last):
        k, shape = g - first, plan.shapes[g]
        width = plan.starts[shape, -1]
        rows = picks[shape, width - 1] + 1
        for term in range(len(plan.state_columns)):
            for j in range(plan.starts[shape, term], plan.starts[shape, term + 1]):
                own, partner = picks[shape, j], partners[shape, j]
                for i in range(rows):
                    block[j, i] = triangles[g, i, own] + moves[g, term] * triangles[g, i, partner]
                for c in range(j, width):
                    out[k, j, c] = 0.0
        r = address_of(out) + k * out.strides[0]
        fold(address_of(block), block.strides[0], rows, r, side, width)
