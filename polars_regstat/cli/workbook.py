"""Sheets of Excel and ODS workbooks: cells read by their types, and merged ranges filled."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from polars_regstat.cli import header
from polars_regstat.cli.blocks import Block, block_of
from polars_regstat.errors import SourceError, suggest
from polars_regstat.model.dtypes import usable

_ROWS_SPANNED = re.compile(rb'number-rows-spanned="(?!1")')


class Workbook:
    """The one sheet that has the wanted columns or, given a `key`, all of them under that key."""

    def __init__(
        self, path: Path, wanted: Sequence[str], sheet: str | None, key: str | None, decimal: str
    ) -> None:
        self._name, self._key, self._decimal = repr(path.name), key, decimal
        self._merged = path.suffix.lower() != ".ods"  # the reader gives no ranges for ODS
        try:
            with CalamineWorkbook.from_path(path) as book:
                if sheet is not None and sheet not in book.sheet_names:
                    raise SourceError(
                        f"there is no sheet {sheet!r}; {suggest(sheet, book.sheet_names)}"
                    )
                names = book.sheet_names if sheet is None else [sheet]
                sheets = [book.get_sheet_by_name(n, load_merged_cells=self._merged) for n in names]
        except CalamineError as error:
            raise SourceError(f"cannot read {self._name}: {error}") from error
        if not self._merged and _ROWS_SPANNED.search(
            zipfile.Path(path, "content.xml").read_bytes()
        ):
            raise SourceError(f"{self._name} has cells merged over rows; save it as .xlsx")
        own = [name for name in wanted if name != key]
        self._sheets = [self._below_header(s, own) for s in self._chosen(sheets, own)]
        self.names = self._sheets[0][1]

    def blocks(self, wanted: Sequence[str]) -> Iterator[Block]:
        for sheet, names, rows, cells in self._sheets:
            place = f"the sheet {sheet!r} in {self._name}"
            if self._key is None:
                yield block_of(place, rows, cells, names, wanted)
                continue
            block = block_of(place, rows, cells, names, [n for n in wanted if n != self._key])
            key = usable(pl.repeat(sheet, len(block.rows), eager=True).alias(self._key))
            yield block._replace(columns={**block.columns, self._key: key})

    def _chosen(self, sheets: list[CalamineSheet], wanted: Sequence[str]) -> list[CalamineSheet]:
        sheets = [sheet for sheet in sheets if sheet.start is not None]
        if not sheets:
            raise SourceError(f"{self._name} is empty")
        found = [header.likeness(self._header(sheet, wanted)[1], wanted)[0] for sheet in sheets]
        if self._key is not None and any(found):  # one with only some of the columns is an error
            return [sheet for sheet, count in zip(sheets, found, strict=True) if count]
        best = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
        if len(best) > 1 and max(found) == len(wanted):
            raise SourceError(
                f"several sheets have these columns ({', '.join(repr(s.name) for s in best)}); "
                "pick one with --sheet, or stack them with --sheets-as COLUMN"
            )
        return best[:1]

    def _header(self, sheet: CalamineSheet, wanted: Sequence[str]) -> tuple[int, header.Row]:
        return header.find(self._grid(sheet, header.SEARCH_ROWS), wanted)

    def _below_header(
        self, sheet: CalamineSheet, wanted: Sequence[str]
    ) -> tuple[str, header.Row, pl.Series, pl.DataFrame]:
        at, names = self._header(sheet, wanted)
        if self._key is not None and header.likeness(names, [self._key])[0]:
            raise SourceError(f"the sheet {sheet.name!r} has a column {self._key!r} already")
        below = self._grid(sheet, None)[at + 1 :]
        schema = {str(column): pl.String for column in range(len(names))}
        first = (sheet.start or (0, 0))[0] + at + 2
        rows = pl.int_range(first, first + len(below), eager=True)
        return sheet.name, names, rows, pl.DataFrame(below, schema, orient="row")

    def _grid(self, sheet: CalamineSheet, most: int | None) -> list[list[str]]:
        """The sheet's filled area as text, with a merged range's value in each of its cells."""
        grid = [[self._text(value) for value in row] for row in sheet.to_python(nrows=most)]
        top, left = sheet.start or (0, 0)
        for (row, column), (last_row, last_column) in (
            sheet.merged_cell_ranges if self._merged else ()
        ):
            if 0 <= row - top < len(grid) and 0 <= column - left < len(grid[0]):
                value = grid[row - top][column - left]
                span = slice(column - left, last_column - left + 1)
                for cells in grid[row - top : last_row - top + 1]:
                    cells[span] = [value] * len(cells[span])
        return grid

    def _text(self, value: Any) -> str:
        """A cell in the one spelling that reads back as the same value."""
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", self._decimal)
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, timedelta):
            minutes, seconds = divmod(abs(value).total_seconds(), 60)
            sign = "-" if value < timedelta(0) else ""
            clock = f"{sign}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
            return clock.removesuffix(".000")
        if isinstance(value, date) and not isinstance(value, datetime):
            return value.isoformat()
        return value.isoformat() if isinstance(value, time) else str(value)
