"""Tests of normality for all groups at once. Values come sorted by group, within `bounds`."""

import numpy as np
import polars as pl
from numpy.polynomial.polynomial import polyval
from scipy import special

from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.states import ragged
from polars_regstat.tables.distributions import normal_tail

SHAPIRO_MAX = 5000

# Royston's (1992, 1995) polynomials, constant first: for the two outermost weights in 1/√n, then
# for the mean and log standard deviation of the transformed W, in n up to 11 and in log n above.
_LAST = (0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056)
_NEXT_TO_LAST = (0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633)
_SMALL_MEAN = (0.5440, -0.39978, 0.025054, -6.714e-4)
_SMALL_LOG_SD = (1.3822, -0.77857, 0.062767, -0.0020322)
_LARGE_MEAN = (-1.5861, -0.31082, -0.083751, 0.0038915)
_LARGE_LOG_SD = (-0.4803, -0.082676, 0.0030302)


def jarque_bera(centred: Floats, bounds: Ints) -> Floats:
    n, squares = ragged.sizes_of(bounds), centred * centred
    second, third, fourth = (
        ragged.sums(power, bounds) / n for power in (squares, squares * centred, squares * squares)
    )
    statistic: Floats = n * (third**2 / second**3 / 6 + (fourth / second**2 - 3) ** 2 / 24)
    return statistic


def shapiro_wilk(centred: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """W and its p-value; NaN outside 3 to `SHAPIRO_MAX` values."""
    sizes = ragged.sizes_of(bounds)
    n = np.where((sizes >= 3) & (sizes <= SHAPIRO_MAX), sizes, 0)
    if (n != sizes).any():
        centred, bounds = centred[(n > 0).repeat(sizes)], ragged.offsets_of(n)
    ordered = ragged.as_lists(pl.Series(centred), bounds).list.sort().explode().to_numpy()
    distinct, which = np.unique(n, return_inverse=True)
    starts = ragged.offsets_of(distinct)[which] - bounds[:-1]
    weights = _weights(distinct)[np.arange(len(ordered)) + starts.repeat(n)]
    w = ragged.sums(weights * ordered, bounds) ** 2 / ragged.sums(centred * centred, bounds)
    w = np.minimum(w, 1)
    return w, _p_value(w, n)


def _weights(sizes: Ints) -> Floats:
    """The weights of the order statistics, for each size in turn."""
    owner, i = ragged.expand(sizes)
    n, bounds = sizes[owner], ragged.offsets_of(sizes)
    scores = special.ndtri((i + 0.625) / (n + 0.25))
    depth = np.minimum(i, n - 1 - i)
    outer = depth < np.where(n > 5, 2, 1)
    plain = scores / np.sqrt(ragged.sums(scores**2, bounds))[owner]
    ends = np.where(depth == 0, polyval(n**-0.5, _LAST), polyval(n**-0.5, _NEXT_TO_LAST))
    ends = np.sign(scores) * np.where(n == 3, 0.5**0.5, np.abs(plain) + ends) * outer
    scale = (1 - ragged.sums(ends**2, bounds)) / ragged.sums(scores**2 * ~outer, bounds)
    return np.where(outer | (n == 3), ends, scores * np.sqrt(scale)[owner])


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
