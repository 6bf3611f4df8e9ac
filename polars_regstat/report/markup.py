"""Tables and sections as HTML, for the page and for notebooks. All text is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape

from polars_regstat.report.sections import Section
from polars_regstat.report.text_tables import TextTable


def cells(tag: str, numeric: Sequence[bool], texts: Iterable[str]) -> str:
    """A row's cells. HTML lets their end tags be left out."""
    return "".join(
        f"<{tag}>{escape(text, False)}" if right else f"<{tag} class=t>{escape(text, False)}"
        for right, text in zip(numeric, texts, strict=True)
    )


def paragraphs(texts: Iterable[str], kind: str) -> str:
    return "".join(f'<p class="{kind}">{escape(text)}</p>' for text in texts)


def table(shown: TextTable) -> str:
    rows = "".join(
        ("<tr class=bad>" if at in shown.marked else "<tr>") + cells("td", shown.numeric, row)
        for at, row in enumerate(shown.rows)
    )
    head = f"<thead><tr>{cells('th', shown.numeric, shown.header)}</thead>"
    return (
        f"<div class=grid><h3>{escape(shown.title)}</h3><div class=wide><table>{head}{rows}</table>"
        f"</div>{paragraphs(shown.notes, 'muted small')}</div>"
    )


def summary(section: Section) -> str:
    badges = [("status", section.status)] if section.status != "ok" else []
    badges += [("flag", flag) for flag in section.flags]
    marks = "".join(f' <span class="badge {kind}">{name}</span>' for kind, name in badges)
    return f"<summary><b>{escape(section.name)}</b>{marks}</summary>"


def body(section: Section, between: str = "") -> str:
    words = paragraphs(section.findings, "lead") + paragraphs([section.facts], "muted")
    return f"{words}{between}<div class=grids>{''.join(map(table, section.tables))}</div>"
