"""The QR triangles of the groups' designs: from their cells, or from a triangle of more terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import USED, Cells
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.householder import BLOCK, new_block
from polars_regstat.kernels.solve import SolveInput
from polars_regstat.kernels.stack import NO_EFFECTS, Effects, StackInput, pick_columns, stack_groups
from polars_regstat.linear import sparse
from polars_regstat.linear.design import Design
from polars_regstat.model.terms import Term
from polars_regstat.states.folding import add_cells
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import States, empty_cells

_KEPT = 1 << 24  # doubles of triangles that are worth holding
_TALL = 1000  # cells for each column, from which threads share one group and merge their triangles
_NO_NORMS = np.zeros((0, 0))

# Puts the triangles of the groups `first:last` in `out`: (first, last, block, out, halt).
Filler = Callable[[int, int, Floats, Floats, Ints], None]


@dataclass(frozen=True, eq=False)
class Stack:
    """Each group's cells, ready to be folded into the triangle of its design and response."""

    design: Design
    input: StackInput
    solve_input: SolveInput
    effects: Effects = NO_EFFECTS
    keeps_triangles: bool = False  # whether all groups' triangles are made at once, and kept
    # Gives a few rows for each group that stand for all its cells, where that is quicker.
    condense: Callable[[], tuple[StackInput, Effects]] | None = None

    @classmethod
    def of(
        cls,
        states: States,
        terms: tuple[Term, ...],
        *,
        cells: Cells | None = None,
        sum_to_zero: bool = False,
        keep_triangles: bool = False,
    ) -> Stack:
        """The `terms` in their order. Other `cells` of the same rows may replace the states'."""
        cells = states.cells if cells is None else cells
        levels, origins = states.levels, _origins(states, cells)
        design = Design(terms, levels, cells.shifts.shape[1] - 1, sum_to_zero)
        patterns = np.where(states.filled, levels.cell_patterns.numbers, -1)
        design_rows = design.design_rows(levels.cell_patterns)
        given = StackInput(
            cells, states.layout.offsets, patterns, design_rows, design.plan, origins
        )
        solve_input = SolveInput(design.plan, states.tallies, origins, _NO_NORMS, 0.0)
        wide = sparse.widest_factor(design, len(cells.shifts))
        if wide is None:
            return cls(design, given, solve_input, keeps_triangles=keep_triangles)

        def narrow_triangles(effects: Effects) -> Floats:
            others = terms[:wide] + terms[wide + 1 :]
            narrow = cls.of(states, others, cells=cells, sum_to_zero=sum_to_zero)
            return narrow.less(effects, _NO_NORMS, 0.0).triangles

        condense = partial(sparse.condensed, states, design, given, wide, narrow_triangles)
        return cls(design, given, solve_input, keeps_triangles=True, condense=condense)

    @property
    def offsets(self) -> Ints:
        """(groups + 1): where each group's cells start."""
        return self.input.offsets

    @property
    def block_rows(self) -> int:
        return max(BLOCK, int(self.input.cells.shifts.shape[1]))

    def less(self, effects: Effects, norms: Floats, drift: float) -> Stack:
        """With effects taken off the cells. The columns' `norms` say what rounding can leave."""
        solve_input = self.solve_input._replace(whole_norms=norms, drift=drift)
        return Stack(self.design, self.input, solve_input, effects, keeps_triangles=True)

    def of_runs(self, runs: Ints, owners: Ints) -> Stack:
        """The runs of cells within the bounds `runs`, each in the design of its owning group."""
        plan = self.design.plan._replace(shapes=self.design.plan.shapes[owners])
        given = self.input._replace(offsets=runs, plan=plan, origins=self.input.origins[owners])
        return replace(self, input=given, condense=None)

    @property
    def reuses_triangles(self) -> bool:
        """Whether other terms are better picked from its triangles than stacked from its cells."""
        n_groups, widest = len(self.offsets) - 1, self.design.plan.widest
        small = n_groups * widest**2 <= _KEPT
        return self.keeps_triangles or (small and self.offsets[-1] >= 2 * n_groups * widest)

    def filler(self) -> Filler:
        """The function by which threads get the triangles of a few groups at a time."""
        if self.keeps_triangles:
            return partial(_copy_triangles, self.triangles)
        return lambda first, last, *rest: stack_groups(first, last, self.input, self.effects, *rest)

    @cached_property
    def triangles(self) -> Floats:
        """(groups, widest, widest): all of them at once."""
        n_groups, widest = len(self.offsets) - 1, self.design.plan.widest
        require_memory(64.0 * n_groups * widest**2, "the designs", "take fewer groups at a time")
        triangles, halt = np.zeros((n_groups, widest, widest)), threads.new_halt()
        given, effects = (self.input, self.effects) if self.condense is None else self.condense()

        def stacked(part: StackInput, first: int, last: int, out: Floats) -> Floats:
            stack_groups(first, last, part, effects, new_block(widest, self.block_rows), out, halt)
            return out

        def of_cells(low: int, high: int) -> Floats:
            return stacked(given._replace(offsets=np.array([low, high])), 0, 1, triangles.copy())

        cost, n_cells = 2 + widest**2 / 8, int(given.offsets[-1])
        if n_groups == 1 and n_cells > _TALL * widest:
            return _merged(np.concatenate(threads.over_range(of_cells, n_cells, cost, halt)))
        threads.over_segments(
            lambda a, b: stacked(given, a, b, triangles[a:]), given.offsets, cost, halt
        )
        return triangles


