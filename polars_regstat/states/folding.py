"""Columns of rows folded into cells, on all threads."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.kernels import accumulate, grouping, threads
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.householder import BLOCK
from polars_regstat.kernels.jit import Floats, Ints, addresses_of
from polars_regstat.states.layout import Placement
from polars_regstat.states.numbering import sort_by_number
from polars_regstat.states.state import empty_cells

_BATCH = 1 << 15  # rows sorted at a time, so that gathering them stays in cache
_RUN = 64  # rows per cell that a sorted batch should hold, to spread an update's fixed cost
_FEW = 16  # rows per cell and thread from which threads keep states of their own


def fold_rows(
    columns: Sequence[Floats],
    placement: Placement,
    n_cells: int,
    *,
    weights: Floats | None = None,
    frequency: bool = False,
    covariates: Sequence[Floats] = (),
) -> Cells:
    """Reduce `columns`, the response last, to one state per cell."""
    addresses = addresses_of([weights, *columns, *covariates])
    height, cost = len(columns[0]), len(addresses) / 4
    targets, bounds = placement

    def blank() -> Cells:
        return empty_cells(n_cells, len(columns) + 1, len(covariates))

    def add(cells: Cells, order: Ints | None, bounds: Ints, targets: Ints) -> None:
        index = 0 if order is None else order.ctypes.data
        block = _scratch(len(addresses) + 1, BLOCK)
        accumulate.add_runs(addresses, frequency, index, bounds, targets, block, cells)

    def own_rows(low: int, high: int) -> Cells:
        cells = blank()
        if bounds is not None:
            add(cells, None, np.minimum(np.maximum(bounds, low), high), targets)
            return cells
        batch = max(_BATCH, _RUN * n_cells)
        order, spans = np.empty(min(batch, high - low), np.int64), np.empty(n_cells + 1, np.int64)
        for start in range(low, high, batch):
            grouping.counting_sort(targets, start, min(start + batch, high), spans, order)
            add(cells, order, spans, every)
        return cells

    every, parts = np.arange(n_cells), threads.shares(height * cost)
    if parts == 1 or n_cells * parts * _FEW <= height:
        cells, *others = threads.over_range(own_rows, height, cost)
        for other in others:
            add_cells(other, every, cells)
        return cells
    # Many small cells: each thread takes whole cells, and all write to one set of states.
    cells, order = blank(), None
    if bounds is None or len(targets) > n_cells:
        order, bounds = sort_by_number(placement.per_row(), n_cells)
        targets = every
    spans = bounds
    threads.over_segments(
        lambda a, b: add(cells, order, spans[a : b + 1], targets[a:b]), spans, cost
    )
    return cells


def add_cells(source: Cells, targets: Ints, cells: Cells) -> None:
    width = cells.shifts.shape[1]
    accumulate.add_cells(source, targets, np.empty((width, width)), cells)


def _scratch(columns: int, rows: int) -> Floats:
    """A block that starts on a cache line; vector loads that straddle two cost double."""
    raw = np.empty(columns * rows + 8)
    skip = -raw.ctypes.data % 64 // 8
    return raw[skip : skip + columns * rows].reshape(columns, rows)
