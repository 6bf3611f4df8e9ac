"""Counting sorts: rows brought together by number, in their own order."""

import numpy as np

from polars_regstat.groups.ragged import offsets_of
from polars_regstat.kernels import grouping, threads
from polars_regstat.kernels.arrays import Ints
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.grouping import Keys

_PIECE = 1 << 17  # rows whose places are found at a time


def keys_of(numbers: Ints, *, low: int = 0, shift: int = 0) -> Keys:
    return Keys(Columns.of([numbers], np.int64), low, shift)


def sort_range(
    keys: Keys, size: int, start: int, stop: int, columns: Columns, out: Columns
) -> Ints:
    """Sort rows `start:stop` of some columns into those of `out`. Gives each key's bounds."""
    bounds = offsets_of(_counts(keys, size, start, stop))
    _scatter(keys, start, stop, bounds.copy(), columns, out)
    return bounds


def sort_all(keys: Keys, size: int, height: int, columns: Columns, out: Columns) -> Ints:
    """`sort_range` for all rows, on all threads."""

    def counted(start: int, stop: int) -> tuple[int, int, Ints]:
        return start, stop, _counts(keys, size, start, stop)

    parts = threads.over_range(counted, height, min(1, height / 8 / (size + 1)))
    bounds = offsets_of(np.sum([counts for _, _, counts in parts], axis=0))
    cursors, jobs = bounds[:-1].copy(), []
    for start, stop, counts in parts:
        jobs.append((start, stop, cursors))
        cursors = cursors + counts
    threads.each(lambda job: _scatter(keys, *job, columns, out), jobs, height)
    return bounds


def sort_by_number(numbers: Ints, size: int) -> tuple[Ints, Ints]:
    """Rows in stable order of their numbers, and the bounds of each number's rows."""
    rows = np.arange(len(numbers))
    order = np.empty_like(rows)
    columns, out = (Columns.of([array], np.int64) for array in (rows, order))
    return order, sort_all(keys_of(numbers), size, len(rows), columns, out)


def _scatter(
    keys: Keys, start: int, stop: int, cursors: Ints, columns: Columns, out: Columns
) -> None:
    places = np.empty(max(min(stop - start, _PIECE), 1), dtype=np.int64)
    grouping.scatter(keys, start, stop, cursors, columns, places, out)


def _counts(keys: Keys, size: int, start: int, stop: int) -> Ints:
    counts = np.zeros(size, dtype=np.int64)
    grouping.count(keys, start, stop, counts)
    return counts
