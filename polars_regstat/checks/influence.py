"""How unusual each row is, and how much it moves its fit."""

import numpy as np

from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.projection import Projected

_ALONE = 1e-12  # share of the residual sum left without a row, below which the rest fit exactly


@quietly
def influence(batch: Projected) -> dict[str, Floats]:
    fit, groups, leverage = batch.fit, batch.groups(), batch.leverage()
    spare = np.where(leverage < 1, 1 - leverage, np.nan)
    standard = batch.resid * np.sqrt(batch.precision() / (fit.sums.mse[groups] * spare))
    return {
        "leverage": leverage,
        "std_resid": standard,
        "student_resid": studentized(standard, fit.sums.df_resid[groups]),
        "cooks_d": standard**2 * leverage / (spare * fit.sums.rank[groups]),
    }


@quietly
def studentized(standard: Floats, df: Floats) -> Floats:
    """Standardised residuals, with σ estimated without each one's own row."""
    rest = 1 - standard**2 / df
    rest[rest < _ALONE] = 0
    return standard * np.sqrt(np.where(df > 1, 1 - 1 / df, np.nan) / rest)
