"""The Python that the compiled callbacks call: transforms of the rows, and tables from states."""

import threading
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.catalogue import Needs
from polars_regstat.driver import Driver
from polars_regstat.duckdb_api.native.names import SCORES
from polars_regstat.duckdb_api.native.specs import Spec
from polars_regstat.groups.layout import arrange_lists
from polars_regstat.kernels import duckdb_tasks
from polars_regstat.kernels.accumulate import COVARIATES, Cells
from polars_regstat.kernels.arrays import Floats
from polars_regstat.model.terms import Model
from polars_regstat.states import values
from polars_regstat.states.folding import add_cells
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import each_alone, joined, more_tallies, state_width
from polars_regstat.tables import score
from polars_regstat.tables.summary import r2
from polars_regstat.tabulating import column


class Worker:
    """Serves all calls that have one spec. Their plans and finished states carry its number."""

    def __init__(self, spec: Spec, number: int) -> None:
        self.spec, self.model, self.number = spec, spec.model, number
        self.address = duckdb_tasks.address_for(self)

    def derive(self, arguments: Floats, rows: Floats) -> None:
        model, sources = self.model, dict(zip(self.spec.derived, arguments, strict=True))
        columns = [
            *(sources[name] for name in model.weight_columns),
            *(values.evaluate(product, sources) for product in model.products),
            *(sources[name] for name in model.covariates),
            *(values.evaluate((response,), sources) for response in model.formula.responses),
        ]
        np.stack(columns, axis=1, out=rows)

    def share(self, rows: Floats, parts: Floats) -> None:
        model, n_responses = self.model, len(parts)
        columns = list(rows.T.copy())
        weights = None if model.weights is None else columns.pop(0)
        numeric = tuple(columns[: len(model.products)])
        covariates = tuple(columns[len(model.products) : -n_responses])
        placed = arrange_lists(model, np.array([0, len(rows)]), [])
        run = Rows(model, *placed, numeric, tuple(columns[-n_responses:]), weights, covariates, {})
        cells = _unpacked(model, parts)
        add_cells(joined(run.fold().per_response), np.arange(n_responses), cells)
        upper = cells.triangles[:, *np.triu_indices(state_width(model))]
        np.concatenate([cells.tallies, cells.shifts, upper], axis=1, out=parts)

    def finish(self, states: Floats) -> Any:
        if self.spec.function == "cells":
            return None
        (cells,) = cells_of(states)[1]
        return _result(self.spec, cells).to_arrow(compat_level=pl.CompatLevel.newest())


_by_number: list[Worker] = []
_by_spec: dict[Spec, Worker] = {}
_lock = threading.Lock()


def worker_of(spec: Spec) -> Worker:
    with _lock:
        if spec not in _by_spec:
            _by_number.append(Worker(spec, len(_by_number)))
            _by_spec[spec] = _by_number[-1]
        return _by_spec[spec]


def cells_of(states: Floats) -> tuple[Model, tuple[Cells, ...]]:
    """The model, and each response's cells, from the rows that finalising gives."""
    model = _by_number[int(states[0, 0])].model
    parts = states[:, 1:].reshape(len(states), len(model.formula.responses), -1).transpose(1, 0, 2)
    return model, tuple(map(Cells, *_unpacked(model, parts), strict=True))


def _unpacked(model: Model, parts: Floats) -> Cells:
    """A copy of states whose tallies, shifts and triangle follow each other along the last axis."""
    n_tallies, width = COVARIATES + more_tallies(model), state_width(model)
    tallies, shifts, upper = np.split(parts, [n_tallies, n_tallies + width], axis=-1)
    triangles = np.zeros((*parts.shape[:-1], width, width))
    triangles[..., *np.triu_indices(width)] = upper
    return Cells(tallies.copy(), shifts.copy(), triangles)


def _result(spec: Spec, cells: Cells) -> pl.Series:
    states = each_alone(spec.model, cells)
    if spec.function in SCORES and spec.function != "score":
        name = spec.function.removesuffix("_score")
        return column(name, score.sums(states)[name])
    driver = Driver(states)
    if spec.function == "r2":
        return column("r2", r2(driver.fits(Needs.STATES)[0]))
    if spec.function == "estimates":
        return driver.numeric_estimates().frame.drop("fit_status").to_struct()
    return driver.packed(spec.request)
