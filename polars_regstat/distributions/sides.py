"""Tests and intervals for either side of an estimate, or for both."""

from typing import NamedTuple

import numpy as np

from polars_regstat.distributions.tails import t_critical, t_tails
from polars_regstat.kernels.arrays import Floats
from polars_regstat.nulls import null_with


class Sides(NamedTuple):
    """An `alternative` hypothesis."""

    alternative: str

    @property
    def both(self) -> bool:
        return self.alternative == "two-sided"

    def evidence(self, t: Floats) -> Floats:
        """The statistic, turned so that large values favour the alternative."""
        return np.abs(t) if self.both else -t if self.alternative == "less" else t

    def p_value(self, t: Floats, df: Floats) -> Floats:
        tails = t_tails(t, df)
        return tails if self.both else np.where(self.evidence(t) > 0, tails / 2, 1 - tails / 2)

    def critical(self, level: float, df: Floats) -> Floats:
        return t_critical(level if self.both else 2 * level - 1, df)

    def interval(self, estimate: Floats, margin: Floats) -> dict[str, Floats]:
        """A one-sided interval has no end on the side of the alternative."""
        low, high = estimate - margin, estimate + margin
        return {
            "conf_low": null_with(low, -np.inf) if self.alternative == "less" else low,
            "conf_high": null_with(high, np.inf) if self.alternative == "greater" else high,
        }
