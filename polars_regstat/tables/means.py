"""Adjusted means of a factor's levels, with compact letters."""

from itertools import pairwise
from string import ascii_letters

import numpy as np
import polars as pl

from polars_regstat.distributions.studentized_range import tukey
from polars_regstat.distributions.tails import t_critical
from polars_regstat.groups import ragged
from polars_regstat.kernels import comparisons
from polars_regstat.kernels.arrays import Bools, Floats, quietly
from polars_regstat.linear import ratios
from polars_regstat.linear.families import Families
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.scales import scale_of
from polars_regstat.options import Errors, Names
from polars_regstat.tabulating import Table, Values

_PAIRS = 1 << 19  # compared at a time; only their letters are kept


@quietly
def means(
    fit: Fitted, *, factor: Names, within: Names, slope: str | None, level: float, errors: Errors
) -> Table:
    families = Families(fit, factor, within, slope)
    found, groups = families.estimated(errors), families.owners
    mean, error, df, status = found.each()
    starts = np.unique(families.pair_offsets[:-1] // _PAIRS, return_index=True)[1]
    spans = pairwise([0, *starts[1:], len(families.sizes)])
    letters = []
    for low, high in spans:
        first, second = found.pairs(low, high)
        differences = found.differences(first, second)
        critical = tukey(families.sizes[low:high]).critical(
            level, families.family[first] - low, differences.df
        )
        differ = np.abs(differences.value) > critical * differences.error
        letters.append(_letters(families, low, high, mean, ~np.isnan(error), differ))
        status = np.minimum(status, differences.status)
    mean += families.origin[groups]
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
        "letters": pl.concat(letters),
    }
    return families.table("means", families.family, columns, found.status(status, groups, mean))


def _letters(
    families: Families, low: int, high: int, mean: Floats, shown: Bools, differ: Bools
) -> pl.Series:
    """The letters of the families `low:high`, given which of their pairs of means `differ`.

    The largest mean gets `a`. After 52 letters comes `a2`.
    """
    own = slice(families.offsets[low], families.offsets[high])
    order = np.lexsort((-mean[own], families.family[own]))
    ranked = np.where(shown[own], families.position[own], -1)[order]
    offsets, pair_offsets = (
        o[low : high + 1] - o[low] for o in (families.offsets, families.pair_offsets)
    )
    needed, rows, letters = 4 * len(order), *np.empty((2, 0), dtype=np.int64)
    while needed > len(rows):
        rows, letters = np.empty((2, needed), dtype=np.int64)
        needed = comparisons.cover_with_letters(
            offsets, ranked, pair_offsets, differ, rows, letters
        )
    rows, letters = rows[:needed], letters[:needed]
    alphabet = [
        ascii_letters[at % 52] + (str(at // 52 + 1) if at >= 52 else "")
        for at in range(letters.max(initial=0) + 1)
    ]
    flat = pl.Series(alphabet).gather(letters[np.argsort(rows, kind="stable")])
    lists = ragged.as_lists(flat, ragged.offsets_of(np.bincount(rows, minlength=len(order))))
    return lists.list.join("").replace("", None)
