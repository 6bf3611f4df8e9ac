"""Aligned text for a terminal or a notebook."""

import unicodedata
from collections.abc import Iterable

import polars as pl

from polars_regstat.report import sections
from polars_regstat.report.contents import Contents
from polars_regstat.report.sections import Grid, Section

_BRIEF_GROUPS = 4


def printable(text: str) -> str:
    """Control characters spelled out, so that data cannot steer the terminal or break a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def in_brief(contents: Contents) -> str:
    """What printing a `Fit` shows: the first groups' coefficients and fit."""
    shown = range(min(contents.size, _BRIEF_GROUPS))
    blocks = [_section(s) for s in sections.sections(contents, shown, anova=False, checked=False)]
    if contents.size > len(shown):
        tally = contents.table("summary").frame["fit_status"].value_counts(sort=True).rows()
        statuses = ", ".join(f"{count:,} {status}" for status, count in tally)
        blocks.append(
            f"… and {contents.size - len(shown):,} more; see .summary(). In all: {statuses}"
        )
    return _page(contents, blocks)


def in_full(contents: Contents, max_groups: int) -> str:
    if contents.size > max_groups:
        return _page(contents, [_aligned(sections.overview(contents, checked=False))])
    every = sections.sections(contents, range(contents.size), checked=False)
    return _page(contents, map(_section, every))


def of_frame(frame: pl.DataFrame, carried: int) -> str:
    """One of our tables, whose first `carried` columns are the user's."""
    columns = frame.get_columns()
    return _aligned(
        sections.grid("", columns[:carried], pl.DataFrame(columns[carried:]), plain=True)
    )


def _page(contents: Contents, blocks: Iterable[str]) -> str:
    head = [f"Linear model: {contents.model.formula}", sections.subtitle(contents)]
    return "\n\n".join(["\n".join(map(printable, head)), *blocks, *sections.notes(contents)])


def _section(section: Section) -> str:
    status = "" if section.status == "ok" else f" [{section.status}]"
    title = printable(section.name) + status
    head = [title, "─" * _width(title), printable(section.sentence), section.facts]
    grids = (f"{grid.title}\n{_aligned(grid, '  ')}" for grid in section.grids)
    return "\n\n".join(["\n".join(head), *grids])


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.combining(c) > 0 for c in text)


def _aligned(grid: Grid, indent: str = "") -> str:
    rows = [[printable(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, numeric: bool) -> str:
        gap = " " * (width - _width(cell))
        return gap + cell if numeric else cell + gap

    return "\n".join(
        (indent + "  ".join(map(padded, row, widths, grid.numeric))).rstrip() for row in rows
    )
