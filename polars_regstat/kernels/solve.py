"""Each group's QR factor solved in the model's order, without the columns that are aliased."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels.accumulate import ROUGH, USED, WEIGHT
from polars_regstat.kernels.householder import fold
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
from polars_regstat.kernels.stack import Plan

ESTIMABLE = 1e-8  # of a column's norm: how far a point may stray from an aliasing relation

# Rows of `Solved.columns`.
PIVOT, ESTIMATE, VARIANCE, VIF, DOUBT = range(5)
# Rows of `Solved.groups`.
SS_RESID, FLOOR, OWN_FLOOR, OWN_NOISE, RESID_NOISE, RESID_DOUBT = range(6)
# Rows of the scratch array, one entry per design column.
_NORM, _OFFSET, _EXACT, _NOISE, _FLOOR, _ALL_NOISE, _DOUBT, SCRATCH_ROWS = range(8)


class Stacked(NamedTuple):
    """What is known of the groups, beside their QR factors."""

    plan: Plan
    tallies: Floats  # (groups, …), as in `Cells`
    origins: Floats  # (groups, state width)
    # (groups, widest), or empty: each column's norm before effects were taken off it.
    swept: Floats
    drift: float  # the share of that norm by which those effects may be off


class Scratch(NamedTuple):
    """Sized for the widest design."""

    block: Floats
    null: Floats  # row j: column j less its regression on the columns kept before it
    work: Floats  # (SCRATCH_ROWS, widest)
    partners: Ints  # for each column, the one that takes up its origin


class Solved(NamedTuple):
    offsets: Ints  # (groups + 1): where each group's design columns start
    columns: Floats  # (5, columns); PIVOT is 0 for an aliased column
    groups: Floats  # (6, groups)
    ss: Floats  # (terms, groups): sequential sums of squares
    df: Floats  # (terms, groups)
    squares: Ints  # (groups + 1): where each group's bases start; empty if none are wanted
    # (2, Σ width²): a design row times plane 0 gives its orthonormal coordinates and, last, minus
    # its fitted value. Plane 1 is the same for design rows that are not measured from the origin.
    bases: Floats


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
    factors: Floats,
    stacked: Stacked,
    sums_only: bool,
    scratch: Scratch,
    solved: Solved,
    halt: Ints,
) -> None:
    """Solve each of the groups `first:last` from `factors[g - first]`, which is overwritten."""
    (shapes, starts, sources, anchors, _), tallies, origins, swept, drift = stacked
    block, null, work, partners = scratch
    offsets, columns, groups, ss, df, basis_offsets, bases = solved
    for g in range(first, last):
        r, shape, at = factors[g - first], shapes[g], offsets[g]
        y = offsets[g + 1] - at
        width = y + 1
        rows, weight, rough = tallies[g, USED], tallies[g, WEIGHT], tallies[g, ROUGH] > 0

        # What rounding can leave in each column: to first order in a QR state, and as the root
        # of the error in a sum of squares where the state came from co-moments.
        growth = math.sqrt(rows)
        for term in range(len(sources)):
            source, anchor = sources[term], anchors[term]
            for j in range(starts[shape, term], starts[shape, term + 1]):
                taken = swept[g, j] if len(swept) else 0.0
                squares = taken * taken
                for i in range(j + 1):
                    squares += r[i, j] ** 2
                norm = whole = work[_NORM, j] = math.sqrt(squares)
                partners[j], work[_OFFSET, j] = j, 0.0
                if anchor >= 0:
                    partners[j] = starts[shape, anchor] + j - starts[shape, term]
                    work[_OFFSET, j] = origins[g, source]
                    whole += abs(origins[g, source]) * work[_NORM, partners[j]]
                work[_EXACT, j] = UPDATE_ROUNDING * (1 + growth / 32) * norm
                work[_EXACT, j] += INPUT_ROUNDING * whole + drift * taken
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
