"""Each main effect fitted alone, on the rows that the whole model uses."""

from dataclasses import replace

from polars_regstat.errors import RegstatError
from polars_regstat.model.terms import Term
from polars_regstat.tables import summary
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.anova import term_sums
from polars_regstat.tables.coefficients import estimates
from polars_regstat.tables.table import Table, by_row, interleaved


def marginal(fit: Analysis) -> Table:
    mains = [term for term in fit.model.effects if len(term.variables) == 1]
    if not mains:
        raise RegstatError(f"`marginal` needs a main effect, and '{fit.model.formula}' has none")
    return interleaved([_alone(fit, term) for term in mains])


def _alone(joint: Analysis, term: Term) -> Table:
    intercept = joint.terms[: joint.model.intercept]
    recoded = replace(term, contrasts=frozenset(term.factors if intercept else ()))
    fit = Analysis(joint.states, (*intercept, recoded))
    test = summary.f_test(fit.ss_model, fit.df_model, fit.ss_resid, fit.df_resid)
    row = {
        "df": fit.df_model,
        "ss_model": fit.ss_model,
        "ss_resid": fit.ss_resid,
        "r2": summary.r2(fit),
        "f": test["f"],
        "p_value": test["p_value"],
        "ss_joint": term_sums(joint, term, 2)[0],
    }
    if not term.factors:
        estimate, error = (values.reshape(-1, len(fit.terms)) for values in estimates(fit))
        row["slope"], row["std_error"] = estimate[:, -1], error[:, -1]
        if intercept:
            row["intercept"] = estimate[:, 0]
    return by_row("marginal", "term", [term.label], [row], fit.status)
