"""Tests of several differences between means, which allow for their number."""

from itertools import pairwise as consecutive

import numpy as np
import polars as pl

from polars_regstat.distributions.dunnett import dunnett
from polars_regstat.distributions.multiplicity import adjusted
from polars_regstat.distributions.sides import Sides
from polars_regstat.distributions.studentized_range import tukey
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.linear.covariance import Estimates
from polars_regstat.linear.families import Means

_TABLES = 4096  # Dunnett's families at a time: each may need a table of its own
_UNRELATED = 1e-4  # a correlation below this counts as this, so that it has a logarithm


def tested(
    found: Means, means: Ints, differences: Estimates, adjust: str, sides: Sides, level: float
) -> tuple[Floats, Floats]:
    """P-values and critical values of the `differences` between these `means` and others."""
    family = found.families.family[means]
    if adjust == "dunnett":
        return _dunnett(found, means, differences, sides, level)
    if adjust == "tukey":
        largest, t = tukey(found.families.sizes), np.abs(differences.value / differences.error)
        df = differences.df
        return largest.tail(t, family, df), largest.critical(level, family, df)
    return separate(family, differences, sides, level, holm=adjust == "holm")


def separate(
    family: Ints, estimates: Estimates, sides: Sides, level: float, *, holm: bool
) -> tuple[Floats, Floats]:
    """P-values and critical values. Holm's method has no intervals, so those are Bonferroni's."""
    p = sides.p_value(estimates.value / estimates.error, estimates.df)
    if not holm:
        return p, sides.critical(level, estimates.df)
    frame = pl.DataFrame({"family": family, "p": p}, nan_to_null=True)
    stepped = frame.select(adjusted(pl.col("p"), "holm").over("family")).to_series().to_numpy()
    tests, critical = np.bincount(family, ~np.isnan(estimates.error))[family], np.empty(len(p))
    for count in np.unique(tests):
        own = tests == count
        critical[own] = sides.critical(1 - (1 - level) / max(count, 1), estimates.df[own])
    return stepped, critical


def _dunnett(
    found: Means, means: Ints, estimates: Estimates, sides: Sides, level: float
) -> tuple[Floats, Floats]:
    """P-values and critical values of these `means`' differences from their controls."""
    p, critical = np.full((2, len(means)), np.nan)
    known = np.flatnonzero(~np.isnan(estimates.error))
    sizes = np.bincount(found.families.family[means[known]])
    bounds = ragged.offsets_of(sizes[sizes > 0])
    for low, high in consecutive([*range(0, len(bounds) - 1, _TABLES), len(bounds) - 1]):
        at, runs = known[bounds[low] : bounds[high]], bounds[low : high + 1] - bounds[low]
        diff, error, df = (values[at] for values in estimates[:3])
        largest = dunnett(_loadings(found, means[at], error, runs), runs, both=sides.both)
        family = ragged.owners(ragged.sizes_of(runs))
        p[at] = largest.tail(sides.evidence(diff / error), family, df)
        critical[at] = largest.critical(level, family, df)
    return p, critical


def _loadings(found: Means, means: Ints, errors: Floats, bounds: Ints) -> Floats:
    """Numbers whose products are the comparisons' correlations, or nearest to them (Hsu, 1992).

    They are exact in a one-way or balanced design, and for up to three comparisons.
    """
    sizes = ragged.sizes_of(bounds)
    family = ragged.owners(sizes)
    first, second = ragged.pairs(sizes)
    between = found.differences(means[first], means[second]).error
    correlations = (errors[first] ** 2 + errors[second] ** 2 - between**2) / 2
    correlations /= errors[first] * errors[second]
    logs = np.log(np.fmax(np.abs(correlations), _UNRELATED))
    totals = np.bincount(first, logs, len(means)) + np.bincount(second, logs, len(means))
    whole, size = np.bincount(family, totals)[family] / 2, sizes[family]
    return np.exp(np.where(size > 2, (totals - whole / (size - 1)) / (size - 2), totals / 2))
