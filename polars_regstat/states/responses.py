"""Many responses folded at once. Those that miss the same rows share their predictors' work."""

from collections.abc import Callable, Sequence

import numpy as np

from polars_regstat.groups.layout import Placement
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import USED, Cells, weigh
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.householder import new_block
from polars_regstat.kernels.responses import Shared, add_responses

MANY = 8  # responses from which sharing pays for sorting the rows
_TILE = 64  # responses for which a block of predictors is factorised once


def fold_responses(
    responses: Sequence[Floats],
    alone: Callable[[Floats], Cells],
    numeric: Sequence[Floats],
    weights: Floats | None,
    frequency: bool,
    placement: Placement,
) -> tuple[Cells, ...]:
    """The states that `alone` would give each response."""
    if len(responses) < MANY:
        return tuple(map(alone, responses))
    alike: dict[bytes, list[int]] = {}
    for at, values in enumerate(responses):
        alike.setdefault(_gaps(values), []).append(at)
    found: dict[int, Cells] = {}
    for members in alike.values():
        own = [responses[at] for at in members]
        if len(own) < MANY:
            found.update(zip(members, map(alone, own), strict=True))
            continue
        leader = alone(own[0])
        shared = _shared(leader, [*numeric, own[0]], weights, frequency, placement)
        found.update(zip(members, _together(own, leader, shared), strict=True))
    return tuple(found[at] for at in range(len(responses)))


@quietly
def _gaps(values: Floats) -> bytes:
    """A key that is equal for responses that are missing, or infinite, in the same rows."""
    if np.isfinite(values.sum()):
        return b""
    return np.packbits([np.isnan(values), np.isinf(values)]).tobytes()


@quietly
def _shared(
    leader: Cells,
    columns: list[Floats],
    weights: Floats | None,
    frequency: bool,
    placement: Placement,
) -> Shared:
    """The rows that the `leader` has used, less its shifts."""
    cells, n_cells = placement.per_row(), len(leader.shifts)
    counted = np.empty(len(cells))
    weigh(0, len(cells), Columns.of([weights, *columns]), frequency, counted)
    rows = np.flatnonzero((leader.tallies[:, USED] > 0)[cells] & (counted > 0))
    order, bounds = sort_by_number(cells[rows], n_cells)
    order = rows[order]
    predictors, owners = np.empty((len(columns), len(order))), cells[order]
    predictors[0] = np.sqrt(counted[order])
    for at, column in enumerate(columns[:-1], start=1):
        predictors[at] = (column[order] - leader.shifts[owners, at]) * predictors[0]
    return Shared(predictors, order, bounds)


def _together(responses: list[Floats], leader: Cells, shared: Shared) -> list[Cells]:
    count, width, halt = len(responses), leader.shifts.shape[1], threads.new_halt()
    tallies, shifts = (np.repeat(array[None], count, axis=0) for array in leader[:2])
    triangles, columns = np.zeros((count, *leader.triangles.shape)), Columns.of(responses)

    def run(low: int, high: int) -> None:
        block = new_block(width + 1)
        for first in range(low, high, _TILE):
            last = min(first + _TILE, high)
            add_responses(first, last, shared, columns, block, shifts, triangles, halt)

    threads.over_range(run, count, len(shared.order) * width / 16, halt)
    return list(map(Cells, tallies, shifts, triangles, strict=True))
