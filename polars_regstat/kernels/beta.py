"""The tail of F, from the incomplete beta function. Those of t and χ² follow from it.

SciPy has these too, but importing it takes longer than all the rest of a first result.
"""

import math

from polars_regstat.kernels.language import helper, inlined

_ENDLESS_DF = 1e30  # stands for infinity, from which no double can tell it
_MAX_TERMS = 1_000_000  # the fraction needs about the root of the smaller df


@inlined
def _stirling_error(z: float) -> float:
    """What log Γ(z) adds to Stirling's formula."""
    if z < 15:
        return math.lgamma(z) - (z - 0.5) * math.log(z) + z - 0.5 * math.log(2 * math.pi)
    s = 1 / (z * z)
    return (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / z


@helper
def scale_of(df1: float, df2: float) -> float:
    """The part of `tail_and_slope` that depends on the df alone."""
    a, b = min(df2, _ENDLESS_DF) / 2, df1 / 2
    errors = _stirling_error(a + b) - _stirling_error(a) - _stirling_error(b)
    return math.sqrt(a * b / (2 * math.pi * (a + b))) * math.exp(errors)


@helper
def tail_and_slope(f: float, df1: float, df2: float, scale: float) -> tuple[float, float]:
    """P(F > f) for a finite f above 0, and how fast it falls with log f.

    The tail is I_x(a, b), and the slope is xᵃ yᵇ / B(a, b) with y = 1 - x. That is taken about its
    peak, as in Loader (2000), so that large df lose no digits.
    """
    a, b = min(df2, _ENDLESS_DF) / 2, df1 / 2
    x, y = a / (a + b * f), f / (a / b + f)
    gap = a * y - b * x
    exponent = a * _log_ratio((a + b) * x, a, -gap) + b * _log_ratio((a + b) * y, b, gap)
    slope = scale * math.exp(exponent)
    if x * (b + 1) < y * (a + 1):
        return slope / _fraction(a, b, x, y), slope
    return 1 - slope / _fraction(b, a, y, x), slope


@inlined
def _log_ratio(top: float, bottom: float, difference: float) -> float:
    near = abs(difference) < bottom / 2
    return math.log1p(difference / bottom) if near else math.log(top / bottom)


@inlined
def _fraction(a: float, b: float, x: float, y: float) -> float:
    """DiDonato and Morris's (1992) continued fraction, which stays accurate where x is near 1."""
    level = a * y - b * x + 1
    value = a * level / (a + 1)
    earlier_top, earlier_bottom, below = 1.0, 0.0, 1 / (a + 1)
    for m in range(1, _MAX_TERMS):
        above, shared = 1 / (a + 2 * m + 1), m * (b - m) * x * below
        numerator = (a + m - 1) * (a + b + m - 1) * x * below * shared
        denominator = m + shared + (a + m) * (level + m * (1 + y)) * above
        # The convergents' recurrence, scaled so that the latest one's bottom is 1.
        inverse = 1 / (denominator + numerator * earlier_bottom)
        following = (denominator * value + numerator * earlier_top) * inverse
        if not abs(following - value) > 4e-16 * following:
            return following
        earlier_top, earlier_bottom = value * inverse, inverse
        value, below = following, above
    return value
