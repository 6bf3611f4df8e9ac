"""Student's t tails for few degrees of freedom, where many small groups make them the main cost."""

import math

import numpy as np

from polars_regstat.kernels.jit import Floats, kernel

MAX_DF = 64
_SMALL = 1e-3  # below it, taking the finite sum from 1 would cost more than three digits
# Each term of the series over the one before it, apart from cos²θ.
_RATIOS = np.arange(1.0, 2048.0) / np.arange(2.0, 2049.0)


@kernel
def two_tails(t: Floats, df: Floats, out: Floats) -> None:
    """P(|T| > |t|) for whole df up to `MAX_DF`; -1 for others, and NaN for NaN.

    With tan θ = t/√df, the first df // 2 terms of a series in cos²θ give the probability inside
    (Abramowitz and Stegun 26.7.3 and 26.7.4), and the remaining terms give the tails.
    """
    for at in range(len(t)):
        if not (df[at] <= MAX_DF and df[at] % 1 == 0 and abs(t[at]) < 1e150):
            out[at] = math.nan if math.isnan(t[at] + df[at]) else -1.0
            continue
        odd, share = int(df[at]) & 1, 1 / (df[at] + t[at] * t[at])
        cos2, term, inside = df[at] * share, abs(t[at]) * math.sqrt(share), 0.0
        if odd:
            term *= math.sqrt(cos2) * (2 / math.pi)
            inside = math.atan(abs(t[at]) / math.sqrt(df[at])) * (2 / math.pi)
        for k in range(odd, int(df[at]), 2):
            inside += term
            term *= cos2 * _RATIOS[k]
        tails = 1 - inside
        if tails < _SMALL:
            tails = 0.0
            for k in range(int(df[at]), len(_RATIOS), 2):
                tails += term
                term *= cos2 * _RATIOS[k]
                if term <= 1e-16 * tails:
                    break
        out[at] = tails
