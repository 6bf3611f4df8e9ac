"""A term's units: the combinations of its factors' levels that each group has rows of."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.layout import Layout
from polars_regstat.groups.numbering import Numbering, number_codes
from polars_regstat.kernels.arrays import Bools, Floats, Ints


class Units:
    """The units of one term, numbered group after group."""

    def __init__(
        self, layout: Layout, weights: Floats, factors: Sequence[int], pooled: Bools | None = None
    ) -> None:
        """`weights` has each cell's weight. A `pooled` group counts as a single unit."""
        self._layout, self._cell_weights, self._pooled = layout, weights, pooled
        self.factors = factors
        numbers, examples = self._numbered(layout.groups, layout.codes)
        totals = np.bincount(numbers, weights, len(examples))
        if not (present := totals > 0).all():
            numbers = np.where(present, present.cumsum() - 1, -1)[numbers]
        self.numbers: Ints = numbers  # of each cell; -1 if its unit has no rows
        self.examples: Ints = examples[present]  # a cell of each unit
        self.weights: Floats = totals[present].astype(float, copy=False)
        self.groups: Ints = layout.groups[self.examples]
        self.counts: Ints = np.bincount(self.groups, minlength=layout.n_groups)
        self.offsets = ragged.offsets_of(self.counts)

    def pooled_in(self, groups: Bools) -> Units:
        if not (groups & (self.counts > 1)).any():
            return self
        return Units(self._layout, self._cell_weights, self.factors, groups)

    def total(self, values: Floats) -> Floats:
        """Values by unit, added up by group."""
        return ragged.sums(values, self.offsets)

    def find(self, groups: Ints, codes: Ints) -> Ints:
        """The units of other cells, given by group and the layout's codes. -1 is unknown."""
        size = len(self.examples)
        numbers, examples = self._numbered(
            np.concatenate([self.groups, np.where(groups < 0, self._layout.n_groups, groups)]),
            np.hstack([self._layout.codes[:, self.examples], codes]),
        )
        known = np.full(len(examples), -1)
        known[numbers[:size]] = np.arange(size)
        return known[numbers[size:]]

    def _numbered(self, groups: Ints, codes: Ints) -> Numbering:
        if self._pooled is not None:
            codes = np.where(np.append(self._pooled, False)[groups], 0, codes)
        return number_codes([groups, *(codes[at] + 1 for at in self.factors)])
