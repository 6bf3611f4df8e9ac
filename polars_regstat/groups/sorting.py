"""Counting sorts: rows brought together by number, in their own order."""

import numpy as np

from polars_regstat.groups.ragged import offsets_of
from polars_regstat.kernels import grouping, threads
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.jit import Floats, Ints


def sort_range(
    numbers: Ints, size: int, start: int, stop: int, columns: Columns, out: Floats
) -> Ints:
    """Sort rows `start:stop` of some columns into the matrix `out`. Gives each number's bounds."""
    bounds = offsets_of(_counts(numbers, size, start, stop))
    grouping.scatter(numbers, start, stop, bounds.copy(), columns, _flat(out))
    return bounds


def sort_all(numbers: Ints, size: int, columns: Columns, out: Floats | Ints) -> Ints:
    """`sort_range` for all rows, on all threads."""

    def counted(start: int, stop: int) -> tuple[int, int, Ints]:
        return start, stop, _counts(numbers, size, start, stop)

    parts = threads.over_range(counted, len(numbers), min(1, len(numbers) / 8 / (size + 1)))
    bounds = offsets_of(np.sum([counts for _, _, counts in parts], axis=0))
    cursors, jobs = bounds[:-1].copy(), []
    for start, stop, counts in parts:
        jobs.append((start, stop, cursors))
        cursors = cursors + counts
    flat = _flat(out)
    threads.each(lambda job: grouping.scatter(numbers, *job, columns, flat), jobs, len(numbers))
    return bounds


def sort_by_number(numbers: Ints, size: int) -> tuple[Ints, Ints]:
    """Rows in stable order of their numbers, and the bounds of each number's rows."""
    rows = np.arange(len(numbers))
    order = np.empty_like(rows)
    return order, sort_all(numbers, size, Columns.of([rows], np.int64), order)


def _flat(matrix: Floats | Ints) -> Ints:
    return matrix.reshape(-1, copy=False).view(np.int64)


def _counts(numbers: Ints, size: int, start: int, stop: int) -> Ints:
    counts = np.zeros(size, dtype=np.int64)
    grouping.count(numbers, start, stop, counts)
    return counts
