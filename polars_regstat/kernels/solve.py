"""Each group's QR triangle solved in the model's order, without the columns that are aliased."""

import math
from typing import NamedTuple

from polars_regstat.kernels.accumulate import ROUGH, USED, WEIGHT
from polars_regstat.kernels.arrays import Floats2D, Floats3D, Ints
from polars_regstat.kernels.householder import fold
from polars_regstat.kernels.language import (
    Pointer,
    address_of,
    inlined,
    kernel,
    row_of,
)
from polars_regstat.kernels.precision import (
    DRIFT,
    EPSILON,
    INPUT_ROUNDING,
    MAX_INHERITED,
    MAX_INHERITED_ROUGH,
    ROUGH_MARGIN,
    UPDATE_ROUNDING,
)
from polars_regstat.kernels.stack import DesignPlan

ESTIMABLE = 1e-8  # of a column's norm: how far a point may stray from an aliasing relation

# Rows of `Solved.columns`.
PIVOT, ESTIMATE, VARIANCE, VIF, DOUBT = range(5)
# Rows of `Solved.groups`.
SS_RESID, FLOOR, OWN_FLOOR, OWN_NOISE, RESID_NOISE, RESID_DOUBT = range(6)


class SolveInput(NamedTuple):
    """What is known of the groups, beside their QR triangles."""

    plan: DesignPlan
    tallies: Floats2D  # (groups, …), as in `Cells`
    origins: Floats2D  # (groups, state width)
    # (groups, widest), or empty: each column's norm before effects were taken off it.
    whole_norms: Floats2D
    drift: float  # the share of that norm by which those effects may be off


class Scratch(NamedTuple):
    """Sized for the widest design."""

    block: Floats2D
    null: Floats2D  # row j: column j less its regression on the columns kept before it
    work: Floats2D  # (SCRATCH_ROWS, widest): room for a `_Work`
    partners: Ints  # for each column, the one that takes up its origin


class Solved(NamedTuple):
    offsets: Ints  # (groups + 1): where each group's design columns start
    columns: Floats2D  # (5, columns); PIVOT is 0 for an aliased column
    groups: Floats2D  # (6, groups)
    ss: Floats2D  # (terms, groups): sequential sums of squares
    df: Floats2D  # (terms, groups)
    squares: Ints  # (groups + 1): where each group's bases start; empty if none are wanted
    # (2, Σ width²): a design row times plane 0 gives its orthonormal coordinates and, last, minus
    # its fitted value. Plane 1 is the same for design rows that are not measured from the origin.
    bases: Floats2D


class _Work(NamedTuple):
    """One group. The rows of its matrices are `side` apart; other arrays go by column."""

    r: Pointer
    null: Pointer
    side: int
    width: int
    partners: Pointer
    moves: Pointer  # what the column is measured from
    norms: Pointer
    exact: Pointer  # what rounding can leave in it, to first order in a QR state
    noise: Pointer  # the root of the error in its sum of squares, if that came from co-moments
    floors: Pointer  # what must be left of it
    all_noise: Pointer  # with what it inherits


SCRATCH_ROWS = 6


