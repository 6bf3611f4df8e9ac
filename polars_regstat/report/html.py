"""The report as one web page that needs no network."""

from functools import cache
from pathlib import Path
from typing import Any

import altair as alt
import polars as pl
import vl_convert
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from polars_regstat.columns import FLAGS
from polars_regstat.groups.numbering import number_column
from polars_regstat.report import charts, numbers, sections
from polars_regstat.report.contents import Contents

_ALL_OPEN = 12  # groups up to which every section starts open, in the order of the keys


def write(contents: Contents, path: Path, title: str, max_plots: int) -> None:
    plotted = contents.neediest(max_plots) if contents.has_rows else []
    every = list(sections.sections(contents, range(contents.size)))
    first = every if contents.size <= _ALL_OPEN else [every[entry] for entry in plotted]
    opened = {section.entry for section in first}
    overview = sections.overview(contents, checked=True)
    page = _environment().get_template("page.html").stream(
        title=title,
        formula=str(contents.model.formula),
        subtitle=sections.subtitle(contents),
        notes=sections.report_notes(contents),
        figures=_figures(contents),
        tallies=sections.tallies(contents),
        overview=overview,
        sort_keys=_sort_keys(contents, len(overview.header)),
        first=first,
        others=[section for section in every if section.entry not in opened],
        plotted=set(plotted),
        points=charts.POINTS,
        flag_names=FLAGS,
        charts=_chart_specs(contents, plotted),
        vega=_vega(),
    )  # fmt: skip
    with path.open("w", encoding="utf-8") as file:
        file.writelines(page)


@cache
def _environment() -> Environment:
    loader = PackageLoader("polars_regstat.report", "templates")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


@cache
def _vega() -> Markup:
    bundle = vl_convert.javascript_bundle(None)  # type: ignore[arg-type]
    return Markup(bundle.replace("</script", r"<\/script").replace("<!--", r"\x3C!--"))


def _figures(contents: Contents) -> list[tuple[str, str]]:
    frame = contents.overview
    middle = frame.select(pl.col("r2").median()).item()
    figures = [
        (f"{contents.size:,}", "fit" if contents.size == 1 else "fits"),
        (numbers.share(middle) or "–", "R²" if contents.size == 1 else "median R²"),
        (f"{(frame['fit_status'] != 'ok').sum():,}", "with a status other than ok"),
    ]
    if contents.has_rows:
        figures.append((f"{(frame['flags'].list.len() > 0).sum():,}", "flagged by a check"))
    return figures


def _sort_keys(contents: Contents, count: int) -> list[list[int | None]]:
    """Each cell's rank in its column, so that sorting goes by value and not by rounded text."""
    overview = contents.overview.with_columns(pl.col("flags").list.len())
    columns = [*contents.keys, *overview.select(sections.OVERVIEW)][:count]
    ranks = (pl.Series(number_column(column).numbers) for column in columns)
    return [r.set(c.is_null(), None).to_list() for r, c in zip(ranks, columns, strict=True)]


def _chart_specs(contents: Contents, plotted: list[int]) -> dict[str, Any]:
    """The R² chart, and one specification that the page fills with each plotted group's points."""
    specs: dict[str, Any] = {"r2": _styled(charts.r2(contents, "container")), "points": {}}
    if plotted:
        points = contents.points(plotted, charts.POINTS)
        panels = (
            charts.panel(contents, kind, points, 285).properties(
                title=alt.Title(title, fontSize=13)
            )
            for kind, title in {"fit": "Fit", "residuals": "Residuals", "qq": "Normal Q-Q"}.items()
        )
        row = alt.hconcat(*panels, data=alt.NamedData("points"), spacing=24)
        specs["group"] = _styled(row.resolve_scale(color="independent"))
        if points["x"].dtype.is_temporal():
            points = points.with_columns(pl.col("x").dt.epoch("ms"))
        for (entry,), part in points.group_by("entry"):
            specs["points"][entry] = part.drop("entry").to_dicts()
    return specs


def _styled(chart: Any) -> dict[str, Any]:
    axis = {
        "gridColor": "#eef0f3",
        "domainColor": "#b8bec6",
        "titleFontWeight": "normal",
        "labelFontSize": 11,
        "titleFontSize": 12,
    }
    spec: dict[str, Any] = chart.configure(axis=axis, view={"stroke": None}).to_dict()
    spec.pop("$schema")
    return spec
