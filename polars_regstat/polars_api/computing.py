"""What runs inside an expression, on lists that hold each group's rows."""

from collections.abc import Mapping, Sequence

import polars as pl

from polars_regstat.errors import ColumnError
from polars_regstat.groups import ragged
from polars_regstat.kernels import threads
from polars_regstat.kernels.jit import Ints
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import Projected
from polars_regstat.model.terms import Model
from polars_regstat.polars_api.gathering import Gathered, Output
from polars_regstat.states import limits, packing
from polars_regstat.states.rows import Rows
from polars_regstat.tables import running, summary
from polars_regstat.tables.catalogue import ROLLING, Per, Request
from polars_regstat.tables.table import column

_NUMBERS = pl.List(pl.Float64)


def run(output: Output, names: Sequence[str], lists: Sequence[pl.Series]) -> pl.Series:
    with threads.on_polars_thread():
        return output.compute(_gathered(names, lists))


def table(request: Request, model: Model, lists: Gathered) -> pl.Series:
    rows, bounds = _rows(model, lists)
    if request.entry is ROLLING:
        return ragged.as_lists(request.compute(rows).to_struct(), bounds)
    found = running.on_gathered(request, rows)
    if request.entry.per == Per.GROUP and len(model.formula.responses) == 1:
        return found.frame.to_struct()
    if request.entry.per in (Per.GROUP, Per.ITEM):
        return running.as_lists(found, len(bounds) - 1)
    return ragged.as_lists(found.frame.to_struct(), bounds)


def r2(model: Model, lists: Gathered) -> pl.Series:
    return column("r2", summary.r2(Fitted(limits.checked(_rows(model, lists)[0].fold()))))


def fitted(model: Model, lists: Gathered) -> pl.Series:
    batch, bounds = _projected(model, lists)
    return ragged.as_lists(column("fitted", batch.fitted()), bounds)


def residuals(model: Model, lists: Gathered) -> pl.Series:
    batch, bounds = _projected(model, lists)
    return ragged.as_lists(column("resid", batch.resid), bounds)


def state(model: Model, schema: Mapping[str, pl.DataType]) -> Output:
    def compute(lists: Gathered) -> pl.Series:
        cells = packing.pack(limits.checked(_rows(model, lists)[0].fold()))
        described = pl.repeat(packing.describe(model), len(cells), eager=True)
        return pl.DataFrame({"model": described, "cells": cells}).to_struct()

    cell = packing.cell_dtype(model, [schema[variable.columns[0]] for variable in model.factors])
    return Output(compute, pl.Struct({"model": pl.String, "cells": pl.List(cell)}))


def _projected(model: Model, lists: Gathered) -> tuple[Projected, Ints]:
    rows, bounds = _rows(model, lists)
    return Projected(Fitted(limits.checked(rows.fold()), basis=True), rows, leverage=False), bounds


def _rows(model: Model, lists: Gathered) -> tuple[Rows, Ints]:
    return Rows.by_lists(model, lists.columns, lists.bounds), lists.bounds


def _gathered(names: Sequence[str], lists: Sequence[pl.Series]) -> Gathered:
    """From a column of lists for each input, or one of lists of structs for all."""
    if len(lists) < len(names):
        bounds, structs = _opened("", lists[0])
        return Gathered(dict(zip(names, structs.struct.unnest(), strict=True)), bounds)
    parts = list(map(_opened, names, lists))
    for name, (theirs, _) in zip(names[1:], parts[1:], strict=True):
        if (parts[0][0] != theirs).any():
            raise ColumnError(
                f"{name!r} and {names[0]!r} have different numbers of rows; filter the frame, "
                "or every input alike"
            )
    return Gathered({name: part[1] for name, part in zip(names, parts, strict=True)}, parts[0][0])


def _opened(name: str, lists: pl.Series) -> tuple[Ints, pl.Series]:
    if lists.dtype == _NUMBERS:  # Arrow is the quicker way in, but has no 128-bit integers
        bounds, values = ragged.opened(lists.to_arrow())
        return bounds, pl.Series(name, values)
    bounds = ragged.offsets_of(lists.list.len().to_numpy())
    return bounds, lists.explode(empty_as_null=False).alias(name)
