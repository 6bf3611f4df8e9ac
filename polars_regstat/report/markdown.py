"""The report as Markdown."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from polars_regstat.report import across, levels, method
from polars_regstat.report.cautions import Cautions
from polars_regstat.report.contents import Contents
from polars_regstat.report.effects import Effects
from polars_regstat.report.hints import hints
from polars_regstat.report.overview import Overview, tallies
from polars_regstat.report.sections import sections
from polars_regstat.report.text import bar, printable
from polars_regstat.report.text_tables import TextTable

# An underscore inside a word marks nothing up, and neither does `<` before a space.
_MARKUP = re.compile(
    r"[\\`*\[\]|#~$&]|<(?! )|(?<! )>|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@"
)
_OPENING = re.compile(r"^(\d*)((?<=\d)[.)]|^[-+>])")


def write(contents: Contents, path: Path, title: str) -> None:
    path.write_text("\n\n".join(_blocks(contents, title)) + "\n", encoding="utf-8")


def _blocks(contents: Contents, title: str) -> Iterator[str]:
    yield f"# {escaped(title)}"
    yield f"Model: {escaped(method.formula(contents))}"
    yield escaped(method.subtitle(contents)) + "."
    yield from (f"> {_sentence(hint)}" for hint in hints(contents))
    effects = Effects(contents)
    cautions = Cautions(effects)
    if contents.size > 1:
        yield from bullets(across.opening(effects, cautions))
        for listing in levels.by_groups(effects) if contents.n_groups > 1 else ():
            yield from titled(listing.text_table(), "##")
        yield from titled(Overview(effects, cautions).text_table(), "##")
    for section in sections(effects, cautions):
        yield f"## {escaped(section.name)}"
        yield from bullets([*section.findings, f"{section.facts}."])
        if section.explained is not None:
            yield bar(section.explained)
        for table in section.tables:
            yield from titled(table, "###")
    yield "## What was done"
    yield _table(method.variables(contents))
    yield from bullets(method.steps(effects))
    for table in tallies(effects, cautions):
        yield from [_table(table), *map(_sentence, table.notes)]


def bullets(sentences: Sequence[str]) -> list[str]:
    return ["\n".join(f"- {_sentence(sentence)}" for sentence in sentences)] if sentences else []


def titled(table: TextTable, marks: str) -> list[str]:
    return [f"{marks} {escaped(table.title)}", _table(table), *map(_sentence, table.notes)]


def _sentence(text: str) -> str:
    """Escape a sentence. It may start with a name, which must not open a list or a quote."""
    return _OPENING.sub(r"\1\\\2", escaped(text).lstrip())


def escaped(text: str) -> str:
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    return _MARKUP.sub(lambda found: entities.get(found[0], "\\" + found[0]), printable(text))


def _table(table: TextTable) -> str:
    rule = ["--:" if numeric else ":--" for numeric in table.numeric]
    header, *rows = ([escaped(cell) for cell in row] for row in (table.header, *table.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))
