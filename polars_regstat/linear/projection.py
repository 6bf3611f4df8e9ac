"""A solved model evaluated at rows, new points or averages of levels."""

from collections.abc import Sequence

import numpy as np

from polars_regstat.kernels import project as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.jit import Floats, Ints, addresses_of
from polars_regstat.kernels.project import Points
from polars_regstat.kernels.solve import Entries
from polars_regstat.tables.analysis import Analysis


def points_of(
    fit: Analysis, cells: Ints, groups: Ints, patterns: Ints, numeric: Sequence[Floats]
) -> Points:
    """Points in `cells`, which have `groups` and `patterns`. The caller keeps `numeric` alive."""
    usable = np.append(fit.trusted, False)[groups]  # an unknown group is -1
    return Points(cells, groups, np.where(usable, patterns, -1), addresses_of([None, *numeric]))


def project(
    fit: Analysis,
    points: Points,
    entries: Entries,
    *,
    variance: bool,
    response: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Fitted values less the group's `origin`, or a `response`'s residuals; variances over σ²."""
    size, deficient = len(points.cells), fit.deficient.astype(np.int64)
    fitted, variances = np.empty(size), np.empty(size if variance else 0)
    observed = int(addresses_of([response])[0])
    arguments = points, entries, fit.design.plan, fit.solved, deficient, observed, fitted, variances
    threads.over_range(lambda a, b: kernel.project(a, b, *arguments), size)
    return fitted, variances


def origin(fit: Analysis) -> Floats:
    """What each group's fitted values are measured from, to keep large offsets out of them."""
    return np.ascontiguousarray(fit.solved.origins[:, -1]) * fit.model.intercept


def at_levels(
    fit: Analysis, groups: Ints, positions: Ints, numeric: Sequence[Floats], *, variance: bool
) -> tuple[Floats, Floats]:
    """`project` for points given by group, by levels within the group, and by numeric values."""
    patterns = fit.states.levels.patterns(groups, positions)
    points = points_of(fit, np.arange(len(groups)), groups, patterns.numbers, numeric)
    return project(fit, points, fit.design.entries(patterns), variance=variance)
