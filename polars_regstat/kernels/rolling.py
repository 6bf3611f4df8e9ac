"""A least-squares fit for every row's window, sixteen windows at a time.

A job is a run of windows whose starts never fall, and that all hold one usable row, whose values
are their shift. Each window is a suffix of the rows before the job's core, merged with the core and
a prefix of the rows after it. Each lane works on one job.

A state here is a QR triangle without square roots (Gentleman, 1973): a unit upper triangle, with
the squared pivots on its diagonal. Only windows far from any degeneracy are solved.
"""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels import scratch
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Bytes, Floats, Floats2D, Ints, Ints2D
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.lanes import (
    LANES,
    load,
    minus,
    multiply_add,
    over,
    plus,
    spread,
    store,
    times,
    where_positive,
)
from polars_regstat.kernels.language import (
    floats_at,
    helper,
    inlined,
    kernel,
    kernel_with_room,
)
from polars_regstat.kernels.signatures import Room

SOLVED, SHORT, SPOILT, DOUBTFUL = range(4)  # what became of a window
# Rows of `Results.values`. The estimates follow, then their variances in units of σ².
SS_MODEL, SS_RESID, FITTED, FORECAST, ESTIMATES = range(5)
FIRST, LAST, CORE_START, CORE_END, SHIFT_ROW, SEED, JOB_SLOTS = range(7)

# A pivot may be this much smaller than the values that it came from. That keeps it 10⁴ times above
# the solver's floor, and leaves times their six digits.
_CLEAR = 5e9
_LEAST = 1e-250  # a sum of squares that is still far from underflow
_V = 8 * LANES  # bytes in one value of all lanes


class Inputs(NamedTuple):
    columns: Columns  # the design's columns, with none for an intercept; then the response
    weights: Floats  # 0 for a row that is dropped, and NaN for an invalid one
    bounds: Ints2D  # as `windows.find_bounds` gives them


class Results(NamedTuple):
    n: Ints
    outcomes: Bytes
    values: Floats2D


@kernel
def count(first: int, last: int, inputs: Inputs, frequency: bool, least: int, out: Results) -> None:
    """Count each window's rows, which is exact, and blank those that have no fit."""
    _, weights, bounds = inputs
    n, outcomes, values = out
    low = high = bounds[0, first]
    rows = invalid = total = 0
    for i in range(first, last):
        while high < bounds[1, i] or low != bounds[0, i]:
            if high < bounds[1, i]:
                sign, weight = 1, weights[high]
                high += 1
            elif low < bounds[0, i]:
                sign, weight = -1, weights[low]
                low += 1
            else:
                low -= 1
                sign, weight = 1, weights[low]
            rows += sign * (weight != 0.0)
            invalid += sign * (weight != weight)
            if frequency and weight > 0.0:
                total += sign * int(min(weight, 2.0**53))
        n[i] = total + invalid if frequency else rows
        outcomes[i] = SHORT if rows < least else SPOILT if invalid else SOLVED
        values[FORECAST, i] = math.nan
        if outcomes[i] != SOLVED:
            for k in range(len(values)):
                values[k, i] = math.nan


@kernel
def split(inputs: Inputs, outcomes: Bytes, longest: int, jobs: Ints2D) -> int:
    """Cut the windows into jobs, and give how many. Only as many are written as there is room."""
    _, weights, bounds = inputs
    found, i, seen, usable = 0, 0, 0, 0
    while i < len(outcomes):
        first, i = i, i + 1
        if outcomes[first] != SOLVED:
            continue
        for row in range(bounds[1, first] - 1, seen - 1, -1):
            if weights[row] > 0.0:
                usable = row
                break
        seen, stop = bounds[1, first], min(first + longest, len(outcomes))
        while i < stop and bounds[0, i - 1] <= bounds[0, i] <= usable:
            i += 1
        if found < len(jobs):
            jobs[found, FIRST], jobs[found, LAST] = first, i
            jobs[found, CORE_START], jobs[found, CORE_END] = bounds[0, i - 1], seen
            jobs[found, SHIFT_ROW], jobs[found, SEED] = usable, -1
        found += 1
    return found


@inlined
def scratch_size(width: int, longest: int) -> int:
    """The doubles that `roll` needs."""
    return LANES * ((longest + 2) * width * width + 4 * width + 8)


