"""Standard errors that allow for unequal variances, or for clusters."""

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError
from polars_regstat.groups import ragged
from polars_regstat.groups.numbering import number_column
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels import project as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.states import limits
from polars_regstat.states.rows import Rows
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.coefficients import coefficients
from polars_regstat.tables.residuals import RowFit, used_in_order
from polars_regstat.tables.table import Table, quietly

_LEVERAGE_POWER = {"hc2": 0.5, "hc3": 1.0}


@quietly
def robust_coefficients(rows: Rows, level: float, se: str, cluster: pl.Series | None) -> Table:
    """HC0 to HC3 or, with `cluster`, CR1. Tests keep the residual df, as in R's `coeftest`."""
    fit = Analysis(limits.checked(rows.states), basis=True)
    order = None
    if cluster is not None:
        cluster = cluster.fill_nan(None) if cluster.dtype.is_float() else cluster
        numbers, examples = number_column(cluster)
        order = sort_by_number(numbers, len(examples))[0]
    ordered, bounds, picks = used_in_order(rows, fit, order, repeat=False)
    used = RowFit(ordered, fit, leverage=se in _LEVERAGE_POWER)
    if cluster is None:
        scores, clusters = np.sqrt(used.weights * used.precision) * used.resid, picks
        if se in _LEVERAGE_POWER:
            scores /= used.spare ** _LEVERAGE_POWER[se]
        scale = fit.n / fit.df_error if se == "hc1" else np.ones(fit.n_groups)
    else:
        if cluster.has_nulls() and (missing := cluster.gather(picks).null_count()):
            raise ColumnError(
                f"the cluster {cluster.name!r} is missing in {missing:,} of the fitted rows; "
                "fill it, or drop those rows before fitting"
            )
        scores, clusters = used.weights * used.resid, numbers[picks]
        count = _count_clusters(clusters, bounds)
        scale = np.where(count > 1, count / (count - 1), np.nan) * (fit.n - 1) / fit.df_error
    variance = np.zeros(fit.solved.offsets[-1])
    arguments = bounds, used.points, fit.entries, fit.design.plan, fit.solved, scores, clusters
    threads.over_segments(lambda a, b: kernel.sandwich(a, b, *arguments, variance), bounds)
    return coefficients(fit, level, np.sqrt(variance * scale[fit.column_groups]))


def _count_clusters(clusters: Ints, bounds: Ints) -> Floats:
    opens = np.append(1.0, clusters[1:] != clusters[:-1])[: len(clusters)]
    opens[bounds[:-1][ragged.sizes_of(bounds) > 0]] = 1
    return ragged.sums(opens, bounds)
