"""What a `_by` macro learns of its source's columns, while DuckDB binds its query.

The query is written before the source can be seen, and must serve both rows and stored states. So
the source is padded with the columns that either kind would lack, after a marker. DuckDB then
hands the type of a padded row to the functions here, and takes their answers as constants.
"""

import json
import threading
from functools import cache, lru_cache

import duckdb
import polars as pl

from polars_regstat.catalogue import ESTIMATES, ROLLING, Needs, Per, estimated_terms
from polars_regstat.duckdb_api.request import MacroCall, decoded
from polars_regstat.errors import ColumnError, SourceError, require_columns
from polars_regstat.model.sql import identifier, literal, type_name
lazy from polars_regstat.states import packing

MARKER, STATE, PADDED = "_regstat_end", "state", "_regstat_p"
_ROWS, _STATES = '"INTEGER"', '"BOOLEAN"'  # any two types will do
_FACTORS = ("varchar", "boolean", "enum")
_PARSING = threading.Lock()


def padded(source: str, call: MacroCall) -> str:
    """The source under the name `PADDED`. It is sure to have `state` and the call's columns."""
    names = {name.lower(): name for name in [*call.columns, STATE]}.values()
    nulls = ", ".join(f"NULL AS {identifier(name)}" for name in names)
    return (
        f"(SELECT *, NULL AS {MARKER} FROM {source} "
        f"UNION ALL BY NAME SELECT {nulls} WHERE false) AS {PADDED}"
    )


def holds_states(call: MacroCall, row: str = PADDED) -> str:
    """A constant condition on a padded `row`. `from_json` evaluates a type as it is bound."""
    kind = f"_regstat_kind(typeof({row}), {literal(call.encoded)})"
    return f"(typeof(from_json('null', {kind})) = {literal(json.loads(_STATES))})"


@lru_cache(maxsize=256)
def kind(row_type: str, encoded: str) -> str:
    """`_ROWS` or `_STATES`. Raises if the source has neither, or if its states cannot serve."""
    call, columns = decoded(encoded), _columns(row_type)
    present = {name.lower(): dtype for name, dtype in columns.items()}
    missing = [name for name in call.columns if name.lower() not in present]
    if not missing:
        return _ROWS
    if not _is_state(present.get(STATE)):
        require_columns(missing, columns)
    declared = call.request.declared
    if call.request.needs == Needs.ROWS or declared is ROLLING:
        raise SourceError(
            f"this call of `{declared.name}` needs the rows, and the source has only states"
        )
    if declared.per == Per.NEW_ROW and call.new is None:
        raise SourceError(
            f"`{declared.name}` from states needs its new rows; name them as `new :=`"
        )
    return _STATES


@lru_cache(maxsize=256)
def structure(row_type: str, encoded: str) -> str:
    """For `from_json`: the type of a group's rows, in a table whose columns depend on the model."""
    call, columns = decoded(encoded), _columns(row_type)
    present = {name.lower(): dtype for name, dtype in columns.items()}
    has_states = kind(row_type, encoded) == _STATES
    if has_states and call.request.declared is not ESTIMATES:
        return json.dumps([{STATE: str(present[STATE])}])
    spelt = {name.lower(): name for name in columns} | {n.lower(): n for n in call.columns}
    labels = {key for key, dtype in present.items() if dtype.id in _FACTORS}
    labels -= {name.lower() for name in [*call.formula.number_columns, call.weights or ""]}
    schema = {
        n: pl.String() if key in labels and not call.scored else pl.Float64()
        for key, n in spelt.items()
    }
    model = call.model_for(schema)
    if call.request.declared is ESTIMATES:
        names = [term.label for term in estimated_terms(model)]
        label = {} if model.entry_label is None else {model.entry_label: "VARCHAR"}
        taken = [name.lower() for name in [*call.keys, *label, *names, "fit_status"]]
        if len(set(taken)) < len(taken):
            raise ColumnError("a term has the name of another column of `estimates`; rename it")
        return json.dumps([label | dict.fromkeys(names, "DOUBLE") | {"fit_status": "VARCHAR"}])
    levels = [present[variable.columns[0].lower()] for variable in model.factors]
    fields = packing.cell_dtype(model, [pl.String()] * len(levels)).to_schema()
    cell = {name: type_name(dtype) for name, dtype in fields.items()}
    cell |= {
        name: "DOUBLE" if level.id == "interval" else str(level)
        for name, level in zip(cell, levels, strict=False)
    }
    cells = {name: [cell] for name in packing.cell_fields(model)}
    return json.dumps([{STATE: {"model": "VARCHAR", **cells}}])


def _columns(row_type: str) -> dict[str, duckdb.sqltypes.DuckDBPyType]:
    """The source's own columns."""
    with _PARSING:
        children = _parser().sqltype(row_type).children
    names = [name for name, _ in children]
    return dict(children[: names.index(MARKER)])  # type: ignore[arg-type]


@cache
def _parser() -> duckdb.DuckDBPyConnection:
    """A connection that only reads types. The default one may be busy with the user's query."""
    return duckdb.connect(config={"threads": 1})


def _is_state(dtype: duckdb.sqltypes.DuckDBPyType | None) -> bool:
    return (
        dtype is not None
        and dtype.id == "struct"
        and {"model", "cells"} <= dict(dtype.children).keys()
    )
