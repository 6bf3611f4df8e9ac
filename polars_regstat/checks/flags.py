"""Which checks a group fails. A flag needs both a small p and a departure of a size that matters.

Without the second, every large group would be flagged: no real data meets an assumption exactly.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np
import polars as pl

from polars_regstat.columns import FLAGS
from polars_regstat.distributions.normality import SHAPIRO_MAX
from polars_regstat.distributions.tails import f_test
from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.linear.fitted import Fitted

# Each of the seven tests gets an eighth of `alpha`. The rest is held back because several of their
# p-values are approximations.
SHARES = 8

CURVE_SHARE = 0.1  # of the residual sum: modelling the curve would cut σ by 5%
SKEWNESS = 0.8  # a 95% prediction interval then misses about 4% on one side and 0.3% on the other
KURTOSIS = 7.0  # in excess: tails heavier than those of t on 5 df
AUTOCORRELATION = 0.2  # the standard error of a mean is then off by a fifth
VARIANCE_SPREAD = 0.5  # as between two halves of the rows whose variances are 3 to 1
OUTLIER_SHARE = 0.02  # of the residual sum: one row alone then moves σ by 1%
LEVERAGE = 0.2  # the row then supplies a fifth of its own fitted value


def flags(fit: Fitted, checks: Mapping[str, Floats], alpha: float, *, ordered: bool) -> pl.Series:
    numbers = np.zeros(fit.n_groups, dtype=np.int64)  # a bit for each flag
    p_values = evidence(fit, checks, ordered=ordered)
    for bit, flag in enumerate(FLAGS):
        numbers[p_values[flag] < alpha / SHARES] += 1 << bit
    lists = _every_set()
    return lists[np.where(fit.quality.trusted, numbers, len(lists) - 1)]


def evidence(fit: Fitted, checks: Mapping[str, Floats], *, ordered: bool) -> dict[str, Floats]:
    """For each flag, the p of its test where the departure is of a size that matters, or NaN."""

    def where(matters: Bools, p_value: Floats) -> Floats:
        return np.where(matters, p_value, np.nan)

    free = fit.sums.df_resid > 1  # with one residual df, the design fixes the residuals' pattern
    misshapen = (np.abs(checks["skewness"]) >= SKEWNESS) | (checks["kurtosis"] >= KURTOSIS)
    normal_p = np.where(fit.sample.n > SHAPIRO_MAX, checks["jarque_bera_p"], checks["shapiro_p"])
    related = np.abs(1 - checks["durbin_watson"] / 2) >= AUTOCORRELATION
    uneven = checks["variance_spread"] >= VARIANCE_SPREAD
    leverage = checks["max_leverage"]
    return {
        "nonlinear": np.fmin(
            where(checks["curve_share"] >= CURVE_SHARE, checks["reset_p"]),
            where(checks["bend_share"] >= CURVE_SHARE, checks["bend_p"]),
        ),
        "non_normal": where(free & misshapen, normal_p),
        "autocorrelated": where(ordered & related, checks["durbin_watson_p"]),
        "heteroscedastic": where(free & uneven, checks["breusch_pagan_p"]),
        "outlier": where(checks["outlier_share"] >= OUTLIER_SHARE, checks["outlier_p"]),
        "high_leverage": where(leverage >= LEVERAGE, leverage_p(fit, leverage)),
    }


@cache
def _every_set() -> pl.Series:
    """Of flags, by its number; and last, null."""
    subsets = [
        [flag for bit, flag in enumerate(FLAGS) if number >> bit & 1]
        for number in range(2 ** len(FLAGS))
    ]
    return pl.Series([*subsets, None], dtype=pl.List(pl.String))


def leverage_p(fit: Fitted, leverage: Floats, groups: Ints | slice = slice(None)) -> Floats:
    """Bonferroni p of a leverage, whose F transform is exact for normal predictors."""
    n, df = fit.sample.n[groups], (fit.sums.df_model[groups], fit.sums.df_resid[groups])
    test = f_test(np.maximum(leverage - fit.model.intercept / n, 0), df[0], 1 - leverage, df[1])
    return n * test["p_value"]
