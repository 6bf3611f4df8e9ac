"""The report as Markdown."""

import re
from collections.abc import Iterator
from pathlib import Path

from polars_regstat.report import across, method
from polars_regstat.report.contents import Contents
from polars_regstat.report.grids import Grid
from polars_regstat.report.overview import Overview, tallies
from polars_regstat.report.sections import Sections
from polars_regstat.report.text import bar, printable

# An underscore inside a word marks nothing up, and neither does `<` before a space.
_MARKUP = re.compile(
    r"[\\`*\[\]|#~$&]|<(?! )|(?<! )>|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@"
)
_OPENING = re.compile(r"^(\d*)((?<=\d)[.)]|^[-+>])")


def write(contents: Contents, path: Path, title: str) -> None:
    path.write_text("\n\n".join(_blocks(contents, title)) + "\n", encoding="utf-8")


def _blocks(contents: Contents, title: str) -> Iterator[str]:
    yield f"# {_escaped(title)}"
    yield f"Model: {_escaped(method.formula(contents))}"
    yield _escaped(method.subtitle(contents)) + "."
    yield from (f"> {_sentence(warning)}" for warning in method.warnings(contents))
    if contents.size > 1:
        overview = Overview(contents)
        yield from _list(across.findings(contents, overview))
        yield from _grid(overview.grid(), "##")
    yield "## What was done"
    yield _table(method.variables(contents))
    yield from _list(method.steps(contents))
    for grid in tallies(contents):
        yield from [_table(grid), *map(_sentence, grid.notes)]
    for section in Sections(contents):
        yield f"## {_escaped(section.name)}"
        yield from _list([*section.findings, f"{section.facts}."])
        if section.explained is not None:
            yield bar(section.explained)
        for grid in section.grids:
            yield from _grid(grid, "###")


def _list(sentences: list[str]) -> list[str]:
    return ["\n".join(f"- {_sentence(sentence)}" for sentence in sentences)] if sentences else []


def _grid(grid: Grid, marks: str) -> list[str]:
    return [f"{marks} {_escaped(grid.title)}", _table(grid), *map(_sentence, grid.notes)]


def _sentence(text: str) -> str:
    """It may start with a name, which must not open a list, a quote or a block of code."""
    return _OPENING.sub(r"\1\\\2", _escaped(text).lstrip())


def _escaped(text: str) -> str:
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    return _MARKUP.sub(lambda found: entities.get(found[0], "\\" + found[0]), printable(text))


def _table(grid: Grid) -> str:
    rule = ["--:" if numeric else ":--" for numeric in grid.numeric]
    header, *rows = ([_escaped(cell) for cell in row] for row in (grid.header, *grid.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
