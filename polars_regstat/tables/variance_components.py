"""The variance that each kind of unit adds: one row per group and stratum."""

import numpy as np

from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.components import components
from polars_regstat.linear.stratified import StratifiedFit
from polars_regstat.nulls import null_where
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, named_rows


@quietly
def variance_components(fit: StratifiedFit) -> Table:
    strata, (by_reml, status) = fit.strata, fit.outcome(fit.reml)
    bottom = np.arange(len(strata.each))[:, None] == strata.bottom
    variances = null_where(~bottom & ~strata.balanced, np.maximum(components(strata), 0))
    fixed = np.array([stratum.error.df == 0 for stratum in strata.each]) & ~bottom
    shown = np.array([stratum.df != 0 for stratum in strata.each]) | bottom
    if fit.reml is not None:
        variances = np.where(by_reml, _by_stratum(fit, fit.reml.variances), variances)
        fixed = np.where(by_reml, np.isnan(variances), fixed)
        shown |= by_reml & (variances > 0)
    total = np.where(fixed, 0, variances).sum(axis=0)
    sound = strata.balanced | by_reml
    rows = [
        {
            "df": null_where(by_reml & ~is_bottom, stratum.error.df),
            "ms": null_where(by_reml & ~is_bottom, stratum.error.mse),
            "variance": variance,
            "share": variance / total,
            "fit_status": also(status, np.isnan(variance + total) & sound, Status.no_resid_df),
        }
        for stratum, variance, is_bottom in zip(strata.each, variances, bottom, strict=True)
    ]
    table = named_rows("variance_components", {"stratum": [s.name for s in strata.each]}, rows)
    return table.where(shown.T.ravel())


def _by_stratum(fit: StratifiedFit, variances: Floats) -> Floats:
    """The residual variance goes to a bottom stratum whose units are single rows."""
    single = np.array([units.counts == fit.sample.n for units in fit.strata.units])
    takes = single & (np.arange(len(single))[:, None] == fit.strata.bottom)
    within = np.where(takes.any(axis=0), 0, variances[-1])
    return np.vstack([np.where(takes, variances[-1], variances[:-1]), within])
