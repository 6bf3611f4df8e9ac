"""A fit with absorbed effects: the ordinary fit to what those effects leave of every column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.units import Units
from polars_regstat.kernels import absorb, threads
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.project import Points
from polars_regstat.kernels.stack import DesignRows, Effects
from polars_regstat.linear.crossing import Crossing
from polars_regstat.linear.fitted import Fitted, Placed, Solved, fit_ordinary, solve
from polars_regstat.linear.sample import Sample
from polars_regstat.linear.stacking import Stack
from polars_regstat.linear.sums import TakenOut
from polars_regstat.linear.term_tests import TermTests
from polars_regstat.linear.unit_terms import UnitTerms
from polars_regstat.model.terms import ABSORBED, Term
from polars_regstat.nulls import null_where, null_with
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import observations


def fit_absorbed(
    sample: Sample, terms: tuple[Term, ...], *, sum_to_zero: bool = False, basis: bool = False
) -> AbsorbedFit:
    unit_terms = UnitTerms(sample.states)
    crossing = unit_terms.crossing(unit_terms.each)
    stack = Stack.of(sample.states, terms, sum_to_zero=sum_to_zero)
    solved, effects = solve_within(sample, stack, crossing, basis)
    return AbsorbedFit(*solved, unit_terms, crossing, effects)


def solve_within(
    sample: Sample, stack: Stack, crossing: Crossing, basis: bool
) -> tuple[Solved, TakenOut]:
    """Take the effects out of a design, and solve what is left."""
    within, ss = _less_effects(stack, crossing)
    effects = TakenOut(ss, np.maximum(crossing.rank - 1, 0))
    return solve(sample, within, basis, effects), effects


@quietly
def _less_effects(stack: Stack, crossing: Crossing) -> tuple[Stack, Floats]:
    """The stack less the effects; and their sum of squares, which is NaN if they were not found."""
    effects, explained, norms = crossing.fit(stack.input)
    plan = stack.design.plan
    of_response = explained[np.arange(len(explained)), plan.starts[plan.shapes, -2]]
    within = stack.less(Effects(crossing.levels, effects, True), norms, crossing.drift)
    return within, null_where(~np.isfinite(explained.sum(axis=1)), of_response)


@dataclass(frozen=True, eq=False)
class AbsorbedFit(Fitted):
    """Its sums, df, rows and predictions are those of the model with the factors as terms."""

    unit_terms: UnitTerms
    crossing: Crossing  # the terms whose effects are taken out
    effects: TakenOut

    def _is_deficient(self) -> Bools:
        has_one_level: Bools = self.effects.df == 0
        return super()._is_deficient() | has_one_level

    @property
    def has_level(self) -> bool:
        """The effects take up the intercept."""
        return False

    def _refitted(self, sample: Sample, terms: tuple[Term, ...], sum_to_zero: bool) -> Fitted:
        return fit_absorbed(sample, terms, sum_to_zero=sum_to_zero, basis=self.solution.has_basis)

    def stacked(self, terms: tuple[Term, ...], *, cells: Cells | None = None) -> Stack:
        return _less_effects(super().stacked(terms, cells=cells), self.crossing)[0]

    def taken_out(self) -> dict[str, Floats]:
        return {ABSORBED: self.quality.cleaned(self.effects.ss)}

    @quietly
    def term_tests(self, ss_type: int) -> list[TermTests]:
        """The effects get the first line. Type I takes them first, and the other types last."""
        ss, df = self.taken_out()[ABSORBED], null_with(self.sums.rank, self.effects.df)
        if ss_type > 1:
            without = fit_ordinary(self.sample, self.terms).sums
            ss = self.quality.cleaned(without.ss_resid - self.sums.ss_resid)
            df = self.sums.rank - without.rank
        term_ss, term_df = self.term_sums(ss_type)
        labels = [ABSORBED, *(term.label for term in self.model.effects)]
        all_ss = np.vstack([np.where(df > 0, ss, np.nan), term_ss])
        return [self._tested(labels, all_ss, np.vstack([df, term_df]))]

    def placed(self, points: Points, codes: Ints | None = None) -> Placed:
        crossing = self.crossing
        levels = crossing.levels if codes is None else crossing.find(points.groups, codes)
        patterns = np.where(crossing.estimable(levels), points.patterns, -1)

        def added_variances() -> Floats:
            known, added = np.flatnonzero(patterns >= 0), np.zeros(len(patterns))
            added[known] = crossing.variances(levels[:, known])
            added[known] -= 1 / self.sample.weight[points.groups[known]]  # both hold the intercept
            return added

        return Placed(
            self._with_effects(points._replace(patterns=patterns), levels), added_variances
        )

    def _with_effects(self, points: Points, levels: Ints) -> Points:
        """Each cell gets a design row of its own, less the effects of its `levels`."""
        plan, known = self.stack.design.plan, points.patterns >= 0
        widths = np.append(plan.starts[plan.shapes, -1], 0)[points.groups]
        own_sizes = np.append(ragged.sizes_of(points.design_rows.offsets), 0)[points.patterns]
        offsets = ragged.offsets_of(known * (widths + own_sizes))
        require_memory(24.0 * offsets[-1], "the cells' effects", "use fewer terms")
        columns, terms = np.empty((2, offsets[-1]), np.int64)
        out = DesignRows(offsets, columns, terms, np.empty(offsets[-1]))
        effects = self.stack.effects._replace(levels=levels)
        arguments = points.patterns, widths, points.design_rows, effects, out
        threads.over_segments(lambda a, b: absorb.add_effects(a, b, *arguments), offsets)
        return points._replace(patterns=np.where(known, np.arange(len(known)), -1), design_rows=out)

    @property
    def has_leverages(self) -> bool:
        """They are refused where several absorbed factors have very many levels."""
        return self.crossing.has_variances

    @property
    def units_without_columns(self) -> Sequence[Units]:
        return self.unit_terms.each

    def singletons(self) -> Bools:
        counts = observations(self.model, self.states.cells.tallies) * self.states.filled
        return self.crossing.singletons(counts)
