"""Any number of equally long arrays, as one argument of a kernel: their addresses."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from polars_regstat.kernels.arrays import Ints


class _Places(NamedTuple):
    starts: Ints  # each column's address, or 0 where there is none
    stride: int  # in elements, between a column's values


class Columns(_Places):
    """Holds its arrays for as long as a kernel can reach them, and has checked their type."""

    _arrays: Sequence[NDArray[Any] | None]

    @classmethod
    def of(cls, arrays: Sequence[NDArray[Any] | None], dtype: type = np.float64) -> Columns:
        """Columns with a stride of 1. One that has another is copied."""
        given = [array for array in arrays if array is not None]
        for array in given:
            if array.dtype != dtype or array.shape != (len(given[0]),):
                raise TypeError(
                    f"a kernel needs {len(given[0])} values of {np.dtype(dtype)} in each column, "
                    f"got {array.shape} of {array.dtype}"
                )
        return cls._holding([None if a is None else np.ascontiguousarray(a) for a in arrays], 1)

    @classmethod
    def of_pairs(cls, pairs: Ints) -> Columns:
        """One column whose values are two words each."""
        return cls._holding([np.ascontiguousarray(pairs, np.int64).reshape(-1, 2)], 2)

    @classmethod
    def _holding(cls, arrays: Sequence[NDArray[Any] | None], stride: int) -> Columns:
        starts = [0 if array is None else array.ctypes.data for array in arrays]
        columns = cls(np.array(starts, dtype=np.int64), stride)
        columns._arrays = arrays
        return columns
