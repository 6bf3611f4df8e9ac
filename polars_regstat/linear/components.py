"""Expected mean squares in a balanced design: what each kind of unit adds to the errors."""

import numpy as np

from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.satterthwaite import Parts
from polars_regstat.linear.strata import Strata, sizes

_ABSENT = 1e-9  # a coefficient or a share that is only rounding


@quietly
def components(strata: Strata) -> Floats:
    """(strata, groups): the variances that give each error its mean square. Some may be < 0."""
    expected = _expected(strata)[1:]
    variances = np.zeros(expected.shape[1:])
    for at, stratum in reversed(list(enumerate(strata.each))):
        finer = np.where(expected[at] != 0, expected[at] * variances, 0).sum(axis=0)
        variances[at] = np.where(stratum.df == 0, 0, (stratum.error.mse - finer) / expected[at, at])
    return variances


@quietly
def parts(strata: Strata) -> Parts:
    """The covariance of the fit that leaves the units out, with a part for each stratum's error."""
    basis, errors = strata.pooled.solution.coordinate_basis(), [s.error for s in strata.each]
    basis[:, :, 0] = 0  # the first coordinate is the grand mean's
    triangles = np.array([stratum.stack.triangles for stratum in strata.each]) @ basis
    matrices = triangles.mT @ triangles
    matrices[:, :, 0, 0] = _shares_of_mean(strata)
    own = np.eye(len(errors), dtype=bool)[:, :, None]
    uncertainty = np.where(own, 1 / np.array([error.df for error in errors]), 0)
    return Parts(matrices, np.array([error.mse for error in errors]), uncertainty)


def _shares_of_mean(strata: Strata) -> Floats:
    """The weights with which the errors add up to the grand mean's variance, times its weight.

    Units whose stratum is all taken up by terms are fixed, and add nothing.
    """
    expected = _expected(strata)
    shares = np.zeros(expected.shape[1:])
    for at, stratum in enumerate(strata.each):
        left = expected[0, at] - (shares[:at] * expected[1 : at + 1, at]).sum(axis=0)
        random = (stratum.error.df > 0) | (at == strata.bottom)
        shares[at] = np.where(random, left / expected[at + 1, at], 0)
    return shares


def _expected(strata: Strata) -> Floats:
    """(1 + strata, strata, groups): each variance's coefficient in each mean square.

    The first mean square is the grand mean's.
    """
    count, fit = len(strata.each), strata.fit
    expected = np.ones((count + 1, count, fit.n_groups))
    for own, units in enumerate(strata.units):
        traces = [units.total(units.weights**2) / fit.sample.weight]
        traces += [_trace(strata, at, own) for at in range(own)]
        traces += [fit.sample.weight] * (count - own)
        gained = np.diff(traces, axis=0, prepend=0)
        for at, stratum in enumerate(strata.each, start=1):
            gained[at] = np.where(stratum.error.df > 0, gained[at] / stratum.df, 0)
        gained[own + 1] = np.where(strata.each[own].error.df > 0, gained[own + 1], 1)
        gained[np.abs(gained) < _ABSENT * fit.sample.weight / units.counts] = 0
        # Units of one row are the residual under another name.
        expected[: own + 2, own] = np.where(units.counts == fit.sample.n, 1, gained[: own + 2])
        expected[own + 2 :, own] = 0
    return expected


def _trace(strata: Strata, at: int, own: int) -> Floats:
    """tr(Z'PZ), where P projects on the units up to `at`, and Z marks those of `own`."""
    coarse, fine = strata.units[at], strata.units[own]
    nested = fine.total(fine.weights**2 / sizes(coarse, fine))
    if strata.nested.all():
        return nested
    joint = strata.unit_terms.crossing([*strata.units[: at + 1], fine]).rank
    shared = strata.ranks[at + 1] + fine.counts - joint
    return np.where(strata.nested, nested, shared * strata.fit.sample.weight / fine.counts)
