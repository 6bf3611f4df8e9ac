"""The error split in two: between the model and replicated points, and within those points."""

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import f_test
from polars_regstat.kernels.accumulate import USED
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import Projected
from polars_regstat.model.formula import parse
from polars_regstat.model.terms import Model
from polars_regstat.model.variables import Variable
from polars_regstat.states.merging import merge_stream
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.status import Status, also
from polars_regstat.tables.anova_table import sums_row
from polars_regstat.tabulating import Table, named_rows

_MEAN = Model(parse("resid ~ 1"), (), Variable.column("weight"))


@quietly
def lack_of_fit(fit: Fitted) -> Table:
    keys = ["cell", *(f"x{at}" for at in range(len(fit.model.product_columns)))]
    batches = fit.sample.rows(fit.model.product_columns)
    points = merge_stream((_by_point(fit, rows, keys) for rows in batches), keys)
    tallies, shifts, triangles = points.cells
    groups = fit.states.layout.groups_of(points.layout.keys[0].to_numpy())

    def total(values: Floats) -> Floats:
        return np.where(fit.quality.trusted, np.bincount(groups, values, fit.n_groups), np.nan)

    distinct = total((tallies[:, USED] > 0).astype(float))
    df, df_pure = distinct - fit.sums.rank, fit.sample.n - distinct
    ss = fit.quality.cleaned(total((triangles[:, 0, 1] + triangles[:, 0, 0] * shifts[:, 1]) ** 2))
    ss_pure = fit.quality.cleaned(total(triangles[:, 1, 1] ** 2))
    status = also(fit.status, (df == 0) | (df_pure == 0), Status.too_few_rows)
    rows = [
        {"ss": ss, "df": df, **f_test(ss, df, ss_pure, df_pure)},
        sums_row(ss_pure, df_pure),
    ]
    names = ["Lack of fit", "Pure error"]
    return named_rows(
        "lack_of_fit", {"term": names}, [{**row, "fit_status": status} for row in rows]
    )


def _by_point(fit: Fitted, rows: Rows, keys: list[str]) -> States:
    """The residuals' states at each distinct combination of the predictors' values."""
    batch = Projected(fit, rows, leverage=False)
    values = [pl.Series(batch.points.cells), *(rows.frame[n] for n in fit.model.product_columns)]
    frame = {name: series.alias(name) for name, series in zip(keys, values, strict=True)}
    frame |= {"resid": pl.Series(batch.resid), "weight": pl.Series(batch.weights())}
    return Rows.by_keys(_MEAN, frame, keys).fold()
