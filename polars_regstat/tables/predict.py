"""Predictions for new rows."""

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import t_critical
from polars_regstat.kernels.arrays import quietly
from polars_regstat.linear import projection
from polars_regstat.linear.fitted import Fitted
from polars_regstat.states.rows import Rows
from polars_regstat.tabulating import frame_of


@quietly
def predict(fit: Fitted, rows: Rows, *, interval: str | None, level: float) -> pl.DataFrame:
    placed = projection.at_rows(fit, rows)
    groups = placed.points.groups[placed.points.cells]  # -1 where the fit has no such group
    fitted, variance = projection.project(fit, placed, variance=interval is not None)
    fitted += np.append(fit.origin, np.nan)[groups]
    fitted[np.isinf(fitted)] = np.nan
    if interval is None:
        return frame_of("predict", {"fitted": fitted})
    if interval == "prediction":
        weight = 1.0 if rows.weights is None or fit.model.frequency else rows.weights
        variance += np.where(weight > 0, 1 / weight, np.nan)
    width = np.append(t_critical(level, fit.sums.df_error) * np.sqrt(fit.sums.mse), np.nan)
    margin = width[groups] * np.sqrt(variance)
    return frame_of("predict", {"fitted": fitted, "low": fitted - margin, "high": fitted + margin})
