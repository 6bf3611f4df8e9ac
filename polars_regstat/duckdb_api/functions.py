"""The Python behind the macros. DuckDB hands each function up to 2,048 groups, as Arrow."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from polars_regstat.duckdb_api.native.worker import cells_of
from polars_regstat.duckdb_api.request import Call, decoded, returned
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import arrange_lists
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.model.formula import parse
from polars_regstat.model.terms import Model, resolve
from polars_regstat.model.variables import unused_name
from polars_regstat.sources.arrow import to_series
from polars_regstat.states import limits
from polars_regstat.states.merging import placed
from polars_regstat.states.rows import Rows, drop_missing_levels
from polars_regstat.states.state import States
from polars_regstat.states.values import Frame, columns_of
from polars_regstat.tables import running
from polars_regstat.tables.adjust import adjusted
from polars_regstat.tables.catalogue import BY_TERM, ROLLING, Needs, Per, Request
from polars_regstat.tables.table import Table

Arrow = Any  # a pyarrow.ChunkedArray on the way in, and an Array on the way out


def table(encoded: Arrow, groups: Arrow, new: Arrow = None) -> Arrow:
    """Each group's table, from its cells or its rows."""
    call = decoded(encoded[0].as_py())
    request = call.request
    if request.entry is ROLLING:
        return _rolling(call, groups)
    if call.across is not None:
        return _pooled(call, call.across, groups)
    if request.needs == Needs.ROWS:
        bounds, frame, numbers = _rows(call, groups, call.columns)
        found = running.on_gathered(request, Rows.by_lists(_model(call, frame), frame, bounds))
        if request.entry.per == Per.ROW:
            found = _numbered(found, bounds, numbers)
        return _as_returned(request, found, len(groups))
    states = limits.checked(_states(call, groups))
    if new is None:
        return _as_returned(request, running.of_states(request, states), len(groups))
    fits = running.solve(states, request.needs)
    bounds, frame, numbers = _rows(call, new, call.new_columns)
    wanted = running.for_new_rows(request, states.model)
    running.check_new_rows(wanted, pl.Schema({name: c.dtype for name, c in frame.items()}))
    found = running.by_row(request, fits, Rows.by_lists(wanted, frame, bounds))
    found = _numbered(running.with_response(found, states.model), bounds, numbers)
    return _as_returned(request, found, len(groups))


def _pooled(call: Call, across: str, pools: Arrow) -> Arrow:
    whole = pools.combine_chunks()
    states = limits.checked(_states(call, pa.chunked_array([whole.flatten()])))
    owners, parts = ragged.expand(whole.value_lengths().to_numpy())
    keys = pl.Series(f"{across}_", owners), pl.Series(across, parts)
    states = replace(states, layout=replace(states.layout, keys=keys))
    groups, frame = running.of_states(call.request, states)
    return _as_returned(call.request, Table(owners[groups], frame), len(pools))


def _model(call: Call, frame: Frame) -> Model:
    schema = {name: values.dtype for name, values in frame.items()}
    roles = {name.lower() for name in [*call.keys, *call.maybe, call.weights or ""]}
    roles.update(name.lower() for name in call.request.columns)
    formula = parse(call.text, [name for name in schema if name.lower() not in roles])
    return resolve(formula, schema, call.weights, call.weight_kind)


def _rolling(call: Call, lists: Arrow) -> Arrow:
    """All groups' rows come in one list, and each result goes back as a list in their order."""
    keys = [unused_name(f"key {at}", call.columns) for at in range(len(call.keys))]
    _, frame, numbers = _rows(call, lists, [*call.columns, *keys])
    found: pl.DataFrame = call.request.compute(Rows.by_keys(_model(call, frame), frame, keys))
    columns = columns_of(found) | {"entry": pl.Series(numbers)}
    for name in BY_TERM:
        columns[name] = pl.concat(map(_as_one, found[name].struct.unnest()))
    return pl.DataFrame({name: _as_one(c) for name, c in columns.items()}).to_struct().to_arrow()


