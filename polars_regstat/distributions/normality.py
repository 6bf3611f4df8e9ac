"""Tests of normality for all groups at once. Values come sorted by group, within `bounds`."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.polynomial import polyval

from polars_regstat.distributions.tails import normal_tail
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Floats, Ints

SHAPIRO_MAX = 5000

# Royston's (1992, 1995) polynomials, constant first: for the two outermost weights in 1/√n, then
# for the mean and log standard deviation of the transformed W, in n up to 11 and in log n above.
_LAST = (0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056)
_NEXT_TO_LAST = (0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633)
_SMALL_MEAN = (0.5440, -0.39978, 0.025054, -6.714e-4)
_SMALL_LOG_SD = (1.3822, -0.77857, 0.062767, -0.0020322)
_LARGE_MEAN = (-1.5861, -0.31082, -0.083751, 0.0038915)
_LARGE_LOG_SD = (-0.4803, -0.082676, 0.0030302)


def shapiro_wilk(centred: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """W and its p-value; NaN outside 3 to `SHAPIRO_MAX` values. Groups of one size go together."""
    sizes = ragged.sizes_of(bounds)
    w, order = np.full(len(sizes), np.nan), np.argsort(sizes)
    distinct, starts = np.unique(sizes[order], return_index=True)
    for n, groups in zip(distinct.tolist(), np.split(order, starts[1:]), strict=False):
        if 3 <= n <= SHAPIRO_MAX:
            values = sliding_window_view(centred, n)[bounds[groups]]
            values.sort(axis=1)
            explained = np.einsum("gi,i->g", values, _weights(n)) ** 2
            w[groups] = np.minimum(explained / np.einsum("gi,gi->g", values, values), 1)
    return w, _p_value(w, sizes)


@lru_cache(maxsize=1024)
def _weights(n: int) -> Floats:
    """The weights of the order statistics."""
    shares = (np.arange(n // 2) + 0.625) / (n + 0.25)
    lower = np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
    scores: Floats = np.concatenate([lower, np.zeros(n % 2), -lower[::-1]])
    if n == 3:
        return scores / np.sqrt(scores @ scores)
    corrections = (_NEXT_TO_LAST, _LAST) if n > 5 else (_LAST,)
    outer = len(corrections)
    ends = scores[-outer:] / np.sqrt(scores @ scores) + [polyval(n**-0.5, c) for c in corrections]
    inner = scores[outer:-outer]
    inner = inner * np.sqrt((1 - 2 * ends @ ends) / (inner @ inner))
    return np.concatenate([-ends[::-1], inner, ends])


def _p_value(w: Floats, n: Ints) -> Floats:
    gap = np.log1p(-w)
    small = -np.log(np.maximum(0.459 * n - 2.273 - gap, 0))
    z = np.where(
        n <= 11,
        (small - polyval(n, _SMALL_MEAN)) / np.exp(polyval(n, _SMALL_LOG_SD)),
        (gap - polyval(np.log(n), _LARGE_MEAN)) / np.exp(polyval(np.log(n), _LARGE_LOG_SD)),
    )
    exact = np.clip(6 / np.pi * np.arcsin(np.sqrt(w)) - 2, 0, 1)
    return np.where(n == 3, exact, normal_tail(z))
