"""The ratios of variances that minimise each group's REML criterion, by Newton's method.

Each kind's units are scaled to a mean weight of 1, so a ratio has no unit of measurement.
"""

import math
from typing import NamedTuple

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import Bools, Floats, Floats2D, Floats3D, Floats4D, Ints, Ints2D
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.language import helper, inlined, kernel_with_room
from polars_regstat.kernels.likelihood import (
    LOG_BOTH,
    LOG_RESID,
    LOG_UNITS,
    N_SERIES,
    Equations,
    Work,
    curvature,
    evaluate,
    row_start,
)
from polars_regstat.kernels.links import MAX_LINKS, Links, UnitOrder, place_of
from polars_regstat.kernels.signatures import Room

# A kind of unit has a variance to estimate; or the terms fix its effects; or the data cannot tell
# its variance from the others'.
FREE, FIXED, CONFOUNDED = range(3)

_MAX_RATIO = 1e9  # rounding grows with the ratio, and past this leaves fewer than six digits
_MAX_STEPS, _MAX_HALVINGS = 100, 12
# Sizes of a step, in the logarithm of a mean square.
_LONGEST, _SAFE, _CONVERGED = 3.0, 1e-3, 1e-9
_ROUNDING = 1e-14  # of a step, for each unit of the largest ratio
_DEPENDENT = 1e-9  # the share of a kind's information that is only rounding
_FLAT = 1e-6  # the least curvature that a step assumes
_LEAST_START, _MOST_START = 0.5, 100.0


class Problem(NamedTuple):
    order: UnitOrder
    links: Links
    weights: Floats  # (cells)
    roots: Floats2D  # (groups, kinds): what each kind's indicators are multiplied by
    totals: Floats2D  # (widest, units): the units' weighted totals of each design column
    # (groups, widest, widest): a design row times this gives its orthonormal coordinates and,
    # last, its share of the residuals' norm.
    bases: Floats3D
    df: Floats  # (groups): of the ordinary fit's residuals
    products: Ints2D  # as in `Work`


class Found(NamedTuple):
    converged: Bools  # (groups); on entry, those that are to be fitted
    roles: Ints2D  # (groups, kinds)
    ratios: Floats2D  # (groups, kinds)
    criterion: Floats2D  # (groups, planes)
    log_resid: Floats2D  # (groups, planes)
    left: Floats4D  # (groups, 1 + kinds, widest, widest), as `evaluate` gives it
    left_at_zero: Floats4D


class _Newton(NamedTuple):
    """One value for each kind of unit."""

    moving: Bools
    scales: Floats  # about the kind's mean square over the residual's
    steps: Floats  # in the logarithm of that
    before: Floats  # the ratios from which the step is taken
    matrix: Floats2D


@kernel_with_room
def fit_groups(room: Room, first: int, last: int, given: Problem, found: Found, halt: Ints) -> None:
    width, n_kinds, planes = len(given.totals), found.ratios.shape[1], found.criterion.shape[1]
    side, most, most_changing = (width + LANES - 1) // LANES * LANES, 0, 0
    for g in range(first, last):
        if found.converged[g]:
            own = _equations(given, g, side, given.df)
            most = max(most, row_start(own, own.high))
            most_changing = max(
                most_changing, row_start(own, own.high) - row_start(own, own.changing)
            )
    rows = scratch.floats(room, most + LANES)
    work = Work(
        given.products,
        scratch.matrix(room, N_SERIES, planes),
        scratch.aligned_matrix(room, planes, width * side + most_changing + LANES),
        scratch.aligned_matrix(room, planes, side + MAX_LINKS + 1 + LANES),
        scratch.ints(room, MAX_LINKS),
    )
    newton = _Newton(
        scratch.bools(room, n_kinds),
        scratch.floats(room, n_kinds),
        scratch.floats(room, n_kinds),
        scratch.floats(room, n_kinds),
        scratch.matrix(room, n_kinds, n_kinds),
    )
    for g in range(first, last):
        if found.converged[g] and not halt[0]:
            own = _equations(given, g, side, rows)
            _fill(given, g, own)
            evaluate(own, found.ratios[g], work, found.left_at_zero[g], halt)
            _find_roles(work.series[LOG_BOTH], given, g, newton.matrix, found.roles[g])
            found.converged[g] = _minimise(own, given, g, work, newton, found, halt)


@inlined
def _equations(given: Problem, g: int, side: int, rows: Floats) -> Equations:
    order = given.order
    low, high = order.starts[g], order.starts[g + 1]
    changing = low + order.counts[g, order.kinds[low]]
    return Equations(low, changing, high, order.kinds, given.links, len(given.totals), side, rows)


@helper
def _fill(given: Problem, g: int, own: Equations) -> None:
    order, rows, roots = given.order, own.rows, given.roots[g]
    for at in range(row_start(own, own.high)):
        rows[at] = 0.0
    for unit in range(own.low, own.high):
        start = row_start(own, unit)
        for j in range(own.width):
            total = given.totals[j, unit] * roots[order.kinds[unit]]
            if total != 0.0:
                for c in range(j, own.width):
                    rows[start + c] += total * given.bases[g, j, c]
    for cell in range(order.cell_offsets[g], order.cell_offsets[g + 1]):
        for a in range(len(roots) * order.filled[cell]):
            for b in range(len(roots)):
                unit, other = order.units[a, cell], order.units[b, cell]
                if unit <= other:
                    place = -1 if unit == other else place_of(own.links, unit, other, 0)
                    weight = given.weights[cell] * roots[a] * roots[b]
                    rows[row_start(own, unit) + own.side + 1 + place] += weight


