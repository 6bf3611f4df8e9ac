"""Tukey's comparisons between a factor's adjusted means."""

import numpy as np

from polars_regstat.distributions import studentized_range
from polars_regstat.kernels.jit import quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.options import Errors
from polars_regstat.states import limits
from polars_regstat.tables.families import Families
from polars_regstat.tables.table import Table, Values


@quietly
def pairwise(
    fit: Fitted, *, factor: str, within: str | None, level: float, errors: Errors
) -> Table:
    families = Families(fit, factor, within)
    limits.check_pairs(int(families.pair_offsets[-1]), "levels")
    found = families.estimated(errors)
    first, second, diff, error = found.pairs(0, len(families.sizes))
    family, df = families.family[first], found.inference.df[families.groups]
    error /= np.sqrt(2)  # the unit of the studentized range
    margin = studentized_range.critical(level, families.sizes, df)[family] * error
    columns: Values = {
        "level": families.names(second),
        "versus": families.names(first),
        "diff": diff,
        "conf_low": diff - margin,
        "conf_high": diff + margin,
        "p_adj": studentized_range.tail(np.abs(diff) / error, families.sizes[family], df[family]),
    }
    return families.table("pairwise", family, columns, found.status(families.groups[family], diff))
