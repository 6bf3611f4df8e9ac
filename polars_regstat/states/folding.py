"""Columns of rows folded into cells, on all threads."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.groups.layout import Placement
from polars_regstat.groups.sorting import sort_all, sort_range
from polars_regstat.kernels import accumulate, threads
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.householder import BLOCK, new_block
from polars_regstat.kernels.jit import Floats, Ints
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
    values = [*columns, *covariates]
    given = Columns.of([weights, *values])
    present = Columns.of(values) if weights is None else given
    width, halt = len(present.starts), threads.new_halt()
    height, cost = len(columns[0]), (width + 1) / 4 + width**2 / 100
    targets, bounds = placement

    def blank() -> Cells:
        return empty_cells(n_cells, len(columns) + 1, len(covariates))

    def add(cells: Cells, source: Columns, bounds: Ints, targets: Ints) -> None:
        block = new_block(len(values) + 2)
        accumulate.add_runs(source, frequency, bounds, targets, block, cells, halt)

    def own_rows(low: int, high: int) -> Cells:
        cells = blank()
        if bounds is not None:
            add(cells, given, np.minimum(np.maximum(bounds, low), high), targets)
            return cells
        batch = max(_BATCH, _RUN * n_cells)
        matrix = np.empty((min(batch, high - low), width))
        copied = given.like(matrix)
        for start in range(low, high, batch):
            if halt[0]:
                break
            stop = min(start + batch, high)
            add(cells, copied, sort_range(targets, n_cells, start, stop, present, matrix), every)
        return cells

    every, parts = np.arange(n_cells), threads.shares(height * cost)
    if parts == 1 or n_cells * parts * _FEW <= height:
        cells, *others = threads.over_range(own_rows, height, cost, halt)
        for other in others:
            add_cells(other, every, cells)
        return cells
    # Many small cells: each thread takes whole cells, and all write to one set of states.
    cells, source = blank(), given
    if bounds is None or len(targets) > n_cells:
        matrix = np.empty((height, width))
        source = given.like(matrix)
        bounds, targets = sort_all(placement.per_row(), n_cells, present, matrix), every
    runs = bounds
    threads.over_segments(
        lambda a, b: add(cells, source, runs[a : b + 1], targets[a:b]), runs, cost, halt
    )
    return cells


def add_cells(source: Cells, targets: Ints, cells: Cells) -> None:
    width = cells.shifts.shape[1]
    accumulate.add_cells(source, targets, new_block(width, max(BLOCK, width)), cells)
