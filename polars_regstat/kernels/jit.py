"""How kernels are compiled, and how they reach memory by its address."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# 0/0 and its kin are how statistics become undefined, so NumPy is not to warn of them.
quietly = np.errstate(all="ignore")

_Function = TypeVar("_Function", bound=Callable[..., Any])


@cache
def _source_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]


def kernel(function: _Function) -> _Function:
    """Compile on first use, and keep the result on disk. NaN and infinity keep their meaning."""
    # Numba checks a cached kernel against its own file alone, and names the cache after the
    # function. With this in the name, a change to any kernel's file compiles all of them again.
    function.__qualname__ += f"_{_source_digest()}"
    settings = {"nogil": True, "error_model": "numpy"}
    try:
        compiled = numba.njit(function, cache=True, **settings)
    except RuntimeError:  # neither the install nor the home folder can hold a cache
        compiled = numba.njit(function, **settings)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """A part of a kernel, compiled only inside it. That saves compiling, and passing arrays."""
    return cast(_Function, numba.njit(function, inline="always"))


def _pointer_cast(element: Any) -> Callable[[Any], Any]:
    pointer = numba.types.CPointer(element)

    def typed(_context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(pointer))

        return pointer(address), generate

    return cast(Callable[[Any], Any], intrinsic(typed))


def _address_of(_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.ptrtoint(data, context.get_value_type(numba.int64))

    return numba.int64(array), generate


address_of = intrinsic(_address_of)
floats_at = _pointer_cast(numba.float64)
ints_at = _pointer_cast(numba.int64)
