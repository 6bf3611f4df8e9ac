"""How kernels are compiled, and how they reach columns that Polars owns."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiler(**settings: object) -> Callable[[_Function], _Function]:
    def compile_lazily(function: _Function) -> _Function:
        try:
            compiled = numba.njit(function, cache=True, error_model="numpy", **settings)
        except RuntimeError:  # neither the install nor the home folder can hold a cache
            compiled = numba.njit(function, error_model="numpy", **settings)
        return cast(_Function, compiled)

    return compile_lazily


kernel = _compiler(nogil=True)
# Sums may be regrouped and fused, so that they vectorise. NaN and infinity keep their meaning.
summing_kernel = _compiler(nogil=True, fastmath={"reassoc", "contract"})


def addresses_of(columns: Sequence[Floats | None]) -> Ints:
    """Where contiguous columns start, or 0 for None. The caller keeps the columns alive.

    A tuple of arrays would compile again for each length; addresses keep one signature.
    """
    return np.array([0 if c is None else c.ctypes.data for c in columns], dtype=np.int64)


def _pointer_cast(element: Any) -> Callable[[Any], Any]:
    pointer = numba.types.CPointer(element)

    def typed(_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(pointer))

        return pointer(address), generate

    return cast(Callable[[Any], Any], intrinsic(typed))


floats_at = _pointer_cast(numba.float64)
ints_at = _pointer_cast(numba.int64)
