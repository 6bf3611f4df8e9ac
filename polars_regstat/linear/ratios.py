"""Estimates on the reader's scale: the ratio of two of them, and transforms undone."""

import numpy as np

from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.covariance import Estimates
from polars_regstat.model.scales import Scale
from polars_regstat.nulls import null_where


@quietly
def fieller(
    top: Estimates, bottom: Estimates, of_difference: Floats, critical: Floats
) -> tuple[Floats, Floats, Floats]:
    """The ratio and Fieller's limits, given the standard error of the two estimates' difference.

    All are NaN where the bottom is not clearly away from 0, since no interval then holds the ratio.
    """
    # The excess over 1 is the difference over the bottom. Its terms do not cancel near 1.
    excess = (top.value - bottom.value) / bottom.value
    own, theirs = (bottom.error / bottom.value) ** 2, (of_difference / bottom.value) ** 2
    shared = ((top.error / bottom.value) ** 2 - own - theirs) / 2
    firmness = 1 - critical**2 * own
    spread = theirs - 2 * excess * shared + excess**2 * own
    spread -= critical**2 * (own * theirs - shared**2)
    centre, margin = excess - critical**2 * shared, critical * np.sqrt(np.maximum(spread, 0))
    values = (excess, (centre - margin) / firmness, (centre + margin) / firmness)
    ratio, low, high = (null_where(~(firmness > 0), 1 + value) for value in values)
    return ratio, low, high


@quietly
def measured(scale: Scale | None, values: Floats) -> Floats:
    """Values of a transformed variable, on the scale of the measurement."""
    if scale is None:
        return values
    inner = np.maximum(values, 0) ** 2 if scale.base is None else scale.base**values
    return inner - scale.added


@quietly
def stretch(scale: Scale | None, values: Floats) -> Floats:
    """The slope of `measured` at these values."""
    if scale is None:
        return np.ones_like(values)
    slopes: Floats = 2 * values if scale.base is None else np.log(scale.base) * scale.base**values
    return slopes
