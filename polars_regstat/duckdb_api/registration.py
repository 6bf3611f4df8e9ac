"""`rs.register`: the macros and functions, added to a connection."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import duckdb
from duckdb.func import FunctionNullHandling, PythonUDFType

from polars_regstat.catalogue import SCORE, TABLES, Per
from polars_regstat.duckdb_api import macros, planning, source_columns
from polars_regstat.duckdb_api.native import extension
from polars_regstat.duckdb_api.native.names import AGGREGATES, PUBLIC
from polars_regstat.duckdb_api.request import return_type, rolling_return_type
from polars_regstat.errors import RegstatError
from polars_regstat.kernels import duckdb_c
from polars_regstat.model.sql import type_name
lazy from polars_regstat.duckdb_api import functions as implementation

_EXISTING = (
    "SELECT DISTINCT function_name, function_type = 'macro', database_name = 'temp' "
    "FROM duckdb_functions() WHERE contains(function_name, 'regstat_')"
)


def register(connection: Any) -> None:
    """Add the `regstat_` functions to a DuckDB connection or cursor, or one of SQLAlchemy or Ibis.

    Nothing is written to the database, so it may be read-only. Calling this again does no harm.
    A database that was opened before `import polars_regstat` gets the plain-SQL aggregates.

    Examples
    --------
    >>> import duckdb
    >>> con = duckdb.connect()
    >>> rs.register(con)
    >>> points = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
    >>> con.sql("SELECT round(regstat_r2(y, x), 2) FROM points").fetchall()
    [(0.25,)]
    """
    connection = _duckdb_connection(connection)
    # Functions belong to the database instance, so a cursor may find them there already.
    existing = connection.execute(_EXISTING).fetchall()
    present = {name for name, is_macro, _ in existing if not is_macro}
    for name, (function, returns, kind) in _functions().items():
        if name not in present:
            _create(connection, name, function, returns, kind)
    native = present >= set(AGGREGATES.values())
    if not native and not extension.is_switched_off():
        _warn_once()
    connection.execute(macros.script(native=native))
    hiding = [(name, temporary) for name, is_macro, temporary in existing if is_macro]
    if native and any(name in PUBLIC.values() for name, _ in hiding):
        connection.execute(macros.unhiding({name for name, temporary in hiding if not temporary}))


def _duckdb_connection(given: Any) -> duckdb.DuckDBPyConnection:
    """The connection behind the `duckdb` module, an Ibis backend or a SQLAlchemy connection."""
    found = duckdb.default_connection() if given is duckdb else given
    for attribute in ("con", "connection", "driver_connection"):
        if not isinstance(found, duckdb.DuckDBPyConnection):
            found = getattr(found, attribute, found)
    if not hasattr(found, "duplicate") or not hasattr(found, "create_function"):
        raise RegstatError(f"`register` takes a DuckDB connection, got {type(given).__name__}")
    return cast(duckdb.DuckDBPyConnection, found)  # or SQLAlchemy's wrapper, which passes calls on


def _create(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    function: Callable[..., Any],
    returns: str,
    kind: PythonUDFType,
) -> None:
    settings: dict[str, Any] = {"type": kind, "null_handling": FunctionNullHandling.SPECIAL}
    try:
        connection.create_function(name, function, None, returns, **settings)
    except duckdb.NotImplementedException:
        # A rollback has dropped it, but the connection still lists it. A cursor has its own list.
        with connection.duplicate() as cursor:
            cursor.create_function(name, function, None, returns, **settings)


@cache
def _warn_once() -> None:
    remedy = (
        "import polars_regstat before the database is opened"
        if duckdb_c.is_known()
        else f"this release has none for DuckDB {duckdb.__version__}; upgrade polars_regstat"
    )
    warnings.warn(
        "this database has no native regstat aggregates, so they take no OVER or FILTER, and the "
        f"_by macros hold rows in memory; {remedy}",
        stacklevel=3,
    )


@cache
def _functions() -> dict[str, tuple[Callable[..., Any], str, PythonUDFType]]:
    """The Python functions. They are cached, since DuckDB crashes on one that was freed."""
    functions: dict[str, tuple[Callable[..., Any], str, PythonUDFType]] = {
        "_regstat_plan": (planning.plan, "VARCHAR", PythonUDFType.NATIVE),
        "_regstat_plan_rolling": (planning.plan_rolling, "VARCHAR", PythonUDFType.NATIVE),
        "_regstat_kind": (_kind, "VARCHAR", PythonUDFType.NATIVE),
        "_regstat_structure": (_structure, "VARCHAR", PythonUDFType.NATIVE),
        "_regstat_json": (_json, "VARCHAR", PythonUDFType.ARROW),
        "_regstat_rolling": (_rolling, type_name(rolling_return_type()), PythonUDFType.ARROW),
        "_regstat_adjust": (_adjust, "DOUBLE[]", PythonUDFType.ARROW),
    }
    for declared in (*TABLES.values(), SCORE):
        function = _table_of_new_rows if declared.per == Per.NEW_ROW else _table
        returns = type_name(return_type(declared))
        functions[f"_regstat_{declared.name}"] = (function, returns, PythonUDFType.ARROW)
    return functions


# DuckDB is given these in place of the functions themselves, so that registering stays quick.


def _kind(row_type: str, call: str) -> str:
    return source_columns.kind(row_type, call)


def _structure(row_type: str, call: str) -> str:
    return source_columns.structure(row_type, call)


def _json(call: Any, groups: Any) -> Any:
    return implementation.as_json(call, groups)


def _adjust(method: Any, p_values: Any) -> Any:
    return implementation.adjust(method, p_values)


def _table(call: Any, groups: Any) -> Any:
    return implementation.table(call, groups)


def _table_of_new_rows(call: Any, groups: Any, new: Any) -> Any:
    return implementation.table_of_new_rows(call, groups, new)


def _rolling(call: Any, rows: Any) -> Any:
    return implementation.rolling(call, rows)
