"""Rows, other states and co-moments, folded into states."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels import lanes, moments
from polars_regstat.kernels.arrays import Floats, Floats2D, Floats3D, Ints
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.householder import BLOCK, NEXT_ROWS, fold
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.language import (
    Pointer,
    address_of,
    floats_at,
    inlined,
    ints_at,
    kernel,
    row_of,
)

# Columns of `Cells.tallies`. All of them add up when states merge.
USED, DROPPED, INVALID, WEIGHT, LOG_WEIGHT, ROUGH, COVARIATES = range(7)


class Cells(NamedTuple):
    """One state per cell, over the columns [1, numeric columns, response].

    A state of scores has the sums of `moments.py` where a fit has its covariates' tallies.
    """

    tallies: Floats2D  # (cells, COVARIATES + covariates); ROUGH counts rows seen as co-moments
    shifts: Floats2D  # (cells, width), taken off every row; the constant's is 0
    triangles: Floats3D  # (cells, width, width), upper triangular


@inlined
def sums_of(cells: Cells, cell: int) -> Pointer:
    """The sums of a state of scores."""
    return floats_at(address_of(cells.tallies) + cell * cells.tallies.strides[0] + 8 * COVARIATES)


@inlined
def tally_of(weight: float, mark: float, frequency: bool) -> int:
    """Where a row counts. Its `mark` is 0 if it is finite, NaN if it misses a value, else ∞."""
    if mark != mark or weight == 0.0:
        return DROPPED
    if mark > 0.0 or weight < 0.0 or (frequency and weight != np.floor(weight)):
        return INVALID
    return USED


@kernel
def weigh(first: int, last: int, columns: Columns, frequency: bool, out: Floats) -> None:
    """Each row's weight: 0 if dropped, NaN if invalid. `columns` start with any weights."""
    weighted = columns.starts[0] != 0
    for i in range(first, last):
        mark = 0.0
        for address in columns.starts:
            size = abs(floats_at(address)[i]) if address else 0.0
            mark += 0.0 if size < math.inf else size
        weight = floats_at(columns.starts[0])[i] if weighted else 1.0
        tally = tally_of(weight, mark, frequency)
        out[i] = weight if tally == USED else 0.0 if tally == DROPPED else math.nan


@inlined
def _keep_complete(
    block: Floats, rows: int, weighted: bool, frequency: bool, tally: Pointer
) -> int:
    """Move the usable rows to the front of `block`, whose first column holds the weights."""
    marks, base, pitch = block.shape[0] - 1, address_of(block), block.strides[0]
    zero, weights = lanes.spread(0.0), row_of(block, 0)
    for at in range(0, 8 * rows, 8 * LANES):  # 0 for a finite row, and otherwise NaN
        probe = zero
        for j in range(marks):
            probe = lanes.multiply_add(lanes.load(base + j * pitch + at), zero, probe)
        lanes.store(base + marks * pitch + at, probe)
    i = 0
    while i < rows:
        weight, mark = weights[i], row_of(block, marks)[i]
        if tally_of(weight, mark, frequency) == USED:
            i += 1
            continue
        mark = 0.0
        for j in range(marks):
            size = abs(row_of(block, j)[i])
            mark += 0.0 if size < math.inf else size
        tally[tally_of(weight, mark, frequency)] += 1
        rows -= 1
        for j in range(marks + 1):  # the order of the rows does not matter
            row_of(block, j)[i] = row_of(block, j)[rows]
    total, product, logs = float(rows), 1.0, 0.0
    if weighted:
        total = 0.0
        for i in range(rows):
            total += weights[i]
            if not 1e-100 < product < 1e100:  # one logarithm for many rows, without overflow
                logs, product = logs + math.log(product), 1.0
            product *= weights[i]
    tally[WEIGHT] += total
    tally[LOG_WEIGHT] += logs + math.log(product)
    return rows


