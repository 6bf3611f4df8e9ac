"""Keys and levels from different places, brought to one type and matched."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError
from polars_regstat.groups.numbering import number_rows
from polars_regstat.kernels.arrays import Ints
from polars_regstat.model import dtypes

_FINEST_FIRST = ("ns", "us", "ms")


def stack(columns: Sequence[pl.Series]) -> pl.Series:
    """Columns end to end, in a type that holds all their values as they are."""
    return _stacked([dtypes.usable(column) for column in columns]).alias(columns[0].name)


def _stacked(columns: Sequence[pl.Series]) -> pl.Series:
    types = [column.dtype for column in columns if column.null_count() < len(column)]
    types = types or [columns[0].dtype]
    common = types[0]
    if all(isinstance(dtype, pl.Enum) for dtype in types):
        names = [dtype.categories for dtype in types if isinstance(dtype, pl.Enum)]
        common = pl.Enum(pl.concat(names).unique(maintain_order=True))
    elif all(dtypes.is_text(dtype) for dtype in types):
        common = _common_text(columns, types)
    elif any(dtype != common for dtype in types):
        common = _common_number(columns[0].name, types)
        columns = [_exactly(column, common) for column in columns]
    if dtypes.is_text(common):
        columns = [c if c.dtype == common else c.cast(pl.String) for c in columns]
    return pl.concat([column.cast(common) for column in columns], rechunk=True)


def match(known: Sequence[pl.Series], size: int, new: Sequence[pl.Series], height: int) -> Ints:
    """For each of `height` rows of `new`, the equal one among `size` distinct `known`, or -1."""
    if size == height and all(
        a.equals(b, check_dtypes=True) for a, b in zip(known, new, strict=True)
    ):
        return np.arange(size)
    both = [stack(pair) for pair in zip(known, new, strict=True)]
    numbers, examples = number_rows(both, size + height)
    position = np.full(len(examples), -1)
    position[numbers[:size]] = np.arange(size)
    return position[numbers[size:]]


def _common_text(columns: Sequence[pl.Series], types: Sequence[pl.DataType]) -> pl.DataType:
    """The type for text from several columns. An Enum puts new values after its own."""
    ordered = next((dtype for dtype in types if isinstance(dtype, pl.Enum)), None)
    if ordered is None:
        return types[0] if all(dtype == types[0] for dtype in types) else pl.String()
    seen = pl.concat([column.cast(pl.String) for column in columns]).drop_nulls().unique().sort()
    return pl.Enum(pl.concat([ordered.categories, seen]).unique(maintain_order=True))


def _common_number(name: str, types: Sequence[pl.DataType]) -> pl.DataType:
    first = types[0]
    if all(dtype.is_numeric() for dtype in types):
        empty = [pl.DataFrame(schema={"value": dtype}) for dtype in types]
        return pl.concat(empty, how="vertical_relaxed").dtypes[0]
    kinds = [dtypes.kind_of(dtype) for dtype in types]
    if len(set(kinds)) == 1 and isinstance(first, pl.Datetime | pl.Duration):
        units = [dtype.time_unit for dtype in types if isinstance(dtype, pl.Datetime | pl.Duration)]
        unit = min(units, key=_FINEST_FIRST.index)
        return (
            pl.Datetime(unit, first.time_zone)
            if isinstance(first, pl.Datetime)
            else pl.Duration(unit)
        )
    other = next(dtype for dtype in types if dtype != first)
    raise ColumnError(f"{name!r} is {first} on one side and {other} on the other; cast one")


def _exactly(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Raise if converting would change a value, and so part or pool groups that it should not."""
    if column.dtype == dtype or column.null_count() == len(column):
        return column
    converted = column.cast(dtype, strict=False)
    same = converted.cast(column.dtype, strict=False).eq_missing(column)
    if column.dtype.is_float():  # a Float32's 0.1 widens to another number than a Float64's 0.1
        same &= column.cast(pl.String).cast(dtype, strict=False).eq_missing(converted)
    if not same.all():
        value = column.filter(~same).cast(pl.String)[0]
        raise ColumnError(
            f"{column.name!r} is {column.dtype} on one side, and its value {value} is not exact "
            f"as the {dtype} that both sides need; cast them to one type first"
        )
    return converted
