"""The variance that each kind of unit adds: one row per group and stratum."""

import numpy as np

from polars_regstat.kernels.arrays import quietly
from polars_regstat.linear.components import components
from polars_regstat.linear.stratified import StratifiedFit
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, named_rows


@quietly
def variance_components(fit: StratifiedFit) -> Table:
    strata = fit.strata
    variances, status = np.maximum(components(strata), 0), strata.status(strata.separable)
    bottom = np.arange(len(variances))[:, None] == strata.bottom
    variances[~bottom & ~strata.separable] = np.nan
    fixed = np.array([stratum.error.df == 0 for stratum in strata.each]) & ~bottom
    total = np.where(fixed, 0, variances).sum(axis=0)
    rows = [
        {
            "df": stratum.error.df,
            "ms": stratum.error.mse,
            "variance": variance,
            "share": variance / total,
            "fit_status": also(
                status, np.isnan(variance + total) & strata.separable, Status.no_resid_df
            ),
        }
        for stratum, variance in zip(strata.each, variances, strict=True)
    ]
    table = named_rows("variance_components", {"stratum": [s.name for s in strata.each]}, rows)
    shown = np.array([stratum.df != 0 for stratum in strata.each]) | bottom
    return table.where(shown.T.ravel())
