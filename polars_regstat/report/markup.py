"""Tables and sections as HTML, for the page and for notebooks. All text is escaped here."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape

from polars_regstat.columns import STATUSES
from polars_regstat.report.cautions import MEANINGS
from polars_regstat.report.sections import Section
from polars_regstat.report.text_tables import TextTable, plain

_EXPLAINED = {name: escape(plain(text)) for name, text in (STATUSES | MEANINGS).items()}


def cells(
    tag: str,
    numeric: Sequence[bool],
    texts: Iterable[str],
    pinned: tuple[int, int | None] = (-1, None),
) -> str:
    """A row's cells. HTML lets their end tags be left out."""
    return _row(tag, tuple(numeric), pinned).format(*(escape(text, False) for text in texts))


@cache
def _row(tag: str, numeric: tuple[bool, ...], pinned: tuple[int, int | None]) -> str:
    """The classes are short, since a page has many cells: `t` text, `n` name and `v` verdict."""
    found = []
    for at, is_number in enumerate(numeric):
        marks = {"t": not is_number, "n": at == pinned[0], "v": at == pinned[1]}
        names = " ".join(name for name, applies in marks.items() if applies)
        attribute = f' class="{names}"' if " " in names else f" class={names}"
        found.append(f"<{tag}{attribute if names else ''}>{{}}")
    return "".join(found)


def paragraphs(texts: Iterable[str], kind: str) -> str:
    return "".join(f'<p class="{kind}">{escape(text)}</p>' for text in texts)


def table(shown: TextTable) -> str:
    rows = "".join(
        ("<tr class=bad>" if at in shown.marked else "<tr>")
        + cells("td", shown.numeric, row, shown.pinned)
        for at, row in enumerate(shown.rows)
    )
    head = f"<thead><tr>{cells('th', shown.numeric, shown.header, shown.pinned)}</thead>"
    return (
        f"<div class=grid><h3>{escape(shown.title)}</h3><div class=wide><table>{head}{rows}</table>"
        f"</div>{paragraphs(shown.notes, 'muted small')}</div>"
    )


def summary(section: Section) -> str:
    badges = [("status", section.status)] if section.status != "ok" else []
    badges += [("flag", flag) for flag in section.flags]
    marks = "".join(
        f' <span class="badge {kind}" title="{_EXPLAINED[name]}">{name}</span>'
        for kind, name in badges
    )
    return f"<summary><b>{escape(section.name)}</b>{marks}</summary>"


def body(section: Section, between: str = "") -> str:
    words = paragraphs(section.findings, "lead") + paragraphs([section.facts], "muted")
    return f"{words}{between}<div class=grids>{''.join(map(table, section.tables))}</div>"
