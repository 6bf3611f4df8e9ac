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
_NODES, _BEND = 40, 3.0  # w is integrated at Chebyshev's nodes in w / (w + _BEND)
_MAX_LOADING = 0.9999  # the integration's step shrinks as a loading nears 1


def dunnett(loadings: Floats, bounds: Ints) -> Largest:
    """The distribution for families whose correlations are the products of their `loadings`."""
    sizes = ragged.sizes_of(bounds)
    rounded = np.minimum(loadings, _MAX_LOADING).round(10)  # so that like designs share a table
    rounded = rounded[np.lexsort((rounded, ragged.owners(sizes)))]
    hashes = ragged.as_lists(pl.Series(rounded), bounds).hash().reinterpret(signed=True)
    picks, examples = number_integers(hashes.to_numpy())
    owner, within = ragged.expand(sizes[examples])
    distinct, runs = rounded[bounds[examples][owner] + within], ragged.offsets_of(sizes[examples])

    nodes, interpolation, table = _grids()
    tails = np.empty((len(examples), _NODES))
    threads.over_segments(
        lambda a, b: comparisons.many_to_one_tail(a, b, runs, distinct, nodes, tails), runs, 2000
    )
    # Over the tail of one comparison it lies between 1 and their number, and is smooth.
    logs = (np.log(tails) - _log_two_tails(nodes)) @ interpolation
    logs += _log_two_tails(table)
    return Largest(Tails(logs, sizes[examples] + 1, _SPACING), picks)


def _log_two_tails(w: Floats) -> Floats:
    logs: Floats = np.log(2 * normal_tail(w))
    return logs


@cache
def _grids() -> tuple[Floats, Floats, Floats]:
    """The nodes, the matrix that interpolates from them, and the table's even grid."""
    reach, nodes = _WIDEST / (_WIDEST + _BEND), chebyshev.chebpts2(_NODES)
    bent, table = (nodes + 1) / 2 * reach, np.arange(0, _WIDEST, _SPACING)
    wanted = chebyshev.chebvander(2 * table / (table + _BEND) / reach - 1, _NODES - 1)
    interpolation = np.linalg.solve(chebyshev.chebvander(nodes, _NODES - 1).T, wanted.T)
    return _BEND * bent / (1 - bent), interpolation.astype(float), table.astype(float)
