"""Arrow streams, pandas frames and DuckDB relations as sources."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl
import pyarrow as pa
lazy import duckdb

from polars_regstat.errors import ColumnError, SourceError
from polars_regstat.groups.matching import stack
from polars_regstat.model.sql import identifier
from polars_regstat.sources.base import BATCH_ROWS, Source


def to_frame(table: Any, *, ranked: bool = False) -> pl.DataFrame:
    """An Arrow table in Polars. If dictionaries are `ranked`, their order is the levels' order."""
    return pl.DataFrame(
        [to_series(name, table[name], ranked=ranked) for name in table.column_names]
    )


def to_series(name: str, values: Any, *, ranked: bool) -> pl.Series:
    values = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    if isinstance(values.type, pa.Bool8Type):  # this and the next: DuckDB's lossless types
        return (pl.Series(values.combine_chunks().storage) != 0).alias(name)
    if isinstance(values.type, pa.OpaqueType) and values.type.type_name.endswith("hugeint"):
        values = pa.chunked_array([values.combine_chunks().storage.view(pa.decimal128(38, 0))])
    if not (pa.types.is_dictionary(values.type) and (ranked or values.type.ordered)):
        return pl.Series(name, values)
    whole = values.combine_chunks()
    levels = pl.Series(whole.dictionary).cast(pl.String)
    return levels.cast(pl.Enum(levels)).gather(pl.Series(whole.indices)).alias(name)


def regrouped(batches: Iterable[Any], columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """A stream's batches, which may be tiny or huge, as frames of a useful size."""
    held, rows = [], 0
    for batch in batches:
        for start in range(0, batch.num_rows, BATCH_ROWS):
            held.append(batch.select(columns).slice(start, BATCH_ROWS))
            rows += held[-1].num_rows
            if rows >= BATCH_ROWS:
                yield to_frame(pa.Table.from_batches(held))
                held, rows = [], 0
    if held:
        yield to_frame(pa.Table.from_batches(held))


class StreamSource(Source):
    """An object with `__arrow_c_stream__`. A table can be read again, and a reader cannot."""

    def __init__(self, data: Any) -> None:
        self._data, self._reader = data, pa.RecordBatchReader.from_stream(data)
        self._schema = self._reader.schema
        self.names, self.repeatable = self._schema.names, hasattr(data, "__len__")

    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        return to_frame(self._schema.empty_table().select(columns))

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        reader, self._reader = self._reader, None
        if reader is None and not self.repeatable:
            raise SourceError(
                "this needs a second pass over the rows, but the Arrow stream can be read only "
                "once; give the rows again as `data=`"
            )
        return regrouped(reader or pa.RecordBatchReader.from_stream(self._data), columns)

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        parts = list(self.batches(columns)) or [self.empty(columns)]
        return pl.DataFrame([stack([part[name] for part in parts]) for name in columns])


class PandasSource(Source):
    def __init__(self, frame: Any) -> None:
        self._frame, self.height = frame, len(frame)
        self._labels = {str(label): label for label in frame.columns}
        self.names = list(self._labels)

    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        return self.read(columns).clear()  # the type of an object column shows only in its values

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame([self._column(name) for name in columns])

    def _column(self, name: str) -> pl.Series:
        try:
            return to_series(name, pa.array(_plain(self._frame[self._labels[name]])), ranked=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
            raise ColumnError(f"{name!r} does not hold one type of value: {error}") from error

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        yield self.read(columns)


def _plain(column: Any) -> Any:
    """A pandas column without the types that only pandas has."""
    if column.dtype.name.startswith("period"):
        return column.dt.start_time
    if column.dtype.name.startswith("interval"):
        column = column.astype("category")
    if column.dtype.name == "category" and column.cat.categories.dtype.name.startswith(
        ("interval", "period")
    ):
        return column.cat.rename_categories(str)
    return column


class RelationSource(Source):
    def __init__(self, relation: duckdb.DuckDBPyRelation) -> None:
        self._relation, self.names = relation, relation.columns
        types = zip(self.names, relation.types, strict=True)
        # Polars has no type for an interval of months, days and seconds.
        self._intervals = {name for name, dtype in types if dtype.id == "interval"}
        kinds = zip(self.names, relation.types, strict=True)
        self._uuids = {name for name, dtype in kinds if dtype.id == "uuid"}
        self._enums = {
            name: pl.Enum(dict(dtype.children)["values"])  # type: ignore[arg-type]
            for name, dtype in zip(self.names, relation.types, strict=True)
            if dtype.id == "enum"
        }

    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._frame(self._select(columns).limit(0).to_arrow_table())

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._frame(self._select(columns).to_arrow_table())

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        # Closed even if the pass stops early: an open result would block the user's connection.
        with self._select(columns).to_arrow_reader(BATCH_ROWS) as reader:
            yield from map(self._frame, reader)

    def _select(self, columns: Sequence[str]) -> duckdb.DuckDBPyRelation:
        def item(name: str) -> str:
            quoted = identifier(name)
            if name in self._intervals:
                return f"epoch_us({quoted}) AS {quoted}"
            return f"{quoted}::VARCHAR AS {quoted}" if name in self._uuids else quoted

        return self._relation.project(", ".join(map(item, columns)))

    def _frame(self, table: Any) -> pl.DataFrame:
        types = {**self._enums, **dict.fromkeys(self._intervals, pl.Duration("us"))}
        columns = to_frame(table, ranked=True).get_columns()
        return pl.DataFrame([c.cast(types[c.name]) if c.name in types else c for c in columns])
