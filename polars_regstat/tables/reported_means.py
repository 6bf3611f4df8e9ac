"""Adjusted means as reports show them: with letters at `alpha`, and a trial's precision."""

import numpy as np
import polars as pl

from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear import ratios
from polars_regstat.linear.families import Families
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.letters import letters_of
from polars_regstat.model.scales import scale_of
from polars_regstat.options import Errors, Names
from polars_regstat.tables.means import with_letters
from polars_regstat.tabulating import Table


@quietly
def reported_means(
    fit: Fitted,
    *,
    factor: Names,
    within: Names,
    slope: str | None,
    level: float,
    alpha: float,
    adjust: str,
    errors: Errors,
) -> Table:
    """The columns of `means`, and four that are the same in all of a group's rows.

    `lsd_low` and `lsd` are the smallest and largest difference that would part two letters.
    `overall` is the mean of the means, on the response's own scale.
    """
    families = Families(fit, factor, within, slope)
    found = families.estimated(errors)
    each = found.each()
    letters = letters_of(found, each, 1 - alpha, adjust)
    groups, frame = with_letters(found, each, letters, level)
    bounds = ragged.offsets_of(np.bincount(families.groups, minlength=fit.n_groups))
    sums, counts = (np.bincount(families.owners, w, fit.n_groups) for w in (each.value, None))
    scale = scale_of(fit.model.formula.responses[0])
    by_group = {
        "cv_percent": _cv_percent(fit, families.factors),
        "lsd_low": -ragged.maxima(-letters.least[0], bounds),
        "lsd": ragged.maxima(letters.least[1], bounds),
        "overall": ratios.measured(scale, sums / counts + families.origin),
    }
    return Table(groups, frame.hstack(pl.DataFrame(by_group, nan_to_null=True)[groups]))


def _cv_percent(fit: Fitted, factors: list[int]) -> Floats:
    """A CV needs a scale that starts at 0, and rows that have one variance."""
    model, mean = fit.model, fit.origin + fit.mean_response()
    is_plain = not model.formula.responses[0].wrapper and (model.weights is None or model.frequency)
    own = [t for t in fit.terms if not t.state_column and set(t.factors) == set(factors)]
    variance = fit.error_of(own[0]) if own else fit.sums.mse
    return np.where(is_plain & (mean > 0), 100 * np.sqrt(variance) / mean, np.nan)
