"""Results as Polars columns. Up to here, NaN stands for an undefined statistic."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from polars_regstat.columns import GLOSSARY, SCHEMAS, STATUSES
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.states import ragged

Values = Mapping[str, NDArray[Any] | pl.Series]

# 0/0 and its kin are how statistics become undefined, so NumPy is not to warn of them.
quietly = np.errstate(all="ignore")

_STATUSES = pl.Series("fit_status", list(STATUSES))


class Table(NamedTuple):
    groups: Ints  # each row's group, ascending
    frame: pl.DataFrame

    def with_keys(self, keys: Sequence[pl.Series]) -> pl.DataFrame:
        return pl.DataFrame([*(key.gather(self.groups) for key in keys), *self.frame.get_columns()])

    def as_lists(self, n_groups: int) -> pl.Series:
        sizes = np.bincount(self.groups, minlength=n_groups)
        return ragged.as_lists(self.frame.to_struct(), ragged.offsets_of(sizes))


def column(name: str, values: NDArray[Any] | pl.Series) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if name == "fit_status":
        return _STATUSES.gather(values)
    if not isinstance(GLOSSARY[name].dtype, pl.Int64):
        return pl.Series(name, values, nan_to_null=bool(np.isnan(values).any()))
    if np.isnan(values).any():
        return pl.Series(name, values, nan_to_null=True).cast(pl.Int64)
    return pl.Series(name, values.astype(np.int64))


def frame_of(table: str, values: Values) -> pl.DataFrame:
    return pl.DataFrame([column(name, values[name]) for name in SCHEMAS[table]])


def labels(names: Sequence[str], picks: Ints) -> pl.Series:
    return pl.Series(names, dtype=pl.String).gather(picks)


def by_row(
    table: str,
    label: str,
    names: Sequence[str],
    rows: Sequence[Mapping[str, Floats]],
    status: Ints,
) -> Table:
    """A table with the same named rows in every group. What a row does not give is null."""
    groups = np.arange(len(status)).repeat(len(rows))
    numeric = [name for name in SCHEMAS[table] if name not in (label, "fit_status")]
    values = {name: np.full((len(status), len(rows)), np.nan) for name in numeric}
    for at, row in enumerate(rows):
        for name, value in row.items():
            values[name][:, at] = value
    flat = {name: value.ravel() for name, value in values.items()}
    picks = np.tile(np.arange(len(rows)), len(status))
    named = {label: labels(names, picks), "fit_status": status[groups]}
    return Table(groups, frame_of(table, {**flat, **named}))


def padded(table: Table, status: Ints) -> Table:
    """Give a row of nulls, and its status, to each group that would otherwise vanish."""
    absent = np.flatnonzero(np.bincount(table.groups, minlength=len(status)) == 0)
    if not absent.size:
        return table
    blank = table.frame.clear(len(absent)).with_columns(column("fit_status", status[absent]))
    return interleaved([table, Table(absent, blank)])


def interleaved(tables: Sequence[Table]) -> Table:
    """Rows sorted by group; within a group, each table's rows in turn."""
    groups = np.concatenate([table.groups for table in tables])
    order = np.argsort(groups, kind="stable")
    return Table(groups[order], pl.concat([table.frame for table in tables], rechunk=True)[order])


def by_response(responses: Sequence[str], tables: Sequence[Table]) -> Table:
    """The responses' tables as one, with a `response` column if there are several."""
    if len(tables) == 1:
        return tables[0]
    whole = Table(
        np.concatenate([table.groups for table in tables]),
        pl.concat([table.frame for table in tables], rechunk=True),
    )
    sizes = np.array([len(table.groups) for table in tables])
    whole.frame.insert_column(0, labels(responses, ragged.owners(sizes)).alias("response"))
    return interleaved([whole])
