"""Altair charts. Fields have our own names; the user's names appear only as titles and values."""

import textwrap
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from polars_regstat.errors import RegstatError
from polars_regstat.model.terms import INTERCEPT
from polars_regstat.report import chart_data, method, numbers, panels
from polars_regstat.report.contents import Contents
from polars_regstat.report.overview import Overview
from polars_regstat.report.panels import FREE, GREY, INK, named, names_axis, tips
from polars_regstat.report.sections import entry_names

_FRAME_ROWS = 5000  # Altair refuses to embed a longer DataFrame
_NAMED = 30  # groups up to which each has a line of its own
_RANKED = 400  # groups that a chart across many of them draws, at even steps of rank
_BINS = 40
_NEAR_ONE = 0.8  # if every R² is above this, its axis does not start at 0


def plot(contents: Contents, kind: str, max_groups: int) -> Any:
    if kind == "r2":
        return _r2(contents, 420)
    entries = sorted(contents.neediest(max_groups))
    names = dict(
        zip(
            entries,
            chart_data.wrapped(pl.Series(entry_names(contents, entries), dtype=pl.String)),
            strict=True,
        )
    )
    chart, frame = _faceted(contents, kind, entries)
    frame = frame.filter(pl.col("entry").is_in(entries))
    frame = frame.with_columns(group=pl.col("entry").replace_strict(names, return_dtype=pl.String))
    header = alt.Header(labelExpr="split(datum.value, '\\n')", labelLimit=0)
    facet = alt.Facet("group:N", title=None, sort=list(names.values()), header=header)
    shown = f"The {len(entries)} of {contents.size:,} groups most in need of a look"
    title = alt.Title(
        textwrap.wrap(method.formula(contents), 90),
        subtitle=shown if len(entries) < contents.size else "",
    )
    faceted = chart.facet(facet, data=_embedded(frame), columns=3, title=title)
    if kind in ("coefficients", "sums"):
        return faceted
    return faceted.resolve_scale(x="independent", y="independent")


def _faceted(contents: Contents, kind: str, entries: list[int]) -> tuple[Any, pl.DataFrame]:
    if kind == "coefficients":
        groups, frame = contents.table("coefficients")
        frame = frame.with_columns(name=chart_data.wrapped(frame["term"]), entry=groups)
        frame = frame.filter((pl.col("term") != INTERCEPT) | (not contents.model.effects))
        return _intervals(contents, "Estimate", "Coefficient", 200), frame
    if kind == "sums":
        return panels.sums(contents), chart_data.sums(contents)
    if kind == "means":
        if not contents.compared:
            raise RegstatError("plot('means') needs a factor among the model's terms")
        frame = chart_data.means(contents, contents.compared[0])
        return panels.means(contents, contents.compared[0], frame["level"]), frame
    contents = contents.with_plots(entries)
    frame = chart_data.points(contents, curves=kind == "fit")
    return panels.OF_POINTS[kind](contents), frame


def course(times: pl.Series, models: pl.Series, r2: pl.Series) -> dict[str, Any]:
    """The specification of a chart of each model's R² over time."""
    kind = (
        "T" if times.dtype in (pl.Date, pl.Datetime) else "Q" if times.dtype.is_numeric() else "O"
    )
    shown = (
        times.dt.epoch("ms")
        if kind == "T"
        else times.cast(pl.Float64 if kind == "Q" else pl.String)
    )
    frame = pl.DataFrame({"time": shown, "model": chart_data.wrapped(models), "r2": r2})
    scale = alt.Scale(type="utc") if kind == "T" else FREE if kind == "Q" else alt.Scale()
    lines = alt.Chart(_embedded(frame), width=640, height=220).mark_line(point=len(frame) < _RANKED)
    return _styled(
        lines.encode(
            alt.X(f"time:{kind}", title=named(times.name), scale=scale, sort=None),
            alt.Y("r2:Q", title="R², all groups together", scale=FREE),
            alt.Color("model:N", title="Model", sort=None),
        )
    )


def _embedded(frame: pl.DataFrame) -> Any:
    if frame.height <= _FRAME_ROWS:
        return frame
    return alt.InlineData(values=frame.write_json(), format=alt.DataFormat(type="json"))


def for_page(contents: Contents, overview: Overview) -> dict[str, Any]:
    """The page's chart specifications. A group's charts name the tables that fill them."""
    group = [
        (
            f"means{at}",
            f"Adjusted means of {c.label}",
            panels.means(contents, c, chart_data.means(contents, c)["level"]),
        )
        for at, c in enumerate(contents.compared)
    ]
    if contents.has_rows:
        titles = {"fit": "Fit", "residuals": "Residuals", "qq": "Normal Q-Q"}
        group += [
            ("points", titles[kind], panel(contents)) for kind, panel in panels.OF_POINTS.items()
        ]
    sums = "sums", "Total = model + residual", panels.sums(contents)
    group.insert(len(contents.compared) or len(group), sums)
    specs: dict[str, Any] = {
        "group": [
            {
                "table": table,
                "title": title,
                "spec": _styled(chart.properties(data=alt.NamedData("rows"))),
            }
            for table, title, chart in group
        ]
    }
    if contents.size > 1:
        specs["r2"] = _styled(_r2(contents, 300))
        specs["across"] = _styled(_across(contents).properties(data=alt.NamedData("rows")))
        specs["estimates"] = [_ranked(contents, own) for own in overview.coefficients.values()]
    return specs


