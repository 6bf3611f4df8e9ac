"""Inverse prediction: the x at which a straight line has each new response."""

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import t_critical
from polars_regstat.errors import ColumnError, RegstatError
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear import projection, ratios
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.scales import scale_of
from polars_regstat.model.terms import Model
from polars_regstat.model.variables import Variable, calculation
from polars_regstat.nulls import null_where, positive
from polars_regstat.states import values
from polars_regstat.states.centring import weighted_means
from polars_regstat.states.rows import Rows
from polars_regstat.tabulating import frame_of


@quietly
def inverse(fit: Fitted, rows: Rows, *, level: float) -> pl.DataFrame:
    """The error is the delta method's, and includes that of the new response."""
    model, variable = fit.model, _predictor(fit.model)
    groups = projection.groups_of(fit, rows)[rows.placement.per_row()]

    def of_rows(by_group: Floats) -> Floats:
        return np.append(by_group, np.nan)[groups]

    flat = fit.negligible_coefficients() | (fit.coefficients() == 0)
    slope = of_rows(null_where(flat, fit.coefficients())[fit.offsets[1:] - 1])
    mean_x = weighted_means(fit.states, 1, np.zeros(fit.n_groups)) * model.intercept
    from_mean = (rows.responses[0] - of_rows(fit.origin) - of_rows(fit.mean_response())) / slope
    from_mean[np.isinf(from_mean)] = np.nan
    x, scale = of_rows(mean_x) + from_mean, scale_of(variable)
    estimate = ratios.measured(scale, x)

    of_line = of_rows(model.intercept / fit.sample.weight)
    of_line += from_mean**2 * of_rows(fit.solution.variances[fit.offsets[1:] - 1])
    own = 1 / _weights(model, rows, {variable.columns[0]: estimate})
    error = np.sqrt(of_rows(fit.sums.mse) * (own + of_line)) / np.abs(slope)
    margin = of_rows(t_critical(level, fit.sums.df_error)) * error
    columns = {
        "estimate": estimate,
        "std_error": error * np.abs(ratios.stretch(scale, x)),
        "conf_low": ratios.measured(scale, x - margin),
        "conf_high": ratios.measured(scale, x + margin),
    }
    return frame_of("inverse", columns)


def _predictor(model: Model) -> Variable:
    variables = model.formula.variables
    if len(variables) == 1 and not model.factors and not model.centred:
        (variable,) = variables
        if len(variable.columns) == 1 and (not variable.wrapper or scale_of(variable)):
            return variable
    raise RegstatError(
        f"`inverse` needs a straight line in one number, or in its logarithm or root, and "
        f"'{model.formula}' is not one; for a line at each level of a factor, group by it"
    )


def _weights(model: Model, rows: Rows, estimated: dict[str, Floats]) -> Floats | float:
    """Each new response's weight. Where it depends on x, it is evaluated at the estimate."""
    if model.weights is None or model.frequency:
        return 1.0
    weights = model.weights
    # An expression has computed such weights already, under the name of their calculation.
    named = None if weights.wrapper else calculation(weights.label)
    if named is not None and set(named.columns) <= {*estimated, *rows.frame}:
        weights = named
    others = [name for name in weights.columns if name not in estimated]
    if absent := [name for name in others if name not in rows.frame]:
        raise ColumnError(f"`inverse` needs each new row's weight; add the column {absent[0]!r}")
    found = values.evaluate((weights,), values.read(rows.frame, others) | estimated)
    return null_where(np.isinf(found), positive(found))
