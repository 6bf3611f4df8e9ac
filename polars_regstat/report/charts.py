"""Altair charts. Fields have our own names; the user's names appear only as titles and values."""

from typing import Any, Literal

import altair as alt
import polars as pl

from polars_regstat.report import sections
from polars_regstat.report.contents import Contents

POINTS = 400  # per group; a larger one is sampled
_FRAME_ROWS = 5000  # Altair refuses to embed a longer DataFrame
_BARS = 40  # groups up to which R² is drawn for each; past it, as a histogram
_INK, _ACCENT = "#3b6ea5", "#c8553d"
_FREE = alt.Scale(zero=False)


def plot(contents: Contents, kind: str, max_groups: int) -> Any:
    if kind == "r2":
        return r2(contents)
    entries = sorted(contents.neediest(max_groups))
    names = dict(zip(entries, sections.entry_names(contents, entries), strict=True))
    if kind == "coefficients":
        table = contents.table("coefficients")
        frame = table.frame.with_columns(entry=table.groups).filter(pl.col("entry").is_in(entries))
        frame = frame.filter((pl.col("term") != "(Intercept)") | (not contents.model.effects))
        chart = _coefficients()
    else:
        frame = contents.points(entries, POINTS)
        chart = panel(contents, kind, frame)
    frame = frame.with_columns(group=pl.col("entry").replace_strict(names, return_dtype=pl.String))
    facet = alt.Facet("group:N", title=None, sort=list(names.values()))
    shown = f"The {len(entries)} of {contents.size:,} groups most in need of a look"
    subtitle = shown if len(entries) < contents.size else ""
    faceted = chart.facet(facet, data=embedded(frame), columns=4).properties(
        title=alt.Title(str(contents.model.formula), subtitle=subtitle)
    )
    shared = kind == "coefficients"
    return faceted if shared else faceted.resolve_scale(x="independent", y="independent")


def embedded(frame: pl.DataFrame) -> Any:
    if frame.height <= _FRAME_ROWS:
        return frame
    return alt.InlineData(values=frame.write_json(), format=alt.DataFormat(type="json"))


def panel(contents: Contents, kind: str, points: pl.DataFrame, width: int = 220) -> Any:
    """One group's `fit`, `residuals` or `qq` chart, without its data."""
    base = alt.Chart(width=width, height=200)
    dots, line = base.mark_circle(size=28, opacity=0.65, color=_INK), base.mark_line(color=_ACCENT)
    if kind == "residuals":
        x = alt.X("fitted:Q", title="Fitted", scale=_FREE)
        zero = line.encode(x, y=alt.datum(0))
        return dots.encode(x, alt.Y("resid:Q", title="Residual")) + zero
    if kind == "qq":
        x, title = alt.X("quantile:Q", title="Normal quantile"), "Residual / σ"
        ideal = line.encode(x, alt.Y("quantile:Q", title=title))
        return dots.encode(x, alt.Y("scaled:Q", title=title)) + ideal
    measure = "T" if points["x"].dtype.is_temporal() else "Q"
    x = alt.X(f"x:{measure}", title=contents.axis or "Fitted", scale=_FREE)
    title = contents.responses[0] if len(contents.responses) == 1 else "Observed"
    dots = dots.encode(x, alt.Y("observed:Q", title=title, scale=_FREE))
    line = line.encode(x, alt.Y("fitted:Q", title=title, scale=_FREE))
    if contents.axis is None or not contents.model.factors:
        return dots + line
    few = points["cell"].n_unique() <= 10
    colour = alt.Color("cell:N", title=None, legend=alt.Legend(orient="right") if few else None)
    return dots.encode(colour) + line.encode(colour)


def r2(contents: Contents, width: int | Literal["container"] = 420) -> Any:
    values = contents.table("summary").frame["r2"]
    scale = alt.Scale(domain=[0, 1])
    if contents.size <= _BARS:
        frame = pl.DataFrame(
            {"group": sections.entry_names(contents, range(contents.size)), "r2": values}
        )
        bars = alt.Chart(frame, width=width, height=24 * max(contents.size, 1)).mark_bar(
            color=_INK, size=14
        )
        y = alt.Y("group:N", title=None, sort="-x", axis=alt.Axis(labelLimit=220))
        return bars.encode(alt.X("r2:Q", title="R²", scale=scale), y)
    low = ((values.drop_nulls() * 50).floor().clip(upper_bound=49) / 50).alias("low")
    frame = low.value_counts().with_columns(high=pl.col("low") + 0.02).sort("low")
    bars = alt.Chart(frame, width=width, height=150).mark_bar(color=_INK)
    x = alt.X("low:Q", title="R²", bin="binned", scale=scale, axis=alt.Axis(tickCount=10))
    return bars.encode(x, alt.X2("high"), alt.Y("count:Q", title="Groups"))


def _coefficients() -> Any:
    base, y = alt.Chart(width=200), alt.Y("term:N", title=None, sort=None)
    title = "Estimate, with 95% interval"
    interval = base.mark_rule(color=_INK).encode(
        alt.X("conf_low:Q", title=title), alt.X2("conf_high"), y
    )
    point = base.mark_circle(color=_INK, size=45, opacity=1).encode(
        alt.X("estimate:Q", title=title), y
    )
    return base.mark_rule(color="#b8bec6").encode(x=alt.datum(0)) + interval + point
