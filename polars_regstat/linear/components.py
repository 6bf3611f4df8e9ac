"""Expected mean squares: what each kind of unit adds to the strata's errors, and to estimates."""

import numpy as np

from polars_regstat.kernels.jit import Floats, Ints, quietly
from polars_regstat.kernels.stack import Effects
from polars_regstat.linear.covariance import Covariance
from polars_regstat.linear.strata import Strata, in_coordinates, sizes, within_widths

_ABSENT = 1e-9  # a coefficient or a share that is only rounding


@quietly
def components(strata: Strata) -> Floats:
    """(strata, groups): the variances that give each error its mean square. Some may be < 0."""
    expected = _expected(strata)[1:]
    variances = np.zeros(expected.shape[1:])
    for at, stratum in reversed(list(enumerate(strata.each))):
        finer = np.where(expected[at] != 0, expected[at] * variances, 0).sum(axis=0)
        variances[at] = np.where(stratum.df == 0, 0, (stratum.mse - finer) / expected[at, at])
    return variances


@quietly
def covariances(strata: Strata) -> list[Covariance]:
    """Of the coefficients of the fit without strata: one part for each stratum's error."""
    solution, status = strata.unswept.with_basis(), strata.status(strata.balanced)
    parts, inside = [], within_widths(solution)
    for stratum, share in zip(strata.each, _shares_of_mean(strata), strict=True):
        factors = in_coordinates(stratum.stack, solution)
        factors[:, :, 0] = 0  # the first coordinate is the grand mean's
        middle = factors.mT @ factors
        middle[:, 0, 0] = share
        parts.append(Covariance(stratum.mse, stratum.df_resid, status, middle[inside]))
    return parts


def satterthwaite(
    parts: list[Covariance], groups: Ints, lengths: Floats, products: list[Floats]
) -> tuple[Floats, Floats]:
    """The variances of functions that have these `products` with the parts, and their df."""
    present = np.abs(products) > _ABSENT * lengths
    scales, dfs = np.array([(part.scale, part.df) for part in parts])[:, :, groups].swapaxes(0, 1)
    terms = np.where(present, scales * products, 0)
    variance = terms.sum(axis=0)
    shares = np.where(variance == 0, products / lengths, terms / variance)
    df = 1 / np.where(present, shares**2 / dfs, 0).sum(axis=0)
    return variance, df.round(9)  # so that one stratum's df is a whole number


def _shares_of_mean(strata: Strata) -> Floats:
    """The weights with which the errors add up to the grand mean's variance, times its weight.

    Units whose stratum is all taken up by terms are fixed, and add nothing.
    """
    expected = _expected(strata)
    shares = np.zeros(expected.shape[1:])
    for at, stratum in enumerate(strata.each):
        left = expected[0, at] - (shares[:at] * expected[1 : at + 1, at]).sum(axis=0)
        random = (stratum.df_resid > 0) | (at == strata.bottom)
        shares[at] = np.where(random, left / expected[at + 1, at], 0)
    return shares


def _expected(strata: Strata) -> Floats:
    """(1 + strata, strata, groups): each variance's coefficient in each mean square.

    The first mean square is the grand mean's.
    """
    count, fit = len(strata.each), strata.fit
    expected = np.ones((count + 1, count, fit.n_groups))
    for own, units in enumerate(strata.units):
        traces = [units.total(units.weights**2) / fit.weight]
        traces += [_trace(strata, at, own) for at in range(own)]
        traces += [fit.weight] * (count - own)
        gained = np.diff(traces, axis=0, prepend=0)
        for at, stratum in enumerate(strata.each, start=1):
            gained[at] = np.where(
                stratum.df_resid > 0, _in_error(strata, at - 1, own, gained[at]), 0
            )
        gained[own + 1] = np.where(strata.each[own].df_resid > 0, gained[own + 1], 1)
        gained[np.abs(gained) < _ABSENT * fit.weight / units.counts] = 0
        # Units of one row are the residual under another name.
        expected[: own + 2, own] = np.where(units.counts == fit.n, 1, gained[: own + 2])
        expected[own + 2 :, own] = 0
    return expected


def _trace(strata: Strata, at: int, own: int) -> Floats:
    """tr(Z'PZ), where P projects on the units up to `at`, and Z marks those of `own`."""
    coarse, fine, swept = strata.units[at], strata.units[own], strata.swept
    nested = fine.total(fine.weights**2 / sizes(coarse, fine))
    if strata.nested.all():
        return nested
    joint = swept.crossing([*strata.units[: at + 1], fine]).rank
    shared = strata.ranks[at + 1] + fine.counts - joint
    return np.where(strata.nested, nested, shared * strata.fit.weight / fine.counts)


def _in_error(strata: Strata, at: int, own: int, trace: Floats) -> Floats:
    """A stratum's `trace` less its terms' part, for each of its error's df."""
    stratum, units, uneven = strata.each[at], strata.units[own], strata.size_spread > 0
    if at > own or not (uneven & (stratum.df_resid < stratum.df)).any():
        return trace / stratum.df
    levels, values, _ = stratum.stack.effects
    of_units = sum(values[:, part[units.examples]] for part in levels) * np.sqrt(units.weights)
    effects = Effects(units.numbers[None].clip(0), np.ascontiguousarray(of_units), False)
    scaled = stratum.stack.less(effects, stratum.stack.stacked.swept, 0.0)
    taken = (in_coordinates(scaled, stratum.solution) ** 2).sum(axis=(1, 2))
    return np.where(uneven, (trace - taken) / stratum.df_resid, trace / stratum.df)
