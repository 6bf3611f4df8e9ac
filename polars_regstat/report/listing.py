"""Tables that keep their numbers, so that a workbook can have them as numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from polars_regstat.report import numbers
from polars_regstat.report.text_tables import TextTable


class Column(NamedTuple):
    heading: str
    values: pl.Series  # under the name of the statistic; a key is the user's own
    texts: Sequence[str] | None = None  # where the values alone do not say how to write them
    upper: pl.Series | None = None  # of an interval
    decimals: int | None = None  # in a workbook
    is_key: bool = False

    def cells(self, most: int | None = None) -> Sequence[str]:
        if self.texts is not None:
            return self.texts[:most]
        values = self.values[:most]
        return (
            numbers.keys(values)
            if self.is_key
            else numbers.statistics(values.name, values.to_list())
        )


class Listing(NamedTuple):
    name: str  # of its sheet
    title: str
    columns: Sequence[Column]
    notes: Sequence[str] = ()

    def text_table(self, most: int | None = None) -> TextTable:
        left_out = 0 if most is None else max(len(self.columns[0].values) - most, 0)
        return TextTable(
            self.title,
            [column.heading for column in self.columns],
            [column.values.dtype.is_numeric() for column in self.columns],
            list(zip(*(column.cells(most) for column in self.columns), strict=True)),
            [f"… and {left_out:,} more rows."] if left_out else self.notes,
        )
