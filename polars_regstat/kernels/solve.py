"""Each group's cells mapped onto its design and solved, in the model's order."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels.accumulate import ROUGH, USED, WEIGHT, Cells
from polars_regstat.kernels.householder import BLOCK, fold
from polars_regstat.kernels.jit import Floats, Ints, address_of, inlined, kernel
from polars_regstat.kernels.precision import (
    DRIFT,
    EPSILON,
    INPUT_ROUNDING,
    MAX_INHERITED,
    MAX_INHERITED_ROUGH,
    ROUGH_MARGIN,
    UPDATE_ROUNDING,
)

ESTIMABLE = 1e-8  # of a column's norm: how far a point may stray from an aliasing relation

# Rows of `Solved.columns`.
PIVOT, ESTIMATE, VARIANCE, VIF, DOUBT = range(5)
# Rows of `Solved.groups`.
SS_RESID, FLOOR, OWN_FLOOR, OWN_NOISE, RESID_NOISE, RESID_DOUBT = range(6)
# Rows of the scratch array, one entry per design column.
_NORM, _OFFSET, _EXACT, _NOISE, _FLOOR, _ALL_NOISE, _DOUBT, SCRATCH_ROWS = range(8)


class Entries(NamedTuple):
    """Sparse design rows. Entry e puts `values[e]` times its term's numeric column in a column."""

    offsets: Ints  # (patterns + 1)
    columns: Ints
    terms: Ints
    values: Floats


class Plan(NamedTuple):
    """The designs of all groups. Groups with the same numbers of levels share a shape."""

    shapes: Ints  # (groups)
    starts: Ints  # (shapes, terms + 2): each term's first column, the response's, and the width
    sources: Ints  # (terms + 1): each term's column in the state, then the response's
    # (terms + 1): an earlier term with the same indicators and no numeric column, or -1.
    # An anchored term can be measured from the group's origin without changing the fit.
    anchors: Ints
    widest: int


class Problem(NamedTuple):
    cells: Cells
    offsets: Ints  # (groups + 1): where each group's cells start
    patterns: Ints  # (cells); -1 for one without rows
    entries: Entries
    plan: Plan


class Scratch(NamedTuple):
    """Sized for the widest design."""

    block: Floats
    r: Floats  # the QR factor of a group's design and response
    null: Floats  # row j: column j less its regression on the columns kept before it
    work: Floats  # (SCRATCH_ROWS, widest)
    partners: Ints  # for each column, the one that takes up its origin
    origin: Floats  # (state width)


class Solved(NamedTuple):
    offsets: Ints  # (groups + 1): where each group's design columns start
    columns: Floats  # (5, columns); PIVOT is 0 for an aliased column
    groups: Floats  # (6, groups)
    ss: Floats  # (terms, groups): sequential sums of squares
    df: Floats  # (terms, groups)
    origins: Floats  # (groups, state width)
    squares: Ints  # (groups + 1): where each group's bases start; empty if none are wanted
    # (2, Σ width²): a design row times plane 0 gives its orthonormal coordinates and, last, minus
    # its fitted value. Plane 1 is the same for design rows that are not measured from the origin.
    bases: Floats