@kernel
def add_runs(
    columns: Columns,
    frequency: bool,
    starts: Ints,
    stops: Ints,
    targets: Ints,
    block: Floats2D,
    cells: Cells,
    halt: Ints,
) -> None:
    """Fold rows `starts[r]:stops[r]` into the cell `targets[r]`, for each run r.

    `columns` are the weights (if there are any), the numeric columns, the response and the
    covariates.
    """
    tallies, shifts, triangles = cells
    addresses, count, stride = row_of(columns.starts, 0), len(columns.starts), columns.stride
    width, weighted = shifts.shape[1], addresses[0] != 0
    base, pitch, side = address_of(block), block.strides[0], triangles.strides[0]
    zero, one, weights = lanes.spread(0.0), lanes.spread(1.0), row_of(block, 0)
    for run in range(len(targets)):
        cell, low, high = targets[run], starts[run], stops[run]
        tally, shift, row = row_of(tallies, cell), row_of(shifts, cell), low * stride
        if high == low + 1 and tally[USED] == 0:
            # A cell's only row is its shift. Panels have millions of such cells.
            weight, mark = floats_at(addresses[0])[row] if weighted else 1.0, 0.0
            for j in range(1, count):
                mark += floats_at(addresses[j])[row] * 0.0
            if tally_of(weight, mark + weight * 0.0, frequency) == USED:
                tally[USED], tally[WEIGHT] = 1.0, weight
                tally[LOG_WEIGHT] = math.log(weight) if weighted else 0.0
                row_of(triangles, cell)[0] = math.sqrt(weight)
                for j in range(1, count):
                    value = floats_at(addresses[j])[row]
                    if j < width:
                        shift[j] = value
                    else:
                        tally[COVARIATES + j - width] = value * (weight if frequency else 1)
                continue
        for start in range(low, high, BLOCK):
            if halt[0]:
                return
            rows = min(BLOCK, high - start)
            probe = zero  # stays 0 while every value is finite
            for j in range(count):
                column, source = base + j * pitch, addresses[j] + 8 * start * stride
                whole = 0
                ints_at(column + pitch)[NEXT_ROWS] = source + 8 * rows * stride
                if addresses[j] == 0:
                    for at in range(0, 8 * rows, 8 * LANES):
                        lanes.store(column + at, one)
                    continue
                own = shift[j] if j < width else 0.0  # 0 until the cell has a row
                if stride == 1:
                    whole = rows - rows % LANES
                    for at in range(0, 8 * whole, 8 * LANES):
                        values = lanes.multiply_add(
                            lanes.load(source + at), one, lanes.spread(-own)
                        )
                        lanes.store(column + at, values)
                        probe = lanes.multiply_add(values, zero, probe)
                lanes.store(column + 8 * rows, zero)
                for i in range(whole, rows):
                    floats_at(column)[i] = floats_at(source)[i * stride] - own
                for at in range(8 * whole, 8 * rows, 8 * LANES):
                    probe = lanes.multiply_add(lanes.load(column + at), zero, probe)
            if lanes.total(probe) == 0.0 and not weighted:
                tally[WEIGHT] += rows
            else:
                rows = _keep_complete(block, rows, weighted, frequency, tally)
            if rows == 0:
                continue
            opening = tally[USED] == 0
            tally[USED] += rows
            for j in range(width, count):
                total = 0.0
                for i in range(rows):
                    total += row_of(block, j)[i] * (weights[i] if frequency else 1.0)
                tally[COVARIATES + j - width] += total
            if weighted:
                for i in range(rows):
                    weights[i] = math.sqrt(weights[i])
            if opening or weighted:
                for j in range(1, width):
                    if opening:
                        shift[j] = row_of(block, j)[0]
                    column = base + j * pitch
                    minus_shift = lanes.spread(-row_of(block, j)[0] if opening else 0.0)
                    for at in range(0, 8 * rows, 8 * LANES):
                        moved = lanes.multiply_add(lanes.load(column + at), one, minus_shift)
                        root = lanes.load(base + at)
                        lanes.store(column + at, lanes.multiply_add(moved, root, zero))
            fold(base, pitch, rows, address_of(triangles) + cell * side, width, width)


@inlined
def _stage(source: Cells, at: int, cells: Cells, cell: int, block: Floats, rows: int) -> int:
    """Merge one state into a cell, but for the rows that it leaves in `block` after `rows` others.

    Gives how many wait there now.
    """
    tally, more = row_of(cells.tallies, cell), row_of(source.tallies, at)
    shift, moved = row_of(cells.shifts, cell), row_of(source.shifts, at)
    width, triangle = cells.shifts.shape[1], row_of(source.triangles, at)
    added = cells.tallies.shape[1]
    if tally[USED] == 0:
        for j in range(width):
            shift[j] = moved[j]
        for i in range(width * width):
            row_of(cells.triangles, cell)[i] = triangle[i]
    elif more[USED] > 0 and width == moments.WIDTH:
        ours, theirs, added = sums_of(cells, cell), sums_of(source, at), COVARIATES
        shift[0] = moments.merge(ours, tally[WEIGHT], shift[0], theirs, more[WEIGHT], moved[0])
    elif more[USED] > 0:
        for j in range(width):
            column = row_of(block, j)
            for i in range(width):
                column[rows + i] = triangle[i * width + j]
            column[rows] += triangle[0] * (moved[j] - shift[j])
        rows += width
    for j in range(added):
        tally[j] += more[j]
    return rows


@inlined
def _fold_staged(cells: Cells, cell: int, block: Floats, rows: int) -> None:
    triangles, width = cells.triangles, cells.shifts.shape[1]
    triangle = address_of(triangles) + cell * triangles.strides[0]
    fold(address_of(block), block.strides[0], rows, triangle, width, width)


@inlined
def add_cell(source: Cells, at: int, cells: Cells, cell: int, block: Floats) -> None:
    rows = _stage(source, at, cells, cell, block, 0)
    if rows:
        _fold_staged(cells, cell, block, rows)


@kernel
def add_cells(source: Cells, targets: Ints, block: Floats2D, cells: Cells) -> None:
    """Merge each state of `source` into the cell that `targets` names."""
    width, rows = cells.shifts.shape[1], 0
    for at in range(len(targets)):
        cell = targets[at]
        rows = _stage(source, at, cells, cell, block, rows)
        # Neighbours that go to one cell are folded together.
        if rows and (at + 1 == len(targets) or targets[at + 1] != cell or rows + width > BLOCK):
            _fold_staged(cells, cell, block, rows)
            rows = 0


@kernel
def add_rows(rows: Floats2D, targets: Ints, out: Floats2D) -> None:
    for i in range(len(targets)):
        for c in range(rows.shape[1]):
            out[targets[i], c] += rows[i, c]
