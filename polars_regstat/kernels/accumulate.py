"""Rows, other states and co-moments, folded into states."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels import lanes
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.householder import BLOCK, NEXT_ROWS, fold
from polars_regstat.kernels.jit import Floats, Ints, address_of, floats_at, inlined, ints_at, kernel
from polars_regstat.kernels.lanes import LANES

# Columns of `Cells.tallies`. All of them add up when states merge.
USED, DROPPED, INVALID, WEIGHT, LOG_WEIGHT, ROUGH, COVARIATES = range(7)


class Cells(NamedTuple):
    """One state per cell, over the columns [1, numeric columns, response]."""

    tallies: Floats  # (cells, COVARIATES + covariates); ROUGH counts rows seen as co-moments
    shifts: Floats  # (cells, width), taken off every row; the constant's is 0
    factors: Floats  # (cells, width, width), upper triangular


@inlined
def tally_of(weight: float, mark: float, frequency: bool) -> int:
    """Where a row counts. Its `mark` is 0 if it is finite, NaN if it misses a value, else ∞."""
    if mark != mark or weight == 0.0:
        return DROPPED
    if mark > 0.0 or weight < 0.0 or (frequency and weight != np.floor(weight)):
        return INVALID
    return USED


@inlined
def _keep_complete(
    block: Floats, rows: int, weighted: bool, frequency: bool, tallies: Floats, cell: int
) -> int:
    """Move the usable rows to the front of `block`, whose first column holds the weights."""
    marks, base, pitch = block.shape[0] - 1, address_of(block), block.strides[0]
    zero = lanes.spread(0.0)
    for at in range(0, 8 * rows, 8 * LANES):  # 0 for a finite row, and otherwise NaN
        probe = zero
        for j in range(marks):
            probe = lanes.multiply_add(lanes.load(base + j * pitch + at), zero, probe)
        lanes.store(base + marks * pitch + at, probe)
    i = 0
    while i < rows:
        weight, mark = block[0, i], block[marks, i]
        if tally_of(weight, mark, frequency) == USED:
            i += 1
            continue
        mark = 0.0
        for j in range(marks):
            mark += 0.0 if abs(block[j, i]) < math.inf else abs(block[j, i])
        tallies[cell, tally_of(weight, mark, frequency)] += 1
        rows -= 1
        for j in range(marks + 1):  # the order of the rows does not matter
            block[j, i] = block[j, rows]
    total, product, logs = float(rows), 1.0, 0.0
    if weighted:
        total = 0.0
        for i in range(rows):
            total += block[0, i]
            if not 1e-100 < product < 1e100:  # one logarithm for many rows, without overflow
                logs, product = logs + math.log(product), 1.0
            product *= block[0, i]
    tallies[cell, WEIGHT] += total
    tallies[cell, LOG_WEIGHT] += logs + math.log(product)
    return rows


@kernel
def add_runs(
    columns: Columns,
    frequency: bool,
    bounds: Ints,
    targets: Ints,
    block: Floats,
    cells: Cells,
    halt: Ints,
) -> None:
    """Fold rows `bounds[r]:bounds[r + 1]` into the cell `targets[r]`, for each run r.

    `columns` are the weights (if there are any), the numeric columns, the response and the
    covariates.
    """
    tallies, shifts, factors = cells
    addresses, stride = columns.starts, columns.stride
    width, weighted = shifts.shape[1], addresses[0] != 0
    base, pitch, side = address_of(block), block.strides[0], factors.strides[0]
    zero, one = lanes.spread(0.0), lanes.spread(1.0)
    for run in range(len(targets)):
        cell, row = targets[run], bounds[run] * stride
        if bounds[run + 1] == bounds[run] + 1 and tallies[cell, USED] == 0:
            # A cell's only row is its shift. Panels have millions of such cells.
            weight, mark = floats_at(addresses[0])[row] if weighted else 1.0, 0.0
            for j in range(1, len(addresses)):
                mark += floats_at(addresses[j])[row] * 0.0
            if tally_of(weight, mark + weight * 0.0, frequency) == USED:
                tallies[cell, USED], tallies[cell, WEIGHT] = 1.0, weight
                tallies[cell, LOG_WEIGHT] = math.log(weight) if weighted else 0.0
                factors[cell, 0, 0] = math.sqrt(weight)
                for j in range(1, len(addresses)):
                    value = floats_at(addresses[j])[row]
                    if j < width:
                        shifts[cell, j] = value
                    else:
                        tallies[cell, COVARIATES + j - width] = value * (weight if frequency else 1)
                continue
        for start in range(bounds[run], bounds[run + 1], BLOCK):
            if halt[0]:
                return
            rows = min(BLOCK, bounds[run + 1] - start)
            probe = zero  # stays 0 while every value is finite
            for j in range(len(addresses)):
                column, source = base + j * pitch, addresses[j] + 8 * start * stride
                whole = 0
                ints_at(column + pitch)[NEXT_ROWS] = source + 8 * rows * stride
                if addresses[j] == 0:
                    for at in range(0, 8 * rows, 8 * LANES):
                        lanes.store(column + at, one)
                    continue
                shift = shifts[cell, j] if j < width else 0.0  # 0 until the cell has a row
                if stride == 1:
                    whole = rows - rows % LANES
                    for at in range(0, 8 * whole, 8 * LANES):
                        values = lanes.multiply_add(
                            lanes.load(source + at), one, lanes.spread(-shift)
                        )
                        lanes.store(column + at, values)
                        probe = lanes.multiply_add(values, zero, probe)
                lanes.store(column + 8 * rows, zero)
                for i in range(whole, rows):
                    floats_at(column)[i] = floats_at(source)[i * stride] - shift
                for at in range(8 * whole, 8 * rows, 8 * LANES):
                    probe = lanes.multiply_add(lanes.load(column + at), zero, probe)
            if lanes.total(probe) == 0.0 and not weighted:
                tallies[cell, WEIGHT] += rows
            else:
                rows = _keep_complete(block, rows, weighted, frequency, tallies, cell)
            if rows == 0:
                continue
            opening = tallies[cell, USED] == 0
            tallies[cell, USED] += rows
            for j in range(width, len(addresses)):
                total = 0.0
                for i in range(rows):
                    total += block[j, i] * (block[0, i] if frequency else 1.0)
                tallies[cell, COVARIATES + j - width] += total
            if weighted:
                for i in range(rows):
                    block[0, i] = math.sqrt(block[0, i])
            if opening or weighted:
                for j in range(1, width):
                    if opening:
                        shifts[cell, j] = block[j, 0]
                    column = base + j * pitch
                    minus_shift = lanes.spread(-block[j, 0] if opening else 0.0)
                    for at in range(0, 8 * rows, 8 * LANES):
                        moved = lanes.multiply_add(lanes.load(column + at), one, minus_shift)
                        root = lanes.load(base + at)
                        lanes.store(column + at, lanes.multiply_add(moved, root, zero))
            fold(base, pitch, rows, address_of(factors) + cell * side, width, width)


@kernel
def add_cells(source: Cells, targets: Ints, block: Floats, cells: Cells) -> None:
    """Merge each state of `source` into the cell that `targets` names."""
    tallies, shifts, factors = cells
    more_tallies, more_shifts, more_factors = source
    width, rows = shifts.shape[1], int(np.int64(0))  # typed, or `fold` compiles for a literal too
    for at in range(len(targets)):
        cell = targets[at]
        if tallies[cell, USED] == 0:
            for j in range(width):
                shifts[cell, j] = more_shifts[at, j]
                for c in range(j, width):
                    factors[cell, j, c] = more_factors[at, j, c]
        elif more_tallies[at, USED] > 0:
            for j in range(width):
                for i in range(width):
                    block[j, rows + i] = more_factors[at, i, j]
                block[j, rows] += more_factors[at, 0, 0] * (more_shifts[at, j] - shifts[cell, j])
            rows += width
        for j in range(tallies.shape[1]):
            tallies[cell, j] += more_tallies[at, j]
        # Neighbours that go to one cell are folded together.
        if rows and (at + 1 == len(targets) or targets[at + 1] != cell or rows + width > BLOCK):
            factor = address_of(factors) + cell * factors.strides[0]
            fold(address_of(block), block.strides[0], rows, factor, width, width)
            rows = 0


@kernel
def add_rows(rows: Floats, targets: Ints, out: Floats) -> None:
    for i in range(len(targets)):
        for c in range(rows.shape[1]):
            out[targets[i], c] += rows[i, c]
