"""Groups' designs written out as dense QR triangles, for tables that need other fits than one."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.linear.stacking import Stack


class Dense(NamedTuple):
    """One value for each group. A narrower design has columns of zeros before its response."""

    triangles: Floats  # (groups, widest, widest)
    moves: Floats  # (groups, widest): what each column is measured from
    starts: Ints  # (groups, terms + 2): as in `DesignPlan`


def dense(stack: Stack) -> Dense:
    plan, origins = stack.input.plan, stack.input.origins
    spare = max(2 - plan.widest, 0)  # a state has a column beside its response
    triangles = np.pad(stack.triangles, ((0, 0), (0, spare), (0, spare)))
    starts = plan.starts[plan.shapes]
    narrow = np.flatnonzero(starts[:, -1] < triangles.shape[1])
    triangles[narrow, :, -1] = triangles[narrow, :, starts[narrow, -2]]
    triangles[narrow, :, starts[narrow, -2]] = 0
    moves = np.zeros(triangles.shape[:2])
    for at in np.flatnonzero(plan.anchors[:-1] >= 0):
        owner, within = ragged.expand(starts[:, at + 1] - starts[:, at])
        moves[owner, starts[owner, at] + within] = origins[owner, plan.state_columns[at]]
    moves[:, -1] = origins[:, -1] * (plan.anchors[-1] >= 0)
    return Dense(triangles, moves, starts)
