"""Flat arrays that hold a different number of elements for each owner."""

import numpy as np
import polars as pl

from polars_regstat.kernels.jit import Floats, Ints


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
    import pyarrow as pa

    flat = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    ends = pa.Array.from_buffers(pa.int64(), len(offsets), [None, pa.py_buffer(offsets)])
    return pl.Series(values.name, pa.LargeListArray.from_arrays(ends, flat))


def bounds_of(lists: pl.Series) -> Ints:
    """The offsets of a list column's values, once flattened. A null list is empty."""
    sizes = lists.list.len()
    return offsets_of((sizes.fill_null(0) if sizes.has_nulls() else sizes).to_numpy())


def flattened(lists: pl.Series) -> pl.Series:
    return lists.explode(empty_as_null=False, keep_nulls=False)
