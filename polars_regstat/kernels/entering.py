"""The compiled half of the calling layer: Python's arguments are checked, and become words.

It uses only Python's stable ABI, so the same code serves every version of Python.
"""

import ctypes

import numpy as np

from polars_regstat.kernels.language import (
    c_function,
    call_at,
    callback,
    floats_at,
    inlined,
    ints_at,
    pointer_to,
    record_at,
    stack_words,
)
from polars_regstat.kernels.scratch import free_all
from polars_regstat.kernels.signatures import (
    ARRAY,
    BOOLEAN,
    FLOAT,
    MAX_STEPS,
    MAX_WORDS,
    REFUSED,
    ROOM,
    WHOLE,
    Step,
)

_CONTIGUOUS_WITH_FORMAT = 0x3C  # PyBUF_C_CONTIGUOUS | PyBUF_FORMAT


class _Buffer(ctypes.Structure):
    """Python's `Py_buffer`."""

    _fields_ = (
        *((name, ctypes.c_int64) for name in ("start", "owner", "length", "item_size")),
        *((name, ctypes.c_int32) for name in ("read_only", "axes")),
        *((name, ctypes.c_int64) for name in ("format", "shape", "strides", "indirect", "own")),
    )


_STEP_BYTES = ctypes.sizeof(Step)
_step_at, _buffer_at, _bytes_at = record_at(Step), record_at(_Buffer), pointer_to(np.uint8)
_item_of, _length_of = c_function("PyTuple_GetItem"), c_function("PyTuple_Size")
_as_whole, _as_float = c_function("PyLong_AsLongLong"), c_function("PyFloat_AsDouble", "double")
_is_true = c_function("PyObject_IsTrue", "code")
_get_buffer, _release = c_function("PyObject_GetBuffer", "code"), c_function("PyBuffer_Release")
_has_raised, _clear_exception = c_function("PyErr_Occurred"), c_function("PyErr_Clear")
_give_gil, _take_gil = c_function("PyEval_SaveThread"), c_function("PyEval_RestoreThread")


@callback
def enter(code: int, steps: int, n_steps: int, arguments: int) -> int:
    """Run the kernel whose `code` is at this address, on a tuple of `arguments`."""
    objects, room = ints_at(stack_words(MAX_STEPS)), stack_words(1)
    out = first = stack_words(MAX_WORDS)
    ints_at(room)[0] = 0
    for at in range(n_steps):
        step = _step_at(steps + at * _STEP_BYTES)
        if step.kind == ROOM:
            ints_at(out)[0] = room
            out += 8
            continue
        objects[at] = _item_of(objects[step.parent], step.position) if at else arguments
        out = _write(steps + at * _STEP_BYTES, objects[at], out)
        if out == 0 or _has_raised():
            _clear_exception()
            return REFUSED - at
    thread = _give_gil()
    result = call_at(code, first)
    free_all(room)
    _take_gil(thread)
    return result


@inlined
def _write(address: int, item: int, out: int) -> int:
    """Write an argument's words at `out`. Gives their end, or 0 if it does not suit its step."""
    step = _step_at(address)
    if step.kind == ARRAY:
        return _write_array(address, item, out)
    if step.kind == WHOLE:
        ints_at(out)[0] = _as_whole(item)
    elif step.kind == FLOAT:
        floats_at(out)[0] = _as_float(item)
    elif step.kind == BOOLEAN:
        ints_at(out)[0] = _is_true(item)
    else:
        return out if _length_of(item) == step.size else 0
    return out + 8


@inlined
def _write_array(address: int, item: int, out: int) -> int:
    """An array becomes its address, then its length along each axis."""
    step, view = _step_at(address), stack_words(10)
    if _get_buffer(item, view, _CONTIGUOUS_WITH_FORMAT):
        return 0
    buffer = _buffer_at(view)
    letter = _bytes_at(buffer.format)[0]
    suits = buffer.axes == step.axes and buffer.item_size == step.size
    suits = suits and (letter == step.letter or letter == step.other_letter)
    if suits:
        ints_at(out)[0] = buffer.start
        for axis in range(step.axes):
            ints_at(out)[1 + axis] = ints_at(buffer.shape)[axis]
    _release(view)  # the arguments still hold the array
    return out + 8 * (1 + step.axes) if suits else 0
