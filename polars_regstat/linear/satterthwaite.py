"""A covariance that adds up several estimated variances, and its df by Satterthwaite's method."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.linear.covariance import Estimates, JointTest, Moments
from polars_regstat.nulls import null_where, null_with
from polars_regstat.status import Status, also

_ABSENT = 1e-9  # a part's share of a function that is only rounding


class Parts(NamedTuple):
    """The covariance is the sum of each part's scale times its matrix."""

    matrices: Floats  # (parts, groups, widest, widest), in orthonormal coordinates
    scales: Floats  # (parts, groups); NaN where one cannot be estimated
    # (parts, parts, groups): half the covariance of the scales' logarithms. For a mean square
    # that is 1 / df.
    uncertainty: Floats

    def where(self, chosen: Bools, other: Parts) -> Parts:
        """These parts in the `chosen` groups, and the `other` ones elsewhere."""
        return Parts(
            np.where(chosen[:, None, None], self.matrices, other.matrices),
            np.where(chosen, self.scales, other.scales),
            np.where(chosen, self.uncertainty, other.uncertainty),
        )


class SeveralErrors(NamedTuple):
    middles: list[Floats | None]
    scales: list[Floats]
    uncertainty: Floats
    status: Ints
    sound: Bools  # per group: whether it has estimates

    @classmethod
    def of(cls, parts: Parts, inside: Bools, status: Ints, sound: Bools) -> SeveralErrors:
        """`inside` marks each group's own square in the parts' matrices."""
        middles: list[Floats | None] = [matrix[inside] for matrix in parts.matrices]
        return cls(middles, list(parts.scales), parts.uncertainty, status, sound)

    @property
    def df(self) -> Floats:
        """There is no one df: each estimate and test has its own."""
        return np.full(len(self.status), np.nan)

    @quietly
    def estimates(self, moments: Moments) -> Estimates:
        groups = moments.groups
        variance, df = self._variances(groups, moments.length, np.array(moments.products))
        value = null_where(~self.sound[groups], moments.value)
        causes = {
            Status.no_resid_df: ~np.isnan(value) & np.isnan(variance),
            Status.too_few_clusters: variance < 0,
        }
        status = self.status
        for cause, lost in causes.items():
            status = also(status, ragged.present(groups[lost], len(status)), cause)
        error = null_with(value, np.sqrt(variance))
        return Estimates(value, error, null_with(error, df), status)

    @quietly
    def joint_test(
        self, values: Floats, lengths: Floats, products: Floats, counted: Bools
    ) -> JointTest:
        """Wald's F, with the df of Fai and Cornelius (1996), as in lmerTest.

        Arrays are (groups, functions), and `products` is (parts, groups, functions, functions).
        The `counted` functions are independent, and the products of all others are 0.
        """
        size, df = counted.shape[1], counted.sum(axis=1).astype(float)
        diagonals = np.einsum("kgii->kgi", products)
        present = (np.abs(diagonals) > _ABSENT * lengths).any(axis=2)
        covariance = np.einsum("kg,kgij->gij", np.where(present, self.scales, 0), products)
        errors = np.sqrt(np.where(counted, np.einsum("gii->gi", covariance), 1))
        known = self.sound & (df > 0) & (errors > 0).all(axis=1) & np.isfinite(errors).all(axis=1)
        covariance[~known], errors[~known] = 0, 1
        spare = np.eye(size) * ~counted[:, None]

        spreads, axes = np.linalg.eigh(covariance / errors[:, None] / errors[:, :, None] + spare)
        along = np.einsum("gi,gij->gj", np.where(counted, values, 0) / errors, axes)
        f = null_where(~known | (spreads <= 0).any(axis=1), (along**2 / spreads).sum(axis=1) / df)

        # Each principal axis of the covariance gets its own df. The spare axes sort first.
        largest = np.where(counted, errors, 0).max(axis=1, initial=0) ** 2
        axes = np.linalg.eigh(covariance - spare * largest[:, None, None])[1]
        on_axes = (axes * (products @ axes)).sum(axis=2).reshape(len(products), -1)
        axis_lengths = np.einsum("gi,gij->gj", lengths, axes**2).ravel()
        each = self._variances(np.arange(len(df)).repeat(size), axis_lengths, on_axes)[1]
        each = np.where(np.arange(size) >= size - df[:, None], each.reshape(counted.shape), np.inf)
        unestimated = (present & np.isnan(self.scales)).any(axis=0)
        status = also(self.status, self.sound & unestimated, Status.no_resid_df)
        return JointTest(f, df, null_with(f, _pooled_df(each, df)), status)

    def _variances(self, groups: Ints, lengths: Floats, products: Floats) -> tuple[Floats, Floats]:
        """Each function's variance, and its df."""
        present = np.abs(products) > _ABSENT * lengths
        terms = np.where(present, np.array(self.scales)[:, groups] * products, 0)
        variance = terms.sum(axis=0)
        shares = np.where(variance == 0, products / lengths, terms / variance)
        inverse = np.zeros(len(groups))
        for own, share in enumerate(shares):
            both = share * shares * self.uncertainty[own][:, groups]
            inverse += np.where(present[own] & present, both, 0).sum(axis=0)
        return variance, (1 / inverse).round(9)  # so that one stratum's df is a whole number


def _pooled_df(each: Floats, count: Floats) -> Floats:
    """The df of an F that has the mean of the axes' t², or 2 if one of those has no mean."""
    least = each.min(axis=1, initial=np.inf)
    most = np.where(np.isinf(each), 0, each).max(axis=1, initial=0)
    matched = np.where(least > 2, 2 + count / (1 / (each - 2)).sum(axis=1), 2)
    return np.where(most - least < 1e-8, least, matched)
