"""Estimates and their uncertainty: one row per group and design column."""

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import t_critical, t_tails
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import level_labels
from polars_regstat.kernels import solve as kernel
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.model.terms import Term
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.table import Labels, Table, Values, frame_of, padded, quietly

_NOISE = 1e-12  # of the classical error: a robust one this small rests on residuals that are zero


@quietly
def estimates(fit: Analysis) -> tuple[Floats, Floats]:
    """Each design column's estimate and classical standard error."""
    columns = fit.solved.columns
    estimate, error = columns[kernel.ESTIMATE], fit.mse.repeat(fit.widths)
    error *= columns[kernel.VARIANCE]
    np.sqrt(error, out=error)
    if fit.rough or fit.deficient.any() or not fit.trusted.all():
        known = (columns[kernel.PIVOT] > 0) & fit.trusted.repeat(fit.widths) & ~fit.doubtful_columns
        return np.where(known, estimate, np.nan), np.where(known, error, np.nan)
    return estimate, error


@quietly
def coefficients(fit: Analysis, level: float, robust: Floats | None = None) -> Table:
    """`robust` replaces the standard errors."""
    columns, widths, groups = fit.solved.columns, fit.widths, fit.column_groups
    estimate, error = estimates(fit)
    if robust is not None:
        error = np.where(robust <= _NOISE * error, 0, robust) + 0 * error
    t = estimate / error
    if (error == 0).any():  # zero over zero, even where the zero above is only rounding
        least = np.sqrt(columns[kernel.VARIANCE]) * fit.resolution[groups]
        t[(error == 0) & (np.abs(estimate) <= least)] = np.nan
    margin = t_critical(level, fit.df_error).repeat(widths)
    margin *= error
    vif = np.maximum(columns[kernel.VIF], 1)
    vif[np.isnan(estimate)] = np.nan
    vif[fit.solved.offsets[:-1] if fit.model.intercept else slice(None)] = np.nan
    values = {
        "estimate": estimate,
        "std_error": error,
        "t": t,
        "p_value": t_tails(t, fit.df_error.repeat(widths)),
        "conf_low": estimate - margin,
        "conf_high": np.add(estimate, margin, out=margin),
        "vif": vif,
        "fit_status": fit.status.repeat(widths),
    }
    table = Table(groups, frame_of("coefficients", {**values, **_names(fit)}))
    return table if fit.model.intercept else padded(table, fit.status)


def _names(fit: Analysis) -> Values:
    """Each design column's name, and the levels that it is measured against."""
    if not fit.model.factors:
        picks = np.arange(len(fit.terms))[None].repeat(fit.n_groups, axis=0).ravel()
        return {"term": Labels(tuple(term.label for term in fit.terms), picks)}
    plan, parts = fit.design.plan, []
    order = np.empty(fit.solved.offsets[-1], dtype=np.int64)
    first = fit.solved.offsets[:-1]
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
        reference=pl.concat_str(references, separator=":")
        if references
        else pl.lit(None, pl.String),
    ).drop("row")
