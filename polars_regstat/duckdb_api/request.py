"""A `_by` macro's arguments, checked. They travel in the planned SQL to the function it calls."""

import json
from collections.abc import Mapping
from functools import lru_cache

import polars as pl

from polars_regstat import options
from polars_regstat.catalogue import BY_TERM, ROLLING, Declaration, Needs, Per
from polars_regstat.errors import ColumnError
from polars_regstat.model import scored
from polars_regstat.model.formula import parse
from polars_regstat.model.terms import Model, resolve
from polars_regstat.model.variables import calculation
from polars_regstat.requests import Request

# The defaults of what every `_by` macro takes.
COMMON: dict[str, object] = {"keys": [], "weights": None, "weight_kind": "precision"}


class MacroCall:
    def __init__(self, encoded: str) -> None:
        given = json.loads(encoded)
        self.encoded, self.scored = encoded, "predictions" in given
        if self.scored:
            predictions = options.names(given.pop("predictions"), "predictions")
            self.text = str(scored.formula_of(given.pop("y"), predictions, given.pop("baseline")))
        else:
            self.text = given.pop("formula")
        self.formula = parse(self.text)
        self.keys = options.names(given.pop("keys"), "keys")
        self.weights, self.weight_kind = given.pop("weights"), given.pop("weight_kind")
        self.new, native = given.pop("new", None), given.pop("native")
        options.check(weight_kind=self.weight_kind)
        if not isinstance(self.weights, str | None):
            raise ColumnError(f"`weights` must be a column's name, got {self.weights!r}")
        self.request = Request(given.pop("table"), self.formula, **given)
        self.across = self.request.across
        if self.across is not None and self.across not in self.keys:
            self.keys.append(self.across)
        # Only the source's names say what a `.` stands for, and whether the weights are a column or
        # a calculation. The columns that may be meant are then gathered under their own names.
        calculated = None if self.weights is None else calculation(self.weights)
        self.maybe = [] if calculated is None else [calculated.text, *calculated.columns]
        self.by_name = self.formula.unfinished or bool(self.maybe)
        # Whether DuckDB reduces the rows to cells, and holds none of them.
        self.from_cells = native and self.request.needs != Needs.ROWS and not self.by_name
        weights = [] if self.maybe else options.names(self.weights, "weights")
        own = [name for name in self.request.columns if name != self.across]
        # The source's columns that the table needs, apart from the keys; and those of new rows.
        self.columns = list(dict.fromkeys([*self.formula.columns, *weights, *own]))
        precise = self.request.weighs_new_rows(self.weight_kind)
        weights = [n for n in weights if precise and n not in self.request.unknowns(self.formula)]
        wanted = self.request.of_new_rows(self.formula).columns
        self.new_columns = list(dict.fromkeys([*wanted, *weights]))

    def model_for(self, schema: Mapping[str, pl.DataType]) -> Model:
        """The call's model, given the columns that it may use."""
        roles = [*self.keys, *self.maybe, self.weights or "", *self.request.columns]
        taken = {name.lower() for name in roles}
        formula = parse(self.text, [name for name in schema if name.lower() not in taken])
        resolved = scored.resolve_scores if self.scored else resolve
        return resolved(formula, schema, self.weights, self.weight_kind)


def return_type(declared: Declaration) -> pl.DataType:
    return pl.List(pl.Struct(returned(declared)))


def returned(declared: Declaration) -> dict[str, pl.DataType]:
    """The fields that a table's function gives. `position` numbers a row and its response."""
    fields = {declared.label: pl.String(), **declared.schema}
    return {**fields, "position": pl.Int64()} if declared.per in (Per.ROW, Per.NEW_ROW) else fields


def rolling_return_type() -> pl.DataType:
    """The type that `rolling` returns: a list for each column, or for each column and term."""
    by_term = dict.fromkeys(BY_TERM, pl.List(pl.Float64))
    fields = ROLLING.schema | by_term | {"position": pl.Int64()}
    return pl.Struct({name: pl.List(dtype) for name, dtype in fields.items()})


@lru_cache(maxsize=64)
def decoded(encoded: str) -> MacroCall:
    return MacroCall(encoded)


def decoded_rolling(encoded: str) -> MacroCall:
    call = decoded(encoded)
    options.check_window(**call.request.options)
    if call.formula.unfinished:
        raise ColumnError(
            "`rolling` names its fields after the terms, so write the terms out in place of `.`"
        )
    return call