@kernel_with_room
def roll(
    room: Room,
    first: int,
    last: int,
    inputs: Inputs,
    jobs: Ints2D,
    seeds: Cells,
    longest_job: int,
    out: Results,
) -> None:
    """Fit the windows of jobs `first:last`. A job with a seed has its core's state in `seeds`."""
    columns, weights, bounds = inputs
    addresses, width = columns.starts, len(columns.starts)
    intercept, size = addresses[0] == 0, _V * width * width
    row = (
        (scratch.take(room, 8 * scratch_size(width, longest_job)) + 63) // 64 * 64
    )  # its values, then its weight
    shifts = row + _V * (width + 1)
    answers = shifts + _V * width
    state = answers + _V * (2 * width + 3)
    inverse, suffixes = state + size, state + 2 * size
    cursors, picks = scratch.ints(room, LANES), scratch.ints(room, LANES)
    for batch in range(first, last, LANES):
        used, longest = min(LANES, last - batch), 0
        for lane in range(used):
            job = batch + lane
            longest = max(longest, jobs[job, LAST] - jobs[job, FIRST])
            cursors[lane] = jobs[job, CORE_START]
            for j in range(width):
                shifted = intercept and j > 0
                value = floats_at(addresses[j])[jobs[job, SHIFT_ROW]] if shifted else 0.0
                floats_at(shifts)[j * LANES + lane] = value
        _clear(state, size)
        for step in range(2 * longest):
            backward = step < longest
            t = longest - 1 - step if backward else step - longest
            if step == longest:
                _clear(state, size)
                _sow(jobs, batch, used, seeds, intercept, width, shifts, row, state)
                for lane in range(used):
                    seeded = jobs[batch + lane, SEED] >= 0
                    cursors[lane] = jobs[batch + lane, CORE_END if seeded else CORE_START]
            behind = 1
            while behind > 0:  # each turn moves every lane that needs it by one row
                behind, moved = 0, False
                for lane in range(used):
                    job, at = batch + lane, cursors[lane]
                    i = min(jobs[job, FIRST] + t, jobs[job, LAST] - 1)
                    gap = at - bounds[0, i] if backward else bounds[1, i] - at
                    picks[lane], behind = -1, max(behind, gap - 1)
                    if gap > 0:
                        picks[lane], moved = at - 1 if backward else at, True
                        cursors[lane] = at - 1 if backward else at + 1
                if moved:
                    _read(addresses, weights, picks, used, shifts, row)
                    _insert(state, row, 0, width)
            window = suffixes + t * size
            if backward:
                for j in range(width):
                    for at in range(_V * j * (width + 1), _V * (j + 1) * width, _V):
                        store(window + at, load(state + at))
                continue
            _merge(window, state, row, width)
            _solve(window, shifts, inverse, answers, width, intercept)
            for lane in range(used):
                i = jobs[batch + lane, FIRST] + t
                if i < jobs[batch + lane, LAST] and out.outcomes[i] == SOLVED:
                    _write(i, addresses, bounds, shifts + 8 * lane, answers + 8 * lane, out)


@inlined
def _clear(address: int, size: int) -> None:
    for at in range(0, size, _V):
        store(address + at, spread(0.0))


@inlined
def _read(addresses: Ints, weights: Floats, picks: Ints, used: int, shifts: int, row: int) -> None:
    """One row for each lane, less its shift. A lane with no usable row gets zeros."""
    width, values = len(addresses), floats_at(row)
    _clear(row, _V * (width + 1))
    for lane in range(used):
        i = np.uint64(picks[lane])
        if picks[lane] >= 0 and weights[i] > 0.0:
            values[width * LANES + lane] = weights[i]
            for j in range(width):
                value = floats_at(addresses[j])[i] if addresses[j] else 1.0
                values[j * LANES + lane] = value - floats_at(shifts)[j * LANES + lane]


@inlined
def _sow(
    jobs: Ints,
    batch: int,
    used: int,
    seeds: Cells,
    intercept: bool,
    width: int,
    shifts: int,
    row: int,
    state: int,
) -> None:
    """Insert the rows of each seed's triangle, which has a constant column with any model."""
    values, skipped = floats_at(row), 0 if intercept else 1
    for i in range(width + skipped):
        _clear(row, _V * (width + 1))
        for lane in range(used):
            seed = jobs[batch + lane, SEED]
            if seed >= 0:
                values[width * LANES + lane] = 1.0
                for j in range(width):
                    move = seeds.shifts[seed, j + skipped] - floats_at(shifts)[j * LANES + lane]
                    own = seeds.triangles[seed, i, j + skipped]
                    values[j * LANES + lane] = own + seeds.triangles[seed, i, 0] * move
        _insert(state, row, 0, width)


