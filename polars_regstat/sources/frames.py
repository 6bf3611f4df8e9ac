"""Polars frames as sources."""

from collections.abc import Iterator, Sequence

import polars as pl
import polars.selectors as cs

from polars_regstat.sources.base import BATCH_ROWS, Source


class FrameSource(Source):
    def __init__(self, frame: pl.DataFrame) -> None:
        self._frame, self.names, self.height = frame, frame.columns, frame.height

    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        return self.read(columns).clear()

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([self._frame.get_column(name) for name in columns])

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        yield self.read(columns)


class ScanSource(Source):
    def __init__(self, plan: pl.LazyFrame) -> None:
        self.plan, self._schema = plan, plan.collect_schema()
        self.names = self._schema.names()

    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame(schema={name: self._schema[name] for name in columns})

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        return self.plan.select(cs.by_name(columns)).collect()

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return self.plan.select(cs.by_name(columns)).collect_batches(chunk_size=BATCH_ROWS)