@inlined
def stack(
    cells: Cells,
    first: int,
    last: int,
    patterns: Ints,
    entries: Entries,
    plan: Plan,
    origin: Floats,
    width: int,
    block: Floats,
    r: Floats,
    halt: Ints,
) -> None:
    """Fold the cells `first:last` into `r`, the QR factor of the group's design and response."""
    _, shifts, factors = cells
    offsets, columns, terms, values = entries
    sources, anchors = plan.sources, plan.anchors
    depth, response = shifts.shape[1] - 1, len(sources) - 1
    rows, pure_error = int(np.int64(0)), 0.0  # typed, or `fold` compiles for a literal too
    for j in range(width):
        for c in range(j, width):
            r[j, c] = 0.0
    for cell in range(first, last):
        pattern = patterns[cell]
        if pattern < 0 or halt[0]:
            continue
        if rows + depth > max(BLOCK, depth):
            fold(address_of(block), block.strides[0], rows, address_of(r), len(r), width)
            rows = 0
        for j in range(width):
            for i in range(depth):
                block[j, rows + i] = 0.0
        for e in range(offsets[pattern], offsets[pattern + 1] + 1):
            final = e == offsets[pattern + 1]
            j, term = (width - 1, response) if final else (columns[e], terms[e])
            value, source = 1.0 if final else values[e], sources[term]
            for i in range(depth):
                block[j, rows + i] = value * factors[cell, i, source]
            # Large shifts cancel here, before they meet the small numbers.
            shift = shifts[cell, source] - (origin[source] if anchors[term] >= 0 else 0.0)
            block[j, rows] += value * factors[cell, 0, 0] * shift
        pure_error += factors[cell, depth, depth] ** 2
        rows += depth
    triangular = rows == depth and width == depth + 1 and r[0, 0] == 0.0
    if triangular:
        for j in range(depth):
            for i in range(j + 1, depth):
                triangular = triangular and block[j, i] == 0.0
            triangular = triangular and block[j, j] > 0.0
    if triangular:  # one cell in the model's own order is already the answer
        for j in range(width):
            for i in range(min(j + 1, depth)):
                r[i, j] = block[j, i]
    else:
        fold(address_of(block), block.strides[0], rows, address_of(r), len(r), width)
    r[width - 1, width - 1] = math.sqrt(r[width - 1, width - 1] ** 2 + pure_error)


@inlined
def _eliminate(
    r: Floats,
    width: int,
    rows: float,
    rough: bool,
    work: Floats,
    block: Floats,
    null: Floats,
    halt: Ints,
) -> None:
    """Drop each column that the earlier ones explain to within rounding.

    `null[j]` becomes column j less its regression on the columns kept before it.
    """
    rank = 0
    for j in range(width):
        if halt[0]:
            break
        null[j, j] = 1.0
        inherited, noise = 0.0, work[_NOISE, j]
        for i in range(j - 1, -1, -1):
            total = 0.0
            for c in range(i + 1, j + 1):
                total += r[i, np.uint64(c)] * null[j, np.uint64(c)]
            null[j, i] = -total / r[i, i] if r[i, i] > 0.0 else 0.0
            inherited += abs(null[j, i]) * work[_EXACT, i]
            noise += abs(null[j, i]) * work[_NOISE, i]
        limit = (MAX_INHERITED_ROUGH if rough else MAX_INHERITED) * work[_NORM, j]
        work[_FLOOR, j] = work[_EXACT, j] + min(inherited + ROUGH_MARGIN * noise, limit)
        pivot = r[j, j]
        work[_DOUBT, j] = (noise / pivot) ** 2 if noise > 0.0 else 0.0
        work[_ALL_NOISE, j] = noise
        if pivot > work[_FLOOR, j] and rank < rows:
            rank += 1
        elif pivot > 0.0:
            for c in range(width):
                block[c, 0] = r[j, c] if c > j else 0.0
                r[j, c] = 0.0
            fold(
                address_of(block), block.strides[0], int(np.int64(1)), address_of(r), len(r), width
            )


