"""Trailing windows: their bounds, and their states from rows or from other states."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError, RegstatError
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import Layout, Placement, endless
from polars_regstat.groups.numbering import number_column, number_jointly, number_rows
from polars_regstat.kernels import threads, windows
from polars_regstat.kernels.accumulate import COVARIATES, Cells
from polars_regstat.kernels.arrays import Ints
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.householder import new_block
from polars_regstat.model.dtypes import usable
from polars_regstat.options import WindowSize
from polars_regstat.states import limits
from polars_regstat.states.folding import fold_rows, fold_spans
from polars_regstat.states.ordering import require_order
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States, empty_cells, taken

_MONTHS = {"mo": 1, "q": 3, "y": 12}
_IN_MONTHS = re.compile(r"(\d+)(mo|q|y)")
_SHORT = 1024  # rows in a window that is folded anew; a longer one is merged from its pieces


def check_order(column: pl.Series, window_size: WindowSize) -> None:
    """Raise unless every value has a place in the order, of a kind that the window can measure."""
    name, dtype = column.name, column.dtype
    require_order(column)
    if isinstance(window_size, str) and window_size.endswith("i"):
        if not dtype.is_integer():
            raise ColumnError(
                f"a window of {window_size!r} needs integers, but {name!r} is {dtype}"
            )
    elif isinstance(window_size, str | timedelta) and not isinstance(dtype, pl.Date | pl.Datetime):
        raise ColumnError(
            f"a window of {str(window_size)!r} needs dates or datetimes, but {name!r} is {dtype}; "
            "cast it, or give a count"
        )
    missing = column.null_count() + (column.is_nan().sum() if dtype.is_float() else 0)
    if missing or endless(column) is not None:
        raise ColumnError(
            f"{name!r} orders the windows, but has {'missing' if missing else 'infinite'} values; "
            "filter those rows out"
        )


def count_of(window_size: WindowSize) -> int:
    """How many items the window holds; 0 if it is not a count."""
    return 0 if isinstance(window_size, str | timedelta | None) else int(window_size)


def places_of(column: pl.Series) -> Ints:
    """Integers in the column's order."""
    physical = column.to_physical()
    if column.dtype.is_temporal() or (column.dtype.is_integer() and _fits(physical)):
        return physical.cast(pl.Int64).to_numpy()
    return number_column(column).numbers


def bounds_of(groups: Ints, order: pl.Series | None, window_size: WindowSize) -> Ints:
    """Each item's window, as `windows.find_bounds` gives it. Items come sorted by `order`."""
    places = before = None
    if order is not None and isinstance(window_size, str | timedelta):
        places, before = _spans(order, window_size)
    elif order is not None:
        places = places_of(order)
    columns, out = Columns.of([places, before], np.int64), np.empty((3, groups[-1]), np.int64)
    size = min(count_of(window_size), int(groups[-1]))
    threads.over_segments(
        lambda a, b: windows.find_bounds(a, b, groups, columns, size, out), groups
    )
    return out


def _fits(integers: pl.Series) -> bool:
    wide = integers.dtype in (pl.UInt64, pl.Int128, pl.UInt128)
    return not wide or not integers.cast(pl.Int64, strict=False).has_nulls()


def _spans(order: pl.Series, window_size: str | timedelta) -> tuple[Ints, Ints]:
    """Each item's place, and the last place that is too early for its window."""
    if order.dtype.is_integer():
        if not _fits(order):
            raise ColumnError(f"{order.name!r} has values past Int64; subtract a start")
        places, span = places_of(order), min(int(str(window_size)[:-1]), 2**63 - 1)
        return places, np.maximum(places, -(2**63) + span) - span
    if isinstance(window_size, timedelta):  # as in Polars, its days are those of the calendar
        window_size = f"{window_size.days}d{window_size.seconds}s{window_size.microseconds}us"
    times = order.cast(pl.Datetime("ms")) if order.dtype == pl.Date else order
    with suppress(pl.exceptions.ComputeError):
        places, before = places_of(times), places_of(_earlier(times, window_size))
        if (before <= places).all():
            return places, before
    raise RegstatError(f"a window of {window_size!r} reaches past the calendar; None expands")


def _earlier(times: pl.Series, span: str) -> pl.Series:
    """The times less the span. From a month's last day, months count back to a last day."""
    months = sum(int(count) * _MONTHS[unit] for count, unit in _IN_MONTHS.findall(span))
    if months:
        next_days = times.dt.offset_by("1d")
        last_days = next_days.dt.offset_by(f"-{months}mo").dt.offset_by("-1d")
        times = last_days.zip_with(next_days.dt.day() == 1, times.dt.offset_by(f"-{months}mo"))
    rest = _IN_MONTHS.sub("", span)
    return times.dt.offset_by(f"-{rest}") if rest else times


