"""What kernels are written with, as Python sees it.

Kernels are compiled when the package is built. The compiler then puts `compiler/language.py` in
the place of this module, and that gives each name below its meaning.
"""

import ctypes
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, cast

from polars_regstat.kernels.calling import caller_of
from polars_regstat.kernels.signatures import Room

Pointer = Any  # to numbers in memory; it can be indexed


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function that Python can call. Its annotations are its signature.

    It runs without the GIL, and gives a whole number, a Boolean or nothing.
    """
    return cast(Function, wraps(function)(caller_of(function)))


def kernel_with_room[**Parameters, Result](
    function: Callable[Concatenate[Room, Parameters], Result],
) -> Callable[Parameters, Result]:
    """A kernel that needs scratch memory. The calling layer supplies its `Room`, and frees it."""
    return cast(Callable[Parameters, Result], kernel(function))


def callback[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function of whole numbers that C can call, at the address `address_for` gives."""
    return function


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """A compiled function that only compiled code calls."""
    return function


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper that is copied into each of its callers."""
    return function


def compiled_only(*_arguments: Any) -> Any:
    raise TypeError("only compiled code can call this")


def pointer_to(element: type) -> Callable[[int], Pointer]:
    """A function from an address to a pointer to this NumPy type."""
    return compiled_only


def record_at(layout: type[ctypes.Structure]) -> Callable[[int], Any]:
    """A function from an address to the record there, whose fields can be read and set."""
    return compiled_only


def c_function(name: str, gives: str = "word") -> Callable[..., Any]:
    """A C function of pointers and sizes. It gives a `word`, a 32-bit `code` or a `double`."""
    return compiled_only


floats_at: Callable[[int], Pointer] = compiled_only
ints_at: Callable[[int], Pointer] = compiled_only
array_at: Callable[[Pointer, Any], Any] = compiled_only  # an array of a given shape at a pointer
address_of: Callable[[Any], int] = compiled_only  # of an array's first element
record_address: Callable[[Any], int] = compiled_only
# A pointer to `array[index]`, whose elements then have one index. It is quicker than a view.
row_of: Callable[[Any, int], Pointer] = compiled_only
# The address of a constant number of words, which last as long as the function that asks.
stack_words: Callable[[int], int] = compiled_only
# The address of `SHARED_WORDS` words that last as long as the process.
shared_words: Callable[[], int] = compiled_only
call_at: Callable[[int, int], int] = compiled_only  # calls the C function at an address with a word

SHARED_WORDS = 64
