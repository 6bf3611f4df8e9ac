"""A second pass in the order of some columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError
from polars_regstat.groups.layout import Placement, as_labels
from polars_regstat.groups.matching import stack
from polars_regstat.groups.numbering import number_rows
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels import windows
from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.states.rows import Rows

_PIECE = 1 << 19  # rows handed on at a time
_HELD = 1 << 26  # bytes of rows that one pass may always hold
_BYTES_PER_ROW = 10  # past that, the share of each of the source's rows that it may hold


class Ordered(NamedTuple):
    """A batch of rows, and each one's place in the whole order."""

    rows: Rows
    series: Ints  # rises with the columns that part the rows into series
    places: Ints | None  # equal for ties, and -1 for a missing value; None in the rows' own order


class Ties:
    """Finds the groups in which `order_by` leaves the order of the used rows open."""

    def __init__(self, n_groups: int) -> None:
        self.found: Bools = np.zeros(n_groups, dtype=bool)
        self._latest = np.full(n_groups, -1)

    def add(self, batch: Ordered, groups: Ints, used: Bools) -> None:
        if batch.places is not None:
            windows.mark_ties(groups, batch.places, used, self._latest, self.found)


def require_order(column: pl.Series) -> None:
    """Raise for text, whose order by letter is seldom the one that is meant."""
    dtype = column.dtype
    if not (dtype.is_numeric() or dtype.is_temporal() or isinstance(dtype, pl.Enum | pl.Null)):
        raise ColumnError(
            f"an order needs numbers, times or an Enum, but {column.name!r} is {dtype}; cast it"
        )


def in_order(
    read: Callable[[], Iterable[Rows]],
    order_by: Sequence[str],
    sizes: Floats,
    columns: int,
    series_by: Sequence[str] = (),
) -> Iterator[Ordered]:
    """Batches in which each group's rows follow `series_by`, `order_by`, and then their own order.

    Sorting holds rows, so a large source is read once for each of a few ranges of its groups,
    which have `sizes` rows of `columns` values.
    """
    names = list(dict.fromkeys([*series_by, *order_by]))
    if not names:
        for rows in read():
            yield Ordered(rows, np.zeros(len(rows.responses[0]), np.int64), None)
        return
    total = max(sizes.sum(), 1)
    passes = np.ceil(8 * (columns + len(names)) * total / max(_HELD, _BYTES_PER_ROW * total))
    turns = np.floor((np.cumsum(sizes) - sizes) * passes / total).clip(max=passes - 1)
    for turn in np.unique(turns):
        wanted, held = turns == turn, []
        for rows in read():
            for name in order_by:
                require_order(rows.frame[name])
            if not wanted.all():
                groups = rows.layout.groups_of(rows.placement.per_row())
                rows = rows.take(np.flatnonzero(wanted[groups]), names)
            held.append(rows)
        yield from _sorted(_joined(held, names), series_by, order_by)


def _joined(parts: list[Rows], extra: Sequence[str]) -> Rows:
    """The parts as one. It empties `parts`, so that the rows are not held twice."""
    first = parts[0]
    if len(parts) > 1:
        weights = [part.weights for part in parts if part.weights is not None]
        first = replace(
            first,
            placement=Placement(np.concatenate([part.placement.per_row() for part in parts])),
            numeric=tuple(map(np.concatenate, zip(*(p.numeric for p in parts), strict=True))),
            responses=(np.concatenate([part.responses[0] for part in parts]),),
            weights=np.concatenate(weights) if weights else None,
            frame={name: stack([part.frame[name] for part in parts]) for name in extra},
        )
    parts.clear()
    return first


def _sorted(rows: Rows, series_by: Sequence[str], order_by: Sequence[str]) -> Iterator[Ordered]:
    rows = replace(rows, placement=Placement(rows.placement.per_row()))
    columns = [as_labels(rows.frame[name]) for name in (*series_by, *order_by)]
    order, last_series, last_place = _order(columns), 0, 0
    for start in range(0, max(len(order), 1), _PIECE):
        picks = order[start : start + _PIECE]
        # Each row is compared with the one before it, and the very first with itself.
        compared = np.append(order[max(start - 1, 0) :][:1], picks)
        values = [column.gather(compared) for column in columns]
        series = last_series + _changes(values[: len(series_by)], len(picks))
        places = last_place + _changes(values, len(picks))
        last_series, last_place = int(series.max(initial=0)), int(places.max(initial=0))
        for column in values[len(series_by) :]:
            places[column[1:].is_null().to_numpy()] = -1
        yield Ordered(rows.take(picks), series, places if order_by else None)


def _changes(columns: Sequence[pl.Series], size: int) -> Ints:
    """For each row after the first, how often the columns' values have changed up to it."""
    changed = np.zeros(size, dtype=bool)
    for column in columns:
        changed |= column[1:].ne_missing(column[:-1]).to_numpy()
    return changed.cumsum()


def _order(columns: list[pl.Series]) -> Ints:
    if any(column.dtype.is_float() for column in columns):  # too many values to be worth numbering
        places = pl.int_range(len(columns[0]))
        order = places.sort_by(columns, nulls_last=True, maintain_order=True)
        return pl.select(order).to_series().to_numpy()
    numbers, examples = number_rows(columns, len(columns[0]))
    return sort_by_number(numbers, len(examples))[0]
