"""Each term's hypothesis, as functions of the coefficients. They are those of lmerTest.

The functions' scale matters as well as their span, since the df of a joint test depend on it.
"""

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.kernels.combine import Directions
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.solution import Solution
from polars_regstat.linear.stacking import Picked
from polars_regstat.model.terms import Term, adjusted_for


def directions_of(fit: Fitted, term: Term, ss_type: int) -> Directions:
    """For Type III, the fit must have contrasts that sum to zero."""
    rows, kept = _differences(fit, term) if ss_type == 3 else _adjusted(fit, term, ss_type)
    groups = ragged.owners(kept.sum(axis=1))
    return Directions(groups, np.arange(len(groups)) * rows.shape[-1], rows[kept].ravel())


def _own_columns(solution: Solution, at: int) -> tuple[Ints, Bools]:
    """(groups, most): the design columns of the term at this place, and which of them exist."""
    plan = solution.design.plan
    first, last = plan.starts[plan.shapes, at], plan.starts[plan.shapes, at + 1]
    columns = first[:, None] + np.arange((last - first).max(initial=0))
    exists = columns < last[:, None]
    return columns * exists, exists


def _adjusted(fit: Fitted, term: Term, ss_type: int) -> tuple[Floats, Bools]:
    """What each of the term's columns estimates in an ordinary fit that ends with that column.

    For Type II, a term that no other contains is tested by its own coefficients.
    """
    before = adjusted_for(fit.terms, term, ss_type)
    picked = Picked(fit.stack, (*before, term))
    partial = Solution(picked, basis=True)
    columns, exists = _own_columns(partial, len(before))
    pivots = np.take_along_axis(partial.padded(partial.pivots), columns, 1)
    kept = exists & (pivots > 0)
    basis = np.take_along_axis(partial.coordinate_basis(), columns[:, None], 2)
    estimators = picked.columns() @ basis
    if ss_type == 2 and len(fit.terms) == len(before) + 1 > 2:
        own_rows = np.take_along_axis(basis * kept[:, None], columns[:, :, None], 1)
        estimators = estimators @ own_rows.mT
    else:
        estimators /= np.where(kept, pivots, 1)[:, None]
    design = fit.stack.triangles * (fit.solution.padded(np.ones(fit.offsets[-1])) > 0)[:, None]
    return estimators.mT @ design @ fit.solution.padded_basis(), kept


def _differences(fit: Fitted, term: Term) -> tuple[Floats, Bools]:
    """The effects of the term's levels, less those of the reference levels."""
    columns, exists = _own_columns(fit.solution, fit.terms.index(term))
    levels = fit.states.levels
    weights = np.ones((levels.shape_counts.shape[1], columns.shape[1], columns.shape[1]))
    places = np.arange(columns.shape[1])[None]
    for factor in term.factors:  # the first factor varies fastest
        has_reference = factor in term.contrasts
        sizes = np.maximum(levels.shape_counts[factor] - has_reference, 1)
        places, own = np.divmod(places, sizes[:, None])
        # The reference level's effect is minus the sum of the others'.
        weights *= (own[:, None] == own[:, :, None]) + float(has_reference)
    basis = fit.solution.padded_basis(of_coefficients=True)
    effects = np.take_along_axis(basis, columns[:, :, None], 1) * exists[:, :, None]
    return weights[levels.shapes] @ effects, exists
