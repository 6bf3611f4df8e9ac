"""NaN stands for an undefined statistic until a table turns it into null."""

import numpy as np

from polars_regstat.kernels.arrays import Bools, Floats


def null_where(undefined: Bools, values: Floats | float) -> Floats:
    """The values, with NaN where they are undefined. The two arguments broadcast."""
    return np.where(undefined, np.nan, values)


def null_with(other: Floats, values: Floats | float) -> Floats:
    """The values, with NaN wherever the `other` statistic is undefined."""
    return np.where(np.isnan(other), np.nan, values)


def positive(divisor: Floats) -> Floats:
    """The divisor where it is above 0, and else NaN, so that the quotient is undefined."""
    return np.where(divisor > 0, divisor, np.nan)
