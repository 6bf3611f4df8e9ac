"""Compact letters: adjusted means that share a letter do not clearly differ."""

from itertools import pairwise
from string import ascii_letters
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.distributions.sides import Sides
from polars_regstat.distributions.studentized_range import tukey
from polars_regstat.groups import ragged
from polars_regstat.kernels import comparisons
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.linear.covariance import Estimates
from polars_regstat.linear.families import Families, Means
from polars_regstat.linear.multiple import separate

_PAIRS = 1 << 19  # compared at a time; only their letters are kept


class Letters(NamedTuple):
    texts: pl.Series  # for each mean
    status: Ints  # for each group
    # (2, families): the smallest and the largest of the pairs' least significant differences.
    least: Floats


@quietly
def letters_of(found: Means, each: Estimates, level: float, adjust: str = "tukey") -> Letters:
    """`each` has the means. Holm's test goes by steps, so it has no least difference."""
    families, status, texts = found.families, each.status, []
    least = np.full((2, len(families.sizes)), np.nan)
    starts = np.unique(families.pair_offsets[:-1] // _PAIRS, return_index=True)[1]
    for low, high in pairwise([0, *starts[1:], len(families.sizes)]):
        first, second = found.pairs(low, high)
        differences, family = found.differences(first, second), families.family[first] - low
        if adjust == "tukey":
            critical = tukey(families.sizes[low:high]).critical(level, family, differences.df)
        else:
            sides = Sides("two-sided")
            p, critical = separate(family, differences, sides, level, holm=adjust == "holm")
        margins = critical * differences.error
        if adjust == "holm":
            differ = p < 1 - level
        else:
            differ = np.abs(differences.value) > margins
            bounds = families.pair_offsets[low : high + 1] - families.pair_offsets[low]
            least[:, low:high] = -ragged.maxima(-margins, bounds), ragged.maxima(margins, bounds)
        texts.append(_cover(families, low, high, each.value, ~np.isnan(each.error), differ))
        status = np.minimum(status, differences.status)
    return Letters(pl.concat(texts), status, least)


def _cover(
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
