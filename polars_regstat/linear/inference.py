"""Linear functions of a fit's coefficients: their estimates, covariances and joint tests."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import combine, project, threads
from polars_regstat.kernels.combine import Directions, Mixtures
from polars_regstat.kernels.jit import Bools, Floats, Ints, quietly
from polars_regstat.kernels.project import Points
from polars_regstat.linear import components
from polars_regstat.linear.covariance import covariance
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import by_groups
from polars_regstat.linear.status import Status, also
from polars_regstat.linear.strata import Strata
from polars_regstat.options import Errors
from polars_regstat.states.memory import require_memory


class Estimates(NamedTuple):
    """One entry per function."""

    value: Floats
    error: Floats  # standard error
    df: Floats


class Functions(NamedTuple):
    """Linear functions, each within one group."""

    directions: Directions
    through: list[Floats]  # the same times the middle of each part of the covariance


class Inference:
    """A fit with a covariance of one kind. `status` follows what has proved to be undefined.

    With strata, `fit` is the one without them, and the covariance has a part for each.
    """

    def __init__(self, fit: Fitted, errors: Errors) -> None:
        if fit.unswept is None:
            self.fit, self._parts = fit, [covariance(fit, errors)]
        else:
            strata = Strata(fit)
            self.fit, self._parts = fit.unswept, components.covariances(strata)
            self._sound = strata.known & strata.balanced
        self._covariance = self._parts[-1]
        self.df, self.status = self._covariance.df, self._covariance.status

    @quietly
    def coefficients(self) -> Estimates:
        """One per design column."""
        fit, value = self.fit, self.fit.coefficients()
        lengths = fit.solution.variances
        products = [lengths]
        if self._covariance.middle is not None:
            every = np.arange(len(value))
            products = self._dots(self.of_coefficients(), every, every)
        return self._estimates(ragged.owners(fit.widths), lengths, products, value)

    @quietly
    def covariances(self, left: Ints, right: Ints) -> Floats:
        """Of pairs of design columns. NaN where either has no standard error."""
        functions, error = self.of_coefficients(), self.coefficients().error
        total, groups = 0 * (error[left] + error[right]), functions.directions.groups[left]
        for part, products in zip(self._parts, self._dots(functions, left, right), strict=True):
            total += np.nan_to_num(part.scale)[groups] * products
        return total

    def of_coefficients(self) -> Functions:
        """The coefficients themselves, one per design column."""
        fit = self.fit
        groups, column = ragged.expand(fit.widths)
        starts = fit.space().squares[groups] + column * (fit.widths[groups] + 1)
        return self._functions(Directions(groups, starts, fit.coefficient_basis()))

    def of_combinations(
        self, groups: Ints, columns: Ints, weights: Floats, targets: Floats
    ) -> Functions:
        """In each of `groups`, every row of `weights` times its design `columns`, less its target.

        Aliased columns count as left out of the model, as they do in its coefficients.
        """
        fit, space, basis = self.fit, self.fit.space(), self.fit.coefficient_basis()
        sizes = (fit.widths[groups] + 1).repeat(len(targets))
        (function, place), ends = ragged.expand(sizes), ragged.offsets_of(sizes)
        at, row = np.divmod(function, len(targets))
        first, values = fit.offsets[groups][at], np.zeros(ends[-1])
        corner = space.squares[groups][at] + place
        for own, weight in zip(columns.T, weights.T, strict=True):
            values += weight[row] * basis[corner + (own[at] - first) * sizes[function]]
        kept = np.append(space.pivots, 0)[first + place] > 0
        values[~kept & (place < sizes[function] - 1)] = 0
        values[ends[1:] - 1] += np.tile(targets, len(groups))
        return self._functions(Directions(groups.repeat(len(targets)), ends[:-1], values))

    def of_points(self, points: Points, bounds: Ints, weights: Floats) -> Functions:
        """Weighted sums of the fitted values, less the origin, at each run of points."""
        fit, space, sizes = self.fit, self.fit.space(), ragged.sizes_of(bounds)
        firsts = points.cells[bounds[:-1]]
        groups = points.groups[firsts]
        ends = ragged.offsets_of(fit.widths[groups] + 1)
        require_memory(16.0 * ends[-1], "the means' covariances", "take fewer groups at a time")
        values = np.zeros(ends[-1])
        arguments = points, space, weights, ends[:-1].repeat(sizes), values
        by_groups(fit, project.add_coordinates, len(weights), *arguments)
        values[ends[1:][points.patterns[firsts] < 0] - 1] = np.nan
        return self._functions(Directions(groups, ends[:-1], values))

    @quietly
    def estimate(self, functions: Functions, mixtures: Mixtures | None = None) -> Estimates:
        """Each of the functions or, given `mixtures`, of some weighted sums of them."""
        directions, space = functions.directions, self.fit.space()
        if mixtures is None:
            size = len(directions.groups)
            mixtures = Mixtures(np.arange(size + 1), np.arange(size), np.ones(size))

        def mixed(through: Floats) -> Floats:
            out = np.empty((3, len(mixtures.bounds) - 1))
            threads.over_range(
                lambda a, b: combine.mix(a, b, mixtures, directions, through, space, out),
                out.shape[1],
                2 + space.widest / 4,
            )
            return out

        parts = [mixed(through) for through in functions.through]
        value, lengths, _ = parts[0]
        value[np.isinf(value)] = np.nan
        groups = directions.groups[mixtures.members[mixtures.bounds[:-1]]]
        return self._estimates(groups, lengths, [part[2] for part in parts], value)

    @quietly
    def wald(self, functions: Functions, picks: Ints, tested: Bools) -> tuple[Floats, Floats]:
        """Per group, F and its df for the `tested` functions, given that the other picks are zero.

        `picks` come sorted by group and, within it, with the tested ones last.
        """
        fit, kind, space = self.fit, self._covariance, self.fit.space()
        groups, starts, values = functions.directions
        picked = Directions(groups[picks], starts[picks], values)
        bounds = ragged.offsets_of(np.bincount(picked.groups, minlength=fit.n_groups))
        middle, floor = (
            np.zeros(0) if part is None else part for part in (kind.middle, kind.floor)
        )
        gains = np.empty(len(picks))
        threads.over_segments(
            lambda a, b: combine.wald(a, b, bounds, picked, space, middle, floor, gains),
            bounds,
            space.widest**2 / 4,
        )
        counts = tested & (gains != -1)
        df = ragged.sums(counts.astype(float), bounds)
        statistic = ragged.sums(np.where(counts, gains, 0), bounds)
        if kind.why_not is not None:
            self.status = also(self.status, np.isnan(statistic) & ~fit.exact, kind.why_not)
        return statistic / (kind.scale * df), df

    def _functions(self, directions: Directions) -> Functions:
        space = self.fit.space()

        def through(middle: Floats | None) -> Floats:
            if middle is None:
                return directions.values
            out = np.zeros_like(directions.values)
            threads.over_range(
                lambda a, b: combine.times_middle(a, b, directions, space, middle, out),
                len(directions.groups),
                space.widest**2 / 8,
            )
            return out

        return Functions(directions, [through(part.middle) for part in self._parts])

    def _dots(self, functions: Functions, left: Ints, right: Ints) -> list[Floats]:
        space, directions = self.fit.space(), functions.directions

        def dot(through: Floats) -> Floats:
            out = np.empty(len(left))
            threads.over_range(
                lambda a, b: combine.dot(a, b, left, right, directions, through, space, out),
                len(out),
                1 + space.widest / 4,
            )
            return out

        return [dot(through) for through in functions.through]

    def _estimates(
        self, groups: Ints, lengths: Floats, products: list[Floats], value: Floats
    ) -> Estimates:
        kind = self._covariance
        if len(products) > 1:
            return self._of_strata(groups, lengths, products, value)
        variance = kind.scale[groups]
        variance *= products[0]
        variance[np.isnan(value)] = np.nan
        if kind.floor is not None and kind.why_not is not None:
            lost = (products[0] <= kind.floor[groups] * lengths) & ~np.isnan(variance)
            self._lose(variance, groups, lost & (lengths > 0), kind.why_not)
        return Estimates(value, np.sqrt(variance, out=variance), kind.df[groups])

    def _of_strata(
        self, groups: Ints, lengths: Floats, products: list[Floats], value: Floats
    ) -> Estimates:
        variance, df = components.satterthwaite(self._parts, groups, lengths, products)
        value = np.where(self._sound[groups], value, np.nan)
        known = ~np.isnan(value)
        self._lose(variance, groups, known & np.isnan(variance), Status.no_resid_df)
        self._lose(variance, groups, variance < 0, Status.too_few_clusters)
        return Estimates(value, np.sqrt(variance + 0 * value), np.where(variance >= 0, df, np.nan))

    def _lose(self, variance: Floats, groups: Ints, lost: Bools, why: Status | Ints) -> None:
        variance[lost] = np.nan
        spoilt = ragged.present(groups[lost], self.fit.n_groups)
        self.status = also(self.status, spoilt, why)
