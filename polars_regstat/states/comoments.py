"""States made from the means and co-moments that DuckDB aggregates."""

import numpy as np

from polars_regstat.kernels import cholesky
from polars_regstat.kernels.accumulate import (
    DROPPED,
    INVALID,
    ROUGH,
    USED,
    WEIGHT,
    Cells,
)
from polars_regstat.kernels.arrays import Floats
from polars_regstat.kernels.householder import new_block
from polars_regstat.states.state import empty_cells


def from_comoments(used: Floats, dropped: Floats, means: Floats, covariances: Floats) -> Cells:
    """`means` is (cells, columns); `covariances` has the upper triangle, row by row, over n."""
    count, size = means.shape
    cells = empty_cells(count, size + 1)
    moments = np.empty((count, size, size))
    first, second = np.triu_indices(size)
    with np.errstate(all="ignore"):
        moments[:, first, second] = moments[:, second, first] = covariances * used[:, None]
        probe = moments.sum(axis=(1, 2)) + means.sum(axis=1)
        good = np.isfinite(probe) & (used > 0)
    tallies = cells.tallies
    tallies[:, USED] = tallies[:, ROUGH] = tallies[:, WEIGHT] = np.where(good, used, 0)
    tallies[:, INVALID], tallies[:, DROPPED] = used - tallies[:, USED], dropped
    cells.shifts[:, 1:] = np.where(good[:, None], means, 0)
    cells.triangles[:, 0, 0] = np.sqrt(tallies[:, WEIGHT])
    moments[~good] = 0
    cholesky.factor_comoments(moments, new_block(size + 1, size), cells.triangles)
    return cells
