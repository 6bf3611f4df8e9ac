"""Gives DuckDB the compiled code of `duckdb_entry.py`. It runs at import, without NumPy."""

import ctypes
import struct
from collections.abc import Mapping

from llvmlite import binding as llvm

from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels import loading

# LLVM's table of symbols outlasts a reload of this package, and so shows what is registered.
_MARK = "polars_regstat_is_registered"


def is_registered() -> bool:
    """A second extension of one name would stop every later database from opening."""
    return llvm.address_of_symbol(_MARK) is not None


def register(binds: Mapping[str, int]) -> None:
    """Add these aggregates, each with its bind callback, to the databases opened from now on."""
    ours = c.Registration.from_address(loading.address("regstat_shared_words"))
    ours.name, ours.api_version = c.allocated(b"polars_regstat\0"), c.allocated(b"v2.0.0\0")
    ours.add_all = loading.address("regstat_duckdb_entry_add_all")
    pairs = (struct.pack("2q", c.lasting_text(name), bind) for name, bind in binds.items())
    ours.count, ours.aggregates = len(binds), c.allocated(b"".join(pairs))
    ours.response_name = c.lasting_text("y")
    ours.predictors_name = c.lasting_text("x")
    ours.options_name = c.lasting_text("options")
    for step in c.STEPS:
        setattr(ours, step, loading.address(f"regstat_aggregate_{step}"))
    describe = loading.address("regstat_duckdb_entry_describe")
    llvm.add_symbol(_MARK, describe)
    c.library().duckdb_register_static_extension(ctypes.c_void_p(describe))
