"""The assumptions behind a fit, checked in every group. Weighted fits are scaled by √w first."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_regstat.columns import FLAGS
from polars_regstat.distributions import normality
from polars_regstat.distributions.tails import chi2_tail, normal_tail, t_tails
from polars_regstat.groups import ragged
from polars_regstat.groups.numbering import number_rows
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels import project as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.jit import Bools, Floats, Ints
from polars_regstat.kernels.solve import SS_RESID, Solved
from polars_regstat.linear.solution import solve
from polars_regstat.model.terms import Term
from polars_regstat.states import limits
from polars_regstat.states.folding import fold_rows
from polars_regstat.states.rows import Rows
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.residuals import RowFit, used_in_order
from polars_regstat.tables.summary import f_test
from polars_regstat.tables.table import Table, Values, frame_of, quietly

_FLAT = 1e-20  # a variance this small beside the mean square is rounding: the values are equal

# Each of the six checks gets an eighth of `alpha`. The rest is held back because several of their
# p-values are approximations.
_SHARES = 8

Checks = dict[str, Floats]


@quietly
def diagnostics(rows: Rows, order_by: Sequence[pl.Series], alpha: float) -> Table:
    fit = Analysis(limits.checked(rows.states), basis=True)
    order = None
    if order_by:
        numbers, examples = number_rows(order_by, len(order_by[0]))
        order = sort_by_number(numbers, len(examples))[0]
    ordered, bounds, _ = used_in_order(rows, fit, order, repeat=True)
    used = RowFit(ordered, fit)
    # Residuals in units of σ: no check depends on scale, and their powers cannot overflow.
    scaled = used.resid * np.sqrt(used.weights / fit.mse[used.groups])
    values = {
        **_linearity(used, scaled),
        **_normality(scaled, bounds),
        **_independence(used, scaled, bounds),
        **_equal_variance(used, scaled, bounds),
        **_influence(used, bounds),
    }
    raised = _flags(fit, values, alpha, ordered=bool(order_by))
    extra: Values = {"flags": _flag_lists(raised, fit.trusted), "fit_status": fit.status}
    return Table(np.arange(fit.n_groups), frame_of("diagnostics", {**values, **extra}))


def _refit(used: RowFit, added: Sequence[Floats], response: Floats) -> Solved:
    """Regress another response on the design and, after it, on some more columns."""
    rows, fit = used.rows, used.fit
    columns = (*rows.numeric, *added, response)
    cells = fold_rows(columns, rows.placement, rows.layout.n_cells, weights=rows.weights)
    more = (Term((), len(rows.numeric) + at + 1, (), frozenset()) for at in range(len(added)))
    return solve(fit.states, (*fit.terms, *more), cells=cells, sums_only=True).solved


def _linearity(used: RowFit, scaled: Floats) -> Checks:
    fit = used.fit
    z = used.centred / np.sqrt(fit.ss_model / fit.n)[used.groups]
    squared = z * z
    solved = _refit(used, [squared, squared * z], scaled / np.sqrt(used.weights))
    df = np.where(solved.df[-2:].sum(axis=0) == 2, 2, np.nan)
    test = f_test(solved.ss[-2:].sum(axis=0), df, solved.groups[SS_RESID], fit.df_resid - 2)
    return {"reset_f": test["f"], "reset_p": test["p_value"]}


def _centred(values: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """Values less their group's mean, and their sum of squares; NaN where they are all equal."""
    n = ragged.sizes_of(bounds)
    mean = ragged.sums(values, bounds) / n
    centred = values - mean.repeat(n)
    total = ragged.sums(centred * centred, bounds)
    return centred, np.where(total > _FLAT * n * mean * mean, total, np.nan)


def _normality(scaled: Floats, bounds: Ints) -> Checks:
    centred, total = _centred(scaled, bounds)
    w, p = normality.shapiro_wilk(centred, bounds)
    statistic = normality.jarque_bera(centred, bounds)
    values = {
        "shapiro_w": w,
        "shapiro_p": p,
        "jarque_bera": statistic,
        "jarque_bera_p": np.exp(-statistic / 2),
    }
    return {name: value + 0 * total for name, value in values.items()}


