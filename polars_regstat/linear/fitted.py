"""An ordinary least-squares fit in every group, and the primitives that tables are written on.

`AbsorbedFit` and `StratifiedFit` offer the same primitives, so a table need not ask which it has.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.units import Units
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.project import Points, Space
from polars_regstat.linear.covariance import Covariance, OneError
from polars_regstat.linear.sample import Reread, Sample
from polars_regstat.linear.solution import Solution
from polars_regstat.linear.stacking import Picked, Stack
from polars_regstat.linear.sums import Quality, Sums, TakenOut, quality_of, sums_of, total_ss
from polars_regstat.linear.term_tests import ErrorTerm, TermTests
from polars_regstat.model.terms import Model, Term, adjusted_for
from polars_regstat.nulls import null_where, null_with
from polars_regstat.states.centring import weighted_means
from polars_regstat.states.state import States
from polars_regstat.status import Status

Solved = tuple[Sample, Stack, Solution, Quality, Sums]


class Placed(NamedTuple):
    """Points that are ready to be projected on a fit."""

    points: Points
    # Gives what each cell adds to the variance of a fitted value beyond its design row, over σ².
    added_variances: Callable[[], Floats] | None = None


def fit_ordinary(
    sample: Sample, terms: tuple[Term, ...], *, sum_to_zero: bool = False, basis: bool = False
) -> Fitted:
    """Fit some terms. Projections and robust errors need the fit to have its `basis`."""
    return Fitted(*solve(sample, Stack.of(sample.states, terms, sum_to_zero=sum_to_zero), basis))


@quietly
def solve(sample: Sample, stack: Stack, basis: bool, taken_out: TakenOut | None = None) -> Solved:
    """The steps from a stacked design to the fields of a fit."""
    if taken_out is None:
        taken_out = TakenOut(*np.zeros((2, sample.states.layout.n_groups)))
    solution = Solution(stack, basis=basis)
    total = total_ss(sample, solution, taken_out)
    quality = quality_of(sample, solution, taken_out, total)
    return sample, stack, solution, quality, sums_of(sample, solution, taken_out, total, quality)


@dataclass(frozen=True, eq=False)
class Fitted:
    """One response's fit. An array has one value for each group, unless it says otherwise.

    NaN stands for what is undefined, and `status` says why.
    """

    sample: Sample
    stack: Stack
    solution: Solution
    quality: Quality
    sums: Sums

    @property
    def states(self) -> States:
        return self.sample.states

    @property
    def model(self) -> Model:
        return self.sample.states.model

    @property
    def n_groups(self) -> int:
        return self.sample.states.layout.n_groups

    @property
    def terms(self) -> tuple[Term, ...]:
        return self.stack.design.terms

    @property
    def offsets(self) -> Ints:
        """(groups + 1): where each group's design columns start."""
        return self.solution.offsets

    @cached_property
    def widths(self) -> Ints:
        """How many design columns each group has."""
        return ragged.sizes_of(self.offsets)

    @cached_property
    def status(self) -> Ints:
        quality, n = self.quality, self.sample.n
        applies = {
            Status.no_data: n == 0,
            Status.invalid_value: quality.invalid,
            Status.too_few_rows: n == 1,
            Status.constant_response: quality.constant,
            Status.ill_conditioned: quality.lost.anywhere(self.solution),
            Status.no_resid_df: self.sums.df_resid == 0,
            Status.rank_deficient: self._is_deficient(),
            Status.perfect_fit: quality.exact,
        }
        status = np.full(self.n_groups, Status.ok.value)
        for cause in sorted(applies, reverse=True):
            status[applies[cause]] = cause
        return status

    def _is_deficient(self) -> Bools:
        return self.quality.aliased | self.stack.design.lacks_a_term()

    def reading(self, reread: Reread | None) -> Self:
        """The same fit, with a way to its rows."""
        return replace(self, sample=replace(self.sample, reread=reread))

    # The coefficients

    @property
    def for_estimates(self) -> Fitted:
        """The fit whose coefficients are reported, and whose design `covariance` refers to."""
        return self

    @property
    def has_level(self) -> bool:
        """Whether the coefficients say how high the response is, and not only how it changes."""
        return True

    def coefficients(self) -> Floats:
        """One for each design column, group after group. NaN where the column is aliased."""
        solution, quality = self.solution, self.quality
        if quality.lost.columns is None and quality.trusted.all() and not quality.aliased.any():
            return solution.estimates
        known = (solution.pivots > 0) & quality.trusted.repeat(self.widths)
        if quality.lost.columns is not None:
            known &= ~quality.lost.columns
        return null_where(~known, solution.estimates)

    def covariance(self) -> Covariance:
        """The covariance that the model itself implies."""
        return OneError(self.sums.mse, self.sums.df_error, self.status)

    def inflations(self) -> Floats:
        """Each design column's variance inflation factor. It needs an intercept to mean that."""
        vif = null_with(self.coefficients(), np.maximum(self.solution.inflations, 1))
        vif[self.offsets[:-1] if self.model.intercept else slice(None)] = np.nan
        return vif

    def negligible_coefficients(self) -> Bools:
        """For each design column, whether rounding alone could have made its estimate."""
        resolution = self.quality.lost.resolution.repeat(self.widths)
        return np.abs(self.solution.estimates) <= np.sqrt(self.solution.variances) * resolution

    # Other fits to the same rows

    def subset(self, terms: tuple[Term, ...], *, sum_to_zero: bool = False) -> Fitted:
        """The fit of some of the terms, or of all of them in another coding."""
        return self._refitted(self.sample, terms, sum_to_zero)

    def _refitted(self, sample: Sample, terms: tuple[Term, ...], sum_to_zero: bool) -> Fitted:
        return fit_ordinary(sample, terms, sum_to_zero=sum_to_zero, basis=self.solution.has_basis)

    def coded_for(self, ss_type: int) -> Fitted:
        """Type III tests need contrasts that sum to zero."""
        if ss_type == 3 and self.model.design_factors:
            return self.subset(self.terms, sum_to_zero=True)
        return self

    def stacked(self, terms: tuple[Term, ...], *, cells: Cells | None = None) -> Stack:
        """Other terms, or other `cells` of the same rows, prepared as this fit's own were."""
        return Stack.of(self.states, terms, cells=cells, sum_to_zero=self.stack.design.sum_to_zero)

    # The terms' sums of squares

    def taken_out(self) -> dict[str, Floats]:
        """The sums of squares of whatever is fitted before the terms, by its label."""
        return {}

    @quietly
    def gain(self, before: tuple[Term, ...], added: tuple[Term, ...]) -> tuple[Floats, Floats]:
        """The sum of squares and df that the `added` terms bring to a fit of those `before`."""
        terms, solution = (*before, *added), self.solution
        if terms != self.terms[: len(terms)]:
            can_pick = self.stack.reuses_triangles and set(terms) <= set(self.terms)
            stack = Picked(self.stack, terms) if can_pick else self.stacked(terms)
            solution = Solution(stack, sums_only=True)
        span = slice(len(before), len(terms))
        df = null_where(~self.quality.trusted, solution.df[span].sum(axis=0))
        return np.where(df > 0, self.quality.cleaned(solution.ss[span].sum(axis=0)), np.nan), df

    @quietly
    def term_sums(self, ss_type: int) -> Floats:
        """The effects' sums of squares of this type, and their df: (2, effects, groups)."""
        fit = self.coded_for(ss_type)
        trusted, aliased = fit.quality.trusted, fit.quality.aliased
        # With aliased columns, the hypotheses of Type III would depend on the coding.
        defined = trusted & ~aliased if ss_type == 3 else trusted
        odd_groups, odd_fit = np.flatnonzero(defined & aliased), None
        last_gains = None if ss_type == 1 else fit._last_gains()[int(fit.model.intercept) :]
        sums = np.full((2, len(fit.model.effects), fit.n_groups), np.nan)
        for at, term in enumerate(fit.model.effects):
            before = adjusted_for(fit.terms, term, ss_type)
            is_last = last_gains is not None and len(before) == len(fit.terms) - 1
            if (
                last_gains is None
                or not is_last
                or np.isnan(last_gains[at, defined & ~aliased]).any()
            ):
                sums[:, at] = fit.gain(before, (term,))
                continue
            sums[:, at] = last_gains[at], null_with(last_gains[at], 1.0)
            if odd_groups.size:
                coding = fit.stack.design.sum_to_zero
                odd_fit = odd_fit or fit._refitted(
                    fit.sample.of_groups(odd_groups), fit.terms, coding
                )
                sums[:, at, odd_groups] = odd_fit.gain(before, (term,))
        sums[..., ~defined] = np.nan
        return sums

    def _last_gains(self) -> Floats:
        """(terms, groups): what a term of one column adds to all the others, without solving again.

        NaN for a wider term, and throughout a group that has an aliased column.
        """
        plan, solution = self.stack.design.plan, self.solution
        starts = plan.starts[plan.shapes, :-1].T
        single = (np.diff(starts, axis=0) == 1) & ~self.quality.aliased
        by_column = np.append((solution.estimates / np.sqrt(solution.variances)) ** 2, np.nan)
        columns = np.where(single, self.offsets[:-1] + starts[:-1], -1)
        return null_where(~single, self.quality.cleaned(by_column[columns]))

    @quietly
    def term_tests(self, ss_type: int) -> list[TermTests]:
        """Each term's F test, in blocks that have one error."""
        return [self._tested([term.label for term in self.model.effects], *self.term_sums(ss_type))]

    def _tested(self, labels: list[str], ss: Floats, df: Floats) -> TermTests:
        error = ErrorTerm(self.sums.ss_resid, self.sums.df_resid)
        return TermTests(
            labels, ss, df, error.f_ratio(ss, df), self.sums.df_error, error, self.status
        )

    def error_of(self, term: Term) -> Floats:
        """The mean square that a term is tested against."""
        return self.sums.mse

    # The rows

    @cached_property
    def space(self) -> Space:
        """The design in orthonormal coordinates, for projections and robust covariances."""
        solution, plan = self.solution, self.stack.design.plan
        assert solution.has_basis, "the catalogue must say that this table needs the basis"
        return Space(
            solution.offsets,
            solution.pivots,
            self.quality.aliased.astype(np.int64),
            solution.squares,
            solution.basis,
            solution.origins,
            plan.state_columns,
            plan.anchors,
            plan.widest,
        )

    @property
    def origin(self) -> Floats:
        """What fitted values are measured from, to keep large offsets out of them."""
        return self.solution.origins[:, -1] * self.model.intercept

    @quietly
    def mean_response(self) -> Floats:
        """The weighted mean from the `origin`. It is 0 without an intercept: sums are uncentred."""
        if not self.model.intercept:
            return np.zeros(self.n_groups)
        return weighted_means(self.states, -1, self.origin[self.states.layout.groups])

    def placed(self, points: Points, codes: Ints | None = None) -> Placed:
        """Points in the fit's own cells or, given their levels' `codes`, in other cells."""
        return Placed(points)

    @property
    def has_leverages(self) -> bool:
        return True

    @property
    def units_without_columns(self) -> Sequence[Units]:
        """The units of each term that is fitted, but is not in the design."""
        return ()

    def singletons(self) -> Bools:
        """The cells whose one row such a term fits exactly."""
        return np.zeros(self.states.layout.n_cells, dtype=bool)