@helper
def _insert(state: int, row: int, start: int, width: int) -> None:
    """Add a weighted row, which is zero before `start`, and is overwritten."""
    weight, zero, one = load(row + _V * width), spread(0.0), spread(1.0)
    for j in range(start, width):
        line = state + _V * j * width
        x, old = load(row + _V * j), load(line + _V * j)
        pull = times(weight, x)
        new = multiply_add(pull, x, old)
        store(line + _V * j, new)
        if j == width - 1:
            break
        scale = where_positive(new, over(one, new), zero)
        keep, pull = where_positive(new, times(old, scale), one), times(pull, scale)
        weight = times(weight, keep)
        for at in range(_V * (j + 1), _V * width, _V):
            value, before = load(row + at), load(line + at)
            store(row + at, minus(value, times(x, before)))
            store(line + at, multiply_add(keep, before, times(pull, value)))


@inlined
def _merge(target: int, source: int, row: int, width: int) -> None:
    for j in range(width):
        line = source + _V * j * width
        store(row + _V * width, load(line + _V * j))
        store(row + _V * j, spread(1.0))
        for at in range(_V * (j + 1), _V * width, _V):
            store(row + at, load(line + at))
        _insert(target, row, j, width)


@helper
def _solve(state: int, shifts: int, inverse: int, out: int, width: int, intercept: bool) -> None:
    """Give the doubt, both sums of squares, the variances, and the estimates from the shift."""
    zero, one, y = spread(0.0), spread(1.0), width - 1
    for c in range(width):
        store(inverse + _V * (c * width + c), one)
        for j in range(c - 1, -1, -1):
            total = zero
            for k in range(j + 1, c + 1):
                part = times(
                    load(state + _V * (j * width + k)), load(inverse + _V * (k * width + c))
                )
                total = minus(total, part)
            store(inverse + _V * (j * width + c), total)
    explained, doubt = zero, zero
    for j in range(width):
        pivot, share = load(state + _V * (j * width + j)), load(state + _V * (j * width + y))
        if int(intercept) <= j < y:
            explained = multiply_add(times(pivot, share), share, explained)
        whole = plus(pivot, spread(_LEAST))  # the column's uncentred sum of squares
        for i in range(j):
            part = load(state + _V * (i * width + j))
            part = plus(part, load(shifts + _V * j)) if i == 0 else part
            whole = multiply_add(times(load(state + _V * (i * width + i)), part), part, whole)
        store(out + _V * (3 + width + j), whole)
    for j in range(width):
        store(out + _V * (3 + j), zero)
    # Column c of the inverse is design column c less its regression on those before it.
    for c in range(width):
        scale, noise = over(one, load(state + _V * (c * width + c))), zero
        level = load(inverse + _V * c)
        for j in range(c + 1):
            part = load(inverse + _V * (j * width + c))
            noise = multiply_add(times(part, part), load(out + _V * (3 + width + j)), noise)
            level = minus(level, times(part, load(shifts + _V * j)))
        doubt = multiply_add(noise, scale, doubt)
        if c < y:
            for j in range(c + 1):
                part = level if j == 0 else load(inverse + _V * (j * width + c))
                variance = load(out + _V * (3 + j))
                store(out + _V * (3 + j), multiply_add(times(part, part), scale, variance))
    for j in range(y):
        store(out + _V * (3 + width + j), minus(zero, load(inverse + _V * (j * width + y))))
    store(out, doubt)
    store(out + _V, explained)
    store(out + 2 * _V, load(state + _V * (y * width + y)))


@inlined
def _write(i: int, addresses: Ints, bounds: Ints, shifts: int, answers: int, out: Results) -> None:
    """One lane's window, and its predictions of row `i` and of the rows that it forecasts."""
    own, values, width = floats_at(answers), out.values, len(addresses)
    if not own[0] < _CLEAR**2:
        out.outcomes[i] = DOUBTFUL
        return
    y, shift, slopes = width - 1, floats_at(shifts), floats_at(answers + _V * (3 + width))
    values[SS_MODEL, i], values[SS_RESID, i] = own[LANES], own[2 * LANES]
    level = shift[y * LANES]
    for j in range(y):
        values[ESTIMATES + j, i] = slopes[j * LANES]
        values[ESTIMATES + y + j, i] = own[(3 + j) * LANES]
        level -= shift[j * LANES] * slopes[j * LANES]
    values[ESTIMATES, i] += level
    row = i
    while row == i or (row < len(out.n) and bounds[2, row] == i):
        total = 0.0
        for j in range(y):
            value = floats_at(addresses[j])[row] if addresses[j] else 1.0
            total += (value - shift[j * LANES]) * slopes[j * LANES]
        total += shift[y * LANES]
        values[FITTED if row == i else FORECAST, row] = total + 0.0 * total  # infinity is null
        row += 1
