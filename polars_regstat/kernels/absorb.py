"""Least squares on the levels of factors that have no design columns."""

from typing import NamedTuple

import numpy as np

from polars_regstat.kernels import scratch
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Floats, Floats2D, Ints, Ints2D
from polars_regstat.kernels.language import (
    inlined,
    kernel,
    kernel_with_room,
)
from polars_regstat.kernels.signatures import Room
from polars_regstat.kernels.stack import DesignPlan, DesignRows, Effects, StackInput

CONVERGED = 1e-12  # of a column's norm: a gradient this small is about what rounding leaves
MAX_STEPS = 10_000


class Crossed(NamedTuple):
    """Levels are numbered group after group and, within a group, term after term."""

    offsets: Ints  # (groups + 1): where each group's cells start
    weights: Floats  # (cells)
    levels: Ints2D  # (terms, cells); anything for a cell without weight
    starts: Ints  # (groups + 1): where each group's levels start
    splits: Ints  # (groups): where those of its first term end
    totals: Floats  # (levels): their weights


@inlined
def cell_total(
    cells: Cells, cell: int, plan: DesignPlan, origins: Floats, g: int, term: int
) -> float:
    """The cell's mean of a term's numeric column, times the root of its weight."""
    state_column = plan.state_columns[term]
    shift = cells.shifts[cell, state_column] - (
        origins[g, state_column] if plan.anchors[term] >= 0 else 0
    )
    return cells.triangles[cell, 0, state_column] + cells.triangles[cell, 0, 0] * shift  # type: ignore[no-any-return]


@kernel
def add_up_levels(
    first: int, last: int, given: StackInput, levels: Ints2D, sums: Floats2D, squares: Floats2D
) -> None:
    """Add each cell's total of each design column to `sums[column, level]`, for all its levels.

    `squares[group, column]` gets the sum of squares of the cells' means.
    """
    cells, cell_offsets, patterns, design_rows, plan, origins = given
    offsets, columns, terms, values = design_rows
    response = len(plan.state_columns) - 1
    for g in range(first, last):
        y = plan.starts[plan.shapes[g], response]
        for cell in range(cell_offsets[g], cell_offsets[g + 1]):
            pattern, root = patterns[cell], cells.triangles[cell, 0, 0]
            if pattern < 0:
                continue
            for e in range(offsets[pattern], offsets[pattern + 1] + 1):
                final = e == offsets[pattern + 1]
                j, term = (y, response) if final else (columns[e], terms[e])
                top = (1.0 if final else values[e]) * cell_total(
                    cells, cell, plan, origins, g, term
                )
                squares[g, j] += top * top
                for k in range(len(levels)):
                    sums[j, levels[k, cell]] += root * top


@inlined
def _gather(
    low: int, high: int, weights: Floats, levels: Ints, upto: int, of: Floats, out: Floats
) -> None:
    """Add each cell's weight times its levels' effects to `out`: at its first level alone if
    `upto` is 1, and else at all the others.
    """
    if len(levels) == 2 and upto == 1:  # the usual cases, without inner loops
        for cell in range(np.uint64(low), np.uint64(high)):
            out[np.uint64(levels[0, cell])] += weights[cell] * of[np.uint64(levels[1, cell])]
    elif len(levels) == 2:
        for cell in range(np.uint64(low), np.uint64(high)):
            second = np.uint64(levels[1, cell])
            out[second] += weights[cell] * (of[np.uint64(levels[0, cell])] + of[second])
    elif len(levels) == 3:
        for cell in range(np.uint64(low), np.uint64(high)):
            first, second = np.uint64(levels[0, cell]), np.uint64(levels[1, cell])
            third = np.uint64(levels[2, cell])
            if upto == 1:
                out[first] += weights[cell] * (of[second] + of[third])
            else:
                amount = weights[cell] * (of[first] + of[second] + of[third])
                out[second] += amount
                out[third] += amount
    else:
        for cell in range(low, high):
            total = 0.0
            for k in range(len(levels)):
                total += of[levels[k, cell]]
            for k in range(int(upto > 1), upto):
                out[levels[k, cell]] += weights[cell] * total


@kernel_with_room
def fit_levels(
    room: Room,
    first: int,
    last: int,
    crossed: Crossed,
    sums: Floats2D,
    squares: Floats2D,
    effects: Floats2D,
    explained: Floats2D,
    halt: Ints,
) -> None:
    """Fit each column, about its mean, on the levels. Tasks `first:last` go by group and column.

    The first term is eliminated exactly, and the rest by conjugate gradients. `explained` gets the
    fit's sum of squares, or NaN if it does not converge.
    """
    offsets, weights, levels, starts, splits, totals = crossed
    left, step, image = (
        scratch.floats(room, len(totals)),
        scratch.floats(room, len(totals)),
        scratch.floats(room, len(totals)),
    )
    for task in range(first, last):
        g, j = task // len(sums), task % len(sums)
        low, split, high, b, a = starts[g], splits[g], starts[g + 1], sums[j], effects[j]
        total, weight = 0.0, 0.0
        for i in range(low, split):
            total, weight = total + b[i], weight + totals[i]
        for i in range(low, high):
            b[i] -= totals[i] * (total / weight)
            a[i] = step[i] = b[i] / totals[i] if i < split else 0.0
            left[i] = b[i]
        size, enough = 0.0, CONVERGED**2 * squares[g, j]
        for count in range(MAX_STEPS + 1):
            if high == split or j == 0:  # one term, or the intercept, is fitted already
                break
            for i in range(low, high):
                image[i] = 0.0
            if count:  # what the first term makes of this step of the others
                _gather(offsets[g], offsets[g + 1], weights, levels, 1, step, image)
                for i in range(low, split):
                    step[i] = -image[i] / totals[i]
            _gather(offsets[g], offsets[g + 1], weights, levels, len(levels), step, image)
            length = 1.0
            if count:
                curve = 0.0
                for i in range(split, high):
                    curve += step[i] * image[i]
                length = size / curve
                for i in range(low, high):
                    a[i] += length * step[i]
            before, size = size, 0.0
            for i in range(split, high):
                left[i] -= length * image[i]
                size += left[i] * left[i] / totals[i]
            if not size > enough or halt[0]:
                break
            for i in range(low, high):
                turn = size / before * step[i] if count else 0.0
                step[i] = left[i] / totals[i] + turn if i >= split else 0.0
        total = 0.0
        for i in range(low, high):
            total += a[i] * b[i]
        explained[g, j] = max(total, 0.0) if size <= enough else np.nan


@kernel
def add_effects(
    first: int,
    last: int,
    patterns: Ints,
    widths: Ints,
    design_rows: DesignRows,
    effects: Effects,
    out: DesignRows,
) -> None:
    """Give each cell a design row of its own: any that it had, then its effects as constants."""
    levels, taken, _ = effects
    for cell in range(first, last):
        at, stop = out.offsets[cell], out.offsets[cell + 1]
        if at == stop:
            continue
        for i in range(stop - at - widths[cell]):
            e = design_rows.offsets[patterns[cell]] + i
            out.columns[at + i], out.terms[at + i] = design_rows.columns[e], design_rows.terms[e]
            out.values[at + i] = design_rows.values[e]
        for j in range(widths[cell]):
            total, e = 0.0, stop - widths[cell] + j
            for term in range(len(levels)):
                total -= taken[j, levels[term, cell]]
            out.columns[e], out.terms[e], out.values[e] = j, 0, total
