"""The Python behind the macros. DuckDB hands each function up to 2,048 groups, as Arrow."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from polars_regstat import driver
from polars_regstat.catalogue import BY_TERM, ESTIMATES, Needs, Per
from polars_regstat.distributions.multiplicity import adjusted
from polars_regstat.driver import Driver
from polars_regstat.duckdb_api import stored
from polars_regstat.duckdb_api.native.worker import cells_of
from polars_regstat.duckdb_api.request import MacroCall, decoded, decoded_rolling, returned
from polars_regstat.errors import ColumnError
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import arrange_lists
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.model.terms import Model
from polars_regstat.model.variables import unused_name
from polars_regstat.requests import Request
from polars_regstat.sources.arrow import to_series
from polars_regstat.states import limits
from polars_regstat.states.merging import placed
from polars_regstat.states.rows import Rows, drop_missing_levels
from polars_regstat.states.state import States
from polars_regstat.states.values import Frame, columns_of
from polars_regstat.tabulating import Table

Arrow = Any  # a pyarrow.ChunkedArray on the way in, and an Array on the way out


def table(encoded: Arrow, groups: Arrow) -> Arrow:
    """Each group's table, from its cells or its rows."""
    call = decoded(encoded[0].as_py())
    request = call.request
    if call.across is not None:
        return _pooled(call, call.across, groups)
    if request.needs != Needs.ROWS:
        found = Driver(limits.checked(_states(call, groups))).by_group(request)
        return _as_returned(request, found, len(groups))
    bounds, frame, numbers = _rows(call, groups, call.columns)
    rows = Rows.by_lists(_model(call, frame), frame, bounds)
    if request.declared.per == Per.ROW:
        found = _numbered(Driver.of_rows(rows).by_row(request, rows), bounds, numbers)
    else:
        found = Driver.of_rows(rows).by_group(request)
    return _as_returned(request, found, len(groups))


def table_of_new_rows(encoded: Arrow, groups: Arrow, new: Arrow) -> Arrow:
    """Each group's table of its `new` rows."""
    call = decoded(encoded[0].as_py())
    states = limits.checked(_states(call, groups))
    bounds, frame, numbers = _rows(call, new, call.new_columns)
    wanted = driver.for_new_rows(call.request, states.model)
    driver.check_new_rows(wanted, pl.Schema({name: c.dtype for name, c in frame.items()}))
    found = Driver(states).by_row(call.request, Rows.by_lists(wanted, frame, bounds))
    return _as_returned(call.request, _numbered(found, bounds, numbers), len(groups))


def _pooled(call: MacroCall, across: str, pools: Arrow) -> Arrow:
    whole = pools.combine_chunks()
    states = limits.checked(_states(call, pa.chunked_array([whole.flatten()])))
    owners, parts = ragged.expand(_lengths(whole))
    keys = pl.Series(f"{across}_", owners), pl.Series(across, parts)
    states = replace(states, layout=replace(states.layout, keys=keys))
    groups, frame = Driver(states).by_group(call.request)
    return _as_returned(call.request, Table(owners[groups], frame), len(pools))


def _model(call: MacroCall, frame: Frame) -> Model:
    return call.model_for({name: values.dtype for name, values in frame.items()})


def as_json(encoded: Arrow, groups: Arrow) -> Arrow:
    """Each group's rows of a table whose columns depend on the model."""
    call = decoded(encoded[0].as_py())
    states = limits.checked(_states(call, groups))
    if call.request.declared is not ESTIMATES:
        return stored.as_json(stored.written(states), len(groups))
    unknown = [
        v for v in states.model.design_factors if v in call.formula.variables and not v.wrapper
    ]
    if unknown and _stored(groups) is not None:
        raise ColumnError(
            f"the columns of `estimates` are fixed before the states are read, and so must be told "
            f"that {unknown[0].label!r} is a factor; write C({unknown[0].text})"
        )
    return stored.as_json(Driver(states).numeric_estimates(), len(groups))


