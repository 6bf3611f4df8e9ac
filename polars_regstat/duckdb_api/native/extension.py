"""The aggregates, added to every database that is opened after the import.

No kernel is loaded until a query binds one of them.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib import import_module
from typing import Any

from polars_regstat.errors import RegstatError
from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels.duckdb_table import STEPS, table

SCORES = ("ss_total", "ss_resid", "ss_model", "r2_score", "score")
# A macro passes these their arguments' names. Each has some of its table's options.
NAMED = {"coefficients": ("level",), "anova": ("ss_type",)}
NAME_SEPARATOR = "\x1f"
MAX_NAMED = 200  # predictors, because a macro cannot take any number of arguments
AGGREGATES = {
    **{name: f"regstat_{name}" for name in (*SCORES, "r2", "summary")},
    **{name: f"_regstat_named_{name}" for name in NAMED},
    "cells": "_regstat_cells",
}

_ANY, _POSITIONAL, _POSITIONALS, _NAMED = 3, 0, 2, 4
_PROPERTIES = {65792: 65793, 196608: 196609}  # it sees NULLs; the rows' order does not matter


def install() -> None:
    if c.is_known():
        c.on_every_open("regstat", _add_aggregates)


@contextmanager
def reported(error: int, code: int) -> Iterator[None]:
    """Make any exception the query's error. None can pass through DuckDB's own frames."""
    try:
        yield
    except KeyboardInterrupt:
        c.fail(error, c.INTERRUPT, "interrupted")
    except BaseException as problem:
        cause = "" if isinstance(problem, RegstatError) else f"{type(problem).__name__}: "
        c.fail(error, code, f"regstat: {cause}{problem}")


def _bind(name: str, info: int, result: int, context: int, error: int) -> None:
    with reported(error, c.BINDER_ERROR):
        binding: Any = import_module("polars_regstat.duckdb_api.native.binding")
        binding.bind(name, info, result, context)


@cache
def _callbacks() -> dict[str, int]:
    from polars_regstat.kernels.relays import relays

    # The first step of any query. Until a binding has loaded the kernels, it ends the query.
    table[STEPS["size"]] = c.callback(lambda _, __, error: c.fail(error, c.INTERRUPT, "unbound"), 3)
    binds = {name: c.callback(partial(_bind, name), 4) for name in AGGREGATES}
    return binds | dict(zip(STEPS, relays(table, list(STEPS.values())), strict=True))


def _add_aggregates(extension: int, context: int) -> None:
    # A failure here must not stop the database from opening: `register` then finds none.
    with suppress(RuntimeError, AttributeError, OSError):
        factory = c.get("context_get_factory", context)
        anything = c.get("factory_create_type_from_id", factory, _ANY, None, None, 0)
        with c.owned("logical_type", anything):
            for name in AGGREGATES:
                with c.owned(
                    "aggregate_function", c.get("aggregate_function_create", factory)
                ) as new:
                    _describe(new, name, anything)
                    c.call("extension_register_aggregate_function", extension, new)


def _describe(function: int, name: str, anything: int) -> None:
    c.call("aggregate_function_set_name", function, AGGREGATES[name])
    signature = c.get("aggregate_function_get_signature", function)
    for parameter, kind in (("y", _POSITIONAL), ("x", _POSITIONALS), ("options", _NAMED)):
        c.call("function_signature_add_parameter", signature, parameter, anything, None, kind)
    c.call("function_signature_set_return_type", signature, anything)
    for key, value in _PROPERTIES.items():
        c.call("aggregate_function_set_property", function, key, value)
    c.call("aggregate_function_set_bind_callback", function, _callbacks()[name])
    # With `destroy` set, DuckDB also never finalises a running window one row at a time.
    for step in STEPS:
        c.call(f"aggregate_function_set_{step}_callback", function, _callbacks()[step])
