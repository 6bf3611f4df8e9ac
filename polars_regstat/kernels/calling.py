"""The one way to run a kernel from Python."""

import ctypes
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from polars_regstat.kernels import loading
from polars_regstat.kernels.signatures import (
    ARRAY,
    FAILED,
    MAX_STEPS,
    MAX_WORDS,
    REFUSED,
    ROOM,
    TUPLE,
    Parameter,
    Step,
    parameters_of,
    symbol_of,
)

_WORD = ctypes.c_int64
_LETTERS = {"f": b"dd", "i": b"lq", "b": b"??"}  # by NumPy's kind of element


def address_for(function: Callable[..., Any]) -> int:
    """Where a callback's compiled code is."""
    return loading.address(symbol_of(function))


def caller_of(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that runs the compiled kernel. The code is loaded on its first call."""

    @cache
    def prepared() -> tuple[Any, int, Any, int]:
        steps = [step for step, _ in _steps_of(function)]
        return _enter(), address_for(function), (Step * len(steps))(*steps), len(steps)

    def call(*arguments: Any) -> int:
        enter, code, steps, n_steps = prepared()
        result: int = enter(code, steps, n_steps, arguments)
        if result <= REFUSED:
            raise _error(function, result)
        return result

    return call


@cache
def _enter() -> Any:
    prototype = ctypes.PYFUNCTYPE(_WORD, _WORD, ctypes.c_void_p, _WORD, ctypes.py_object)
    return prototype(loading.address("regstat_entering_enter"))


def _steps_of(function: Callable[..., Any]) -> list[tuple[Step, Parameter]]:
    whole = Parameter("the arguments", TUPLE, fields=parameters_of(function))
    steps = list(_walk(whole, number=0, parent=0, position=0))
    words = sum(1 + step.axes for step, _ in steps)
    assert len(steps) <= MAX_STEPS
    assert words <= MAX_WORDS
    return steps


def _walk(
    parameter: Parameter, number: int, parent: int, position: int
) -> Iterator[tuple[Step, Parameter]]:
    """The step that has this `number`, then those of its fields."""
    step = Step(parameter.kind, parent, position, axes=parameter.axes)
    step.size = sum(field.kind != ROOM for field in parameter.fields)
    if parameter.kind == ARRAY:
        step.size = parameter.holds.itemsize
        letters = b"bb" if parameter.holds.char == "b" else _LETTERS[parameter.holds.kind]
        step.letter, step.other_letter = letters
    yield step, parameter
    following, position = number + 1, 0
    for field in parameter.fields:
        own = list(_walk(field, following, number, position))
        yield from own
        following += len(own)
        position += field.kind != ROOM


def _error(function: Callable[..., Any], result: int) -> Exception:
    if result == FAILED:
        return MemoryError(f"the kernel `{function.__name__}` could not get its scratch memory")
    _, parameter = _steps_of(function)[REFUSED - result]
    wanted = "what its annotation says"
    if parameter.kind == ARRAY:
        wanted = f"a C-contiguous array of {parameter.holds} in {parameter.axes} dimensions"
    return TypeError(f"in the kernel `{function.__name__}`, {parameter.name} must be {wanted}")