def rolling(encoded: Arrow, lists: Arrow) -> Arrow:
    """Fit the windows. All groups' rows come in one list, and each result goes back as one."""
    call = decoded_rolling(encoded[0].as_py())
    keys = [unused_name(f"key {at}", call.columns) for at in range(len(call.keys))]
    _, frame, numbers = _rows(call, lists, [*call.columns, *keys])
    found = driver.rolling(call.request, Rows.by_keys(_model(call, frame), frame, keys))
    columns = columns_of(found) | {"position": pl.Series(numbers)}
    for name in BY_TERM:
        columns[name] = pl.concat(map(_as_one, found[name].struct.unnest()))
    return pl.DataFrame({name: _as_one(c) for name, c in columns.items()}).to_struct().to_arrow()


def _as_one(values: pl.Series) -> pl.Series:
    return ragged.as_lists(values, np.array([0, len(values)]))


def _numbered(table: Table, bounds: Ints, numbers: Ints) -> Table:
    """A table of rows by group, with the `position` of each in the source's order."""
    count = table.frame.height // len(numbers)
    positions = (numbers[:, None] * count + np.arange(count)).ravel()
    owners = ragged.owners(ragged.sizes_of(bounds))[table.groups]
    return Table(owners, table.frame.with_columns(position=positions))


def _as_returned(request: Request, table: Table, n_groups: int) -> Arrow:
    """The table in the one type of its SQL function. Columns that it lacks are null."""
    given, height = columns_of(table.frame), table.frame.height
    given |= {name: given[new].alias(name) for name, new in request.renamed.items()}

    def field(name: str, dtype: pl.DataType) -> pl.Series:
        if name not in given:
            return pl.Series(name, dtype=dtype).clear(height)
        return given[name] if given[name].dtype == dtype else given[name].cast(dtype)

    fields = [field(name, dtype) for name, dtype in returned(request.declared).items()]
    return driver.as_lists(Table(table.groups, pl.DataFrame(fields)), n_groups).to_arrow()


def adjust(method: Arrow, p_values: Arrow) -> Arrow:
    whole = p_values.combine_chunks()
    families = ragged.as_lists(pl.Series(whole.flatten()), ragged.offsets_of(_lengths(whole)))
    return families.list.eval(adjusted(pl.element(), method[0].as_py())).to_arrow()


def _stored(lists: Arrow) -> tuple[Arrow, Ints] | None:
    """The stored states and the group of each, if the source holds states."""
    bounds, fields = _opened(lists)
    held = fields["stored"]
    if held.null_count == len(held):
        return None
    return held.flatten(), ragged.owners(ragged.sizes_of(bounds)).repeat(_lengths(held))


def _states(call: MacroCall, lists: Arrow) -> States:
    if (found := _stored(lists)) is not None:
        return stored.read(call, *found)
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
    """A matrix from equally long BLOBs of doubles, with one row for each BLOB."""
    blobs = blobs.cast(pa.large_binary())
    ends = np.frombuffer(blobs.buffers()[1], np.int64, len(blobs) + 1, 8 * blobs.offset)
    values = np.frombuffer(blobs.buffers()[2], np.float64, (ends[-1] - ends[0]) // 8, ends[0])
    return values.reshape(len(blobs), -1)


def _rows(
    call: MacroCall, lists: Arrow, names: Sequence[str]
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
    numbers = pl.Series(fields["i"]).to_numpy()  # back into the source's order
    if (numbers[1:] > numbers[:-1]).all():
        return bounds, frame, numbers
    order = np.lexsort((numbers, ragged.owners(ragged.sizes_of(bounds))))
    return bounds, {name: values[order] for name, values in frame.items()}, numbers[order]


def _opened(lists: Arrow) -> tuple[Ints, dict[str, Arrow]]:
    """The bounds and the fields of lists of structs, in any of Arrow's layouts of a list."""
    whole = lists.combine_chunks()
    structs = whole.flatten()
    bounds = ragged.offsets_of(_lengths(whole))
    return bounds, dict(zip(structs.type.names, structs.flatten(), strict=True))


def _lengths(lists: Arrow) -> Ints:
    """Arrow's own conversion to NumPy would import pandas."""
    return pl.Series(lists.value_lengths()).to_numpy()
