"""Analysis of variance: each term's sum of squares and test, then the error."""

import numpy as np

from polars_regstat.distributions.tails import f_tail
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import infer
from polars_regstat.linear.term_tests import TermTests
from polars_regstat.model.terms import adjusted_for
from polars_regstat.nulls import null_where, null_with, positive
from polars_regstat.options import Errors
from polars_regstat.tabulating import Table, named_lines


@quietly
def anova(fit: Fitted, *, ss_type: int, errors: Errors) -> Table:
    blocks = fit.term_tests(ss_type)
    if not errors.classical:
        blocks = [_with_wald_tests(fit, block, ss_type, errors) for block in blocks]
    parts = [_lines(fit, block) for block in blocks]
    values = {name: np.vstack([part[name] for part in parts]) for name in parts[0]}
    names = {"term": [label for block in blocks for label in (*block.labels, "Error")]}
    strata = [block.stratum for block in blocks if block.stratum for _ in (*block.labels, "Error")]
    if strata:
        names["stratum"] = strata
    table = named_lines("anova", names, values)
    shown = [block.shown for block in blocks if block.shown is not None]
    return table.where(np.vstack(shown).T.ravel()) if shown else table


def _lines(fit: Fitted, block: TermTests) -> dict[str, Floats]:
    """(terms + 1, groups) for each column. The last line is that of the error."""
    ss, df, error = block.ss, block.df, block.error
    of_terms = {
        "ss": ss,
        "df": df,
        "ms": ss / positive(df),
        "f": block.f,
        "p_value": f_tail(block.f, positive(df), block.df_error),
        "eta2": ss / fit.sums.ss_total,
        "partial_eta2": ss / (ss + error.ss),
        "omega2": (ss - df * error.mse) / (fit.sums.ss_total + error.mse),
    }
    if block.has_sizes is not None:
        for name in ("partial_eta2", "omega2"):
            of_terms[name] = null_where(~block.has_sizes, of_terms[name])
    if block.epsilon is not None:
        of_terms["df_error"] = null_with(block.f, block.df_error)
        of_terms["epsilon"] = block.epsilon
        of_terms["p_gg"] = f_tail(block.f, df * block.epsilon, block.df_error * block.epsilon)
    of_error = {"ss": error.ss, "df": error.df, "ms": error.mse}
    nothing = np.full(fit.n_groups, np.nan)
    lines = {name: np.vstack([of_terms[name], of_error.get(name, nothing)]) for name in of_terms}
    if block.by_reml is not None:
        lines["method"] = np.broadcast_to(block.by_reml, lines["ss"].shape)
    return lines | {"fit_status": np.broadcast_to(block.status, lines["ss"].shape)}


def _with_wald_tests(fit: Fitted, block: TermTests, ss_type: int, errors: Errors) -> TermTests:
    """Test each term's coefficients, given that those that it is not adjusted for are zero.

    A line that has no coefficients, such as that of absorbed effects, gets no test.
    """
    fit = fit.coded_for(ss_type)
    inference = infer(fit, errors)
    coefficients, known = inference.of_coefficients(), ~np.isnan(fit.coefficients())
    groups, terms = fit.stack.design.column_terms()
    f, status = np.full_like(block.f, np.nan), inference.covariance.status
    first_line = len(block.labels) - len(fit.model.effects)
    for line, term in enumerate(fit.model.effects, start=first_line):
        own = terms == fit.terms.index(term)
        before = set(map(id, adjusted_for(fit.terms, term, ss_type)))
        free = np.array([id(other) not in before for other in fit.terms])
        picks = np.flatnonzero(known & free[terms])
        picks = picks[np.lexsort((own[picks], groups[picks]))]
        test = inference.wald(coefficients, picks, own[picks])
        robust = null_where(test.df != block.df[line], test.f)  # aliasing changes the hypothesis
        f[line] = np.where(fit.quality.exact, block.f[line], robust)
        status = np.minimum(status, test.status)
    return block._replace(f=f, df_error=inference.covariance.df, status=status)
