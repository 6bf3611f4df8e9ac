"""A factor's adjusted means, in the families within which they are compared."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.errors import RegstatError, suggest
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import level_labels
from polars_regstat.groups.numbering import number_codes
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.combine import Mixtures
from polars_regstat.linear import projection
from polars_regstat.linear.covariance import Estimates
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import Functions, Inference, infer
from polars_regstat.linear.nesting import Nesting, ReferenceGrid
from polars_regstat.model.formula import source_columns
from polars_regstat.model.terms import Model
from polars_regstat.model.tokens import backticked
from polars_regstat.model.variables import spellings_of
from polars_regstat.options import Errors, Level, Names
from polars_regstat.states import values
from polars_regstat.states.state import observations
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, Values, frame_of, padded


def find_factors(model: Model, names: Names, argument: str) -> list[int]:
    """The positions of factors named as the formula writes them, or by their columns."""
    places: dict[str, int] = {}
    for at, variable in enumerate(model.design_factors):
        for name in (variable.label, variable.text, variable.columns[0]):
            places.setdefault(name, at)
    listed = [names] if isinstance(names, str) else names or []
    for name in listed:
        for at, variable in enumerate(model.design_factors):
            if re.fullmatch(spellings_of(variable), name):
                places.setdefault(name, at)
        if name not in places:
            advice = suggest(name, [variable.label for variable in model.design_factors])
            if name in model.covariates or name in model.product_columns:
                advice = f"it was fitted as a number; write C({name}) in the formula"
            raise RegstatError(
                f"`{argument}` must be a factor of the model, got {name!r}; {advice}"
            )
    return list(dict.fromkeys(places[name] for name in listed))


def _check_slope(model: Model, slope: str, factors: list[int]) -> None:
    numbers = [n for n in model.covariates if all(n != v.columns[0] for v in model.factors)]
    if slope not in numbers:
        advice = suggest(slope, numbers)
        raise RegstatError(
            f"`slope` must be a numeric column of the model, got {slope!r}; {advice}"
        )
    sloping = [term for term in model.terms if slope in source_columns(term.variables)]
    for factor in factors:
        if not any(factor in term.factors for term in sloping):
            name = model.factors[factor].text
            raise RegstatError(
                f"the model gives every level of {name} one slope; add {name}:{backticked(slope)}"
            )


class Families:
    """One family per group, or per group and level of `within`.

    Other factors are averaged with equal weights, and covariates are held at their means. With
    a `slope`, each mean is replaced by its derivative along that covariate.
    """

    def __init__(self, fit: Fitted, factor: Names, within: Names, slope: str | None = None) -> None:
        self.fit, self.slope, model = fit, slope, fit.model
        self.origin = fit.origin * (slope is None)  # per group: what its means are measured from
        self._named = find_factors(model, factor, "factor"), find_factors(model, within, "within")
        if set(self._named[0]) & set(self._named[1]):
            raise RegstatError(
                f"`within` must be another factor than `factor`, which is {factor!r}"
            )
        self._nesting = nesting = Nesting(fit.states)
        self._within = self._with_nests(self._named[1], self._named[0])
        self.factors = self._with_nests(self._named[0], self._within)
        kept = [*self._within, *self.factors]
        # A column that is both a factor and a number takes each level's value, not its mean.
        factors = enumerate(model.design_factors)
        self._dual = [at for at, variable in factors if variable.columns[0] in model.covariates]
        if slope is not None:
            _check_slope(model, slope, self._named[0])
        grid = nesting.grid({*kept, *self._dual}, kept)
        means, examples = number_codes([grid.groups, *grid.positions[kept]])
        order, self._bounds = sort_by_number(means, len(examples))
        weights = grid.weights / np.bincount(means, grid.weights, len(examples))[means]
        self._grid = ReferenceGrid(grid.groups[order], grid.positions[:, order], weights[order])

        # `owners`, `family` and `position` describe each mean, and the others each family.
        self.owners, self._positions = grid.groups[examples], grid.positions[:, examples]
        self.family, firsts = number_codes([self.owners, *self._positions[self._within]])
        self.groups, self.sizes = self.owners[firsts], np.bincount(self.family)
        self.offsets = ragged.offsets_of(self.sizes)
        self.pair_offsets = ragged.offsets_of(self.sizes * (self.sizes - 1) // 2)
        self.position = np.arange(len(self.family)) - self.offsets[self.family]

    def estimated(self, errors: Errors) -> Means:
        inference = infer(self.fit, errors)
        return Means(self, inference, self._functions(inference))

    @cached_property
    def names(self) -> pl.Series:
        """The label of each adjusted mean."""
        return self._labels(self.factors, self._named[0])

    def counts(self) -> Floats:
        """How many observations each mean's level has."""
        states, kept = self.fit.states, [*self._within, *self.factors]
        cells, patterns = np.flatnonzero(states.filled), states.levels.cell_patterns
        positions = np.hstack(
            [self._positions[kept], patterns.codes[kept][:, patterns.numbers[cells]]]
        )
        numbers, examples = number_codes(
            [np.append(self.owners, states.layout.groups[cells]), *positions]
        )
        rows = observations(states.model, states.cells.tallies[cells])
        counts = np.bincount(numbers[len(self.owners) :], rows, len(examples))
        return counts[numbers[: len(self.owners)]].astype(float)

    def levels(self, factor: int) -> tuple[pl.Series, Ints]:
        """A factor's levels in all groups, and the one that each mean has."""
        states = self.fit.states
        codes = states.levels.code(factor, self.owners, self._positions[factor])
        return states.layout.levels[factor], codes

    def find(self, level: Level, argument: str) -> Ints:
        """Each family's mean for a level, given by its value or its name; -1 if it has none."""
        text = level if isinstance(level, str) else level_labels(pl.Series([level]))[0]
        matches = self.names == text
        if len(self.factors) == 1 and self.levels(self.factors[0])[0].dtype.is_float():
            matches = matches | (self.names == level_labels(_as_number(text))[0])
        means = matches.arg_true().to_numpy()
        if self.fit.sample.has_all_groups and len(means) == 0 and len(self.names):
            known = suggest(text, self.names.unique(maintain_order=True).to_list())
            raise RegstatError(f"`{argument}` names {text!r}, which no group has; {known}")
        found = np.full(len(self.sizes), -1)
        found[self.family[means]] = means
        return found

    def table(self, name: str, family: Ints, columns: Values, status: Ints) -> Table:
        """Rows that belong to these families. A group that has none gets one, saying why.

        Each row gets its group's `status`, unless the columns have one.
        """
        groups, more = self.groups[family], {}
        if self._within:
            labels = self._labels(self._within, self._named[1])
            more["within"] = labels.gather(self.offsets[family])
        frame = frame_of(name, {"fit_status": status[groups], **columns, **more})
        return padded(Table(groups, frame), np.minimum(status, Status.rank_deficient))

    def explained(self) -> Bools:
        """Groups whose aliased columns may be only the combinations that nesting rules out."""
        return np.asarray(self._nesting.in_data[self._nesting.in_formula].any(axis=0))

    def _with_nests(self, factors: list[int], others: list[int]) -> list[int]:
        """A level of a nested factor means nothing without those that it lies in."""
        nests = np.flatnonzero(self._nesting.in_formula[factors].any(axis=0)).tolist()
        return [nest for nest in nests if nest not in (*factors, *others)] + factors

    def _labels(self, factors: Sequence[int], named: list[int]) -> pl.Series:
        parts = []
        for factor in factors:
            levels, codes = self.levels(factor)
            part = level_labels(levels).gather(codes)
            if factor not in named:  # a nest is left out where the names within it are distinct
                implied = np.asarray(self._nesting.in_data[named, factor].any(axis=0))
                part = part.set(pl.Series(implied[self.owners]), None)
            parts.append(part.alias(str(factor)))
        if len(parts) == 1:
            return parts[0]
        return pl.select(pl.concat_str(parts, separator=":", ignore_nulls=True)).to_series()

    @quietly
    def _functions(self, inference: Inference) -> Functions:
        fit, model, (groups, positions, weights) = inference.fit, self.fit.model, self._grid
        held = {name: mean[groups] for name, mean in fit.sample.mean_covariates().items()}
        for factor in self._dual:
            numbers = values.as_floats(fit.states.layout.levels[factor])
            codes = fit.states.levels.code(factor, groups, positions[factor])
            held[model.factors[factor].columns[0]] = numbers[codes]
        numeric = [values.evaluate(product, held) for product in model.held_products]
        bounds = self._bounds
        if self.slope is not None:  # the difference of two points on the tangent
            slopes = [values.derivative(own, held, self.slope) for own in model.held_products]
            step = _step(fit, groups, slopes)
            pairs = zip(numeric, slopes, strict=True)
            numeric = [np.column_stack([at + step * rise, at]).ravel() for at, rise in pairs]
            weights = np.column_stack([weights / step, -weights / step]).ravel()
            groups, positions, bounds = groups.repeat(2), positions.repeat(2, axis=1), 2 * bounds
        points = projection.at_levels(fit, np.arange(len(groups)), groups, positions, numeric)
        return inference.of_points(points, bounds, weights)


