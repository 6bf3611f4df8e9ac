"""Passes over rows, or other points, against a solved design."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels import lanes
from polars_regstat.kernels.householder import BLOCK
from polars_regstat.kernels.jit import Floats, Ints, address_of, floats_at, inlined, kernel
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.solve import PIVOT, Entries, Plan, Solved


class Points(NamedTuple):
    """Places in the design: a cell, which has a group and a pattern, and numeric values."""

    cells: Ints  # (points)
    groups: Ints  # (cells)
    patterns: Ints  # (cells); -1 where the fit never saw the group or a level
    addresses: Ints  # of each state column's values, one per point; unused for the constant


@inlined
def _design_row(
    point: int, points: Points, entries: Entries, plan: Plan, origins: Floats, row: Floats
) -> tuple[int, int]:
    """Put the point's values in `row`, one per entry. Gives the first entry and their count."""
    cell = points.cells[point]
    start = entries.offsets[points.patterns[cell]]
    count = entries.offsets[points.patterns[cell] + 1] - start
    for e in range(count):
        term = entries.terms[start + e]
        source = plan.sources[term]
        value = floats_at(points.addresses[source])[point] if source else 1.0
        if plan.anchors[term] >= 0:
            value -= origins[points.groups[cell], source]
        row[e] = value * entries.values[start + e]
    return start, count


@inlined
def _coordinates(
    row: Floats, start: int, count: int, columns: Ints, basis: int, width: int, q: Floats
) -> None:
    """A design row times the basis at the address `basis`. `q` needs `LANES` spare places."""
    for at in range(0, 8 * width, 8 * LANES):
        total = lanes.spread(0.0)
        for e in range(count):
            line = lanes.load(basis + 8 * width * columns[start + e] + at)
            total = lanes.multiply_add(lanes.spread(row[e]), line, total)
        lanes.store(address_of(q) + at, total)


@kernel
def project(
    first: int,
    last: int,
    points: Points,
    entries: Entries,
    plan: Plan,
    solved: Solved,
    deficient: Ints,
    response: int,
    fitted: Floats,
    variance: Floats,
) -> None:
    """Give each point's fitted value, measured from the origin; NaN if it cannot be estimated.

    With the address of a `response`, give its residual instead. Unless `variance` is empty, it
    gets the fitted value's variance in units of σ².
    """
    cells, groups, patterns, addresses = points
    entry_offsets, entry_columns, entry_terms, entry_values = entries
    _, _, sources, anchors, widest = plan
    offsets, columns, _, _, _, origins, basis_offsets, bases = solved
    row, q = np.empty(len(entry_values)), np.empty(widest + LANES)
    low, wanted = first, len(variance) > 0
    while low < last:
        cell, size = cells[low], 1  # neighbouring points of one cell are taken together
        while size < BLOCK and low + size < last and cells[low + size] == cell:
            size += 1
        pattern, g, value = patterns[cell], groups[cell], floats_at(address_of(fitted) + 8 * low)
        for i in range(size):
            value[i] = 0.0 if pattern >= 0 else math.nan
            if wanted:
                variance[low + i] = math.nan
        if pattern >= 0:
            y = offsets[g + 1] - offsets[g]
            for e in range(entry_offsets[pattern], entry_offsets[pattern + 1]):
                source = sources[entry_terms[e]]
                origin = origins[g, source] if anchors[entry_terms[e]] >= 0 else 0.0
                weight = (
                    -entry_values[e] * bases[0, basis_offsets[g] + entry_columns[e] * (y + 1) + y]
                )
                x = floats_at(addresses[source] + 8 * low)
                for i in range(size):
                    value[i] += (x[i] - origin) * weight if source else weight
            for i in range(size if wanted or deficient[g] else 0):
                start, count = _design_row(low + i, points, entries, plan, origins, row)
                _coordinates(
                    row,
                    start,
                    count,
                    entry_columns,
                    address_of(bases) + 8 * basis_offsets[g],
                    y + 1,
                    q,
                )
                squares, pivots = (
                    0.0,
                    floats_at(address_of(columns) + PIVOT * columns.strides[0] + 8 * offsets[g]),
                )
                for c in range(y):
                    if pivots[c] > 0.0:
                        squares += q[c] * q[c]
                    elif abs(q[c]) > 1.0:
                        value[i] = math.nan
                if wanted:
                    variance[low + i] = squares
            if response:
                observed = floats_at(response + 8 * low)
                origin = origins[g, -1] if anchors[-1] >= 0 else 0.0
                for i in range(size):
                    value[i] = (observed[i] - origin) - value[i]
        low += size


