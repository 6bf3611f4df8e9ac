"""A request answered for every response of a fit. All interfaces come through here."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError, require_columns
from polars_regstat.groups import ragged
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model import dtypes
from polars_regstat.model.terms import Model
from polars_regstat.states import limits
from polars_regstat.states.responses import MANY
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.tables.catalogue import Needs, Per, Request
from polars_regstat.tables.table import Labels, Table, column, interleaved


def solve(states: States, needs: Needs) -> list[Fitted]:
    """One fit for each response."""
    return [Fitted(single, basis=needs != Needs.STATES) for single in states.split()]


def solve_for_groups(states: States, needs: Needs) -> list[Fitted]:
    """The same for a table that reads no rows: many responses are then the groups of one fit."""
    return solve(states.as_entries if len(states.per_response) >= MANY else states, needs)


def by_group(request: Request, fits: Sequence[Fitted]) -> Table:
    """Rows are numbered by entry: each group has one for each response."""
    return stacked([request.compute(fit) for fit in fits])


def by_row(request: Request, fits: Sequence[Fitted], rows: Rows) -> Table:
    """The same for a table of rows, each of which has an entry for each response."""
    frames = [request.compute(fit, rows.of_response(at)) for at, fit in enumerate(fits)]
    return stacked([Table(np.arange(frame.height), frame) for frame in frames])


def with_response(table: Table, model: Model) -> Table:
    """Entries turned back into groups or rows, with a `response` column if there are several."""
    labels = tuple(response.label for response in model.formula.responses)
    if len(labels) == 1:
        return table
    groups, picks = np.divmod(table.groups, len(labels))
    response = column("response", Labels(labels, picks))
    return Table(groups, pl.DataFrame([response, *table.frame.get_columns()]))


def of_states(request: Request, states: States) -> Table:
    request.check_size(states)
    return with_response(by_group(request, solve_for_groups(states, request.needs)), states.model)


def on_gathered(request: Request, rows: Rows) -> Table:
    """The answer where an engine has gathered whole groups, which serve as the second pass too."""
    states = limits.checked(rows.fold())
    if request.entry.per in (Per.ROW, Per.NEW_ROW):
        return with_response(by_row(request, solve(states, request.needs), rows), rows.model)
    if request.needs != Needs.ROWS:
        return of_states(request, states)
    request.check_size(states)
    solved = enumerate(solve(states, request.needs))
    fits = [fit.reading(lambda _, at=at: [rows.of_response(at)]) for at, fit in solved]  # type: ignore[misc]
    return with_response(by_group(request, fits), rows.model)


def as_lists(table: Table, n_groups: int) -> pl.Series:
    sizes = np.bincount(table.groups, minlength=n_groups)
    return ragged.as_lists(table.frame.to_struct(), ragged.offsets_of(sizes))


def for_new_rows(request: Request, model: Model) -> Model:
    """The model as new rows must supply it: with no response, and weights only for an interval."""
    weighted = request.weighs_new_rows(model.weight_kind)
    return replace(
        model.with_responses(), weights=model.weights if weighted else None, before_renaming=()
    )


def check_new_rows(model: Model, schema: pl.Schema) -> None:
    require_columns(model.formula.columns, schema)
    if absent := [name for name in model.weight_columns if name not in schema]:
        raise ColumnError(
            "a prediction interval from a weighted fit needs each new row's weight; add the "
            f"column {absent[0]!r}, or ask for a confidence interval"
        )
    numbers = [*model.product_columns, *model.weight_columns]
    for name in numbers:
        dtypes.require_number(name, schema[name], "a column that was fitted as a number")
    model.require_kinds({name: schema[name] for name in numbers})


def stacked(tables: Sequence[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    return interleaved([Table(t.groups * len(tables) + at, t.frame) for at, t in enumerate(tables)])
