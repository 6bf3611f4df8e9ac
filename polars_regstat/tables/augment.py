"""Fitted values, residuals and influence: one row per input row."""

import polars as pl

from polars_regstat.checks.influence import influence
from polars_regstat.kernels.arrays import quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import Projected
from polars_regstat.states.rows import Rows
from polars_regstat.tabulating import frame_of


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
