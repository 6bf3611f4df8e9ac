"""The source for whatever the user passes as data."""

from typing import Any

import polars as pl

from polars_regstat.errors import SourceError
from polars_regstat.kernels.threads import refuse_if_forked
from polars_regstat.sources.base import Source
from polars_regstat.sources.frames import FrameSource, ScanSource
lazy from polars_regstat.sources import arrow, spark


def source_of(data: Any) -> Source:
    refuse_if_forked()
    if isinstance(data, Source):
        return data
    if isinstance(data, pl.DataFrame):
        return FrameSource(data)
    if isinstance(data, pl.LazyFrame):
        return ScanSource(data)
    # Going by class name spares importing libraries that the user does not have.
    kinds = {(kind.__module__.split(".")[0], kind.__name__) for kind in type(data).__mro__}
    if ("pandas", "DataFrame") in kinds:
        return arrow.PandasSource(data)
    if ("pyspark", "DataFrame") in kinds:
        return spark.SparkSource(data)
    if any(name == "DuckDBPyRelation" for _, name in kinds):
        return arrow.RelationSource(data)
    if hasattr(data, "__arrow_c_stream__"):
        return arrow.StreamSource(data)
    raise SourceError(
        "`data` must be a Polars, pandas or Spark frame, a DuckDB relation or an Arrow stream, "
        f"got {type(data).__name__}; for a file, use pl.scan_parquet or pl.scan_csv"
    )


def in_memory(data: Any) -> pl.DataFrame:
    """All of `data`, in memory."""
    source = source_of(data)
    return source.read(source.names)