def _as_one(values: pl.Series) -> pl.Series:
    return ragged.as_lists(values, np.array([0, len(values)]))


def _numbered(table: Table, bounds: Ints, numbers: Ints) -> Table:
    """A table of rows by group, with each row's number in the source and its response's."""
    count = table.frame.height // len(numbers)
    entries = (numbers[:, None] * count + np.arange(count)).ravel()
    owners = ragged.owners(ragged.sizes_of(bounds))[table.groups]
    return Table(owners, table.frame.with_columns(entry=entries))


def _as_returned(request: Request, table: Table, n_groups: int) -> Arrow:
    """A function has one type, so columns that this request does not give are null."""
    fields = (
        table.frame[name].cast(dtype)
        if name in table.frame
        else pl.repeat(None, table.frame.height, dtype=dtype, eager=True).alias(name)
        for name, dtype in returned(request.entry).items()
    )
    return running.as_lists(Table(table.groups, pl.DataFrame(fields)), n_groups).to_arrow()


def adjust(method: Arrow, p_values: Arrow) -> Arrow:
    whole = p_values.combine_chunks()
    families = ragged.as_lists(
        pl.Series(whole.flatten()), ragged.offsets_of(whole.value_lengths().to_numpy())
    )
    return families.list.eval(adjusted(pl.element(), method[0].as_py())).to_arrow()


def _states(call: Call, lists: Arrow) -> States:
    if not call.from_cells:
        bounds, frame, _ = _rows(call, lists, call.columns)
        return Rows.by_lists(_model(call, frame), frame, bounds).fold()
    bounds, fields = _opened(lists)
    model, cells = cells_of(_matrix(fields["state"]))
    places = (call.formula.variables.index(variable) for variable in model.factors)
    factors = [to_series("", fields[f"l{at}"], ranked=True) for at in places]
    states = placed(model, *arrange_lists(model, bounds, factors), [cells])
    for own in states.per_response:
        drop_missing_levels(own, states.layout)
    return states


def _matrix(blobs: Arrow) -> Floats:
    """Equally long BLOBs of doubles, one in each row."""
    blobs = blobs.cast(pa.large_binary())
    ends = np.frombuffer(blobs.buffers()[1], np.int64, len(blobs) + 1, 8 * blobs.offset)
    values = np.frombuffer(blobs.buffers()[2], np.float64, (ends[-1] - ends[0]) // 8, ends[0])
    return values.reshape(len(blobs), -1)


def _rows(
    call: Call, lists: Arrow, names: Sequence[str]
) -> tuple[Ints, dict[str, pl.Series], Ints]:
    """The bounds of lists of rows, their columns and, if they are numbered, the rows' numbers."""
    bounds, fields = _opened(lists)
    frame = {name: to_series(name, fields[f"v{at}"], ranked=True) for at, name in enumerate(names)}
    if call.by_name:
        spelt = {name.lower(): name for name in [*call.maybe, *call.formula.columns, *call.columns]}
        given = zip(fields["named"].type.names, fields["named"].flatten(), strict=True)
        named = ((spelt.get(name.lower(), name), values) for name, values in given)
        frame = {
            n: frame[n] if n in frame else to_series(n, v, ranked=True) for n, v in named
        } | frame
    if "i" not in fields:
        return bounds, frame, bounds[:0]
    numbers = fields["i"].to_numpy()  # back into the source's order
    if (numbers[1:] > numbers[:-1]).all():
        return bounds, frame, numbers
    order = np.lexsort((numbers, ragged.owners(ragged.sizes_of(bounds))))
    return bounds, {name: values[order] for name, values in frame.items()}, numbers[order]


def _opened(lists: Arrow) -> tuple[Ints, dict[str, Arrow]]:
    """Lists of structs, in whichever of Arrow's layouts the connection's settings ask for."""
    whole = lists.combine_chunks()
    structs = whole.flatten()
    bounds = ragged.offsets_of(whole.value_lengths().to_numpy())
    return bounds, dict(zip(structs.type.names, structs.flatten(), strict=True))
