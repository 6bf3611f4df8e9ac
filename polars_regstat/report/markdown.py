"""The report as Markdown."""

import re
from collections.abc import Iterator
from pathlib import Path

from polars_regstat.report import sections
from polars_regstat.report.contents import Contents
from polars_regstat.report.sections import Grid
from polars_regstat.report.text import printable

# An underscore inside a word marks nothing up, and neither does `<` before a space.
_MARKUP = re.compile(
    r"[\\`*\[\]|#~$&]|<(?! )|(?<! )>|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@"
)


def write(contents: Contents, path: Path, title: str) -> None:
    path.write_text("\n\n".join(_blocks(contents, title)) + "\n", encoding="utf-8")


def _blocks(contents: Contents, title: str) -> Iterator[str]:
    yield f"# {_escaped(title)}"
    yield f"Model: {_escaped(str(contents.model.formula))}"
    yield _escaped(sections.subtitle(contents)) + "."
    yield from sections.report_notes(contents)
    yield from (_table(grid) for grid in sections.tallies(contents) if grid.rows)
    yield "## All groups"
    yield _table(sections.overview(contents, checked=True))
    for section in sections.sections(contents, range(contents.size)):
        yield f"## {_escaped(section.name)}"
        yield f"{_escaped(section.sentence)} {section.facts}."
        for grid in section.grids:
            yield f"### {grid.title}"
            yield _table(grid)


def _escaped(text: str) -> str:
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    return _MARKUP.sub(lambda found: entities.get(found[0], "\\" + found[0]), printable(text))


def _table(grid: Grid) -> str:
    rule = ["--:" if numeric else ":--" for numeric in grid.numeric]
    header, *rows = ([_escaped(cell) for cell in row] for row in (grid.header, *grid.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
