"""The report as a workbook: an overview, then a sheet per table."""

import io
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from polars_regstat.columns import FLAGS, GLOSSARY, STATUSES
from polars_regstat.report import across, method
from polars_regstat.report.contents import Compared, Contents
from polars_regstat.report.document import Document
from polars_regstat.report.overview import Column, Overview
from polars_regstat.report.sections import MAX_PAIRED, Sections, own_headings, unusual_rows
from polars_regstat.report.text_tables import heading, plain
from polars_regstat.report.worksheet import Sheet
from polars_regstat.tabulating import Table, interleaved

SHEET_ROWS = 1_048_575  # below the header; a longer table goes on in further sheets

Sheets = dict[str, list[Column]]


def write(contents: Contents, path: Path, title: str) -> None:
    names = ["summary", "anova_table", "anova", "coefficients"]
    if contents.checks is not None:
        names.append("diagnostics")
    tables = {name: _columns(contents.keyed(name), len(contents.keys)) for name in names}
    overview = Overview(contents)
    sheets = {"overview": _overview(contents, overview), **tables, **_findings(contents)}
    sheets["about"] = _about(contents, title, sheets)
    words = [title, f"{method.formula(contents)}; {method.subtitle(contents)}"]
    words += [*method.warnings(contents), *_said(contents, overview)]
    _write(sheets, words, path)


def write_document(document: Document, path: Path) -> None:
    sheets = {listing.name: list(listing.columns) for listing in document.listings}
    sheets["about"] = [Column("What was done", pl.Series("step", document.steps))]
    _write(sheets, [document.title, document.subtitle, *document.findings], path)


def _write(sheets: Sheets, words: list[str], path: Path) -> None:
    """The `words` stand above the first sheet's table."""
    # Zipped in memory: XlsxWriter, failing on a file, would try again and again as it is freed.
    zipped = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as stack:
        settings = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        book = xlsxwriter.Workbook(zipped, settings)
        stack.callback(_close_drafts, book)
        for name, columns in sheets.items():
            above = words if name == next(iter(sheets)) else []
            most = max(SHEET_ROWS - len(above) - 1, 1) if above else SHEET_ROWS
            for part, start in enumerate(range(0, max(len(columns[0].values), 1), most)):
                sheet = Sheet(book, book.add_worksheet(f"{name} ({part + 1})" if part else name))
                sheet.fill([c._replace(values=c.values.slice(start, most)) for c in columns], above)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(zipped.getbuffer())


def _close_drafts(book: Any) -> None:
    """On a full disk the sheets' files stay open, and each would print an error as it is freed."""
    for sheet in book.worksheets():
        with suppress(OSError):
            sheet.row_data_fh.close()


def _columns(frame: pl.DataFrame, keys: int) -> list[Column]:
    return [Column(column.name, column, is_key=at < keys) for at, column in enumerate(frame)]


def _said(contents: Contents, overview: Overview) -> Sequence[str]:
    if contents.size == 1:
        return next(iter(Sections(contents, brief=True))).findings
    return across.findings(contents, overview)


def _overview(contents: Contents, overview: Overview) -> list[Column]:
    """An interval has a column for each end, and a fit that is not `ok` gives its reason."""
    columns = []
    for column in overview.columns():
        if column.upper is None:
            columns.append(column)
            continue
        for end in (column.values, column.upper):
            columns.append(Column(heading(end.name, contents.level), end, None, column.decimals))
    odd = contents.summary.with_row_index("entry").filter(pl.col("fit_status") != "ok")
    if odd.height:
        sections = Sections(contents, brief=True)
        reasons = [sections.reason(row["entry"], row) for row in odd.iter_rows(named=True)]
        blank = pl.repeat(None, contents.size, dtype=pl.String, eager=True)
        columns.append(Column("Reason", blank.scatter(odd["entry"], reasons)))
    return [column._replace(values=column.values[overview.order]) for column in columns]


def _findings(contents: Contents) -> Sheets:
    """The further tables that this model has."""
    strata = contents.model.formula.strata
    tables = {
        "means": _of_factors({c: _with_precision(contents, c) for c in contents.compared}),
        "pairwise": _of_factors({c: contents.pairs(c, MAX_PAIRED) for c in contents.compared}),
        "importance": contents.importance,
        "variance_components": contents.table("variance_components") if strata else None,
        "unusual_rows": unusual_rows(contents),
    }
    sheets, own = {}, own_headings(contents)
    for name, table in tables.items():
        if table is not None:
            keys = [Column(k.name, k[table.groups], is_key=True) for k in contents.keys]
            sheets[name] = keys + [Column(own.get(c.name, c.name), c) for c in table.frame]
    return sheets


def _of_factors(tables: dict[Compared, Table | None]) -> Table | None:
    named = [
        Table(table.groups, table.frame.select(pl.lit(compared.label).alias("factor"), pl.all()))
        for compared, table in tables.items()
        if table is not None
    ]
    return interleaved(named) if named else None


def _with_precision(contents: Contents, compared: Compared) -> Table:
    groups, frame = contents.means(compared)
    own = contents.precision(compared)[groups].select(cv_percent="cv", lsd="lsd")
    return Table(groups, frame.hstack(own))


def _about(contents: Contents, title: str, sheets: Sheets) -> list[Column]:
    used = dict.fromkeys(c.values.name for own in sheets.values() for c in own if not c.is_key)
    meanings = {name: GLOSSARY[name].meaning for name in used if name in GLOSSARY}
    rows = [
        ("Title", title),
        ("Model", method.formula(contents)),
        ("Data", method.subtitle(contents)),
        ("Sums of squares", f"Type {'I' * contents.option('ss_type')}"),
        *method.variables(contents).rows,
        *(("Note", note) for note in [*method.warnings(contents), *method.steps(contents)]),
        *((name, plain(text)) for name, text in (meanings | STATUSES | FLAGS).items()),
    ]
    return _columns(pl.DataFrame(rows, schema=["Item", "Meaning"], orient="row"), 2)
