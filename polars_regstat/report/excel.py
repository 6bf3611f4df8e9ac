"""The report as a workbook: a sheet per table, with real numbers."""

import io
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from polars_regstat.columns import FLAGS, GLOSSARY, STATUSES
from polars_regstat.errors import LimitError
from polars_regstat.report import numbers, sections
from polars_regstat.report.contents import Contents

SHEET_ROWS = 1_048_575  # below the header; a longer table goes on in further sheets
_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 10**15  # Excel rounds a longer whole number, so such a key is written as text

Writer = Callable[[int, int, Any], object]


def write(contents: Contents, path: Path, title: str) -> None:
    names = ["summary", "anova_table", "anova", "coefficients"]
    if contents.has_rows:
        names.append("diagnostics")
    frames = {name: contents.keyed(name) for name in names}
    used = dict.fromkeys(column for name in names for column in contents.table(name).frame.columns)
    about = [
        ("Title", title),
        ("Model", str(contents.model.formula)),
        ("Data", sections.subtitle(contents)),
        ("Sums of squares", f"Type {'I' * contents.option('ss_type')}"),
        *(("Note", note) for note in sections.report_notes(contents)),
        *((name, GLOSSARY[name].meaning.replace("`", "")) for name in used),
        *(STATUSES | FLAGS).items(),
    ]
    frames["about"] = pl.DataFrame(about, schema=["Item", "Meaning"], orient="row")
    # Zipped in memory: XlsxWriter, failing on a file, would try again and again as it is freed.
    zipped = io.BytesIO()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        settings = {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        book = xlsxwriter.Workbook(zipped, settings)
        for name, frame in frames.items():
            for part, start in enumerate(range(0, max(frame.height, 1), SHEET_ROWS)):
                sheet = book.add_worksheet(f"{name} ({part + 1})" if part else name)
                _Sheet(book, sheet).fill(frame.slice(start, SHEET_ROWS), len(contents.keys))
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(zipped.getbuffer())


class _Sheet:
    def __init__(self, book: Any, sheet: Any) -> None:
        self.book, self.sheet = book, sheet

    def fill(self, frame: pl.DataFrame, keys: int) -> None:
        frame = pl.DataFrame(map(numbers.writable, frame))
        bold = self.book.add_format({"bold": True, "bg_color": "#E8EDF3", "bottom": 1})
        writers = []
        for at, column in enumerate(frame):
            self.text(0, at, column.name, bold)
            longest = max(map(len, map(str, column.head(200))), default=0) + 2
            width = max(len(column.name) + 4, 12 if column.dtype.is_float() else longest)
            self.sheet.set_column(at, at, min(width, 90))
            writers.append(self.writer(column, ours=at >= keys))
        for row, values in enumerate(frame.iter_rows(), start=1):
            for at, value in enumerate(values):
                if value is not None:
                    writers[at](row, at, value)
        self.sheet.freeze_panes(1, 0)
        self.sheet.autofilter(0, 0, frame.height, frame.width - 1)

    def text(self, row: int, at: int, value: object, style: Any = None) -> None:
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        if len(text) > _CELL_CHARACTERS:
            raise LimitError(f"an Excel cell cannot hold the long text that starts {text[:40]!r}")
        if text.startswith("<r>"):  # XlsxWriter would take it for its own XML
            self.sheet.write_rich_string(row, at, "<", "r", text[2:])
        else:
            self.sheet.write_string(row, at, text, style)

    def writer(self, column: pl.Series, *, ours: bool) -> Writer:
        dtype = column.dtype
        if dtype == pl.Date or (isinstance(dtype, pl.Datetime) and dtype.time_zone is None):
            shape = "yyyy-mm-dd" if dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"
            dated = self.book.add_format({"num_format": shape})
            if (column.dt.year() >= 1900).all():  # Excel has no earlier dates
                return lambda row, at, value: self.sheet.write_datetime(row, at, value, dated)
        if not dtype.is_numeric():
            return self.text
        shape = '[<0.001]"< 0.001";0.000' if ours and numbers.is_p_value(column.name) else "General"
        style = self.book.add_format({"num_format": shape})

        def number(row: int, at: int, value: Any) -> None:
            if math.isfinite(value) and (isinstance(value, float) or abs(value) < _EXACT_DIGITS):
                self.sheet.write_number(row, at, value, style)
            else:
                self.text(row, at, value)

        return number
