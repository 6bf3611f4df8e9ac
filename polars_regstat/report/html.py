"""The report as one web page that needs no network."""

import base64
import gzip
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl
import vl_convert
from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from polars_regstat.groups.numbering import number_column
from polars_regstat.model.dtypes import usable
from polars_regstat.report import across, chart_data, charts, levels, markup, method, numbers
from polars_regstat.report.cautions import Cautions
from polars_regstat.report.contents import Contents
from polars_regstat.report.document import Document
from polars_regstat.report.effects import Effects
from polars_regstat.report.hints import hints
from polars_regstat.report.listing import Column
from polars_regstat.report.overview import Overview, tallies
from polars_regstat.report.sections import Section, sections
from polars_regstat.status import Status

_ALL_OPEN = 12  # fits up to which every section starts open, in the order of the keys
_NEEDIEST = 3  # that start open in a larger report
_ALL_WRITTEN = 200  # fits up to which every section is plain HTML; more are packed until opened
_LISTED = 200  # rows of the overview that show at first


def write(contents: Contents, path: Path, title: str) -> None:
    most, first = contents.option("max_plots"), Cautions(Effects(contents))
    plotted = first.neediest(contents.size if most is None else most)
    contents = contents.with_plots(plotted, first.bending())
    effects = Effects(contents)
    cautions = Cautions(effects)
    overview, links = Overview(effects, cautions), _links(contents)
    opened = range(contents.size) if contents.size <= _ALL_OPEN else first.neediest(_NEEDIEST)
    details, packed, listed = [], [], {*overview.order[:_LISTED].tolist(), *opened}
    charted = chart_data.as_json(effects, cautions, plotted)
    for section, data in zip(sections(effects, cautions), charted, strict=True):
        entry, body = section.entry, _body(section)
        written = entry in opened or contents.size <= _ALL_WRITTEN
        packed.append(f"[{json.dumps(None if written else body)},{data}]")
        state = " open" if entry in opened else "" if entry in listed else " hidden"
        details.append(
            f'<details id="{links[entry]}" data-entry={entry}{state}>'
            f"{markup.summary(section)}{body if written else ''}</details>"
        )
    others = [entry for entry in overview.order.tolist() if entry not in opened]
    table, settings = overview.text_table(), _settings(effects, cautions, overview)
    by_groups = levels.by_groups(effects) if contents.n_groups > 1 else ()
    page = _environment().get_template("page.html").stream(
        title=title,
        formula=method.formula(contents),
        subtitle=method.subtitle(contents),
        hints=hints(contents),
        findings=across.opening(effects, cautions),
        levels=[Markup(markup.table(listing.text_table())) for listing in by_groups],
        steps=method.steps(effects),
        variables=Markup(markup.table(method.variables(contents))),
        tallies=tallies(effects, cautions),
        size=contents.size,
        overview=table,
        rows=Markup("\n".join(_rows(overview, table, links))),
        estimates=[one["name"] for one in settings["charts"].get("estimates", ())],
        has_r2=not contents.model.formula.strata,
        first=Markup("\n".join(details[entry] for entry in opened)),
        others=Markup("\n".join(details[entry] for entry in others)),
        plots=_about_plots(contents, plotted),
        settings=settings,
        packed=base64.b64encode(gzip.compress("\n".join(packed).encode(), 4, mtime=0)).decode(),
        vega=_vega(),
    )  # fmt: skip
    with path.open("w", encoding="utf-8") as file:
        file.writelines(page)


def _body(section: Section) -> str:
    """It is a table of one cell, since a table's header is repeated on each printed page."""
    inside = markup.body(section, "<div class=plots></div>")
    head = f"<thead><tr><th>{escape(section.name)}</thead>"
    return f"<table class=sheet role=presentation>{head}<tr><td>{inside}</table>"


def write_document(document: Document, path: Path) -> None:
    """A page without scripts. Its chart is a picture."""
    picture = "" if document.chart is None else vl_convert.vegalite_to_svg(document.chart())
    page = _environment().get_template("document.html").render(
        document=document,
        chart=base64.b64encode(picture.encode()).decode(),
        tables=[Markup(markup.table(listing.text_table())) for listing in document.listings],
    )  # fmt: skip
    path.write_text(page, encoding="utf-8")


@cache
def _environment() -> Environment:
    loader = PackageLoader("polars_regstat.report", "templates")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


@cache
def _vega() -> Markup:
    bundle = vl_convert.javascript_bundle(None)  # type: ignore[arg-type]
    return Markup(bundle.replace("</script", r"<\/script").replace("<!--", r"\x3C!--"))


def _links(contents: Contents) -> list[str]:
    """What follows the # in a link to each entry, such as `site=east&year=2024`."""
    columns = [
        [f"{quote(key.name, '')}={quote(value, '')}" for value in numbers.keys(key)]
        for key in contents.keys
    ]
    links, seen = [], set()
    for entry in range(contents.size):
        link = "&amp;".join(column[entry] for column in columns) or "all-rows"
        links.append(f"{link}&amp;{entry}" if link in seen else link)  # keys may print alike
        seen.add(link)
    return links


def _rows(overview: Overview, table: Any, links: list[str]) -> Iterator[str]:
    for at, (entry, row) in enumerate(zip(overview.order.tolist(), table.rows, strict=True)):
        first = f'<td class=t><a href="#{links[entry]}">{escape(row[0])}</a>'
        others = markup.cells("td", table.numeric[1:], row[1:])
        yield f"<tr data-entry={entry}{' hidden' if at >= _LISTED else ''}>{first}{others}"


def _about_plots(contents: Contents, plotted: list[int]) -> str:
    words = []
    if len(plotted) < contents.summary["ss_model"].count():
        words.append(f"Plots cover the {len(plotted):,} fits most in need of a look.")
    most = int(contents.plotted.max(initial=0))
    if contents.has_rows and most and (contents.summary["n"] > most).any():
        words.append(
            f"A plot shows at most {most} of a group's rows, always with the most extreme."
        )
    return " ".join(words)


def _settings(effects: Effects, cautions: Cautions, overview: Overview) -> dict[str, Any]:
    """What the page's script needs at once."""
    contents = effects.contents
    marks = pl.select(pl.concat_list(contents.summary["fit_status"], cautions.flags))
    return {
        "ranks": [_ranks(column, contents.summary["testable"]) for column in overview.columns],
        "keys": {
            "names": [key.name for key in contents.keys],
            "values": [numbers.keys(key) for key in contents.keys],
        },
        "marks": marks.to_series().to_list(),
        "listed": _LISTED,
        "charts": charts.for_page(effects, overview.estimates),
    }


def _ranks(column: Column, testable: pl.Series) -> list[int | None]:
    """Sorting goes by value, and not by rounded text. A blank has no rank, and goes last.

    So do the results of a fit that cannot be tested; its status or its n brings it up.
    """
    values = usable(column.values) if column.is_key else column.values
    if not column.is_key and values.name == "flags":
        values = -values.list.len().cast(pl.Int64)
    if not column.is_key and values.name == "fit_status":  # the gravest comes first
        values = values.replace_strict({status.name: status.value for status in Status})
    is_result = not column.is_key and values.name not in ("fit_status", "n")
    last = values.is_null() | (~testable & is_result)
    return pl.Series(number_column(values).numbers).set(last, None).to_list()
