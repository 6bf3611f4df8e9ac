"""Linear functions of a fit's coefficients: their estimates, covariances and joint tests."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import combine, project, threads
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.combine import Directions, Mixtures
from polars_regstat.kernels.project import Points
from polars_regstat.linear.covariance import Covariance, Estimates, JointTest, Moments, OneError
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import by_groups
from polars_regstat.linear.robust import robust_covariance
from polars_regstat.linear.satterthwaite import SeveralErrors
from polars_regstat.nulls import null_with
from polars_regstat.options import Errors
from polars_regstat.states.memory import require_memory
from polars_regstat.status import also


class Functions(NamedTuple):
    """Linear functions of the coefficients, each within one group."""

    directions: Directions
    through: list[Floats]  # the directions times the middle of each part of the covariance


def infer(fit: Fitted, errors: Errors) -> Inference:
    """Robust errors read the rows again."""
    covariance = fit.covariance() if errors.classical else robust_covariance(fit, errors)
    return Inference(fit.for_estimates, covariance)


@dataclass(frozen=True, eq=False)
class Inference:
    """Coefficients and their covariance."""

    fit: Fitted
    covariance: Covariance

    @quietly
    def coefficients(self) -> Estimates:
        """One estimate for each design column."""
        fit, value = self.fit, self.fit.coefficients()
        lengths = fit.solution.variances
        products = [lengths]
        if any(middle is not None for middle in self.covariance.middles):
            every = np.arange(len(value))
            products = self._dots(self.of_coefficients(), every, every)
        return self.covariance.estimates(
            Moments(ragged.owners(fit.widths), value, lengths, products)
        )

    @quietly
    def covariances(self, left: Ints, right: Ints) -> tuple[Floats, Ints]:
        """The covariances of pairs of design columns, and each group's status.

        A covariance is NaN where either column has no standard error.
        """
        functions, own = self.of_coefficients(), self.coefficients()
        groups = functions.directions.groups[left]
        total = null_with(own.error[left] + own.error[right], 0.0)
        parts = zip(self.covariance.scales, self._dots(functions, left, right), strict=True)
        for scale, products in parts:
            total += np.nan_to_num(scale)[groups] * products
        return total, own.status

    def of_coefficients(self) -> Functions:
        """The coefficients themselves, one for each design column."""
        fit = self.fit
        groups, column = ragged.expand(fit.widths)
        starts = fit.space.squares[groups] + column * (fit.widths[groups] + 1)
        return self.of_directions(Directions(groups, starts, fit.solution.coefficient_basis))

    def of_combinations(
        self, groups: Ints, columns: Ints, weights: Floats, targets: Floats
    ) -> Functions:
        """In each of `groups`, every row of `weights` times its design `columns`, less its target.

        Aliased columns count as left out of the model, as they do in its coefficients.
        """
        fit, space, basis = self.fit, self.fit.space, self.fit.solution.coefficient_basis
        sizes = (fit.widths[groups] + 1).repeat(len(targets))
        ends = ragged.offsets_of(sizes)
        function, coordinate = ragged.expand(sizes)
        group, restriction = np.divmod(function, len(targets))
        first_column = fit.offsets[groups][group]
        in_first_row = space.squares[groups][group] + coordinate
        values = np.zeros(ends[-1])
        for column, weight in zip(columns.T, weights.T, strict=True):
            row = column[group] - first_column
            values += weight[restriction] * basis[in_first_row + row * sizes[function]]
        aliased = np.append(space.pivots, 0)[first_column + coordinate] == 0
        values[aliased & (coordinate < sizes[function] - 1)] = 0
        values[ends[1:] - 1] += np.tile(targets, len(groups))
        return self.of_directions(Directions(groups.repeat(len(targets)), ends[:-1], values))

    def of_points(self, points: Points, bounds: Ints, weights: Floats) -> Functions:
        """Weighted sums of the fitted values, less the origin, at each run of points."""
        fit, firsts = self.fit, points.cells[bounds[:-1]]
        groups = points.groups[firsts]
        ends = ragged.offsets_of(fit.widths[groups] + 1)
        require_memory(16.0 * ends[-1], "the means' covariances", "take fewer groups at a time")
        values = np.zeros(ends[-1])
        arguments = points, fit.space, weights, ends[:-1].repeat(ragged.sizes_of(bounds)), values
        by_groups(fit, project.add_coordinates, len(weights), *arguments)
        values[ends[1:][points.patterns[firsts] < 0] - 1] = np.nan
        return self.of_directions(Directions(groups, ends[:-1], values))

    @quietly
    def estimate(self, functions: Functions, mixtures: Mixtures | None = None) -> Estimates:
        """Estimate each of the functions or, given `mixtures`, some weighted sums of them."""
        directions, space = functions.directions, self.fit.space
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
        return self.covariance.estimates(Moments(groups, value, lengths, [p[2] for p in parts]))

    @quietly
    def wald(self, functions: Functions, picks: Ints, tested: Bools) -> JointTest:
        """Test that the `tested` functions are zero, given that the other picks are.

        `picks` come sorted by group and, within it, with the tested ones last.
        """
        fit, covariance = self.fit, self.covariance
        if isinstance(covariance, SeveralErrors):
            assert tested.all()
            return self._wald_by_parts(covariance, functions, picks)
        assert isinstance(covariance, OneError)
        gains, bounds = self._gains(functions, picks, covariance.middle, covariance.floor)
        counted = tested & (gains != -1)
        df = ragged.sums(counted.astype(float), bounds)
        statistic = ragged.sums(np.where(counted, gains, 0), bounds)
        status = covariance.status
        if covariance.why_not is not None:
            status = also(status, np.isnan(statistic) & ~fit.quality.exact, covariance.why_not)
        return JointTest(statistic / (covariance.scale * df), df, covariance.df, status)

    def _gains(
        self, functions: Functions, picks: Ints, middle: Floats | None, floor: Floats | None
    ) -> tuple[Floats, Ints]:
        """What `combine.wald` gives for each pick, and where each group's picks start."""
        space, (groups, starts, values) = self.fit.space, functions.directions
        picked = Directions(groups[picks], starts[picks], values)
        bounds = ragged.offsets_of(np.bincount(picked.groups, minlength=self.fit.n_groups))
        middles = np.zeros(0) if middle is None else middle
        floors = np.zeros(0) if floor is None else floor
        gains = np.empty(len(picks))
        threads.over_segments(
            lambda a, b: combine.wald(a, b, bounds, picked, space, middles, floors, gains),
            bounds,
            space.widest**2 / 4,
        )
        return gains, bounds

    def _wald_by_parts(
        self, covariance: SeveralErrors, functions: Functions, picks: Ints
    ) -> JointTest:
        picks = picks[self._gains(functions, picks, None, None)[0] != -1]
        (groups, starts, values), n_groups = functions.directions, self.fit.n_groups
        sizes = np.bincount(groups[picks], minlength=n_groups)
        counted = np.arange(sizes.max(initial=1)) < sizes[:, None]
        grid = np.zeros(counted.shape, np.int64)
        grid[counted] = picks
        both = counted[:, None] & counted[:, :, None]
        left, right = (
            np.broadcast_to(g, both.shape)[both] for g in (grid[:, :, None], grid[:, None])
        )
        products = np.zeros((len(functions.through), *both.shape))
        products[:, both] = self._dots(functions, left, right)
        estimates, lengths = np.zeros((2, *counted.shape))
        estimates[counted] = -values[starts[picks] + self.fit.widths[groups[picks]]]
        lengths[counted] = self._dots(functions._replace(through=[values]), picks, picks)[0]
        return covariance.joint_test(estimates, lengths, products, counted)

    def of_directions(self, directions: Directions) -> Functions:
        space = self.fit.space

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

        return Functions(directions, [through(middle) for middle in self.covariance.middles])

    def _dots(self, functions: Functions, left: Ints, right: Ints) -> list[Floats]:
        space, directions = self.fit.space, functions.directions

        def dot(through: Floats) -> Floats:
            out = np.empty(len(left))
            threads.over_range(
                lambda a, b: combine.dot(a, b, left, right, directions, through, space, out),
                len(out),
                1 + space.widest / 4,
            )
            return out

        return [dot(through) for through in functions.through]
