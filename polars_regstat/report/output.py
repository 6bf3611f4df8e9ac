"""Which writer a path gets, and the advice when the `report` extra is absent."""

from importlib import import_module
from pathlib import Path
from typing import Any

from polars_regstat import files
from polars_regstat.errors import LimitError, RegstatError
from polars_regstat.report import document, method
from polars_regstat.report.contents import Contents

FORMATS = {".html": "html", ".htm": "html", ".xlsx": "excel", ".md": "markdown"}
MAX_SECTIONS = 25_000  # in HTML or Markdown: as much as a browser opens with ease


def writer_for(path: files.PathLike) -> Any:
    """The module that writes `path`, once it is clear that it can."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise RegstatError(f"a report is .html, .xlsx or .md, got {str(path)!r}")
    files.writable(path)
    return optional(FORMATS[suffix])


def write(contents: Contents, path: files.PathLike, title: str | None) -> None:
    writer, kind = writer_for(path), FORMATS[Path(path).suffix.lower()]
    _require_room(kind, contents.size, "fits")
    with files.replacing(path) as draft:
        writer.write(contents, draft, title or method.title(contents))


def write_document(found: document.Document, path: files.PathLike) -> None:
    writer, kind = writer_for(path), FORMATS[Path(path).suffix.lower()]
    _require_room(kind, max(len(one.columns[0].values) for one in found.listings), "scores")
    with files.replacing(path) as draft:
        if kind == "markdown":
            draft.write_text(document.as_markdown(found), encoding="utf-8")
        else:
            writer.write_document(found, draft)


def _require_room(kind: str, count: int, noun: str) -> None:
    if kind != "excel" and count > MAX_SECTIONS:
        raise LimitError(
            f"{count:,} {noun} are past the limit of {MAX_SECTIONS:,} for this kind of "
            "report; write .xlsx, or use fewer groups"
        )


def plot(contents: Contents, kind: str, max_groups: int) -> Any:
    return optional("charts").plot(contents, kind, max_groups)


def optional(name: str) -> Any:
    try:
        return import_module(f"polars_regstat.report.{name}")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, from polars_regstat's `report` extra; in the project's "
            'folder, run: pip install ".[report]"'
        ) from error
