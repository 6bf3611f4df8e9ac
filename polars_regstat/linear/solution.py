"""The solver run over all groups, on all threads."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import solve as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import USED, Cells
from polars_regstat.kernels.householder import BLOCK, new_block
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.solve import Entries, Solved
from polars_regstat.linear.design import Design
from polars_regstat.model.terms import Term
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import States


class Solution(NamedTuple):
    design: Design
    entries: Entries  # of the states' own cells
    solved: Solved


def solve(
    states: States,
    terms: tuple[Term, ...],
    *,
    cells: Cells | None = None,
    sum_to_zero: bool = False,
    basis: bool = False,
    sums_only: bool = False,
) -> Solution:
    """Fit `terms` in their order. Other `cells` over the same rows may stand in for the states'."""
    cells = states.cells if cells is None else cells
    layout, levels, depth = states.layout, states.levels, cells.shifts.shape[1]
    design = Design(terms, levels, depth - 1, sum_to_zero)
    plan, entries = design.plan, design.entries(levels.cell_patterns)
    patterns = np.where(cells.tallies[:, USED] > 0, levels.cell_patterns.numbers, -1)
    widths, groups = plan.starts[:, -1][plan.shapes], layout.n_groups
    widest = plan.widest
    offsets = ragged.offsets_of(widths - 1)
    basis_offsets = ragged.offsets_of(widths * widths) if basis else offsets[:0]
    area = int(basis_offsets[-1]) if basis else 0
    require_memory(16.0 * area, "the groups' covariance matrices", "take fewer at a time")
    solved = Solved(
        offsets,
        np.empty((5, 0 if sums_only else offsets[-1])),
        np.empty((6, groups)),
        np.empty((len(terms), groups)),
        np.empty((len(terms), groups)),
        np.zeros((groups, depth)),
        basis_offsets,
        np.zeros((2, area + LANES)),
    )
    raw_sums = states.model.weights is not None  # DuckDB has no weighted co-moment

    halt = threads.new_halt()

    def run(first: int, last: int) -> None:
        kernel.solve_groups(
            first, last, cells, layout.offsets, patterns, entries, plan, raw_sums, sums_only,
            new_block(widest, max(BLOCK, depth)),
            np.empty((widest, widest)),
            np.empty((widest, widest)),
            np.empty((kernel.SCRATCH_ROWS, widest)),
            np.empty(widest, dtype=np.int64),
            np.zeros(depth),
            solved,
            halt,
        )  # fmt: skip

    threads.over_segments(run, layout.offsets, 2 + widest * widest / 8, halt)
    return Solution(design, entries, solved)
