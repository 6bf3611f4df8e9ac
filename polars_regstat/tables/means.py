"""Adjusted means of a factor's levels, with compact letters."""

import numpy as np

from polars_regstat.distributions.tails import t_critical
from polars_regstat.kernels.arrays import quietly
from polars_regstat.linear import ratios
from polars_regstat.linear.covariance import Estimates
from polars_regstat.linear.families import Families, Means
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.letters import Letters, letters_of
from polars_regstat.model.scales import scale_of
from polars_regstat.options import Errors, Names
from polars_regstat.tabulating import Table, Values


@quietly
def means(
    fit: Fitted, *, factor: Names, within: Names, slope: str | None, level: float, errors: Errors
) -> Table:
    found = Families(fit, factor, within, slope).estimated(errors)
    each = found.each()
    return with_letters(found, each, letters_of(found, each, level), level)


@quietly
def with_letters(found: Means, each: Estimates, letters: Letters, level: float) -> Table:
    families = found.families
    fit, groups, (mean, error, df, _) = families.fit, families.owners, each
    mean = mean + families.origin[groups]
    margin = t_critical(level, df) * error
    scale = scale_of(fit.model.formula.responses[0])
    columns: Values = {
        "level": families.names,
        "n": families.counts(),
        "mean": mean,
        "std_error": error,
        "df": np.where(fit.sums.df_resid[groups] == 0, np.fmax(df, 0), df),
        "conf_low": mean - margin,
        "conf_high": mean + margin,
        "response_mean": ratios.measured(scale, mean),
        "response_low": ratios.measured(scale, mean - margin),
        "response_high": ratios.measured(scale, mean + margin),
        "letters": letters.texts,
    }
    status = found.status(letters.status, groups, mean)
    return families.table("means", families.family, columns, status)
