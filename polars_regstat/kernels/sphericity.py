"""The residuals of one stratum as a table of subjects, and the spread of its covariance."""

import numpy as np

from polars_regstat.kernels.absorb import cell_total
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.language import (
    kernel,
)
from polars_regstat.kernels.stack import Effects, StackInput


@kernel
def cell_residuals(
    first: int,
    last: int,
    given: StackInput,
    effects: Effects,
    squares: Ints,
    basis: Floats,
    out: Floats,
) -> None:
    """Each cell's mean residual, from the solution that has this `basis`."""
    cells, cell_offsets, patterns, design_rows, plan, origins = given
    levels, taken, keep_rows = effects
    response = len(plan.state_columns) - 1
    for g in range(first, last):
        y = plan.starts[plan.shapes[g], response]
        for cell in range(cell_offsets[g], cell_offsets[g + 1]):
            pattern, total = patterns[cell], 0.0
            if pattern < 0:
                continue
            if keep_rows:
                total = cell_total(cells, cell, plan, origins, g, response)
                for e in range(design_rows.offsets[pattern], design_rows.offsets[pattern + 1]):
                    own = design_rows.values[e] * cell_total(
                        cells, cell, plan, origins, g, design_rows.terms[e]
                    )
                    total += own * basis[squares[g] + design_rows.columns[e] * (y + 1) + y]
                total /= cells.triangles[cell, 0, 0]
            for j in range(y + 1):
                for term in range(len(levels)):
                    total -= taken[j, levels[term, cell]] * basis[squares[g] + j * (y + 1) + y]
            out[cell] = total


@kernel
def equivalent_ranks(
    first: int, last: int, starts: Ints, subjects: Ints, tables: Floats, out: Floats
) -> None:
    """tr(S)² / tr(S²), where S has the cross-products of a group's table, which is by rows."""
    for g in range(first, last):
        size = starts[g + 1] - starts[g]
        if size == 0:
            out[g] = np.nan
            continue
        positions = size // subjects[g]
        # The cross-products of the rows have the same traces as those of the columns.
        side, length = min(subjects[g], positions), max(subjects[g], positions)
        across, along = (1, positions) if side == positions else (positions, 1)
        trace = squares = 0.0
        for a in range(side):
            for b in range(a + 1):
                total = 0.0
                for i in range(length):
                    at = starts[g] + i * along
                    total += tables[at + a * across] * tables[at + b * across]
                trace += total if a == b else 0.0
                squares += total * total * (1 if a == b else 2)
        out[g] = trace * trace / squares
