"""One-way tests of equal means and equal variances, which treat each cell as a treatment."""

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import chi2_tail, f_tail
from polars_regstat.errors import RegstatError
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import Placement
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels.accumulate import USED, WEIGHT, Cells
from polars_regstat.kernels.jit import Floats
from polars_regstat.kernels.solve import OWN_FLOOR
from polars_regstat.model.terms import Model
from polars_regstat.states import limits
from polars_regstat.states.folding import fold_rows
from polars_regstat.states.rows import Rows
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.residuals import used_in_order
from polars_regstat.tables.summary import f_test
from polars_regstat.tables.table import Table, by_row, quietly

Test = dict[str, Floats]


def require_factors_only(model: Model) -> None:
    if model.products or not model.factors:
        raise RegstatError(
            f"`oneway` needs a model of factors alone, such as 'y ~ C(dose)', not '{model.formula}'"
        )


@quietly
def oneway(rows: Rows) -> Table:
    fit = Analysis(limits.checked(rows.states))
    treatments = _Treatments(fit, fit.states.cells)
    # In cells of two rows the distances from the median are always equal.
    levene = _Treatments(fit, _deviations(rows, fit)).classic(perfect=False)
    tests = [treatments.classic(), treatments.welch(), treatments.bartlett(), levene]
    return by_row("oneway", "test", ["classic", "welch", "bartlett", "levene"], tests, fit.status)


def _deviations(rows: Rows, fit: Analysis) -> Cells:
    """The states of each row's distance from its cell's median."""
    used = used_in_order(rows, fit, repeat=True)[0]
    cells, count = used.placement.per_row(), rows.layout.n_cells
    order, bounds = sort_by_number(cells, count)
    y = (used.responses[0] - fit.states.cells.shifts[:, -1][cells])[order]
    medians = ragged.as_lists(pl.Series(y), bounds).list.median().to_numpy()
    distance = np.abs(y - medians.repeat(ragged.sizes_of(bounds)))
    if used.weights is not None:
        distance *= np.sqrt(used.weights[order])
    return fold_rows([distance], Placement(np.arange(count), bounds), count)


class _Treatments:
    """The filled cells' sizes, means and sums of squares."""

    def __init__(self, fit: Analysis, cells: Cells) -> None:
        layout = fit.states.layout
        filled = (cells.tallies[:, USED] > 0) & fit.trusted[layout.groups]
        tallies, shifts, factors = (array[filled] for array in cells)
        self.groups = layout.groups[filled]
        sizes = np.bincount(self.groups, minlength=fit.n_groups)
        self.bounds, self.count = ragged.offsets_of(sizes), np.where(sizes > 0, sizes, np.nan)
        self.weight = tallies[:, WEIGHT]
        self.n = self.weight if fit.model.frequency else tallies[:, USED]
        origin = shifts[self.bounds[self.groups], 1]
        self.mean = (shifts[:, 1] - origin) + factors[:, 0, 1] / factors[:, 0, 0]
        self.floor = fit.solved.groups[OWN_FLOOR] ** 2
        share = self.weight / self.total(self.weight)[self.groups]
        ss = factors[:, 1, 1] ** 2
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
        within = within if perfect else np.where(within > 0, within, np.nan)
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
