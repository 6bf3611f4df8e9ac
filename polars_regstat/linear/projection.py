"""A solved model evaluated at rows: its own, or new ones."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from polars_regstat.groups.matching import match
from polars_regstat.kernels import project as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.project import Points
from polars_regstat.linear.fitted import Fitted, Placed
from polars_regstat.states.rows import Rows

FULL_LEVERAGE = 1 - 1e-10  # above it a row fixes its own fitted value, and its residual is 0/0


def at_levels(
    fit: Fitted, cells: Ints, groups: Ints, positions: Ints, numeric: Sequence[Floats]
) -> Points:
    """Points in `cells`, which have `groups` (-1 if unknown) and levels within those groups."""
    patterns = fit.states.levels.patterns(groups, positions)
    usable = np.append(fit.quality.trusted, False)[groups]
    design_rows = fit.stack.design.design_rows(patterns)
    values = Columns.of([None, *fit.sample.centring.of_rows(numeric, cells, groups), None])
    return Points(cells, groups, np.where(usable, patterns.numbers, -1), design_rows, values)


def at_rows(fit: Fitted, rows: Rows) -> Placed:
    """Rows in the fit's own cells, or new ones. Without keys, groups go by their positions."""
    return _own(fit, rows) if rows.layout is fit.states.layout else _new(fit, rows)


def _own(fit: Fitted, rows: Rows) -> Placed:
    cells, groups = rows.placement.per_row(), rows.layout.groups
    patterns = np.where(fit.quality.trusted[groups], fit.states.levels.cell_patterns.numbers, -1)
    numeric = fit.sample.centring.of_rows(rows.numeric, cells, groups)
    values = Columns.of([None, *numeric, *(rows.responses or [None])])
    points = Points(cells, groups, patterns, fit.stack.input.design_rows, values)
    return fit.placed(points)


def groups_of(fit: Fitted, rows: Rows) -> Ints:
    """The fit's group for each cell of some rows, or -1."""
    ours, theirs = fit.states.layout, rows.layout
    if ours.keys:
        return match(ours.keys, ours.n_groups, theirs.keys, theirs.n_groups)[theirs.groups]
    return np.where(theirs.groups < ours.n_groups, theirs.groups, -1)


def _new(fit: Fitted, rows: Rows) -> Placed:
    ours, theirs, levels = fit.states.layout, rows.layout, fit.states.levels
    groups = groups_of(fit, rows)
    codes = np.empty_like(theirs.codes)
    for factor, (known, wanted) in enumerate(zip(ours.levels, theirs.levels, strict=True)):
        found = np.append(match([known], len(known), [wanted], len(wanted)), -1)
        codes[factor] = found[theirs.codes[factor]]
    positions = np.empty((len(levels.counts), theirs.n_cells), dtype=np.int64)
    for factor in range(len(positions)):
        positions[factor] = levels.find(factor, groups, codes[factor])
    points = at_levels(fit, rows.placement.per_row(), groups, positions, rows.numeric)
    return fit.placed(points, codes)


def project(
    fit: Fitted, placed: Placed, *, variance: bool, residuals: bool = False
) -> tuple[Floats, Floats]:
    """Fitted values less the group's origin, or residuals; and their variances over σ²."""
    points, size, space = placed.points, len(placed.points.cells), fit.space
    values, variances = np.empty(size), np.empty(size if variance else 0)
    threads.over_range(
        lambda a, b: kernel.project(a, b, points, space, residuals, values, variances), size
    )
    if variance and placed.added_variances is not None:
        variances += placed.added_variances()[points.cells]
    return values, variances


def by_groups(fit: Fitted, task: Callable[..., object], rows: int, *arguments: object) -> None:
    """Run `task(first, last, *arguments)` on ranges of groups; each picks its own of all `rows`."""
    parts = min(threads.shares(4 * rows), max(fit.n_groups, 1))
    ends = np.cumsum(fit.sample.n_rows)
    targets = fit.sample.n_rows.sum() * np.arange(1, parts) / parts
    spans = list(pairwise([0, *np.searchsorted(ends, targets).tolist(), fit.n_groups]))
    threads.each(lambda span: task(*span, *arguments), spans, 4 * rows)


class Projected:
    """A batch of a fit's own rows and their fitted values. Arrays have one value for each row."""

    @quietly
    def __init__(self, fit: Fitted, rows: Rows, *, leverage: bool = True) -> None:
        self.fit, self.rows, self._placed = fit, rows, at_rows(fit, rows)
        self.points = self._placed.points
        self.resid, self._variance = project(fit, self._placed, variance=leverage, residuals=True)
        if rows.weights is not None:  # zero-weight rows are fitted, but may hold anything
            self.resid[np.isnan(rows.weights) | np.isinf(self.resid)] = np.nan
        if (fit.quality.exact & fit.quality.trusted).any():
            self.resid[fit.quality.exact[self.groups()] & self.used()] = 0

    def groups(self) -> Ints:
        return self.rows.layout.groups_of(self.points.cells)

    def used(self) -> Bools:
        known = ~np.isnan(self.resid)
        return known if self.rows.weights is None else known & (self.rows.weights > 0)

    def fitted(self) -> Floats:
        return self.rows.responses[0] - self.resid

    def centred(self) -> Floats:
        """Fitted values less their group's mean, if the model has an intercept."""
        fit, groups = self.fit, self.groups()
        explained = project(fit, self._placed, variance=False)[0]
        return (explained - fit.mean_response()[groups]) * (fit.sums.ss_model > 0)[groups]

    def weights(self) -> Floats:
        """Each used row's weight; NaN for the others."""
        return np.where(
            self.used(), 1.0 if self.rows.weights is None else self.rows.weights, np.nan
        )

    def precision(self) -> Floats:
        """The weight of one observation: a row with a frequency stands for that many."""
        return np.where(self.used(), 1.0, np.nan) if self.fit.model.frequency else self.weights()

    def leverage(self) -> Floats:
        """NaN throughout, if it was not asked for."""
        leverage = (self._variance if len(self._variance) else np.nan) * self.precision()
        leverage[leverage > FULL_LEVERAGE] = 1
        return leverage
