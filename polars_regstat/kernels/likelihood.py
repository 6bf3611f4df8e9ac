"""The REML criterion of one group, with its exact first and second derivatives.

The parameters are the ratios of each kind of unit's variance to the residual variance. The
criterion follows from Gaussian elimination on Henderson's mixed model equations: first the units,
then the design's columns, which leaves the response's weighted residual sum of squares.

Each number is carried as a *series*: its value, its slope along each ratio, and its Taylor
coefficient for each pair of ratios. A row of the equations has one *plane* for each of those.
A row holds the columns, then its own diagonal element, then one element for each of its links.
"""

import math
from typing import NamedTuple

from polars_regstat.kernels import lanes
from polars_regstat.kernels.arrays import Floats, Floats2D, Floats3D, Ints, Ints2D
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.language import address_of, floats_at, helper, inlined, row_of
from polars_regstat.kernels.links import Links, place_of

# Rows of `Work.series`. The first three are results; the criterion is the second plus df × third.
LOG_UNITS, LOG_BOTH, LOG_RESID, _PIVOT, _RATIO, _INVERSE, _SHRINK, _SQUARE, N_SERIES = range(9)


class Equations(NamedTuple):
    """One group's equations, at ratios of 0."""

    low: int  # its first unit
    changing: int  # the first unit whose row is changed by an earlier one's elimination
    high: int
    kinds: Ints
    links: Links
    width: int  # the columns, of which the response is last
    side: int  # the same, rounded up to whole lanes
    rows: Floats


class Work(NamedTuple):
    # (products, 3): the plane that gets the product of two others. Those with a value come first.
    products: Ints2D
    series: Floats2D  # (N_SERIES, planes)
    rows: Floats2D  # (planes, …): the columns' rows, then those of the changing units
    scaled: Floats2D  # (planes, the longest row)
    places: Ints  # (links)


@inlined
def row_start(own: Equations, unit: int) -> int:
    """Where a unit's row starts in `own.rows`."""
    links: int = own.links.offsets[unit] - own.links.offsets[own.low]
    return (unit - own.low) * (own.side + 1) + links


@inlined
def _working_start(own: Equations, unit: int) -> int:
    """Where a changing unit's row starts in each plane of `Work.rows`."""
    return own.width * own.side + row_start(own, unit) - row_start(own, own.changing)


@helper
def evaluate(own: Equations, ratios: Floats, work: Work, left: Floats3D, halt: Ints) -> None:
    """Fill the results in `work.series`.

    `left` gets the upper half of the columns' cross-products once the units are eliminated: their
    values, then their slopes.
    """
    series, rows, side = work.series, work.rows, own.side
    _reset(own, work)
    for unit in range(own.low, own.high):
        if halt[0]:
            return
        _eliminate_unit(own, unit, ratios, work)
    for plane in range(len(rows)):
        series[LOG_BOTH, plane] = series[LOG_UNITS, plane]
    for plane in range(len(left)):
        for j in range(own.width):
            out, source = row_of(left[plane], j), row_of(rows, plane)
            for c in range(j, own.width):
                out[c] = source[j * side + c]
    for j in range(own.width):
        for plane in range(len(rows)):
            series[_PIVOT, plane] = rows[plane, j * side + j]
        _invert_pivot(work, LOG_RESID if j == own.width - 1 else LOG_BOTH)
        row = address_of(rows) + 8 * j * side
        _scale(work, _INVERSE, row, len(work.products), side)
        _update_columns(own, work, row, len(work.products), j + 1)


@inlined
def _reset(own: Equations, work: Work) -> None:
    """The columns are orthonormal, so their cross-products start as the identity."""
    rows, start = work.rows, row_start(own, own.changing)
    for plane in range(len(rows)):
        own_plane = row_of(rows, plane)
        for at in range(_working_start(own, own.high)):
            own_plane[at] = 0.0
        for result in range(LOG_RESID + 1):
            work.series[result, plane] = 0.0
    for j in range(own.width):
        rows[0, j * own.side + j] = 1.0
    for at in range(row_start(own, own.high) - start):
        rows[0, own.width * own.side + at] = own.rows[start + at]


