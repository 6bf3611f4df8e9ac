"""Measured blocks written into the manual, between `<!-- name -->` and `<!-- /name -->`."""

from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def fill(page: str, blocks: dict[str, str]) -> None:
    text = (DOCS / page).read_text()
    for name, block in blocks.items():
        before, rest = text.split(f"<!-- {name} -->")
        after = rest.split(f"<!-- /{name} -->")[1]
        text = f"{before}<!-- {name} -->\n{block}\n<!-- /{name} -->{after}"
    (DOCS / page).write_text(text)
