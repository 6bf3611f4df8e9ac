"""What is left of some columns once others are fitted."""

import numpy as np

from polars_regstat.kernels import threads
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.householder import BLOCK, new_block
from polars_regstat.kernels.partialling import OWN, SHARED, UNUSED, partial_out
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.stacking import Stack

_IN_CACHE = 1 << 16  # doubles of QR triangles that are made, and then reduced, at a time


def left_in_pools(triangles: Floats, bounds: Ints, roles: Ints) -> tuple[Floats, Ints]:
    """Each pool's triangle of its shared columns, and the rank of its parts' own columns."""
    side, width = int((roles == SHARED).sum(axis=1).max(initial=1)), triangles.shape[1]
    out, ranks = np.zeros((len(roles), side, side)), np.zeros(len(roles), np.int64)

    def run(first: int, last: int) -> None:
        block = new_block(side, max(BLOCK, width))
        partial_out(first, last, bounds, triangles, roles, block, out, ranks)

    threads.over_segments(run, bounds, width**3 / 30)
    return out, ranks


def left_by_design(fit: Fitted, stack: Stack, side: int) -> Floats:
    """(groups, side, side): the triangle of the `side` columns that follow the fit's in `stack`."""
    widest, fill, halt = stack.design.plan.widest, stack.filler(), threads.new_halt()
    places = np.arange(widest) - fit.widths[:, None]
    roles = np.where((places >= 0) & (places < side), SHARED, UNUSED)
    roles[places < 0] = np.where(fit.solution.pivots > 0, OWN, UNUSED)
    out, ranks = np.zeros((fit.n_groups, side, side)), np.zeros(fit.n_groups, np.int64)

    def run(first: int, last: int) -> None:
        step, block = max(_IN_CACHE // widest**2, 1), new_block(widest, stack.block_rows)
        folding = new_block(side, max(BLOCK, widest))
        for low in range(first, last, step):
            count, own = min(step, last - low), slice(low, None)
            triangles, bounds = np.zeros((count, widest, widest)), np.arange(count + 1)
            fill(low, low + count, block, triangles, halt)
            partial_out(0, count, bounds, triangles, roles[own], folding, out[own], ranks[own])

    threads.over_segments(run, stack.offsets, 2 + widest**2 / 8, halt)
    return out
