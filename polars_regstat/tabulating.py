"""Results as Polars columns. Up to here, NaN stands for an undefined statistic."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from polars_regstat.catalogue import DECLARED
from polars_regstat.columns import GLOSSARY
from polars_regstat.groups import ragged
from polars_regstat.kernels import threads
from polars_regstat.kernels.arrays import Bools, Ints
from polars_regstat.kernels.views import text_views
from polars_regstat.status import Status

# Text columns that are computed as numbers, with the name that each number stands for.
_CODED = {
    "fit_status": tuple(Status(code).name for code in range(len(Status))),
    "method": ("anova", "reml"),
}
_ARROW_TYPES = {pl.Int64: pa.int64(), pl.Float64: pa.float64(), pl.String: pa.string_view()}


class Labels(NamedTuple):
    """A text column that picks from a few names."""

    names: tuple[str, ...]
    picks: Ints


Value = NDArray[Any] | pl.Series | Labels
Values = Mapping[str, Value | None]  # None stands for a column of nulls
Row = Mapping[str, NDArray[Any]]  # one value per group


class Table(NamedTuple):
    groups: Ints  # each row's group, ascending
    frame: pl.DataFrame

    def where(self, kept: Bools) -> Table:
        return Table(self.groups[kept], self.frame.filter(kept))

    def with_keys(self, keys: Sequence[pl.Series]) -> pl.DataFrame:
        if keys and not np.array_equal(self.groups, np.arange(len(keys[0]))):
            keys = [key[self.groups] for key in keys]
        return pl.DataFrame([*keys, *self.frame.get_columns()])


def column(name: str, values: Value) -> pl.Series:
    return pl.Series(name, _to_arrow(name, values))


def frame_of(table: str, values: Values) -> pl.DataFrame:
    """The table's columns in order. `values` must have just those that the catalogue declares.

    They cross into Polars as one Arrow struct: for small results, each crossing is the main cost.
    """
    declared = DECLARED[table]
    if unknown := values.keys() - declared.schema.keys():
        raise KeyError(f"the catalogue gives `{table}` no column {min(unknown)!r}")
    if missing := declared.schema.keys() - values.keys() - declared.only_with.keys():
        raise KeyError(f"`{table}` lacks its column {min(missing)!r}")
    schema = {name: dtype for name, dtype in declared.schema.items() if name in values}
    arrays = {n: _to_arrow(n, v, schema[n]) for n, v in values.items() if v is not None}
    size = len(next(iter(arrays.values())))
    fields = [
        arrays[name] if name in arrays else pa.nulls(size, _ARROW_TYPES[type(dtype)])
        for name, dtype in schema.items()
    ]
    return pl.Series(pa.StructArray.from_arrays(fields, list(schema))).struct.unnest()


def frame_from(values: Mapping[str, Value | Row]) -> pl.DataFrame:
    """Columns in the order given. One that has a value for each of some names is a struct."""

    def converted(name: str) -> Any:
        value = values[name]
        if not isinstance(value, Mapping):
            return _to_arrow(name, value)
        fields = [_to_arrow(name, field) for field in value.values()]
        return pa.StructArray.from_arrays(fields, list(value))

    fields = threads.each(converted, list(values), len(next(iter(values.values()))))
    return pl.Series(pa.StructArray.from_arrays(fields, list(values))).struct.unnest()


def _to_arrow(name: str, values: Value, dtype: pl.DataType | None = None) -> Any:
    """A column of this type or, by default, of the type that the glossary gives its name."""
    if isinstance(values, pl.Series):
        return values.to_arrow(compat_level=pl.CompatLevel.newest())
    if not isinstance(values, Labels) and name in _CODED:
        values = Labels(_CODED[name], values.astype(np.int64, copy=False))
    if isinstance(values, Labels):
        views, text = _string_views(values.names)
        buffers = [None, pa.py_buffer(views.take(values.picks, axis=0)), *text]
        return pa.Array.from_buffers(pa.string_view(), len(values.picks), buffers)
    missing, validity = np.isnan(values), None
    if np.count_nonzero(missing):
        validity = pa.py_buffer(np.packbits(~missing, bitorder="little"))
    kind = type(GLOSSARY[name].dtype if dtype is None else dtype)
    if kind is pl.Int64 and validity is not None:
        values = np.where(missing, 0, values)
    element = np.int64 if kind is pl.Int64 else np.float64
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values, element))]
    return pa.Array.from_buffers(_ARROW_TYPES[kind], len(values), buffers)


@lru_cache(maxsize=256)
def _string_views(names: tuple[str, ...]) -> tuple[Ints, list[Any]]:
    """Arrow's 16-byte view of each name, and the buffers that the long ones point into."""
    array = pl.Series(names, dtype=pl.String).to_arrow(compat_level=pl.CompatLevel.newest())
    return text_views(array), array.buffers()[2:]


def named_rows(table: str, names: Mapping[str, Sequence[str]], rows: Sequence[Row]) -> Table:
    """A table with the same named rows in every group. What a row does not give is null."""
    n_groups = len(next(iter(rows[0].values())))
    values: dict[str, NDArray[Any]] = {}
    for at, row in enumerate(rows):
        for name, value in row.items():
            if name not in values:
                values[name] = np.full((n_groups, len(rows)), np.nan).T
            values[name][at] = value
    return named_lines(table, names, values)


def named_lines(table: str, names: Mapping[str, Sequence[str]], values: Row) -> Table:
    """Like `named_rows`, from one array of shape (rows, groups) for each column."""
    n_rows, n_groups = next(iter(values.values())).shape
    flat = {name: value.T.ravel() for name, value in values.items()}
    picks = np.tile(np.arange(n_rows), n_groups)
    labels = {column: Labels(tuple(texts), picks) for column, texts in names.items()}
    return Table(np.arange(n_groups).repeat(n_rows), frame_of(table, {**flat, **labels}))


def padded(table: Table, status: Ints) -> Table:
    """Give a row of nulls, and its status, to each group that would otherwise vanish."""
    absent = np.flatnonzero(~ragged.present(table.groups, len(status)))
    if not absent.size:
        return table
    blank = table.frame.clear(len(absent)).with_columns(column("fit_status", status[absent]))
    return interleaved([table, Table(absent, blank)])


def interleaved(tables: Sequence[Table]) -> Table:
    """Rows sorted by group; within a group, each table's rows in turn."""
    groups = np.concatenate([table.groups for table in tables])
    order = np.argsort(groups, kind="stable")
    frame = pl.concat([table.frame for table in tables], how="diagonal", rechunk=True)
    if frame.width > tables[0].frame.width:  # of estimates, where responses have different levels
        status = frame.drop_in_place("fit_status")
        frame = frame.hstack([status])
    return Table(groups[order], frame[order])
