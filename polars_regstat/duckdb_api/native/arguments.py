"""The arguments of one call of an aggregate, as DuckDB has typed them."""

import re
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import polars as pl

from polars_regstat.errors import ColumnError, RegstatError
from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels import duckdb_input as db
from polars_regstat.model.dtypes import ticks_per_unit

_NULL, _UNKNOWN = 1, 2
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
        """Whether it is a bare NULL, which a macro passes for a parameter that was left out."""
        return isinstance(self.dtype, pl.Null)

    def number(self, role: str) -> Argument:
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

    def others(self, *names: str) -> list[str]:
        """The options that the call gives, apart from these."""
        return [name for name in self._named if name not in names and self.column(name)]

    def has(self, name: str) -> bool:
        """Whether the call has this option, even as NULL."""
        return name in self._named

    def fields(self, name: str, count: int) -> list[str]:
        """The names of the first fields of an option that is a struct."""
        with self._type(self._named[name].place) as kind:
            return [self._parameter(kind, at)[0] for at in range(count)]

    def column(self, name: str) -> Argument | None:
        argument = self._named.get(name)
        return None if argument is None or argument.absent else argument

    def constant(self, name: str, default: Any) -> Any:
        if (argument := self.column(name)) is None:
            return default
        try:
            value = c.get("function_bind_get_arg_value", self._info, argument.place)
        except c.CallError as error:
            if error.code == c.UNRESOLVED_PARAMETER:
                raise
            raise RegstatError(f"`{name}` must be a constant") from None
        with c.owned("value", value):
            if c.get("value_is_null", value):
                return default
            text = c.printed("value_to_string", value)
        if isinstance(argument.dtype, pl.Boolean):
            return text == "true"
        if argument.dtype.is_integer():
            return int(text)
        return float(text) if argument.dtype.is_numeric() else text

    def _argument(self, place: int) -> Argument:
        with self._type(place) as kind:
            number = c.get("logical_type_get_id", kind)
            if number == _UNKNOWN:  # a `?` of a statement that is being prepared
                raise c.CallError("binding", c.UNRESOLVED_PARAMETER)
            text = c.printed("logical_type_to_text", kind)
            if number == _DECIMAL:
                digits, scale = (int(self._parameter(kind, at)[1]) for at in range(2))
                storage = next(element for most, element in _DECIMAL_STORAGE if digits <= most)
                return Argument(place, text, storage, 10.0**scale, pl.Float64())
        element, dtype = _TYPES.get(number, (None, pl.Binary()))
        divisor = _OTHER_TICKS.get(number, ticks_per_unit(dtype))
        return Argument(place, re.sub(r"\(.*", "", text), element, divisor, dtype)

    def _type(self, place: int) -> AbstractContextManager[int]:
        return c.owned("logical_type", c.get("function_bind_get_arg_type", self._info, place))

    def _parameter(self, kind: int, at: int) -> tuple[str, str]:
        """The name and the value of one of a type's parameters."""
        name, value = c.parameter(kind, at)
        with c.owned("value", value):
            return name, c.printed("value_to_string", value)
