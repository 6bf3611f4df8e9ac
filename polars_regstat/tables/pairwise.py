"""Comparisons between a factor's adjusted means: all pairs, or each with a control."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from polars_regstat.distributions.sides import Sides
from polars_regstat.errors import RegstatError
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Floats, Ints, quietly
from polars_regstat.linear import ratios
from polars_regstat.linear.covariance import Estimates
from polars_regstat.linear.families import Families, Means, find_factors
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.multiple import tested
from polars_regstat.model.scales import scale_of
from polars_regstat.nulls import null_with
from polars_regstat.options import Errors, Level, Names
from polars_regstat.states import limits
from polars_regstat.states.state import States
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, Value


def check_size(states: States, options: Mapping[str, Any]) -> None:
    """Nesting can only add to one factor's pairs. With `within` or a control there may be fewer."""
    if options["within"] is None and options["control"] is None:
        factors = find_factors(states.model, options["factor"], "factor")
        sizes = states.split()[0].levels.counts[factors].max(axis=0)
        limits.check_pairs(int((sizes * (sizes - 1) // 2).sum()), "levels")


@quietly
def pairwise(
    fit: Fitted,
    *,
    factor: Names,
    within: Names,
    slope: str | None,
    control: Level | None,
    adjust: str | None,
    alternative: str,
    relative: bool,
    level: float,
    errors: Errors,
) -> Table:
    families, sides = Families(fit, factor, within, slope), Sides(alternative)
    adjust = adjust or ("tukey" if control is None else "dunnett")
    if control is None or adjust == "dunnett":
        limits.check_pairs(int(families.pair_offsets[-1]), "levels")
    found = families.estimated(errors)
    if control is None:
        first, second = found.pairs(0, len(families.sizes))
    else:
        controls = families.find(control, "control")[families.family]
        second = np.flatnonzero(controls != np.arange(len(controls)))
        first = controls[second]
    lacking, family = first < 0, families.family[second]
    diff, error, df, status = estimates = found.differences(
        np.where(lacking, second, first), second
    )
    status = found.status(status, families.groups[family], np.where(lacking, 0, diff))
    diff[lacking] = error[lacking] = df[lacking] = np.nan
    short = ragged.present(families.groups[family[lacking]], fit.n_groups)

    p, critical = tested(found, second, estimates, adjust, sides, level)
    columns: dict[str, Value] = {
        "level": families.names.gather(second),
        "versus": families.names.extend_constant(None, 1).gather(first),
        "diff": diff,
        "std_error": error,
        "df": df,
        **sides.interval(diff, critical * error),
        "p_adj": p,
    }
    status = also(status, short, Status.no_reference)
    if relative:
        ratio, low, high = _ratios(found, first, second, estimates, sides, critical)
        unbounded = np.isnan(ratio) & ~np.isnan(critical * error)
        own = also(status[families.groups[family]], unbounded, Status.unbounded)
        columns |= {"ratio": ratio, "ratio_low": low, "ratio_high": high, "fit_status": own}
    return families.table("pairwise", family, columns, status)


def _ratios(
    found: Means, first: Ints, second: Ints, differences: Estimates, sides: Sides, critical: Floats
) -> tuple[Floats, Floats, Floats]:
    """The `second` means over the `first`, with limits at the family's critical value."""
    families, (response,) = found.families, found.families.fit.model.formula.responses
    scale = None if families.slope else scale_of(response)
    if scale is not None and scale.added:
        raise RegstatError(
            f"`relative` cannot give ratios after {response.label}, which adds a constant; "
            "use the response as it is, or its plain logarithm"
        )
    if scale is not None and scale.base is not None:
        ends = sides.interval(differences.value, critical * differences.error).values()
        ratio, low, high = (ratios.measured(scale, own) for own in (differences.value, *ends))
        return ratio, low, high
    if not (families.fit.for_estimates.has_level or families.slope):
        raise RegstatError(
            "`relative` divides by a mean, which absorbed effects leave unknown; "
            "take the response's logarithm, or write those factors as terms"
        )
    means = found.each()
    means = means._replace(value=means.value + families.origin[families.owners])
    top, bottom = (
        Estimates(means.value[at], means.error[at], means.df[at], means.status)
        for at in (second, first)
    )
    ratio, low, high = ratios.fieller(top, bottom, differences.error, critical)
    if not sides.both:  # over a negative mean, a larger difference is a smaller ratio
        upward = (bottom.value > 0) == (sides.alternative == "greater")
        low = np.where(upward, low, null_with(low, -np.inf))
        high = np.where(upward, null_with(high, np.inf), high)
    ratio, low, high = (ratios.measured(scale, own) for own in (ratio, low, high))
    return ratio, low, high
