"""Factors whose levels lie within others', and the combinations of levels that means average."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.levels import AVERAGE
from polars_regstat.groups.numbering import number_codes
from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import States


class ReferenceGrid(NamedTuple):
    """The combinations of levels that adjusted means average. Each has one value in an array."""

    groups: Ints
    positions: Ints  # (factors, combinations): among the group's levels, or AVERAGE
    weights: Floats


class Nesting:
    """As in emmeans, b is nested in a if the formula has it only with a, or its levels are."""

    def __init__(self, states: States) -> None:
        self._levels, cells = states.levels, np.flatnonzero(states.filled)
        patterns = self._levels.cell_patterns
        self._groups = states.layout.groups[cells]
        self._positions = patterns.codes[:, patterns.numbers[cells]]
        size, self._n_groups = self._levels.counts.shape
        # Both are [inner, outer], and the second has the groups last.
        self.in_formula = _in_formula(states)
        self.in_data = np.array([self._determined_by(factor) for factor in range(size)])

    def grid(self, spread: Collection[int], kept: Collection[int]) -> ReferenceGrid:
        """The combinations of the `spread` and nested factors, with equal weights at each step.

        The factors that are `kept` apart need no weights.
        """
        strict = self.in_data & ~self.in_data.swapaxes(0, 1) & ~self.in_formula.T[:, :, None]
        some = strict.any(axis=2)
        kinds, examples = number_codes([np.zeros(self._n_groups, np.int64), *strict[some] * 1])
        grids = [
            self._grid(
                np.flatnonzero(kinds == kind), strict[:, :, at] | self.in_formula, spread, kept
            )
            for kind, at in enumerate(examples)
        ] or [self._grid(kinds, self.in_formula, spread, kept)]
        return ReferenceGrid(*(np.concatenate(part, axis=-1) for part in zip(*grids, strict=True)))

    def _grid(
        self, groups: Ints, nested: Bools, spread: Collection[int], kept: Collection[int]
    ) -> ReferenceGrid:
        """Of groups that are all `nested` alike."""
        for middle in np.flatnonzero(nested.any(axis=0)):
            nested = nested | (nested[:, middle, None] & nested[middle])
        nested = nested & ~nested.T
        positions, weights = np.full((len(nested), len(groups)), AVERAGE), np.ones(len(groups))
        wanted = {*spread, *np.flatnonzero((nested | nested.T).any(axis=0)).tolist()}
        for factor in sorted(wanted, key=lambda factor: nested[factor].sum()):
            counts, starts, levels = self._inside(factor, nested[factor], groups, positions)
            needed = 8.0 * counts.sum() * (len(nested) + 8)
            require_memory(needed, "the combinations of levels", "use fewer factors or groups")
            owner, within = ragged.expand(counts)
            groups, positions = groups[owner], positions[:, owner]
            weights = weights[owner] / (1 if factor in kept else counts[owner])
            positions[factor] = levels[starts[owner] + within]
        return ReferenceGrid(groups, positions, weights)

    def _inside(
        self, factor: int, outer: Bools, groups: Ints, positions: Ints
    ) -> tuple[Ints, Ints, Ints]:
        """For each combination, how many levels of `factor` it has and where they are in a list."""
        if not outer.any():
            counts = self._levels.counts[factor][groups]
            return counts, np.zeros_like(counts), np.arange(counts.max(initial=0))
        both = np.hstack([self._positions[outer], positions[outer]])
        nests, examples = number_codes([np.append(self._groups, groups), *both])
        own, wanted = np.split(nests, [len(self._groups)])
        levels = self._positions[factor]
        found = number_codes([own, levels]).examples
        counts = np.bincount(own[found], minlength=len(examples))
        return counts[wanted], ragged.offsets_of(counts)[wanted], levels[found]

    def _determined_by(self, factor: int) -> Bools:
        """(factors, groups): whether each level of `factor` comes with one of the other's."""
        numbers, examples = number_codes([self._groups, self._positions[factor]])
        others, cells = np.nonzero(self._positions != self._positions[:, examples[numbers]])
        determined: Bools = self._levels.counts > 1
        determined[others, self._groups[cells]] = False
        return determined


def _in_formula(states: States) -> Bools:
    size = len(states.model.design_factors)
    always = np.ones((size, size), dtype=bool)
    for term in states.model.terms:
        always[list(term.factors)] &= np.isin(np.arange(size), term.factors)
    return always & ~always.T
