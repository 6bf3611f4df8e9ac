"""Passes over rows, or other points, against a solved design."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels.jit import Floats, Ints, floats_at, kernel
from polars_regstat.kernels.solve import PIVOT, Entries, Plan, Solved


class Points(NamedTuple):
    """Places in the design: a cell, which has a group and a pattern, and numeric values."""

    cells: Ints  # (points)
    groups: Ints  # (cells)
    patterns: Ints  # (cells); -1 where the fit never saw the group or a level
    addresses: Ints  # of each state column's values, one per point; unused for the constant


@kernel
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
    fitted: Floats,
    variance: Floats,
) -> None:
    """Give each point's fitted value, measured from the origin; NaN if it cannot be estimated.

    Unless `variance` is empty it gets the fitted value's variance, in units of σ².
    """
    offsets, columns, _, _, _, origins, basis_offsets, bases = solved
    row, q = np.empty(len(entries.values)), np.empty(plan.widest)
    for point in range(first, last):
        cell = points.cells[point]
        value = squares = math.nan
        if points.patterns[cell] >= 0:
            g = points.groups[cell]
            start, count = _design_row(point, points, entries, plan, origins, row)
            width, base = offsets[g + 1] - offsets[g], basis_offsets[g]
            value = squares = 0.0
            for e in range(count):
                value -= row[e] * bases[0, base + (entries.columns[start + e] + 1) * width - 1]
            if len(variance) or deficient[g]:
                for c in range(width - 1):
                    q[c] = 0.0
                for e in range(count):
                    line = base + entries.columns[start + e] * width
                    for c in range(width - 1):
                        q[c] += row[e] * bases[0, np.uint64(line + c)]
                for c in range(width - 1):
                    if columns[PIVOT, np.uint64(offsets[g] + c)] > 0.0:
                        squares += q[c] * q[c]
                    elif abs(q[c]) > 1.0:
                        value = math.nan
        fitted[point] = value
        if len(variance):
            variance[point] = squares + 0.0 * value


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
        width = offsets[g + 1] - at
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
        width = offsets[g + 1] - at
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
