"""Expected mean squares: what each kind of unit adds to the strata's errors, and to estimates."""

from typing import NamedTuple

import numpy as np

from polars_regstat.errors import RegstatError
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.stack import Effects
from polars_regstat.linear.covariance import Estimates, Moments, OneError
from polars_regstat.linear.strata import Strata, in_coordinates, sizes, within_widths
from polars_regstat.nulls import null_where, null_with
from polars_regstat.status import Status, also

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


class StrataErrors(NamedTuple):
    """A covariance with one part for each stratum's error. Its df are Satterthwaite's."""

    middles: list[Floats | None]
    scales: list[Floats]
    dfs: list[Floats]
    status: Ints
    sound: Bools  # per group: whether the strata give its estimates

    @property
    def df(self) -> Floats:
        return self.dfs[-1]

    @quietly
    def estimates(self, moments: Moments) -> Estimates:
        groups = moments.groups
        variance, df = self._satterthwaite(moments)
        value = null_where(~self.sound[groups], moments.value)
        causes = {
            Status.no_resid_df: ~np.isnan(value) & np.isnan(variance),
            Status.too_few_clusters: variance < 0,
        }
        status = self.status
        for cause, lost in causes.items():
            status = also(status, ragged.present(groups[lost], len(status)), cause)
        error = null_with(value, np.sqrt(variance))
        return Estimates(value, error, np.where(variance >= 0, df, np.nan), status)

    def for_joint_tests(self) -> OneError:
        raise RegstatError(
            "with Error(), restrictions joined by ; may have different errors; "
            "give them as a list, or use `anova`"
        )

    def _satterthwaite(self, moments: Moments) -> tuple[Floats, Floats]:
        """Each function's variance, and its df."""
        groups, _, lengths, products = moments
        present = np.abs(products) > _ABSENT * lengths
        terms = np.where(present, np.array(self.scales)[:, groups] * products, 0)
        variance = terms.sum(axis=0)
        shares = np.where(variance == 0, products / lengths, terms / variance)
        df = 1 / np.where(present, shares**2 / np.array(self.dfs)[:, groups], 0).sum(axis=0)
        return variance, df.round(9)  # so that one stratum's df is a whole number


@quietly
def covariance(strata: Strata) -> StrataErrors:
    """The covariance of the coefficients of the fit that leaves the units out."""
    solution = strata.pooled.solution
    inside = within_widths(solution)
    middles: list[Floats | None] = []
    for stratum, share in zip(strata.each, _shares_of_mean(strata), strict=True):
        triangles = in_coordinates(stratum.stack, solution)
        triangles[:, :, 0] = 0  # the first coordinate is the grand mean's
        middle = triangles.mT @ triangles
        middle[:, 0, 0] = share
        middles.append(middle[inside])
    return StrataErrors(
        middles,
        scales=[stratum.error.mse for stratum in strata.each],
        dfs=[stratum.error.df for stratum in strata.each],
        status=strata.status(strata.balanced),
        sound=strata.known & strata.balanced,
    )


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
            gained[at] = np.where(
                stratum.error.df > 0, _in_error(strata, at - 1, own, gained[at]), 0
            )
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


def _in_error(strata: Strata, at: int, own: int, trace: Floats) -> Floats:
    """A stratum's `trace` less its terms' part, for each of its error's df."""
    stratum, units, uneven = strata.each[at], strata.units[own], strata.size_spread > 0
    if at > own or not (uneven & (stratum.error.df < stratum.df)).any():
        return trace / stratum.df
    levels, values, _ = stratum.stack.effects
    of_units = sum(values[:, part[units.examples]] for part in levels) * np.sqrt(units.weights)
    effects = Effects(units.numbers[None].clip(0), np.ascontiguousarray(of_units), False)
    scaled = stratum.stack.less(effects, stratum.stack.solve_input.whole_norms, 0.0)
    taken = (in_coordinates(scaled, stratum.solution) ** 2).sum(axis=(1, 2))
    return np.where(uneven, (trace - taken) / stratum.error.df, trace / stratum.df)
