"""Adjusted means of a factor's levels, and Tukey's comparisons between them."""

from string import ascii_letters

import numpy as np
import polars as pl

from polars_regstat.distributions import studentized_range
from polars_regstat.distributions.tails import t_critical
from polars_regstat.errors import RegstatError, suggest
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import level_labels
from polars_regstat.groups.levels import AVERAGE
from polars_regstat.kernels import comparisons
from polars_regstat.kernels.accumulate import COVARIATES, WEIGHT
from polars_regstat.kernels.jit import Bools, Floats, Ints
from polars_regstat.linear import projection
from polars_regstat.model.terms import Model
from polars_regstat.states import memory, values
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.table import Table, Values, frame_of, padded, quietly


def find_factor(model: Model, name: str, argument: str) -> int:
    """The position of a factor named as the formula writes it, or by its column."""
    for at, variable in enumerate(model.factors):
        if name in (variable.label, variable.text, variable.columns[0]):
            return at
    known = suggest(str(name), [variable.label for variable in model.factors])
    numeric = name in model.formula.predictor_columns
    advice = f"it was fitted as a number; write C({name}) in the formula" if numeric else known
    raise RegstatError(f"`{argument}` must be a factor of the model, got {name!r}; {advice}")


class Comparison:
    """Families of means: one per group, or per group and level of `within`.

    Other factors are averaged with equal weights, and covariates are held at their means.
    """

    @quietly
    def __init__(self, fit: Analysis, factor: int, within: int | None) -> None:
        self.fit, self.factor, self.within = fit, factor, within
        counts = fit.states.levels.counts
        per_group = np.ones(fit.n_groups, dtype=np.int64) if within is None else counts[within]
        self.groups, self.slices = ragged.expand(per_group)  # one entry per family
        self.sizes = counts[factor][self.groups]
        self.offsets = ragged.offsets_of(self.sizes)
        self.family, self.position = ragged.expand(self.sizes)  # one entry per mean
        pairs = self.sizes * (self.sizes - 1) // 2
        memory.require_memory(200.0 * pairs.sum(), "the pairs of levels", "take fewer groups")
        self.pair_offsets = ragged.offsets_of(pairs)
        self.first, gap = ragged.expand(self.sizes[self.family] - 1 - self.position)
        self.second = self.first + gap + 1  # `first` and `second` have one entry per pair

        self.diff, self.diff_error = self._estimate(self.second, self.first)
        groups = self.groups[self.family[self.first]]
        if (exact := fit.exact[groups]).any():  # equal means in a perfect fit are 0/0
            least = (fit.resolution / np.sqrt(fit.tallies[:, WEIGHT]))[groups]
            self.diff[exact & (np.abs(self.diff) <= least)] = 0
        self.q = np.sqrt(2) * np.abs(self.diff) / self.diff_error

    def _estimate(self, *means: Ints) -> tuple[Floats, Floats]:
        """A mean, or a difference of two, with its standard error."""
        fit, model, family = self.fit, self.fit.model, self.family[means[0]]
        groups = self.groups[family]
        positions = np.full((len(means), len(model.factors), len(groups)), AVERAGE)
        for side, mean in zip(positions, means, strict=True):
            side[self.factor] = self.position[mean]
            if self.within is not None:
                side[self.within] = self.slices[family]
        averages = {
            name: fit.tallies[:, COVARIATES + at] / fit.n
            for at, name in enumerate(model.covariates)
        }
        numeric = [values.evaluate(product, averages)[groups] for product in model.held_products]
        value, variance = projection.at_levels(
            fit, groups, np.concatenate(list(positions)), numeric, variance=True
        )
        value[np.isinf(value)] = np.nan
        return value, np.sqrt(variance * fit.mse[groups]) + 0 * value

    def _critical(self, level: float) -> Floats:
        df = self.fit.df_error[self.groups]
        return studentized_range.critical(level, self.sizes, df)[self.family[self.first]]

    @quietly
    def means(self, level: float) -> Table:
        fit, groups, every = self.fit, self.groups[self.family], np.arange(len(self.family))
        mean, error = self._estimate(every)
        shown = ~np.isnan(error)
        letters = self._letters(mean, shown, self.q > self._critical(level))
        mean += projection.origin(fit)[groups]
        margin = t_critical(level, fit.df_error)[groups] * error
        columns: Values = {
            "level": self._names(self.factor, groups, self.position),
            "mean": mean,
            "std_error": error,
            "df": fit.df_resid[groups],
            "conf_low": mean - margin,
            "conf_high": mean + margin,
            "letters": letters,
        }
        return self._table("means", self.family, columns)

    @quietly
    def pairwise(self, level: float) -> Table:
        family = self.family[self.first]
        groups = self.groups[family]
        margin = self._critical(level) * self.diff_error / np.sqrt(2)
        p_adj = studentized_range.tail(self.q, self.sizes[family], self.fit.df_error[groups])
        columns: Values = {
            "level": self._names(self.factor, groups, self.position[self.second]),
            "versus": self._names(self.factor, groups, self.position[self.first]),
            "diff": self.diff,
            "conf_low": self.diff - margin,
            "conf_high": self.diff + margin,
            "p_adj": p_adj,
        }
        return self._table("pairwise", family, columns)

    def _names(self, factor: int, groups: Ints, positions: Ints) -> pl.Series:
        states = self.fit.states
        codes = states.levels.code(factor, groups, positions)
        return level_labels(states.layout.levels[factor]).gather(codes)

    def _table(self, name: str, family: Ints, columns: Values) -> Table:
        groups = self.groups[family]
        frame = frame_of(name, {**columns, "fit_status": self.fit.status[groups]})
        if self.within is not None:
            slices = self._names(self.within, groups, self.slices[family])
            frame.insert_column(0, slices.alias("within"))
        return padded(Table(groups, frame), self.fit.status)

    def _letters(self, mean: Floats, shown: Bools, differ: Bools) -> pl.Series:
        """The largest mean gets `a`. Past 52 letters they go round again as `a2`, `b2`, …."""
        order = np.lexsort((-mean, self.family))
        ranked = np.where(shown[order], self.position[order], -1)
        needed, rows, letters = 4 * len(mean), *np.empty((2, 0), dtype=np.int64)
        while needed > len(rows):
            rows, letters = np.empty((2, needed), dtype=np.int64)
            needed = comparisons.cover_with_letters(
                self.offsets, ranked, self.pair_offsets, differ, rows, letters
            )
        rows, letters = rows[:needed], letters[:needed]
        alphabet = [
            ascii_letters[at % 52] + (str(at // 52 + 1) if at >= 52 else "")
            for at in range(letters.max(initial=0) + 1)
        ]
        flat = pl.Series(alphabet).gather(letters[np.argsort(rows, kind="stable")])
        lists = ragged.as_lists(flat, ragged.offsets_of(np.bincount(rows, minlength=len(mean))))
        return lists.list.join("").replace("", None)
