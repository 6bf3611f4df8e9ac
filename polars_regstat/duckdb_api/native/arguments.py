"""The arguments of one call of an aggregate, as DuckDB has typed them."""

import re
from typing import Any, NamedTuple

import polars as pl

from polars_regstat.errors import ColumnError, RegstatError, suggest
from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels import duckdb_input as db
from polars_regstat.model.dtypes import ticks_per_unit

_NULL = 1
_DECIMAL = 21
# By DuckDB's type id: how the values are stored, and the type that Polars would give them.
_TYPES: dict[int, tuple[int | None, pl.DataType]] = {
    _NULL: (db.INT32, pl.Null()),
    10: (db.UINT8, pl.Boolean()),
    11: (db.INT8, pl.Int8()),
    12: (db.INT16, pl.Int16()),
    13: (db.INT32, pl.Int32()),
    14: (db.INT64, pl.Int64()),
    15: (db.DAYS, pl.Date()),
    16: (db.INT64, pl.Time()),
    17: (db.TICKS, pl.Datetime("ms")),
    18: (db.TICKS, pl.Datetime("ms")),
    19: (db.TICKS, pl.Datetime("us")),
    20: (db.TICKS, pl.Datetime("ns")),
    22: (db.FLOAT32, pl.Float32()),
    23: (db.FLOAT64, pl.Float64()),
    25: (None, pl.String()),
    27: (db.INTERVAL, pl.Duration("us")),
    28: (db.UINT8, pl.UInt8()),
    29: (db.UINT16, pl.UInt16()),
    30: (db.UINT32, pl.UInt32()),
    31: (db.UINT64, pl.UInt64()),
    32: (db.TICKS, pl.Datetime("us", "UTC")),
    33: (db.TICKS, pl.Datetime("ns", "UTC")),
    35: (db.INT64, pl.Time()),
    49: (db.UINT128, pl.Int128()),
    50: (db.INT128, pl.Int128()),
    104: (None, pl.String()),  # ENUM
}
_OTHER_TICKS = {16: 86_400e6, 17: 86_400.0}  # in a day, where Polars has another unit
_DECIMAL_STORAGE = ((4, db.INT16), (9, db.INT32), (18, db.INT64), (38, db.INT128))


class Argument(NamedTuple):
    place: int
    sql_type: str
    element: int | None  # None if it is no number
    divisor: float
    dtype: pl.DataType

    @property
    def absent(self) -> bool:
        """A bare NULL, which is what a macro passes for a parameter that was left out."""
        return isinstance(self.dtype, pl.Null)

    def number(self, role: str) -> "Argument":
        if self.element is None:
            raise ColumnError(
                f"this needs a number, but {role} is {self.sql_type}; cast it or, for a factor, "
                "use a formula in a regstat_*_by macro"
            )
        return self


class Arguments:
    def __init__(self, info: int) -> None:
        self._info = info
        positional, named = c.argument_counts(info)
        self.positional = [self._argument(at) for at in range(positional)]
        places = range(positional, positional + named)
        given = {c.get_text("function_bind_get_arg_name", info, at).lower(): at for at in places}
        self._named = {name: self._argument(at) for name, at in given.items()}

    def allow(self, function: str, *names: str) -> None:
        for name in self._named.keys() - set(names):
            raise RegstatError(f"`{function}` has no option {name!r}; {suggest(name, list(names))}")

    def column(self, name: str) -> Argument | None:
        argument = self._named.get(name)
        return None if argument is None or argument.absent else argument

    def constant(self, name: str, default: Any) -> Any:
        if (argument := self.column(name)) is None:
            return default
        try:
            value = c.get("function_bind_get_arg_value", self._info, argument.place)
        except RuntimeError:
            raise RegstatError(f"`{name}` must be a constant") from None
        with c.owned("value", value):
            text = c.printed("value_to_string", value)
        if isinstance(argument.dtype, pl.Boolean):
            return text == "true"
        if argument.dtype.is_integer():
            return int(text)
        return float(text) if argument.dtype.is_numeric() else text

    def _argument(self, place: int) -> Argument:
        with c.owned(
            "logical_type", c.get("function_bind_get_arg_type", self._info, place)
        ) as kind:
            number = c.get("logical_type_get_id", kind)
            text = c.printed("logical_type_to_text", kind)
            if number == _DECIMAL:
                digits, scale = (self._parameter(kind, at) for at in range(2))
                storage = next(element for most, element in _DECIMAL_STORAGE if digits <= most)
                return Argument(place, text, storage, 10.0**scale, pl.Float64())
        element, dtype = _TYPES.get(number, (None, pl.Binary()))
        divisor = _OTHER_TICKS.get(number, ticks_per_unit(dtype))
        return Argument(place, re.sub(r"\(.*", "", text), element, divisor, dtype)

    def _parameter(self, kind: int, at: int) -> int:
        with c.owned("value", c.get("logical_type_get_param", kind, at, c.unused_text())) as value:
            return int(c.printed("value_to_string", value))
