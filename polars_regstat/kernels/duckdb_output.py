"""DuckDB's memory seen from Python: what a callback is handed, and the vectors that it fills."""

import ctypes
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.views import INLINE, text_views


def array_at(address: int, count: int, dtype: type = np.float64) -> NDArray[Any]:
    """Valid only until the callback returns."""
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), dtype)


def write(vector: int, offset: int, values: Any) -> None:
    """Copy an Arrow array of numbers, string views, structs or large lists, from `offset` on."""
    kind, count = values.type, len(values)
    if pa.types.is_struct(kind):
        for at, field in enumerate(values.flatten()):
            write(c.get("vector_get_child", vector, at), offset, field)
    elif pa.types.is_large_list(kind):
        _write_lists(vector, offset, values)
    elif pa.types.is_string_view(kind):
        _write_text(vector, offset, values)
    elif count:
        source = np.frombuffer(values.buffers()[1], np.int64, count, 8 * values.offset)
        _data(vector, offset, count, 1)[:, 0] = source
    if values.null_count:
        _write_validity(vector, offset, values)


def write_blobs(vector: int, offset: int, rows: Floats) -> None:
    """Each row of a contiguous matrix as one BLOB."""
    count, size = len(rows), rows.strides[0]
    words = _data(vector, offset, count, 2)
    words[:, 0] = size | rows.view(np.int64)[:, 0] << 32  # the length, then the first four bytes
    words[:, 1] = _stored(vector, rows.ctypes.data, rows.nbytes) + size * np.arange(count)


def _data(vector: int, offset: int, count: int, each: int) -> Ints:
    start = c.get("vector_get_data_mutable", vector) + 8 * each * offset
    return array_at(start, count * each, np.int64).reshape(count, each)


def _stored(vector: int, address: int, size: int) -> int:
    copy = c.get("arena_allocate", c.get("vector_get_arena", vector), size)
    ctypes.memmove(copy, address, size)
    return copy


def _write_lists(vector: int, offset: int, lists: Any) -> None:
    ends = np.frombuffer(lists.buffers()[1], np.int64, len(lists) + 1, 8 * lists.offset)
    items, child = lists.values[ends[0] : ends[-1]], c.get("vector_get_child", vector, 0)
    held = c.get("vector_get_size", child)
    c.call("vector_set_size", child, held + len(items))
    words = _data(vector, offset, len(lists), 2)
    words[:, 0], words[:, 1] = ends[:-1] - ends[0] + held, np.diff(ends)
    if len(items):
        write(c.get("vector_get_child", vector, 0), held, items)


def _write_text(vector: int, offset: int, text: Any) -> None:
    """A long string's view holds a buffer's number and an offset, where DuckDB has an address."""
    buffers = text.buffers()[2:]
    words = _data(vector, offset, len(text), 2)
    words[:] = text_views(text)
    if text.null_count:
        words[_validity(text) == 0] = 0
    long = np.flatnonzero(words[:, 0] & 0xFFFFFFFF > INLINE)
    if long.size:
        copies = np.array([_stored(vector, b.address, b.size) if b.size else 0 for b in buffers])
        words[long, 1] = copies[words[long, 1] & 0xFFFFFFFF] + (words[long, 1] >> 32)


def _write_validity(vector: int, offset: int, values: Any) -> None:
    first, last = offset // 8, (offset + len(values) + 7) // 8
    mask = array_at(
        c.get("vector_flat_get_validity_mutable", vector) + first, last - first, np.uint8
    )
    bits = np.unpackbits(mask, bitorder="little")
    bits[offset % 8 :][: len(values)] = _validity(values)
    mask[:] = np.packbits(bits, bitorder="little")


def _validity(values: Any) -> NDArray[np.uint8]:
    """1 for each value that is not null. Arrow's own conversion would import pandas."""
    bits = np.unpackbits(np.frombuffer(values.buffers()[0], np.uint8), bitorder="little")
    return bits[values.offset : values.offset + len(values)]
