"""The aggregates, added to every database that is opened after the import."""

import os
from contextlib import suppress
from functools import partial
from importlib import import_module

from polars_regstat.duckdb_api.native.names import AGGREGATES
from polars_regstat.kernels import duckdb_c as c

SWITCH = "REGSTAT_NATIVE"


def is_switched_off() -> bool:
    return os.environ.get(SWITCH) == "0"


def install() -> None:
    """Register the aggregates with DuckDB, once in a process."""
    if is_switched_off() or not c.is_known():
        return
    from polars_regstat.kernels import duckdb_extension

    # Where this cannot be done, the rest of the package still works, and `register` says so.
    with suppress(AttributeError, OSError, RuntimeError):
        if not duckdb_extension.is_registered():
            binds = {sql: c.callback(partial(_bind, name), 4) for name, sql in AGGREGATES.items()}
            duckdb_extension.register(binds)


def _bind(name: str, info: int, result: int, context: int, error: int) -> None:
    """Bind a call. The module is found by name, so that this works after a reload too."""
    try:
        binding = import_module("polars_regstat.duckdb_api.native.binding")
    except KeyboardInterrupt:
        c.fail(error, c.INTERRUPT, "interrupted")
    except Exception as problem:
        c.fail(error, c.BINDER_ERROR, f"regstat: {type(problem).__name__}: {problem}")
    else:
        binding.bind(name, info, result, context, error)
