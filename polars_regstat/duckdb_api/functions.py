"""The Python behind the macros. DuckDB hands each function up to 2,048 groups, as Arrow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.duckdb_api.request import decoded, returned
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import arrange_lists
from polars_regstat.kernels.jit import Ints
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.terms import resolve
from polars_regstat.sources.aggregated import comoment_cells, numeric_model
from polars_regstat.sources.arrow import to_series
from polars_regstat.states import limits
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.tables import running
from polars_regstat.tables.adjust import adjusted
from polars_regstat.tables.catalogue import Per, Request
from polars_regstat.tables.summary import r2
from polars_regstat.tables.table import Table, column

Arrow = Any  # a pyarrow.ChunkedArray on the way in, and an Array on the way out


def of_state(table: str, state: Arrow) -> Arrow:
    """An aggregate macro's result, from `regstat_state`."""
    series = pl.Series(state)
    model = numeric_model("y", series.struct.field("terms")[0].to_list())
    layout = arrange_lists(model, np.arange(len(series) + 1), [])[0]
    fit = Fitted(States(model, layout, (comoment_cells(series),)))
    if table == "r2":
        return column("r2", r2(fit)).to_arrow()
    result = Request(table).compute(fit)
    packed = (
        result.frame.to_struct() if table == "summary" else running.as_lists(result, len(series))
    )
    return packed.to_arrow()


def of_rows(encoded: Arrow, rows: Arrow, new: Arrow = None) -> Arrow:
    """Each group's table, from its rows."""
    call = decoded(encoded[0].as_py())
    request, (bounds, frame, numbers) = call.request, _opened(rows, call.columns)
    schema = {name: values.dtype for name, values in frame.items()}
    model = resolve(call.formula, schema, call.weights, call.weight_kind)
    given = Rows.by_lists(model, frame, bounds)
    if new is None:
        table = running.on_gathered(request, given)
    else:
        fits = running.solve(limits.checked(given.fold()), request.needs)
        bounds, frame, numbers = _opened(new, call.new_columns)
        wanted = running.for_new_rows(request, model)
        running.check_new_rows(wanted, pl.Schema({n: c.dtype for n, c in frame.items()}))
        table = running.by_row(request, fits, Rows.by_lists(wanted, frame, bounds))
        table = running.with_response(table, model)
    if request.entry.per in (Per.ROW, Per.NEW_ROW):
        count = len(model.formula.responses)
        entries = (numbers[:, None] * count + np.arange(count)).ravel()
        owners = ragged.owners(ragged.sizes_of(bounds))[table.groups]
        table = Table(owners, table.frame.with_columns(entry=entries))
    return _as_returned(request, table, len(bounds) - 1)


def _as_returned(request: Request, table: Table, n_groups: int) -> Arrow:
    """A function has one type, so columns that this request does not give are null."""
    fields = (
        table.frame[name]
        if name in table.frame
        else pl.repeat(None, table.frame.height, dtype=dtype, eager=True).alias(name)
        for name, dtype in returned(request.entry).items()
    )
    return running.as_lists(Table(table.groups, pl.DataFrame(fields)), n_groups).to_arrow()


def adjust(method: Arrow, p_values: Arrow) -> Arrow:
    families = pl.Series(p_values)
    return families.list.eval(adjusted(pl.element(), method[0].as_py())).to_arrow()


def _opened(lists: Arrow, names: Sequence[str]) -> tuple[Ints, dict[str, pl.Series], Ints]:
    """The bounds of lists of rows, their columns and, if they are numbered, the rows' numbers."""
    bounds, structs = ragged.opened(lists.combine_chunks())
    fields = dict(zip(structs.type.names, structs.flatten(), strict=True))
    frame = {name: to_series(name, fields[f"v{at}"], ranked=True) for at, name in enumerate(names)}
    if "i" not in fields:
        return bounds, frame, bounds[:0]
    numbers = fields["i"].to_numpy()  # back into the source's order
    order = np.lexsort((numbers, ragged.owners(ragged.sizes_of(bounds))))
    return bounds, {name: values.gather(order) for name, values in frame.items()}, numbers[order]
