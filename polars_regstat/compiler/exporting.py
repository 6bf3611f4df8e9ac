"""Kernels and callbacks as LLVM modules, each with one function that C can call."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import numba
from llvmlite import binding as llvm

from polars_regstat.compiler import language
from polars_regstat.kernels.signatures import (
    ARRAY,
    BOOLEAN,
    FAILED,
    FLOAT,
    TUPLE,
    Parameter,
    parameters_of,
    symbol_of,
)

# Numba's functions give a status, and put their result and any exception in their first arguments.
_FOR_C = """
declare i32 @"{inner}"(ptr, ptr, {types})
define i64 @{name}({words}) {{
    %result = alloca i64
    %exception = alloca ptr
    %status = call i32 @"{inner}"(ptr %result, ptr %exception, {words})
    %value = load i64, ptr %result
    %succeeded = icmp eq i32 %status, 0
    %given = select i1 %succeeded, i64 %value, i64 {failed}
    ret i64 %given
}}
"""


def kernel_module(function: Callable[..., Any]) -> Any:
    """Its C function takes the address of the words that `kernels/entering.py` writes."""
    names: dict[str, Any] = {}
    arguments = _read(parameters_of(function), count(), names)
    return _module(function, ["words"], arguments, names)


def callback_module(function: Callable[..., Any]) -> Any:
    words = [parameter.name for parameter in parameters_of(function)]
    return _module(function, words, ", ".join(words), {})


def _read(parameters: Sequence[Parameter], places: Iterator[int], names: dict[str, Any]) -> str:
    """The source text that reads these arguments from `words`. What it mentions goes in `names`."""

    def word() -> str:
        return f"ints_at(words)[{next(places)}]"

    def named(value: Any) -> str:
        name = f"name_{len(names)}"
        names[name] = value
        return name

    def argument(parameter: Parameter) -> str:
        if parameter.kind == TUPLE:
            return f"{named(parameter.holds)}({_read(parameter.fields, places, names)})"
        if parameter.kind == ARRAY:
            pointer = f"{named(language.pointer_to(parameter.holds))}({word()})"
            return f"array_at({pointer}, ({''.join(f'{word()}, ' for _ in range(parameter.axes))}))"
        if parameter.kind == FLOAT:
            return f"floats_at(words)[{next(places)}]"
        return f"{word()} != 0" if parameter.kind == BOOLEAN else word()

    return ", ".join(map(argument, parameters))


def _module(
    function: Callable[..., Any], words: list[str], arguments: str, names: dict[str, Any]
) -> Any:
    name, call = symbol_of(function), f"function({arguments})"
    body = f"{call}; return 0" if function.__annotations__["return"] is None else f"return {call}"
    scope = vars(language) | names | {"function": function}
    exec(f"def {name}({', '.join(words)}): {body}", scope)
    signature = numba.int64(*[numba.int64] * len(words))
    without_python = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled = numba.njit(signature, **without_python, **language.OPTIONS)(scope[name])
    module = llvm.parse_assembly(compiled.inspect_llvm(signature.args))
    (inner,) = (f.name for f in module.functions if f"{len(name)}{name}" in f.name)
    typed = ", ".join(f"i64 %word{at}" for at in range(len(words)))
    types = ", ".join("i64" for _ in words)
    wrapper = _FOR_C.format(inner=inner, name=name, words=typed, types=types, failed=FAILED)
    module.link_in(llvm.parse_assembly(wrapper))
    return module
