"""`rs.register`: the macros and functions, added to a connection."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import duckdb
import polars as pl
from duckdb.func import FunctionNullHandling, PythonUDFType

from polars_regstat.columns import SCHEMAS
from polars_regstat.duckdb_api import macros, planning
from polars_regstat.duckdb_api.macros import MACRO
from polars_regstat.errors import RegstatError

_AGGREGATES = ("r2", "summary", "coefficients", "anova")
_COMMON = {"keys": "[]", "weights": "NULL", "weight_kind": "'precision'"}
_TABLE_OPTIONS = {
    "summary": {"p_adjust": "NULL"},
    "coefficients": {"level": "0.95", "se": "'classical'", "cluster": "NULL", "p_adjust": "NULL"},
    "anova": {"ss_type": "2", "p_adjust": "NULL"},
    "augment": {},
    "diagnostics": {"order_by": "[]", "alpha": "0.05"},
}

# What the planned queries call, to tell factors from numbers by type.
_HELPERS = f"""
{MACRO} _regstat_log1p(x) AS CASE WHEN 1 + x = 1 THEN x ELSE ln(1 + x) * (x / ((1 + x) - 1)) END;
{MACRO} _regstat_is_factor(x) AS (typeof(x) IN ('VARCHAR', 'BOOLEAN') OR typeof(x) LIKE 'ENUM(%');
{MACRO} _regstat_value(x) AS CASE WHEN _regstat_is_factor(x) THEN 1 ELSE regstat_number(x) END;
{MACRO} _regstat_portable(x) AS x;
{MACRO} _regstat_level(x) AS CASE WHEN _regstat_is_factor(x) THEN _regstat_portable(x) END;
{MACRO} _regstat_portable (x INTERVAL) AS regstat_number(x), (x) AS x;
"""


def register(connection: duckdb.DuckDBPyConnection) -> None:
    """Add the `regstat_` functions to a DuckDB connection or cursor.

    Nothing is written to the database, so it may be read-only. Calling this again does no harm.

    Examples
    --------
    >>> import duckdb
    >>> con = duckdb.connect()
    >>> rs.register(con)
    >>> con.sql("SELECT round(regstat_r2(y, x), 2) FROM (VALUES (1, 1), (2, 3), (3, 2)) t(x, y)"
    ...         ).fetchall()
    [(0.25,)]
    """
    if connection is duckdb:  # type: ignore[comparison-overlap]
        connection = duckdb.default_connection()
    if not isinstance(connection, duckdb.DuckDBPyConnection):
        raise RegstatError(f"`register` takes a DuckDB connection, got {type(connection).__name__}")
    # Functions belong to the database instance, so a cursor may find them there already.
    present = {name for (name,) in connection.execute(_EXISTING).fetchall()}
    for name, (function, returns, kind) in _functions().items():
        if name not in present:
            connection.create_function(
                name, function, None, returns, type=kind, null_handling=FunctionNullHandling.SPECIAL
            )
    connection.execute(_script())


_EXISTING = (
    "SELECT function_name FROM duckdb_functions() "
    "WHERE function_type = 'scalar' AND starts_with(function_name, '_regstat_')"
)


@cache
def _functions() -> dict[str, tuple[Callable[..., Any], str, PythonUDFType]]:
    """Cached, because DuckDB would crash on a function that died with the cursor it came from."""
    arrow = PythonUDFType.ARROW
    functions: dict[str, tuple[Callable[..., Any], str, PythonUDFType]] = {
        "_regstat_plan": (planning.plan, "VARCHAR", PythonUDFType.NATIVE),
        "_regstat_adjust": (_binary("adjust"), "DOUBLE[]", arrow),
    }
    for table in _AGGREGATES:
        returns = "DOUBLE" if table == "r2" else _struct(table) + "[]" * (table != "summary")
        functions[f"_regstat_{table}_of_state"] = (_of_state(table), returns, arrow)
    for table in _TABLE_OPTIONS:
        for given in ("cells", "rows") if table in _AGGREGATES else ("rows",):
            function = _binary(f"of_{given}")
            functions[f"_regstat_{table}_of_{given}"] = (function, _struct(table) + "[]", arrow)
    return functions


def _implementation(name: str) -> Any:
    """Imported on the first call, so that registering loads no compiled code."""
    return getattr(import_module("polars_regstat.duckdb_api.functions"), name)


def _binary(name: str) -> Callable[..., Any]:
    return lambda first, second: _implementation(name)(first, second)


def _of_state(table: str) -> Callable[..., Any]:
    return lambda state: _implementation("of_state")(table, state)


def _struct(table: str) -> str:
    names = {pl.Int64: "BIGINT", pl.Float64: "DOUBLE", pl.String: "VARCHAR", pl.List: "VARCHAR[]"}
    fields = (f"{name} {names[type(dtype)]}" for name, dtype in SCHEMAS[table].items())
    return f"STRUCT({', '.join(fields)})"


@cache
def _script() -> str:
    parts = [macros.DECLARATIONS, macros.placeholder("regstat_state", ["y"])]
    for table in _AGGREGATES:
        calls = [["y", *x] for x in macros.arities()]
        bodies = [(c, f"_regstat_{table}_of_state(regstat_state({', '.join(c)}))") for c in calls]
        parts.append(macros.overloaded(f"regstat_{table}", bodies))
    for table, own in _TABLE_OPTIONS.items():
        defaults = _COMMON | own
        parameters = ", ".join(f"{name} := {value}" for name, value in defaults.items())
        given = ", ".join(f"'{name}', {name}" for name in ("formula", *defaults))
        parts.append(
            f"{MACRO} regstat_{table}_by(source, formula, {parameters}) AS TABLE FROM "
            f"query(_regstat_plan(source, json_object('table', '{table}', {given})::VARCHAR));"
        )
    return "\n".join([*parts, _HELPERS, macros.script()])
