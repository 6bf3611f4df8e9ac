"""The QR factors of the groups' designs: from their cells, or from the factors of more terms."""

import copy

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import USED, Cells
from polars_regstat.kernels.householder import BLOCK, new_block
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.kernels.solve import Stacked
from polars_regstat.kernels.stack import NO_EFFECTS, Effects, Problem, pick_columns, stack_groups
from polars_regstat.linear import sparse
from polars_regstat.linear.design import Design
from polars_regstat.model.terms import Term
from polars_regstat.states.folding import add_cells
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import States, empty_cells

_KEPT = 1 << 24  # doubles of factors that are worth holding
_TALL = 1000  # cells for each column, from which threads share one group and merge their factors


class Stack:
    """`terms` in their order. Other `cells` of the same rows may replace the states'."""

    def __init__(
        self,
        states: States,
        terms: tuple[Term, ...],
        *,
        cells: Cells | None = None,
        sum_to_zero: bool = False,
    ) -> None:
        cells, levels = states.cells if cells is None else cells, states.levels
        self.design = Design(terms, levels, cells.shifts.shape[1] - 1, sum_to_zero)
        self.offsets, origins = states.layout.offsets, _origins(states, cells)
        patterns = np.where(states.filled, levels.cell_patterns.numbers, -1)
        entries = self.design.entries(levels.cell_patterns)
        self.problem = Problem(cells, self.offsets, patterns, entries, self.design.plan, origins)
        self.stacked = Stacked(self.design.plan, states.tallies, origins, np.zeros((0, 0)), 0.0)
        self.effects, self.block_rows = NO_EFFECTS, max(BLOCK, cells.shifts.shape[1])
        self._states, sources = states, self.design.plan.sources.tolist()
        # Without factors, the state of a model in its own order is the answer already.
        self._as_folded = origins is cells.shifts and sources == list(range(origins.shape[1]))
        self._wide = sparse.widest_factor(self.design, len(cells.shifts))
        self._factors: Floats | None = None

    def less(self, effects: Effects, norms: Floats, drift: float) -> "Stack":
        """With effects taken off the cells. The columns' `norms` say what rounding can leave."""
        twin = self._twin()
        twin.effects, twin.stacked = effects, self.stacked._replace(swept=norms, drift=drift)
        return twin

    def of_runs(self, runs: Ints, owners: Ints) -> "Stack":
        """The runs of cells within the bounds `runs`, each in its group's design."""
        twin, plan = self._twin(), self.design.plan
        twin.offsets = runs
        twin.problem = self.problem._replace(
            offsets=runs,
            plan=plan._replace(shapes=plan.shapes[owners]),
            origins=self.problem.origins[owners],
        )
        return twin

    def _twin(self) -> "Stack":
        """A copy whose cells will change, so that no shortcut holds for it."""
        twin = copy.copy(self)
        twin._wide, twin._as_folded, twin._factors = None, False, None
        return twin

    def prepare(self) -> None:
        """What must be done before threads call `fill`."""
        if self.effects is not NO_EFFECTS or self._wide is not None:
            self.factors()

    @property
    def is_dear(self) -> bool:
        """Whether other terms are better picked from its factors than stacked from its cells."""
        size, widest = len(self.offsets) - 1, self.design.plan.widest
        few = size * widest**2 <= _KEPT and self.offsets[-1] >= 2 * size * widest
        return few or self._factors is not None

    def fill(self, first: int, last: int, block: Floats, out: Floats, halt: Ints) -> None:
        """Put the factors of the groups `first:last` in `out`."""
        own = self.problem.cells.factors[first:last]
        # The solver takes a row whose pivot is 0 to be empty, which only stacking makes sure of.
        if self._as_folded and (own.diagonal(axis1=1, axis2=2)[:, :-1] > 0).all():
            out[: last - first] = own
        elif self._factors is None:
            stack_groups(first, last, self.problem, self.effects, block, out, halt)
        else:
            out[: last - first] = self._factors[first:last]

    def factors(self) -> Floats:
        """(groups, widest, widest): all of them at once. They are kept for later solutions."""
        if self._factors is None:
            self._factors = self._stack_all()
        return self._factors

    def _stack_all(self) -> Floats:
        size, widest = len(self.offsets) - 1, self.design.plan.widest
        require_memory(64.0 * size * widest**2, "the designs", "take fewer groups at a time")
        factors, halt = np.zeros((size, widest, widest)), threads.new_halt()
        problem, effects = self.problem, self.effects
        if self._wide is not None:
            others = tuple(t for at, t in enumerate(self.design.terms) if at != self._wide)
            coding = self.design.sum_to_zero
            narrow = Stack(self._states, others, cells=problem.cells, sum_to_zero=coding)
            problem, effects = sparse.condensed(self._states, self, narrow, self._wide)

        def stacked(part: Problem, first: int, last: int, out: Floats) -> Floats:
            stack_groups(first, last, part, effects, new_block(widest, self.block_rows), out, halt)
            return out

        def of_cells(low: int, high: int) -> Floats:
            return stacked(problem._replace(offsets=np.array([low, high])), 0, 1, factors.copy())

        cost, n_cells = 2 + widest**2 / 8, int(problem.offsets[-1])
        if size == 1 and n_cells > _TALL * widest:
            return _merged(np.concatenate(threads.over_range(of_cells, n_cells, cost, halt)))
        threads.over_segments(
            lambda a, b: stacked(problem, a, b, factors[a:]), problem.offsets, cost, halt
        )
        return factors