@helper
def _find_roles(logs: Floats, given: Problem, g: int, factor: Floats2D, roles: Ints) -> None:
    """Factorise the expected information at ratios of 0, which the determinants' `logs` give."""
    n_kinds = len(roles)
    for a in range(n_kinds):
        for b in range(a + 1):
            rest = -curvature(logs, n_kinds, a, b) - logs[1 + a] * logs[1 + b] / given.df[g]
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = rest / factor[b, b] if roles[b] == FREE else 0.0
            elif logs[1 + a] <= _DEPENDENT * given.order.counts[g, a]:
                roles[a] = FIXED
            elif rest <= -_DEPENDENT * curvature(logs, n_kinds, a, a):
                roles[a] = CONFOUNDED
            else:
                roles[a], factor[a, a] = FREE, math.sqrt(rest)


@helper
def _minimise(
    own: Equations, given: Problem, g: int, work: Work, newton: _Newton, found: Found, halt: Ints
) -> bool:
    ratios, criterion, roles = found.ratios[g], found.criterion[g], found.roles[g]
    for kind in range(len(ratios)):
        ratios[kind] = _start(work.series, kind, given.df[g]) if roles[kind] == FREE else 0.0
    best, size, halvings = math.inf, 0.0, 0
    for _ in range(_MAX_STEPS):
        evaluate(own, ratios, work, found.left[g], halt)
        for plane in range(len(criterion)):
            log_resid = found.log_resid[g, plane] = work.series[LOG_RESID, plane]
            criterion[plane] = work.series[LOG_BOTH, plane] + given.df[g] * log_resid
        if not criterion[0] <= best and size > _SAFE and halvings < _MAX_HALVINGS:
            halvings += 1
            size = _move(newton, 0.5, ratios)
            continue
        best, halvings, largest = criterion[0], 0, 0.0
        for kind in range(len(ratios)):
            largest, newton.before[kind] = max(largest, ratios[kind]), ratios[kind]
            typical = given.order.counts[g, kind] / work.series[LOG_UNITS, 1 + kind]
            newton.scales[kind] = max(typical, ratios[kind] + 1)
            rises = ratios[kind] > 0.0 or criterion[1 + kind] < 0.0
            newton.moving[kind] = roles[kind] == FREE and rises
        size = _choose_steps(criterion, newton)
        if halt[0] or largest > _MAX_RATIO or not abs(best + size) < math.inf:
            return False
        if size < _CONVERGED + _ROUNDING * largest:
            return True
        size = _move(newton, _allowed_share(newton, size), ratios)
    return False


@inlined
def _start(at_zero: Floats2D, kind: int, df: float) -> float:
    """A first ratio, from about the F of the ordinary residuals between this kind's units."""
    share, own_df = -at_zero[LOG_RESID, 1 + kind], at_zero[LOG_BOTH, 1 + kind]
    f: float = share / own_df * (df - own_df) / max(1 - share, 1 / _MOST_START)
    return min(max(f - 1, _LEAST_START), _MOST_START)


@helper
def _choose_steps(criterion: Floats, newton: _Newton) -> float:
    """Newton's steps, without a kind that would go below 0. Gives their length."""
    while True:
        _solve(criterion, newton)
        squares, blocked = 0.0, False
        for kind in range(len(newton.steps)):
            squares += newton.steps[kind] ** 2
            if newton.steps[kind] < 0.0 and newton.before[kind] == 0.0:
                newton.moving[kind], blocked = False, True
        if not blocked:
            return math.sqrt(squares)


@inlined
def _solve(criterion: Floats, newton: _Newton) -> None:
    """By a Cholesky factor whose pivots are kept positive, so that the steps lead downhill."""
    moving, scales, steps, _, factor = newton
    n_kinds = len(steps)
    for a in range(n_kinds):
        slope = criterion[1 + a] * scales[a] if moving[a] else 0.0
        steps[a] = -slope
        for b in range(a + 1):
            rest = slope if a == b else 0.0
            if moving[a] and moving[b]:
                rest += curvature(criterion, n_kinds, a, b) * scales[a] * scales[b]
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            if b < a:
                factor[a, b] = rest / factor[b, b]
                steps[a] -= factor[a, b] * steps[b]
            else:
                factor[a, a] = math.sqrt(max(abs(rest), _FLAT))
        steps[a] /= factor[a, a]
    for a in range(n_kinds - 1, -1, -1):
        for later in range(a + 1, n_kinds):
            steps[a] -= factor[later, a] * steps[later]
        steps[a] /= factor[a, a]


@inlined
def _allowed_share(newton: _Newton, size: float) -> float:
    """The share of the steps that is not too long, and stops where a ratio reaches 0."""
    share = min(1.0, _LONGEST / size)
    for kind in range(len(newton.steps)):
        if newton.steps[kind] < 0.0:
            to_zero = math.log1p(-newton.before[kind] / newton.scales[kind])
            share = min(share, to_zero / newton.steps[kind])
    return share


@inlined
def _move(newton: _Newton, share: float, ratios: Floats) -> float:
    """Shorten the steps to this share, and take them. Gives their length."""
    squares = 0.0
    for kind in range(len(ratios)):
        newton.steps[kind] *= share
        squares += newton.steps[kind] ** 2
        ratio = newton.before[kind] + newton.scales[kind] * math.expm1(newton.steps[kind])
        ratios[kind] = ratio if ratio > _ROUNDING * newton.before[kind] else 0.0
    return math.sqrt(squares)
