"""Passes over rows, or other points, against a solved design."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels.jit import Floats, Ints, address_of, floats_at, inlined, kernel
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
    q: Floats,
    fitted: Floats,
    variance: Floats,
) -> None:
    """Give each point's fitted value, measured from the origin; NaN if it cannot be estimated.

    With the address of a `response`, give its residual instead.
    Unless `variance` is empty it gets the fitted value's variance, in units of σ². Neighbouring
    points of one cell are taken together, as many as the scratch `q` has columns.
    """
    cells, groups, patterns, addresses = points
    entry_offsets, entry_columns, entry_terms, entry_values = entries
    _, _, sources, anchors, _ = plan
    offsets, columns, _, _, _, origins, basis_offsets, bases = solved
    low, wanted = first, len(variance) > 0
    while low < last:
        cell, size = cells[low], 1
        while size < q.shape[1] and low + size < last and cells[low + size] == cell:
            size += 1
        pattern, g = patterns[cell], groups[cell]
        value, squares = (
            floats_at(address_of(fitted) + 8 * low),
            floats_at(address_of(variance) + 8 * low),
        )
        for i in range(size):
            value[i] = 0.0 if pattern >= 0 else math.nan
        for i in range(size if wanted else 0):
            squares[i] = value[i]
        if pattern >= 0:
            y = offsets[g + 1] - offsets[g]
            coordinates = y if wanted or deficient[g] else 0
            for c in range(coordinates):
                for i in range(size):
                    q[c, i] = 0.0
            for e in range(entry_offsets[pattern], entry_offsets[pattern + 1]):
                j, source = entry_columns[e], sources[entry_terms[e]]
                origin = origins[g, source] if anchors[entry_terms[e]] >= 0 else 0.0
                line, x = basis_offsets[g] + j * (y + 1), floats_at(addresses[source] + 8 * low)
                for c in range(j if coordinates else y, y + 1):
                    target = value if c == y else floats_at(address_of(q) + c * q.strides[0])
                    weight = entry_values[e] * (
                        -bases[0, line + c] if c == y else bases[0, line + c]
                    )
                    if source:
                        for i in range(size):
                            target[i] += (x[i] - origin) * weight
                    else:
                        for i in range(size):
                            target[i] += weight
            for c in range(coordinates):
                if columns[PIVOT, offsets[g] + c] > 0.0:
                    for i in range(size if wanted else 0):
                        squares[i] += q[c, i] * q[c, i]
                else:
                    for i in range(size):
                        value[i] = math.nan if abs(q[c, i]) > 1.0 else value[i]
            if response:
                observed, origin = (
                    floats_at(response + 8 * low),
                    origins[g, -1] if anchors[-1] >= 0 else 0.0,
                )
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
    q, cross = np.empty((4, widest)), np.empty((widest, widest))  # q: row, last row, step, bend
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
                held[e] = row[e] * scales[point - 1]
            for c in range(size):
                q[1, c] = q[0, c]
            if point < bounds[g + 1]:
                start, count = _design_row(point, points, entries, plan, origins, row)
                for c in range(size):
                    q[0, c] = 0.0
                for e in range(count):
                    line = base + entries.columns[start + e] * width
                    for c in range(size):
                        q[0, c] += row[e] * scales[point] * bases[0, np.uint64(line + c)]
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