@inlined
def _eliminate_unit(own: Equations, unit: int, ratios: Floats, work: Work) -> None:
    """With d on its diagonal, the unit's pivot is 1 + ratio × d, which also holds at ratio 0."""
    series, side, planes = work.series, own.side, len(work.rows)
    row, count = address_of(own.rows) + 8 * row_start(own, unit), planes  # it has values alone
    if unit >= own.changing:
        row, count = address_of(work.rows) + 8 * _working_start(own, unit), len(work.products)
    for plane in range(planes):
        series[_RATIO, plane] = series[_PIVOT, plane] = 0.0
    series[_RATIO, 0], series[_RATIO, 1 + own.kinds[unit]] = ratios[own.kinds[unit]], 1.0
    for at in range(count):
        diagonal = floats_at(row + work.products[at, 2] * work.rows.strides[0])[side]
        series[_PIVOT, work.products[at, 0]] += series[_RATIO, work.products[at, 1]] * diagonal
    series[_PIVOT, 0] += 1.0
    _invert_pivot(work, LOG_UNITS)
    _multiply(work, _RATIO, _INVERSE, _SHRINK)
    n_links = own.links.offsets[unit + 1] - own.links.offsets[unit]
    _scale(work, _SHRINK, row, count, side + 1 + n_links)
    for link in range(n_links):
        _update_unit(own, work, row, count, unit, link)
    _update_columns(own, work, row, count, 0)


@inlined
def _multiply(work: Work, left: int, right: int, out: int) -> None:
    series, products = work.series, work.products
    for plane in range(series.shape[1]):
        series[out, plane] = 0.0
    for at in range(len(products)):
        product = series[left, products[at, 1]] * series[right, products[at, 2]]
        series[out, products[at, 0]] += product


@inlined
def _invert_pivot(work: Work, total: int) -> None:
    """Find the pivot's inverse, and add its logarithm to a `total`. The pivot is overwritten."""
    series = work.series
    series[total, 0] += math.log(series[_PIVOT, 0])
    inverse = series[_INVERSE, 0] = 1 / series[_PIVOT, 0]
    for plane in range(series.shape[1]):
        series[_PIVOT, plane] *= inverse if plane else 0.0
    _multiply(work, _PIVOT, _PIVOT, _SQUARE)
    for plane in range(1, series.shape[1]):
        change, square = series[_PIVOT, plane], series[_SQUARE, plane]
        series[_INVERSE, plane] = inverse * (square - change)
        series[total, plane] += change - square / 2


@inlined
def _scale(work: Work, by: int, row: int, count: int, length: int) -> None:
    """Make `work.scaled` minus a series times the row, using the first `count` products."""
    products, pitch, scaled = work.products, work.rows.strides[0], address_of(work.scaled)
    for at in range(count):
        out, source = (
            scaled + products[at, 0] * work.scaled.strides[0],
            row + products[at, 2] * pitch,
        )
        factor = lanes.spread(-work.series[by, products[at, 1]])
        for step in range(0, 8 * length, 8 * LANES):
            before = lanes.load(out + step) if products[at, 2] else lanes.spread(0.0)
            lanes.store(out + step, lanes.multiply_add(factor, lanes.load(source + step), before))


@inlined
def _update_columns(own: Equations, work: Work, row: int, count: int, first: int) -> None:
    """Take the eliminated row out of the rows of the columns from `first`."""
    products, pitch, side = work.products, work.rows.strides[0], own.side
    for at in range(count):
        out, source = address_of(work.rows) + products[at, 0] * pitch, row + products[at, 2] * pitch
        factors = row_of(work.scaled, products[at, 1])
        for low in range(first - first % LANES, side, LANES):
            values = lanes.load(source + 8 * low)
            for j in range(first, min(low + LANES, own.width)):
                if factors[j] != 0.0:
                    place = out + 8 * (j * side + low)
                    total = lanes.multiply_add(lanes.spread(factors[j]), values, lanes.load(place))
                    lanes.store(place, total)


@inlined
def _update_unit(own: Equations, work: Work, row: int, count: int, unit: int, link: int) -> None:
    """Take the eliminated unit's row out of the row of one of its links."""
    products, pitch, side, places = work.products, work.rows.strides[0], own.side, work.places
    start = own.links.offsets[unit]
    other, n_links = own.links.others[start + link], own.links.offsets[unit + 1] - start
    places[link] = -1  # the diagonal lies just before the links
    for later in range(link + 1, n_links):
        guess = places[later - 1] + 1
        places[later] = place_of(own.links, other, own.links.others[start + later], guess)
    target = address_of(work.rows) + 8 * _working_start(own, other)
    for at in range(count):
        out, source = target + products[at, 0] * pitch, row + products[at, 2] * pitch
        factor = work.scaled[products[at, 1], side + 1 + link]
        if factor != 0.0:
            for step in range(0, 8 * side, 8 * LANES):
                values, before = lanes.load(source + step), lanes.load(out + step)
                lanes.store(out + step, lanes.multiply_add(lanes.spread(factor), values, before))
            out_links, own_links = floats_at(out + 8 * side + 8), floats_at(source + 8 * side + 8)
            for later in range(link, n_links):
                out_links[places[later]] += factor * own_links[later]


@inlined
def curvature(series: Floats, n_kinds: int, a: int, b: int) -> float:
    """A series' second derivative along the ratios `a` and `b`, of which `a` is not the earlier."""
    value: float = series[1 + n_kinds + a * (a + 1) // 2 + b]
    return 2 * value if a == b else value
