"""Which writer a path gets, and the advice when the `report` extra is absent."""

from importlib import import_module
from pathlib import Path
from typing import Any

from polars_regstat import files
from polars_regstat.errors import LimitError, RegstatError
from polars_regstat.report import method
from polars_regstat.report.contents import Contents

FORMATS = {".html": "html", ".htm": "html", ".xlsx": "excel", ".md": "markdown"}
MAX_SECTIONS = 25_000  # in HTML or Markdown: as much as a browser opens with ease


def writer_for(path: files.PathLike) -> Any:
    """The module that writes `path`, once it is clear that it can."""
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise RegstatError(f"a report is .html, .xlsx or .md, got {str(path)!r}")
    files.writable(path)
    return _optional(FORMATS[suffix])


def write(contents: Contents, path: files.PathLike, title: str | None) -> None:
    writer, kind = writer_for(path), FORMATS[Path(path).suffix.lower()]
    if kind != "excel" and contents.size > MAX_SECTIONS:
        raise LimitError(
            f"{contents.size:,} fits are past the limit of {MAX_SECTIONS:,} for this kind of "
            "report; write .xlsx, or use fewer groups"
        )
    with files.replacing(path) as draft:
        writer.write(contents, draft, title or method.title(contents))


def plot(contents: Contents, kind: str, max_groups: int) -> Any:
    return _optional("charts").plot(contents, kind, max_groups)


def _optional(name: str) -> Any:
    try:
        return import_module(f"polars_regstat.report.{name}")
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {error.name}, from polars_regstat's `report` extra; in the project's "
            'folder, run: pip install ".[report]"'
        ) from error
