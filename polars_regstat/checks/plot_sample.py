"""The rows behind a report's plots, and its unusual rows: picked in one pass, in bounded memory."""

from collections.abc import Mapping

import numpy as np
lazy from scipy import special

from polars_regstat.checks import flags
from polars_regstat.checks.influence import influence
from polars_regstat.distributions.tails import t_quantile
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.linear import projection
from polars_regstat.linear.fitted import Fitted, Placed
from polars_regstat.linear.projection import Projected
from polars_regstat.model.terms import Model
from polars_regstat.nulls import null_with, positive
from polars_regstat.states import values
from polars_regstat.states.rows import Rows

MAX_UNUSUAL = 10  # rows listed for one fit
COOKS_D = 1.0  # without such a row, the estimates move to about the edge of their 50% region
_TAIL = 5  # a plot keeps the residuals that lie past where this many are expected at each end
_CURVE = 48  # points along a fitted curve

Arrays = dict[str, np.ndarray]  # of one length, with each element's `group`


class Sampler:
    """Each group's plot gets `most` rows: the extreme ones, and a seeded sample of the rest."""

    @quietly
    def __init__(self, fit: Fitted, most: Ints, alpha: float) -> None:
        self._fit, self._most, self._alpha = fit, most, alpha
        self._lots = np.random.default_rng(0)
        self._sigma = np.sqrt(positive(fit.sums.mse))
        self._tail = t_quantile(np.minimum(2 * _TAIL / fit.sample.n_rows, 0.1), np.array(np.inf))
        self._outlying = t_quantile(alpha / fit.sample.n, fit.sums.df_resid - 1)
        self._furthest = np.zeros(fit.n_groups)  # the largest leverage so far
        self._sampled: list[Arrays] = []
        self._unusual: list[Arrays] = []
        self._residuals: list[np.ndarray] = []  # of all rows, to rank the sample among them

    @quietly
    def add(self, rows: Rows, carried: Mapping[str, np.ndarray]) -> None:
        fit = self._fit
        batch = Projected(fit, rows, leverage=fit.has_leverages)
        groups, used, own = batch.groups(), batch.used(), influence(batch)
        resid = batch.resid * np.sqrt(batch.precision())
        scaled, leverage = resid / self._sigma[groups], np.nan_to_num(own["leverage"])
        own |= {
            **carried,
            "group": groups,
            "cell": batch.points.cells,
            "observed": rows.responses[0],
            "fitted": batch.fitted(),
            "resid": resid,
            "scaled": scaled,
        }
        causes = self._causes(own)
        unusual = causes["outlier"] | causes["influential"] | causes["high_leverage"]
        worst = -np.nan_to_num(np.abs(own["student_resid"]) + own["cooks_d"], nan=np.inf)
        listed = _taken(own | causes | {"lot": worst}, unusual)
        self._unusual.append(_first(listed, np.full(fit.n_groups, MAX_UNUSUAL)))

        before = self._furthest.copy()
        np.maximum.at(self._furthest, groups, leverage)
        furthest = _once(groups, (leverage == self._furthest[groups]) & (leverage > before[groups]))
        lot = self._lots.random(len(groups))
        lot = np.where(np.abs(scaled) > self._tail[groups], -np.abs(scaled), lot)
        lot[unusual | furthest] = -np.inf
        # Enough lots lie below this that a group is all but sure to get its share.
        reach = np.where(
            self._most > 0, (self._most + 6 * np.sqrt(self._most)) / fit.sample.n_rows, -np.inf
        )
        drawn = _taken(own | {"unusual": unusual, "lot": lot}, used & (lot < reach[groups]))
        self._sampled.append(_first(drawn, self._most))
        ranked = used & (self._most > 0)[groups]
        self._residuals.append(_sort_keys(groups[ranked], scaled[ranked]))

    @quietly
    def points(self) -> Arrays:
        """The sample, in which `resid` is scaled by √w, with each one's normal `quantile`."""
        sample, every = _first(_joined(self._sampled), self._most), np.concatenate(self._residuals)
        every.sort()
        groups, keys = sample["group"], _sort_keys(sample["group"], sample["scaled"])
        # Ties share their middle rank.
        ranks = (np.searchsorted(every, keys) + np.searchsorted(every, keys, "right")) / 2
        ranks -= np.searchsorted(every, np.arange(self._fit.n_groups) << 32)[groups]
        quantile = special.ndtri((ranks + 0.125) / (self._fit.sample.n_rows[groups] + 0.25))
        return sample | {"quantile": null_with(sample["scaled"], quantile)}

    def unusual(self) -> Arrays:
        return _first(_joined(self._unusual), np.full(self._fit.n_groups, MAX_UNUSUAL))

    def _causes(self, own: Arrays) -> dict[str, Bools]:
        fit, groups = self._fit, own["group"]
        free = ((fit.sums.df_resid > 1) & (fit.sums.mse > 0))[groups]
        far = free & (own["leverage"] >= flags.LEVERAGE)
        far[far] = flags.leverage_p(fit, own["leverage"][far], groups[far]) < self._alpha
        return {
            "outlier": np.abs(own["student_resid"]) > self._outlying[groups],
            "influential": free & (own["cooks_d"] >= COOKS_D),
            "high_leverage": far,
        }