def _copy_triangles(
    triangles: Floats, first: int, last: int, _block: Floats, out: Floats, _halt: Ints
) -> None:
    out[: last - first] = triangles[first:last]


class Picked:
    """Some terms of a stack, in any order, picked from its triangles. No cell is read again."""

    def __init__(self, whole: Stack, terms: tuple[Term, ...]) -> None:
        before = whole.design.plan
        self._triangles = whole.triangles
        self.design = Design(terms, whole.design.levels, before.state_columns[-1])
        plan = self.design.plan
        # Where each of the terms, and last the response, stands in the whole design.
        places = np.array([*map(whole.design.terms.index, terms), len(whole.design.terms)])

        # A term that gains or loses its anchor moves by the origin times the anchor's columns.
        old_anchors, new_anchors = before.anchors[places], np.append(places, -1)[plan.anchors]
        direction = (old_anchors >= 0).astype(int) - (new_anchors >= 0)
        origins = whole.solve_input.origins[:, plan.state_columns]
        self._moves = np.ascontiguousarray(origins * direction)
        anchors = np.maximum(old_anchors, new_anchors)
        partners = np.where(anchors < 0, places, anchors)

        owner, within = ragged.expand(np.diff(plan.starts).ravel())
        shapes, term = np.divmod(owner, len(places))
        columns = shapes, plan.starts[shapes, term] + within
        self._picks, self._partners = np.zeros((2, len(plan.starts), plan.widest), np.int64)
        self._picks[columns] = before.starts[shapes, places[term]] + within
        self._partners[columns] = before.starts[shapes, partners[term]] + within

        norms = whole.solve_input.whole_norms
        if len(norms):
            norms = np.take_along_axis(norms, self._picks[plan.shapes], 1)
        self.solve_input = whole.solve_input._replace(plan=plan, whole_norms=norms)
        self.offsets = np.arange(len(plan.shapes) + 1)
        self.block_rows = before.widest

    def columns(self) -> Floats:
        """(groups, the whole's widest, widest): its columns, as the whole's triangles have them."""
        plan, places = self.design.plan, np.arange(self.design.plan.widest)
        terms = (plan.starts[:, 1:-1, None] <= places).sum(axis=1)[plan.shapes]
        own, partners = (
            np.take_along_axis(self._triangles, picks[plan.shapes][:, None], 2)
            for picks in (self._picks, self._partners)
        )
        columns: Floats = own + partners * np.take_along_axis(self._moves, terms, 1)[:, None]
        return columns

    def filler(self) -> Filler:
        def fill(first: int, last: int, block: Floats, out: Floats, _halt: Ints) -> None:
            picking = self.design.plan, self._picks, self._partners, self._moves
            pick_columns(first, last, self._triangles, *picking, block, out)

        return fill


def _merged(triangles: Floats) -> Floats:
    """One triangle, of the rows behind all of these."""
    count, width = triangles.shape[:2]
    parts, whole = empty_cells(count, width)._replace(triangles=triangles), empty_cells(1, width)
    parts.tallies[:, USED] = 1
    add_cells(parts, np.zeros(count, np.int64), whole)
    return whole.triangles


def _origins(states: States, cells: Cells) -> Floats:
    """The shifts of each group's first cell that has rows."""
    offsets = states.layout.offsets
    if not states.layout.levels and len(cells.shifts) == len(offsets) - 1:
        return cells.shifts
    firsts = offsets[:-1]
    if not states.filled.all():
        filled = np.append(np.flatnonzero(states.filled), offsets[-1])
        firsts = filled[np.searchsorted(filled, firsts)]
    origins, has_rows = np.zeros((len(firsts), cells.shifts.shape[1])), firsts < offsets[1:]
    origins[has_rows] = cells.shifts[firsts[has_rows]]
    return origins
