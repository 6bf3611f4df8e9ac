"""Linear functions of a fit's coefficients: their estimates, covariances and joint tests."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import combine, project, threads
from polars_regstat.kernels.combine import Directions, Mixtures
from polars_regstat.kernels.jit import Bools, Floats, Ints, quietly
from polars_regstat.kernels.project import Points
from polars_regstat.linear.covariance import covariance
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import by_groups
from polars_regstat.linear.status import also
from polars_regstat.options import Errors
from polars_regstat.states.memory import require_memory


class Estimates(NamedTuple):
    """One entry per function."""

    value: Floats
    error: Floats  # standard error


class Functions(NamedTuple):
    """Linear functions, each within one group."""

    directions: Directions
    through: Floats  # the same times the covariance's middle, if it has one


class Inference:
    """A fit with a covariance of one kind. `status` follows what has proved to be undefined."""

    def __init__(self, fit: Fitted, errors: Errors) -> None:
        self.fit, self._covariance = fit, covariance(fit, errors)
        self.df, self.status = self._covariance.df, self._covariance.status

    @quietly
    def coefficients(self) -> Estimates:
        """One per design column."""
        fit, value = self.fit, self.fit.coefficients()
        lengths = products = fit.solution.variances
        if self._covariance.middle is not None:
            every = np.arange(len(value))
            products = self._dot(self.of_coefficients(), every, every)
        return Estimates(value, self._errors(ragged.owners(fit.widths), lengths, products, value))

    @quietly
    def covariances(self, left: Ints, right: Ints) -> Floats:
        """Of pairs of design columns. NaN where either has no standard error."""
        functions, error = self.of_coefficients(), self.coefficients().error
        scale = self._covariance.scale[functions.directions.groups[left]]
        return self._dot(functions, left, right) * scale + 0 * (error[left] + error[right])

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
        out = np.empty((3, len(mixtures.bounds) - 1))
        threads.over_range(
            lambda a, b: combine.mix(a, b, mixtures, *functions, space, out),
            out.shape[1],
            2 + space.widest / 4,
        )
        value, lengths, products = out
        value[np.isinf(value)] = np.nan
        groups = directions.groups[mixtures.members[mixtures.bounds[:-1]]]
        return Estimates(value, self._errors(groups, lengths, products, value))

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
        middle, space = self._covariance.middle, self.fit.space()
        if middle is None:
            return Functions(directions, directions.values)
        through = np.zeros_like(directions.values)
        threads.over_range(
            lambda a, b: combine.times_middle(a, b, directions, space, middle, through),
            len(directions.groups),
            space.widest**2 / 8,
        )
        return Functions(directions, through)

    def _dot(self, functions: Functions, left: Ints, right: Ints) -> Floats:
        out, space = np.empty(len(left)), self.fit.space()
        threads.over_range(
            lambda a, b: combine.dot(a, b, left, right, *functions, space, out),
            len(out),
            1 + space.widest / 4,
        )
        return out

    def _errors(self, groups: Ints, lengths: Floats, products: Floats, value: Floats) -> Floats:
        kind = self._covariance
        variance = kind.scale[groups]
        variance *= products
        variance[np.isnan(value)] = np.nan
        if kind.floor is not None and kind.why_not is not None:
            lost = (products <= kind.floor[groups] * lengths) & ~np.isnan(variance) & (lengths > 0)
            variance[lost] = np.nan
            spoilt = np.bincount(groups[lost], minlength=self.fit.n_groups) > 0
            self.status = also(self.status, spoilt, kind.why_not)
        return np.sqrt(variance, out=variance)
