"""A design with one factor of many levels, stacked without carrying that factor's zeros along.

Its rows are each level's mean row, and what is left within the levels. The latter has none of the
factor's columns, so it is narrow, and it is folded first.
"""

from collections.abc import Callable

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.units import Units
from polars_regstat.kernels.accumulate import WEIGHT
from polars_regstat.kernels.arrays import Floats, Ints, quietly
from polars_regstat.kernels.stack import Effects, StackInput
from polars_regstat.linear.design import Design
from polars_regstat.linear.totals import by_level
from polars_regstat.states.state import States, empty_cells

_WIDE = 48  # columns of the factor from which this pays
_CELLS = 3  # and cells for each of them


def widest_factor(design: Design, cells: int) -> int | None:
    """The position of a term that has enough levels for this to pay, if there is one."""
    plan, terms = design.plan, design.terms
    if plan.widest <= _WIDE or terms[0].variables:
        return None
    sizes = np.diff(plan.starts[:, :-1]).max(axis=0)
    mains = [
        at for at, term in enumerate(terms) if len(term.factors) == 1 and not term.state_column
    ]
    at = max((at for at in mains if at not in plan.anchors), key=sizes.__getitem__, default=None)
    if at is None or sizes[at] < max(_WIDE, plan.widest / 4):
        return None
    return at if cells >= _CELLS * sizes[at] * len(plan.shapes) else None


@quietly
def condensed(
    states: States,
    design: Design,
    given: StackInput,
    at: int,
    narrow_triangles: Callable[[Effects], Floats],
) -> tuple[StackInput, Effects]:
    """A few rows for each group that have the cross-products of all its cells.

    `narrow_triangles` stacks the design without the term `at`, less some effects.
    """
    plan = design.plan
    weights = given.cells.triangles[:, 0, 0] ** 2 * (given.cells.tallies[:, WEIGHT] > 0)
    units = Units(states.layout, weights, design.terms[at].factors)
    levels = units.numbers[None].clip(0)
    sums, _ = by_level(given, levels, len(units.weights) + 1)
    start, stop = plan.starts[plan.shapes, at : at + 2].T
    widths = plan.starts[plan.shapes, -1] - (stop - start)
    side = np.arange((plan.starts[:, -1] - np.diff(plan.starts)[:, at]).max(initial=1))
    # By group, where each of the narrow design's columns is in the whole.
    places = np.minimum(side + (side >= start[:, None]) * (stop - start)[:, None], plan.widest - 1)
    means = sums[places[units.groups].T, np.arange(len(units.groups))] / units.weights
    effects = Effects(levels, np.ascontiguousarray(np.pad(means, ((0, 0), (0, 1)))), True)
    within = narrow_triangles(effects)

    offsets = ragged.offsets_of(units.counts + widths)
    rows = np.zeros((plan.widest, offsets[-1]))
    between = np.arange(len(units.groups)) + (offsets[:-1] - units.offsets[:-1])[units.groups]
    rows[:, between] = sums[:, :-1] / np.sqrt(units.weights)
    groups, place = ragged.expand(widths**2)
    row, column = np.divmod(place, widths[groups])
    rows[places[groups, column], (offsets[:-1] + units.counts)[groups] + row] = within[
        groups, row, column
    ]
    return _as_cells(given, rows, offsets)


def _as_cells(given: StackInput, rows: Floats, offsets: Ints) -> tuple[StackInput, Effects]:
    """Cells of weight 1 that bring nothing but an effect each."""
    cells, each = empty_cells(rows.shape[1], 2), np.arange(rows.shape[1])
    cells.triangles[:, 0, 0] = 1
    few = given._replace(cells=cells, offsets=offsets, patterns=np.zeros_like(each))
    return few, Effects(each[None], -rows, False)
