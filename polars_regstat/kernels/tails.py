"""Tails of F and of the normal distribution, and quantiles of t."""

import math

import numpy as np

from polars_regstat.kernels import beta
from polars_regstat.kernels.arrays import Floats
from polars_regstat.kernels.language import (
    inlined,
    kernel,
)

_FEW_DF = 64  # up to which a finite sum is quicker than the continued fraction
_LARGEST = 1e7  # of F: past it, a term of the series could underflow before the tail does
_SMALL = 1e-3  # below it, taking the finite sum from 1 would cost more than three digits
# Each term of the series over the one before it, apart from cos²θ.
_RATIOS = np.arange(1.0, 2048.0) / np.arange(2.0, 2049.0)


@kernel
def f_tail(first: int, last: int, f: Floats, df1: Floats, df2: Floats, out: Floats) -> None:
    """P(F > f). It is NaN unless both df are above 0 and f is 0 or more."""
    scale = scaled_top = scaled_bottom = math.nan
    for at in range(first, last):
        top, bottom = df1[at], df2[at]
        if not (top > 0 and bottom > 0 and f[at] >= 0):
            out[at] = math.nan
        elif f[at] == 0 or f[at] == math.inf:
            out[at] = 1.0 if f[at] == 0 else 0.0
        elif _is_few(top) and _is_few(bottom) and f[at] < _LARGEST:
            out[at] = _on_few_df(f[at], top, bottom)
        else:
            if top != scaled_top or bottom != scaled_bottom:
                scale, scaled_top, scaled_bottom = beta.scale_of(top, bottom), top, bottom
            out[at] = beta.tail_and_slope(f[at], top, bottom, scale)[0]


@kernel
def normal_tail(first: int, last: int, z: Floats, out: Floats) -> None:
    for at in range(first, last):
        out[at] = math.erfc(z[at] / math.sqrt(2)) / 2


@kernel
def t_quantile(first: int, last: int, tails: Floats, df: Floats, out: Floats) -> None:
    """The t that has this probability in both `tails` together.

    The logarithm of that probability is concave in log t, so Newton's method converges.
    """
    for at in range(first, last):
        out[at] = math.nan
        if not (df[at] > 0 and 0 < tails[at] < 1):
            continue
        scale, f = beta.scale_of(1.0, df[at]), -1.3 * math.log(tails[at])  # f is t²
        for _ in range(1000):
            tail, slope = beta.tail_and_slope(f, 1.0, df[at], scale)
            step = math.log(tail / tails[at]) * tail / slope if slope > 0 else -1.0
            f *= math.exp(min(step, 2.0))
            if abs(step) < 1e-8 or f == math.inf:  # the next step would be below rounding
                break
        out[at] = math.sqrt(f)


@inlined
def _is_few(df: float) -> bool:
    return df <= _FEW_DF and df == int(df)


@inlined
def _on_few_df(f: float, top: float, bottom: float) -> float:
    """The tail for whole df, which is a main cost in many small groups.

    With tan²θ = f · top / bottom, it starts from the tail on one or two df, and every two more add
    a positive term (Abramowitz and Stegun 26.6.4 to 26.6.8).
    """
    share = 1 / (bottom + top * f)
    cos2, sin2, odd = bottom * share, top * f * share, int(top) & 1
    if odd:
        tail, step = _on_one_df(cos2, sin2, int(bottom))
    else:
        tail = math.sqrt(cos2) ** int(bottom)
        step = tail * sin2 * bottom / 2
    for k in range(2 - odd, int(top), 2):
        tail += step
        step *= sin2 * (bottom + k) / (k + 2)
    return min(tail, 1.0)


@inlined
def _on_one_df(cos2: float, sin2: float, df: int) -> tuple[float, float]:
    """Both tails of t, and what two more df in the numerator add to them.

    The first df // 2 terms of a series in cos²θ give the probability inside (26.7.3 and 26.7.4),
    and the remaining terms give the tails.
    """
    term, inside = math.sqrt(sin2), 0.0
    if df & 1:
        inside = math.atan2(term, math.sqrt(cos2)) * (2 / math.pi)
        term *= math.sqrt(cos2) * (2 / math.pi)
    for k in range(df & 1, df, 2):
        inside += term
        term *= cos2 * _RATIOS[k]
    tails, step = 1 - inside, term * df
    if tails < _SMALL:
        tails = 0.0
        for k in range(df, len(_RATIOS), 2):
            tails += term
            term *= cos2 * _RATIOS[k]
            if term <= 1e-16 * tails:
                break
    return tails, step