def _independence(used: RowFit, scaled: Floats, bounds: Ints) -> Checks:
    fit, n, df = used.fit, used.fit.n, used.fit.df_error
    steps = np.diff(scaled, prepend=0.0)
    steps[bounds[:-1][ragged.sizes_of(bounds) > 0]] = 0
    statistic = ragged.sums(steps * steps, bounds) / df
    statistic[~(fit.mse > 0) | (n < 2)] = np.nan
    traces, roots = np.empty((3, fit.n_groups)), np.sqrt(used.weights)
    arguments = bounds, used.points, fit.entries, fit.design.plan, fit.solved, roots, traces
    threads.over_segments(lambda a, b: kernel.serial_traces(a, b, *arguments), bounds, 4)
    # Durbin and Watson (1971): the exact mean and variance under independent normal errors.
    first = 2 * (n - 1) - traces[0]
    second = 2 * (3 * n - 4) - 2 * traces[1] + traces[2]
    variance = np.where(df > 1, 2 * (second - first**2 / df) / (df * (df + 2)), np.nan)
    z = np.abs(statistic - first / df) / np.sqrt(np.where(variance > 1e-12, variance, np.nan))
    return {"durbin_watson": statistic, "durbin_watson_p": 2 * normal_tail(z)}


def _equal_variance(used: RowFit, scaled: Floats, bounds: Ints) -> Checks:
    """Koenker's form: n·R² of the squared residuals on the scaled design and a constant."""
    fit, (centred, total) = used.fit, _centred(scaled * scaled, bounds)
    if used.rows.weights is None and fit.model.intercept:
        solved = _refit(used, [], centred)
    else:
        unscale = 1 / np.sqrt(used.weights)
        solved = _refit(used, [unscale], centred * unscale)
    df = solved.df.sum(axis=0) - 1
    explained = np.maximum(1 - solved.groups[SS_RESID] / total, 0)
    statistic = np.where(df > 0, fit.n * explained, np.nan)
    return {"breusch_pagan": statistic, "breusch_pagan_p": chi2_tail(statistic, df)}


def _influence(used: RowFit, bounds: Ints) -> Checks:
    fit, rows = used.fit, used.influence()
    press = ragged.sums(used.weights * (used.resid / used.spare) ** 2, bounds) + 0 * fit.mse
    student = np.abs(rows["student_resid"])
    tested = ragged.sums(1.0 * (student == student), bounds)
    worst = t_tails(ragged.maxima(student, bounds), fit.df_resid - 1)
    return {
        "press": press,
        "pred_r2": 1 - press / fit.ss_total,
        "max_leverage": ragged.maxima(rows["leverage"], bounds),
        "max_cooks_d": ragged.maxima(rows["cooks_d"], bounds),
        "outlier_p": np.minimum(tested * worst, 1),
    }


def _leverage_p(fit: Analysis, leverage: Floats) -> Floats:
    """Bonferroni p of the largest leverage, whose F transform is exact for normal predictors."""
    least = fit.model.intercept / fit.n
    test = f_test(np.maximum(leverage - least, 0), fit.df_model, 1 - leverage, fit.df_resid)
    return fit.n * test["p_value"]


def _flags(fit: Analysis, values: Checks, alpha: float, *, ordered: bool) -> list[Bools]:
    large = fit.n > normality.SHAPIRO_MAX
    # With one residual df, the design alone fixes the residuals' pattern.
    free = np.where(fit.df_resid > 1, 0, np.nan)
    p_values = {
        "nonlinear": values["reset_p"],
        "non_normal": np.where(large, values["jarque_bera_p"], values["shapiro_p"]) + free,
        "autocorrelated": values["durbin_watson_p"] + (0 if ordered else np.nan),
        "heteroscedastic": values["breusch_pagan_p"] + free,
        "outlier": values["outlier_p"],
        "high_leverage": _leverage_p(fit, values["max_leverage"]),
    }
    return [p_values[flag] < alpha / _SHARES for flag in FLAGS]


def _flag_lists(raised: Sequence[Bools], checked: Bools) -> pl.Series:
    subsets = [
        [flag for bit, flag in enumerate(FLAGS) if number >> bit & 1]
        for number in range(2 ** len(FLAGS))
    ]
    numbers = sum(flag.astype(np.int64) << bit for bit, flag in enumerate(raised))
    lists = pl.Series([*subsets, None], dtype=pl.List(pl.String))
    return lists.gather(np.where(checked, numbers, len(subsets)))