@kernel
def solve_groups(
    first: int,
    last: int,
    triangles: Floats3D,
    given: SolveInput,
    sums_only: bool,
    scratch: Scratch,
    solved: Solved,
    halt: Ints,
) -> None:
    """Solve each of the groups `first:last` from `triangles[g - first]`, which is overwritten."""
    (shapes, all_starts, state_columns, anchors, _), tallies, origins, whole_norms, drift = given
    block, null_rows, work, partner_list = scratch
    column_offsets, columns, groups, ss, df, basis_offsets, bases = solved
    side, null, partners = triangles.shape[1], row_of(null_rows, 0), row_of(partner_list, 0)
    moves, norms, exact = row_of(work, 0), row_of(work, 1), row_of(work, 2)
    noise, floors, all_noise = row_of(work, 3), row_of(work, 4), row_of(work, 5)
    for g in range(first, last):
        r, tally, origin = row_of(triangles, g - first), row_of(tallies, g), row_of(origins, g)
        starts, at = row_of(all_starts, shapes[g]), column_offsets[g]
        y, rows, rough = starts[len(state_columns) - 1], tally[USED], tally[ROUGH] > 0
        own = _Work(r, null, side, y + 1, partners, moves, norms, exact, noise, floors, all_noise)
        growth, overflow = math.sqrt(rows), 0.0
        for term in range(len(state_columns)):
            state_column, anchor = state_columns[term], anchors[term]
            for j in range(starts[term], starts[term + 1]):
                taken = row_of(whole_norms, g)[j] if len(whole_norms) else 0.0
                squares = taken * taken
                for i in range(j + 1):
                    squares += r[i * side + j] ** 2
                norm = whole = norms[j] = math.sqrt(squares)
                partners[j], moves[j], noise[j] = j, 0.0, 0.0
                if anchor >= 0:
                    partners[j], moves[j] = starts[anchor] + j - starts[term], origin[state_column]
                    whole += abs(origin[state_column]) * norms[partners[j]]
                exact[j] = UPDATE_ROUNDING * (1 + growth / 32) * norm
                exact[j] += INPUT_ROUNDING * whole + drift * taken
                if rough and state_column > 0:
                    scale = math.sqrt(norm) * math.sqrt(whole)
                    noise[j] = math.sqrt(EPSILON / 2 * (1 + growth / DRIFT)) * scale
                overflow += norm * 0.0
        doubt = 0.0
        rank = 0
        for j in range(y + 1):  # drop each column that the earlier ones explain to within rounding
            if halt[0]:
                return
            _regress(own, j, MAX_INHERITED_ROUGH if rough else MAX_INHERITED)
            pivot = r[j * side + j]
            doubt = (all_noise[j] / pivot) ** 2 if all_noise[j] > 0.0 else 0.0
            if j < y and not sums_only:
                row_of(columns, DOUBT)[at + j] = doubt
            if pivot > floors[j] and rank < rows:
                rank += 1
            elif pivot > 0.0:
                for c in range(y + 1):
                    row_of(block, c)[0] = r[j * side + c] if c > j else 0.0
                    r[j * side + c] = 0.0
                triangle = address_of(triangles) + (g - first) * triangles.strides[0]
                fold(address_of(block), block.strides[0], 1, triangle, side, y + 1)
        row_of(groups, SS_RESID)[g] = r[y * side + y] ** 2 + overflow
        row_of(groups, FLOOR)[g], row_of(groups, OWN_FLOOR)[g] = floors[y], exact[y]
        row_of(groups, OWN_NOISE)[g], row_of(groups, RESID_NOISE)[g] = noise[y], all_noise[y]
        row_of(groups, RESID_DOUBT)[g] = doubt
        for term in range(len(state_columns) - 1):
            squares, kept = 0.0, 0
            for j in range(starts[term], starts[term + 1]):
                if r[j * side + j] > 0.0:
                    squares, kept = squares + r[j * side + y] ** 2, kept + 1
            row_of(ss, term)[g], row_of(df, term)[g] = squares, kept
        if sums_only:
            continue
        for plane in range(2):
            if plane == 1:
                _restore_origins(own)
            if len(basis_offsets):
                _write_basis(own, tally[WEIGHT] / rows, row_of(bases, plane), basis_offsets[g])
        for j in range(y):
            variance, spread = 0.0, 0.0
            for c in range(j, y):
                if r[c * side + c] > 0.0:
                    variance += (null[c * side + j] / r[c * side + c]) ** 2
            for i in range(1, j + 1):
                moved = r[i * side + partners[j]] * moves[j] if i <= partners[j] else 0.0
                spread += (r[i * side + j] + moved) ** 2
            row_of(columns, PIVOT)[at + j] = r[j * side + j]
            row_of(columns, ESTIMATE)[at + j] = 0.0 - null[y * side + j]
            row_of(columns, VARIANCE)[at + j] = variance
            row_of(columns, VIF)[at + j] = variance * spread


@inlined
def _regress(own: _Work, j: int, most_inherited: float) -> None:
    """Make row j of `null` column j less its regression on the kept ones, and find its floor."""
    r, null, side = own.r, own.null, own.side
    null[j * side + j] = 1.0
    inherited, noise = 0.0, own.noise[j]
    for i in range(j - 1, -1, -1):
        total = 0.0
        for c in range(i + 1, j + 1):
            total += r[i * side + c] * null[j * side + c]
        share = null[j * side + i] = -total / r[i * side + i] if r[i * side + i] > 0.0 else 0.0
        inherited += abs(share) * own.exact[i]
        noise += abs(share) * own.noise[i]
    excused = min(inherited + ROUGH_MARGIN * noise, most_inherited * own.norms[j])
    own.floors[j], own.all_noise[j] = own.exact[j] + excused, noise


@inlined
def _write_basis(own: _Work, mean_weight: float, basis: Pointer, start: int) -> None:
    for c in range(own.width):
        scale, pivot = 1.0, own.r[c * own.side + c]
        if c < own.width - 1:
            # An aliased column is scaled so that estimable points stay below 1.
            slack = max(ESTIMABLE * own.norms[c] + 4 * own.floors[c], 1e-150)
            scale = math.sqrt(mean_weight) / slack if pivot == 0.0 else 1.0 / pivot
        for j in range(c + 1):
            basis[start + j * own.width + c] = own.null[c * own.side + j] * scale


@inlined
def _restore_origins(own: _Work) -> None:
    """Rewrite `null` for design columns that are not measured from the group's origin."""
    r, null, side = own.r, own.null, own.side
    for c in range(own.width):
        for j in range(c + 1):
            null[c * side + own.partners[j]] -= own.moves[j] * null[c * side + j]
        for j in range(c - 1, -1, -1):  # an aliased partner hands its share to its own regressors
            share = null[c * side + j]
            if r[j * side + j] == 0.0 and share != 0.0:
                for i in range(j + 1):
                    null[c * side + i] -= share * null[j * side + i]
