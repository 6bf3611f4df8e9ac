"""The temporary macros that `rs.register` creates, derived from the catalogue."""

from collections.abc import Collection, Mapping
from functools import cache

from polars_regstat.catalogue import OF_MODEL, ROLLING, SCORE, TABLES, Declaration, Needs, Per
from polars_regstat.duckdb_api.native import labels
from polars_regstat.duckdb_api.native.names import AGGREGATES, MAX_NAMED, NAMED, PUBLIC, SCORES
from polars_regstat.duckdb_api.plain import script as plain
from polars_regstat.duckdb_api.plain.script import MACRO
from polars_regstat.duckdb_api.request import COMMON
from polars_regstat.model.sql import identifier, literal
from polars_regstat.options import OPTIONS

# What the planned queries call. Text is compared byte by byte, whatever its collation. An ENUM
# would match a VARCHAR parameter and lose its order, so `text` is a DATE for VARCHAR alone. A
# macro that chooses by type is declared first, for the sake of its callers. The type of a bare
# NULL is not a constant, but that of a list of it is.
_HELPERS = f"""
{MACRO} _regstat_binary(x, text) AS x;
{MACRO} _regstat_exact(x) AS _regstat_binary(x, struct_extract(
    {{'true': NULL::DATE, 'false': 0}}, (typeof([x]) = 'VARCHAR[]')::VARCHAR));
{MACRO} _regstat_level(x) AS CASE
    WHEN typeof(x) IN ('VARCHAR', 'BOOLEAN') OR typeof(x) LIKE 'ENUM(%' THEN _regstat_exact(x) END;
{MACRO} _regstat_binary (x VARCHAR, text DATE) AS x COLLATE "binary", (x, text) AS x;
{MACRO} _regstat_portable (x INTERVAL) AS regstat_number(x), (x) AS x;
"""
_PREDICTORS = [f"x{at + 1}" for at in range(MAX_NAMED)]


@cache
def script(*, native: bool) -> str:
    tables = [
        _table_macro(declared, "_regstat_plan", native)
        for declared in (*TABLES.values(), SCORE, *OF_MODEL)
    ]
    tables.append(_table_macro(ROLLING, "_regstat_plan_rolling", native))
    aggregates = "".join(map(_named, NAMED)) if native else plain.aggregates()
    return "\n".join([*tables, plain.shared(aggregates + _HELPERS)])


def _table_macro(declared: Declaration, planner: str, native: bool) -> str:
    defaults = COMMON | declared.defaults
    model = ["y", "predictions"] if declared.needs == Needs.SCORES else ["formula"]
    if declared.needs == Needs.SCORES:
        defaults["baseline"] = None
    if declared.per == Per.NEW_ROW:
        defaults["new"] = None
    given = ", ".join(f"'{name}', {identifier(name)}" for name in (*model, *defaults))
    call = f"json_object('table', '{declared.name}', 'native', {native}, {given})::VARCHAR"
    return (
        f"{MACRO} regstat_{declared.name}_by(source, {', '.join([*model, *_optional(defaults)])}) "
        f"AS TABLE FROM query({planner}(source, {call}));"
    )


def _named(table: str) -> str:
    """A macro around a native aggregate, which cannot see its arguments' names by itself."""
    own = {name: OPTIONS[name].default for name in ("weight_kind", "intercept", *NAMED[table])}
    # DuckDB would answer an unknown option with all of the macro's parameters. So the macro takes
    # the other tables' options too, and the aggregate refuses them.
    refused = dict.fromkeys(name for name in (*OPTIONS, "formula", "keys") if name not in own)
    names = f"names := {labels.carrier(_PREDICTORS)}, "
    return _regression(f"regstat_{table}", AGGREGATES[table], own | refused, names)


def _regression(name: str, aggregate: str, own: Mapping[str, object], more: str = "") -> str:
    # Arguments fill optional parameters in turn, so a guard stands between these and the weights.
    defaults = {"too_many": None, "weights": None, **own}
    optional = ", ".join(_optional(dict.fromkeys(_PREDICTORS[1:]) | defaults))
    return (
        f"{MACRO} {name}(y, x1, {optional}) AS "
        f"{aggregate}(y, {', '.join(_PREDICTORS)}, {more}{_passed(defaults)});\n"
    )


def unhiding(stored: Collection[str]) -> str:
    """The statements after which each public name means its native aggregate.

    Any macro of that name hides the aggregate. A temporary one is dropped, and one that is
    `stored` is hidden in turn.
    """
    statements = []
    for function, name in PUBLIC.items():
        if name not in stored:
            statements.append(f"DROP MACRO IF EXISTS temp.main.{name};\n")
        elif function in SCORES:
            inputs = "y" if function == "ss_total" else "y, pred"
            defaults = dict.fromkeys(("weights", "weight_kind", "baseline", "level"))
            statements.append(
                f"{MACRO} {name}({inputs}, {', '.join(_optional(defaults))}) AS "
                f"system.main.{name}({inputs}, {_passed(defaults)});\n"
            )
        else:
            own = dict.fromkeys(("weight_kind", "intercept"))
            statements.append(_regression(name, f"system.main.{name}", own))
    return "".join(statements)


def _passed(parameters: Mapping[str, object]) -> str:
    return ", ".join(f"{identifier(name)} := {identifier(name)}" for name in parameters)


def _optional(defaults: Mapping[str, object]) -> list[str]:
    return [f"{identifier(name)} := {_value(default)}" for name, default in defaults.items()]


def _value(default: object) -> str:
    if default is None:
        return "NULL"
    return literal(default) if isinstance(default, str) else str(default)
