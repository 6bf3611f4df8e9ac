"""One fit's charts, without their data."""

import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import altair as alt
import polars as pl

from polars_regstat.checks.curves import predictors
from polars_regstat.model.scales import scale_of
from polars_regstat.model.variables import Variable
from polars_regstat.report import chart_data, numbers
from polars_regstat.report.compared import Compared, columns_of
from polars_regstat.report.contents import Contents
from polars_regstat.report.text import printable

INK, ACCENT, GREY = "#3b6ea5", "#c8553d", "#b8bec6"
FREE = alt.Scale(zero=False, padding=8)
# Stand for a group's response, as fitted and as measured, in charts that several responses share.
RESPONSE, MEASURED = "⟦response⟧", "⟦measured⟧"
_WIDTH, _HEIGHT, _LINE = 240, 180, 13
_LINES = "split(datum.label, '\\n')"
_PALETTE = ["#e0a030", "#4f9d69", "#9467bd", "#c8553d", "#4bb3c4", "#8c6d4f", "#d983b5", "#a3b43a"]


def named(text: str, width: int = 40) -> Any:
    """A user's name as a title. Vega-Lite puts titles in expressions, and escapes no backslash."""
    lines = textwrap.wrap(printable(text).replace("\\", "\N{SET MINUS}"), width) or [" "]
    return lines if len(lines) > 1 else lines[0]


def tips(titles: Mapping[str, str], digits: str = ",.5~r") -> list[Any]:
    """Tooltips. Vega reserves the titles `title` and `image`, so each title gets a space."""
    made = []
    for at, (field, title) in enumerate(titles.items(), start=1):
        tip = alt.Tooltip(field, title=named(title, 10**6) + " " * at)
        whole = field in ("row:Q", "count:Q")
        made.append(tip.format(",d" if whole else digits) if field.endswith("Q") else tip)
    return made


def names_axis(field: str, title: str | None, sort: Any = None) -> alt.Y:
    axis = alt.Axis(labelExpr=_LINES, labelLimit=0, grid=True)
    return alt.Y(f"{field}:N", title=title and named(title, 20), sort=sort, axis=axis)


def step(labels: pl.Series) -> Any:
    """The height of each of these labels' lines."""
    breaks = labels.str.count_matches("\n").max()
    return alt.Step(24 + _LINE * (breaks if isinstance(breaks, int) else 0))


def measured(response: Variable) -> str:
    """The name of a response once its logarithm or root is undone."""
    return response.label if scale_of(response) is None else " and ".join(response.columns)


def _response(contents: Contents) -> str:
    return contents.responses[0] if len(contents.responses) == 1 else RESPONSE


def _dots(contents: Contents) -> Any:
    assert contents.survey is not None
    titles = {"row:Q": "Row"}
    if contents.model.factors:
        titles["levels:N"] = contents.survey.named_factors
    if contents.axis is not None:
        titles["x:T" if chart_data.is_dated(contents) else "x:Q"] = contents.axis
    tooltip = tips(
        titles | {"observed:Q": "Observed", "fitted:Q": "Fitted", "resid:Q": _residual(contents)}
    )
    if chart_data.is_dated(contents):
        tooltip[-4] = tooltip[-4].format("%Y-%m-%d %H:%M:%S").formatType("utc")
    ring = alt.when(alt.datum.unusual).then(alt.value(2)).otherwise(alt.value(0))
    dots = _base().mark_circle(size=30, opacity=0.7, color=INK, stroke=ACCENT)
    return dots.transform_filter("isValid(datum.observed)").encode(
        strokeWidth=ring, tooltip=tooltip
    )


def _base() -> Any:
    return alt.Chart(width=_WIDTH, height=_HEIGHT)


def _x(field: str, title: str) -> alt.X:
    return alt.X(f"{field}:Q", title=named(title), scale=FREE, axis=alt.Axis(tickCount=5))


def _y(field: str, title: str) -> alt.Y:
    return alt.Y(f"{field}:Q", title=named(title, 30), scale=FREE, axis=alt.Axis(tickCount=5))


def _residual(contents: Contents) -> str:
    weighted = contents.model.weights is not None and not contents.model.frequency
    return "Weighted residual" if weighted else "Residual"


