"""One sheet of a workbook: real numbers in fitting formats, and text that stays text."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from polars_regstat.errors import LimitError
from polars_regstat.report import numbers
from polars_regstat.report.overview import Column

_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 10**15  # Excel rounds a longer whole number, so such a key is written as text
_FROZEN = 10  # rows above a header that may stay in view with it

Writer = Callable[[int, int, Any], object]


class Sheet:
    def __init__(self, book: Any, sheet: Any) -> None:
        self.book, self.sheet = book, sheet

    def fill(self, columns: list[Column], above: list[str]) -> None:
        """A title and some lines may stand `above` the table."""
        large = self.book.add_format({"bold": True, "font_size": 14})
        for row, line in enumerate(above):
            self.text(row, 0, line, None if row else large)
        top = len(above) + 1 if above else 0
        bold = self.book.add_format({"bold": True, "bg_color": "#E8EDF3", "bottom": 1})
        writers, series = [], [numbers.writable(column.values) for column in columns]
        for at, (column, values) in enumerate(zip(columns, series, strict=True)):
            self.text(top, at, column.heading, bold)
            longest = max((len(_as_text(value)) for value in values.head(200).to_list()), default=0)
            width = max(len(column.heading) + 4, 13 if values.dtype.is_float() else longest + 3)
            self.sheet.set_column(at, at, min(width, 90))
            writers.append(self.writer(column._replace(values=values)))
        frame = pl.DataFrame([values.alias(str(at)) for at, values in enumerate(series)])
        for row, cells in enumerate(frame.iter_rows(), start=top + 1):
            for at, value in enumerate(cells):
                if value is not None:
                    writers[at](row, at, value)
        if top <= _FROZEN:
            self.sheet.freeze_panes(top + 1, 0)
        self.sheet.autofilter(top, 0, top + frame.height, frame.width - 1)

    def text(self, row: int, at: int, value: object, style: Any = None) -> None:
        text = _as_text(value)
        if len(text) > _CELL_CHARACTERS:
            raise LimitError(f"an Excel cell cannot hold the long text that starts {text[:40]!r}")
        if text.startswith("<r>"):  # XlsxWriter would take it for its own XML
            self.sheet.write_rich_string(row, at, "<", "r", text[2:])
        else:
            self.sheet.write_string(row, at, text, style)

    def writer(self, column: Column) -> Writer:
        dtype = column.values.dtype
        if dtype == pl.Date or (isinstance(dtype, pl.Datetime) and dtype.time_zone is None):
            shape = "yyyy-mm-dd" if dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"
            dated = self.book.add_format({"num_format": shape})
            if (column.values.dt.year() >= 1900).all():  # Excel has no earlier dates
                return lambda row, at, value: self.sheet.write_datetime(row, at, value, dated)
        if not dtype.is_numeric():
            return self.text
        style = self.book.add_format({"num_format": _number_format(column)})

        def number(row: int, at: int, value: Any) -> None:
            if math.isfinite(value) and (isinstance(value, float) or abs(value) < _EXACT_DIGITS):
                self.sheet.write_number(row, at, value, style)
            else:
                self.text(row, at, value)

        return number


def _as_text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _number_format(column: Column) -> str:
    name, values = column.values.name, column.values
    if column.is_key:
        return "General"
    if numbers.is_p_value(name):
        return '[<0.001]"< 0.001";0.000'
    if name in numbers.PERCENTAGES:
        return "0.0%"
    if name in numbers.SHARES:
        return "[>0.999]0.000000;0.000"
    if values.dtype.is_integer():
        return "#,##0"
    decimals = column.decimals
    if decimals is None:  # four digits of a typical value, and two of a small one
        sizes = values.abs().filter(values != 0)
        decimals = numbers.decimals_for(sizes / 10, sizes.bottom_k(max(len(sizes) // 4, 1)))
    if decimals > numbers.MAX_DECIMALS:
        return "0.000E+00"
    return f"#,##0.{'0' * decimals}".rstrip(".")
