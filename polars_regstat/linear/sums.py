"""A fit's sums of squares and degrees of freedom, and how far its numbers can be trusted."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels.accumulate import INVALID, ROUGH
from polars_regstat.kernels.arrays import Bools, Floats
from polars_regstat.kernels.precision import UPDATE_ROUNDING
from polars_regstat.linear import lost_digits
from polars_regstat.linear.lost_digits import LostDigits
from polars_regstat.linear.sample import Sample
from polars_regstat.linear.solution import Solution
from polars_regstat.nulls import null_where, null_with, positive


class TakenOut(NamedTuple):
    """What was explained before the design was solved. NaN where it could not be found."""

    ss: Floats
    df: Floats


class Quality(NamedTuple):
    """What rounding and bad values have left of each group's fit."""

    invalid: Bools  # it has an infinity or an impossible weight, or has overflowed
    trusted: Bools  # it has rows, and the model's sums keep six digits
    constant: Bools  # the response does not vary
    exact: Bools  # the residuals are zero, to rounding
    aliased: Bools  # some design column depends on earlier ones
    lost: LostDigits
    noise: Floats  # a sum of squares no larger than this is only rounding

    def cleaned(self, ss: Floats) -> Floats:
        """Sums of squares with rounding set to zero, and those of untrusted groups to NaN."""
        ss = ss.copy()
        ss[(ss <= self.noise) | self.constant] = 0
        ss[..., ~self.trusted] = np.nan
        return ss


class Sums(NamedTuple):
    """One value for each group. NaN stands for what is undefined."""

    ss_total: Floats
    ss_model: Floats
    ss_terms: Floats  # the part of `ss_model` that the design's own terms explain
    ss_resid: Floats
    rank: Floats
    df_model: Floats
    df_terms: Floats
    df_resid: Floats
    df_error: Floats  # `df_resid` where it allows a test
    mse: Floats


def total_ss(sample: Sample, solution: Solution, taken_out: TakenOut) -> Floats:
    """The total sum of squares as it was computed, whether or not it can be trusted."""
    explained = solution.ss[int(sample.states.model.intercept) :].sum(axis=0)
    total: Floats = explained + solution.ss_resid + np.fmax(taken_out.ss, 0)
    return total


def quality_of(sample: Sample, solution: Solution, taken_out: TakenOut, total: Floats) -> Quality:
    tallies = sample.states.tallies
    invalid = (tallies[:, INVALID] > 0) | ~np.isfinite(total)
    constant = np.sqrt(total) <= solution.response_floor
    exact = (solution.ss_resid == 0) | constant
    if tallies[:, ROUGH].any():
        lost = lost_digits.of_comoments(solution, total)
    else:
        lost = lost_digits.of_rows(solution, sample, total)
    not_found = np.isnan(taken_out.ss + taken_out.df)
    lost = lost._replace(
        total=(lost.total & ~constant) | not_found,
        model=(lost.model & ~constant) | not_found,
        resid=lost.resid & ~exact,
    )
    return Quality(
        invalid=invalid,
        trusted=(sample.n > 0) & ~invalid & ~lost.model,
        constant=constant,
        exact=exact,
        aliased=solution.df.sum(axis=0) < ragged.sizes_of(solution.offsets),
        lost=lost,
        noise=np.where(exact, lost.resolution**2, UPDATE_ROUNDING**2 * total),
    )


def sums_of(
    sample: Sample, solution: Solution, taken_out: TakenOut, total: Floats, quality: Quality
) -> Sums:
    intercept = int(sample.states.model.intercept)
    rank = null_where(~quality.trusted, solution.df.sum(axis=0) + taken_out.df)
    df_resid = sample.n - rank
    df_error = positive(df_resid)
    ss_taken_out = quality.cleaned(taken_out.ss)
    ss_terms = null_with(ss_taken_out, quality.cleaned(solution.ss[intercept:]).sum(axis=0))
    ss_model = ss_taken_out + ss_terms
    left = np.where(quality.exact, 0.0, solution.ss_resid)
    ss_resid = null_where(~quality.trusted | quality.lost.resid, left)
    has_no_total = (sample.n == 0) | quality.invalid | quality.lost.total
    return Sums(
        ss_total=null_where(has_no_total, np.where(quality.trusted, ss_model + left, total)),
        ss_model=ss_model,
        ss_terms=ss_terms,
        ss_resid=ss_resid,
        rank=rank,
        df_model=rank - intercept,
        df_terms=rank - intercept - taken_out.df,
        df_resid=df_resid,
        df_error=df_error,
        mse=ss_resid / df_error,
    )
