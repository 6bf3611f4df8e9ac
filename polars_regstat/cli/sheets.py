"""Text files and workbooks as a source: one pass to learn the columns, then passes to fit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from polars_regstat.cli.blocks import Block
from polars_regstat.cli.spelling import Labels, Spelling, ThousandsMarks, Values
from polars_regstat.cli.text_file import TextFile
from polars_regstat.cli.totals import Totals
from polars_regstat.cli.workbook import Workbook
from polars_regstat.model.variables import unused_name
from polars_regstat.sources.base import BATCH_ROWS, Source


class Roles(NamedTuple):
    """The wanted columns, by what they may hold."""

    wanted: list[str]
    numbers: list[str]  # numbers or times, the response first
    either: list[str]  # those, or labels; the rest are labels


class SheetSource(Source):
    def __init__(
        self,
        files: Sequence[TextFile | Workbook],
        roles: Roles,
        spelling: Spelling,
        *,
        keep_totals: bool,
    ) -> None:
        self._files, self.names, self.height = files, roles.wanted, 0
        self.numbered_by = unused_name("(row)", self.names)
        measured = list(dict.fromkeys([*roles.numbers, *roles.either]))
        columns = {
            name: Values(name, spelling, may_be_factor=name not in roles.numbers)
            if name in measured
            else Labels(name, spelling)
            for name in self.names
        }
        totals, marks = Totals(measured, spelling), ThousandsMarks(measured)
        texts = [file for file in files if isinstance(file, TextFile)]
        watch_totals = not keep_totals and bool(roles.numbers)
        watch_marks = bool(texts) and spelling.decimal is None
        for block in self._blocks():
            self.height += len(block.rows)
            for column in columns.values():
                column.add(block)
            if watch_totals:
                totals.add(block)
            if watch_marks:
                marks.add(block)
        totals.check()
        self._readers = {name: column.reader() for name, column in columns.items()}
        marks.check(semicolons=any(file.separator == ";" for file in texts))

    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        texts = {name: pl.Series([], dtype=pl.String) for name in self.names}
        return self._typed(Block("", pl.Series([], dtype=pl.Int64), texts, pl.DataFrame()), columns)

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        held: list[pl.DataFrame] = []
        for block in self._blocks():
            held.append(self._typed(block, columns))
            if sum(map(len, held)) >= BATCH_ROWS:
                yield pl.concat(held)
                held = []
        if held:
            yield pl.concat(held)

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        return pl.concat([self.empty(columns), *self.batches(columns)])

    def _typed(self, block: Block, columns: Sequence[str]) -> pl.DataFrame:
        def typed(name: str) -> pl.Series:
            if name == self.numbered_by:
                return block.rows.cast(pl.Int64).alias(name)
            return self._readers[name](block.columns[name]).alias(name)

        return pl.DataFrame([typed(name) for name in columns])

    def _blocks(self) -> Iterator[Block]:
        for file in self._files:
            yield from file.blocks(self.names)
