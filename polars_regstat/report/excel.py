"""The report as a workbook: the findings, an overview, then a sheet per table."""

import io
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from polars_regstat.columns import GLOSSARY, STATUSES
from polars_regstat.model.scales import scale_of
from polars_regstat.report import across, levels, method
from polars_regstat.report.cautions import MEANINGS, Cautions
from polars_regstat.report.compared import Compared
from polars_regstat.report.contents import Contents
from polars_regstat.report.document import Document
from polars_regstat.report.effects import Effects
from polars_regstat.report.hints import hints
from polars_regstat.report.listing import Column, Listing
from polars_regstat.report.overview import Overview
from polars_regstat.report.sections import sections
from polars_regstat.report.text_tables import heading, plain
from polars_regstat.report.unusual import own_headings, unusual_rows
from polars_regstat.report.worksheet import Sheet
from polars_regstat.tabulating import Table, interleaved

SHEET_ROWS = 1_048_575  # below the header; a longer table goes on in further sheets

Sheets = dict[str, list[Column]]


def write(contents: Contents, path: Path, title: str) -> None:
    names = ["summary", "anova_table", "anova", "coefficients"]
    if contents.checks is not None:
        names.append("diagnostics")
    tables = {name: _columns(contents.keyed(name), len(contents.keys)) for name in names}
    effects = Effects(contents)
    cautions = Cautions(effects)
    sheets = {"overview": _overview(effects, cautions), **tables, **_further(effects, cautions)}
    sheets["about"] = _about(effects, title, sheets)
    words = [title, f"{method.formula(contents)}; {method.subtitle(contents)}", *hints(contents)]
    words += across.opening(effects, cautions)
    if contents.size == 1:
        words += next(sections(effects, cautions, brief=True)).findings
    _write(sheets, words, path, list(levels.by_groups(effects)))


def write_document(document: Document, path: Path) -> None:
    sheets = {listing.name: list(listing.columns) for listing in document.listings}
    sheets["about"] = [Column("What was done", pl.Series("step", document.steps))]
    _write(sheets, [document.title, document.subtitle, *document.findings], path)


def _write(sheets: Sheets, words: list[str], path: Path, leading: Sequence[Listing] = ()) -> None:
    """The `words` stand above the first table. Any `leading` tables come before the sheets."""
    # Zipped in memory: XlsxWriter, failing on a file, would try again and again as it is freed.
    zipped = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ExitStack() as stack:
        settings = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        book = xlsxwriter.Workbook(zipped, settings)
        stack.callback(_close_drafts, book)
        for at, listing in enumerate(leading):
            sheet = Sheet(book, book.add_worksheet(f"levels ({at + 1})" if at else "findings"))
            above = [listing.title] if at else [*words, "", f"{listing.title}:"]
            sheet.fill(list(listing.columns), above, listing.notes)
        for name, columns in sheets.items():
            above = words if name == next(iter(sheets)) and not leading else []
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


def _overview(effects: Effects, cautions: Cautions) -> list[Column]:
    """An interval has a column for each end, and a fit that is not `ok` gives its reason."""
    contents, overview, columns = effects.contents, Overview(effects, cautions), []
    for column in overview.columns:
        if column.upper is None:
            columns.append(column)
            continue
        for end in (column.values, column.upper):
            columns.append(Column(heading(end.name, contents.level), end, decimals=column.decimals))
    odd = contents.summary.with_row_index("entry").filter(pl.col("fit_status") != "ok")
    if odd.height:
        reasons = [
            " ".join(reason.sentence for reason in cautions.reasons(row["entry"], row))
            for row in odd.iter_rows(named=True)
        ]
        blank = pl.repeat(None, contents.size, dtype=pl.String, eager=True)
        columns.append(Column("Reason", blank.scatter(odd["entry"], reasons)))
    columns = columns or [Column("n", contents.summary["n"])]  # there may be no groups
    return [column._replace(values=column.values[overview.order]) for column in columns]


def _further(effects: Effects, cautions: Cautions) -> Sheets:
    """The further tables that this model has."""
    contents, strata = effects.contents, effects.contents.model.formula.strata
    tables = {
        "means": _of_factors({one: _means(contents, one) for one in effects.factors}),
        "pairwise": _of_factors({one: effects.pairs(one) for one in effects.factors}),
        "importance": contents.importance,
        "variance_components": contents.table("variance_components") if strata else None,
        "unusual_rows": unusual_rows(contents, cautions),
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


def _means(contents: Contents, compared: Compared) -> Table:
    groups, frame = contents.means(compared)
    is_transformed = any(map(scale_of, contents.model.formula.responses))
    unused = ["lsd_low", "overall"] + ["^response_.*$"] * (not is_transformed)
    return Table(groups, frame.drop(unused))


def _about(effects: Effects, title: str, sheets: Sheets) -> list[Column]:
    contents = effects.contents
    used = dict.fromkeys(c.values.name for own in sheets.values() for c in own if not c.is_key)
    meanings = {name: GLOSSARY[name].meaning for name in used if name in GLOSSARY}
    rows = [
        ("Title", title),
        ("Model", method.formula(contents)),
        ("Data", method.subtitle(contents)),
        ("Sums of squares", f"Type {'I' * contents.option('ss_type')}"),
        *method.variables(contents).rows,
        *(("Note", note) for note in [*hints(contents), *method.steps(effects)]),
        *((name, plain(text)) for name, text in (meanings | STATUSES | MEANINGS).items()),
    ]
    return _columns(pl.DataFrame(rows, schema=["Item", "Meaning"], orient="row"), 2)
