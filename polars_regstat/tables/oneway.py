"""One-way tests of equal means and equal variances, which treat each cell as a treatment."""

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import chi2_tail, f_tail, f_test
from polars_regstat.errors import RegstatError
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import Placement
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels.accumulate import USED, WEIGHT, Cells
from polars_regstat.kernels.arrays import Floats, Ints, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.nulls import positive
from polars_regstat.states.folding import fold_rows
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Row, Table, named_rows

Test = dict[str, Floats]


@quietly
def oneway(fit: Fitted) -> Table:
    if fit.model.products or not fit.model.factors:
        raise RegstatError(
            "`oneway` needs a model of factors alone, such as 'y ~ C(dose)', not "
            f"'{fit.model.formula}'"
        )
    treatments = _Treatments(fit, fit.states.cells)
    # In cells of two rows the distances from the median are always equal.
    levene = _Treatments(fit, _deviations(fit)).classic(perfect=False)
    tests = [treatments.classic(), treatments.welch(), treatments.bartlett(), levene]
    rows = [_with_status(fit, treatments, test) for test in tests]
    return named_rows("oneway", {"test": ["classic", "welch", "bartlett", "levene"]}, rows)


def _with_status(fit: Fitted, treatments: _Treatments, test: Test) -> Row:
    """Add why a test is undefined: too few treatments, or too few rows or no spread in one."""
    flat = treatments.total(1.0 * ((treatments.ss == 0) & (treatments.n > 2))) > 0
    why = np.where(flat, Status.constant_response, Status.too_few_rows)
    why = np.where(treatments.count > 1, why, Status.rank_deficient)
    return {
        **test,
        "fit_status": also(fit.status, np.isnan(test["p_value"]) & (fit.sums.mse > 0), why),
    }


def _deviations(fit: Fitted) -> Cells:
    """The states of each row's distance from its cell's median."""
    cells, y, weights = _responses(fit)
    count, frequency = fit.states.layout.n_cells, fit.model.frequency
    order, bounds = sort_by_number(cells, count)
    y, weights = y[order], None if weights is None else weights[order]
    if weights is not None and frequency:
        medians = _counted_medians(y, weights, bounds)
    else:
        medians = ragged.as_lists(pl.Series(y), bounds).list.median().to_numpy()
    distance = np.abs(y - medians.repeat(ragged.sizes_of(bounds)))
    if weights is not None and not frequency:
        distance, weights = distance * np.sqrt(weights), None
    return fold_rows([distance], Placement(np.arange(count), bounds), count, weights=weights)


def _responses(fit: Fitted) -> tuple[Ints, Floats, Floats | None]:
    """The cell, the response less the cell's shift, and any weight, of each row that was fitted."""
    tallies, shifts, _ = fit.states.cells
    filled = (tallies[:, USED] > 0) & fit.quality.trusted[fit.states.layout.groups]
    cells, values, weights = [], [], []
    for rows in fit.sample.rows():
        own, y = rows.placement.per_row(), rows.responses[0]
        used = filled[own] & ~np.isnan(y)
        if rows.weights is not None:
            used &= rows.weights > 0
            weights.append(rows.weights[used])
        cells.append(own[used])
        values.append(y[used] - shifts[:, -1][cells[-1]])
    return (
        np.concatenate(cells),
        np.concatenate(values),
        np.concatenate(weights) if weights else None,
    )


def _counted_medians(y: Floats, counts: Floats, bounds: Ints) -> Floats:
    """Each run's median, were each value there as many times as its count."""
    order = np.lexsort((y, ragged.owners(ragged.sizes_of(bounds))))
    ends = np.append(0, counts[order].cumsum())
    middle, ranked = (ends[bounds[:-1]] + ends[bounds[1:]]) / 2, np.append(y[order], np.nan)
    low, high = (np.searchsorted(ends[1:], middle, side) for side in ("left", "right"))
    medians: Floats = (ranked[low] + ranked[high]) / 2
    return medians


class _Treatments:
    """The filled cells' sizes, means and sums of squares."""

    def __init__(self, fit: Fitted, cells: Cells) -> None:
        layout = fit.states.layout
        filled = (cells.tallies[:, USED] > 0) & fit.quality.trusted[layout.groups]
        tallies, shifts, triangles = (array[filled] for array in cells)
        self.groups = layout.groups[filled]
        sizes = np.bincount(self.groups, minlength=fit.n_groups)
        self.bounds, self.count = ragged.offsets_of(sizes), positive(sizes.astype(float))
        self.weight = tallies[:, WEIGHT]
        self.n = self.weight if fit.model.frequency else tallies[:, USED]
        origin = shifts[self.bounds[self.groups], 1]
        self.mean = (shifts[:, 1] - origin) + triangles[:, 0, 1] / triangles[:, 0, 0]
        self.floor = fit.solution.response_floor**2
        share = self.weight / self.total(self.weight)[self.groups]
        ss = triangles[:, 1, 1] ** 2
        self.ss = np.where(ss > self.floor[self.groups] * share, ss, 0)
        self.variance = np.where(self.ss > 0, self.ss / (self.n - 1), np.nan)
        self.df = np.where(self.count > 1, self.count - 1, np.nan)
        self.df_within = self.total(self.n) - self.count

    def total(self, values: Floats) -> Floats:
        return ragged.sums(values, self.bounds)

    def between(self, weight: Floats) -> Floats:
        centre = self.total(weight * self.mean) / self.total(weight)
        return self.total(weight * (self.mean - centre[self.groups]) ** 2)

    def classic(self, *, perfect: bool = True) -> Test:
        """The usual F. Unless a `perfect` fit can be real, no spread within cells gives NaN."""
        between, within = self.between(self.weight), self.total(self.ss)
        between = np.where(between > self.floor * (within == 0), between, 0)
        within = within if perfect else positive(within)
        test = f_test(between, self.df, within, self.df_within)
        df = {"df1": self.count - 1, "df2": self.df_within}
        return {"statistic": test["f"], "p_value": test["p_value"], **df}

    def welch(self) -> Test:
        precision = self.weight / self.variance
        unevenness = (1 - precision / self.total(precision)[self.groups]) ** 2 / (self.n - 1)
        spread = self.total(unevenness) / (self.count**2 - 1)
        f = self.between(precision) / (self.df * (1 + 2 * (self.count - 2) * spread))
        df2 = 1 / (3 * spread)
        return {
            "statistic": f,
            "df1": self.count - 1,
            "df2": df2,
            "p_value": f_tail(f, self.df, df2),
        }

    def bartlett(self) -> Test:
        pooled = self.total(self.ss) / self.df_within
        excess = self.total((self.n - 1) * np.log(pooled[self.groups] / self.variance))
        correction = 1 + (self.total(1 / (self.n - 1)) - 1 / self.df_within) / (3 * self.df)
        statistic = np.maximum(excess, 0) / correction
        p_value = chi2_tail(statistic, self.df)
        return {"statistic": statistic, "df1": self.count - 1, "p_value": p_value}
