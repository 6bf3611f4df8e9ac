"""Flat arrays that hold a different number of elements for each owner."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from polars_regstat.kernels.arrays import Bools, Floats, Ints


def offsets_of(sizes: Ints) -> Ints:
    offsets = np.zeros(len(sizes) + 1, dtype=np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def sizes_of(offsets: Ints) -> Ints:
    return offsets[1:] - offsets[:-1]


def owners(sizes: Ints) -> Ints:
    return np.arange(len(sizes)).repeat(sizes)


def expand(sizes: Ints) -> tuple[Ints, Ints]:
    """Each element's owner, and its position within that owner."""
    owner = owners(sizes)
    return owner, np.arange(len(owner)) - offsets_of(sizes)[owner]


def pairs(sizes: Ints) -> tuple[Ints, Ints]:
    """Each element with each later one of its owner."""
    owner, position = expand(sizes)
    first, gap = expand(sizes[owner] - 1 - position)
    return first, first + gap + 1


def present(owners: Ints, size: int) -> Bools:
    """For each of `size` owners, whether it is among these."""
    found = np.zeros(size, dtype=bool)
    found[owners] = True
    return found


def sums(values: Floats, offsets: Ints) -> Floats:
    """The total of each owner's elements; 0 if it has none."""
    return _reduce(np.add, values, offsets, 0.0)


def maxima(values: Floats, offsets: Ints) -> Floats:
    """The largest of each owner's elements that is not NaN; NaN if there is none."""
    return _reduce(np.fmax, values, offsets, np.nan)


def _reduce(operation: np.ufunc, values: Floats, offsets: Ints, empty: float) -> Floats:
    filled = offsets[1:] > offsets[:-1]
    if len(values) == len(filled) and filled.all():
        return values
    out = np.full((len(filled), *values.shape[1:]), empty)
    out[filled] = operation.reduceat(values, offsets[:-1][filled])
    return out


def as_lists(values: pl.Series, offsets: Ints) -> pl.Series:
    flat = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    ends = pa.Array.from_buffers(pa.int64(), len(offsets), [None, pa.py_buffer(offsets)])
    return pl.Series(values.name, pa.LargeListArray.from_arrays(ends, flat))


def opened(lists: Any) -> tuple[Ints, Any]:
    """An Arrow list array's offsets, counted from 0, and the values that they span."""
    kind = np.int64 if pa.types.is_large_list(lists.type) else np.int32
    ends = np.frombuffer(lists.buffers()[1], kind, lists.offset + len(lists) + 1)[lists.offset :]
    return np.subtract(ends, ends[0], dtype=np.int64), lists.values[ends[0] : ends[-1]]
