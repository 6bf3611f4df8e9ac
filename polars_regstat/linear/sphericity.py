"""Greenhouse and Geisser's ε: how far a subject's repeated measures are from equally related."""

from dataclasses import replace

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.numbering import number_jointly
from polars_regstat.groups.units import Units
from polars_regstat.kernels import sphericity, threads
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.linear.solution import Solution
from polars_regstat.linear.stacking import Stack
from polars_regstat.linear.strata import EQUAL, Strata, Stratum
from polars_regstat.linear.unit_terms import UnitTerms


@quietly
def epsilon(strata: Strata, at: int, with_dropouts: Bools) -> Floats:
    """One stratum's ε in each group, from the subjects who are measured alike on every occasion.

    It is NaN unless all of them are, or the group is one of those `with_dropouts`.
    """
    fit, stratum, subjects = strata.fit, strata.each[at], _subjects(strata, at)
    out, cells = np.full(fit.n_groups, np.nan), np.flatnonzero(fit.states.filled)
    if subjects is None or not (stratum.error.df < stratum.df).any():
        return out
    occasions, n_occasions = _occasions(strata, subjects, cells)
    complete = _complete(strata, at, subjects, cells, n_occasions)
    counts = np.bincount(subjects.groups[complete], minlength=fit.n_groups)
    whole = counts == subjects.counts
    counts *= with_dropouts | (whole & strata.balanced)
    complete &= counts[subjects.groups] > 0
    if not complete.any():
        return out
    kept = complete[subjects.numbers[cells]]
    cells, occasions = cells[kept], occasions[kept]
    if not whole[counts > 0].all():
        stratum = _of_cells(strata, at, ragged.present(cells, fit.states.layout.n_cells))
    groups, starts = fit.states.layout.groups[cells], ragged.offsets_of(counts * n_occasions)
    rows = (complete.cumsum() - 1)[subjects.numbers[cells]] - ragged.offsets_of(counts)[groups]
    tables = np.empty(starts[-1])
    places = starts[groups] + rows * n_occasions[groups] + occasions
    residuals = _residuals(stratum.stack, stratum.solution)[cells]
    tables[places] = residuals / np.sqrt(stratum.error.ss)[groups]  # fourth powers may overflow
    threads.over_segments(
        lambda a, b: sphericity.equivalent_ranks(a, b, starts, counts, tables, out), starts
    )
    return np.where(stratum.error.df > 0, np.minimum(out * counts / stratum.df, 1), np.nan)


def _complete(strata: Strata, at: int, subjects: Units, cells: Ints, n_occasions: Ints) -> Bools:
    """Whether each subject has a cell on every occasion, as heavy as any in its group."""
    layout, weights = strata.fit.states.layout, strata.unit_terms.weights
    heaviest = ragged.maxima(weights, layout.offsets)[layout.groups[cells]]
    full = weights[cells] >= heaviest * (1 - EQUAL)
    found = np.bincount(subjects.numbers[cells[full]], minlength=len(subjects.groups))
    complete: Bools = found == n_occasions[subjects.groups]
    if at == len(strata.units):  # replicates have no occasion of their own
        n_cells = np.bincount(layout.groups[cells], minlength=layout.n_groups)
        complete &= (n_cells == strata.fit.sample.n)[subjects.groups]
    return complete


def _of_cells(strata: Strata, at: int, kept: Bools) -> Stratum:
    """The stratum of some whole subjects. Their units' effects do not depend on the others."""
    whole, terms = strata.each[at], UnitTerms(strata.fit.states, kept)
    coarser = terms.crossing(terms.each[:at]).rank
    if at < len(terms.each):
        rank = terms.crossing(terms.each[: at + 1]).rank
    else:
        rank = ragged.sums(kept.astype(float), terms.layout.offsets)
    given = whole.stack.input._replace(patterns=np.where(kept, whole.stack.input.patterns, -1))
    return strata.solved(whole.name, replace(whole.stack, input=given), rank - coarser)


def _subjects(strata: Strata, at: int) -> Units | None:
    """What the finest kinds of unit above this stratum have in common."""
    kinds = [set(units.factors) for units in strata.units]
    above = [kind for kind in kinds if at == len(kinds) or kind < kinds[at]]
    finest = [kind for kind in above if not any(kind < other for other in above)]
    shared = set.intersection(*finest) if finest else set()
    if shared in kinds:
        return strata.units[kinds.index(shared)]
    return strata.unit_terms.units(sorted(shared)) if shared else None


def _occasions(strata: Strata, subjects: Units, cells: Ints) -> tuple[Ints, Ints]:
    """Each cell's place among the combinations of what varies within a subject; and how many."""
    layout = strata.fit.states.layout
    groups, own = layout.groups[cells], subjects.numbers[cells]
    parts, examples = [(groups, layout.n_groups)], np.empty(len(subjects.weights), np.int64)
    examples[own] = np.arange(len(cells))
    peers = examples.take(own)  # for each cell, one and the same cell of its subject
    for factor in set(range(len(layout.levels))) - set(subjects.factors):
        codes = layout.codes[factor].take(cells)
        if (differs := codes != codes.take(peers)).any():
            varies = ragged.present(groups[differs], layout.n_groups)
            parts.append((codes * varies.take(groups), len(layout.levels[factor])))
    numbers, examples = number_jointly(parts)
    counts = np.bincount(groups[examples], minlength=layout.n_groups)
    return numbers - ragged.offsets_of(counts)[groups], counts


def _residuals(stack: Stack, solution: Solution) -> Floats:
    out = np.empty(len(stack.input.patterns))
    arguments = stack.input, stack.effects, solution.squares, solution.basis, out
    threads.over_segments(lambda a, b: sphericity.cell_residuals(a, b, *arguments), stack.offsets)
    return out
