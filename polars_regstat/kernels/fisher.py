"""Tails of F, and so of t, on few degrees of freedom: a main cost in many small groups."""

import math

import numpy as np

from polars_regstat.kernels.jit import Floats, inlined, kernel

MAX_DF = 64
_LARGEST = 1e7  # of F: past it, a term of the series could underflow before the tail does
_SMALL = 1e-3  # below it, taking the finite sum from 1 would cost more than three digits
# Each term of the series over the one before it, apart from cos²θ.
_RATIOS = np.arange(1.0, 2048.0) / np.arange(2.0, 2049.0)


@kernel
def upper_tail(f: Floats, df1: Floats, df2: Floats, out: Floats) -> None:
    """P(F > f) for whole df up to `MAX_DF`; -1 for others, and NaN for NaN.

    With tan²θ = f · df1 / df2, it starts from the tail on one or two df, and every two more add a
    positive term (Abramowitz and Stegun 26.6.4 to 26.6.8).
    """
    for at in range(len(f)):
        top, bottom = df1[at], df2[at]
        whole = top % 1 == 0 and bottom % 1 == 0
        if not (whole and 0 < top <= MAX_DF and 0 < bottom <= MAX_DF and 0 <= f[at] < _LARGEST):
            out[at] = math.nan if math.isnan(f[at] + top + bottom) else -1.0
            continue
        share = 1 / (bottom + top * f[at])
        cos2, sin2, odd = bottom * share, top * f[at] * share, int(top) & 1
        if odd:
            tail, step = _on_one_df(cos2, sin2, int(bottom))
        else:
            tail = math.sqrt(cos2) ** int(bottom)
            step = tail * sin2 * bottom / 2
        for k in range(2 - odd, int(top), 2):
            tail += step
            step *= sin2 * (bottom + k) / (k + 2)
        out[at] = min(tail, 1.0)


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
