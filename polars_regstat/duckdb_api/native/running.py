"""The Python that the compiled callbacks call: transforms of the rows, and tables from states."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.duckdb_api.native import extension
from polars_regstat.duckdb_api.native.specs import Spec
from polars_regstat.groups.layout import arrange_lists
from polars_regstat.kernels import aggregate, duckdb_output
from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels import duckdb_table as slots
from polars_regstat.kernels.accumulate import COVARIATES, Cells
from polars_regstat.kernels.duckdb_output import array_at
from polars_regstat.kernels.duckdb_table import table
from polars_regstat.kernels.jit import Floats, Ints, c_function
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.terms import Model
from polars_regstat.states import memory, values
from polars_regstat.states.folding import add_cells
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import each_alone, joined, state_width
from polars_regstat.tables import running, scores
from polars_regstat.tables.catalogue import Per
from polars_regstat.tables.summary import r2
from polars_regstat.tables.table import column

_FULL = b"regstat: the states do not fit in memory; use fewer groups, predictors or responses"

# Specs and lists of names, by the numbers that plans and states carry. Number 0 is no names.
_known: list[Any] = [None]
_numbers: dict[Any, int] = {}
_lock = threading.RLock()


def number_of(item: Spec | str) -> int:
    with _lock:
        if item not in _numbers:
            _numbers[item] = len(_known)
            _known.append(item)
        return _numbers[item]


def load() -> None:
    """Compile the kernels, and put them in DuckDB's reach."""
    with _lock:
        _load()


def cells_of(rows: Floats) -> tuple[Model, tuple[Cells, ...]]:
    """The model, and each response's states, from the rows that finalising gives."""
    model = _known[int(rows[0, 0])].model
    parts = rows[:, 1:].reshape(len(rows), len(model.formula.responses), -1).transpose(1, 0, 2)
    return model, tuple(map(Cells, *_unpacked(model, parts)))


def _unpacked(model: Model, parts: Floats) -> Cells:
    """A copy of states whose tallies, shifts and factor follow each other along the last axis."""
    tallies, width = COVARIATES + len(model.covariates), state_width(model)
    ends = [tallies, tallies + width]
    counts, shifts, factors = (part.copy() for part in np.split(parts, ends, axis=-1))
    return Cells(counts, shifts, factors.reshape(*parts.shape[:-1], width, width))


@cache
def _load() -> None:
    table[: len(slots.FUNCTIONS)] = [c.address(name) for name in slots.FUNCTIONS]
    table[slots.TAKE_GIL :] = [c.python_address(name) for name in slots.PYTHON_FUNCTIONS]
    hooks: dict[int, Callable[..., None]] = {
        slots.DERIVE: _derive,
        slots.NAME: _name,
        slots.SHARE: _share,
        slots.FINISH: _finish,
    }
    for slot, hook in hooks.items():
        table[slot] = c.kept_object(partial(_guarded, hook))
    table[slots.FOLD], table[slots.MERGE] = c_function(aggregate.fold), c_function(aggregate.merge)
    table[slots.HEAP_LIMIT] = int(memory.allowed())
    table[slots.FULL], table[slots.FULL_LENGTH] = c.kept(_FULL), len(_FULL)
    for name, slot in reversed(slots.STEPS.items()):  # `size` last, since it lets a query start
        table[slot] = c_function(getattr(aggregate, name))


def _guarded(hook: Callable[..., None], address: int) -> None:
    words = array_at(address, 6, np.int64)
    _, error, *arguments = words.tolist()
    with extension.reported(error, c.INPUT_ERROR):
        hook(*arguments)
        words[0] = 1


def _plan_at(address: int) -> Ints:
    return array_at(address, aggregate.FIRST_READ, np.int64)


def _derive(plan: int, raw: int, out: int, count: int) -> None:
    spec: Spec = _known[_plan_at(plan)[aggregate.SPEC]]
    model, read = spec.model, array_at(raw, count * len(spec.derived)).reshape(-1, count)
    sources = dict(zip(spec.derived, read, strict=True))
    columns = [
        *(sources[name] for name in model.weight_columns),
        *(values.evaluate(product, sources) for product in model.products),
        *(sources[name] for name in model.covariates),
        *(values.evaluate((response,), sources) for response in model.formula.responses),
    ]
    np.stack(columns, axis=1, out=array_at(out, count * len(columns)).reshape(count, -1))


def _share(plan: int, state: int, run: int, count: int) -> None:
    """Fold a run of rows into every response's part of a state."""
    own = _plan_at(plan)
    model, responses = _known[own[aggregate.SPEC]].model, own[aggregate.RESPONSES]
    columns = list(array_at(run, count * own[aggregate.COLUMNS]).reshape(count, -1).T.copy())
    weights = columns.pop(0) if own[aggregate.WEIGHTED] else None
    numeric, covariates = columns[: len(model.products)], columns[len(model.products) : -responses]
    placed = arrange_lists(model, np.array([0, count]), [])
    rows = Rows(
        model, *placed, tuple(numeric), tuple(columns[-responses:]), weights, tuple(covariates), {}
    )
    parts = array_at(state, own[aggregate.HEAD])[1:].reshape(responses, -1)
    cells = _unpacked(model, parts)
    add_cells(joined(rows.fold().per_response), np.arange(responses), cells)
    np.concatenate([array.reshape(responses, -1) for array in cells], axis=1, out=parts)


def _name(plan: int, view: int, *_: int) -> None:
    _plan_at(plan)[aggregate.NAMES] = number_of(duckdb_output.first_text(view))


def _finish(plan: int, info: int, states: int, count: int) -> None:
    own = _plan_at(plan).tolist()
    spec = _known[own[aggregate.SPEC]]
    rows = array_at(states, count * own[aggregate.HEAD]).reshape(count, -1)
    vector = c.get("aggregate_function_finalize_get_result", info)
    offset = c.get("aggregate_function_finalize_get_result_offset", info)
    if spec.function == "cells":
        duckdb_output.write_blobs(vector, offset, rows)
        return
    result = _result(spec, cells_of(rows)[1], _known[own[aggregate.NAMES]])
    duckdb_output.write(vector, offset, result.to_arrow(compat_level=pl.CompatLevel.newest()))


def _result(spec: Spec, cells: tuple[Cells, ...], names: str | None) -> pl.Series:
    model, count = spec.model, len(cells[0].shifts)
    if spec.function in extension.SCORES:
        found = scores.of_errors(model, cells[0])
        if spec.function == "score":
            return pl.DataFrame([column(name, value) for name, value in found.items()]).to_struct()
        name = spec.function.removesuffix("_score")
        return column(name, found[name])
    if names is not None:
        model = _labelled(model, names)
    fit = Fitted(each_alone(model, *cells))
    if spec.function == "r2":
        return column("r2", r2(fit))
    found = spec.request.compute(fit)
    if spec.request.entry.per == Per.GROUP:
        structs: pl.Series = found.frame.to_struct()
        return structs
    return running.as_lists(found, count)


def _labelled(model: Model, names: str) -> Model:
    labels: Sequence[str] = names.split(extension.NAME_SEPARATOR)
    pairs = zip(model.formula.variables, labels, strict=False)
    terms = tuple((replace(variable, wrapper="I", text=label),) for variable, label in pairs)
    return replace(model, formula=replace(model.formula, terms=terms))
