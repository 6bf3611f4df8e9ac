"""The solver run over all groups, on all threads, and what it found by name."""

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import solve as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import USED, Cells
from polars_regstat.kernels.householder import BLOCK, new_block
from polars_regstat.kernels.jit import Floats
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.solve import Problem, Scratch, Solved
from polars_regstat.linear.design import Design
from polars_regstat.model.terms import Term
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import States


class Solution:
    """`terms` fitted in their order. Other `cells` of the same rows may replace the states'."""

    def __init__(
        self,
        states: States,
        terms: tuple[Term, ...],
        *,
        cells: Cells | None = None,
        sum_to_zero: bool = False,
        basis: bool = False,
        sums_only: bool = False,
    ) -> None:
        cells = states.cells if cells is None else cells
        levels, depth = states.levels, cells.shifts.shape[1]
        self.design = Design(terms, levels, depth - 1, sum_to_zero)
        self.entries = self.design.entries(levels.cell_patterns)
        plan = self.design.plan
        patterns = np.where(cells.tallies[:, USED] > 0, levels.cell_patterns.numbers, -1)
        problem = Problem(cells, states.layout.offsets, patterns, self.entries, plan)
        solved = _room(self.design, depth, basis, sums_only)
        halt = threads.new_halt()

        def run(first: int, last: int) -> None:
            scratch = _scratch(plan.widest, depth)
            kernel.solve_groups(first, last, problem, sums_only, scratch, solved, halt)

        threads.over_segments(run, states.layout.offsets, 2 + plan.widest**2 / 8, halt)
        self.offsets = solved.offsets  # (groups + 1): where each group's design columns start
        self.ss, self.df = solved.ss, solved.df  # (terms, groups), sequential
        self.origins, self.squares, self.bases = solved.origins, solved.squares, solved.bases
        # One entry per design column.
        self.pivots: Floats = solved.columns[kernel.PIVOT]
        self.estimates: Floats = solved.columns[kernel.ESTIMATE]
        self.variances: Floats = solved.columns[kernel.VARIANCE]  # in units of σ²
        self.inflations: Floats = solved.columns[kernel.VIF]
        self.doubts: Floats = solved.columns[kernel.DOUBT]
        # One entry per group. Floors and noises are roots of sums of squares.
        self.ss_resid: Floats = solved.groups[kernel.SS_RESID]
        self.resid_floor: Floats = solved.groups[kernel.FLOOR]
        self.response_floor: Floats = solved.groups[kernel.OWN_FLOOR]
        self.resid_noise: Floats = solved.groups[kernel.RESID_NOISE]
        self.response_noise: Floats = solved.groups[kernel.OWN_NOISE]
        self.resid_doubt: Floats = solved.groups[kernel.RESID_DOUBT]


def _room(design: Design, depth: int, basis: bool, sums_only: bool) -> Solved:
    widths = design.plan.starts[:, -1][design.plan.shapes]
    groups, offsets = len(widths), ragged.offsets_of(widths - 1)
    squares = ragged.offsets_of(widths * widths) if basis else offsets[:0]
    area = int(squares[-1]) if basis else 0
    require_memory(16.0 * area, "the groups' covariance matrices", "take fewer at a time")
    return Solved(
        offsets,
        np.empty((5, 0 if sums_only else offsets[-1])),
        np.empty((6, groups)),
        np.empty((len(design.terms), groups)),
        np.empty((len(design.terms), groups)),
        np.zeros((groups, depth)),
        squares,
        np.zeros((2, area + LANES)),
    )


def _scratch(widest: int, depth: int) -> Scratch:
    return Scratch(
        new_block(widest, max(BLOCK, depth)),
        np.empty((widest, widest)),
        np.empty((widest, widest)),
        np.empty((kernel.SCRATCH_ROWS, widest)),
        np.empty(widest, dtype=np.int64),
        np.zeros(depth),
    )
