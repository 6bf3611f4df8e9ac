"""Version 2 of DuckDB's C API, which its Python module exports. This loads no compiled kernel.

Handles are plain integers. `duckdb_v2.h` marks this API as unstable, so it is used only on the
releases whose header has been read.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from functools import cache
from importlib.util import find_spec
from typing import Any

KNOWN_RELEASES = (b"v2.0.",)
BINDER_ERROR, INPUT_ERROR, MEMORY_ERROR, INTERRUPT = 5003, 2001, 3002, 8003


class Text(ctypes.Structure):
    _fields_ = (("start", c_char_p), ("length", c_size_t))


class _Opaque(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("destroy", c_void_p), ("equals", c_void_p))


class _EntryInput(ctypes.Structure):
    _fields_ = tuple((name, c_void_p) for name in ("get_api", "extension", "context", "error"))


class _Descriptor(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32),
        ("set_error", c_void_p),
        ("internal", c_void_p),
        ("name", c_char_p),
        ("extension_version", c_char_p),
        ("api_version", c_char_p),
        ("entry_cpp", c_void_p),
        ("entry_v1", c_void_p),
        ("entry_v2", c_void_p),
    )


@cache
def library() -> ctypes.PyDLL:
    """Calls are short, so they keep the GIL."""
    spec = find_spec("_duckdb")
    if spec is None or spec.origin is None:
        raise OSError("DuckDB's Python module is not installed")
    return ctypes.PyDLL(spec.origin)


def is_known() -> bool:
    try:
        version = library().duckdb_library_version
    except (OSError, AttributeError):
        return False
    version.restype = c_char_p
    return bool(version().startswith(KNOWN_RELEASES))


def address(name: str) -> int:
    return ctypes.cast(getattr(library(), f"duckdb_{name}"), c_void_p).value or 0


def python_address(name: str) -> int:
    return ctypes.cast(getattr(ctypes.pythonapi, name), c_void_p).value or 0


def kept_object(item: object) -> int:
    """Its address. DuckDB may call it even while Python shuts down, so it is never freed."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(item))
    return id(item)


def call(name: str, *arguments: Any) -> None:
    """Call `duckdb_v2_<name>`, with no slot for its error. An integer is a handle or an index."""
    given = (_argument(value) for value in arguments)
    if code := getattr(library(), f"duckdb_v2_{name}")(*given, None):
        raise RuntimeError(f"DuckDB's {name} failed with code {code}")


def get(name: str, *arguments: Any) -> int:
    """The same, for a function whose last argument receives a handle or a number."""
    out = c_void_p()
    call(name, *arguments, byref(out))
    return out.value or 0


def get_text(name: str, *arguments: Any) -> str:
    out = (c_void_p * 2)()
    call(name, *arguments, out)
    return ctypes.string_at(out[0] or 0, out[1] or 0).decode()


def unused_text() -> Any:
    """A place for text that a function gives and the caller does not want."""
    return byref(Text())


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


def set_bind_data(info: int, content: bytes, *, shared: bool) -> None:
    """Equal `shared` data is one object, so that DuckDB computes equal calls once."""
    data = _Opaque(kept(content)) if shared else _Opaque(_copied(content), address("free"))
    call("function_bind_set_bind_data", info, byref(data))


def fail(slot: int, code: int, message: str) -> None:
    """Make this the query's error."""
    error = c_void_p.from_address(slot)
    library().duckdb_v2_error_info_set_code(error, code)
    library().duckdb_v2_error_info_set_text(error, _argument(message))


def callback(function: Callable[..., Any], arguments: int) -> int:
    """A C function that calls `function` with integers."""
    return _forever(ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * arguments)(function))


def on_every_open(name: str, entry: Callable[[int, int], None]) -> None:
    """Have `entry(extension, context)` run in each database that is opened from now on."""

    def enter(given: int) -> None:
        fields = _EntryInput.from_address(given)
        entry(fields.extension, fields.context)

    start = callback(enter, 1)
    texts = name.encode(), b"v2.0.0"

    def describe(descriptor: Any) -> int:
        fields = descriptor.contents
        fields.version, fields.entry_v2 = 1, start
        fields.name, fields.api_version = texts
        return 0

    describer = ctypes.CFUNCTYPE(c_int32, ctypes.POINTER(_Descriptor))(describe)
    library().duckdb_register_static_extension(c_void_p(_forever(describer)))


def _forever(function: Any) -> int:
    kept_object(function)
    return ctypes.cast(function, c_void_p).value or 0


def _argument(value: Any) -> Any:
    if isinstance(value, str):
        encoded = value.encode(errors="replace")
        return byref(Text(encoded, len(encoded)))
    return c_void_p(value) if isinstance(value, int) else value


def _copied(content: bytes) -> int:
    allocate = library().duckdb_malloc
    allocate.restype = c_void_p
    copy: int = allocate(c_size_t(len(content)))
    ctypes.memmove(copy, content, len(content))
    return copy


kept = cache(_copied)  # the address of a copy that lasts
