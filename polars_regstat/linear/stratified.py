"""A fit with `Error()` strata, in which each term and estimate has the error that suits it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.linear import components
from polars_regstat.linear.absorbed import AbsorbedFit, solve_within
from polars_regstat.linear.covariance import Covariance, JointTest
from polars_regstat.linear.crossing import Crossing
from polars_regstat.linear.fitted import Fitted, solve
from polars_regstat.linear.hypotheses import directions_of
from polars_regstat.linear.inference import Inference
from polars_regstat.linear.reml import Reml, fit_reml
from polars_regstat.linear.sample import Sample
from polars_regstat.linear.satterthwaite import SeveralErrors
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
    """Its sums and rows treat the units as absorbed. Tests and estimates take them as random.

    A balanced group is analysed stratum by stratum, and any other by REML.
    """

    pooled: Fitted  # the ordinary fit of the same terms, without the units

    @cached_property
    def strata(self) -> Strata:
        # The copy avoids a reference cycle, which would delay the freeing of large arrays.
        return Strata(replace(self), self.pooled)

    def _is_deficient(self) -> Bools:
        """A stratum takes up the terms that are tested in it, which is no fault of the design."""
        return self.pooled.quality.aliased | self.stack.design.lacks_a_term()

    @cached_property
    def reml(self) -> Reml | None:
        """None if no group needs it."""
        return self._reml_of(self.pooled)

    def _reml_of(self, pooled: Fitted) -> Reml | None:
        wanted = self.strata.known & ~self.strata.balanced & ~self.pooled.quality.exact
        wanted &= pooled.quality.trusted
        return fit_reml(pooled, self.unit_terms.each, wanted) if wanted.any() else None

    def outcome(self, reml: Reml | None) -> tuple[Bools, Ints]:
        """The groups that this fit by REML serves, and each group's status."""
        strata = self.strata
        status = also(self.status, ~strata.known, Status.ill_conditioned)
        served = np.zeros(self.n_groups, dtype=bool)
        if reml is not None:
            # Units that only repeat those of an earlier stratum need no variance of their own.
            adds_units = np.array([stratum.df > 0 for stratum in strata.each[:-1]])
            confounded = np.asarray((reml.confounded & adds_units).any(axis=0))
            served = reml.converged & ~confounded
            status = also(status, confounded, Status.no_resid_df)
            status = also(status, reml.too_large, Status.unbalanced)
        unexplained = ~served & ~strata.balanced & (status > Status.unbalanced)
        return served, also(status, unexplained, Status.ill_conditioned)

    @property
    def for_estimates(self) -> Fitted:
        return self.pooled if self.reml is None else self.reml.fit

    def covariance(self) -> Covariance:
        by_reml, status = self.outcome(self.reml)
        balanced = self.strata.known & self.strata.balanced
        if self.reml is None:
            parts = components.parts(self.strata)
        elif balanced.any():
            parts = self.reml.parts.where(by_reml, components.parts(self.strata))
        else:
            parts = self.reml.parts
        inside = self.pooled.solution.own_squares()
        return SeveralErrors.of(parts, inside, status, balanced | by_reml)

    def error_of(self, term: Term) -> Floats:
        strata = self.strata
        mse = np.array([stratum.error.mse for stratum in strata.each])
        return null_where(~strata.balanced, mse[strata.home(term), np.arange(self.n_groups)])

    @quietly
    def term_tests(self, ss_type: int) -> list[TermTests]:
        """A term has a line in each stratum that holds some of it, and at least one.

        Under REML it has only the line in the finest of those.
        """
        strata, effects = self.strata, self.model.effects
        recoded = ss_type == 3 and self.model.design_factors and not strata.balanced.all()
        reml = self._reml_of(self.pooled.coded_for(3)) if recoded else self.reml
        by_reml, status = self.outcome(reml)
        all_ss, all_df = self._sums_of(~by_reml, ss_type)
        nowhere = ~(all_df > 0).any(axis=1)
        homes = np.array([strata.home(term) for term in effects]).reshape(nowhere.shape)
        wald = self._wald_tests(reml, by_reml, status, ss_type)
        blocks = []
        for at, stratum in enumerate(strata.each):
            ss, df, error = all_ss[:, at], all_df[:, at], stratum.error
            is_bottom, is_home = strata.bottom == at, homes == at
            testable = strata.balanced | is_bottom
            f = np.where(by_reml, wald.f, null_where(~testable, error.f_ratio(ss, df)))
            error_status = also(status, (error.df == 0) & ~by_reml, Status.no_resid_df)
            term_status = also(error_status, nowhere, Status.rank_deficient)
            terms_shown = np.where(by_reml, is_home, (df > 0) | (nowhere & is_home))
            tested = np.where(by_reml, f, ss)
            blocks.append(
                TermTests(
                    labels=[term.label for term in effects],
                    ss=ss,
                    df=np.where(by_reml, wald.df, df),
                    f=f,
                    df_error=np.where(by_reml, wald.df_error, null_with(f, positive(error.df))),
                    error=error,
                    status=np.vstack([np.where(by_reml, wald.status, term_status), error_status]),
                    stratum=stratum.name,
                    epsilon=null_with(tested, epsilon(strata, at, by_reml)),
                    shown=np.vstack([terms_shown, ((stratum.df > 0) & ~by_reml) | is_bottom]),
                    by_reml=by_reml,
                    has_sizes=testable,
                )
            )
        return blocks

    def _wald_tests(
        self, reml: Reml | None, by_reml: Bools, status: Ints, ss_type: int
    ) -> JointTest:
        """The effects' tests under REML. Each array is (effects, groups)."""
        shape = len(self.model.effects), self.n_groups
        f, df, df_error = np.full((3, *shape), np.nan)
        tests = JointTest(f, df, df_error, np.broadcast_to(status, shape).copy())
        if reml is None:
            return tests
        fit = reml.fit
        # With aliased columns, the hypotheses of Type III would depend on the coding.
        defined = by_reml & ~fit.quality.aliased if ss_type == 3 else by_reml
        errors = SeveralErrors.of(reml.parts, fit.solution.own_squares(), status, defined)
        inference = Inference(fit, errors)
        for at, term in enumerate(self.model.effects):
            directions = directions_of(fit, term, ss_type)
            picks = np.flatnonzero(defined[directions.groups])
            test = inference.wald(inference.of_directions(directions), picks, picks >= 0)
            tests.f[at], tests.df_error[at] = test.f, test.df_error
            tests.df[at] = null_where(~defined, test.df)
            tests.status[at] = also(test.status, test.df == 0, Status.rank_deficient)
        return tests

    def _sums_of(self, wanted: Bools, ss_type: int) -> Floats:
        """`_sums_by_stratum` of the wanted groups, and NaN for the others."""
        if wanted.all():
            return self._sums_by_stratum(ss_type)
        sums = np.full((2, len(self.model.effects), len(self.strata.each), self.n_groups), np.nan)
        if wanted.any():
            part = fit_stratified(self.sample.of_groups(np.flatnonzero(wanted)), self.terms)
            sums[..., wanted] = part._sums_by_stratum(ss_type)
        return sums

    def _sums_by_stratum(self, ss_type: int) -> Floats:
        """Sums of squares and df: (2, effects, strata, groups)."""
        strata, effects = self.strata, self.model.effects
        stacks = [stratum.stack for stratum in strata.each]
        sums = np.empty((2, len(effects), len(stacks), self.n_groups))
        if ss_type == 3 and self.model.design_factors:
            stacks = strata.split(Stack.of(self.states, self.terms, sum_to_zero=True))[0]
        for at, term in enumerate(effects):
            sums[:, at] = strata.gains(stacks, adjusted_for(self.terms, term, ss_type), term)
        if ss_type == 3:
            sums[..., self.pooled.quality.aliased] = np.nan
        return sums
