"""A kernel's signature, read from its annotations. The compiler and the caller both follow it."""

import ctypes
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple, NewType, get_args, get_origin

import numpy as np

Room = NewType("Room", int)  # what `scratch.py` takes memory from

WHOLE, FLOAT, BOOLEAN, ARRAY, TUPLE, ROOM = range(6)  # the kinds of parameter
_SCALARS = {int: WHOLE, float: FLOAT, bool: BOOLEAN, Room: ROOM}
MAX_STEPS, MAX_WORDS = 96, 512
# What a call gives in place of a result. A refusal is `REFUSED` less the number of its step.
FAILED, REFUSED = -(2**63), -(2**62)


class Step(ctypes.Structure):
    """How to read one parameter, or one field of a tuple. Step 0 stands for all the arguments."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            "kind",
            "parent",  # the step of the tuple that holds it
            "position",  # in that tuple
            "size",  # a tuple's length, or the bytes in an array's element
            "axes",
            "letter",  # an array's format, as in Python's `struct`
            "other_letter",  # the same type may have two
        )
    )


class Parameter(NamedTuple):
    name: str
    kind: int
    holds: Any = None  # an array's type of element, or a tuple's class
    axes: int = 0
    fields: tuple[Parameter, ...] = ()


def parameters_of(function: Callable[..., Any]) -> tuple[Parameter, ...]:
    annotations = function.__annotations__.items()
    return tuple(_parameter(name, hint) for name, hint in annotations if name != "return")


def symbol_of(function: Callable[..., Any]) -> str:
    """The name of a kernel or a callback in the compiled code."""
    return f"regstat_{function.__module__.rpartition('.')[2]}_{function.__name__}"


def _parameter(name: str, hint: Any) -> Parameter:
    if hint in _SCALARS:
        return Parameter(name, _SCALARS[hint])
    if hasattr(hint, "_fields"):
        hints = next(c.__annotations__ for c in hint.mro() if "_fields" in vars(c))
        fields = tuple(_parameter(f"{name}.{field}", hints[field]) for field in hint._fields)
        return Parameter(name, TUPLE, hint, fields=fields)
    array, axes = get_args(hint) if get_origin(hint) is Annotated else (hint, 1)
    if not get_args(array):
        raise TypeError(f"a kernel cannot take `{name}`, whose type is {hint}")
    element = get_args(array)[-1]
    element = get_args(element)[0] if get_args(element) else element
    return Parameter(name, ARRAY, np.dtype(element), axes)
