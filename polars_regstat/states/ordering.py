"""A second pass in the order of some columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from polars_regstat.groups.layout import Placement
from polars_regstat.groups.matching import stack
from polars_regstat.groups.numbering import number_rows
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.states.rows import Rows

_PIECE = 1 << 19  # rows handed on at a time
_HELD = 1 << 26  # bytes of rows that one pass may always hold
_BYTES_PER_ROW = 10  # past that, the share of each of the source's rows that it may hold


def in_order(
    read: Callable[[], Iterable[Rows]], order_by: Sequence[str], sizes: Floats, columns: int
) -> Iterator[Rows]:
    """Batches in which each group's rows follow `order_by`, and ties their own order.

    Sorting holds rows, so a large source is read once for each of a few ranges of its groups,
    which have `sizes` rows of `columns` values.
    """
    if not order_by:
        yield from read()
        return
    total = max(sizes.sum(), 1)
    passes = np.ceil(8 * (columns + len(order_by)) * total / max(_HELD, _BYTES_PER_ROW * total))
    turns = np.floor((np.cumsum(sizes) - sizes) * passes / total).clip(max=passes - 1)
    for turn in np.unique(turns):
        wanted, held = turns == turn, []
        for rows in read():
            if not wanted.all():
                groups = rows.layout.groups_of(rows.placement.per_row())
                rows = rows.take(np.flatnonzero(wanted[groups]), order_by)
            held.append(rows)
        yield from _sorted(_joined(held, order_by), order_by)


def _joined(parts: list[Rows], extra: Sequence[str]) -> Rows:
    """Empties `parts`, so that the rows are not held twice."""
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


def _sorted(rows: Rows, order_by: Sequence[str]) -> Iterator[Rows]:
    rows = replace(rows, placement=Placement(rows.placement.per_row()))
    order = _order([rows.frame[name] for name in order_by])
    for start in range(0, len(order), _PIECE):
        yield rows.take(order[start : start + _PIECE])


def _order(columns: list[pl.Series]) -> Ints:
    if any(column.dtype.is_float() for column in columns):  # too many values to be worth numbering
        places = pl.int_range(len(columns[0]))
        order = places.sort_by(columns, nulls_last=True, maintain_order=True)
        return pl.select(order).to_series().to_numpy()
    numbers, examples = number_rows(columns, len(columns[0]))
    return sort_by_number(numbers, len(examples))[0]
