"""`rs.register`: the macros and functions, added to a connection."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import duckdb
import polars as pl
from duckdb.func import FunctionNullHandling, PythonUDFType

from polars_regstat.duckdb_api import macros, planning
from polars_regstat.duckdb_api.macros import MACRO
from polars_regstat.duckdb_api.request import COMMON, returned
from polars_regstat.errors import RegstatError
from polars_regstat.model.sql import identifier, literal
from polars_regstat.options import OPTIONS
from polars_regstat.tables.catalogue import TABLES, Entry, Per

_AGGREGATES = ("r2", "summary", "coefficients", "anova")

# What the planned queries call. Keys are compared byte by byte, whatever their collation.
_HELPERS = f"""
{MACRO} _regstat_portable (x INTERVAL) AS regstat_number(x), (x) AS x;
{MACRO} _regstat_exact (x VARCHAR) AS x COLLATE "binary", (x) AS x;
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
        returns = "DOUBLE"
        if table != "r2":
            returns = _struct(TABLES[table].schema) + ("" if table == "summary" else "[]")
        functions[f"_regstat_{table}_of_state"] = (_of_state(table), returns, arrow)
    for entry in TABLES.values():
        function = _of_new_rows if entry.per == Per.NEW_ROW else _binary("of_rows")
        functions[f"_regstat_{entry.name}"] = (function, _struct(returned(entry)) + "[]", arrow)
    return functions


def _of_new_rows(encoded: Any, rows: Any, new: Any) -> Any:
    return _implementation("of_rows")(encoded, rows, new)


def _implementation(name: str) -> Any:
    """Imported on the first call, so that registering loads no compiled code."""
    return getattr(import_module("polars_regstat.duckdb_api.functions"), name)


def _binary(name: str) -> Callable[..., Any]:
    return lambda first, second: _implementation(name)(first, second)


def _of_state(table: str) -> Callable[..., Any]:
    return lambda state: _implementation("of_state")(table, state)


def _struct(schema: dict[str, pl.DataType]) -> str:
    names = {pl.Int64: "BIGINT", pl.Float64: "DOUBLE", pl.String: "VARCHAR", pl.List: "VARCHAR[]"}
    fields = (f"{identifier(name)} {names[type(dtype)]}" for name, dtype in schema.items())
    return f"STRUCT({', '.join(fields)})"


@cache
def _script() -> str:
    parts = [macros.DECLARATIONS, macros.placeholder("regstat_state", ["y"])]
    for table in _AGGREGATES:
        calls = [["y", *x] for x in macros.arities()]
        bodies = [(c, f"_regstat_{table}_of_state(regstat_state({', '.join(c)}))") for c in calls]
        parts.append(macros.overloaded(f"regstat_{table}", bodies))
    return "\n".join([*parts, *map(_table_macro, TABLES.values()), _HELPERS, macros.script()])


def _table_macro(entry: Entry) -> str:
    defaults = COMMON | {name: OPTIONS[name].default for name in entry.options}
    if entry.per == Per.NEW_ROW:
        defaults["new"] = None
    parameters = ", ".join(f"{identifier(name)} := {_value(v)}" for name, v in defaults.items())
    given = ", ".join(f"'{name}', {identifier(name)}" for name in ("formula", *defaults))
    return (
        f"{MACRO} regstat_{entry.name}_by(source, formula, {parameters}) AS TABLE FROM "
        f"query(_regstat_plan(source, json_object('table', '{entry.name}', {given})::VARCHAR));"
    )


def _value(default: object) -> str:
    if default is None:
        return "NULL"
    return literal(default) if isinstance(default, str) else str(default)
