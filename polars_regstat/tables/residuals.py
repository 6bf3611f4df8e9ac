"""Fitted values, residuals and influence: one row per input row."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from polars_regstat.groups.layout import Placement
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels.jit import Bools, Floats, Ints
from polars_regstat.linear import projection
from polars_regstat.states import limits, memory
from polars_regstat.states.rows import Rows
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.table import frame_of, quietly

FULL_LEVERAGE = 1 - 1e-10  # above it a row fixes its own fitted value, and its residual is 0/0
_ALONE = 1e-12  # share of the residual sum left without a row, below which the rest fit exactly


class RowFit:
    """One response's rows beside their groups' fits. Arrays have one entry per row."""

    @quietly
    def __init__(self, rows: Rows, fit: Analysis | None = None, *, leverage: bool = True) -> None:
        self.rows = rows
        self.fit = fit = fit or Analysis(limits.checked(rows.states), basis=True)
        layout, self.cells = rows.layout, rows.placement.per_row()
        patterns = fit.states.levels.cell_patterns.numbers
        self.points = projection.points_of(fit, self.cells, layout.groups, patterns, rows.numeric)
        self.resid, self.variance = resid, _ = projection.project(
            fit, self.points, fit.entries, variance=leverage, response=rows.responses[0]
        )
        if rows.weights is not None:  # zero-weight rows are fitted, but may hold anything
            resid[np.isnan(rows.weights) | np.isinf(resid)] = np.nan
        if (fit.exact & fit.trusted).any():
            resid[fit.exact[self.groups] & self.used] = 0

    @cached_property
    def groups(self) -> Ints:
        return self.rows.layout.groups_of(self.cells)

    @property
    def used(self) -> Bools:
        known = ~np.isnan(self.resid)
        return known if self.rows.weights is None else known & (self.rows.weights > 0)

    @cached_property
    def explained(self) -> Floats:
        """Fitted values measured from the group's origin."""
        return (self.rows.responses[0] - projection.origin(self.fit)[self.groups]) - self.resid

    @property
    def fitted(self) -> Floats:
        return self.rows.responses[0] - self.resid

    @cached_property
    def weights(self) -> Floats:
        """Each used row's weight; NaN for the others."""
        return np.where(self.used, 1.0 if self.rows.weights is None else self.rows.weights, np.nan)

    @cached_property
    def precision(self) -> Floats:
        """The weight of one observation: a row with a frequency stands for that many."""
        return self.weights / self.weights if self.fit.model.frequency else self.weights

    @cached_property
    def leverage(self) -> Floats:
        leverage = self.variance * self.precision
        leverage[leverage > FULL_LEVERAGE] = 1
        return leverage

    @cached_property
    def spare(self) -> Floats:
        """1 − leverage, or NaN where that is zero."""
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    @cached_property
    def centred(self) -> Floats:
        """Fitted values less their group's mean, if the model has an intercept."""
        fit = self.fit
        if not fit.model.intercept:
            return self.explained
        mean = self.total(self.weights * self.explained) / self.total(self.weights)
        return (self.explained - mean[self.groups]) * (fit.ss_model > 0)[self.groups]

    def total(self, values: Floats) -> Floats:
        """Each group's sum, leaving out NaN."""
        known = np.where(np.isnan(values), 0, values)
        return np.asarray(np.bincount(self.groups, known, self.fit.n_groups), dtype=np.float64)

    @quietly
    def influence(self) -> dict[str, Floats]:
        fit, groups = self.fit, self.groups
        standard = self.resid * np.sqrt(self.precision / (fit.mse[groups] * self.spare))
        squared, df = standard * standard, fit.df_resid[groups]
        rest = 1 - squared / df
        rest[rest < _ALONE] = 0
        stretch = np.sqrt(np.where(fit.df_resid > 1, 1 - 1 / fit.df_resid, np.nan))
        return {
            "leverage": self.leverage,
            "std_resid": standard,
            "student_resid": standard * stretch[groups] / np.sqrt(rest),
            "cooks_d": squared * self.leverage / (self.spare * fit.rank[groups]),
        }


@quietly
def augment(rows: RowFit) -> pl.DataFrame:
    values = {
        "fitted": rows.fitted,
        "resid": rows.resid,
        "sq_total": rows.weights * (rows.centred + rows.resid) ** 2,
        "sq_model": rows.weights * rows.centred**2,
        "sq_resid": rows.weights * rows.resid**2,
    }
    return frame_of("augment", values | rows.influence())


def used_in_order(
    rows: Rows, fit: Analysis, order: Ints | None = None, *, repeat: bool
) -> tuple[Rows, Ints, Ints]:
    """The rows that the fit used, by group and then in `order`; their bounds; and their numbers.

    With `repeat`, a row with a frequency is there that many times, with no weight.
    """
    cells, layout = rows.placement.per_row(), rows.layout
    groups = layout.groups_of(cells)
    keep = (fit.trusted[layout.groups] & (fit.states.levels.cell_patterns.numbers >= 0))[cells]
    for values in (*rows.numeric, *rows.responses):
        keep &= values == values
    if rows.weights is not None:
        keep &= rows.weights > 0
    picks = np.flatnonzero(keep) if order is None else order[keep[order]]
    weights = rows.weights
    if repeat and weights is not None and fit.model.frequency:
        size = 200.0 * weights[picks].sum()
        memory.require_memory(size, "repeating rows by their frequencies", "take fewer groups")
        picks, weights = picks.repeat(weights[picks].astype(np.int64)), None
    by_group, bounds = sort_by_number(groups[picks], fit.n_groups)
    picks = picks[by_group]
    runs = Placement(np.arange(fit.n_groups), bounds)
    ordered = replace(
        rows,
        placement=Placement(cells[picks]) if fit.model.factors else runs,
        numeric=tuple(values[picks] for values in rows.numeric),
        responses=(rows.responses[0][picks],),
        weights=None if weights is None else weights[picks],
        covariates=(),
    )
    return ordered, bounds, picks
