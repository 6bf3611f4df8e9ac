"""The compiled code, loaded once: the best that this processor can run. It imports no NumPy."""

import ctypes
import json
import os
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm

from polars_regstat.kernels import duckdb_c, freshness
from polars_regstat.kernels.processors import best_level, target_machine

COMPILED = Path(__file__).parent / "compiled"
SWITCH = "REGSTAT_CPU"  # names a lower level to use
_NEVER_CALLED = 1  # the address of a function that this release of DuckDB does not have
_loading = threading.Lock()


def address(symbol: str) -> int:
    """Where a function or a variable of the compiled code is."""
    with _loading:
        found: int = _engine().get_global_value_address(symbol)
    if not found:
        raise RuntimeError(f"the compiled kernels lack {symbol}; install polars_regstat again")
    return found


@cache
def _engine() -> Any:
    freshness.build_if_stale()
    contents = json.loads((COMPILED / "contents.json").read_bytes())
    for name in contents["python"]:
        llvm.add_symbol(name, _address_in(ctypes.pythonapi, name))
    for name in contents["duckdb"]:
        found = _address_in(duckdb_c.library(), name) if duckdb_c.is_known() else _NEVER_CALLED
        llvm.add_symbol(name, found)
    return load(COMPILED / f"{best_level(os.environ.get(SWITCH))}.o")


def load(path: Path) -> Any:
    """An engine that holds an object file, whose symbols from outside C's library are known."""
    if sys.platform == "win32":  # elsewhere LLVM finds the process's own C library
        llvm.load_library_permanently("ucrtbase.dll")
    machine = target_machine()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(path.read_bytes()))
    engine.finalize_object()
    # DuckDB may call the code until the process ends, so the engine is never freed.
    engine.close = lambda: None
    duckdb_c.kept_object(engine)
    return engine


def _address_in(library: Any, name: str) -> int:
    return ctypes.cast(getattr(library, name), ctypes.c_void_p).value or 0
