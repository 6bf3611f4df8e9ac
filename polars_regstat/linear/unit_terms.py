"""The terms after `|` or in `Error()`, which have units in place of design columns."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.groups.units import Units
from polars_regstat.kernels.accumulate import WEIGHT
from polars_regstat.kernels.arrays import Bools
from polars_regstat.linear.crossing import Crossing
from polars_regstat.states.state import States


class UnitTerms:
    """The units of each of those terms, in the formula's order."""

    def __init__(self, states: States, kept: Bools | None = None) -> None:
        """Of all the cells, or of those that are `kept`."""
        self.layout, model = states.layout, states.model
        self.weights = np.ascontiguousarray(states.cells.tallies[:, WEIGHT])  # of the cells
        if kept is not None:
            self.weights = self.weights * kept
        self.each = [
            self.units([model.factors.index(variable) for variable in term])
            for term in model.formula.unit_terms
        ]

    def units(self, factors: Sequence[int]) -> Units:
        """The units of any combination of the model's factors."""
        return Units(self.layout, self.weights, factors)

    def crossing(self, terms: Sequence[Units]) -> Crossing:
        """Some terms together. One that another contains adds nothing, and is left out."""
        finest = [a for a in terms if not any(set(a.factors) < set(b.factors) for b in terms)]
        return Crossing(self.layout, self.weights, finest)
