"""Tukey's distribution: the largest difference between k normal means, in standard errors."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from polars_regstat.distributions.largest import Largest
from polars_regstat.distributions.tails import normal_tail
from polars_regstat.groups.numbering import number_integers
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.comparisons import Tails

_WIDEST = 52.0  # a range past this has a probability below 1e-290
_COARSE, _REFINE = 1 / 16, 32  # the table is integrated at this spacing, then interpolated finer
_STENCIL = 10  # nodes of that interpolation


def tukey(levels: Ints) -> Largest:
    """The distribution for families of these sizes. It is tabulated once for each size."""
    picks, examples = number_integers(levels)
    distinct = np.maximum(levels[examples], 2)
    logs = np.array([_log_range_tail(k) for k in distinct.tolist()], ndmin=2)
    return Largest(Tails(logs, distinct, _COARSE / _REFINE / np.sqrt(2), 0.0), picks)


@lru_cache(maxsize=512)
def _log_range_tail(levels: int) -> Floats:
    """log P(range of `levels` standard normals > w), on an even grid from 0."""
    w = np.arange(0, _WIDEST, _COARSE)[:, None]
    step = 0.125
    z = np.arange(-9, 9, step) - w / 2  # the smallest value; the integrand peaks near -w/2
    above, beyond = normal_tail(z), normal_tail(z + w)
    with np.errstate(divide="ignore"):
        escapes = -np.expm1((levels - 1) * np.log1p(-beyond / above))
    density = levels * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * above ** (levels - 1)
    return _refined(np.log((density * escapes).sum(axis=1) * step))


def _refined(coarse: Floats) -> Floats:
    """Lagrange interpolation onto a grid `_REFINE` times finer."""
    places = np.arange((_STENCIL - 1) * _REFINE) / _REFINE  # within one stencil
    nodes = np.arange(_STENCIL)
    others = [np.delete(nodes, node) for node in nodes]
    weights = np.array([((places[:, None] - o) / (n - o)).prod(1) for n, o in enumerate(others)])
    stencils = sliding_window_view(coarse, _STENCIL)
    # Each interval is in the middle of its stencil, except near the ends.
    middle = (_STENCIL // 2 - 1) * _REFINE
    inner = stencils @ weights[:, middle : middle + _REFINE]
    first, last = stencils[0] @ weights[:, :middle], stencils[-1] @ weights[:, middle + _REFINE :]
    return np.concatenate([first, inner.ravel(), last])
