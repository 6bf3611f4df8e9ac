"""The studentized range, fast enough for every pair in every group.

P(Q > q) averages the tail of the range of k normals over the distribution of s. That tail is
tabulated once per k, which leaves a short one-dimensional sum per value.
"""

from functools import lru_cache

import numpy as np
from scipy import special

from polars_regstat.kernels import comparisons, threads
from polars_regstat.kernels.jit import Floats, Ints

_WIDEST = 52.0  # a range past this has a probability below 1e-290
_COARSE, _REFINE = 1 / 16, 32  # the table is integrated at this spacing, then interpolated finer
_STENCIL = 10  # nodes of that interpolation


def tail(q: Floats, levels: Ints, df: Floats) -> Floats:
    """P(Q > q) for `levels` means and `df` error degrees of freedom."""
    out = np.where(q == np.inf, 0.0, np.nan) + 0 * df
    defined = np.isfinite(q) & (df > 0) & (levels > 1)
    for k in np.unique(levels[defined]).tolist():
        at = np.flatnonzero(defined & (levels == k))
        distinct, which = np.unique(df[at], return_inverse=True)
        whole = _integral(np.zeros(len(distinct)), distinct, k)
        out[at] = np.minimum(_integral(q[at], df[at], k) / whole[which], 1)
    return out


def critical(level: float, levels: Ints, df: Floats) -> Floats:
    """The quantile at `level`, found by bisection once per distinct pair of `levels` and `df`."""
    pairs, which = np.unique(np.nan_to_num(df) + 1j * levels, return_inverse=True)
    k, nu = pairs.imag.astype(np.int64), np.ascontiguousarray(pairs.real)
    low, high = np.full(len(pairs), -30.0), np.full(len(pairs), 30.0)  # log q
    for _ in range(50):
        middle = (low + high) / 2
        above = tail(np.exp(middle), k, nu) > 1 - level
        low, high = np.where(above, middle, low), np.where(above, high, middle)
    quantiles: Floats = np.where((nu > 0) & (k > 1), np.exp(high), np.nan)
    return quantiles[which]


def _integral(q: Floats, df: Floats, levels: int) -> Floats:
    out, table, spacing = np.empty(len(q)), _log_range_tail(levels), _COARSE / _REFINE
    threads.over_range(
        lambda a, b: comparisons.range_tail(q[a:b], df[a:b], levels, table, spacing, out[a:b]),
        len(q),
        cost=50,
    )
    return out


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
