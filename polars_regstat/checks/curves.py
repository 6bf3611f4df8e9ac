"""Whether the residuals follow a curve: in the fitted values (RESET), or in one predictor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from polars_regstat.distributions.tails import f_test
from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.terms import Model
from polars_regstat.states.centring import mean_and_spread

POWERS = 2  # of the fitted values: their square and cube
_NEW = 1e-7  # of a standardised column's norm: a power that adds less to the design is rounding


class Curve(NamedTuple):
    """A test of some columns that were added to the design. Arrays have one value per group."""

    f: Floats
    p: Floats
    share: Floats  # of the residual sum of squares
    df: Floats


def predictors(model: Model) -> dict[int, str]:
    """The numeric predictors that have a slope of their own, by their column in the state."""
    found = {}
    for term in model.effects:
        if len(numbers := model.numeric_part(term.variables)) == 1 and not term.contrasts:
            node = numbers[0].node  # a column, whether or not it is centred
            found[term.state_column] = node if isinstance(node, str) else numbers[0].label
    return found


class Squares:
    """The square of each predictor, standardised in its group."""

    def __init__(self, fit: Fitted) -> None:
        self._scales = {}
        for column in predictors(fit.model):
            mean, spread = mean_and_spread(fit.sample.stored, column)
            if not fit.model.intercept:  # then a square about the mean would bring a constant
                mean, spread = np.zeros_like(mean), np.hypot(mean, spread)
            self._scales[column] = mean, np.where(spread > 0, spread, np.inf)

    def of_rows(self, numeric: Sequence[Floats], groups: Ints) -> list[Floats]:
        return [
            ((numeric[column - 1] - mean[groups]) / spread[groups]) ** 2
            for column, (mean, spread) in self._scales.items()
        ]


def reset(fit: Fitted, left: Floats) -> Curve:
    """`left` is what the design leaves of the powers, the `Squares` and, last, the residuals."""
    square, cube, resid = left[:, :, 0], left[:, :, 1], left[:, :, -1]
    first, first_ss, resid = _fit_one(fit, square, resid)
    second, second_ss, resid = _fit_one(fit, _fit_one(fit, square, cube)[2], resid)
    return _tested(fit, first_ss + second_ss, first.astype(float) + second, resid)


def sharpest_bend(fit: Fitted, left: Floats) -> tuple[Ints, Curve]:
    """Which of the `predictors` gains most from its square, or -1. Its p is Bonferroni's."""
    untested = Curve(*np.full((4, fit.n_groups), np.nan))
    bends = [untested]
    term_columns = np.array([term.state_column for term in fit.terms])
    for at, column in enumerate(predictors(fit.model), start=POWERS):
        is_new, ss, resid = _fit_one(fit, left[:, :, at], left[:, :, -1])
        is_fitted = fit.solution.df[term_columns == column].any(axis=0)
        bends.append(_tested(fit, ss, (is_new & is_fitted).astype(float), resid))
    f, p, share, df = np.array(bends).transpose(1, 0, 2)
    sharpest = np.nan_to_num(share, nan=-1).argmax(axis=0), np.arange(fit.n_groups)
    adjusted = np.minimum(p[sharpest] * (~np.isnan(p)).sum(axis=0), 1)
    return sharpest[0] - 1, Curve(f[sharpest], adjusted, share[sharpest], df[sharpest])


def _fit_one(fit: Fitted, column: Floats, response: Floats) -> tuple[Bools, Floats, Floats]:
    """Whether the column is new to the design, the sum that it explains, and what it leaves."""
    squares = np.einsum("gi,gi->g", column, column)
    is_new = squares > _NEW**2 * fit.sample.weight
    slope = np.where(is_new, np.einsum("gi,gi->g", column, response) / squares, 0)
    explained = np.where(is_new, slope**2 * squares, 0)
    return is_new, explained, response - np.nan_to_num(column) * slope[:, None]


def _tested(fit: Fitted, ss: Floats, df: Floats, resid: Floats) -> Curve:
    rest = np.einsum("gi,gi->g", resid, resid)
    test = f_test(ss, df, rest, fit.sums.df_resid - df)
    share = np.where(np.isnan(test["f"]), np.nan, ss / (ss + rest))
    return Curve(test["f"], test["p_value"], share, df)
