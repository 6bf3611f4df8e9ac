"""What runs inside an expression, on lists that hold each group's rows."""

from collections.abc import Mapping

import polars as pl

from polars_regstat.errors import ColumnError
from polars_regstat.groups import ragged
from polars_regstat.kernels.jit import Ints
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import Projected
from polars_regstat.model.terms import Model
from polars_regstat.polars_api.gathering import Output
from polars_regstat.states import limits, packing
from polars_regstat.states.rows import Rows
from polars_regstat.tables import running, summary
from polars_regstat.tables.catalogue import ROLLING, Per, Request
from polars_regstat.tables.table import column

Lists = Mapping[str, pl.Series]

_NUMBERS = pl.List(pl.Float64)


def table(request: Request, model: Model, lists: Lists) -> pl.Series:
    rows, bounds = _rows(model, lists)
    if request.entry is ROLLING:
        return ragged.as_lists(request.compute(rows).to_struct(), bounds)
    found = running.on_gathered(request, rows)
    if request.entry.per == Per.GROUP:
        return found.frame.to_struct()
    if request.entry.per == Per.ITEM:
        return running.as_lists(found, len(bounds) - 1)
    return ragged.as_lists(found.frame.to_struct(), bounds)


def r2(model: Model, lists: Lists) -> pl.Series:
    return column("r2", summary.r2(Fitted(limits.checked(_rows(model, lists)[0].fold()))))


def fitted(model: Model, lists: Lists) -> pl.Series:
    batch, bounds = _projected(model, lists)
    return ragged.as_lists(column("fitted", batch.fitted()), bounds)


def residuals(model: Model, lists: Lists) -> pl.Series:
    batch, bounds = _projected(model, lists)
    return ragged.as_lists(column("resid", batch.resid), bounds)


def state(model: Model, schema: Mapping[str, pl.DataType]) -> Output:
    def compute(lists: Lists) -> pl.Series:
        cells = packing.pack(limits.checked(_rows(model, lists)[0].fold()))
        described = pl.repeat(packing.describe(model), len(cells), eager=True)
        return pl.DataFrame({"model": described, "cells": cells}).to_struct()

    cell = packing.cell_dtype(model, [schema[variable.columns[0]] for variable in model.factors])
    return Output(compute, pl.Struct({"model": pl.String, "cells": pl.List(cell)}))


def _projected(model: Model, lists: Lists) -> tuple[Projected, Ints]:
    rows, bounds = _rows(model, lists)
    return Projected(Fitted(limits.checked(rows.fold()), basis=True), rows, leverage=False), bounds


def _rows(model: Model, lists: Lists) -> tuple[Rows, Ints]:
    (first, (bounds, _)), *others = parts = [(n, _opened(n, c)) for n, c in lists.items()]
    for name, (theirs, _) in others:
        if (bounds != theirs).any():
            raise ColumnError(
                f"{name!r} and {first!r} have different numbers of rows; filter the frame, "
                "or every input alike"
            )
    return Rows.by_lists(model, {name: values for name, (_, values) in parts}, bounds), bounds


def _opened(name: str, lists: pl.Series) -> tuple[Ints, pl.Series]:
    if lists.dtype == _NUMBERS:  # Arrow is the quicker way in, but has no 128-bit integers
        bounds, values = ragged.opened(lists.to_arrow())
        return bounds, pl.Series(name, values)
    bounds = ragged.offsets_of(lists.list.len().to_numpy())
    return bounds, lists.explode(empty_as_null=False).alias(name)
