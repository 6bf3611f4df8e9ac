"""Figures that only the reports show. Each table has one row per group."""

import numpy as np
import polars as pl

from polars_regstat.checks.flags import leverage_p
from polars_regstat.checks.influence import studentized
from polars_regstat.distributions.tails import t_critical
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.families import Families
from polars_regstat.linear.fitted import Fitted
from polars_regstat.options import Errors, Names
from polars_regstat.tabulating import Table

_EQUAL = 1e-6  # a relative spread among least significant differences that is only rounding


@quietly
def trial_precision(
    fit: Fitted, factor: Names, within: Names, level: float, errors: Errors
) -> Table:
    """CV in percent; Fisher's LSD, averaged over the pairs; and whether the pairs' LSDs differ."""
    families = Families(fit, factor, within)
    found = families.estimated(errors)
    first, second = found.pairs(0, len(families.sizes))
    _, error, df, _ = found.differences(first, second)
    each, known = t_critical(level, df) * error, ~np.isnan(error)
    groups = families.owners[first[known]]
    count, total, squares = (np.bincount(groups, each[known] ** p, fit.n_groups) for p in range(3))
    mean = fit.origin + fit.mean_response()
    # A CV needs a scale that starts at 0, and rows that have one variance.
    plain = not fit.model.formula.responses[0].wrapper and (
        fit.model.weights is None or fit.model.frequency
    )
    cv = (
        100 * np.sqrt(_error_of(fit, families.factors)) / np.where(plain & (mean > 0), mean, np.nan)
    )
    return _table(fit, cv=cv, lsd=total / count, uneven=squares * count > (1 + _EQUAL) * total**2)


def _error_of(fit: Fitted, factors: list[int]) -> Floats:
    """The mean square that the factors are tested on."""
    own = [
        term for term in fit.terms if not term.state_column and set(term.factors) == set(factors)
    ]
    return fit.error_of(own[0]) if own else fit.sums.mse


@quietly
def extremes(fit: Fitted, checks: pl.DataFrame) -> Table:
    """Beside `diagnostics`: the statistic behind `outlier_p`, and the largest leverage's p."""
    standard = np.sqrt(checks["outlier_share"].to_numpy() * fit.sums.df_resid)
    return _table(
        fit,
        max_student=studentized(standard, fit.sums.df_resid),
        leverage_p=np.minimum(leverage_p(fit, checks["max_leverage"].to_numpy()), 1),
        autocorrelation=1 - checks["durbin_watson"].to_numpy() / 2,
    )


def _table(fit: Fitted, **columns: np.ndarray) -> Table:
    return Table(np.arange(fit.n_groups), pl.DataFrame(columns, nan_to_null=True))
