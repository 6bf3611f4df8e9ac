"""The `Model`, `Error` and `Total` rows of each group."""

from polars_regstat.distributions.tails import f_test
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.nulls import positive
from polars_regstat.tabulating import Table, named_rows


def anova_table(fit: Fitted) -> Table:
    sums = fit.sums
    return from_sums(sums.df_model, sums.df_resid, sums.ss_model, sums.ss_resid)


@quietly
def from_sums(df_model: Floats, df_resid: Floats, ss_model: Floats, ss_resid: Floats) -> Table:
    rows = [
        sums_row(ss_model, df_model) | f_test(ss_model, df_model, ss_resid, df_resid),
        sums_row(ss_resid, df_resid),
        sums_row(ss_model + ss_resid, df_model + df_resid),
    ]
    return named_rows("anova_table", {"term": ["Model", "Error", "Total"]}, rows)


def sums_row(ss: Floats, df: Floats) -> dict[str, Floats]:
    return {"ss": ss, "df": df, "ms": ss / positive(df)}
