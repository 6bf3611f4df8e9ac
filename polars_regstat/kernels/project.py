"""Rows, or other points, against a solved design."""

import math
from typing import NamedTuple

from polars_regstat.kernels import lanes, scratch
from polars_regstat.kernels.arrays import Floats, Floats2D, Ints
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.householder import BLOCK
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.language import (
    address_of,
    floats_at,
    inlined,
    kernel_with_room,
)
from polars_regstat.kernels.signatures import Room
from polars_regstat.kernels.stack import DesignRows


class Space(NamedTuple):
    """Each group's design space. A group's width is its design columns and one more."""

    offsets: Ints  # (groups + 1): where each group's design columns start
    pivots: Floats  # (columns); 0 for an aliased column
    aliased: Ints  # (groups): 1 if any column is
    squares: Ints  # (groups + 1): where each group's width × width matrices start
    # A design row times this gives its orthonormal coordinates and, last, minus its fitted value.
    # In an aliased column's place it gives over 1 in size unless the row can be estimated.
    basis: Floats
    origins: Floats2D  # (groups, state width): what design rows and the response are measured from
    state_columns: Ints  # as in `DesignPlan`
    anchors: Ints
    widest: int


class Points(NamedTuple):
    """Places in the design: a cell, which has a group and a pattern, and numeric values."""

    cells: Ints  # (points)
    groups: Ints  # (cells)
    patterns: Ints  # (cells); -1 where the fit never saw the group or a level
    design_rows: DesignRows  # of the patterns
    values: Columns  # the state's columns: none for the constant, and the response last if known


@inlined
def design_row(point: int, points: Points, space: Space, row: Floats) -> tuple[int, int]:
    """Put the point's design values in `row`. Gives their first element, and their count.

    A column may have two elements: its own value, and the effects that are taken off it.
    """
    cell, design_rows = points.cells[point], points.design_rows
    start = design_rows.offsets[points.patterns[cell]]
    count = design_rows.offsets[points.patterns[cell] + 1] - start
    for e in range(count):
        term = design_rows.terms[start + e]
        state_column = space.state_columns[term]
        value = floats_at(points.values.starts[state_column])[point] if state_column else 1.0
        if space.anchors[term] >= 0:
            value -= space.origins[points.groups[cell], state_column]
        row[e] = value * design_rows.values[start + e]
    return start, count


@inlined
def coordinates(
    row: Floats, start: int, count: int, columns: Ints, basis: int, width: int, q: Floats
) -> None:
    """A design row times the basis at the address `basis`. `q` needs `LANES` spare places."""
    for at in range(0, 8 * width, 8 * LANES):
        total = lanes.spread(0.0)
        for e in range(count):
            line = lanes.load(basis + 8 * width * columns[start + e] + at)
            total = lanes.multiply_add(lanes.spread(row[e]), line, total)
        lanes.store(address_of(q) + at, total)


@kernel_with_room
def project(
    room: Room,
    first: int,
    last: int,
    points: Points,
    space: Space,
    residuals: bool,
    out: Floats,
    variance: Floats,
) -> None:
    """Give each point's fitted value, measured from the origin; NaN if it cannot be estimated.

    With `residuals`, give the response less that. Unless `variance` is empty, it gets the fitted
    value's variance in units of σ².
    """
    cells, groups, patterns, design_rows, values = points
    element_offsets, element_columns, element_terms, element_values = design_rows
    offsets, pivots, aliased, squares, basis, origins, state_columns, anchors, widest = space
    starts = values.starts
    row, q = scratch.floats(room, 2 * widest), scratch.floats(room, widest + LANES)
    low, wanted = first, len(variance) > 0
    while low < last:
        cell, size = cells[low], 1  # neighbouring points of one cell are taken together
        while size < BLOCK and low + size < last and cells[low + size] == cell:
            size += 1
        pattern, g, value = patterns[cell], groups[cell], floats_at(address_of(out) + 8 * low)
        for i in range(size):
            value[i] = 0.0 if pattern >= 0 else math.nan
            if wanted:
                variance[low + i] = math.nan
        if pattern >= 0:
            y = offsets[g + 1] - offsets[g]
            for e in range(element_offsets[pattern], element_offsets[pattern + 1]):
                state_column = state_columns[element_terms[e]]
                origin = origins[g, state_column] if anchors[element_terms[e]] >= 0 else 0.0
                weight = -element_values[e] * basis[squares[g] + element_columns[e] * (y + 1) + y]
                x = floats_at(starts[state_column] + 8 * low)
                for i in range(size):
                    value[i] += (x[i] - origin) * weight if state_column else weight
            if wanted or aliased[g]:
                own = address_of(basis) + 8 * squares[g]
                kept = floats_at(address_of(pivots) + 8 * offsets[g])
                for i in range(size):
                    start, count = design_row(low + i, points, space, row)
                    coordinates(row, start, count, element_columns, own, y + 1, q)
                    length = 0.0
                    for c in range(y):
                        if kept[c] > 0.0:
                            length += q[c] * q[c]
                        elif abs(q[c]) > 1.0:
                            value[i] = math.nan
                    if wanted:
                        variance[low + i] = length
            if residuals:
                observed = floats_at(starts[-1] + 8 * low)
                origin = origins[g, -1] if anchors[-1] >= 0 else 0.0
                for i in range(size):
                    value[i] = (observed[i] - origin) - value[i]
        low += size


@kernel_with_room
def add_coordinates(
    room: Room,
    first: int,
    last: int,
    points: Points,
    space: Space,
    amounts: Floats,
    places: Ints,
    out: Floats,
) -> None:
    """Add `amounts` times each point's coordinates to `out`, from its own one of `places` on.

    Only points of the groups `first:last` count, and not those whose amount is NaN.
    """
    row, q = scratch.floats(room, 2 * space.widest), scratch.floats(room, space.widest + LANES)
    for point in range(len(amounts)):
        cell = points.cells[point]
        g, amount = points.groups[cell], amounts[point]
        if g < first or g >= last or points.patterns[cell] < 0 or amount != amount:
            continue
        width = space.offsets[g + 1] - space.offsets[g] + 1
        start, count = design_row(point, points, space, row)
        own = address_of(space.basis) + 8 * space.squares[g]
        coordinates(row, start, count, points.design_rows.columns, own, width, q)
        target = floats_at(address_of(out) + 8 * places[point])
        for c in range(width):
            target[c] += amount * q[c]
