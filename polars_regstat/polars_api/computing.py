"""What runs inside an expression, once Polars has handed over the rows."""

from collections.abc import Mapping, Sequence

import polars as pl

from polars_regstat import driver
from polars_regstat.catalogue import Needs, Per
from polars_regstat.driver import Driver
from polars_regstat.errors import ColumnError
from polars_regstat.groups import ragged
from polars_regstat.kernels import threads
from polars_regstat.kernels.arrays import Ints
from polars_regstat.linear.projection import Projected
from polars_regstat.model.terms import Model
from polars_regstat.model.variables import unused_name
from polars_regstat.polars_api.exchange import Output, Planned
from polars_regstat.requests import Request
from polars_regstat.states import limits, packing
from polars_regstat.states.rows import Rows
from polars_regstat.tables import summary
from polars_regstat.tabulating import column

_NUMBERS = pl.List(pl.Float64)


def of_lists(planned: Planned, lists: Sequence[pl.Series]) -> pl.Series:
    """A value for each group, or a list with one for each of its rows."""
    with threads.on_polars_thread():
        columns, bounds = _unpacked(list(planned.inputs), lists)
        values = planned.output.compute(Rows.by_lists(planned.model, columns, bounds))
        return ragged.as_lists(values, bounds) if planned.output.per_row else values


def of_columns(planned: Planned, columns: Sequence[pl.Series]) -> pl.Series:
    """A value for each row, from the inputs and then the keys."""
    with threads.on_polars_thread():
        names = list(planned.inputs)
        keys = [unused_name(f"key {at}", names) for at in range(len(columns) - len(names))]
        frame = {name: c.alias(name) for name, c in zip([*names, *keys], columns, strict=True)}
        rows = Rows.by_keys(planned.model, frame, keys)
        values = planned.output.compute(rows)
        if planned.output.per_row:
            return values
        return values.gather(rows.layout.groups_of(rows.placement.per_row()))


def table(request: Request, rows: Rows) -> pl.Series:
    if request.declared.per in (Per.GROUP, Per.ITEM):
        return Driver.of_rows(rows).packed(request)
    return Driver.of_rows(rows).by_row(request, rows).frame.to_struct()


def score(request: Request, rows: Rows, *, listed: bool) -> pl.Series:
    return Driver.of_rows(rows).packed(request, listed=listed)


def rolling(request: Request, rows: Rows) -> pl.Series:
    return driver.rolling(request, rows).to_struct()


def r2(rows: Rows) -> pl.Series:
    (fit,) = Driver.of_rows(rows).fits(Needs.STATES)
    return column("r2", summary.r2(fit))


def estimates(rows: Rows) -> pl.Series:
    return Driver.of_rows(rows).numeric_estimates().frame.drop("fit_status").to_struct()


def fitted(rows: Rows) -> pl.Series:
    return column("fitted", _projected(rows).fitted())


def residuals(rows: Rows) -> pl.Series:
    return column("resid", _projected(rows).resid)


def state(model: Model, schema: Mapping[str, pl.DataType]) -> Output:
    def compute(rows: Rows) -> pl.Series:
        return packing.state_column(limits.checked(rows.fold()))

    cell = packing.cell_dtype(model, [schema[variable.columns[0]] for variable in model.factors])
    return Output(compute, pl.Struct({"model": pl.String, "cells": pl.List(cell)}))


def _projected(rows: Rows) -> Projected:
    (fit,) = Driver.of_rows(rows).fits(Needs.BASIS)
    return Projected(fit, rows, leverage=False)


def _unpacked(
    names: Sequence[str], lists: Sequence[pl.Series]
) -> tuple[dict[str, pl.Series], Ints]:
    """The columns and the groups' bounds, from lists for each input or lists of structs for all."""
    if len(lists) < len(names):
        bounds, structs = _opened("", lists[0])
        return dict(zip(names, structs.struct.unnest(), strict=True)), bounds
    parts = list(map(_opened, names, lists, strict=True))
    for name, (theirs, _) in zip(names[1:], parts[1:], strict=True):
        if (parts[0][0] != theirs).any():
            raise ColumnError(
                f"{name!r} and {names[0]!r} have different numbers of rows; filter the frame, "
                "or every input alike"
            )
    return {name: part[1] for name, part in zip(names, parts, strict=True)}, parts[0][0]


def _opened(name: str, lists: pl.Series) -> tuple[Ints, pl.Series]:
    if lists.dtype == _NUMBERS:  # Arrow is the quicker way in, but has no 128-bit integers
        bounds, values = ragged.opened(lists.to_arrow())
        return bounds, pl.Series(name, values)
    bounds = ragged.offsets_of(lists.list.len().to_numpy())
    return bounds, lists.explode(empty_as_null=False).alias(name)
