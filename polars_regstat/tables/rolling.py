"""A fit for each row's trailing window, in a model of numeric terms."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from polars_regstat.catalogue import check_rolling
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import Placement
from polars_regstat.groups.numbering import number_integers, number_rows
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels import rolling as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import weigh
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.rolling import ESTIMATES, Inputs, Results
from polars_regstat.kernels.windows import is_sorted
from polars_regstat.linear.choosing import fit_states
from polars_regstat.linear.inference import infer
from polars_regstat.options import Errors, WindowSize
from polars_regstat.states import windows
from polars_regstat.states.memory import require_memory
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import each_alone
from polars_regstat.status import Status
from polars_regstat.tables.predict import predict
from polars_regstat.tables.summary import goodness
from polars_regstat.tabulating import frame_from

_LONGEST = 120  # windows in a job; a power of two would make the lanes' rows collide in cache
_SCRATCH = 1 << 21  # doubles that a thread's suffixes may take
_SHORT_CORE = 256  # rows that a lane reads sooner than their state could be merged
_DOUBTFUL_BYTES = 1 << 25  # of states that are solved at a time
_STATUSES = np.array([Status.ok, Status.too_few_rows, Status.invalid_value, Status.ok])


def rolling(
    rows: Rows, *, window_size: WindowSize, min_samples: int | None, order_by: Sequence[str]
) -> pl.DataFrame:
    model = rows.model
    check_rolling(model)
    height, columns = len(rows.responses[0]), len(model.terms)
    require_memory(8.0 * height * (14 + 2 * columns), "the windows", "take fewer rows at a time")
    along = _order_of([rows.frame[name] for name in order_by], window_size)
    groups, order = _sorting(rows, along)
    if order is not None:
        rows, along = rows.take(order), None if along is None else along.gather(order)
    if min_samples is None:
        min_samples = windows.count_of(window_size) or columns + 1
    bounds = windows.bounds_of(groups, along, window_size)
    frame = _table(rows, bounds, min(min_samples, height + 1))
    if order is None:
        return frame
    back = np.empty_like(order)
    back[order] = np.arange(height)
    return frame[back]


def _order_of(columns: list[pl.Series], window_size: WindowSize) -> pl.Series | None:
    for series in columns:
        windows.check_order(series, window_size)
    if len(columns) > 1:
        return pl.Series(number_rows(columns, len(columns[0])).numbers)
    return columns[0] if columns else None


def _sorting(rows: Rows, along: pl.Series | None) -> tuple[Ints, Ints | None]:
    """The groups' bounds, and the order that sorts rows by group and `along` if one is needed."""
    runs = rows.placement.bounds
    places = None if along is None else windows.places_of(along)
    if runs is not None and len(runs) - 1 == rows.layout.n_groups:
        given = Columns.of([places], np.int64)
        if places is None or is_sorted(0, len(runs) - 1, runs, given):
            return runs, None
    owners = rows.placement.per_row()
    if places is None:
        order, groups = sort_by_number(owners, rows.layout.n_groups)
        return groups, order
    ranks, examples = number_integers(places)
    by_place = sort_by_number(ranks, len(examples))[0]
    order, groups = sort_by_number(owners[by_place], rows.layout.n_groups)
    return groups, by_place[order]


def _table(rows: Rows, bounds: Ints, min_samples: int) -> pl.DataFrame:
    model, height = rows.model, bounds.shape[1]
    n, outcomes, values = _fitted(rows, bounds, min_samples)
    estimates, errors = np.split(values[ESTIMATES:], 2)
    measures, status = np.empty((3, height)), np.empty(height, np.int64)
    columns, response = len(model.terms), rows.responses[0]

    @quietly
    def finish(low: int, high: int) -> None:
        own = slice(low, high)
        ss_model, ss_resid = values[kernel.SS_MODEL, own], values[kernel.SS_RESID, own]
        df = columns - model.intercept, np.subtract(n[own], columns, dtype=np.float64)
        found = goodness(ss_model, ss_resid, ss_model + ss_resid, *df)
        for target, measure in zip(measures, found.values(), strict=True):
            target[own] = measure
        np.sqrt(errors[:, own], out=errors[:, own])
        errors[:, own] *= found["sigma"]
        status[own] = _STATUSES[outcomes[own]]

    threads.over_pieces(finish, height)
    for picks, later in _doubtful(outcomes == kernel.DOUBTFUL, bounds[2], columns):
        _solve_in_full(rows, bounds, picks, later, values, measures, status)
    values[kernel.FITTED, np.isnan(response)] = np.nan
    if rows.weights is not None:
        values[kernel.FITTED, np.isnan(rows.weights)] = np.nan
    labels = [term.label for term in model.terms]
    return frame_from(
        {
            "n": n,
            "ss_model": values[kernel.SS_MODEL],
            "ss_resid": values[kernel.SS_RESID],
            **dict(zip(("r2", "adj_r2", "sigma"), measures, strict=True)),
            "fitted": values[kernel.FITTED],
            "forecast": values[kernel.FORECAST],
            "estimate": dict(zip(labels, estimates, strict=True)),
            "std_error": dict(zip(labels, errors, strict=True)),
            "fit_status": status,
        }
    )


