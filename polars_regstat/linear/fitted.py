"""A solved model: its sums of squares and status, and the primitives that tables are written on."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from polars_regstat.distributions.tails import positive
from polars_regstat.groups import ragged
from polars_regstat.kernels.accumulate import (
    COVARIATES,
    DROPPED,
    INVALID,
    LOG_WEIGHT,
    ROUGH,
    USED,
    WEIGHT,
    Cells,
)
from polars_regstat.kernels.jit import Bools, Floats, Ints, quietly
from polars_regstat.kernels.precision import UPDATE_ROUNDING
from polars_regstat.kernels.project import Space
from polars_regstat.linear import doubt
from polars_regstat.linear.absorbing import Swept, absorb
from polars_regstat.linear.solution import Solution
from polars_regstat.linear.stacking import Picked, Stack
from polars_regstat.linear.status import Status
from polars_regstat.model.terms import Term
from polars_regstat.states.centring import Centring, weighted_means
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States, observations, take_groups

# One more pass over a fit's rows, placed in its cells, with some other columns beside the model's.
Reread = Callable[[Sequence[str]], Iterable[Rows]]


class Fitted:
    """One response's fit in every group. Each array has one entry per group unless it says so.

    NaN stands for what is undefined, and `status` says why.
    """

    @quietly
    def __init__(
        self,
        states: States,
        terms: tuple[Term, ...] | None = None,
        *,
        sum_to_zero: bool = False,
        basis: bool = False,
        sweep: bool = True,
    ) -> None:
        """With `basis`, what `space` needs is worked out at once, and not by solving again.

        Without `sweep`, the formula's absorbed effects or strata are left out of the model.
        """
        self.uncentred, self.model, self.centring = states, states.model, Centring(states)
        if self.model.centred:
            states = replace(states, per_response=(self.centring.of_cells(states.cells),))
        self.states = states
        self.terms = self.model.terms if terms is None else terms
        self.n_groups = states.layout.n_groups
        self.stack = Stack(states, self.terms, sum_to_zero=sum_to_zero)
        self.swept = None
        self.absorbed = None
        ss_absorbed: Floats = np.zeros(self.n_groups)
        self.df_absorbed: Floats = ss_absorbed
        if sweep and self.model.formula.swept:
            self.swept = Swept(states)
            self.absorbed = self.swept.absorbed()
            self.stack, ss_absorbed = absorb(self.stack, self.absorbed)
            self.df_absorbed = np.maximum(self.absorbed.rank - 1, 0)
        elif self.model.formula.strata:
            self.stack.factors()  # the strata's terms are picked from it
        unswept = np.isnan(ss_absorbed + self.df_absorbed)
        self.solution = solution = Solution(self.stack, basis=basis)
        self._with_basis = [solution] if basis else []  # shared with copies
        self._reread: Reread | None = None
        self.all_in_view = False  # whether these are all the groups, and not an engine's batch
        tallies = states.tallies
        self.weight, self.log_weight = tallies[:, WEIGHT], tallies[:, LOG_WEIGHT]
        self.n = observations(self.model, tallies)
        self.n_rows, self.n_dropped = tallies[:, USED], tallies[:, DROPPED]
        self.offsets, self.widths = solution.offsets, ragged.sizes_of(solution.offsets)

        first, rank = int(self.model.intercept), solution.df.sum(axis=0)
        ss_total = solution.ss[first:].sum(axis=0) + solution.ss_resid + np.fmax(ss_absorbed, 0)
        invalid = (tallies[:, INVALID] > 0) | ~np.isfinite(ss_total)
        valid = (self.n > 0) & ~invalid
        self.response_floor = solution.response_floor  # the root of a sum that is only rounding
        self.constant = np.sqrt(ss_total) <= self.response_floor
        self.exact = (solution.ss_resid == 0) | self.constant
        self.aliased = rank < self.widths

        if tallies[:, ROUGH].any():
            lost = doubt.of_comoments(solution, ss_total)
        else:
            lost = doubt.of_rows(solution, self.model, ss_total, self.weight, self.n_rows)
        varies = ~self.constant
        self._lost = lost = lost._replace(
            total=(lost.total & varies) | unswept,
            model=(lost.model & varies) | unswept,
            resid=lost.resid & ~self.exact,
        )
        self.resolution, self.trusted = lost.resolution, valid & ~lost.model
        self._noise_ss = np.where(self.exact, self.resolution**2, UPDATE_ROUNDING**2 * ss_total)

        self.rank = np.where(self.trusted, rank + self.df_absorbed, np.nan)
        self.df_model, self.df_resid = self.rank - first, self.n - self.rank
        self.df_error = positive(self.df_resid)  # if any test is possible
        self.ss_absorbed = self.cleaned(ss_absorbed)
        self.ss_terms: Floats = self.cleaned(solution.ss[first:]).sum(axis=0) + 0 * self.ss_absorbed
        self.ss_model: Floats = self.ss_absorbed + self.ss_terms
        ss_resid = np.where(self.exact, 0.0, solution.ss_resid)
        self.ss_resid = np.where(self.trusted & ~lost.resid, ss_resid, np.nan)
        ss_total = np.where(self.trusted, self.ss_model + ss_resid, ss_total)
        self.ss_total = np.where(valid & ~lost.total, ss_total, np.nan)
        self.mse = self.ss_resid / self.df_error

        # A stratum takes up the terms that are tested in it, which is no fault of the design.
        self.unswept: Fitted | None = None
        if self.swept and self.model.formula.strata:
            self.unswept = self.without_swept(basis=basis)
        lacking = solution.design.lacks_a_term()
        if self.swept and self.model.formula.absorbed:
            lacking |= self.df_absorbed == 0
        applies = {
            Status.no_data: self.n == 0,
            Status.invalid_value: invalid,
            Status.too_few_rows: self.n == 1,
            Status.constant_response: self.constant,
            Status.ill_conditioned: lost.anywhere(solution),
            Status.no_resid_df: self.df_resid == 0,
            Status.rank_deficient: (self.unswept or self).aliased | lacking,
            Status.perfect_fit: self.exact,
        }
        self.status: Ints = np.full(self.n_groups, Status.ok.value)
        for status in sorted(applies, reverse=True):
            self.status[applies[status]] = status

    @property
    def has_leverages(self) -> bool:
        """They are refused where several absorbed factors have very many levels."""
        return self.absorbed is None or self.absorbed.has_variances

    def cleaned(self, ss: Floats) -> Floats:
        """Sums of squares with rounding noise set to zero, and untrusted groups' to NaN."""
        ss = ss.copy()
        ss[(ss <= self._noise_ss) | self.constant] = 0
        ss[..., ~self.trusted] = np.nan
        return ss

    def coefficients(self) -> Floats:
        """One per design column, group after group. NaN where it is aliased."""
        solution, lost = self.solution, self._lost.columns
        if lost is None and self.trusted.all() and not self.aliased.any():
            return solution.estimates
        known = (solution.pivots > 0) & self.trusted.repeat(self.widths)
        return np.where(known if lost is None else known & ~lost, solution.estimates, np.nan)

    def inflations(self) -> Floats:
        """Each design column's variance inflation factor. It needs an intercept to mean that."""
        vif = np.maximum(self.solution.inflations, 1)
        vif[np.isnan(self.coefficients())] = np.nan
        vif[self.offsets[:-1] if self.model.intercept else slice(None)] = np.nan
        return vif

    def negligible_coefficients(self) -> Bools:
        """Per design column: whether rounding alone could have made its estimate."""
        least = np.sqrt(self.solution.variances) * self.resolution.repeat(self.widths)
        return np.abs(self.solution.estimates) <= least

    def subset(self, terms: tuple[Term, ...], *, sum_to_zero: bool = False) -> Fitted:
        """Some of the terms, or all in another coding, fitted on the same rows."""
        return Fitted(self.uncentred, terms, sum_to_zero=sum_to_zero).reading(self._reread)

    def without_swept(self, *, basis: bool = False) -> Fitted:
        return Fitted(self.uncentred, self.terms, basis=basis, sweep=False)

    def stacked(self, terms: tuple[Term, ...], *, cells: Cells | None = None) -> Stack:
        """Other terms, or other `cells` of the same rows, less the same absorbed factors."""
        stack = Stack(self.states, terms, cells=cells, sum_to_zero=self.stack.design.sum_to_zero)
        return stack if self.absorbed is None else absorb(stack, self.absorbed)[0]

    @quietly
    def gain(self, before: tuple[Term, ...], added: tuple[Term, ...]) -> tuple[Floats, Floats]:
        """The sum of squares and df that `added` terms bring to a fit of those `before`."""
        terms, solution = (*before, *added), self.solution
        if terms != self.terms[: len(terms)]:
            if self.stack.is_dear and set(terms) <= set(self.terms):
                solution = Solution(Picked(self.stack, terms), sums_only=True)
            else:
                solution = Solution(self.stacked(terms), sums_only=True)
        span = slice(len(before), len(terms))
        df = np.where(self.trusted, solution.df[span].sum(axis=0), np.nan)
        return np.where(df > 0, self.cleaned(solution.ss[span].sum(axis=0)), np.nan), df

    @quietly
    def last_gains(self) -> Floats:
        """(terms, groups): what a term of one column adds to all the others, without solving again.

        NaN for a wider term, and throughout a group that has an aliased column.
        """
        plan, solution = self.solution.design.plan, self.solution
        starts = plan.starts[plan.shapes, :-1].T
        single = (np.diff(starts, axis=0) == 1) & ~self.aliased
        ss = np.append((solution.estimates / np.sqrt(solution.variances)) ** 2, np.nan)
        return np.where(
            single, self.cleaned(ss[np.where(single, self.offsets[:-1] + starts[:-1], -1)]), np.nan
        )

    def of_groups(self, groups: Ints) -> Fitted:
        coding = self.stack.design.sum_to_zero
        return Fitted(take_groups(self.uncentred, groups), self.terms, sum_to_zero=coding)

    def space(self) -> Space:
        """The design in orthonormal coordinates, for projections and robust covariances."""
        solution, plan = self.with_basis(), self.solution.design.plan
        return Space(
            solution.offsets,
            solution.pivots,
            self.aliased.astype(np.int64),
            solution.squares,
            solution.bases[0],
            solution.origins,
            plan.sources,
            plan.anchors,
            plan.widest,
        )

    def coefficient_basis(self) -> Floats:
        """Like the space's basis, for design rows that are not measured from the origin."""
        basis: Floats = self.with_basis().bases[1]
        return basis

    @property
    def origin(self) -> Floats:
        """What fitted values are measured from, to keep large offsets out of them."""
        return self.solution.origins[:, -1] * self.model.intercept

    @quietly
    def mean_response(self) -> Floats:
        """The weighted mean from the `origin`; 0 without an intercept, as sums are uncentred."""
        if not self.model.intercept:
            return np.zeros(self.n_groups)
        return weighted_means(self.states, -1, self.origin[self.states.layout.groups])

    @quietly
    def mean_covariates(self) -> dict[str, Floats]:
        names = enumerate(self.model.covariates)
        return {name: self.states.tallies[:, COVARIATES + at] / self.n for at, name in names}

    def reading(self, reread: Reread | None) -> Fitted:
        """The same fit, with a way to its rows."""
        twin = copy.copy(self)
        twin._reread = reread
        return twin

    def rows(self, extra: Sequence[str] = ()) -> Iterable[Rows]:
        assert self._reread is not None, "the catalogue must say that this table reads rows"
        return self._reread(extra)

    def with_basis(self) -> Solution:
        if not self._with_basis:
            self._with_basis.append(Solution(self.stack, basis=True))
        return self._with_basis[0]
