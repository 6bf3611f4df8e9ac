"""Adjusted means of a factor's levels, with compact letters."""

from itertools import pairwise
from string import ascii_letters

import numpy as np
import polars as pl

from polars_regstat.distributions import studentized_range
from polars_regstat.distributions.tails import t_critical
from polars_regstat.groups import ragged
from polars_regstat.kernels import comparisons
from polars_regstat.kernels.jit import Bools, Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.options import Errors
from polars_regstat.tables.families import Families, Means
from polars_regstat.tables.table import Table, Values

_PAIRS = 1 << 19  # compared at a time; only their letters are kept


@quietly
def means(fit: Fitted, *, factor: str, within: str | None, level: float, errors: Errors) -> Table:
    families = Families(fit, factor, within)
    found, groups = families.estimated(errors), families.groups[families.family]
    mean, error = found.each()
    df = found.inference.df
    critical = studentized_range.critical(level, families.sizes, df[families.groups]) / np.sqrt(2)
    starts = np.unique(families.pair_offsets[:-1] // _PAIRS, return_index=True)[1]
    spans = pairwise([0, *starts[1:], len(families.sizes)])
    letters = pl.concat([_letters(found, a, b, mean, ~np.isnan(error), critical) for a, b in spans])
    mean += fit.origin[groups]
    margin = t_critical(level, df)[groups] * error
    columns: Values = {
        "level": families.names(np.arange(len(mean))),
        "mean": mean,
        "std_error": error,
        "df": np.where(fit.df_resid == 0, 0, df)[groups],
        "conf_low": mean - margin,
        "conf_high": mean + margin,
        "letters": letters,
    }
    return families.table("means", families.family, columns, found.status(groups, mean))


def _letters(
    found: Means, low: int, high: int, mean: Floats, shown: Bools, critical: Floats
) -> pl.Series:
    """For the families `low:high`. The largest mean gets `a`; after 52 letters comes `a2`."""
    families, pairs = found.families, found.pairs(low, high)
    differ = np.abs(pairs.diff) > critical[families.family[pairs.first]] * pairs.error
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
