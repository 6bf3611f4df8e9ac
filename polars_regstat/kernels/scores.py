"""Rows of a response and its predictions, added to states of scores."""

import math

from polars_regstat.kernels import moments
from polars_regstat.kernels.accumulate import USED, WEIGHT, Cells, sums_of, tally_of
from polars_regstat.kernels.arrays import Ints
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.language import floats_at, inlined, kernel, row_of


@kernel
def add_scores(
    columns: Columns,
    frequency: bool,
    first: int,
    last: int,
    ends: Ints,
    targets: Ints,
    low: int,
    high: int,
    cells: Cells,
) -> None:
    """Add those of the rows `first:last` whose cells are in the range `low:high`.

    `columns` are the weights (if there are any), the response, any baseline, and the predictions.
    `targets` has each row's cell or, given the `ends` of runs of rows, each run's.
    """
    starts, stride, has_baseline = columns.starts, columns.stride, len(columns.starts) == 4
    weights, responses = floats_at(starts[0]), floats_at(starts[1])
    references, predictions = floats_at(starts[-2]), floats_at(starts[-1])
    weighted, in_runs, run = starts[0] != 0, len(ends) > 0, 0
    own_cells = row_of(targets, 0)
    for row in range(first, last):
        while in_runs and ends[run] <= row:
            run += 1
        cell, at = own_cells[run if in_runs else row], row * stride
        if not low <= cell < high:
            continue
        y, other, predicted = responses[at], references[at], predictions[at]
        tally, weight = row_of(cells.tallies, cell), weights[at] if weighted else 1.0
        mark = abs(y) + abs(other) + abs(predicted) + abs(weight)
        kind = tally_of(weight, 0.0 if mark < math.inf else mark, frequency)
        if kind == USED:
            if not has_baseline:
                other = _centre(cells, cell, y, weight)
            squared_weight = weight if frequency else weight * weight
            moments.add_row(sums_of(cells, cell), weight, squared_weight, predicted - y, y - other)
            tally[WEIGHT] += weight
        tally[kind] += 1


@inlined
def _centre(cells: Cells, cell: int, y: float, weight: float) -> float:
    """The centre for one more row. It moves to the mean whenever the cell's weight has doubled.

    So it is always near the mean, and the sums about it lose no digits to an offset or an outlier.
    The one element of the state's triangle holds the weight at which it next moves.
    """
    tally, centre = row_of(cells.tallies, cell), row_of(cells.shifts, cell)
    limit, total = row_of(cells.triangles, cell), tally[WEIGHT] + weight
    if tally[USED] == 0:
        centre[0], limit[0] = y, 2 * total
    elif total > limit[0]:
        sums, before = sums_of(cells, cell), centre[0]
        centre[0] += (sums[moments.DEVIATION] + weight * (y - before)) / total
        moments.move_centre(sums, tally[WEIGHT], centre[0] - before)
        limit[0] = 2 * total
    return centre[0]  # type: ignore[no-any-return]
