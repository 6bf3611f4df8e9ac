"""Estimates and their uncertainty: one row per group and design column."""

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import t_critical, t_tails
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import infer
from polars_regstat.linear.names import coefficient_names, unreferenced
from polars_regstat.options import Errors
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, frame_of, padded


@quietly
def coefficients(fit: Fitted, *, level: float, errors: Errors) -> Table:
    inference = infer(fit, errors)
    fit = inference.fit
    groups = ragged.owners(fit.widths)
    estimate, error, df, status = inference.coefficients()
    vif = fit.inflations()
    names = {"reference": None, **coefficient_names(fit)}
    if (lacking := unreferenced(fit)) is not None:
        status = also(status, lacking[0], Status.no_reference)
        estimate, error, vif = (np.where(lacking[1], np.nan, v) for v in (estimate, error, vif))
        assert isinstance(names["reference"], pl.Series)
        names["reference"] = names["reference"].set(pl.Series(lacking[1]), None)
    t = estimate / error
    if (error == 0).any():  # zero over zero, even where the zero above is only rounding
        t[(error == 0) & fit.negligible_coefficients()] = np.nan
    margin = t_critical(level, df)
    margin *= error
    values = {
        "estimate": estimate,
        "std_error": error,
        "t": t,
        "p_value": t_tails(t, df),
        "conf_low": estimate - margin,
        "conf_high": np.add(estimate, margin, out=margin),
        "vif": vif,
        "fit_status": status.repeat(fit.widths),
    }
    table = Table(groups, frame_of("coefficients", {**values, **names}))
    if not fit.has_level:  # the intercept is left out
        table = table.where(np.arange(len(groups)) > fit.offsets[groups])
    elif fit.model.intercept:
        return table
    return padded(table, status)
