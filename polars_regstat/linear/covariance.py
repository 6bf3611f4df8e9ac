"""The covariance of a fit's coefficients, in the orthonormal coordinates of its design.

There the classical covariance is σ² times the identity. Any other is made of one or more small
matrices for each group, each of which stands in the middle of a function's two directions.
"""

from typing import NamedTuple, Protocol

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.status import also


class Estimates(NamedTuple):
    """Linear functions of the coefficients. The first three have one value for each function."""

    value: Floats
    error: Floats  # the standard error
    df: Floats
    status: Ints  # per group, with the cause of any error that is missing


class JointTest(NamedTuple):
    """One value for each group."""

    f: Floats
    df: Floats
    df_error: Floats
    status: Ints


class Moments(NamedTuple):
    """What a covariance needs to know of each function."""

    groups: Ints
    value: Floats
    length: Floats  # the squared length of its direction
    products: list[Floats]  # its direction times each of the middles, times its direction again


class Covariance(Protocol):
    @property
    def middles(self) -> list[Floats | None]:
        """Each part's matrices, group after group. None stands for the identity."""

    @property
    def scales(self) -> list[Floats]:
        """What each part is multiplied by, in each group."""

    @property
    def df(self) -> Floats:
        """The df of the error, per group."""

    @property
    def status(self) -> Ints:
        """Each group's status before any estimate is made."""

    def estimates(self, moments: Moments) -> Estimates:
        """The functions with their standard errors and df."""


class OneError(NamedTuple):
    """A covariance of one part: `scale` times the identity or, if it is robust, times `middle`."""

    scale: Floats  # per group; NaN where there is no covariance
    df: Floats
    status: Ints
    middle: Floats | None = None
    floor: Floats | None = None  # per group: what a robust variance must exceed, per unit length
    why_not: Ints | None = None  # per group: the status if a variance does not exceed it

    @property
    def middles(self) -> list[Floats | None]:
        return [self.middle]

    @property
    def scales(self) -> list[Floats]:
        return [self.scale]

    def estimates(self, moments: Moments) -> Estimates:
        groups, value, length, (product,) = moments
        variance, status = self.scale[groups], self.status
        variance *= product
        variance[np.isnan(value)] = np.nan
        if self.floor is not None and self.why_not is not None:
            lost = (product <= self.floor[groups] * length) & (length > 0) & ~np.isnan(variance)
            variance[lost] = np.nan
            status = also(status, ragged.present(groups[lost], len(status)), self.why_not)
        return Estimates(value, np.sqrt(variance, out=variance), self.df[groups], status)
