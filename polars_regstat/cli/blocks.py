"""Rows of a text file or a sheet, as text that still knows its place in the file."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from polars_regstat.cli import header
from polars_regstat.model.dtypes import usable


class Block(NamedTuple):
    file: str  # as a message names it
    rows: pl.Series  # each row's number, as a spreadsheet shows it
    columns: dict[str, pl.Series]  # the wanted ones, without padding; a blank is null
    cells: pl.DataFrame  # all columns

    def place(self, at: int) -> str:
        return f"row {self.rows[at]:,} of {self.file}"


def block_of(
    file: str, rows: pl.Series, cells: pl.DataFrame, names: header.Row, wanted: Sequence[str]
) -> Block:
    """The rows that hold data, without blank rows and the repeated headers of joined files."""
    places = header.positions(wanted, names)
    columns = cells.select(_bare(pl.nth(at)).alias(str(n)) for n, at in enumerate(places))
    skipped = _repeated_header(columns, wanted)
    if all(column.has_nulls() for column in columns):
        skipped |= cells.select(pl.all_horizontal(_bare(pl.all()).is_null())).to_series()
    if skipped.any():
        rows = rows.filter(~skipped)
        columns = columns.filter(~skipped)
        cells = cells.filter(~skipped)
    named = {name: usable(column.alias(name)) for name, column in zip(wanted, columns, strict=True)}
    return Block(file, rows, named, cells)


def _bare(text: pl.Expr) -> pl.Expr:
    stripped = text.str.strip_chars()
    return pl.when(stripped != "").then(stripped)


def _repeated_header(columns: pl.DataFrame, wanted: Sequence[str]) -> pl.Series:
    repeated = pl.repeat(True, columns.height, eager=True)
    for name, column in zip(wanted, columns, strict=True):
        # Few rows start with a name's first letter, and only those are worth a closer look.
        first = header.folded(name)[:1]
        alike = column.filter(
            repeated & column.str.contains(f"(?i)^\ufeff?{pl.escape_regex(first)}")
        )
        spellings = [text for text in alike.unique() if header.folded(text) == header.folded(name)]
        repeated &= column.is_in([name, *spellings]).fill_null(False)
        if not repeated.any():
            break
    return repeated
