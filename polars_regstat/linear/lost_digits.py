"""What cannot be given to six digits, because the states themselves have fewer.

That happens to co-moments from plain SQL, and to values that Float64 could not hold exactly: times
counted in days, and whole numbers past 2⁵³.
"""

from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Bools, Floats
from polars_regstat.kernels.precision import COLLINEAR, EPSILON, ROUGH_MARGIN, SIX_DIGITS
from polars_regstat.linear.sample import Sample
from polars_regstat.linear.solution import Solution
from polars_regstat.model.formula import source_columns

_WHOLE_LIMIT = 2.0**53


class LostDigits(NamedTuple):
    """Which results have fewer than six digits, in each group."""

    total: Bools
    model: Bools
    resid: Bools
    columns: Bools | None  # per design column: its estimate
    resolution: Floats  # the least effect that is not rounding

    def anywhere(self, solution: Solution) -> Bools:
        lost = self.total | self.model | self.resid
        if self.columns is None:
            return lost
        return lost | (ragged.sums(self.columns.astype(float), solution.offsets) > 0)


def of_comoments(solution: Solution, ss_total: Floats) -> LostDigits:
    offsets = solution.offsets
    worst = ragged.maxima(np.where(solution.pivots > 0, solution.doubts, 0), offsets)
    worst = np.fmax(worst, 0)  # the relative error in the worst pivot that was kept
    noise = solution.resid_noise * ROUGH_MARGIN
    own = np.maximum(solution.response_floor, solution.resid_floor - noise)
    collinear = ragged.maxima(solution.inflations, offsets) > COLLINEAR
    slip = np.sqrt(worst) * solution.resid_noise * collinear
    error = np.sqrt(solution.variances) * slip.repeat(ragged.sizes_of(offsets))
    total = solution.response_noise**2 > SIX_DIGITS * ss_total
    return LostDigits(
        total,
        total | (worst > SIX_DIGITS),
        solution.resid_doubt > SIX_DIGITS,
        error > SIX_DIGITS * np.abs(solution.estimates),
        own + noise * np.sqrt(worst),
    )


def of_rows(solution: Solution, sample: Sample, ss_total: Floats) -> LostDigits:
    model, weight, rows = sample.states.model, sample.weight, sample.n_rows
    total = design = nothing = np.zeros(len(rows), dtype=bool)
    times = {name for name, kind in model.kinds if kind not in ("number", "date")}
    origins = np.abs(solution.origins)
    if times or origins.max(initial=0) > _WHOLE_LIMIT:
        parts = ((), *model.products, model.formula.responses)
        timed = np.array([bool(times.intersection(source_columns(part))) for part in parts])
        errors = origins * (timed | (origins > _WHOLE_LIMIT)) * EPSILON / 2
        errors *= np.sqrt(weight / rows)[:, None]  # one value's, in the units of a pivot
        groups, terms = solution.design.column_terms()
        own = errors[groups, solution.design.plan.state_columns[terms]]
        lost = (solution.pivots > 0) & _blurred(own, solution.pivots, rows[groups])
        total = _blurred(errors[:, -1], np.sqrt(ss_total), rows)
        design = ragged.sums(lost.astype(float), solution.offsets) > 0
    return LostDigits(total, total | design, nothing, None, solution.resid_floor)


def _blurred(error: Floats, norm: Floats, rows: Floats) -> Bools:
    """Rounding errors mostly cancel in a sum of products, but their squares add up."""
    share = error / norm
    blurred: Bools = share + rows * share**2 > SIX_DIGITS
    return blurred