def _fitted(rows: Rows, bounds: Ints, min_samples: int) -> Results:
    model, height = rows.model, bounds.shape[1]
    values, weights = [*rows.numeric, *rows.responses], np.empty(height)
    given = Columns.of([rows.weights, *values])
    threads.over_range(lambda a, b: weigh(a, b, given, model.frequency, weights), height)
    inputs = Inputs(Columns.of([None, *values] if model.intercept else values), weights, bounds)
    width = len(model.terms) + 1
    out = Results(
        np.empty(height, np.int64),
        np.empty(height, np.int8),
        np.empty((ESTIMATES + 2 * len(model.terms), height)),
    )
    if height == 0:
        return out
    threads.over_range(
        lambda a, b: kernel.count(a, b, inputs, model.frequency, min_samples, out), height
    )
    longest = int(np.clip(_SCRATCH // kernel.scratch_size(width, 0), 1, _LONGEST))
    jobs = np.empty((height // 8 + 1, kernel.JOB_SLOTS), np.int64)
    while (count := kernel.split(inputs, out.outcomes, longest, jobs)) > len(jobs):
        jobs = np.empty((count, kernel.JOB_SLOTS), np.int64)
    jobs = jobs[:count]
    seeded = np.flatnonzero(jobs[:, kernel.CORE_END] - jobs[:, kernel.CORE_START] > _SHORT_CORE)
    jobs[seeded, kernel.SEED] = np.arange(len(seeded))
    seeds = windows.of_rows(rows, jobs[seeded][:, [kernel.CORE_START, kernel.CORE_END]].T)

    def run(first: int, last: int) -> None:
        kernel.roll(first, last, inputs, jobs, seeds, longest, out)

    sizes = ragged.offsets_of(jobs[:, kernel.LAST] - jobs[:, kernel.FIRST])
    threads.over_segments(run, sizes, width**2 / 2, threads.new_halt())
    return out


def _doubtful(marked: Bools, previous: Ints, columns: int) -> Iterator[tuple[Ints, Ints]]:
    """The marked windows in batches, each with the rows that its windows forecast."""
    if not marked.any():
        return
    picks, later = np.flatnonzero(marked), np.flatnonzero(marked[previous] & (previous >= 0))
    cuts = np.arange(0, len(picks), max(1, _DOUBTFUL_BYTES // (8 * (columns + 4) ** 2)))[1:]
    theirs = np.searchsorted(previous[later], picks[cuts])
    yield from zip(np.split(picks, cuts), np.split(later, theirs), strict=True)


@quietly
def _solve_in_full(
    rows: Rows,
    bounds: Ints,
    picks: Ints,
    later: Ints,
    values: Floats,
    measures: Floats,
    status: Ints,
) -> None:
    """Solve windows that may be degenerate, with the solver that every other table uses."""
    fit = fit_states(each_alone(rows.model, windows.of_rows(rows, bounds[:, picks])), basis=True)
    status[picks] = fit.status
    sums = fit.sums
    values[kernel.SS_MODEL, picks] = sums.ss_model
    values[kernel.SS_RESID, picks] = sums.ss_resid
    found = goodness(sums.ss_model, sums.ss_resid, sums.ss_total, sums.df_model, sums.df_error)
    measures[:, picks] = list(found.values())
    estimates = infer(fit, Errors()).coefficients()[:2]
    values[ESTIMATES:, picks] = np.vstack([part.reshape(len(picks), -1).T for part in estimates])

    def predicted(points: Ints, owners: Ints) -> Floats:
        numeric = tuple(column[points] for column in rows.numeric)
        new = Rows(rows.model, fit.states.layout, Placement(owners), numeric, (), None, (), {})
        return predict(fit, new, interval=None, level=0.95)["fitted"].to_numpy()

    values[kernel.FITTED, picks] = predicted(picks, np.arange(len(picks)))
    values[kernel.FORECAST, later] = predicted(later, np.searchsorted(picks, bounds[2, later]))
