"""A design with one factor of many levels, stacked without carrying that factor's zeros along.

Its rows are each level's mean row, and what is left within the levels. The latter has none of the
factor's columns, so it is narrow, and it is folded first.
"""

from typing import TYPE_CHECKING

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.units import Units
from polars_regstat.kernels.accumulate import WEIGHT
from polars_regstat.kernels.jit import Floats, Ints, quietly
from polars_regstat.kernels.stack import Effects, Problem
from polars_regstat.linear.design import Design
from polars_regstat.linear.totals import by_level
from polars_regstat.states.state import States, empty_cells

if TYPE_CHECKING:
    from polars_regstat.linear.stacking import Stack

_MANY = 48  # columns of the factor from which this pays
_CELLS = 3  # and cells for each of them


def widest_factor(design: Design, cells: int) -> int | None:
    """The place of a term that is worth this, if there is one."""
    plan, terms = design.plan, design.terms
    if plan.widest <= _MANY or terms[0].variables:
        return None
    sizes = np.diff(plan.starts[:, :-1]).max(axis=0)
    mains = [at for at, term in enumerate(terms) if len(term.factors) == 1 and not term.source]
    at = max((at for at in mains if at not in plan.anchors), key=sizes.__getitem__, default=None)
    if at is None or sizes[at] < max(_MANY, plan.widest / 4):
        return None
    return at if cells >= _CELLS * sizes[at] * len(plan.shapes) else None


@quietly
def condensed(states: States, whole: "Stack", narrow: "Stack", at: int) -> tuple[Problem, Effects]:
    """A few rows for each group that have the cross-products of all its cells.

    `narrow` is the `whole` design without the term `at`.
    """
    problem, plan = whole.problem, whole.design.plan
    weights = problem.cells.factors[:, 0, 0] ** 2 * (problem.cells.tallies[:, WEIGHT] > 0)
    units = Units(states.layout, weights, whole.design.terms[at].factors)
    levels = units.numbers[None].clip(0)
    sums, _ = by_level(problem, levels, len(units.weights) + 1)
    start, stop = plan.starts[plan.shapes, at : at + 2].T
    side = np.arange(narrow.design.plan.widest)
    # By group, where each of the narrow design's columns is in the whole.
    places = np.minimum(side + (side >= start[:, None]) * (stop - start)[:, None], plan.widest - 1)
    means = sums[places[units.groups].T, np.arange(len(units.groups))] / units.weights
    effects = Effects(levels, np.ascontiguousarray(np.pad(means, ((0, 0), (0, 1)))), True)
    within = narrow.less(effects, np.zeros((0, 0)), 0.0).factors()

    widths = plan.starts[plan.shapes, -1] - (stop - start)
    offsets = ragged.offsets_of(units.counts + widths)
    rows = np.zeros((plan.widest, offsets[-1]))
    between = np.arange(len(units.groups)) + (offsets[:-1] - units.offsets[:-1])[units.groups]
    rows[:, between] = sums[:, :-1] / np.sqrt(units.weights)
    groups, place = ragged.expand(widths**2)
    row, column = np.divmod(place, widths[groups])
    rows[places[groups, column], (offsets[:-1] + units.counts)[groups] + row] = within[
        groups, row, column
    ]
    return _as_cells(problem, rows, offsets)


def _as_cells(problem: Problem, rows: Floats, offsets: Ints) -> tuple[Problem, Effects]:
    """Cells of weight 1 that bring nothing but an effect each."""
    cells, each = empty_cells(rows.shape[1], 2), np.arange(rows.shape[1])
    cells.factors[:, 0, 0] = 1
    few = problem._replace(cells=cells, offsets=offsets, patterns=np.zeros_like(each))
    return few, Effects(each[None], -rows, False)
