"""The largest of a family's |t| statistics, fast enough for every pair in every group.

Its tail averages that of the largest |Z| over the distribution of s. With the latter in a table,
that leaves a short sum for each value.
"""

from typing import NamedTuple

import numpy as np

from polars_regstat.distributions.tails import number_dfs, t_critical
from polars_regstat.groups.numbering import Numbering, number_jointly
from polars_regstat.kernels import comparisons, threads
from polars_regstat.kernels.arrays import Floats, Ints, quietly
from polars_regstat.kernels.comparisons import Tails

_SOLVED = 1e-12  # a relative error in a quantile's tail probability
_MAX_STEPS = 100


class Largest(NamedTuple):
    tails: Tails
    picks: Ints  # each family's table

    def tail(self, t: Floats, families: Ints, df: Floats) -> Floats:
        """P(largest > t). For both sides, give the size of t."""
        out = np.where(np.isinf(t) & ~np.isnan(df), 1.0 * (t < 0), np.nan)
        at = np.flatnonzero(np.isfinite(t) & (df > 0))
        picks, df = self.picks[families[at]], df[at]
        which, examples = self._numbered(picks, df)
        whole = self._whole(picks[examples], df[examples])
        out[at] = np.minimum(self._integral(t[at], picks, df) / whole[which], 1)
        return out

    def critical(self, level: float, families: Ints, df: Floats) -> Floats:
        """The quantile at `level`, found once for each distinct table and df."""
        picks = self.picks[families]
        which, examples = self._numbered(picks, df)
        quantiles, known = np.full(len(examples), np.nan), df[examples] > 0
        quantiles[known] = self._solved(level, picks[examples[known]], df[examples[known]])
        return quantiles[which]

    @quietly
    def _solved(self, level: float, picks: Ints, df: Floats) -> Floats:
        """Find quantiles by the Illinois rule. They lie between a single t's and Bonferroni's."""
        target = (1 - level) * self._whole(picks, df)

        def excess(log_t: Floats, at: Ints) -> Floats:
            return np.log(self._integral(np.exp(log_t), picks[at], df[at]) / target[at])

        pairs, at = int(self.tails.levels.max(initial=2)) ** 2, np.arange(len(df))
        old = np.log(t_critical(2 * level - 1 if self.tails.start else level, df)) - 0.01
        new = np.log(t_critical(1 - max((1 - level) / pairs, 1e-16), df)) + 0.01
        before, after = excess(old, at), excess(new, at)
        for _ in range(_MAX_STEPS):
            if not (at := at[np.abs(after[at]) > _SOLVED]).size:
                break
            tried = new[at] - after[at] * (new[at] - old[at]) / (after[at] - before[at])
            found = excess(tried, at)
            crossed = found * after[at] < 0
            old[at] = np.where(crossed, new[at], old[at])
            before[at] = np.where(crossed, after[at], before[at] / 2)
            new[at], after[at] = tried, found
        return np.exp(new)

    def _whole(self, picks: Ints, df: Floats) -> Floats:
        """What the integral is for a probability of 1."""
        zero = round(-self.tails.start / self.tails.spacing)
        at_zero: Floats = np.exp(self.tails.logs[:, zero : zero + 1][picks].ravel())
        return self._integral(np.zeros(len(df)), picks, df) / at_zero

    def _numbered(self, picks: Ints, df: Floats) -> Numbering:
        numbers, examples = number_dfs(df)
        return number_jointly([(picks, len(self.tails.levels)), (numbers, len(examples))])

    def _integral(self, t: Floats, picks: Ints, df: Floats) -> Floats:
        out = np.empty(len(t))

        def run(low: int, high: int) -> None:
            own = slice(low, high)
            comparisons.studentized_tail(t[own], df[own], picks[own], self.tails, out[own])

        threads.over_range(run, len(t), cost=50)
        return out
