"""The levels that each group has. A group's design is built from these alone."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.layout import MISSING, Layout
from polars_regstat.groups.numbering import number_codes, number_integers
from polars_regstat.kernels.arrays import Bools, Ints

AVERAGE = -2  # in place of a level: the mean over the group's levels


class Patterns(NamedTuple):
    """The distinct design rows. Cells share one if they have the same shape and level places."""

    numbers: Ints  # (cells); -1 where a level is not in the group
    shapes: Ints  # (patterns)
    codes: Ints  # (factors, patterns): positions among the group's levels, or AVERAGE


class GroupLevels:
    def __init__(self, layout: Layout, filled: Bools, factors: int) -> None:
        """Find the levels of the layout's first `factors` factors."""
        self._spans = [max(len(levels), 1) for levels in layout.levels[:factors]]
        self._present: list[Ints] = []  # per factor, group × span + code, ascending
        self.counts = np.zeros((len(self._spans), layout.n_groups), dtype=np.int64)
        self._starts: list[Ints] = []
        own = np.full((factors, layout.n_cells), MISSING)
        for factor, span in enumerate(self._spans):
            groups = layout.groups[filled]
            pairs = groups * span + layout.codes[factor][filled]
            numbers, examples = number_integers(pairs, layout.n_groups * span)
            self._present.append(pairs[examples])
            self.counts[factor] = np.bincount(groups[examples], minlength=layout.n_groups)
            self._starts.append(ragged.offsets_of(self.counts[factor]))
            own[factor][filled] = numbers - self._starts[factor][groups]
            own[factor][~filled] = self.find(
                factor, layout.groups[~filled], layout.codes[factor][~filled]
            )
        if self._spans:
            self.shapes, examples = number_codes(self.counts)
            self.shape_counts = self.counts[:, examples]  # (factors, shapes)
        else:
            self.shapes = np.zeros(layout.n_groups, dtype=np.int64)
            self.shape_counts = np.zeros((0, 1), dtype=np.int64)
        self.cell_patterns = self.patterns(layout.groups, own)

    def find(self, factor: int, groups: Ints, codes: Ints) -> Ints:
        """Where each of the layout's codes stands among its group's levels; MISSING if nowhere."""
        present, span = self._present[factor], self._spans[factor]
        pairs = len(self.counts[factor]) * span
        wanted = np.where((codes >= 0) & (groups >= 0), groups * span + codes, pairs)
        if pairs <= len(wanted):  # a table is then quicker than searching
            table = np.full(pairs + 1, -1)
            table[present] = np.arange(len(present))
            at = table[wanted]
        else:
            at = np.searchsorted(present, wanted)
            at[np.append(present, -1)[at] != wanted] = -1
        return np.where(at >= 0, at - self._starts[factor][groups], MISSING)

    def code(self, factor: int, groups: Ints, positions: Ints | int) -> Ints:
        """The layout's code for the level at each position among its group's levels."""
        pairs: Ints = self._present[factor][self._starts[factor][groups] + positions]
        return pairs % self._spans[factor]

    def patterns(self, groups: Ints, positions: Ints) -> Patterns:
        """The patterns of cells given by group (-1 if unknown) and levels within the group."""
        if not len(positions):
            return Patterns(np.minimum(groups, 0), np.zeros(1, np.int64), self.shape_counts)
        known = (groups >= 0) & (positions != MISSING).all(axis=0)
        keep = slice(None) if known.all() else known
        table = np.vstack([self.shapes[groups[keep]], positions[:, keep] - AVERAGE])
        numbers = np.full(len(groups), -1)
        numbers[keep], examples = number_codes(table)
        return Patterns(numbers, table[0, examples], table[1:, examples] + AVERAGE)
