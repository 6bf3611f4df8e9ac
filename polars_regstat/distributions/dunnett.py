"""Dunnett's distribution: the largest difference of several means from one, in standard errors."""

from functools import cache

import numpy as np
import polars as pl
from numpy.polynomial import chebyshev

from polars_regstat.distributions.largest import Largest
from polars_regstat.distributions.tails import normal_tail
from polars_regstat.groups import ragged
from polars_regstat.groups.numbering import number_integers
from polars_regstat.kernels import comparisons, threads
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.comparisons import Tails

_WIDEST, _SPACING = 36.0, 1 / 16  # a normal past this has a probability below 1e-280
# For both sides or one: the first w, the number of nodes, and the bend. With u = w less the first,
# the tail is integrated at Chebyshev's nodes in u / (u + bend).
_GRIDS = {True: (0.0, 40, 3.0), False: (-7.0, 64, 9.0)}
_MAX_LOADING = 0.9999  # the integration's step shrinks as a loading nears 1


def dunnett(loadings: Floats, bounds: Ints, *, both: bool) -> Largest:
    """The distribution for families whose correlations are the products of their `loadings`."""
    sizes = ragged.sizes_of(bounds)
    rounded = np.minimum(loadings, _MAX_LOADING).round(10)  # so that like designs share a table
    rounded = rounded[np.lexsort((rounded, ragged.owners(sizes)))]
    hashes = ragged.as_lists(pl.Series(rounded), bounds).hash().reinterpret(signed=True)
    picks, examples = number_integers(hashes.to_numpy())
    owner, within = ragged.expand(sizes[examples])
    distinct, runs = rounded[bounds[examples][owner] + within], ragged.offsets_of(sizes[examples])

    nodes, interpolation, table = _grids(*_GRIDS[both])
    tails = np.empty((len(examples), len(nodes)))
    threads.over_segments(
        lambda a, b: comparisons.many_to_one_tail(a, b, runs, distinct, nodes, both, tails),
        runs,
        2000,
    )
    # Over the tail of one comparison it lies between 1 and their number, and is smooth.
    logs = (np.log(tails) - _log_tail(nodes)) @ interpolation
    logs += _log_tail(table)
    return Largest(Tails(logs, sizes[examples] + 1, _SPACING, table[0]), picks)


def _log_tail(w: Floats) -> Floats:
    logs: Floats = np.log(normal_tail(w))
    return logs


@cache
def _grids(start: float, count: int, bend: float) -> tuple[Floats, Floats, Floats]:
    """The nodes, the matrix that interpolates from them, and the table's even grid."""
    span, nodes = _WIDEST - start, chebyshev.chebpts2(count)
    reach, table = span / (span + bend), np.arange(0, span, _SPACING)
    bent = (nodes + 1) / 2 * reach
    wanted = chebyshev.chebvander(2 * table / (table + bend) / reach - 1, count - 1)
    interpolation = np.linalg.solve(chebyshev.chebvander(nodes, count - 1).T, wanted.T)
    return (
        start + bend * bent / (1 - bent),
        interpolation.astype(float),
        start + table.astype(float),
    )
