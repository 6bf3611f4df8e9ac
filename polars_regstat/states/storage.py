"""States in a Parquet file. The manual's page on scale describes the format."""

from pathlib import Path
from typing import IO

import polars as pl

from polars_regstat.errors import SourceError, refuse_clashes
from polars_regstat.states import packing
from polars_regstat.states.state import States

FORMAT_VERSION = 1
_VERSION, _MODEL = "regstat.format_version", "regstat.model"


def write(states: States, file: Path | IO[bytes]) -> None:
    packed = [packing.pack(s).alias(f"regstat_cells_{at}") for at, s in enumerate(states.split())]
    keys = states.layout.keys
    refuse_clashes((key.name for key in keys), (column.name for column in packed), "save")
    metadata = {_VERSION: str(FORMAT_VERSION), _MODEL: packing.describe(states.model)}
    pl.DataFrame([*keys, *packed]).write_parquet(file, metadata=metadata)


def read(content: bytes, name: str) -> States:
    try:
        metadata = pl.read_parquet_metadata(content)
        _check_version(metadata, name)
        columns = pl.read_parquet(content).get_columns()
        model = packing.described(metadata[_MODEL])
        keys = len(columns) - len(model.formula.responses)
        return packing.unpack(model, columns[:keys], columns[keys:])
    except SourceError:
        raise
    except (
        pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, LookupError, ValueError,
    ) as error:  # fmt: skip
        raise SourceError(
            f"{name} is not a saved fit, or is truncated or damaged ({str(error).splitlines()[0]})"
        ) from error


def _check_version(metadata: dict[str, str], name: str) -> None:
    if _VERSION not in metadata:
        raise SourceError(f"{name} is a Parquet file, but not a fit saved by `Fit.save`")
    if int(metadata[_VERSION]) > FORMAT_VERSION:
        raise SourceError(
            f"{name} has format version {metadata[_VERSION]}, newer than the {FORMAT_VERSION} "
            "that this release reads; upgrade polars_regstat"
        )