def fit(contents: Contents) -> Any:
    assert contents.survey is not None
    dots, line = _dots(contents), _base().mark_line(color=ACCENT)
    response, factors = _response(contents), contents.survey.named_factors
    if contents.picture == "levels":
        y = names_axis("levels", factors)
        ticks = _base().mark_tick(color=ACCENT, thickness=2).encode(_x("fitted", response), y)
        tall = max(_HEIGHT, 18 * int(contents.level_counts.prod(axis=0).max(initial=0)))
        dots = dots.encode(_x("observed", response), y)
        return ticks.properties(height=tall) + dots.properties(height=tall)
    if contents.picture == "fitted":
        x = _x("fitted", "Fitted")
        title = f"Observed {response}"
        return line.encode(x, _y("fitted", title)) + dots.encode(x, _y("observed", title))
    x = _x("x", contents.axis or "")
    if chart_data.is_dated(contents):
        x = alt.X(
            "x:T",
            title=named(contents.axis or ""),
            scale=alt.Scale(type="utc", padding=8),
            axis=alt.Axis(tickCount=4),
        )
    dots = dots.encode(x, _y("observed", response))
    line = line.transform_filter("!isValid(datum.observed)").encode(x, _y("fitted", response))
    if not contents.model.factors:
        return line + dots
    legend = alt.Legend(labelExpr=_LINES, labelLimit=0, orient="bottom", columns=2)
    colour = alt.Color("levels:N", title=named(factors), legend=legend, sort=None)
    return line.encode(colour) + dots.encode(colour)


def residuals(contents: Contents, column: int | None = None) -> Any:
    """Against the fitted values, or against one of the state's columns."""
    zero = _base().mark_rule(color=ACCENT).transform_aggregate(n="count()").encode(y=alt.datum(0))
    x = _x("fitted", f"Fitted {_response(contents)}")
    if column is not None:
        x = _x(f"x{column}", predictors(contents.model)[column])
    return zero + _dots(contents).encode(x, _y("resid", _residual(contents)))


def qq(contents: Contents) -> Any:
    x, title = _x("quantile", "Normal quantile"), f"{_residual(contents)} / σ"
    ideal = _base().mark_line(color=ACCENT).transform_filter("isValid(datum.quantile)")
    return ideal.encode(x, _y("quantile", title)) + _dots(contents).encode(x, _y("scaled", title))


OF_POINTS: dict[str, Callable[[Contents], Any]] = {"fit": fit, "residuals": residuals, "qq": qq}


def means(contents: Contents, compared: Compared, labels: pl.Series) -> Any:
    response = measured(contents.response(0)) if len(contents.responses) == 1 else MEASURED
    if compared.within:
        return _interaction(compared, f"Mean of {response}")
    base, y = alt.Chart(width=_WIDTH - 30, height=step(labels)), names_axis("level", compared.label)
    what = f"Slope of {_response(contents)}" if compared.slope else f"Mean of {response}"
    title = f"{what}, with {numbers.level(contents.level)} interval"
    titles = {
        "level:N": compared.label,
        "mean:Q": "Mean",
        "conf_low:Q": "Low",
        "conf_high:Q": "High",
    }
    interval = base.mark_rule(color=INK).encode(_x("conf_low", title), alt.X2("conf_high"), y)
    dots = base.mark_circle(color=INK, size=55, opacity=1).encode(
        _x("mean", title), y, tooltip=tips(titles)
    )
    letters = base.mark_text(align="left", dx=5)
    return interval + dots + letters.encode(_x("conf_high", title), y, text="letters:N")


def _interaction(compared: Compared, title: str) -> Any:
    """A line for each level, across the levels that it is compared within."""
    within = columns_of(compared.within)
    axis = alt.Axis(labelExpr=_LINES, labelLimit=0, labelAngle=0, labelOverlap=True)
    legend = alt.Legend(labelExpr=_LINES, labelLimit=0, orient="bottom", columns=3)
    base = _base().encode(
        alt.X("within:N", title=named(within), sort=None, axis=axis),
        alt.XOffset("level:N", scale=alt.Scale(type="point", padding=6)),
        alt.Color("level:N", title=named(compared.label), legend=legend),
    )
    tooltip = tips({"within:N": within, "level:N": compared.label, "mean:Q": "Mean"})
    interval = base.mark_rule(opacity=0.5).encode(_y("conf_low", title), alt.Y2("conf_high"))
    dots = base.mark_circle(size=45, opacity=1).encode(_y("mean", title), tooltip=tooltip)
    return interval + base.mark_line().encode(_y("mean", title)) + dots


def sums(contents: Contents) -> Any:
    title = "Share of the total sum of squares" + (
        "" if contents.model.intercept else " (uncentred)"
    )
    x = alt.X(
        "start:Q",
        title=named(title),
        scale=alt.Scale(domain=[0, 1]),
        axis=alt.Axis(format="%", tickCount=4),
    )
    scale = alt.Scale(range=["#56606b", INK, GREY, *_PALETTE])
    legend = alt.Legend(labelExpr=_LINES, labelLimit=0, orient="bottom", columns=2)
    tooltip = tips({"part:N": "Part", "ss:Q": "Sum of squares"})
    bars = alt.Chart(width=_WIDTH - 50, height=alt.Step(26)).mark_bar(
        stroke="white", strokeWidth=0.5
    )
    return bars.encode(
        x,
        alt.X2("end"),
        alt.Y("bar:N", title=None, sort=None, axis=alt.Axis(ticks=False, domain=False)),
        alt.Color("part:N", title="Part", sort=None, scale=scale, legend=legend),
        tooltip=[*tooltip, alt.Tooltip("share:Q", title="Share", format=".1%")],
    )