def merged(items: Cells, bounds: Ints) -> Cells:
    """The state of each window `bounds[0]:bounds[1]` of the items."""
    width, extra = items.shifts.shape[1], items.tallies.shape[1] - COVARIATES
    bounds = np.ascontiguousarray(bounds[:2])
    out = empty_cells(bounds.shape[1], width, extra)
    longest = np.diff(bounds, axis=0).max(initial=0)

    def run(first: int, last: int) -> None:
        stack, block = empty_cells(longest + 1, width, extra), new_block(width)
        windows.merge_windows(first, last, items, bounds, block, stack, out)

    threads.over_range(run, bounds.shape[1], 10 + width**2)
    return out


def of_rows(rows: Rows, bounds: Ints) -> Cells:
    """The state of each window of rows, in a model without factors."""
    columns, short = (*rows.numeric, *rows.responses), bounds[1] - bounds[0] <= _SHORT
    # Each merge rounds again, which shows beside a huge value. A fold gives what `rs.fit` gives.
    cells = fold_spans(columns, bounds[:2] * short, rows.weights, rows.model.frequency)
    if not short.all():
        for whole, part in zip(cells, _merged_from_pieces(rows, bounds[:2, ~short]), strict=True):
            whole[~short] = part
    return cells


def _merged_from_pieces(rows: Rows, bounds: Ints) -> Cells:
    cuts = np.unique(bounds)
    own = slice(cuts[0], cuts[-1])
    pieces = fold_rows(
        [column[own] for column in (*rows.numeric, *rows.responses)],
        Placement(np.arange(len(cuts) - 1), cuts - cuts[0]),
        len(cuts) - 1,
        weights=None if rows.weights is None else rows.weights[own],
        frequency=rows.model.frequency,
    )
    return merged(pieces, np.searchsorted(cuts, bounds))


def of_states(states: States, key: str, window_size: WindowSize) -> States:
    """Each group merged with those that precede it along `key`, and share its other keys."""
    layout = states.layout
    along = usable(layout.key(key))
    states.model.require_disjoint(key, "windows of them")
    check_order(along, window_size)
    series, examples = layout.number_without(key)
    order = np.lexsort((places_of(along), series))  # the group at each position
    groups = ragged.offsets_of(np.bincount(series, minlength=len(examples)))
    starts = bounds_of(groups, along.gather(order), window_size)[0]

    # A strand is the cells of one combination of levels, at the positions that have it.
    strands, cell_of_strand = _combinations(layout)
    size, positions = layout.n_groups, np.argsort(order)[layout.groups]
    by_strand = np.argsort(marks := strands * size + positions)
    marks, positions, strands = marks[by_strand], positions[by_strand], strands[by_strand]
    # A cell is its strand's latest in the windows from its own up to the next cell's.
    lowest_starts = np.minimum.accumulate(starts[::-1])[::-1]  # a window's start can fall
    reach = np.searchsorted(lowest_starts, positions, side="right") - positions
    reach = np.minimum(reach, np.diff(marks, append=np.iinfo(np.int64).max))
    limits.check_cells(states.model, int(reach.sum()), "use a shorter window, or fewer groups")
    latest, step = ragged.expand(reach)
    windows_at, strands = positions[latest] + step, strands[latest]
    bounds = np.array([np.searchsorted(marks, strands * size + starts[windows_at]), latest + 1])

    back = np.argsort(order[windows_at], kind="stable")
    offsets = ragged.offsets_of(np.bincount(order[windows_at], minlength=size))
    codes = layout.codes[:, cell_of_strand[strands[back]]]
    parts = (merged(taken(cells, by_strand), bounds) for cells in states.per_response)
    return States(
        replace(states.model, rolled=(*states.model.rolled, key)),
        Layout(layout.keys, offsets, codes, layout.levels),
        tuple(taken(cells, back) for cells in parts),
    )


def _combinations(layout: Layout) -> tuple[Ints, Ints]:
    """Each cell's combination of levels, numbered in the cells' order; and a cell of each."""
    if not layout.levels:
        return number_rows([], layout.n_cells)
    sizes = [len(levels) + 1 for levels in layout.levels]
    return number_jointly([(c % size, size) for c, size in zip(layout.codes, sizes, strict=True)])
