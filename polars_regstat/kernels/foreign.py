"""What a kernel needs to call the C functions of DuckDB and Python, and to read their records."""

import ctypes
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic

from polars_regstat.kernels import duckdb_c

_WORD, _CODE = ir.IntType(64), ir.IntType(32)
_STACK_WORDS = 8


def c_function(name: str, *, gives_code: bool = False) -> Callable[..., int]:
    """A C function of pointers and sizes. It gives a pointer, nothing, or a 32-bit code."""
    binding.add_symbol(name, duckdb_c.address(name))

    def typed(_context: Any, *arguments: Any) -> Any:
        words = numba.types.StarArgTuple.from_types([numba.int64] * len(arguments))

        def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            kind = ir.FunctionType(_CODE if gives_code else _WORD, [_WORD] * len(words))
            function = cgutils.get_or_insert_function(builder.module, kind, name)
            result = builder.call(function, cgutils.unpack_tuple(builder, given[0]))
            return builder.zext(result, _WORD) if gives_code else result

        return numba.int64(words), generate

    return cast(Callable[..., int], intrinsic(typed))


def duckdb_function(name: str) -> Callable[..., int]:
    """`duckdb_v2_<name>`, which gives 0 or an error's code."""
    return c_function(f"duckdb_v2_{name}", gives_code=True)


def record_at(layout: type[ctypes.Structure]) -> Callable[[int], Any]:
    """A function from an address to the record there, whose fields can be read and set."""
    record = numba.from_dtype(np.dtype(layout))

    def typed(_context: Any, _address: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            return builder.inttoptr(given[0], context.get_value_type(record))

        return record(numba.int64), generate

    return cast(Callable[[int], Any], intrinsic(typed))


def _record_address(_context: Any, record: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return builder.ptrtoint(given[0], _WORD)

    return numba.int64(record), generate


def _stack_words(_context: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, _given: Any) -> Any:
        with builder.goto_entry_block():
            words = builder.alloca(_WORD, _STACK_WORDS)
        return builder.ptrtoint(words, _WORD)

    return numba.int64(), generate


record_address = intrinsic(_record_address)
stack_words = intrinsic(_stack_words)  # the address of eight words that last as long as the kernel
