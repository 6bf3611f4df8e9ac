"""A short report: findings, a few tables, and what was done. Each format lays it out."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from polars_regstat.report import markdown, text
from polars_regstat.report.overview import Column
from polars_regstat.report.text_tables import TextTable

_SHOWN = 20  # rows of a table in the terminal, unless all are asked for


class Listing(NamedTuple):
    """A table that keeps its numbers, so that a workbook can have them as numbers."""

    name: str  # of its sheet
    title: str
    columns: Sequence[Column]

    def text_table(self, most: int | None = None) -> TextTable:
        size = len(self.columns[0].values)
        left_out = 0 if most is None else max(size - most, 0)
        columns = [column.head(size - left_out) for column in self.columns]
        return TextTable(
            self.title,
            [column.heading for column in columns],
            [column.values.dtype.is_numeric() for column in columns],
            list(zip(*(column.cells() for column in columns), strict=True)),
            [f"… and {left_out:,} more rows."] if left_out else [],
        )


class Document(NamedTuple):
    title: str
    subtitle: str
    findings: Sequence[str]
    listings: Sequence[Listing]
    steps: Sequence[str]
    chart: Callable[[], Any] | None = None  # gives an Altair chart, for the web page


def as_text(document: Document, *, full: bool) -> str:
    tables = [text.titled(one.text_table(None if full else _SHOWN)) for one in document.listings]
    head = text.lines([document.title, document.subtitle])
    blocks = [head, text.lines(document.findings), *tables, text.lines(document.steps)]
    return "\n\n".join(filter(None, blocks))


def as_markdown(document: Document) -> str:
    blocks = [f"# {markdown.escaped(document.title)}", markdown.escaped(document.subtitle) + "."]
    blocks += markdown.bullets(document.findings)
    for listing in document.listings:
        blocks += markdown.titled(listing.text_table(), "##")
    return "\n\n".join([*blocks, "## What was done", *markdown.bullets(document.steps)]) + "\n"
