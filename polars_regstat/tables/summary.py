"""How well the model fits: one row per group."""

import numpy as np

from polars_regstat.distributions.tails import f_test
from polars_regstat.kernels.jit import Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.tables.table import Table, frame_of


@quietly
def r2(fit: Fitted) -> Floats:
    return fit.ss_model / fit.ss_total


@quietly
def r2_within(fit: Fitted) -> Floats:
    """Of what any absorbed effects leave."""
    return fit.ss_terms / (fit.ss_terms + fit.ss_resid)


def goodness(
    ss_model: Floats, ss_resid: Floats, ss_total: Floats, df_model: Floats | int, df_error: Floats
) -> dict[str, Floats]:
    mse = ss_resid / df_error
    adj_r2 = 1 - mse / (ss_total / (df_model + df_error))
    return {"r2": ss_model / ss_total, "adj_r2": adj_r2, "sigma": np.sqrt(mse)}


@quietly
def summary(fit: Fitted) -> Table:
    n = fit.n
    log_weight = 0 if fit.model.frequency else fit.log_weight
    # With no residual the likelihood has no maximum.
    variance = np.where(fit.ss_resid > 0, fit.ss_resid / n, np.nan)
    log_lik = (log_weight - n * (np.log(2 * np.pi * variance) + 1)) / 2
    values = {
        "n": n,
        "n_dropped": fit.n_dropped,
        "df_model": fit.df_model,
        "df_resid": fit.df_resid,
        "ss_model": fit.ss_model,
        "ss_resid": fit.ss_resid,
        "ss_total": fit.ss_total,
        **goodness(fit.ss_model, fit.ss_resid, fit.ss_total, fit.df_model, fit.df_error),
        **f_test(fit.ss_model, fit.df_model, fit.ss_resid, fit.df_resid),
        "log_lik": log_lik,
        "aic": 2 * (fit.rank + 1) - 2 * log_lik,
        "bic": np.log(n) * (fit.rank + 1) - 2 * log_lik,
        "fit_status": fit.status,
    }
    if fit.model.formula.absorbed:
        values["r2_within"] = r2_within(fit)
    return Table(np.arange(fit.n_groups), frame_of("summary", values))
