"""What each coefficient is called, and the levels that it is measured against."""

import numpy as np
import polars as pl

from polars_regstat.groups import ragged
from polars_regstat.groups.layout import level_labels
from polars_regstat.kernels.arrays import Bools, Ints
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.terms import Term
from polars_regstat.tabulating import Labels, Value


def coefficient_names(fit: Fitted) -> dict[str, Value]:
    """`term` and, in a model with factors, `reference`: one for each design column."""
    if not fit.model.design_factors:
        picks = np.tile(np.arange(len(fit.terms)), fit.n_groups)
        return {"term": Labels(tuple(term.label for term in fit.terms), picks)}
    plan, parts = fit.stack.design.plan, []
    order = np.empty(fit.offsets[-1], dtype=np.int64)
    done = 0
    for at, term in enumerate(fit.terms):
        start, stop = plan.starts[plan.shapes, at], plan.starts[plan.shapes, at + 1]
        owner, within = ragged.expand(stop - start)
        order[(fit.offsets[:-1] + start)[owner] + within] = np.arange(done, done + len(owner))
        parts.append(_term_names(fit, term, owner, within))
        done += len(owner)
    named = pl.concat(parts, rechunk=True)[order]
    return {name: named[name] for name in named.columns}


def unreferenced(fit: Fitted) -> tuple[Bools, Bools] | None:
    """The groups that lack a `ref=` level, and the design columns whose meaning rests on it.

    Those are the factor's contrasts, and what holds at its reference: the intercept, or a slope
    that it interacts with. None if the formula names no reference.
    """
    named = [at for at, variable in enumerate(fit.model.factors) if variable.reference is not None]
    if not named:
        return None
    groups, terms = fit.stack.design.column_terms()
    columns = np.zeros(len(groups), dtype=bool)
    for factor in named:
        resting = np.array([_rests_on(term, factor, fit.terms) for term in fit.terms])
        columns |= ~_has_reference(fit, factor)[groups] & resting[terms]
    return ragged.present(groups[columns], fit.n_groups), columns


def _has_reference(fit: Fitted, factor: int) -> Bools:
    levels, first = fit.states.levels, level_labels(fit.states.layout.levels[factor].head(1))
    found = np.zeros(fit.n_groups, dtype=bool)
    if first.to_list() == [fit.model.factors[factor].reference]:
        filled = np.flatnonzero(levels.counts[factor])
        found[filled] = levels.code(factor, filled, 0) == 0
    return found


def _rests_on(term: Term, factor: int, terms: tuple[Term, ...]) -> bool:
    if factor in term.factors:
        return factor in term.contrasts
    return any(
        factor in other.contrasts
        and other.state_column == term.state_column
        and term.contrasts <= set(other.factors)
        for other in terms
    )


def _term_names(fit: Fitted, term: Term, groups: Ints, within: Ints) -> pl.DataFrame:
    levels, pieces, references = fit.states.levels, [], []
    for variable in term.variables:
        piece = pl.lit(variable.label)
        if variable in fit.model.factors:
            factor = fit.model.factors.index(variable)
            names, lost = level_labels(fit.states.layout.levels[factor]), factor in term.contrasts
            within, digit = np.divmod(within, levels.counts[factor][groups] - lost)
            written = f"{variable.label}[" + names + "]"
            piece = pl.lit(written.gather(levels.code(factor, groups, digit + lost)))
            if lost:
                references.append(pl.lit(names.gather(levels.code(factor, groups, 0))))
        pieces.append(piece)
    rows = pl.DataFrame({"row": groups})
    return rows.with_columns(
        term=pl.concat_str(pieces, separator=":") if pieces else pl.lit(term.label),
        reference=pl.concat_str(references, separator=":")
        if references
        else pl.lit(None, pl.String),
    ).drop("row")
