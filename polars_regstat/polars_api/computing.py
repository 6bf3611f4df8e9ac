"""What runs inside an expression, on lists that hold each group's rows."""

from collections.abc import Mapping, Sequence

import polars as pl

from polars_regstat import driver
from polars_regstat.catalogue import Needs, Per, Request
from polars_regstat.driver import Driver
from polars_regstat.errors import ColumnError
from polars_regstat.groups import ragged
from polars_regstat.kernels import threads
from polars_regstat.kernels.arrays import Ints
from polars_regstat.linear.projection import Projected
from polars_regstat.model.terms import Model
from polars_regstat.polars_api.exchange import Gathered, Output
from polars_regstat.states import limits, packing
from polars_regstat.states.rows import Rows
from polars_regstat.tables import summary
from polars_regstat.tabulating import column

_NUMBERS = pl.List(pl.Float64)


def run(output: Output, names: Sequence[str], lists: Sequence[pl.Series]) -> pl.Series:
    with threads.on_polars_thread():
        return output.compute(_gathered(names, lists))


def table(request: Request, model: Model, lists: Gathered) -> pl.Series:
    rows, bounds = _rows(model, lists)
    if request.declared.per in (Per.GROUP, Per.ITEM):
        return Driver.of_rows(rows).packed(request)
    return ragged.as_lists(Driver.of_rows(rows).by_row(request, rows).frame.to_struct(), bounds)


def rolling(request: Request, model: Model, lists: Gathered) -> pl.Series:
    rows, bounds = _rows(model, lists)
    return ragged.as_lists(driver.rolling(request, rows).to_struct(), bounds)


def r2(model: Model, lists: Gathered) -> pl.Series:
    (fit,) = Driver.of_rows(_rows(model, lists)[0]).fits(Needs.STATES)
    return column("r2", summary.r2(fit))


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
    (fit,) = Driver.of_rows(rows).fits(Needs.BASIS)
    return Projected(fit, rows, leverage=False), bounds


def _rows(model: Model, lists: Gathered) -> tuple[Rows, Ints]:
    return Rows.by_lists(model, lists.columns, lists.bounds), lists.bounds


def _gathered(names: Sequence[str], lists: Sequence[pl.Series]) -> Gathered:
    """Unpack the inputs: a column of lists for each, or one column of lists of structs."""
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
