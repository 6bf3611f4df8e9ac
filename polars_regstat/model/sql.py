"""Names, text and types, written as SQL."""

import polars as pl

from polars_regstat.errors import RegstatError

_TYPES = {pl.Int64: "BIGINT", pl.Float64: "DOUBLE", pl.String: "VARCHAR", pl.Binary: "BLOB"}


def identifier(name: str) -> str:
    return _quoted(name, '"')


def literal(text: str) -> str:
    return _quoted(text, "'")


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise RegstatError(f"SQL cannot hold the NUL character in {text!r}")
    return quote + text.replace(quote, quote * 2) + quote


def type_name(dtype: object) -> str:
    """The type of one of our own columns."""
    if isinstance(dtype, pl.List):
        return f"{type_name(dtype.inner)}[]"
    if isinstance(dtype, pl.Array):
        return f"{type_name(dtype.inner)}[{dtype.size}]"
    if isinstance(dtype, pl.Struct):
        fields = (f"{identifier(field.name)} {type_name(field.dtype)}" for field in dtype.fields)
        return f"STRUCT({', '.join(fields)})"
    return next(name for kind, name in _TYPES.items() if dtype == kind)
