"""The rows that a report points to: outliers, influential rows and high leverages."""

import polars as pl

from polars_regstat.checks.plot_sample import COOKS_D, MAX_UNUSUAL
from polars_regstat.kernels.arrays import Bools
from polars_regstat.report.cautions import MISFIT, Cautions
from polars_regstat.report.contents import Contents
from polars_regstat.tabulating import Table

COLUMNS = (
    "row", "why", "levels", "x", "observed", "fitted", "student_resid", "leverage", "cooks_d"
)  # fmt: skip
_CAUSES = ("outlier", "influential", "high_leverage")


def unusual_rows(contents: Contents, cautions: Cautions) -> Table | None:
    """Where the model misses a pattern, the rows that show the pattern are not to blame."""
    if contents.survey is None:
        return None
    frame = contents.survey.unusual
    is_blamed = pl.Series(blames_rows(cautions)[frame["entry"].to_numpy()])
    frame = frame.with_columns(pl.col("outlier", "influential") & is_blamed)
    why = (pl.when(cause).then(pl.lit(cause.replace("_", " "))) for cause in _CAUSES)
    frame = frame.filter(pl.any_horizontal(_CAUSES))
    frame = frame.with_columns(why=pl.concat_str(why, separator=", ", ignore_nulls=True))
    absent = [] if contents.model.factors else ["levels"]
    if contents.axis is not None and dict(contents.model.kinds).get(contents.axis) != "number":
        absent.append("x")
    elif "x" in frame and ((frame["x"] % 1 == 0) & (frame["x"].abs() < 2**53)).all():
        frame = frame.cast({"x": pl.Int64})
    shown = [name for name in COLUMNS if name in frame and name not in [*absent, "why"]]
    return Table(frame["entry"].to_numpy(), frame[*shown, "why"])


def blames_rows(cautions: Cautions) -> Bools:
    return ~cautions.has(MISFIT) | cautions.has("outlier")


def own_headings(contents: Contents) -> dict[str, str]:
    """The headings of those columns that hold the user's values."""
    factors = "" if contents.survey is None else contents.survey.named_factors
    return {"levels": factors, "x": contents.axis or ""}


def rule(contents: Contents, count: int) -> str:
    source = contents.answers.source
    counted = "as in the file" if source and source.numbered_by else "from 1"
    most = f" At most {MAX_UNUSUAL} are listed." if count == MAX_UNUSUAL else ""
    return (
        f"Rows are counted {counted}. Outliers and high leverages have Bonferroni "
        f"p < {contents.alpha:g}; influential rows have Cook's D ≥ {COOKS_D:g}.{most}"
    )
