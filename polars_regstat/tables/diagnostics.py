"""The assumptions behind a fit, checked in every group. Weighted fits are scaled by √w first."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_regstat.checks import curves
from polars_regstat.checks.flags import flags
from polars_regstat.checks.influence import studentized
from polars_regstat.checks.residual_sums import ResidualSums
from polars_regstat.distributions import normality
from polars_regstat.distributions.tails import chi2_tail, normal_tail, t_tails
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.nulls import null_with
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, Values, frame_of

_FLAT = 1e-20  # a variance this small beside the mean square is rounding: the values are equal

Checks = dict[str, Floats]


@quietly
def diagnostics(fit: Fitted, *, order_by: Sequence[str], alpha: float) -> Table:
    sums, testable = ResidualSums(fit, order_by), fit.sums.mse > 0
    left = sums.curves()
    reset, (sharpest, bend) = curves.reset(fit, left), curves.sharpest_bend(fit, left)
    crowded = (reset.df > 0) & (fit.sums.df_resid <= reset.df)
    checks = {
        **{"reset_f": reset.f, "reset_p": reset.p, "curve_share": reset.share},
        **{"bend_f": bend.f, "bend_p": bend.p, "bend_share": bend.share},
        **_normality(fit, sums),
        **_independence(fit, sums),
        **_equal_variance(fit, sums),
        **_outliers(fit, sums),
    }
    checks = {name: np.where(testable, values, np.nan) for name, values in checks.items()}
    press = np.where(sums.tested < fit.sample.n, np.nan, sums.press * fit.sums.mse)
    checks |= {
        "press": press,
        "pred_r2": 1 - press / fit.sums.ss_total,
        "max_leverage": sums.max_leverage,
    }
    status = also(fit.status, testable & (sums.tested < fit.sample.n), Status.leverage_one)
    status = also(status, testable & (crowded | (fit.sums.df_resid < 2)), Status.too_few_rows)
    status = also(status, testable & sums.ties.found, Status.unordered)
    labels = pl.Series([*curves.predictors(fit.model).values(), None], dtype=pl.String)
    more: Values = {
        "bend_term": labels.gather(np.where(testable, sharpest, -1)),
        "flags": flags(fit, checks, alpha, ordered=bool(order_by)),
        "fit_status": status,
    }
    return Table(np.arange(fit.n_groups), frame_of("diagnostics", {**checks, **more}))


def _normality(fit: Fitted, sums: ResidualSums) -> Checks:
    n, kept = fit.sample.n, sums.kept
    variance = np.where(sums.second > _FLAT * n * sums.mean**2, sums.second / n, np.nan)
    skewness, kurtosis = sums.third / n / variance**1.5, sums.fourth / n / variance**2 - 3
    statistic = n * (skewness**2 / 6 + kurtosis**2 / 24)
    kept -= sums.mean.repeat(ragged.sizes_of(sums.bounds))
    w, p = normality.shapiro_wilk(kept, sums.bounds)
    return {
        "shapiro_w": null_with(variance, w),
        "shapiro_p": null_with(variance, p),
        "jarque_bera": statistic,
        "jarque_bera_p": np.exp(-statistic / 2),
        "skewness": skewness,
        "kurtosis": kurtosis,
    }


def _independence(fit: Fitted, sums: ResidualSums) -> Checks:
    n, df, traces = fit.sample.n, fit.sums.df_error, sums.serial_traces()
    statistic = np.where((n > 1) & ~sums.ties.found, sums.jumps / df, np.nan)
    # Durbin and Watson (1971): the exact mean and variance under independent normal errors.
    first = 2 * (n - 1) - traces[0]
    second = 2 * (3 * n - 4) - 2 * traces[1] + traces[2]
    variance = np.where(df > 1, 2 * (second - first**2 / df) / (df * (df + 2)), np.nan)
    z = np.abs(statistic - first / df) / np.sqrt(np.where(variance > 1e-12, variance, np.nan))
    if fit.units_without_columns:  # the traces cover only the design's columns
        z[:] = np.nan
    return {"durbin_watson": statistic, "durbin_watson_p": 2 * normal_tail(z)}


def _equal_variance(fit: Fitted, sums: ResidualSums) -> Checks:
    """Koenker's form: n·R² of the squared residuals on the scaled design and a constant."""
    solution, mean = sums.spread_fit(), fit.sums.df_resid / fit.sample.n
    total = np.where(sums.spread > _FLAT * fit.sample.n * mean**2, sums.spread, np.nan)
    df_taken_out = fit.sums.df_model - fit.sums.df_terms
    df = solution.df.sum(axis=0) + df_taken_out - 1
    explained = np.maximum(total - solution.ss_resid, 0)
    statistic = np.where(df > 0, fit.sample.n * explained / total, np.nan)
    beyond_chance = np.maximum(statistic - df, 0) * total / fit.sample.n**2
    return {
        "breusch_pagan": statistic,
        "breusch_pagan_p": chi2_tail(statistic, df),
        "variance_spread": np.sqrt(beyond_chance) / mean,
    }


def _outliers(fit: Fitted, sums: ResidualSums) -> Checks:
    worst = t_tails(
        studentized(np.sqrt(sums.max_squared), fit.sums.df_resid), fit.sums.df_resid - 1
    )
    return {
        "max_cooks_d": sums.max_cooks_d,
        "outlier_p": np.minimum(sums.tested * worst, 1),
        "outlier_share": np.minimum(sums.max_squared / fit.sums.df_resid, 1),
    }
