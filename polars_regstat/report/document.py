"""A short report: findings, a few tables, and what was done. Each format lays it out."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from polars_regstat.report import markdown, text
from polars_regstat.report.listing import Listing

_SHOWN = 20  # rows of a table in the terminal, unless all are asked for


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
