"""Aligned text for a terminal."""

import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl
lazy import duckdb

from polars_regstat.answers import Answers
from polars_regstat.errors import SourceError
from polars_regstat.report import across, levels, method, numbers, text_tables
from polars_regstat.report.cautions import Cautions
from polars_regstat.report.contents import Contents
from polars_regstat.report.effects import Effects
from polars_regstat.report.hints import hints
from polars_regstat.report.overview import Overview
from polars_regstat.report.sections import Section, sections
from polars_regstat.report.text_tables import TextTable

_MAX_READ = 1_000_000  # rows that text is worth reading again for
_BRIEF_GROUPS = 4
_WIDTH = 100  # at which findings are wrapped
_MORE = "For each group's findings and tables, add --full to the command, or full=True in Python."
_BAR, _SCREEN = 30, 30  # characters, and lines


def printable(text: str) -> str:
    """Control characters spelled out, so that data cannot steer the terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def in_brief(contents: Contents) -> str:
    """What printing a `Fit` shows: the first groups' findings and coefficients."""
    effects = Effects(contents.head(_BRIEF_GROUPS))
    shown = list(islice(sections(effects, Cautions(effects), brief=True), _BRIEF_GROUPS))
    blocks = [*map(_section, shown), *the_rest(contents, len(shown))]
    return _page(contents, [variables_in_brief(contents)], blocks)


def report(answers: Answers, given: Mapping[str, Any], *, full: bool, must_read: bool) -> str:
    """It includes the checks if the rows are still there and, unless `full`, quick to read."""
    contents = Contents(answers, given, reads=must_read)
    rows = contents.table("summary").frame["n"].sum()
    if not must_read and (full or rows <= _MAX_READ):
        with suppress(SourceError, OSError, duckdb.Error, pl.exceptions.PolarsError):
            return _report(Contents(answers, given), full)
    return _report(contents, full)


def _report(contents: Contents, full: bool) -> str:
    effects = Effects(contents)
    cautions = Cautions(effects)
    blocks = [bullets(across.opening(effects, cautions))]
    if contents.size > 1:
        blocks.append(_aligned(Overview(effects, cautions, narrow=True).text_table()))
    if not full and contents.size > contents.option("max_groups"):
        if contents.size > _SCREEN:  # the findings come last, where they are still in view
            blocks.reverse()
        unchecked = "" if contents.has_rows else method.NO_ROWS
        return _page(contents, [], filter(None, [*blocks, lines([unchecked, _MORE])]))
    if contents.n_groups > 1:
        blocks += [titled(listing.text_table()) for listing in levels.by_groups(effects)]
    blocks += [_section(section, pictured=True) for section in sections(effects, cautions)]
    blocks += [titled(method.variables(contents)), lines(method.steps(effects))]
    return _page(contents, [], filter(None, blocks))


def bullets(sentences: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, "- ", "  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(wrapper.fill(printable(sentence)) for sentence in sentences)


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
    return "\n\n".join([lines([*head, *hints(contents)]), *blocks])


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
