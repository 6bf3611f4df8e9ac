"""States in a Parquet file. The manual's page on scale describes the format."""

import hashlib
import io
from pathlib import Path

import polars as pl

from polars_regstat import files
from polars_regstat.errors import RegstatError, SourceError, refuse_clashes
from polars_regstat.states import packing
from polars_regstat.states.state import States

_VERSION, _MODEL, _CHECKSUM = "regstat.format_version", "regstat.model", "regstat.sha256"
_BLANK = "x" * 64  # stands in the checksum's place while the file's bytes are summed
_UNREADABLE = (
    pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, LookupError, ValueError,
)  # fmt: skip


def save(states: States, path: files.PathLike) -> None:
    """Write atomically. Only a saved fit is replaced: any other file may be the fit's own data."""
    target = files.writable(path)
    if target.exists() and target.stat().st_size and not _is_saved_fit(target):
        raise RegstatError(
            f"{str(path)!r} exists and is not a saved fit, so `save` leaves it alone; choose "
            "another name, or delete it first"
        )
    with files.replacing(target) as draft:
        draft.write_bytes(encode(states))


def encode(states: States) -> bytes:
    packed = [packing.pack(s).alias(f"regstat_cells_{at}") for at, s in enumerate(states.split())]
    keys = states.layout.keys
    refuse_clashes((key.name for key in keys), (column.name for column in packed), "save")
    metadata = {
        _VERSION: str(packing.version_of(states.model)),
        _MODEL: packing.describe(states.model),
        _CHECKSUM: _BLANK,
    }
    file = io.BytesIO()
    pl.DataFrame([*keys, *packed]).write_parquet(file, metadata=metadata)
    content = file.getvalue()
    return _with_checksum(content, _BLANK, hashlib.sha256(content).hexdigest())


def decode(content: bytes, name: str) -> States:
    try:
        metadata = pl.read_parquet_metadata(content)
        if _version(metadata, name) > 1 or _CHECKSUM in metadata:
            stated = metadata[_CHECKSUM]
            if hashlib.sha256(_with_checksum(content, stated, _BLANK)).hexdigest() != stated:
                raise ValueError("its checksum does not match")
        columns = pl.read_parquet(content).get_columns()
        model = packing.described(metadata[_MODEL])
        keys = len(columns) - len(model.formula.responses)
        return packing.unpack(model, columns[:keys], columns[keys:])
    except RegstatError:
        raise
    except _UNREADABLE as error:
        raise SourceError(
            f"{name} is not a saved fit, or is truncated or damaged ({str(error).splitlines()[0]})"
        ) from error


def _with_checksum(content: bytes, old: str, new: str) -> bytes:
    before, _, after = content.rpartition(old.encode())
    return before + new.encode() + after


def _version(metadata: dict[str, str], name: str) -> int:
    if _VERSION not in metadata:
        raise SourceError(f"{name} is a Parquet file, but not a fit saved by `Fit.save`")
    version = int(metadata[_VERSION])
    packing.require_known(version, name)
    return version


def _is_saved_fit(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _VERSION in pl.read_parquet_metadata(file)
    except _UNREADABLE:
        return False
