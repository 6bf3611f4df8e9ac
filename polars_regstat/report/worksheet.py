"""One sheet of a workbook: real numbers in fitting formats, and text that stays text."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate, chain, repeat
from typing import Any

import polars as pl

from polars_regstat.errors import LimitError
from polars_regstat.report import numbers
from polars_regstat.report.listing import Column

_CELL_CHARACTERS = 32_767
_EXACT_DIGITS = 10**15  # Excel rounds a longer whole number, so such a key is written as text
_SCREEN, _PLAIN_WIDTH = 110, 8  # characters across a screen, and in a column of Excel's own width
_LINE_HEIGHT = 15  # in points
_HEADER = {"bold": True, "bg_color": "#E8EDF3", "bottom": 1}

Writer = Callable[[int, int, Any], object]


class Sheet:
    def __init__(self, book: Any, sheet: Any) -> None:
        self.book, self.sheet = book, sheet

    def fill(
        self, columns: list[Column], above: Sequence[str] = (), below: Sequence[str] | None = None
    ) -> None:
        """A title and some lines may stand `above` the table, and notes in place of a filter."""
        series = [numbers.writable(column.values) for column in columns]
        widths = list(map(_width, columns, series, strict=True))
        for at, width in enumerate(widths):
            self.sheet.set_column(at, at, width)
        if above:
            self.text(0, 0, above[0], self.book.add_format({"bold": True, "font_size": 14}))
        self.paragraphs(1, above[1:], widths)
        top = len(above) + 1 if above else 0
        bold = self.book.add_format(_HEADER)
        right = self.book.add_format(_HEADER | {"align": "right"}) if below is not None else bold
        writers = []
        for at, (column, values) in enumerate(zip(columns, series, strict=True)):
            self.text(top, at, column.heading, right if values.dtype.is_numeric() else bold)
            writers.append(self.writer(column._replace(values=values)))
        frame = pl.DataFrame([values.alias(str(at)) for at, values in enumerate(series)])
        for row, cells in enumerate(frame.iter_rows(), start=top + 1):
            for at, value in enumerate(cells):
                if value is not None:
                    writers[at](row, at, value)
        if not above:
            self.sheet.freeze_panes(1, 0)
        if below is None:
            self.sheet.autofilter(top, 0, top + frame.height, frame.width - 1)
        else:
            self.paragraphs(top + frame.height + 2, below, widths)
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)

    def paragraphs(self, first: int, lines: Sequence[str], widths: list[int]) -> None:
        """Each line is wrapped in a cell that spans about a screen."""
        spans = accumulate(chain(widths, repeat(_PLAIN_WIDTH)))
        last, span = next((at, span) for at, span in enumerate(spans) if at and span >= _SCREEN)
        wrapped = self.book.add_format({"text_wrap": True, "valign": "top"})
        for row, line in enumerate(lines, start=first):
            self.sheet.set_row(row, _LINE_HEIGHT * math.ceil(max(len(line), 1) / span) + 2)
            self.sheet.merge_range(row, 0, row, last, "", wrapped)
            self.text(row, 0, line, wrapped)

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


def _width(column: Column, values: pl.Series) -> int:
    longest = max((len(_as_text(value)) for value in values.head(200).to_list()), default=0)
    return min(max(len(column.heading) + 4, 13 if values.dtype.is_float() else longest + 3), 90)


def _as_text(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _number_format(column: Column) -> str:
    name, values = column.values.name, column.values
    if column.is_key:
        return "General"
    if numbers.is_p_value(name):
        return f'[<0.001]"< 0.001";0.{"0" * (column.decimals or 3)}'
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