def _styled(chart: Any) -> dict[str, Any]:
    text = {"titleFontWeight": "normal", "labelFontSize": 11, "titleFontSize": 12, "labelLimit": 0}
    axis = {"gridColor": "#eef0f3", "domainColor": GREY, **text}
    styled = chart.configure(axis=axis, legend={**text, "titleLimit": 0}, view={"stroke": None})
    spec: dict[str, Any] = styled.to_dict(validate=False)
    spec.pop("$schema")
    return spec


def _names(contents: Contents, entries: list[int]) -> pl.Series:
    """Short names of the entries, for an axis that is titled with the keys."""
    columns = (numbers.keys(key[entries]) for key in contents.keys)
    names = [", ".join(row) for row in zip(*columns, strict=True)] or ["All rows"] * len(entries)
    return chart_data.wrapped(pl.Series(names, dtype=pl.String))


def _keys(contents: Contents) -> str:
    return ", ".join(key.name for key in contents.keys) or "Group"


def _r2(contents: Contents, width: int) -> Any:
    frame = contents.summary.with_row_index("entry").filter("testable")
    title = "R²" if contents.model.intercept else "Uncentred R²"
    least = frame.select(pl.col("r2").min()).item()
    zoomed = least is not None and _NEAR_ONE < least < 1
    start = 1 - 1.1 * (1 - least) if zoomed else 0
    x = alt.X(
        "r2:Q",
        title=title,
        scale=alt.Scale(domain=[start, 1], nice=zoomed),
        axis=alt.Axis(tickCount=5),
    )
    if contents.size <= _NAMED:
        frame = frame.select("r2", name=_names(contents, frame["entry"].to_list()))
        y = names_axis("name", _keys(contents), sort="-x")
        dots = alt.Chart(frame, width=width, height=panels.step(frame["name"])).mark_circle(
            color=INK, size=60, opacity=1
        )
        return dots.encode(x, y, tooltip=tips({"name:N": _keys(contents), "r2:Q": title}, ".8~g"))
    counts, edges = np.histogram(frame["r2"].to_numpy(), _BINS, (start, 1))
    bins = pl.DataFrame({"r2": edges[:-1], "high": edges[1:], "count": counts})
    bars = alt.Chart(bins, width=width, height=180).mark_rect(
        color=INK, stroke="white", strokeWidth=0.5
    )
    tooltip = tips({"r2:Q": "From", "high:Q": "To", "count:Q": "Fits"}, ".8~g")
    return bars.encode(
        x, alt.X2("high"), alt.Y("count:Q", title="Fits"), alt.Y2(datum=0), tooltip=tooltip
    )


def _ranked(contents: Contents, own: pl.DataFrame) -> dict[str, list[Any]]:
    """A coefficient's estimates that have an interval, in order."""
    frame = own.drop_nulls("conf_low").sort("estimate").with_row_index("rank", 1)
    picks = np.linspace(0, frame.height - 1, min(frame.height, _RANKED)).round().astype(np.int64)
    frame = frame[picks]["rank", "entry", "estimate", "conf_low", "conf_high"]
    named = frame.with_columns(name=_names(contents, frame["entry"].to_list()))
    return named.fill_nan(None).to_dict(as_series=False)


def _across(contents: Contents) -> Any:
    if contents.size <= _NAMED:
        lines = panels.step(_names(contents, list(range(contents.size))))
        return _intervals(contents, "Estimate", _keys(contents), 300).properties(height=lines)
    base, title = alt.Chart(width=360, height=180), _with_interval(contents, "Estimate")
    x = alt.X(
        "rank:Q",
        title=named(f"{_keys(contents)}, in order of the estimate"),
        scale=alt.Scale(nice=False),
    )
    rules = base.mark_rule(color="#b9cde3").encode(
        x, alt.Y("conf_low:Q", title=title, scale=FREE), alt.Y2("conf_high")
    )
    dots = base.mark_circle(color=INK, size=14, opacity=1).encode(
        x, alt.Y("estimate:Q", title=title), tooltip=_tips(_keys(contents))
    )
    return rules + dots


def _intervals(contents: Contents, title: str, names: str, width: int) -> Any:
    base = alt.Chart(width=width)
    y = names_axis("name", names)
    title = _with_interval(contents, title)
    interval = base.mark_rule(color=INK).encode(
        alt.X("conf_low:Q", title=title, scale=FREE, axis=alt.Axis(tickCount=5)),
        alt.X2("conf_high"),
        y,
    )
    point = base.mark_circle(color=INK, size=45, opacity=1).encode(
        alt.X("estimate:Q", title=title), y, tooltip=_tips(names)
    )
    # The line at 0 is left out where it would squeeze all the intervals into a corner.
    ends = base.transform_aggregate(low="min(conf_low)", high="max(conf_high)")
    near = "datum.low * datum.high < 2 * pow(datum.high - datum.low, 2)"
    rule = ends.transform_calculate(at=f"{near} ? 0 : datum.low").mark_rule(color=GREY)
    shown = alt.when("datum.at == 0").then(alt.value(1)).otherwise(alt.value(0))
    zero = rule.encode(alt.X("at:Q", title=title), opacity=shown)
    return zero + interval + point


def _with_interval(contents: Contents, title: str) -> str:
    return f"{title}, with {numbers.level(contents.level)} interval"


def _tips(names: str) -> list[Any]:
    return tips(
        {"name:N": names, "estimate:Q": "Estimate", "conf_low:Q": "Low", "conf_high:Q": "High"}
    )
