"""Tukey's distribution: the largest difference between k normal means, in standard errors."""

from functools import lru_cache

import numpy as np
from scipy import special

from polars_regstat.distributions.largest import Largest
from polars_regstat.groups.numbering import number_integers
from polars_regstat.kernels.comparisons import Tails
from polars_regstat.kernels.jit import Floats, Ints

_WIDEST = 52.0  # a range past this has a probability below 1e-290
_COARSE, _REFINE = 1 / 16, 32  # the table is integrated at this spacing, then interpolated finer
_STENCIL = 10  # nodes of that interpolation


def tukey(levels: Ints) -> Largest:
    """The distribution for families of these sizes. It is tabulated once for each size."""
    picks, examples = number_integers(levels)
    distinct = np.maximum(levels[examples], 2)
    logs = np.array([_log_range_tail(k) for k in distinct.tolist()], ndmin=2)
    return Largest(Tails(logs, distinct, _COARSE / _REFINE / np.sqrt(2)), picks)


@lru_cache(maxsize=512)
def _log_range_tail(levels: int) -> Floats:
    """log P(range of `levels` standard normals > w), on an even grid from 0."""
    w = np.arange(0, _WIDEST, _COARSE)[:, None]
    step = 0.125
    z = np.arange(-9, 9, step) - w / 2  # the smallest value; the integrand peaks near -w/2
    above, beyond = special.ndtr(-z), special.ndtr(-z - w)
    with np.errstate(divide="ignore"):
        escapes = -np.expm1((levels - 1) * np.log1p(-beyond / above))
    density = levels * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * above ** (levels - 1)
    return _refined(np.log((density * escapes).sum(axis=1) * step))


def _refined(coarse: Floats) -> Floats:
    """Lagrange interpolation onto a grid `_REFINE` times finer."""
    place = np.arange((len(coarse) - 1) * _REFINE) / _REFINE
    first = np.clip(place.astype(np.int64) - _STENCIL // 2 + 1, 0, len(coarse) - _STENCIL)
    fine = np.zeros(len(place))
    for node in range(_STENCIL):
        weight = np.ones(len(place))
        for other in set(range(_STENCIL)) - {node}:
            weight *= (place - first - other) / (node - other)
        fine += weight * coarse[first + node]
    return fine
