"""A design's columns added up by the levels of factors, on all threads."""

import numpy as np

from polars_regstat.kernels import absorb, threads
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.stack import StackInput


def by_level(given: StackInput, levels: Ints, n_levels: int) -> tuple[Floats, Floats]:
    """Each column's total by level, and its cells' sum of squares by group."""
    widest, n_groups = given.plan.widest, len(given.offsets) - 1

    def blank() -> tuple[Floats, Floats]:
        return np.zeros((widest, n_levels)), np.zeros((n_groups, widest))

    def of_cells(low: int, high: int) -> tuple[Floats, Floats]:
        own, part = blank(), given._replace(offsets=np.array([low, high]))
        absorb.add_up_levels(0, 1, part, levels, *own)
        return own

    n_cells = int(given.offsets[-1])
    # Threads share one group if their totals together take no more room than its cells.
    if n_groups == 1 and threads.shares(n_cells) * widest * n_levels <= n_cells:
        sums, squares = zip(*threads.over_range(of_cells, n_cells), strict=True)
        return np.sum(sums, axis=0), np.sum(squares, axis=0)
    whole = blank()
    threads.over_segments(
        lambda a, b: absorb.add_up_levels(a, b, given, levels, *whole), given.offsets
    )
    return whole
