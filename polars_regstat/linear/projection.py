"""A solved model evaluated at rows: its own, or new ones."""

from collections.abc import Callable, Sequence

import numpy as np

from polars_regstat.groups.matching import match
from polars_regstat.kernels import project as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.jit import Bools, Floats, Ints, quietly
from polars_regstat.kernels.project import Points
from polars_regstat.linear.fitted import Fitted
from polars_regstat.states.rows import Rows

FULL_LEVERAGE = 1 - 1e-10  # above it a row fixes its own fitted value, and its residual is 0/0


def at_levels(
    fit: Fitted, cells: Ints, groups: Ints, positions: Ints, numeric: Sequence[Floats]
) -> Points:
    """Points in `cells`, which have `groups` (-1 if unknown) and levels within those groups."""
    patterns = fit.states.levels.patterns(groups, positions)
    usable = np.append(fit.trusted, False)[groups]
    entries = fit.solution.design.entries(patterns)
    values = Columns.of([None, *numeric, None])
    return Points(cells, groups, np.where(usable, patterns.numbers, -1), entries, values)


def at_rows(fit: Fitted, rows: Rows) -> Points:
    """Rows in the fit's own cells, or new ones. Without keys, groups go by their positions."""
    ours, theirs, levels = fit.states.layout, rows.layout, fit.states.levels
    if theirs is ours:
        patterns = np.where(fit.trusted[ours.groups], levels.cell_patterns.numbers, -1)
        values = Columns.of([None, *rows.numeric, *(rows.responses or [None])])
        return Points(rows.placement.per_row(), ours.groups, patterns, fit.solution.entries, values)
    if ours.keys:
        groups = match(ours.keys, ours.n_groups, theirs.keys, theirs.n_groups)[theirs.groups]
    else:
        groups = np.where(theirs.groups < ours.n_groups, theirs.groups, -1)
    positions = np.empty(theirs.codes.shape, dtype=np.int64)
    for factor, (known, wanted) in enumerate(zip(ours.levels, theirs.levels, strict=True)):
        codes = np.append(match([known], len(known), [wanted], len(wanted)), -1)
        positions[factor] = levels.find(factor, groups, codes[theirs.codes[factor]])
    return at_levels(fit, rows.placement.per_row(), groups, positions, rows.numeric)


def project(
    fit: Fitted, points: Points, *, variance: bool, residuals: bool = False
) -> tuple[Floats, Floats]:
    """Fitted values less the group's origin, or residuals; and their variances over σ²."""
    size, space = len(points.cells), fit.space()
    values, variances = np.empty(size), np.empty(size if variance else 0)
    threads.over_range(
        lambda a, b: kernel.project(a, b, points, space, residuals, values, variances), size
    )
    return values, variances


def by_groups(fit: Fitted, task: Callable[..., object], rows: int, *arguments: object) -> None:
    """Run `task(first, last, *arguments)` on ranges of groups; each picks its own of all `rows`."""
    parts = min(threads.shares(4 * rows), max(fit.n_groups, 1))
    ends = np.cumsum(fit.n_rows)
    cuts = [0, *np.searchsorted(ends, fit.n_rows.sum() * np.arange(1, parts) / parts), fit.n_groups]
    spans = [(int(a), int(b)) for a, b in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
    threads.each(lambda span: task(*span, *arguments), spans, 4 * rows)


class Projected:
    """A batch of a fit's own rows beside their fitted values. Arrays have one entry per row."""

    @quietly
    def __init__(self, fit: Fitted, rows: Rows, *, leverage: bool = True) -> None:
        self.fit, self.rows, self.points = fit, rows, at_rows(fit, rows)
        self.resid, self._variance = project(fit, self.points, variance=leverage, residuals=True)
        if rows.weights is not None:  # zero-weight rows are fitted, but may hold anything
            self.resid[np.isnan(rows.weights) | np.isinf(self.resid)] = np.nan
        if (fit.exact & fit.trusted).any():
            self.resid[fit.exact[self.groups()] & self.used()] = 0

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
        explained = project(fit, self.points, variance=False)[0]
        return (explained - fit.mean_response()[groups]) * (fit.ss_model > 0)[groups]

    def weights(self) -> Floats:
        """Each used row's weight; NaN for the others."""
        return np.where(
            self.used(), 1.0 if self.rows.weights is None else self.rows.weights, np.nan
        )

    def precision(self) -> Floats:
        """The weight of one observation: a row with a frequency stands for that many."""
        return np.where(self.used(), 1.0, np.nan) if self.fit.model.frequency else self.weights()

    def leverage(self) -> Floats:
        leverage = self._variance * self.precision()
        leverage[leverage > FULL_LEVERAGE] = 1
        return leverage
