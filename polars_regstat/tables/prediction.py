"""Predictions for new rows, matched to their groups by key."""

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import t_critical
from polars_regstat.errors import ColumnError, require_columns
from polars_regstat.groups.matching import match
from polars_regstat.linear import projection
from polars_regstat.model import dtypes
from polars_regstat.states import values
from polars_regstat.states.rows import factor_columns
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.table import column, quietly


@quietly
def predict(fit: Analysis, new: pl.DataFrame, interval: str | None, level: float) -> pl.DataFrame:
    model, layout, frame = fit.model, fit.states.layout, values.columns_of(new)
    keys = [key.name for key in layout.keys]
    require_columns([*keys, *model.formula.predictor_columns], frame)
    names = list(model.product_columns)
    weighted = interval == "prediction" and model.weights is not None and not model.frequency
    if weighted and model.weights not in frame:
        raise ColumnError(
            "a prediction interval from a weighted fit needs each new row's weight; add the "
            f"column {model.weights!r}, or ask for interval='confidence'"
        )
    names += [str(model.weights)] if weighted else []
    for name in names:
        dtypes.require_number(name, frame[name].dtype, "a column that was fitted as a number")
    model.require_kinds({name: frame[name].dtype for name in names})
    sources = values.read(frame, names)

    groups = match(layout.keys, layout.n_groups, [frame[key] for key in keys], new.height)
    positions = np.empty((len(model.factors), new.height), dtype=np.int64)
    for factor, wanted in enumerate(factor_columns(model, frame)):
        known = layout.levels[factor]
        codes = match([known], len(known), [wanted], new.height)
        positions[factor] = fit.states.levels.find(factor, groups, codes)
    numeric = [values.evaluate(product, sources) for product in model.products]
    fitted, variance = projection.at_levels(
        fit, groups, positions, numeric, variance=interval is not None
    )
    fitted += np.append(projection.origin(fit), np.nan)[groups]
    fitted[np.isinf(fitted)] = np.nan
    columns = {"fitted": fitted}
    if interval is not None:
        if interval == "prediction":
            weight = sources[str(model.weights)] if weighted else 1.0
            variance += np.where(weight > 0, 1 / weight, np.nan)
        width = np.append(t_critical(level, fit.df_error) * np.sqrt(fit.mse), np.nan)
        margin = width[groups] * np.sqrt(variance)
        columns |= {"low": fitted - margin, "high": fitted + margin}
    return pl.DataFrame([column(name, value) for name, value in columns.items()])
