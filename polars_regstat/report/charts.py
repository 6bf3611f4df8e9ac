"""Altair charts. Fields have our own names; the user's names appear only as titles and values."""

import textwrap
from collections.abc import Iterator
from itertools import chain
from typing import Any

import altair as alt
import numpy as np
import polars as pl

from polars_regstat.checks.curves import predictors
from polars_regstat.errors import RegstatError
from polars_regstat.model.terms import INTERCEPT
from polars_regstat.report import chart_data, method, numbers, panels
from polars_regstat.report.cautions import Cautions
from polars_regstat.report.compared import main_effect
from polars_regstat.report.contents import Contents
from polars_regstat.report.effects import Effects, Estimate
from polars_regstat.report.panels import FREE, GREY, INK, named, names_axis, tips

_FRAME_ROWS = 5000  # Altair refuses to embed a longer DataFrame
_NAMED = 30  # groups up to which each has a line of its own
_RANKED = 400  # groups that a chart across many of them draws, at even steps of rank
_BINS = 40
_ESTIMATE = "⟦estimate⟧"
_NEAR_ONE = 0.8  # if every R² is above this, its axis does not start at 0


def plot(contents: Contents, kind: str, max_groups: int) -> Any:
    if kind == "r2":
        return _r2(contents, 420)
    effects = Effects(contents)
    cautions = Cautions(effects)
    entries = sorted(cautions.neediest(max_groups))
    titles = chart_data.wrapped(pl.Series(contents.names(entries), dtype=pl.String))
    names = dict(zip(entries, titles, strict=True))
    chart, frame = _faceted(effects, cautions, kind, entries)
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
    if kind == "sums" or (kind == "coefficients" and len(contents.responses) == 1):
        return faceted
    return faceted.resolve_scale(x="independent", y="independent")


def _faceted(
    effects: Effects, cautions: Cautions, kind: str, entries: list[int]
) -> tuple[Any, pl.DataFrame]:
    contents = effects.contents
    if kind == "coefficients":
        groups, frame = contents.table("coefficients")
        frame = frame.with_columns(name=chart_data.wrapped(frame["term"]), entry=groups, none=0)
        frame = frame.filter((pl.col("term") != INTERCEPT) | (not contents.model.effects))
        return _intervals(contents, "Estimate", "Coefficient", 200), frame
    if kind == "sums":
        return panels.sums(contents), chart_data.sums(contents)
    if kind == "means":
        blocks = (main_effect(contents.model, (v,)) for v in contents.model.design_factors)
        if (compared := next(chain(effects.factors, blocks), None)) is None:
            raise RegstatError("plot('means') needs a factor among the model's terms")
        frame = chart_data.means(effects, compared)
        return panels.means(contents, compared, frame["level"]), frame
    contents = contents.with_plots(entries)
    frame = chart_data.points(contents, cautions, curves=kind == "fit")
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


def for_page(effects: Effects, estimates: list[Estimate]) -> dict[str, Any]:
    """The page's chart specifications. A group's charts name the tables that fill them."""
    contents, group = effects.contents, []
    for at, compared in enumerate(effects.compared):
        labels = chart_data.means(effects, compared)["level"]
        group.append((f"means{at}", compared.title, panels.means(contents, compared, labels)))
    if contents.has_rows:
        group.append(("points", "Fit", panels.fit(contents)))
    if not contents.model.formula.strata:
        group.append(("sums", "Total = model + residual", panels.sums(contents)))
    if contents.has_rows:
        group.append(("points", "Residuals", panels.residuals(contents)))
        for column in contents.bending:
            title = f"Residuals against {predictors(contents.model)[column]}"
            group.append(("points", title, panels.residuals(contents, column)))
        group.append(("points", "Normal Q-Q", panels.qq(contents)))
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
        specs["estimates"] = [
            {
                "name": name,
                "title": named(name, 10**6),
                "rows": _ranked(contents, own.with_columns(none=int(null))),
            }
            for name, own, null in _by_response(contents, estimates)
        ]
    specs["responses"] = [
        {
            panels.RESPONSE: named(own.label, 10**6),
            panels.MEASURED: named(panels.measured(own), 10**6),
        }
        for own in contents.model.formula.responses
    ]
    return specs


def _by_response(
    contents: Contents, estimates: list[Estimate]
) -> Iterator[tuple[str, pl.DataFrame, int]]:
    """Each estimate that several groups have, for each response by itself."""
    for at, response in enumerate(contents.responses if contents.n_groups > 1 else ()):
        for one in estimates:
            own = one.frame.with_columns(entry=pl.int_range(pl.len()))[contents.of_response(at)]
            yield f"{response}: " * (len(contents.responses) > 1) + one.name, own, one.null


def _styled(chart: Any) -> dict[str, Any]:
    text = {"titleFontWeight": "normal", "labelFontSize": 11, "titleFontSize": 12, "labelLimit": 0}
    axis = {"gridColor": "#eef0f3", "domainColor": GREY, **text}
    styled = chart.configure(axis=axis, legend={**text, "titleLimit": 0}, view={"stroke": None})
    spec: dict[str, Any] = styled.to_dict(validate=False)
    spec.pop("$schema")
    return spec


def _names(contents: Contents, entries: list[int], keys: int | None = None) -> pl.Series:
    """The entries' values of the first `keys`, for an axis that is titled with their names."""
    columns = (numbers.keys(key[entries]) for key in contents.keys[:keys])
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
    frame = frame[picks]["rank", "entry", "estimate", "conf_low", "conf_high", "none"]
    named = frame.with_columns(name=_names(contents, frame["entry"].to_list(), len(contents.by)))
    return named.fill_nan(None).to_dict(as_series=False)


def _across(contents: Contents) -> Any:
    """The page gives it the estimate's name, and its value `none` under no effect."""
    by = ", ".join(contents.by)
    if contents.n_groups <= _NAMED:
        lines = panels.step(_names(contents, list(range(contents.size)), len(contents.by)))
        return _intervals(contents, _ESTIMATE, by, 300).properties(height=lines)
    base, title = alt.Chart(width=360, height=180), _with_interval(contents, _ESTIMATE)
    x = alt.X(
        "rank:Q",
        title=named(f"{by}, in order of the estimate"),
        scale=alt.Scale(nice=False),
    )
    rules = base.mark_rule(color="#b9cde3").encode(
        x, alt.Y("conf_low:Q", title=title, scale=FREE), alt.Y2("conf_high")
    )
    dots = base.mark_circle(color=INK, size=14, opacity=1).encode(
        x, alt.Y("estimate:Q", title=title), tooltip=_tips(by)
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
    # The line of no effect is left out where it would squeeze all the intervals into a corner.
    ends = base.transform_aggregate(low="min(conf_low)", high="max(conf_high)", none="max(none)")
    near = (
        "(datum.low - datum.none) * (datum.high - datum.none) < 2 * pow(datum.high - datum.low, 2)"
    )
    rule = ends.transform_calculate(at=f"{near} ? datum.none : datum.low").mark_rule(color=GREY)
    shown = alt.when("datum.at == datum.none").then(alt.value(1)).otherwise(alt.value(0))
    zero = rule.encode(alt.X("at:Q", title=title), opacity=shown)
    return zero + interval + point


def _with_interval(contents: Contents, title: str) -> str:
    return f"{title}, with {numbers.level(contents.level)} interval"


def _tips(names: str) -> list[Any]:
    return tips(
        {"name:N": names, "estimate:Q": "Estimate", "conf_low:Q": "Low", "conf_high:Q": "High"}
    )