@kernel
def sandwich(
    first: int,
    last: int,
    bounds: Ints,
    points: Points,
    entries: Entries,
    plan: Plan,
    solved: Solved,
    scores: Floats,
    clusters: Ints,
    out: Floats,
) -> None:
    """Add up, per design column, the squared effect of each cluster's scores on its coefficient.

    Points come sorted by group, within `bounds`, and then by cluster.
    """
    offsets, columns, _, _, _, origins, basis_offsets, bases = solved
    widest = plan.widest
    row, effect, bread = np.empty(len(entries.values)), np.zeros(widest), np.empty((widest, widest))
    for g in range(first, last):
        at, base = offsets[g], basis_offsets[g]
        width = offsets[g + 1] - at + 1
        for j in range(width - 1):
            for k in range(width - 1):
                total = 0.0
                for c in range(max(j, k), width - 1):
                    if columns[PIVOT, at + c] > 0.0:
                        total += bases[0, base + j * width + c] * bases[1, base + k * width + c]
                bread[j, k] = total
        for point in range(bounds[g], bounds[g + 1]):
            start, count = _design_row(point, points, entries, plan, origins, row)
            for e in range(count):
                j, amount = entries.columns[start + e], row[e] * scores[point]
                for k in range(width - 1):
                    effect[k] += amount * bread[j, k]
            if point + 1 == bounds[g + 1] or clusters[point + 1] != clusters[point]:
                for k in range(width - 1):
                    out[at + k] += effect[k] * effect[k]
                    effect[k] = 0.0


@kernel
def serial_traces(
    first: int,
    last: int,
    bounds: Ints,
    points: Points,
    entries: Entries,
    plan: Plan,
    solved: Solved,
    scales: Floats,
    out: Floats,
) -> None:
    """Give tr(Q'AQ), tr(Q'A²Q) and tr((Q'AQ)²), which fix Durbin-Watson's mean and variance.

    Q is the orthonormal design, with rows in the points' order, and A the first-difference form.
    """
    offsets, columns, _, _, _, origins, basis_offsets, bases = solved
    widest = plan.widest
    row, held = np.empty(len(entries.values)), np.empty(len(entries.values))
    q, cross = (
        np.empty((4, widest + LANES)),
        np.empty((widest, widest)),
    )  # q: row, last row, step, bend
    for g in range(first, last):
        at, base = offsets[g], basis_offsets[g]
        width = offsets[g + 1] - at + 1
        size, start, count, steps, bends, squared = width - 1, 0, 0, 0.0, 0.0, 0.0
        for j in range(size):
            q[0, j] = q[2, j] = 0.0
            for c in range(size):
                cross[j, c] = 0.0
        for point in range(bounds[g], bounds[g + 1] + 1):
            held_start, held_count = start, count
            for e in range(count):
                held[e] = row[e]
            for c in range(size):
                q[1, c] = q[0, c]
            if point < bounds[g + 1]:
                start, count = _design_row(point, points, entries, plan, origins, row)
                for e in range(count):
                    row[e] *= scales[point]
                _coordinates(
                    row, start, count, entries.columns, address_of(bases) + 8 * base, width, q
                )
            if point == bounds[g]:
                continue
            for c in range(size):
                step = q[0, c] - q[1, c] if columns[PIVOT, np.uint64(at + c)] > 0.0 else 0.0
                q[3, c], q[2, c] = q[2, c] - step, step  # the last row's entry of AQ
                steps, bends = steps + step * step, bends + q[3, c] * q[3, c]
            for e in range(held_count):
                j = entries.columns[held_start + e]
                for c in range(size):
                    cross[j, c] += held[e] * q[3, c]
        for k in range(size):
            if columns[PIVOT, at + k] > 0.0:
                for c in range(size):
                    q[0, c] = 0.0
                for j in range(k + 1):
                    for c in range(size):
                        q[0, c] += bases[0, base + j * width + k] * cross[j, c]
                for c in range(size):
                    squared += q[0, c] * q[0, c]
        out[0, g], out[1, g], out[2, g] = steps, bends, squared
