"""The temporary macros that `rs.register` creates, derived from the catalogue."""

from collections.abc import Mapping
from functools import cache

from polars_regstat.duckdb_api.native.extension import AGGREGATES, MAX_NAMED, NAME_SEPARATOR, NAMED
from polars_regstat.duckdb_api.plain import script as plain
from polars_regstat.duckdb_api.plain.script import MACRO
from polars_regstat.duckdb_api.request import COMMON
from polars_regstat.model.sql import identifier, literal
from polars_regstat.options import OPTIONS
from polars_regstat.tables.catalogue import ENTRIES, Entry, Per

# What the planned queries call. Text is compared byte by byte, whatever its collation. An ENUM
# would match a VARCHAR parameter and lose its order, so `text` is a DATE for VARCHAR alone. A
# macro that chooses by type is declared first, for the sake of its callers.
_HELPERS = f"""
{MACRO} _regstat_binary(x, text) AS x;
{MACRO} _regstat_exact(x) AS _regstat_binary(x, struct_extract(
    {{'true': NULL::DATE, 'false': 0}}, (typeof(x) = 'VARCHAR')::VARCHAR));
{MACRO} _regstat_level(x) AS CASE
    WHEN typeof(x) IN ('VARCHAR', 'BOOLEAN') OR typeof(x) LIKE 'ENUM(%' THEN _regstat_exact(x) END;
{MACRO} _regstat_binary (x VARCHAR, text DATE) AS x COLLATE "binary", (x, text) AS x;
{MACRO} _regstat_portable (x INTERVAL) AS regstat_number(x), (x) AS x;
"""


@cache
def script(*, native: bool) -> str:
    tables = [_table_macro(entry, native) for entry in ENTRIES.values()]
    aggregates = "".join(map(_named, NAMED)) if native else plain.aggregates()
    return "\n".join([*tables, plain.shared(aggregates + _HELPERS)])


def _table_macro(entry: Entry, native: bool) -> str:
    defaults = COMMON | {name: OPTIONS[name].default for name in entry.options}
    if entry.per == Per.NEW_ROW:
        defaults["new"] = None
    given = ", ".join(f"'{name}', {identifier(name)}" for name in ("formula", *defaults))
    call = f"json_object('table', '{entry.name}', 'native', {native}, {given})::VARCHAR"
    return (
        f"{MACRO} regstat_{entry.name}_by(source, formula, {', '.join(_optional(defaults))}) "
        f"AS TABLE FROM query(_regstat_plan(source, {call}));"
    )


def _named(table: str) -> str:
    """A macro around a native aggregate, which cannot see its arguments' names by itself."""
    own = ["weight_kind", "intercept", *NAMED[table]]
    # Arguments fill optional parameters in turn, so a guard stands between these and the weights.
    defaults = {"too_many": None, "weights": None, **{name: OPTIONS[name].default for name in own}}
    passed = ", ".join(f"{name} := {identifier(name)}" for name in defaults)
    x = [f"x{at + 1}" for at in range(MAX_NAMED)]
    names = f"concat_ws(chr({ord(NAME_SEPARATOR)}), {', '.join(f'alias({n})' for n in x)})"
    optional = ", ".join(_optional(dict.fromkeys(x[1:]) | defaults))
    return (
        f"{MACRO} regstat_{table}(y, x1, {optional}) AS "
        f"{AGGREGATES[table]}(y, {', '.join(x)}, names := {names}, {passed});\n"
    )


def _optional(defaults: Mapping[str, object]) -> list[str]:
    return [f"{identifier(name)} := {_value(default)}" for name, default in defaults.items()]


def _value(default: object) -> str:
    if default is None:
        return "NULL"
    return literal(default) if isinstance(default, str) else str(default)