@kernel
def solve_groups(
    first: int,
    last: int,
    problem: Problem,
    sums_only: bool,
    scratch: Scratch,
    solved: Solved,
    halt: Ints,
) -> None:
    """Solve groups `first:last`, unless `halt` is set meanwhile."""
    cells, cell_offsets, patterns, entries, plan = problem
    block, r, null, work, partners, origin = scratch
    tallies, shifts, _ = cells
    shapes, starts, sources, anchors, _ = plan
    offsets, columns, groups, ss, df, origins, basis_offsets, bases = solved
    for g in range(first, last):
        shape, at = shapes[g], offsets[g]
        y = offsets[g + 1] - at
        width = y + 1
        rows, weight, rough = 0.0, 0.0, False
        for cell in range(cell_offsets[g], cell_offsets[g + 1]):
            if patterns[cell] >= 0:
                if rows == 0:
                    for j in range(len(origin)):
                        origin[j] = origins[g, j] = shifts[cell, j]
                rows += tallies[cell, USED]
                weight += tallies[cell, WEIGHT]
                rough = rough or tallies[cell, ROUGH] > 0
        stack(
            cells, cell_offsets[g], cell_offsets[g + 1], patterns, entries, plan, origin, width,
            block, r, halt,
        )  # fmt: skip

        # What rounding can leave in each column: to first order in a QR state, and as the root
        # of the error in a sum of squares where the state came from co-moments.
        growth = math.sqrt(rows)
        for term in range(len(sources)):
            source, anchor = sources[term], anchors[term]
            for j in range(starts[shape, term], starts[shape, term + 1]):
                squares = 0.0
                for i in range(j + 1):
                    squares += r[i, j] ** 2
                norm = whole = work[_NORM, j] = math.sqrt(squares)
                partners[j], work[_OFFSET, j] = j, 0.0
                if anchor >= 0:
                    partners[j] = starts[shape, anchor] + j - starts[shape, term]
                    work[_OFFSET, j] = origin[source]
                    whole += abs(origin[source]) * work[_NORM, partners[j]]
                work[_EXACT, j] = UPDATE_ROUNDING * (1 + growth / 32) * norm
                work[_EXACT, j] += INPUT_ROUNDING * whole
                work[_NOISE, j] = 0.0
                if rough and source > 0:
                    scale = math.sqrt(norm) * math.sqrt(whole)
                    work[_NOISE, j] = math.sqrt(EPSILON / 2 * (1 + growth / DRIFT)) * scale
        overflow = 0.0
        for j in range(width):
            overflow += work[_NORM, j] * 0.0

        _eliminate(r, width, rows, rough, work, block, null, halt)
        if halt[0]:
            break
        groups[SS_RESID, g] = r[y, y] ** 2 + overflow
        groups[FLOOR, g], groups[OWN_FLOOR, g] = work[_FLOOR, y], work[_EXACT, y]
        groups[OWN_NOISE, g], groups[RESID_NOISE, g] = work[_NOISE, y], work[_ALL_NOISE, y]
        groups[RESID_DOUBT, g] = work[_DOUBT, y]
        for term in range(len(sources) - 1):
            squares, rank = 0.0, 0
            for j in range(starts[shape, term], starts[shape, term + 1]):
                if r[j, j] > 0.0:
                    squares, rank = squares + r[j, y] ** 2, rank + 1
            ss[term, g], df[term, g] = squares, rank

        if sums_only:
            continue
        for plane in range(2):
            if plane == 1:
                _restore_offsets(r, width, work, partners, null)
            if len(basis_offsets) == 0:
                continue
            for c in range(width):
                scale = 1.0 if c == y else 1.0 / r[c, c]
                if c < y and r[c, c] == 0.0:  # scaled so that estimable points stay below 1
                    slack = ESTIMABLE * work[_NORM, c] + 4 * work[_FLOOR, c]
                    scale = math.sqrt(weight / rows) / max(slack, 1e-150)
                for j in range(c + 1):
                    bases[plane, basis_offsets[g] + j * width + c] = null[c, j] * scale

        for j in range(y):
            variance, spread = 0.0, 0.0
            for c in range(j, y):
                if r[c, c] > 0.0:
                    variance += (null[c, j] / r[c, c]) ** 2
            for i in range(1, j + 1):
                moved = r[i, partners[j]] * work[_OFFSET, j] if i <= partners[j] else 0.0
                spread += (r[i, j] + moved) ** 2
            columns[PIVOT, at + j], columns[DOUBT, at + j] = r[j, j], work[_DOUBT, j]
            columns[ESTIMATE, at + j] = 0.0 - null[y, j]
            columns[VARIANCE, at + j], columns[VIF, at + j] = variance, variance * spread


@inlined
def _restore_offsets(r: Floats, width: int, work: Floats, partners: Ints, null: Floats) -> None:
    """Rewrite `null` for design columns that are not measured from the group's origin."""
    for c in range(width):
        for j in range(c + 1):
            null[c, partners[j]] -= work[_OFFSET, j] * null[c, j]
        for j in range(c - 1, -1, -1):  # an aliased partner hands its share to its own regressors
            share = null[c, j]
            if r[j, j] == 0.0 and share != 0.0:
                for i in range(j + 1):
                    null[c, i] -= share * null[j, i]