def _step(fit: Fitted, groups: Ints, slopes: list[Floats]) -> Floats:
    """A step along a tangent that moves some column by about its size, so that no digit is lost."""
    (_, shifts, triangles), offsets = fit.sample.stored.cells, fit.states.layout.offsets
    sizes = np.abs(shifts) + np.abs(triangles).max(axis=1) / triangles[:, :1, 0]
    steps = ragged.maxima(sizes, offsets)[groups, 1:-1].T / np.abs(slopes)
    step = np.where(steps > 0, steps, np.inf).min(axis=0)
    return np.where(np.isfinite(step), step, 1)


def _as_number(text: str) -> pl.Series:
    number = pl.Series([text]).cast(pl.Float64, strict=False)
    return pl.Series([text]) if number.has_nulls() else number


class Means(NamedTuple):
    families: Families
    inference: Inference
    functions: Functions

    def each(self) -> Estimates:
        """The adjusted means, measured from the fit's origin."""
        return self.inference.estimate(self.functions)

    def pairs(self, low: int, high: int) -> tuple[Ints, Ints]:
        """Each mean of the families `low:high`, and each later one of its family."""
        first, second = ragged.pairs(self.families.sizes[low:high])
        return first + self.families.offsets[low], second + self.families.offsets[low]

    def differences(self, first: Ints, second: Ints) -> Estimates:
        """The `second` means less the `first`."""
        members, size = np.column_stack([second, first]).ravel(), len(first)
        return self.mixed(Mixtures(2 * np.arange(size + 1), members, np.tile([1.0, -1.0], size)))

    @quietly
    def mixed(self, mixtures: Mixtures) -> Estimates:
        """Weighted sums of the means, each measured from the fit's origin."""
        found, fit = self.inference.estimate(self.functions, mixtures), self.families.fit
        if fit.quality.exact.any():  # equal means in a perfect fit are 0/0
            groups = self.families.owners[mixtures.members[mixtures.bounds[:-1]]]
            least = (fit.quality.lost.resolution / np.sqrt(fit.sample.weight))[groups]
            least *= ragged.maxima(np.abs(mixtures.weights), mixtures.bounds)
            found.value[fit.quality.exact[groups] & (np.abs(found.value) <= least)] = 0
        return found

    def status(self, status: Ints, groups: Ints, estimates: Floats) -> Ints:
        """Each group's `status`, corrected for what became of its `estimates`."""
        fit = self.families.fit
        lost = ragged.present(groups[np.isnan(estimates)], fit.n_groups)
        whole = (status == Status.rank_deficient) & self.families.explained() & ~lost
        status = np.where(whole, np.where(fit.quality.exact, Status.perfect_fit, Status.ok), status)
        unexplained = lost & (status == Status.ok)  # a transform of a mean
        return also(status, unexplained, Status.invalid_value)