@quietly
def curves(fit: Fitted, sample: Arrays) -> Arrays:
    """The fit along its one numeric column, over the span of each cell's sampled `x`."""
    order = np.lexsort((sample["x"], sample["cell"]))
    cells, firsts, counts = np.unique(sample["cell"][order], return_index=True, return_counts=True)
    low, high = (sample["x"][order[at], None] for at in (firsts, firsts + counts - 1))
    steps = np.linspace(0, 1, 2 if _is_straight(fit.model) else _CURVE)
    # Curves such as log(x) bend most where x is small.
    wide = (low > 0) & (high > 10 * low)
    x = np.where(wide, low * (high / low) ** steps, low + (high - low) * steps).ravel()
    groups, patterns = fit.states.layout.groups[cells], fit.states.levels.cell_patterns
    (axis,), owners = fit.model.product_columns, np.arange(len(cells)).repeat(len(steps))
    numeric = [values.evaluate(product, {axis: x}) for product in fit.model.products]
    positions = patterns.codes[:, patterns.numbers[cells]]
    placed = Placed(projection.at_levels(fit, owners, groups, positions, numeric))
    fitted = projection.project(fit, placed, variance=False)[0] + fit.origin[groups[owners]]
    found = {"group": groups[owners], "cell": cells[owners], "x": x, "fitted": fitted}
    return _taken(found, np.isfinite(fitted))


def _is_straight(model: Model) -> bool:
    return all(len(own) == 1 and isinstance(own[0].node, str) for own in model.products)


def _taken(arrays: Arrays, kept: Bools | Ints) -> Arrays:
    picks = np.flatnonzero(kept) if kept.dtype == bool else kept
    return {name: array.take(picks) for name, array in arrays.items()}


def _joined(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _first(arrays: Arrays, most: Ints) -> Arrays:
    """Each group's `most` lowest lots, in that order."""
    order = np.argsort(_sort_keys(arrays["group"], arrays["lot"]), kind="stable")
    groups, place = ragged.expand(np.bincount(arrays["group"], minlength=len(most)))
    return _taken(arrays, order[place < most[groups]])


def _once(groups: Ints, marked: Bools) -> Bools:
    """One of each group's marked rows."""
    rows, once = np.flatnonzero(marked), np.zeros_like(marked)
    once[rows[np.unique(groups[rows], return_index=True)[1]]] = True
    return once


@quietly
def _sort_keys(groups: Ints, numbers: Floats) -> Ints:
    """Whole numbers that sort by group, then by the number to Float32's precision."""
    bits = numbers.astype(np.float32).view(np.int32).astype(np.int64)
    keys: Ints = groups << 32 | np.where(bits < 0, ~bits, bits + 2**31)
    return keys
