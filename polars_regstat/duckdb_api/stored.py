"""States that a `_by` macro reads from a table's `state` column, or writes to one."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from polars_regstat.duckdb_api.request import MacroCall
from polars_regstat.errors import SourceError
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Ints
from polars_regstat.model.formula import Formula
from polars_regstat.model.terms import Model
from polars_regstat.model.variables import Variable
from polars_regstat.sources.aggregated import model_of
from polars_regstat.sources.arrow import to_series
from polars_regstat.states import packing
from polars_regstat.states.state import States
from polars_regstat.tabulating import Table


def read(call: MacroCall, states: Any, groups: Ints) -> States:
    """Merge an Arrow array of states, each into one of the `groups`, which are all numbered."""
    fields = dict(zip(states.type.names, states.flatten(), strict=True))
    model = model_of(pl.Series(fields["model"]))
    _require_same(call, model)
    packed = [_cells(fields[name]) for name in packing.cell_fields(model)]
    merged = packing.unpack(model, [pl.Series("", groups)], packed)
    return replace(merged, layout=replace(merged.layout, keys=()))


def _cells(lists: Any) -> pl.Series:
    """Lists of cells in Polars. An ENUM of levels keeps its order."""
    structs, sizes = lists.flatten(), pl.Series(lists.value_lengths()).fill_null(0).to_numpy()
    fields = zip(structs.type.names, structs.flatten(), strict=True)
    cells = pl.DataFrame([to_series(name, values, ranked=True) for name, values in fields])
    return ragged.as_lists(cells.to_struct(), ragged.offsets_of(sizes))


def _require_same(call: MacroCall, model: Model) -> None:
    """The weights may be left unsaid, unless new rows must bring them."""
    if call.scored != model.scored:
        held, macro = ("scores", "score") if model.scored else ("a fit", "summary")
        raise SourceError(f"the states are those of {held}; read them with regstat_{macro}_by")
    if _plain(call.formula, model) != _plain(model.formula, model):
        raise SourceError(f"the states are those of '{model.formula}', not of '{call.formula}'")
    stored = None if model.weights is None else model.weights.label
    needed = stored is not None and call.request.weighs_new_rows(model.weight_kind)
    if call.weights != stored and (call.weights is not None or needed):
        fitted = "no weights" if stored is None else f"weights := {stored!r}"
        raise SourceError(f"the states were fitted with {fitted}; give the same here")
    if call.weights is not None and call.weight_kind != model.weight_kind:
        raise SourceError(f"the states were fitted with weight_kind := {model.weight_kind!r}")


def _plain(formula: Formula, model: Model) -> Formula:
    """The formula without any `C()` that is not needed, since its column is a factor anyway."""
    bare = {Variable.factor(v.label): v for v in model.factors if not v.wrapper}
    terms = tuple(
        tuple(bare.get(variable, variable) for variable in term) for term in formula.terms
    )
    return replace(formula, terms=terms)


def written(states: States) -> Table:
    """Each group's state, with its levels as text, which DuckDB casts back to their own types."""
    levels = tuple(own.cast(pl.String) for own in states.layout.levels)
    as_text = replace(states, layout=replace(states.layout, levels=levels))
    return Table(np.arange(states.layout.n_groups), packing.state_column(as_text).to_frame())


def as_json(table: Table, n_groups: int) -> Any:
    """Each group's rows as the text of a JSON list. JSON keeps every digit of a double."""
    rows = table.frame.to_struct().struct.json_encode()
    sizes = np.bincount(table.groups, minlength=n_groups)
    lists = ragged.as_lists(rows, ragged.offsets_of(sizes)).list.join(",")
    return ("[" + lists + "]").to_arrow().cast(pa.large_string())
