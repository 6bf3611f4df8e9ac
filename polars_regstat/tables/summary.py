"""How well the model fits: one row per group."""

import numpy as np

from polars_regstat.distributions.tails import f_test
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.nulls import positive
from polars_regstat.tabulating import Table, frame_of


@quietly
def r2(fit: Fitted) -> Floats:
    return fit.sums.ss_model / fit.sums.ss_total


@quietly
def r2_within(fit: Fitted) -> Floats:
    """The share that the terms explain of the variation that any absorbed effects leave."""
    return fit.sums.ss_terms / (fit.sums.ss_terms + fit.sums.ss_resid)


def goodness(
    ss_model: Floats, ss_resid: Floats, ss_total: Floats, df_model: Floats | int, df_error: Floats
) -> dict[str, Floats]:
    mse = ss_resid / df_error
    adj_r2 = 1 - mse / (ss_total / (df_model + df_error))
    return {"r2": ss_model / ss_total, "adj_r2": adj_r2, "sigma": np.sqrt(mse)}


@quietly
def summary(fit: Fitted) -> Table:
    sample, sums = fit.sample, fit.sums
    test = f_test(sums.ss_model, sums.df_model, sums.ss_resid, sums.df_resid)
    log_lik = _log_likelihood(fit)
    parameters = sums.rank + 1  # σ is one of them
    values = {
        "n": sample.n,
        "n_dropped": sample.n_dropped,
        "df_model": sums.df_model,
        "df_resid": sums.df_resid,
        "ss_model": sums.ss_model,
        "ss_resid": sums.ss_resid,
        "ss_total": sums.ss_total,
        **goodness(sums.ss_model, sums.ss_resid, sums.ss_total, sums.df_model, sums.df_error),
        "r2_within": r2_within(fit),
        "f": test["f"],
        "p_value": test["p_value"],
        "log_lik": log_lik,
        "aic": 2 * parameters - 2 * log_lik,
        "bic": np.log(sample.n) * parameters - 2 * log_lik,
        "fit_status": fit.status,
    }
    return Table(np.arange(fit.n_groups), frame_of("summary", values))


def _log_likelihood(fit: Fitted) -> Floats:
    n = fit.sample.n
    log_weight = 0 if fit.model.frequency else fit.sample.log_weight
    variance = positive(fit.sums.ss_resid) / n  # with no residual the likelihood has no maximum
    log_lik: Floats = (log_weight - n * (np.log(2 * np.pi * variance) + 1)) / 2
    return log_lik
