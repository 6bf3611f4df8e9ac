"""Columns of rows folded into cells, on all threads."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.groups.layout import Placement
from polars_regstat.groups.sorting import sort_all, sort_range
from polars_regstat.kernels import accumulate, threads
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.householder import new_block
from polars_regstat.kernels.jit import Floats, Ints, addresses_of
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
    present = addresses[weights is None :]
    height, cost = len(columns[0]), len(addresses) / 4 + len(addresses) ** 2 / 100
    halt = threads.new_halt()
    targets, bounds = placement

    def blank() -> Cells:
        return empty_cells(n_cells, len(columns) + 1, len(covariates))

    def add(cells: Cells, matrix: Floats | None, bounds: Ints, targets: Ints) -> None:
        """Fold runs of the columns themselves, or of their sorted copy in `matrix`."""
        where, stride = addresses, 1
        if matrix is not None:
            where, stride = addresses.copy(), len(present)
            where[-stride:] = matrix.ctypes.data + 8 * np.arange(stride)
        block = new_block(len(addresses) + 1)
        accumulate.add_runs(where, stride, frequency, bounds, targets, block, cells, halt)

    def own_rows(low: int, high: int) -> Cells:
        cells = blank()
        if bounds is not None:
            add(cells, None, np.minimum(np.maximum(bounds, low), high), targets)
            return cells
        batch = max(_BATCH, _RUN * n_cells)
        matrix = np.empty((min(batch, high - low), len(present)))
        for start in range(low, high, batch):
            if halt[0]:
                break
            stop = min(start + batch, high)
            add(cells, matrix, sort_range(targets, n_cells, start, stop, present, matrix), every)
        return cells

    every, parts = np.arange(n_cells), threads.shares(height * cost)
    if parts == 1 or n_cells * parts * _FEW <= height:
        cells, *others = threads.over_range(own_rows, height, cost, halt)
        for other in others:
            add_cells(other, every, cells)
        return cells
    # Many small cells: each thread takes whole cells, and all write to one set of states.
    cells, matrix = blank(), None
    if bounds is None or len(targets) > n_cells:
        matrix = np.empty((height, len(present)))
        bounds, targets = sort_all(placement.per_row(), n_cells, present, matrix), every
    runs = bounds
    threads.over_segments(
        lambda a, b: add(cells, matrix, runs[a : b + 1], targets[a:b]), runs, cost, halt
    )
    return cells


def add_cells(source: Cells, targets: Ints, cells: Cells) -> None:
    width = cells.shifts.shape[1]
    accumulate.add_cells(source, targets, new_block(width, width), cells)