class Picked:
    """Some terms of a stack, in any order. It costs nothing for each cell."""

    def __init__(self, whole: Stack, terms: tuple[Term, ...]) -> None:
        before, self._factors = whole.design.plan, whole.factors()
        self.design = Design(terms, whole.design.levels, before.sources[-1])
        plan, origins = self.design.plan, whole.stacked.origins
        places = np.array([*map(whole.design.terms.index, terms), len(whole.design.terms)])
        # A term that gains or loses its anchor moves by the origin times the anchor's columns.
        old, new = before.anchors[places], np.append(places, -1)[plan.anchors]
        self._moves = np.ascontiguousarray(origins[:, plan.sources] * ((old >= 0) * 1 - (new >= 0)))
        owner, within = ragged.expand(np.diff(plan.starts).ravel())
        shapes, term = np.divmod(owner, len(places))
        self._picks, self._partners = np.zeros((2, len(plan.starts), plan.widest), np.int64)
        at = shapes, plan.starts[shapes, term] + within
        self._picks[at] = before.starts[shapes, places[term]] + within
        anchors = np.maximum(old, new)
        self._partners[at] = (
            before.starts[shapes, np.where(anchors < 0, places, anchors)[term]] + within
        )
        swept = whole.stacked.swept
        if len(swept):
            swept = np.take_along_axis(swept, self._picks[plan.shapes], 1)
        self.stacked = whole.stacked._replace(plan=plan, swept=swept)
        self.offsets, self.block_rows = np.arange(len(plan.shapes) + 1), before.widest

    def prepare(self) -> None:
        """Nothing is left to do."""

    def fill(self, first: int, last: int, block: Floats, out: Floats, halt: Ints) -> None:
        arguments = self.design.plan, self._picks, self._partners, self._moves
        pick_columns(first, last, self._factors, *arguments, block, out)


def _merged(factors: Floats) -> Floats:
    """One factor, of the rows behind all of these."""
    count, width = factors.shape[:2]
    parts, whole = empty_cells(count, width)._replace(factors=factors), empty_cells(1, width)
    parts.tallies[:, USED] = 1
    add_cells(parts, np.zeros(count, np.int64), whole)
    return whole.factors


def _origins(states: States, cells: Cells) -> Floats:
    """The shifts of each group's first cell that has rows."""
    offsets = states.layout.offsets
    if not states.layout.levels and len(cells.shifts) == len(offsets) - 1:
        return cells.shifts
    firsts = offsets[:-1]
    if not states.filled.all():
        filled = np.append(np.flatnonzero(states.filled), offsets[-1])
        firsts = filled[np.searchsorted(filled, firsts)]
    origins, some = np.zeros((len(firsts), cells.shifts.shape[1])), firsts < offsets[1:]
    origins[some] = cells.shifts[firsts[some]]
    return origins
