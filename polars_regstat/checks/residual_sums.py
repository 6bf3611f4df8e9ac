"""One pass over a fit's rows, for all the checks of its assumptions."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.checks.curves import Squares
from polars_regstat.distributions.normality import SHAPIRO_MAX
from polars_regstat.groups import ragged
from polars_regstat.kernels import checks as kernel
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.kernels.checks import Moments, Residuals, Serial
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.partialling import left_by_design
from polars_regstat.linear.projection import Projected, by_groups
from polars_regstat.linear.robust import finished, squared_norms
from polars_regstat.linear.solution import Solution
from polars_regstat.linear.stacking import Stack
from polars_regstat.model.terms import Term
from polars_regstat.nulls import null_with
from polars_regstat.states.folding import add_cells, fold_rows
from polars_regstat.states.memory import require_memory
from polars_regstat.states.ordering import Ordered, Ties, in_order
from polars_regstat.states.rows import Rows


class ResidualSums:
    """Residuals are scaled by √w and in units of σ, so that their powers cannot overflow.

    They are kept only for the groups that are small enough for Shapiro-Wilk.
    """

    @quietly
    def __init__(self, fit: Fitted, order_by: Sequence[str]) -> None:
        self._fit, self._space = fit, fit.space
        self._sigma = np.sqrt(np.where(fit.sums.mse > 0, fit.sums.mse, 1))
        small = (fit.sums.mse > 0) & (fit.sample.n <= SHAPIRO_MAX)
        self.bounds = ragged.offsets_of(np.where(small, fit.sample.n, 0).astype(np.int64))
        require_memory(16.0 * self.bounds[-1], "the residuals", "take fewer groups at a time")
        self.kept = np.zeros(self.bounds[-1])
        sums = np.zeros((fit.n_groups, kernel.SLOTS))
        self._moments = Moments(sums, fit.sums.df_resid / fit.sample.n, self.bounds, self.kept)
        self._serial = Serial(
            np.zeros((fit.n_groups, kernel.SERIAL_SLOTS)),
            np.zeros(3 * fit.offsets[-1]),
            np.zeros_like(self._space.basis),
        )
        self._curves, self._spreads = _Auxiliary(fit), _Auxiliary(fit)
        self._squares = Squares(fit)
        width = len(fit.model.products) + 3
        self.ties = Ties(fit.n_groups)
        for ordered in in_order(
            lambda: fit.sample.rows(order_by), order_by, fit.sample.n_rows, width
        ):
            self._add(ordered)

        # Sums of the residuals' powers about their mean, and of their squares' squared gaps.
        self.mean, self.second = sums[:, kernel.MEAN], sums[:, kernel.SECOND]
        self.third, self.fourth = sums[:, kernel.THIRD], sums[:, kernel.FOURTH]
        self.spread, self.press = sums[:, kernel.SPREAD], sums[:, kernel.PRESS]
        self.tested = sums[:, kernel.TESTED]  # how many rows have a leverage below 1
        self.max_squared = np.where(self.tested > 0, sums[:, kernel.STANDARD], np.nan)
        self.max_cooks_d = null_with(self.max_squared, sums[:, kernel.COOK] / fit.sums.rank)
        self.max_leverage = np.where(fit.quality.trusted, sums[:, kernel.LEVERAGE], np.nan)
        self.jumps = self._serial.sums[:, kernel.JUMPS]

    def curves(self) -> Floats:
        """Triangles of what the design leaves of the added powers and, last, of the residuals."""
        return left_by_design(self._fit, self._curves.stacked(), self._curves.added + 1)

    def spread_fit(self) -> Solution:
        """The squared residuals regressed on the scaled design and a constant."""
        return Solution(self._spreads.stacked(), sums_only=True)

    def serial_traces(self) -> tuple[Floats, Floats, Floats]:
        """tr(Q'AQ), tr(Q'A²Q) and tr((Q'AQ)²), for the design Q and the first-difference form A."""
        fit, (sums, carried, crosses) = self._fit, self._serial
        groups, column = ragged.expand(fit.widths)
        last_step = carried[3 * fit.offsets[groups] + 2 * fit.widths[groups] + column]
        bends = sums[:, kernel.BENDS] + ragged.sums(last_step**2, fit.offsets)
        return sums[:, kernel.STEPS], bends, squared_norms(fit, finished(fit, crosses))

    def _add(self, ordered: Ordered) -> None:
        fit, rows = self._fit, ordered.rows
        batch = Projected(fit, rows)
        groups, roots = batch.groups(), np.sqrt(batch.precision())
        self.ties.add(ordered, groups, batch.used())
        plain = batch.resid / self._sigma[groups]
        scaled = plain * roots
        counts = batch.weights() if fit.model.frequency else np.ones(len(groups))
        residuals = Residuals(groups, scaled, counts, batch.leverage())

        def add(first: int, last: int) -> None:
            kernel.add_moments(first, last, residuals, self._moments)
            kernel.add_steps(first, last, residuals, roots, batch.points, self._space, self._serial)

        by_groups(fit, add, len(groups))
        z = batch.centred() / np.sqrt(fit.sums.ss_model / fit.sample.weight)[groups]
        squared = z * z
        powers = [squared, squared * z, *self._squares.of_rows(rows.numeric, groups)]
        self._curves.add(rows, powers, plain)
        gaps = scaled * scaled - self._moments.mean_squares[groups]
        if fit.model.intercept and (rows.weights is None or fit.model.frequency):
            self._spreads.add(rows, [], gaps)
        else:
            self._spreads.add(rows, [1 / roots], gaps / roots)


class _Auxiliary:
    """The states of another response, on the model's columns and some more."""

    def __init__(self, fit: Fitted) -> None:
        self._fit, self.added = fit, 0
        self._cells: Cells | None = None

    def add(self, rows: Rows, added: Sequence[Floats], response: Floats) -> None:
        count, self.added = rows.layout.n_cells, len(added)
        columns = (*rows.numeric, *added, response)
        cells = fold_rows(columns, rows.placement, count, weights=rows.weights)
        if self._cells is None:
            self._cells = cells
        else:
            add_cells(cells, np.arange(count), self._cells)

    def stacked(self) -> Stack:
        fit, first = self._fit, len(self._fit.model.products) + 1
        more = (Term((), first + at, (), frozenset()) for at in range(self.added))
        assert self._cells is not None, "a second pass has at least one batch"
        return fit.stacked((*fit.terms, *more), cells=fit.sample.centring.of_cells(self._cells))
