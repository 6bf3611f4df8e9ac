"""Fitted values, residuals and influence: one row per input row."""

import numpy as np
import polars as pl

from polars_regstat.kernels.jit import Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import Projected
from polars_regstat.states.rows import Rows
from polars_regstat.tables.table import frame_of

_ALONE = 1e-12  # share of the residual sum left without a row, below which the rest fit exactly


@quietly
def augment(fit: Fitted, rows: Rows) -> pl.DataFrame:
    batch = Projected(fit, rows, leverage=fit.has_leverages)
    resid, weights, centred = batch.resid, batch.weights(), batch.centred()
    values = {
        "fitted": batch.fitted(),
        "resid": resid,
        "sq_total": weights * (centred + resid) ** 2,
        "sq_model": weights * centred**2,
        "sq_resid": weights * resid**2,
    }
    return frame_of("augment", values | influence(batch))


@quietly
def influence(batch: Projected) -> dict[str, Floats]:
    fit, groups, leverage = batch.fit, batch.groups(), batch.leverage()
    spare = np.where(leverage < 1, 1 - leverage, np.nan)
    standard = batch.resid * np.sqrt(batch.precision() / (fit.mse[groups] * spare))
    return {
        "leverage": leverage,
        "std_resid": standard,
        "student_resid": studentized(standard, fit.df_resid[groups]),
        "cooks_d": standard**2 * leverage / (spare * fit.rank[groups]),
    }


@quietly
def studentized(standard: Floats, df: Floats) -> Floats:
    """Standardised residuals, with σ estimated without each one's own row."""
    rest = 1 - standard**2 / df
    rest[rest < _ALONE] = 0
    return standard * np.sqrt(np.where(df > 1, 1 - 1 / df, np.nan) / rest)
