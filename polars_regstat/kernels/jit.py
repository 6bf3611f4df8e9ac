"""How kernels are compiled, and how they reach memory by its address."""

import ctypes
import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Pointer = Any  # to doubles or whole numbers, inside a kernel

# 0/0 and its kin are how statistics become undefined, so NumPy is not to warn of them.
quietly = np.errstate(all="ignore")

_Function = TypeVar("_Function", bound=Callable[..., Any])


@cache
def _source_digest() -> str:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()[:16]


def kernel(function: _Function) -> _Function:
    """Compile on first use, and keep the result on disk. NaN and infinity keep their meaning."""
    return cast(_Function, _cached(partial(numba.njit, nogil=True), function))


@cache
def callback_address(function: Callable[..., int | None]) -> int:
    """The address of a function of whole numbers, compiled now for callers in C."""
    result = numba.void if function.__annotations__["return"] is None else numba.int64
    signature = result(*[numba.int64] * function.__code__.co_argcount)
    compiled = _cached(partial(numba.cfunc, signature), function)
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(compiled))  # it may be called as Python shuts down
    return int(compiled.address)


def _cached(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    # Numba checks a cached kernel against its own file alone, and names the cache after the
    # function. With this in the name, a change to any kernel's file compiles all of them again.
    function.__qualname__ += f"_{_source_digest()}"
    try:
        return compiler(cache=True, error_model="numpy")(function)
    except RuntimeError:  # neither the install nor the home folder can hold a cache
        return compiler(error_model="numpy")(function)


def inlined(function: _Function) -> _Function:
    """A part of a kernel, which needs no wrapper for Python. LLVM inlines it sooner than Numba."""
    return cast(_Function, register_jitable(error_model="numpy", forceinline=True)(function))


def pointer_to(element: Any) -> Callable[[Any], Any]:
    """A function for kernels, from an address to a pointer that can be indexed."""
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


def _row_of(_context: Any, array: Any, _index: Any) -> Any:
    if array.layout != "C":  # Numba then reports that there is no such function
        return None
    pointer = numba.types.CPointer(array.dtype)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        parts = context.make_array(array)(context, builder, arguments[0])
        start = builder.ptrtoint(parts.data, context.get_value_type(numba.int64))
        skipped = builder.mul(arguments[1], builder.extract_value(parts.strides, 0))
        return builder.inttoptr(builder.add(start, skipped), context.get_value_type(pointer))

    return pointer(array, numba.int64), generate


address_of = intrinsic(_address_of)
# A pointer to `array[index]`, whose elements then have one index. It compiles and runs quicker.
row_of = intrinsic(_row_of)
floats_at = pointer_to(numba.float64)
ints_at = pointer_to(numba.int64)
