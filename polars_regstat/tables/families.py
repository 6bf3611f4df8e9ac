"""A factor's adjusted means, in the families within which they are compared."""

from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.errors import RegstatError, suggest
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import level_labels
from polars_regstat.groups.levels import AVERAGE
from polars_regstat.kernels.combine import Mixtures
from polars_regstat.kernels.jit import Floats, Ints, quietly
from polars_regstat.linear import projection
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import Estimates, Functions, Inference
from polars_regstat.linear.status import Status, also
from polars_regstat.model.terms import Model
from polars_regstat.options import Errors
from polars_regstat.states import values
from polars_regstat.tables.table import Table, Values, frame_of, padded


def find_factor(model: Model, name: str, argument: str) -> int:
    """The position of a factor named as the formula writes it, or by its column."""
    for at, variable in enumerate(model.design_factors):
        if name in (variable.label, variable.text, variable.columns[0]):
            return at
    known = suggest(str(name), [variable.label for variable in model.design_factors])
    numeric = name in model.formula.predictor_columns
    advice = f"it was fitted as a number; write C({name}) in the formula" if numeric else known
    raise RegstatError(f"`{argument}` must be a factor of the model, got {name!r}; {advice}")


class Pairs(NamedTuple):
    """Each later mean of a family, against each earlier one."""

    first: Ints
    second: Ints
    diff: Floats
    error: Floats


class Families:
    """One family per group, or per group and level of `within`.

    Other factors are averaged with equal weights, and covariates are held at their means.
    """

    def __init__(self, fit: Fitted, factor: str, within: str | None) -> None:
        self.fit, self._factor = fit, find_factor(fit.model, factor, "factor")
        self._within = None if within is None else find_factor(fit.model, within, "within")
        if self._factor == self._within:
            raise RegstatError(f"`within` must be another factor than {factor!r}")
        counts, slices = fit.states.levels.counts, np.ones(fit.n_groups, dtype=np.int64)
        if self._within is not None:
            slices = counts[self._within]
        self.groups, self._slices = ragged.expand(slices)  # one entry per family
        self.sizes = counts[self._factor][self.groups]
        self.offsets = ragged.offsets_of(self.sizes)
        self.pair_offsets = ragged.offsets_of(self.sizes * (self.sizes - 1) // 2)
        self.family, self.position = ragged.expand(self.sizes)  # one entry per mean

    def estimated(self, errors: Errors) -> "Means":
        inference = Inference(self.fit, errors)
        return Means(self, inference, self._functions(inference))

    def names(self, means: Ints) -> pl.Series:
        return self._labels(self._factor, self.groups[self.family[means]], self.position[means])

    def table(self, name: str, family: Ints, columns: Values, status: Ints) -> Table:
        """Rows that belong to these families. A group that has none gets one, saying why."""
        groups, more = self.groups[family], {}
        if self._within is not None:
            more["within"] = self._labels(self._within, groups, self._slices[family])
        frame = frame_of(name, {**columns, **more, "fit_status": status[groups]})
        return padded(Table(groups, frame), np.minimum(status, Status.rank_deficient))

    def _labels(self, factor: int, groups: Ints, positions: Ints) -> pl.Series:
        states = self.fit.states
        codes = states.levels.code(factor, groups, positions)
        return level_labels(states.layout.levels[factor]).gather(codes)

    @quietly
    def _functions(self, inference: Inference) -> Functions:
        fit, model, levels = self.fit, self.fit.model, self.fit.states.levels
        means = np.arange(len(self.family))  # of each point
        groups, weights = self.groups[self.family], np.ones(len(means))
        positions = np.full((len(model.design_factors), len(means)), AVERAGE)
        positions[self._factor] = self.position
        if self._within is not None:
            positions[self._within] = self._slices[self.family]
        # A column that is both a factor and a number takes each level's value, not its mean.
        dual = [at for at, v in enumerate(model.design_factors) if v.columns[0] in model.covariates]
        for factor in set(dual) - {self._factor, self._within}:
            counts = levels.counts[factor][groups]
            owner, position = ragged.expand(counts)
            means, groups, weights = means[owner], groups[owner], (weights / counts)[owner]
            positions = positions[:, owner]
            positions[factor] = position
        held = {name: mean[groups] for name, mean in fit.mean_covariates().items()}
        for factor in dual:
            numbers = values.as_floats(fit.states.layout.levels[factor])
            held[model.factors[factor].columns[0]] = numbers[
                levels.code(factor, groups, positions[factor])
            ]
        numeric = [values.evaluate(product, held) for product in model.held_products]
        points = projection.at_levels(fit, np.arange(len(means)), groups, positions, numeric)
        bounds = ragged.offsets_of(np.bincount(means, minlength=len(self.family)))
        return inference.of_points(points, bounds, weights)


class Means(NamedTuple):
    families: Families
    inference: Inference
    functions: Functions

    def each(self) -> Estimates:
        """Measured from the fit's origin."""
        return self.inference.estimate(self.functions)

    @quietly
    def pairs(self, low: int, high: int) -> Pairs:
        """Of the families `low:high`."""
        families, fit = self.families, self.families.fit
        means = np.arange(families.offsets[low], families.offsets[high])
        owner, gap = ragged.expand(
            families.sizes[families.family[means]] - 1 - families.position[means]
        )
        first = means[owner]
        second, size = first + gap + 1, len(first)
        members = np.column_stack([second, first]).ravel()
        differences = Mixtures(2 * np.arange(size + 1), members, np.tile([1.0, -1.0], size))
        diff, error = self.inference.estimate(self.functions, differences)
        groups = families.groups[families.family[first]]
        if (exact := fit.exact[groups]).any():  # equal means in a perfect fit are 0/0
            diff[exact & (np.abs(diff) <= (fit.resolution / np.sqrt(fit.weight))[groups])] = 0
        return Pairs(first, second, diff, error)

    def status(self, groups: Ints, estimates: Floats) -> Ints:
        """Each group's, once `estimates` in these groups have been made."""
        lost = np.bincount(groups[np.isnan(estimates)], minlength=self.families.fit.n_groups) > 0
        unexplained = lost & (self.inference.status == Status.ok)  # a transform of a mean
        return also(self.inference.status, unexplained, Status.invalid_value)
