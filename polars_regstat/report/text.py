"""Aligned text for a terminal."""

import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl
lazy import duckdb

from polars_regstat.answers import Answers
from polars_regstat.errors import SourceError
from polars_regstat.report import across, method, numbers, text_tables
from polars_regstat.report.contents import Contents
from polars_regstat.report.overview import Overview
from polars_regstat.report.sections import Section, Sections
from polars_regstat.report.text_tables import TextTable

_MAX_READ = 1_000_000  # rows that text is worth reading again for
_BRIEF_GROUPS = 4
_COLUMNS = 3  # slopes, and terms, in the line that each of many groups gets
_BAR = 30


def printable(text: str) -> str:
    """Control characters spelled out, so that data cannot steer the terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def in_brief(contents: Contents) -> str:
    """What printing a `Fit` shows: the first groups' findings and coefficients."""
    shown = list(islice(Sections(contents.head(_BRIEF_GROUPS), brief=True), _BRIEF_GROUPS))
    blocks = [*map(_section, shown), *the_rest(contents, len(shown))]
    return _page(contents, [variables_in_brief(contents)], blocks)


def in_full(answers: Answers, given: Mapping[str, Any], *, must_read: bool) -> str:
    """The whole report. It includes the checks if the rows are still there and quick to read."""
    contents = Contents(answers, given, reads=must_read)
    few = contents.size <= contents.option("max_groups")
    if not must_read and few and contents.table("summary").frame["n"].sum() <= _MAX_READ:
        with suppress(SourceError, OSError, duckdb.Error, pl.exceptions.PolarsError):
            return _in_full(Contents(answers, given))
    return _in_full(contents)


def _in_full(contents: Contents) -> str:
    said = [lines(across.findings(contents, Overview(contents)))]
    if contents.size > contents.option("max_groups"):
        blocks = [_aligned(Overview(contents, _COLUMNS).text_table(others=False))]
    else:
        blocks = [_section(section, pictured=True) for section in Sections(contents)]
    done = [titled(method.variables(contents)), lines(method.steps(contents))]
    return _page(contents, [], filter(None, [*said, *blocks, *done]))


def of_frame(frame: pl.DataFrame, carried: int) -> str:
    """One of our tables, whose first `carried` columns are the user's."""
    columns = frame.get_columns()
    return _aligned(text_tables.of_frame(columns[:carried], pl.DataFrame(columns[carried:])))


def variables_in_brief(contents: Contents) -> str:
    return "; ".join(f"{name}: {role}" for name, role in method.variables(contents).rows[1:])


def the_rest(contents: Contents, shown: int) -> list[str]:
    if contents.size <= shown:
        return []
    tally = contents.table("summary").frame["fit_status"].value_counts(sort=True).rows()
    statuses = ", ".join(f"{count:,} {status}" for status, count in tally)
    return [f"… and {contents.size - shown:,} more; see .summary(). In all: {statuses}"]


def split(explained: float) -> str:
    model, residual = (numbers.percent(share) for share in (explained, 1 - explained))
    return f"Total sum of squares = model {model} + residual {residual}"


def bar(explained: float) -> str:
    filled = round(_BAR * explained)
    return f"{'█' * filled}{'░' * (_BAR - filled)} {split(explained)}"


def _page(contents: Contents, more: list[str], blocks: Iterable[str]) -> str:
    head = [f"Linear model: {method.formula(contents)}", method.subtitle(contents), *more]
    return "\n\n".join([lines([*head, *method.warnings(contents)]), *blocks])


def lines(texts: Iterable[str]) -> str:
    return "\n".join(printable(text) for text in texts if text)


def _section(section: Section, *, pictured: bool = False) -> str:
    marks = [mark for mark in (section.status, *section.flags) if mark != "ok"]
    title = printable(section.name) + (f" [{', '.join(marks)}]" if marks else "")
    head = [title, "─" * _width(title), *section.findings, section.facts]
    if pictured and section.explained is not None:
        head.append(bar(section.explained))
    return "\n\n".join([lines(head), *map(titled, section.tables)])


def titled(table: TextTable) -> str:
    notes = (f"  {printable(note)}" for note in table.notes)
    return "\n".join([printable(table.title), _aligned(table, "  "), *notes])


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def _aligned(table: TextTable, indent: str = "") -> str:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, numeric: bool) -> str:
        gap = " " * (width - _width(cell))
        return gap + cell if numeric else cell + gap

    return "\n".join(
        (indent + "  ".join(map(padded, row, widths, table.numeric, strict=True))).rstrip()
        for row in rows
    )
