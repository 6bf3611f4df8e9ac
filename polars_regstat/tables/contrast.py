"""Planned contrasts of a factor's adjusted means, and polynomial trends."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polars_regstat.distributions.sides import Sides
from polars_regstat.errors import ColumnError, RegstatError
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.combine import Mixtures
from polars_regstat.linear.families import Families
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.dtypes import is_text
from polars_regstat.options import Contrasts, Errors, Names
from polars_regstat.states import values
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Labels, Table, Values

_TRENDS = ("linear", "quadratic", "cubic")
_CANCELLED = 1e-12  # of the weights' sizes: their sum is zero, but for rounding


class _Planned(NamedTuple):
    """The contrasts to estimate: one for each family and name."""

    family: Ints
    names: Labels
    mixtures: Mixtures
    lacking: Bools  # whether the family lacks one of the contrast's levels


@quietly
def contrast(
    fit: Fitted,
    *,
    factor: Names,
    contrasts: Contrasts,
    within: Names,
    slope: str | None,
    alternative: str,
    level: float,
    errors: Errors,
) -> Table:
    families = Families(fit, factor, within, slope)
    planned = _trends(families) if contrasts == "poly" else _given(families, contrasts)
    family, names, mixtures, lacking = planned
    groups = families.groups[family]
    means = families.estimated(errors)
    estimate, error, df, status = means.mixed(mixtures)
    status = means.status(status, groups, np.where(lacking, 0, estimate))
    status = also(status, ragged.present(groups[lacking], len(status)), Status.no_reference)
    total, size = (
        ragged.sums(w, mixtures.bounds) for w in (mixtures.weights, abs(mixtures.weights))
    )
    estimate += np.where(np.abs(total) > _CANCELLED * size, total * families.origin[groups], 0)
    estimate[lacking] = error[lacking] = df[lacking] = np.nan
    sides = Sides(alternative)
    columns: Values = {
        "contrast": names,
        "estimate": estimate,
        "std_error": error,
        "df": df,
        "t": estimate / error,
        "p_value": sides.p_value(estimate / error, df),
        **sides.interval(estimate, sides.critical(level, df) * error),
    }
    return families.table("contrast", family, columns, status)


def _given(families: Families, contrasts: Mapping[str, Mapping[Any, float]]) -> _Planned:
    if not families.fit.for_estimates.has_level and families.slope is None:
        for name, own in contrasts.items():
            if abs(sum(own.values())) > _CANCELLED * sum(map(abs, own.values())):
                raise RegstatError(f"with absorbed effects, the weights of {name!r} must add to 0")
    used = [{k: w for k, w in own.items() if w != 0} for own in contrasts.values()]
    places = {level: families.find(level, "contrasts") for own in used for level in own}
    members = np.column_stack([places[level] for own in used for level in own])
    family, picks = np.divmod(np.arange(len(members) * len(used)), len(used))
    bounds = ragged.offsets_of(np.array([len(own) for own in used])[picks])
    weights = np.tile([float(w) for own in used for w in own.values()], len(members))
    lacking = ragged.sums((members < 0).ravel().astype(float), bounds) > 0
    members = np.where(members < 0, families.offsets[:-1, None], members).ravel()
    names = Labels(tuple(contrasts), picks)
    return _Planned(family, names, Mixtures(bounds, members, weights), lacking)


def _trends(families: Families) -> _Planned:
    """Orthogonal polynomials of length 1, as in R's `contr.poly`."""

    def dot(left: Floats, right: Floats) -> Floats:
        return ragged.sums(left * right, families.offsets)[families.family]

    x = _spacing(families)
    basis = [1 / np.sqrt(families.sizes[families.family])]
    x = x - basis[0] * dot(x, basis[0])
    for _ in _TRENDS:
        power = x * basis[-1]
        for earlier in basis * 2:  # Gram-Schmidt twice is orthogonal to rounding
            power -= earlier * dot(power, earlier)
        basis.append(power / np.sqrt(dot(power, power)))
    family, degree = ragged.expand(np.minimum(families.sizes - 1, len(_TRENDS)))
    row, within = ragged.expand(families.sizes[family])
    members = families.offsets[family][row] + within
    weights = np.array(basis[1:])[degree[row], members]
    mixtures = Mixtures(ragged.offsets_of(families.sizes[family]), members, weights)
    return _Planned(family, Labels(_TRENDS, degree), mixtures, np.zeros(len(family), dtype=bool))


def _spacing(families: Families) -> Floats:
    """The levels' values, where they are numbers or times; an Enum's places otherwise."""
    if len(families.factors) > 1:
        raise RegstatError("a trend runs along one factor; name the others as `within`")
    levels, codes = families.levels(families.factors[0])
    numbers = levels
    if is_text(levels.dtype):
        numbers = levels.cast(pl.String).cast(pl.Float64, strict=False)
    x = values.as_floats(numbers)[codes]
    ranked = np.lexsort((x, families.family))
    unusable = ~np.isfinite(x)
    unusable[ranked[1:]] |= (np.diff(x[ranked]) == 0) & (np.diff(families.family) == 0)
    order = families.position
    if isinstance(levels.dtype, pl.Enum):  # a level that a group lacks keeps its place
        order = levels.to_physical().to_numpy()[codes]
    elif is_text(levels.dtype) and unusable.any():
        name = families.fit.model.factors[families.factors[0]].columns[0]
        raise ColumnError(
            f"a trend needs levels that are numbers, times or an Enum, but {name!r} is text such "
            f"as {levels[int(codes[unusable][0])]!r}; cast it, or give each contrast's weights"
        )
    return np.where(ragged.sums(unusable * 1.0, families.offsets)[families.family] > 0, order, x)
