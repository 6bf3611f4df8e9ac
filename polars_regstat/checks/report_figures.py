"""Figures behind a report's cautions. Each table has one row per group."""

import numpy as np
import polars as pl

from polars_regstat.checks import flags
from polars_regstat.checks.curves import predictors
from polars_regstat.checks.influence import studentized
from polars_regstat.distributions.multiplicity import adjusted
from polars_regstat.kernels.arrays import Bools, Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.states.centring import mean_and_spread
from polars_regstat.tabulating import Table

COLLINEAR = 10.0  # a variance inflation factor: the slope's error is then over three times as large
SPHERICAL = 0.75  # Greenhouse and Geisser's ε, below which comparisons of two levels mislead
_FLAT = 1e-13  # a spread this small beside the mean is rounding
_REPLICATED = 0.1  # of the residual df: fewer ties than this are accidents, and not replicates


@quietly
def extremes(fit: Fitted, checks: pl.DataFrame, *, ordered: bool) -> Table:
    """Beside `diagnostics`: the figures that it leaves out, and each flag's p under its name."""
    given = {own.name: own.to_numpy() for own in checks if own.dtype == pl.Float64}
    standard = np.sqrt(given["outlier_share"] * fit.sums.df_resid)
    return _table(
        fit,
        max_student=studentized(standard, fit.sums.df_resid),
        leverage_p=np.minimum(flags.leverage_p(fit, given["max_leverage"]), 1),
        autocorrelation=1 - given["durbin_watson"] / 2,
        **flags.evidence(fit, given, ordered=ordered),
    )


def replicates(fit: Fitted) -> Table:
    """Whether enough rows repeat others' predictors. This is far quicker than `lack_of_fit`."""
    names, batches = fit.model.product_columns, []
    for rows in fit.sample.rows(names):
        cells = rows.placement.per_row()
        point = pl.DataFrame(
            [pl.Series("cell", cells), *(rows.frame[name].alias(f"x{name}") for name in names)]
        )
        groups = rows.layout.groups_of(cells)
        batches.append(pl.DataFrame({"group": groups, "point": point.hash_rows()}))
    repeated = pl.concat(batches).filter(~pl.col("point").is_first_distinct())["group"]
    counts = np.bincount(repeated.to_numpy(), minlength=fit.n_groups)
    return _table(fit, found=(counts > 1) & (counts >= _REPLICATED * fit.sums.df_resid))


def misfit(lack_of_fit: pl.DataFrame) -> pl.DataFrame:
    """From that table's pairs of rows: its test, where there are replicates.

    `lack_of_fit` is the p again, where the misfit is also of a size that matters.
    """
    pure = lack_of_fit[1::2].select(df_pure="df", ss_pure="ss", ms_pure="ms")
    df, df_pure, ss = pl.col("df"), pl.col("df_pure"), pl.col("ss")
    is_replicated = (df_pure > 1) & (df_pure >= _REPLICATED * (df + df_pure)) & (ss.is_not_null())
    matters = ss - df * pl.col("ms_pure") >= flags.CURVE_SHARE * (ss + pl.col("ss_pure"))
    p = pl.when(is_replicated & (pl.col("ss_pure") > 0)).then("p_value")
    paired = lack_of_fit[::2].hstack(pure)
    return paired.select("df", "df_pure", "f", p_value=p, lack_of_fit=pl.when(matters).then(p))


def constant_predictors(fit: Fitted) -> Table:
    """Whether each numeric predictor, under its column in the state, has only one value."""
    found = {"0": np.ones(fit.n_groups, dtype=bool)}  # the constant
    for column in predictors(fit.model):
        mean, spread = mean_and_spread(fit.sample.stored, column)
        found[str(column)] = spread <= _FLAT * np.abs(mean)
    return _table(fit, **found)


def beyond_chance(p_values: Floats, threshold: float) -> Bools:
    """Which p-values are under the threshold once the false discovery rate is allowed for."""
    frame = pl.DataFrame({"p": np.nan_to_num(p_values, nan=1)})
    return frame.select(adjusted(pl.col("p"), "bh") < threshold).to_series().to_numpy()


def _table(fit: Fitted, **columns: np.ndarray) -> Table:
    return Table(np.arange(fit.n_groups), pl.DataFrame(columns, nan_to_null=True))
