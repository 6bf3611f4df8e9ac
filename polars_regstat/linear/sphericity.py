"""Greenhouse and Geisser's ε: how far a subject's repeated measures are from equally related."""

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.numbering import number_jointly
from polars_regstat.groups.units import Units
from polars_regstat.kernels import sphericity, threads
from polars_regstat.kernels.arrays import Floats, Ints, quietly
from polars_regstat.linear.strata import EQUAL, Strata


@quietly
def epsilon(strata: Strata, at: int) -> Floats:
    """One stratum's ε in each group. NaN unless every subject is measured alike each time."""
    fit, stratum, subjects = strata.fit, strata.each[at], _subjects(strata, at)
    out, cells = np.full(fit.n_groups, np.nan), np.flatnonzero(fit.states.filled)
    if subjects is None or not (stratum.error.df < stratum.df).any():
        return out
    groups = fit.states.layout.groups[cells]
    occasions, counts = _occasions(strata, subjects, cells)
    weights, n_cells = strata.unit_terms.weights[cells], np.bincount(groups, minlength=fit.n_groups)
    unlike = np.abs(weights * (n_cells / fit.sample.weight)[groups] - 1) > EQUAL
    complete = (n_cells == subjects.counts * counts) & (stratum.error.df > 0)
    complete[groups[unlike]] = False
    if at == len(strata.units):  # replicates have no occasion of their own
        complete &= n_cells == fit.sample.n
    starts, kept = ragged.offsets_of(n_cells * complete), complete[groups]
    rows = subjects.numbers[cells] - subjects.offsets[groups]
    tables = np.empty(starts[-1])
    tables[(starts[groups] + rows * counts[groups] + occasions)[kept]] = _residuals(strata, at)[
        cells[kept]
    ]
    tables /= np.sqrt(stratum.error.ss).repeat(n_cells * complete)  # fourth powers may overflow
    threads.over_segments(
        lambda a, b: sphericity.equivalent_ranks(a, b, starts, subjects.counts, tables, out), starts
    )
    np.minimum(out * subjects.counts / stratum.df, 1, out=out)
    return out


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


def _residuals(strata: Strata, at: int) -> Floats:
    stack, solution = strata.each[at].stack, strata.each[at].solution
    out = np.empty(len(stack.input.patterns))
    arguments = stack.input, stack.effects, solution.squares, solution.basis, out
    threads.over_segments(lambda a, b: sphericity.cell_residuals(a, b, *arguments), stack.offsets)
    return out
