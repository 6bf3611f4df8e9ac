"""Version 2 of DuckDB's C API, which its Python module exports. This loads no compiled kernel.

Handles are plain integers. `duckdb_v2.h` marks this API as unstable, so it is used only on the
releases whose header has been read.
"""

import ctypes
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int32, c_size_t, c_void_p
from functools import cache
from importlib.util import find_spec
from typing import Any

_KNOWN_RELEASES = re.compile(rb"v2\.0\.[1-9]")  # 2.0.0 has another signature for one function
BINDER_ERROR, INPUT_ERROR, MEMORY_ERROR, INTERRUPT = 5003, 2001, 3002, 8003
UNRESOLVED_PARAMETER = 5010  # DuckDB then binds the query again, once it has the values


class CallError(RuntimeError):
    """One of DuckDB's functions has failed with this `code`."""

    def __init__(self, name: str, code: int) -> None:
        super().__init__(f"DuckDB's {name} failed with code {code}")
        self.code = code


class Text(ctypes.Structure):
    _fields_ = (("start", c_char_p), ("length", c_size_t))


# The callbacks that DuckDB calls for an aggregate once it is bound, in the order of a query.
STEPS = ("size", "init", "update", "combine", "finalize", "destroy")


class Registration(ctypes.Structure):
    """What is added to each database. All fields but `count` are addresses."""

    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            "name",  # of the extension
            "api_version",
            "add_all",  # the function that DuckDB calls as a database opens
            "count",
            "aggregates",  # each one's name, then its bind callback
            "response_name",
            "predictors_name",
            "options_name",
            *STEPS,
        )
    )


class _Opaque(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("destroy", c_void_p), ("equals", c_void_p))


@cache
def library() -> ctypes.PyDLL:
    """DuckDB's shared library. Its calls are short, so they keep the GIL."""
    spec = find_spec("_duckdb")
    if spec is None or spec.origin is None:
        raise OSError("DuckDB's Python module is not installed")
    return ctypes.PyDLL(spec.origin)


@cache
def is_known() -> bool:
    try:
        version = library().duckdb_library_version
    except OSError, AttributeError:
        return False
    version.restype = c_char_p
    return bool(_KNOWN_RELEASES.match(version()))


def kept_object(item: object) -> int:
    """The address of an object that is never freed: DuckDB may call it as Python shuts down."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(item))
    return id(item)


def call(name: str, *arguments: Any) -> None:
    """Call `duckdb_v2_<name>`, with no slot for its error. An integer is a handle or an index."""
    given = (_argument(value) for value in arguments)
    if code := getattr(library(), f"duckdb_v2_{name}")(*given, None):
        raise CallError(name, code)


def get(name: str, *arguments: Any) -> int:
    """Like `call`, for a function whose last argument receives a handle or a number."""
    out = c_void_p()
    call(name, *arguments, byref(out))
    return out.value or 0


def get_text(name: str, *arguments: Any) -> str:
    out = (c_void_p * 2)()
    call(name, *arguments, out)
    return ctypes.string_at(out[0] or 0, out[1] or 0).decode()


def parameter(kind: int, at: int) -> tuple[str, int]:
    """The name of one of a type's parameters, and its value, which the caller owns."""
    name = (c_void_p * 2)()
    value = get("logical_type_get_param", kind, at, name)
    return ctypes.string_at(name[0] or 0, name[1] or 0).decode(), value


def setting(context: int, name: str) -> str:
    """The value of one of the connection's settings, as text."""
    value, scope = c_void_p(), c_int32()
    config = get("context_get_config", context)
    call("config_get_option_value", config, name, byref(value), byref(scope))
    with owned("value", value.value or 0) as handle:
        return printed("value_to_string", handle)


def printed(name: str, handle: int) -> str:
    """A type or a value as text."""
    length = get(name, handle, None, 0)
    buffer = ctypes.create_string_buffer(length + 1)
    get(name, handle, buffer, length + 1)
    return buffer.raw[:length].decode()


@contextmanager
def owned(kind: str, handle: int) -> Iterator[int]:
    try:
        yield handle
    finally:
        getattr(library(), f"duckdb_v2_{kind}_destroy")(byref(c_void_p(handle)))


def argument_counts(info: int) -> tuple[int, int]:
    """How many positional and how many named arguments a call has."""
    counts = [c_size_t() for _ in range(4)]
    call("function_bind_get_arg_count", info, *map(byref, counts))
    return counts[0].value + counts[1].value, counts[2].value + counts[3].value


def set_bind_data(info: int, data: int, destroy: int, equals: int) -> None:
    """Give DuckDB the `data`, with the C functions that free it and compare it with another."""
    call("function_bind_set_bind_data", info, byref(_Opaque(data, destroy, equals)))


def fail(slot: int, code: int, message: str) -> None:
    """Make this the query's error."""
    error = c_void_p.from_address(slot)
    library().duckdb_v2_error_info_set_code(error, code)
    library().duckdb_v2_error_info_set_text(error, _argument(message))


def callback(function: Callable[..., Any], arguments: int) -> int:
    """The address of a C function that calls `function` with integers. It is never freed."""
    wrapped = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arguments)(function)
    kept_object(wrapped)
    return ctypes.cast(wrapped, c_void_p).value or 0


def _argument(value: Any) -> Any:
    if isinstance(value, str):
        encoded = value.encode(errors="replace")
        return byref(Text(encoded, len(encoded)))
    return c_void_p(value) if isinstance(value, int) else value


def lasting_text(text: str) -> int:
    """The address of text as DuckDB takes it, which is never freed."""
    encoded = text.encode()
    return allocated(struct.pack("2q", allocated(encoded), len(encoded)))


def allocated(content: bytes) -> int:
    """The address of a copy, which lasts until it is given to `duckdb_free`."""
    allocate = library().duckdb_malloc
    allocate.restype = c_void_p
    copy: int = allocate(c_size_t(len(content)))
    ctypes.memmove(copy, content, len(content))
    return copy
