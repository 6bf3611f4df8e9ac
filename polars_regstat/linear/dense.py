"""Groups' designs written out as dense QR factors, for tables that need other fits than one."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.linear.stacking import Stack


class Dense(NamedTuple):
    """One entry per group. A narrower design has columns of zeros before its response."""

    factors: Floats  # (groups, widest, widest)
    offsets: Floats  # (groups, widest): what each column is measured from
    starts: Ints  # (groups, terms + 2): as in `Plan`


def dense(stack: Stack) -> Dense:
    plan, origins = stack.problem.plan, stack.problem.origins
    spare = max(2 - plan.widest, 0)  # a state has a column beside its response
    factors = np.pad(stack.factors(), ((0, 0), (0, spare), (0, spare)))
    starts = plan.starts[plan.shapes]
    narrow = np.flatnonzero(starts[:, -1] < factors.shape[1])
    factors[narrow, :, -1] = factors[narrow, :, starts[narrow, -2]]
    factors[narrow, :, starts[narrow, -2]] = 0
    offsets = np.zeros(factors.shape[:2])
    for at in np.flatnonzero(plan.anchors[:-1] >= 0):
        owner, within = ragged.expand(starts[:, at + 1] - starts[:, at])
        offsets[owner, starts[owner, at] + within] = origins[owner, plan.sources[at]]
    offsets[:, -1] = origins[:, -1] * (plan.anchors[-1] >= 0)
    return Dense(factors, offsets, starts)
