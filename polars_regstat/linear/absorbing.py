"""The effects that a model takes out of its design and response, in place of fitting columns."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.units import Units
from polars_regstat.kernels import sweep, threads
from polars_regstat.kernels.accumulate import USED, WEIGHT
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.kernels.project import Points
from polars_regstat.kernels.stack import Effects, Entries
from polars_regstat.linear.crossing import Crossing
from polars_regstat.linear.stacking import Stack
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import States


class Swept:
    """The units of each of the formula's swept terms."""

    def __init__(self, states: States) -> None:
        self._states, model = states, states.model
        self.weights = np.ascontiguousarray(states.cells.tallies[:, WEIGHT])
        self.terms = [self.units(list(map(model.factors.index, t))) for t in model.formula.swept]

    def units(self, factors: Sequence[int]) -> Units:
        return Units(self._states.layout, self.weights, factors)

    def crossing(self, terms: Sequence[Units]) -> Crossing:
        """A term that another contains adds nothing to it."""
        finest = [a for a in terms if not any(set(a.factors) < set(b.factors) for b in terms)]
        return Crossing(self._states.layout, self.weights, finest)

    def absorbed(self) -> Crossing:
        """All the terms, but not a stratum whose units are single rows: that is the residual."""
        if not self._states.model.formula.strata:
            return self.crossing(self.terms)
        n = self._states.tallies[:, WEIGHT if self._states.model.frequency else USED]
        kept = [units.pooled_in(units.counts == n) for units in self.terms]
        if all(a is b for a, b in zip(kept, self.terms, strict=True)):
            return self.crossing(kept)
        some = [units for units in kept if (units.counts > 1).any()]
        return Crossing(self._states.layout, self.weights, some or kept[:1])


def absorb(stack: Stack, crossing: Crossing) -> tuple[Stack, Floats]:
    """The stack less the effects; and their sum of squares, which is NaN if they were not found."""
    effects, explained, norms = crossing.fit(stack.problem)
    plan = stack.design.plan
    ss = explained[np.arange(len(explained)), plan.starts[plan.shapes, -2]]
    swept = stack.less(Effects(crossing.levels, effects, True), norms, crossing.drift)
    return swept, ss + 0 * explained.sum(axis=1)


def less_effects(points: Points, stack: Stack, levels: Ints) -> Points:
    """The points with the effects of their cells' `levels` taken off, as in the stack."""
    plan, known = stack.design.plan, points.patterns >= 0
    widths = np.append(plan.starts[plan.shapes, -1], 0)[points.groups]
    own = np.append(ragged.sizes_of(points.entries.offsets), 0)[points.patterns]
    offsets = ragged.offsets_of(known * (widths + own * stack.effects.keep_rows))
    require_memory(24.0 * offsets[-1], "the cells' effects", "use fewer terms")
    columns, terms = np.empty((2, offsets[-1]), np.int64)
    out = Entries(offsets, columns, terms, np.empty(offsets[-1]))
    effects = stack.effects._replace(levels=levels)
    arguments = points.patterns, widths, points.entries, effects, out
    threads.over_segments(lambda a, b: sweep.add_effects(a, b, *arguments), offsets)
    return points._replace(patterns=np.where(known, np.arange(len(known)), -1), entries=out)
