"""Which column types are numbers and which are factors."""

import polars as pl

from polars_regstat.errors import ColumnError

_TICKS_PER_DAY = {"ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
_CALENDAR_DAYS = 95_000_000  # from 1970; Polars can write no date that is further off


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical | pl.Enum)


def is_factor(dtype: pl.DataType) -> bool:
    return is_text(dtype) or isinstance(dtype, pl.Boolean)


def is_pattern(name: str) -> bool:
    """Whether Polars reads this name as a pattern for other names."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


def usable(column: pl.Series) -> pl.Series:
    """The column under a name that is not a pattern, which would break a Series' methods."""
    return column.alias(f"`{column.name}`") if is_pattern(column.name) else column


def ticks_per_unit(dtype: pl.DataType) -> float:
    """What a column cast to Float64 is divided by, so that time counts in days."""
    if isinstance(dtype, pl.Datetime | pl.Duration):
        return _TICKS_PER_DAY[dtype.time_unit]
    return _TICKS_PER_DAY["ns"] if isinstance(dtype, pl.Time) else 1.0


def last_tick(dtype: pl.DataType) -> int:
    """The furthest date or datetime from 1970 that is finite. DuckDB's `infinity` is past it."""
    return min(int(_CALENDAR_DAYS * ticks_per_unit(dtype)), 2**63 - 2**12)


def require_number(name: str, dtype: pl.DataType, role: str) -> None:
    """Raise unless the column can be read as a number. Booleans count as 0 and 1."""
    if not (dtype.is_numeric() or dtype.is_temporal() or isinstance(dtype, pl.Boolean | pl.Null)):
        kind = "text" if is_text(dtype) else f"of type {dtype}"
        raise ColumnError(f"{role} must be numeric, but {name!r} is {kind}; cast it to a number")


def kind_of(dtype: pl.DataType) -> str | None:
    """What a numeric column measures: a number, a date or a time. None if its type is silent."""
    if isinstance(dtype, pl.Datetime):
        return "datetime" if dtype.time_zone is None else "zoned datetime"
    kinds = {pl.Date: "date", pl.Time: "time of day", pl.Duration: "duration", pl.Null: None}
    return kinds.get(dtype.base_type(), "number")
