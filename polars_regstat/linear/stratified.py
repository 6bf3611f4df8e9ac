"""A fit with `Error()` strata, in which each term and estimate has the error that suits it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from polars_regstat.kernels.arrays import Bools, Floats, quietly
from polars_regstat.linear import components
from polars_regstat.linear.absorbed import AbsorbedFit, solve_within
from polars_regstat.linear.covariance import Covariance
from polars_regstat.linear.crossing import Crossing
from polars_regstat.linear.fitted import Fitted, solve
from polars_regstat.linear.sample import Sample
from polars_regstat.linear.sphericity import epsilon
from polars_regstat.linear.stacking import Stack
from polars_regstat.linear.strata import Strata
from polars_regstat.linear.term_tests import TermTests
from polars_regstat.linear.unit_terms import UnitTerms
from polars_regstat.model.terms import Term, adjusted_for
from polars_regstat.nulls import null_where, null_with, positive
from polars_regstat.status import Status, also


def fit_stratified(
    sample: Sample, terms: tuple[Term, ...], *, basis: bool = False
) -> StratifiedFit:
    unit_terms = UnitTerms(sample.states)
    crossing = _without_single_rows(sample, unit_terms)
    stack = Stack.of(sample.states, terms, keep_triangles=True)
    pooled = Fitted(*solve(sample, stack, basis=True))
    solved, effects = solve_within(sample, stack, crossing, basis)
    return StratifiedFit(*solved, unit_terms, crossing, effects, pooled)


def _without_single_rows(sample: Sample, unit_terms: UnitTerms) -> Crossing:
    """All the terms, but not one whose units are single rows: that stratum is the residual."""
    n = sample.weight if sample.states.model.frequency else sample.n_rows
    kept = [units.pooled_in(units.counts == n) for units in unit_terms.each]
    if all(a is b for a, b in zip(kept, unit_terms.each, strict=True)):
        return unit_terms.crossing(kept)
    several = [units for units in kept if (units.counts > 1).any()]
    return Crossing(unit_terms.layout, unit_terms.weights, several or kept[:1])


@dataclass(frozen=True, eq=False)
class StratifiedFit(AbsorbedFit):
    """Its sums and rows treat the units as absorbed. Tests and estimates take them as random."""

    pooled: Fitted  # the ordinary fit of the same terms, without the units

    @cached_property
    def strata(self) -> Strata:
        # The copy avoids a reference cycle, which would delay the freeing of large arrays.
        return Strata(replace(self), self.pooled)

    def _is_deficient(self) -> Bools:
        """A stratum takes up the terms that are tested in it, which is no fault of the design."""
        return self.pooled.quality.aliased | self.stack.design.lacks_a_term()

    @property
    def for_estimates(self) -> Fitted:
        return self.pooled

    def covariance(self) -> Covariance:
        return components.covariance(self.strata)

    def error_of(self, term: Term) -> Floats:
        strata = self.strata
        mse = np.array([stratum.error.mse for stratum in strata.each])
        return null_where(~strata.balanced, mse[strata.home(term), np.arange(self.n_groups)])

    @quietly
    def term_tests(self, ss_type: int) -> list[TermTests]:
        """A term has a line in each stratum that holds some of it, and at least one."""
        strata, effects = self.strata, self.model.effects
        all_ss, all_df = self._sums_by_stratum(ss_type)
        nowhere = ~(all_df > 0).any(axis=1)
        homes = np.array([strata.home(term) for term in effects]).reshape(nowhere.shape)
        blocks = []
        for at, stratum in enumerate(strata.each):
            ss, df, error = all_ss[:, at], all_df[:, at], stratum.error
            testable = strata.balanced | (strata.bottom == at)
            status = also(strata.status(strata.balanced), error.df == 0, Status.no_resid_df)
            terms_shown = (df > 0) | (nowhere & (homes == at))
            blocks.append(
                TermTests(
                    labels=[term.label for term in effects],
                    ss=ss,
                    df=df,
                    f=null_where(~testable, error.f_ratio(ss, df)),
                    df_error=positive(error.df),
                    error=error,
                    status=np.vstack([also(status, nowhere, Status.rank_deficient), status]),
                    stratum=stratum.name,
                    epsilon=null_with(ss, null_where(~strata.balanced, epsilon(strata, at))),
                    shown=np.vstack([terms_shown, (stratum.df > 0) | (strata.bottom == at)]),
                    has_sizes=testable,
                )
            )
        return blocks

    def _sums_by_stratum(self, ss_type: int) -> Floats:
        """Sums of squares and df: (2, effects, strata, groups)."""
        strata, effects = self.strata, self.model.effects
        stacks = [stratum.stack for stratum in strata.each]
        if ss_type == 3 and self.model.design_factors:
            stacks = strata.split(Stack.of(self.states, self.terms, sum_to_zero=True))[0]
        sums = np.empty((2, len(effects), len(stacks), self.n_groups))
        for at, term in enumerate(effects):
            sums[:, at] = strata.gains(stacks, adjusted_for(self.terms, term, ss_type), term)
        if ss_type == 3:
            sums[..., self.pooled.quality.aliased] = np.nan
        return sums
