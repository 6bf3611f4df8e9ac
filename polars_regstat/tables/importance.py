"""Each term's share of R²: what it adds, averaged over the orders that keep margins first."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from polars_regstat.errors import LimitError, RegstatError
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import ROUGH
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.kernels.precision import INPUT_ROUNDING, SIX_DIGITS
from polars_regstat.kernels.subsets import Walk, walk_subsets
from polars_regstat.linear.dense import dense
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.terms import Model, Term
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, named_rows

MAX_TERMS = 16  # each one doubles the work
_ALIASED = 1e-11  # of a column's norm: room for rounding, and for what earlier columns pass on


@quietly
def importance(fit: Fitted) -> Table:
    effects = fit.model.effects
    if not effects:
        raise RegstatError(f"`importance` needs a term, and '{fit.model.formula}' has none")
    if len(effects) > MAX_TERMS:
        raise LimitError(
            f"`importance` takes up to {MAX_TERMS} terms, got {len(effects)}; "
            "use `anova` or `marginal`"
        )
    margins = tuple(
        sum(1 << at for at, other in enumerate(effects) if other != term and term.contains(other))
        for term in effects
    )
    ss = fit.quality.cleaned(_walked(fit, _walk(margins)).T)
    # The shares must add up to the fit's own. If not, some column was too close to aliased.
    lost = np.abs(ss.sum(axis=0) - fit.sums.ss_terms) > SIX_DIGITS * fit.sums.ss_total
    ss[:, lost], status = np.nan, also(fit.status, lost, Status.ill_conditioned)
    taken_out = fit.taken_out()
    names = [*taken_out, *(term.label for term in effects)]
    rows = [
        {
            "ss": own,
            "r2": own / fit.sums.ss_total,
            "share": own / fit.sums.ss_model,
            "fit_status": status,
        }
        for own in (*taken_out.values(), *ss)
    ]
    return named_rows("importance", {"term": names}, rows)


def _walked(fit: Fitted, walk: Walk) -> Floats:
    stack = fit.stacked(_coded_for_any_subset(fit.model))
    triangles, origins, starts = dense(stack)
    if not fit.model.intercept:  # the walk's first step then has no column
        starts = np.pad(starts, ((0, 0), (1, 0)))
    share = SIX_DIGITS if fit.states.cells.tallies[:, ROUGH].any() else _ALIASED
    floors = share * np.sqrt(np.einsum("gij,gij->gj", triangles, triangles))
    floors += 2 * INPUT_ROUNDING * np.abs(origins) * np.sqrt(fit.sample.weight)[:, None]
    if len(stack.solve_input.whole_norms):  # effects were taken out of the columns
        floors += max(_ALIASED, stack.solve_input.drift) * stack.solve_input.whole_norms
    out, halt = np.zeros((fit.n_groups, walk.weights.shape[1])), threads.new_halt()
    threads.over_range(
        lambda a, b: walk_subsets(a, b, triangles, floors, starts, walk, out, halt),
        fit.n_groups,
        len(walk.terms) * triangles.shape[1],
        halt,
    )
    return out


def _coded_for_any_subset(model: Model) -> tuple[Term, ...]:
    """The terms, coded so that any subset of them can be fitted.

    A factor gives up a level only for a term that its own term contains.
    """
    present = {frozenset(term.variables) for term in model.terms}

    def contrasts(term: Term) -> frozenset[int]:
        own = frozenset(term.variables)
        return frozenset(f for f in term.contrasts if own - {model.factors[f]} in present)

    return tuple(replace(term, contrasts=contrasts(term)) for term in model.terms)


@lru_cache(maxsize=8)
def _walk(margins: tuple[int, ...]) -> Walk:
    """The subsets to fit, as sets of bits. `margins` has the subset that each term must follow."""
    count, steps, pending = len(margins), [], [(0, -1)]
    while pending:
        subset, last = pending.pop()
        steps.append((subset, last))
        later = range(last + 1, count)
        pending += [(subset | 1 << t, t) for t in later if margins[t] & ~subset == 0]
    subsets, terms = np.array(steps).T
    sizes, bits = np.bitwise_count(subsets).astype(np.int64), 1 << np.arange(count)
    # Every way to add one term to a subset.
    rows, added = np.nonzero(
        ((subsets[:, None] & bits) == 0) & ((margins & ~subsets[:, None]) == 0)
    )
    smaller, larger = subsets[rows], subsets[rows] | bits[added]
    leading, following = np.zeros((2, 1 << count))  # how many orders reach it, and complete it
    leading[0] = following[-1] = 1
    for size in range(count):
        up, down = sizes[rows] == size, sizes[rows] == count - 1 - size
        np.add.at(leading, larger[up], leading[smaller[up]])
        np.add.at(following, smaller[down], following[larger[down]])
    chances = leading[smaller] * following[larger] / leading[-1]
    weights = np.zeros((1 << count, count))
    weights[larger, added], weights[smaller, added] = chances, -chances
    return Walk(sizes, terms + 1, weights[subsets])
