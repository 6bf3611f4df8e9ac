"""Analysis of variance: by term, and for the model as a whole."""

import numpy as np

from polars_regstat.kernels.jit import Floats
from polars_regstat.linear.solution import solve
from polars_regstat.model.terms import Term
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.summary import f_test
from polars_regstat.tables.table import Table, by_row, quietly


def term_sums(fit: Analysis, term: Term, ss_type: int) -> tuple[Floats, Floats]:
    """A term's sum of squares and df: what it adds to the terms that its type adjusts for."""
    at = fit.terms.index(term)
    others = fit.terms[:at] + fit.terms[at + 1 :]
    before = {
        1: fit.terms[:at],
        2: tuple(other for other in others if not other.contains(term)),
        3: others,
    }[ss_type]
    solved = fit.solved
    if before != fit.terms[:at]:
        solved = solve(fit.states, (*before, term), sum_to_zero=ss_type == 3, sums_only=True).solved
    df = np.where(fit.trusted, solved.df[len(before)], np.nan)
    if ss_type == 3:  # with aliased columns the hypothesis would depend on the coding
        df[fit.deficient] = np.nan
    return np.where(df > 0, fit.cleaned(solved.ss[len(before)]), np.nan), df


@quietly
def anova(fit: Analysis, ss_type: int) -> Table:
    effects = fit.model.effects
    ss, df = np.empty((2, len(effects), fit.n_groups))
    for at, term in enumerate(effects):
        ss[at], df[at] = term_sums(fit, term, ss_type)
    terms = {
        "ss": ss,
        "df": df,
        **f_test(ss, df, fit.ss_resid, fit.df_resid),
        "eta2": ss / fit.ss_total,
        "partial_eta2": ss / (ss + fit.ss_resid),
        "omega2": (ss - df * fit.mse) / (fit.ss_total + fit.mse),
    }
    error = {"ss": fit.ss_resid, "df": fit.df_resid, "ms": fit.mse}
    rows = [{name: values[at] for name, values in terms.items()} for at in range(len(effects))]
    names = [*(term.label for term in effects), "Error"]
    return by_row("anova", "term", names, [*rows, error], fit.status)


@quietly
def anova_table(df_model: Floats, df_resid: Floats, ss_model: Floats, ss_resid: Floats) -> Table:
    def row(ss: Floats, df: Floats) -> dict[str, Floats]:
        return {"ss": ss, "df": df, "ms": np.where(df > 0, ss / df, np.nan)}

    rows = [
        row(ss_model, df_model) | f_test(ss_model, df_model, ss_resid, df_resid),
        row(ss_resid, df_resid),
        row(ss_model + ss_resid, df_model + df_resid),
    ]
    status = np.zeros(len(df_model), dtype=np.int64)
    return by_row("anova_table", "term", ["Model", "Error", "Total"], rows, status)


def model_table(fit: Analysis) -> Table:
    return anova_table(fit.df_model, fit.df_resid, fit.ss_model, fit.ss_resid)
