"""Groups' designs written out as dense QR factors, for tables that need other fits than one."""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import subsets, threads
from polars_regstat.kernels.accumulate import USED
from polars_regstat.kernels.householder import BLOCK, new_block
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.kernels.solve import Problem
from polars_regstat.linear.design import Design
from polars_regstat.model.terms import Term
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import States


class Dense(NamedTuple):
    """One entry per run of cells. A narrower design has columns of zeros before its response."""

    factors: Floats  # (runs, widest, widest)
    offsets: Floats  # (runs, widest): what each column is measured from
    starts: Ints  # (runs, terms + 2): as in `Plan`


def dense(states: States, terms: tuple[Term, ...], runs: Ints, owners: Ints) -> Dense:
    """The runs of cells within the bounds `runs`, each in the design of its group in `owners`."""
    cells, levels, depth = states.cells, states.levels, states.cells.shifts.shape[1]
    design = Design(terms, levels, depth - 1)
    plan = design.plan._replace(
        shapes=design.plan.shapes[owners], widest=max(design.plan.widest, 2)
    )
    require_memory(
        64.0 * len(owners) * plan.widest**2, "the designs", "take fewer groups at a time"
    )
    filled = np.flatnonzero(cells.tallies[:, USED] > 0)
    origins = np.zeros((states.layout.n_groups, depth))
    origins[states.layout.groups[filled]] = cells.shifts[filled]  # of any one of its cells
    origins = origins[owners]
    patterns = np.where(cells.tallies[:, USED] > 0, levels.cell_patterns.numbers, -1)
    problem = Problem(cells, runs, patterns, design.entries(levels.cell_patterns), plan)
    factors, halt = np.zeros((len(owners), plan.widest, plan.widest)), threads.new_halt()

    def run(first: int, last: int) -> None:
        block = new_block(plan.widest, max(BLOCK, depth))
        subsets.design_factors(first, last, problem, origins, block, factors, halt)

    threads.over_segments(run, runs, 2 + plan.widest**2 / 8, halt)
    starts, offsets = plan.starts[plan.shapes], np.zeros((len(owners), plan.widest))
    for at in np.flatnonzero(plan.anchors[:-1] >= 0):
        owner, within = ragged.expand(starts[:, at + 1] - starts[:, at])
        offsets[owner, starts[owner, at] + within] = origins[owner, plan.sources[at]]
    offsets[:, -1] = origins[:, -1] * (plan.anchors[-1] >= 0)
    return Dense(factors, offsets, starts)
