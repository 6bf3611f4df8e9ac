"""Columns of rows folded into cells, on all threads."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.groups.layout import Placement
from polars_regstat.groups.sorting import keys_of, sort_all, sort_range
from polars_regstat.kernels import accumulate, moments, threads
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.grouping import Keys
from polars_regstat.kernels.householder import new_block
from polars_regstat.kernels.scores import add_scores
from polars_regstat.states.state import empty_cells

_BATCH = 1 << 15  # rows sorted at a time, so that gathering them stays in cache
_RUN = 128  # rows per cell that a sorted batch should hold, to spread an update's fixed cost
_FEW = 16  # rows per cell and thread from which threads keep states of their own
_AT_ONCE = 4096  # cells past which rows are first sorted into buckets of cells
_BUCKETS = 256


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
    values = [weights, *columns, *covariates]
    given, halt, height = Columns.of(values), threads.new_halt(), len(columns[0])
    width = len(values) - (weights is None)
    cost, (targets, bounds) = (width + 1) / 4 + width**2 / 100, placement

    def blank() -> Cells:
        return empty_cells(n_cells, len(columns) + 1, len(covariates))

    def room(rows: int) -> list[Floats | None]:
        # Columns that lie a power of two apart would compete for the same lines of the cache.
        matrix = list(np.empty((width, rows + 8))[:, :rows])
        return [None, *matrix] if weights is None else [*matrix]

    def add(cells: Cells, source: Columns, bounds: Ints, targets: Ints) -> None:
        block = new_block(len(values) + 1)
        accumulate.add_runs(source, frequency, bounds[:-1], bounds[1:], targets, block, cells, halt)

    def add_unsorted(
        cells: Cells, source: Columns, keys: Keys, size: int, low: int, high: int
    ) -> None:
        batch, own = max(_BATCH, _RUN * size), np.arange(keys.low, keys.low + size)
        batched = Columns.of(room(min(batch, high - low)))
        for start in range(low, high, batch):
            if not halt[0]:
                runs = sort_range(keys, size, start, min(start + batch, high), source, batched)
                add(cells, batched, runs, own)

    def own_rows(low: int, high: int) -> Cells:
        cells = blank()
        if bounds is None:
            add_unsorted(cells, given, keys_of(targets), n_cells, low, high)
        else:
            add(cells, given, np.minimum(np.maximum(bounds, low), high), targets)
        return cells

    parts, in_order = threads.shares(height * cost), bounds is not None
    if parts == 1 or (n_cells * parts * _FEW <= height and (in_order or n_cells <= _AT_ONCE)):
        cells, *others = threads.over_range(own_rows, height, cost, halt)
        for other in others:
            add_cells(other, np.arange(n_cells), cells)
        return cells

    # Many small cells: each thread takes whole cells, and all write to one set of states.
    cells = blank()
    if bounds is not None and len(targets) <= n_cells:
        runs = bounds
        threads.over_segments(
            lambda a, b: add(cells, given, runs[a : b + 1], targets[a:b]), runs, cost, halt
        )
        return cells
    numbers = placement.per_row() if in_order else targets
    buckets = min(max(height // _BATCH, 2 * parts), _BUCKETS)
    shift = (n_cells // buckets).bit_length()
    bucketed, moved = room(height), np.empty(height, dtype=np.int64)
    before = Columns.of([*values, numbers.view(np.float64)])
    after = Columns.of([*bucketed, moved.view(np.float64)])
    ends = sort_all(keys_of(numbers, shift=shift), (n_cells >> shift) + 1, height, before, after)
    source = Columns.of(bucketed)

    def own_buckets(first: int, last: int) -> None:
        for at in range(first, last):
            size = min(1 << shift, n_cells - (at << shift))
            add_unsorted(
                cells, source, keys_of(moved, low=at << shift), size, *ends[at : at + 2].tolist()
            )

    threads.over_segments(own_buckets, ends, cost, halt)
    return cells


def fold_scores(
    columns: Sequence[Floats | None], placement: Placement, n_cells: int, frequency: bool
) -> Cells:
    """One state of scores per cell. `columns` are as `add_scores` takes them."""
    given, height = Columns.of(columns), max(len(own) for own in columns if own is not None)
    ends = np.zeros(0, np.int64) if placement.bounds is None else placement.bounds[1:]

    def add(first: int, last: int, low: int, high: int, cells: Cells) -> Cells:
        add_scores(given, frequency, first, last, ends, placement.cells, low, high, cells)
        return cells

    def blank() -> Cells:
        return empty_cells(n_cells, moments.WIDTH, moments.N_SUMS)

    if n_cells * threads.shares(height) * _FEW > height:  # each thread takes whole cells
        cells = blank()
        threads.over_range(
            lambda a, b: add(0, height, a, b, cells), n_cells, height / max(n_cells, 1)
        )
        return cells
    cells, *others = threads.over_range(lambda a, b: add(a, b, 0, n_cells, blank()), height)
    for other in others:
        add_cells(other, np.arange(n_cells), cells)
    return cells


def fold_spans(
    columns: Sequence[Floats], bounds: Ints, weights: Floats | None, frequency: bool
) -> Cells:
    """One state for each span `bounds[0]:bounds[1]` of the rows. Spans may overlap."""
    given, halt = Columns.of([weights, *columns]), threads.new_halt()
    starts, stops = np.ascontiguousarray(bounds[:2])
    cells, targets = empty_cells(len(starts), len(columns) + 1), np.arange(len(starts))

    def add(low: int, high: int) -> None:
        spans = starts[low:high], stops[low:high], targets[low:high]
        accumulate.add_runs(given, frequency, *spans, new_block(len(columns) + 2), cells, halt)

    threads.over_range(add, len(starts), (stops - starts).max(initial=0), halt)
    return cells


def add_cells(source: Cells, targets: Ints, cells: Cells) -> None:
    accumulate.add_cells(source, targets, new_block(cells.shifts.shape[1]), cells)
