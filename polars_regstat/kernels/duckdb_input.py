"""DuckDB's vectors, read as doubles."""

import math

import numpy as np

from polars_regstat.kernels.duckdb_calls import duckdb_function
from polars_regstat.kernels.language import (
    floats_at,
    helper,
    inlined,
    ints_at,
    pointer_to,
)

# How a vector's elements are stored.
INT8, INT16, INT32, INT64, INT128, UINT8, UINT16, UINT32, UINT64, UINT128 = range(10)
FLOAT32, FLOAT64, DAYS, TICKS, INTERVAL = range(10, 15)

_int8, _int16, _int32 = map(pointer_to, (np.int8, np.int16, np.int32))
_uint8, _uint16, _uint32 = map(pointer_to, (np.uint8, np.uint16, np.uint32))
_uint64, _float32 = pointer_to(np.uint64), pointer_to(np.float32)
_get_argument = duckdb_function("aggregate_function_update_get_arg")
_get_view, _flatten = duckdb_function("vector_get_view"), duckdb_function("vector_flatten")


@inlined
def view_of(info: int, error: int, index: int, view: int) -> bool:
    """Fill `view` with an argument's data, validity and selection. False sets the `error`."""
    if _get_argument(info, index, view, error):
        return False
    vector = ints_at(view)[0]
    if _get_view(vector, view, 0) == 0:
        return True
    _flatten(vector, error)  # a compressed vector has no view
    return _get_view(vector, view, error) == 0


@inlined
def _element(data: int, at: int, kind: int) -> float:
    if kind == INT64:
        return float(ints_at(data)[at])
    if kind == INT32:
        return float(_int32(data)[at])
    if kind == FLOAT32:
        return float(_float32(data)[at])
    if kind == DAYS:
        days = _int32(data)[at]
        return float(days) if abs(days) < 2**31 - 1 else math.inf
    if kind == TICKS:
        ticks = ints_at(data)[at]
        return float(ticks) if abs(ticks) < 2**63 - 1 else math.inf
    if kind == INTERVAL:  # months, days and microseconds; DuckDB's month has 30 days
        days = 30.0 * _int32(data)[4 * at] + _int32(data)[4 * at + 1]
        return float(days * 86_400e6 + ints_at(data)[2 * at + 1])
    if kind == INT128:
        low, high = ints_at(data)[2 * at], ints_at(data)[2 * at + 1]
        return float((float(high) + (low < 0)) * 2.0**64 + low)  # exact for small negatives too
    if kind == UINT128:
        return float(_uint64(data)[2 * at + 1]) * 2.0**64 + float(_uint64(data)[2 * at])
    if kind == INT8:
        return float(_int8(data)[at])
    if kind == INT16:
        return float(_int16(data)[at])
    if kind == UINT8:
        return float(_uint8(data)[at])
    if kind == UINT16:
        return float(_uint16(data)[at])
    return float(_uint32(data)[at]) if kind == UINT32 else float(_uint64(data)[at])


@helper
def read_vector(view: int, kind: int, divisor: float, rows: int, out: int, stride: int) -> None:
    """Write a view's values at the address `out`, `stride` doubles apart. NULL becomes NaN."""
    data, validity, selection = ints_at(view)[0], ints_at(view)[1], ints_at(view)[2]
    values = floats_at(out)
    if kind == FLOAT64 and validity == 0 and selection == 0:
        for i in range(rows):
            values[i * stride] = floats_at(data)[i]
        return
    for i in range(rows):
        at = int(np.int64(_uint32(selection)[i])) if selection else i
        if validity and not ints_at(validity)[at >> 6] >> (at & 63) & 1:
            values[i * stride] = math.nan
        elif kind == FLOAT64:
            values[i * stride] = floats_at(data)[at]
        else:
            values[i * stride] = _element(data, at, kind) / divisor
