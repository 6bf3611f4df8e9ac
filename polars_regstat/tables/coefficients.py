"""Estimates and their uncertainty: one row per group and design column."""

import numpy as np
import polars as pl

from polars_regstat.kernels import solve as kernel
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.model.terms import Term
from polars_regstat.states import ragged
from polars_regstat.states.layout import level_labels
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.distributions import t_critical, t_tails
from polars_regstat.tables.table import Table, frame_of, labels, padded, quietly

_NOISE = 1e-12  # of the classical error: a robust one this small rests on residuals that are zero


@quietly
def estimates(fit: Analysis, at: Ints, groups: Ints) -> tuple[Floats, Floats]:
    """The estimates and classical standard errors at some entries of `solved.columns`."""
    columns = fit.solved.columns
    known = (columns[kernel.PIVOT][at] > 0) & fit.trusted[groups]
    if fit.rough:
        known &= ~fit.doubtful_columns[at]
    estimate = np.where(known, columns[kernel.ESTIMATE][at], np.nan)
    error = np.sqrt(columns[kernel.VARIANCE][at]) * np.sqrt(fit.mse)[groups]
    return estimate, np.where(known, error, np.nan)


@quietly
def coefficients(fit: Analysis, level: float, robust: Floats | None = None) -> Table:
    """`robust` replaces the standard errors; it has one per entry of `solved.columns`."""
    columns = fit.solved.columns
    groups, position = ragged.expand(ragged.sizes_of(fit.solved.offsets) - 1)
    at = np.arange(len(groups)) + groups  # each group ends with its response's entry
    estimate, error = estimates(fit, at, groups)
    df = fit.df_error
    if robust is not None:
        error = np.where(robust[at] <= _NOISE * error, 0, robust[at]) + 0 * error
    t = estimate / error
    if (error == 0).any():  # zero over zero, even where the zero above is only rounding
        least = np.sqrt(columns[kernel.VARIANCE][at]) * fit.resolution[groups]
        t[(error == 0) & (np.abs(estimate) <= least)] = np.nan
    margin = t_critical(level, df)[groups] * error
    has_vif = (position > 0) & ~np.isnan(estimate) & fit.model.intercept
    values = {
        "estimate": estimate,
        "std_error": error,
        "t": t,
        "p_value": t_tails(t, df[groups]),
        "conf_low": estimate - margin,
        "conf_high": estimate + margin,
        "vif": np.where(has_vif, np.maximum(columns[kernel.VIF][at], 1), np.nan),
        "fit_status": fit.status[groups],
    }
    table = Table(groups, frame_of("coefficients", {**values, **_names(fit, groups, position)}))
    return table if fit.model.intercept else padded(table, fit.status)


def _names(fit: Analysis, groups: Ints, position: Ints) -> dict[str, pl.Series]:
    """Each design column's name, and the levels that it is measured against."""
    if not fit.model.factors:
        names = labels([term.label for term in fit.terms], position)
        return {"term": names, "reference": names.clear(len(names))}
    plan, parts = fit.design.plan, []
    order = np.empty(len(groups), dtype=np.int64)
    first = fit.solved.offsets[:-1] - np.arange(fit.n_groups)
    done = 0
    for at, term in enumerate(fit.terms):
        start, stop = plan.starts[plan.shapes, at], plan.starts[plan.shapes, at + 1]
        owner, within = ragged.expand(stop - start)
        order[(first + start)[owner] + within] = np.arange(done, done + len(owner))
        parts.append(_term_names(fit, term, owner, within))
        done += len(owner)
    named = pl.concat(parts, rechunk=True)[order]
    return {name: named[name] for name in named.columns}


def _term_names(fit: Analysis, term: Term, groups: Ints, within: Ints) -> pl.DataFrame:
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
        reference=pl.concat_str(references, separator=":") if references else pl.lit(None, str),
    ).drop("row")
