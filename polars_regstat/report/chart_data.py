"""The tables that charts are drawn from. Each has an `entry`, and fields with names of our own."""

import textwrap
from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_regstat.report.cautions import Cautions
from polars_regstat.report.compared import Compared
from polars_regstat.report.contents import Contents
from polars_regstat.report.effects import Effects
from polars_regstat.report.text import printable
from polars_regstat.report.unusual import blames_rows

MAX_DRAWN = 60  # levels of a plot of means; more are left to their table
_PARTS = 8  # terms that a picture of the sums tells apart
_LINE = 24  # characters of a label; a longer one is wrapped
_DAY = 86_400_000  # in the milliseconds that a chart counts
_POINTS = ("row", "levels", "x", "observed", "fitted", "resid", "scaled", "quantile", "unusual")


def wrapped(labels: pl.Series) -> pl.Series:
    """Labels with line breaks where they are long. The charts split them there."""
    lines = {
        label: "\n".join(textwrap.wrap(printable(label), _LINE, drop_whitespace=False))
        for label in labels.drop_nulls().unique()
        if len(label) > _LINE or not label.isprintable()
    }
    return labels.replace(lines) if lines else labels


def is_dated(contents: Contents) -> bool:
    return "date" in dict(contents.model.kinds).get(contents.axis or "", "")


def points(contents: Contents, cautions: Cautions, *, curves: bool) -> pl.DataFrame:
    assert contents.survey is not None
    frame = contents.survey.points(curves=curves and contents.picture == "curves")
    if is_dated(contents):
        frame = frame.with_columns(pl.col("x") * _DAY)
    is_blamed = pl.Series(blames_rows(cautions)[frame["entry"].to_numpy()])
    frame = frame.with_columns(wrapped(frame["levels"]), pl.col("unusual") & is_blamed)
    shown = [
        name for name in _POINTS if name in frame and (name != "levels" or contents.model.factors)
    ]
    return frame["entry", *shown, *(f"x{column}" for column in contents.bending)]


def means(effects: Effects, compared: Compared) -> pl.DataFrame:
    groups, frame = effects.ranked(compared)
    letters = pl.col("letters").fill_null("")
    names = [wrapped(frame[name]) for name in ("within", "level") if name in frame]
    frame = frame.select("mean", "conf_low", "conf_high", letters, *names, entry=groups)
    return frame.drop_nulls(["mean", "conf_low"]).filter(pl.len().over("entry") <= MAX_DRAWN)


def sums(contents: Contents) -> pl.DataFrame:
    """Three bars: the total; the model and the residual; and, if they are known, the terms."""
    whole = contents.summary.with_row_index("entry").filter("testable")
    whole = whole.with_columns(pl.col("entry").cast(pl.Int64))

    def part(bar: str, name: str, ss: str, start: str | float = 0.0) -> pl.DataFrame:
        return whole.select("entry", bar=pl.lit(bar), part=pl.lit(name), ss=ss, start=start)

    parts = [part("Total", "Total", "ss_total"), part("Model + residual", "Model", "ss_model")]
    parts.append(part("Model + residual", "Residual", "ss_resid", "ss_model"))
    if (
        contents.importance is not None
        and 1 < len(contents.model.effects) + bool(contents.model.formula.absorbed) <= _PARTS
    ):
        groups, frame = contents.importance
        terms = frame.select(
            entry=groups, bar=pl.lit("Terms"), part=wrapped(frame["term"]), ss="ss"
        )
        parts.append(terms.with_columns(start=pl.col("ss").cum_sum().over("entry") - pl.col("ss")))
    frame = pl.concat(parts).join(whole["entry", "ss_total"], "entry", maintain_order="left")
    frame = frame.with_columns(
        start=pl.col("start") / pl.col("ss_total"), share=pl.col("ss") / pl.col("ss_total")
    )
    return frame.with_columns(end=pl.col("start") + pl.col("share")).drop("ss_total").drop_nulls()


def as_json(effects: Effects, cautions: Cautions, entries: Sequence[int]) -> list[str]:
    """For every entry, an object of its charts' tables by column; empty unless in `entries`."""
    contents, tables = effects.contents, {}
    for at, compared in enumerate(effects.compared):
        frame = means(effects, compared)
        tables[f"means{at}"] = frame.filter(effects.is_shown(compared)[frame["entry"].to_numpy()])
    if contents.has_rows:
        tables["points"] = points(contents, cautions, curves=True)
    tables["sums"] = sums(contents)
    every = pl.DataFrame({"entry": np.arange(contents.size)})
    for name, frame in tables.items():
        frame = _rounded(frame.filter(pl.col("entry").is_in(list(entries))))
        lists = frame.group_by("entry").agg(pl.all())
        packed = lists.select("entry", pl.struct(pl.exclude("entry")).alias(name))
        every = every.join(packed, "entry", "left", maintain_order="left")
    return every.drop("entry").write_ndjson().split("\n")[:-1]


def _rounded(frame: pl.DataFrame) -> pl.DataFrame:
    """Round to five digits of each value, or to four of its entry's span if that is finer."""
    for name in (name for name, dtype in frame.schema.items() if dtype == pl.Float64):
        own = pl.col(name)
        span = (own.max() - own.min()).over("entry")
        size = pl.min_horizontal(own.abs() / 10, pl.when(span > 0).then(span))
        digits = (3 - size.log10().floor()).clip(upper_bound=22)
        if name in ("scaled", "quantile"):
            digits = pl.lit(2.0)
        rounded = (
            pl.when(digits > 0).then((own * 10**digits).round() / 10**digits).otherwise(own.round())
        )
        frame = frame.with_columns(rounded.alias(name))
    return frame
