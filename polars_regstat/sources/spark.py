"""Spark DataFrames: executors reduce and merge, and only states reach the driver."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NoReturn

import numpy as np
import polars as pl
import pyarrow as pa

from polars_regstat import errors
from polars_regstat.model.terms import Model
from polars_regstat.sources.arrow import regrouped, to_frame
from polars_regstat.sources.base import Source, needed
from polars_regstat.states import packing, storage
from polars_regstat.states.merging import merge_stream
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States, take_groups
from polars_regstat.states.values import columns_of

_MESSAGE = "bucket long, states binary"
_BUCKETS = 200  # Spark's own default


class SparkSource(Source):
    repeatable = False

    def __init__(self, frame: Any) -> None:
        self._frame, self.names = frame, frame.columns

    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        return to_frame(self._select(columns).limit(0).toArrow().rename_columns(list(columns)))

    def read(self, columns: Sequence[str]) -> NoReturn:
        raise errors.SourceError(
            "this needs the rows, and a Spark fit brings only states to the driver; if the rows "
            "fit in its memory, give them as `data=spark_df.toArrow()`"
        )

    def batches(self, columns: Sequence[str]) -> NoReturn:
        self.read(columns)

    def reduce(self, model: Model, by: Sequence[str], progress: bool) -> States:
        columns, by = needed(model, by), list(by)
        partitions = self._frame.sparkSession.conf.get("spark.sql.shuffle.partitions")
        buckets = int(partitions) if partitions.isdecimal() else _BUCKETS  # it may be `auto`
        reduce = partial(_reduce_partition, packing.describe(model), by, buckets)
        merged = (
            self._select(columns)
            .mapInArrow(reduce, _MESSAGE)
            .repartition("bucket")
            .mapInArrow(partial(_merge_partition, by), _MESSAGE)
        )
        nothing = Rows.by_keys(model, columns_of(self.empty(columns)), by).fold()
        return merge_stream([nothing, *_opened(merged.toArrow().to_batches())], by)

    def _select(self, columns: Sequence[str]) -> Any:
        """The columns under plain names, because `mapInArrow` misreads a name with a dot."""
        picked = self._frame.select(*("`" + name.replace("`", "``") + "`" for name in columns))
        return picked.toDF(*(f"c{at}" for at in range(len(columns))))


def _reduce_partition(
    description: str, by: list[str], buckets: int, batches: Iterable[Any]
) -> Iterator[Any]:
    """One partition's states, dealt into buckets by key so that equal keys meet."""
    model = packing.described(description)
    columns = needed(model, by)
    frames = regrouped((batch.rename_columns(columns) for batch in batches), columns)
    for states in _merged((Rows.by_keys(model, columns_of(f), by).fold() for f in frames), by):
        keys = states.layout.keys
        bucket = (pl.DataFrame(keys).hash_rows() % buckets).to_numpy() if by else np.zeros(1)
        for number in np.unique(bucket):
            yield _message(int(number), take_groups(states, np.flatnonzero(bucket == number)))


def _merge_partition(by: list[str], messages: Iterable[Any]) -> Iterator[Any]:
    for states in _merged(_opened(messages), by):
        yield _message(0, states)


def _merged(parts: Iterator[States], by: list[str]) -> Iterator[States]:
    """The merged states, or nothing if the partition is empty."""
    for first in parts:
        yield merge_stream(chain([first], parts), by)


def _message(bucket: int, states: States) -> Any:
    return pa.record_batch({"bucket": [bucket], "states": [storage.encode(states)]})


def _opened(messages: Iterable[Any]) -> Iterator[States]:
    for batch in messages:
        for content in batch["states"]:
            yield storage.decode(content.as_py(), "an executor's states")
