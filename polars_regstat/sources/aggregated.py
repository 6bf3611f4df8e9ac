"""What an engine has already aggregated: summaries, and states."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.catalogue import TABLES
from polars_regstat.errors import ColumnError, RegstatError, SourceError
from polars_regstat.groups.numbering import number_rows
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Floats
from polars_regstat.model import dtypes
from polars_regstat.model.formula import Formula, parse_right_side
from polars_regstat.model.terms import Model
from polars_regstat.model.tokens import backticked
from polars_regstat.model.variables import Variable, unused_name
from polars_regstat.states import packing
from polars_regstat.states.comoments import from_comoments
from polars_regstat.states.merging import common_model, merge_cells
from polars_regstat.states.state import States
from polars_regstat.states.values import as_floats

SUMS = ("df_model", "df_resid", "ss_model", "ss_resid")
_NOT_KEYS = {*TABLES["summary"].schema, "p_adj"}


def _structs(frame: pl.DataFrame, *fields: Sequence[str]) -> list[pl.Series]:
    """The struct columns that have all the fields of one of the sets."""
    structs = (column for column in frame if isinstance(column.dtype, pl.Struct))
    return [c for c in structs if any(set(wanted) <= set(c.struct.fields) for wanted in fields)]


def _only(found: Sequence[pl.Series], what: str) -> pl.Series:
    if len(found) > 1:
        names = ", ".join(repr(column.name) for column in found)
        raise ColumnError(f"there are several {what} columns ({names}); select one")
    return found[0]


def summaries(frame: pl.DataFrame) -> tuple[list[pl.Series], list[Floats]]:
    """The keys, and the columns named in `SUMS`, sorted by key."""
    found, holder = _structs(frame, SUMS), frame
    if found:
        holder, frame = _only(found, "summary").struct.unnest(), frame.drop(found[0].name)
    if absent := [name for name in SUMS if name not in holder.columns]:
        raise ColumnError(
            f"`anova_table` needs the columns {', '.join(SUMS)}, or one summary struct; "
            f"missing: {', '.join(absent)}"
        )
    for name in SUMS:
        dtypes.require_number(name, holder[name].dtype, "a sum of squares or df")
    keys = [column for column in frame if found or column.name not in _NOT_KEYS]
    order = np.argsort(number_rows(keys, holder.height).numbers, kind="stable")
    return [key[order] for key in keys], [as_floats(holder[name])[order] for name in SUMS]


def comoment_cells(state: pl.Series) -> Cells:
    """The cells of a column that `regstat_state` made."""
    field = state.struct.field
    size = int(field("means").list.len().max() or 1)  # type: ignore[arg-type]
    return from_comoments(
        as_floats(field("n").fill_null(0)),
        as_floats(field("n_dropped").fill_null(0)),
        packing.matrix_of(field("means"), size),
        packing.matrix_of(field("covariances"), size * (size + 1) // 2),
    )


def numeric_model(response: str, terms: Sequence[str]) -> Model:
    """The model of plain numeric columns. A name that is given twice is made longer."""
    taken: list[str] = []
    for name in (*terms, response):
        taken.append(unused_name(name, taken))
    *predictors, y = map(Variable.column, taken)
    return Model(Formula((y,), tuple((variable,) for variable in predictors), True), ())


def states_of(frame: pl.DataFrame, terms: Sequence[str] | None, response: str | None) -> States:
    """Merge a state column of either engine by the frame's other columns."""
    found = _structs(frame, ("model", "cells"), ("n", "n_dropped", "means", "covariances"))
    if not found:
        raise ColumnError("no column holds states; make one with `state` or `regstat_state`")
    state = _only(found, "state")
    keys = [column for column in frame if column.name != state.name]
    if "cells" in state.struct.fields:
        model = model_of(state.struct.field("model"))
        if terms is not None or response is not None:
            if model.entry_label is not None:
                raise SourceError("the states of scores, or of several responses, keep their names")
            model = _renamed(model, terms, response)
        return packing.unpack(model, keys, [*map(state.struct.field, packing.cell_fields(model))])
    sizes = state.struct.field("means").list.len()
    size = int(_shared(sizes, "numbers of predictors")) if len(state) else len(terms or ()) + 1
    if terms is not None and len(terms) != size - 1:
        raise SourceError(f"`terms` names {len(terms)} predictors, but the states have {size - 1}")
    if terms is None:
        terms = list(_shared(state.struct.field("terms"), "predictors"))
    if response is None:
        response = _shared(state.struct.field("response"), "responses") if len(state) else "y"
    return merge_cells(numeric_model(response, terms), keys, [], [[comoment_cells(state)]])


def _shared(column: pl.Series, what: str) -> Any:
    distinct = column.drop_nulls().unique(maintain_order=True).to_list()
    if len(distinct) > 1:
        raise SourceError(f"the states have different {what}: {distinct[0]} and {distinct[1]}")
    if not distinct:
        raise SourceError("there are no states to make a fit from")
    return distinct[0]


def model_of(descriptions: pl.Series) -> Model:
    """The one model that the states describe. Releases may describe it in different words."""
    distinct = descriptions.drop_nulls().unique(maintain_order=True)
    if distinct.is_empty():
        raise SourceError("there are no states to make a fit from")
    try:
        return reduce(common_model, map(packing.described, distinct))
    except RegstatError as error:
        raise SourceError(f"the states have different models: {error}") from error


def _renamed(model: Model, terms: Sequence[str] | None, response: str | None) -> Model:
    """The same model under other names. A transform becomes a column of its values."""
    labels, (y,) = [term.label for term in model.effects], model.formula.responses
    name = y.label if response is None else response
    new = {y: Variable.column(unused_name(name, terms or labels))}
    renamed = model.with_responses(new[y])
    if terms is not None and list(terms) != labels:
        if len(terms) != len(labels) or any(len(term) > 1 for term in model.formula.terms):
            raise SourceError(f"`terms` is {list(terms)}, but the states' own terms are {labels}")
        if model.formula.unit_terms or model.centred:
            raise SourceError("the terms of a model with |, Error() or center() keep their names")
        old = model.formula.variables
        new |= {v: _named(v, name) for v, name in zip(old, terms, strict=True)}
        transforms = any(v.wrapper not in ("", "C") for v in old)
        renamed = replace(
            renamed,
            formula=replace(renamed.formula, terms=tuple((new[v],) for v in old)),
            factors=tuple(new[v] for v in model.factors),
            before_renaming=model.held_products if transforms and model.factors else (),
        )
    kinds = dict(model.kinds)
    for variable in new:
        kinds.pop(new[variable].columns[0], None)
    for variable, after in new.items():
        if not variable.wrapper and variable.columns[0] in dict(model.kinds):
            kinds[after.columns[0]] = dict(model.kinds)[variable.columns[0]]
    kept = tuple(item for item in kinds.items() if item[0] in renamed.formula.columns)
    return replace(renamed, kinds=kept)


def _named(variable: Variable, name: str) -> Variable:
    if name == variable.label:
        return variable
    if variable.reference is None:
        return Variable.column(name)
    quoted = variable.reference.replace("\\", "\\\\").replace("'", "\\'")
    return parse_right_side(f"C({backticked(name)}, ref='{quoted}')").variables[0]
