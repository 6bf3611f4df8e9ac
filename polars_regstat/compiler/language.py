"""What the names in `kernels/language.py` mean to Numba. That module describes each of them."""

import ctypes
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.extending import intrinsic, register_jitable

from polars_regstat.kernels.language import SHARED_WORDS, Pointer

__all__ = ["SHARED_WORDS", "Pointer"]

OPTIONS = {"error_model": "numpy"}  # NaN and infinity keep their meaning
SHARED_SYMBOL = "regstat_shared_words"
WORD = ir.IntType(64)
_RESULTS = {"word": WORD, "code": ir.IntType(32), "double": ir.DoubleType()}

kernels: list[Callable[..., Any]] = []
callbacks: list[Callable[..., Any]] = []

helper = register_jitable(**OPTIONS)
inlined = register_jitable(**OPTIONS, forceinline=True)
array_at = numba.carray


def kernel(function: Callable[..., Any]) -> Any:
    kernels.append(function)
    return helper(function)


kernel_with_room = kernel


def callback(function: Callable[..., Any]) -> Any:
    callbacks.append(function)
    return helper(function)


def _cast_to(kind: Any) -> Any:
    """An intrinsic that takes an address for a value of this type."""

    def typed(_context: Any, _address: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            return builder.inttoptr(given[0], context.get_value_type(kind))

        return kind(numba.int64), generate

    return intrinsic(typed)


def pointer_to(element: type) -> Any:
    return _cast_to(numba.types.CPointer(numba.from_dtype(np.dtype(element))))


def record_at(layout: type[ctypes.Structure]) -> Any:
    return _cast_to(numba.from_dtype(np.dtype(layout)))


def c_function(name: str, gives: str = "word") -> Any:
    binding.add_symbol(name, 1)  # the build loads the code, but never runs it

    def typed(_context: Any, *arguments: Any) -> Any:
        words = numba.types.StarArgTuple.from_types([numba.int64] * len(arguments))

        def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            kind = ir.FunctionType(_RESULTS[gives], [WORD] * len(words))
            function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
            values = [builder.extract_value(given[0], at) for at in range(len(words))]
            result = builder.call(function, values)
            return builder.zext(result, WORD) if gives == "code" else result

        return (numba.float64 if gives == "double" else numba.int64)(words), generate

    return intrinsic(typed)


def _address_of(_context: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return builder.ptrtoint(context.make_array(array)(context, builder, given[0]).data, WORD)

    return numba.int64(array), generate


def _record_address(_context: Any, record: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return builder.ptrtoint(given[0], WORD)

    return numba.int64(record), generate


def _row_of(_context: Any, array: Any, _index: Any) -> Any:
    if array.layout != "C":  # Numba then reports that there is no such function
        return None
    pointer = numba.types.CPointer(array.dtype)

    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        parts = context.make_array(array)(context, builder, given[0])
        skipped = builder.mul(given[1], builder.extract_value(parts.strides, 0))
        start = builder.add(builder.ptrtoint(parts.data, WORD), skipped)
        return builder.inttoptr(start, context.get_value_type(pointer))

    return pointer(array, numba.int64), generate


def _stack_words(_context: Any, count: Any) -> Any:
    if not isinstance(count, numba.types.IntegerLiteral):
        return None

    def generate(_context: Any, builder: Any, _signature: Any, _given: Any) -> Any:
        with builder.goto_entry_block():
            words = builder.alloca(WORD, count.literal_value)
        return builder.ptrtoint(words, WORD)

    return numba.int64(count), generate


def _shared_words(_context: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, _given: Any) -> Any:
        words = builder.module.globals.get(SHARED_SYMBOL)
        if words is None:
            kind = ir.ArrayType(WORD, SHARED_WORDS)
            words = ir.GlobalVariable(builder.module, kind, SHARED_SYMBOL)
            words.linkage, words.initializer = "weak", ir.Constant(kind, None)
        return builder.ptrtoint(words, WORD)

    return numba.int64(), generate


def _call_at(_context: Any, _address: Any, _word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        function = builder.inttoptr(given[0], ir.FunctionType(WORD, [WORD]).as_pointer())
        return builder.call(function, [given[1]])

    return numba.int64(numba.int64, numba.int64), generate


floats_at, ints_at = pointer_to(np.float64), pointer_to(np.int64)
address_of, record_address = intrinsic(_address_of), intrinsic(_record_address)
row_of, call_at = intrinsic(_row_of), intrinsic(_call_at)
stack_words, shared_words = intrinsic(prefer_literal=True)(_stack_words), intrinsic(_shared_words)
