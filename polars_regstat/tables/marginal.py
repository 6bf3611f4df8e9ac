"""Each main effect fitted alone, on the rows that the whole model uses."""

from dataclasses import replace

import numpy as np

from polars_regstat.distributions.tails import f_test
from polars_regstat.errors import RegstatError
from polars_regstat.kernels.arrays import Floats
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import infer
from polars_regstat.model.terms import Term
from polars_regstat.options import Errors
from polars_regstat.status import also
from polars_regstat.tables.summary import r2_within
from polars_regstat.tabulating import Row, Table, named_rows


def marginal(fit: Fitted) -> Table:
    joint = dict(zip(fit.model.effects, fit.term_sums(2)[0], strict=True))
    mains = [term for term in joint if len(term.variables) == 1]
    if not mains:
        raise RegstatError(f"`marginal` needs a main effect, and '{fit.model.formula}' has none")
    rows = [_alone(fit, term, joint[term]) for term in mains]
    return named_rows("marginal", {"term": [term.label for term in mains]}, rows)


def _alone(joint: Fitted, term: Term, ss_joint: Floats) -> Row:
    intercept = joint.terms[: joint.model.intercept]
    recoded = replace(term, contrasts=frozenset(term.factors if intercept else ()))
    fit = joint.subset((*intercept, recoded))
    df = fit.sums.df_terms
    test = f_test(fit.sums.ss_terms, df, fit.sums.ss_resid, fit.sums.df_resid)
    row = {
        "df": df,
        "ss_model": fit.sums.ss_terms,
        "ss_resid": fit.sums.ss_resid,
        "r2": r2_within(fit),
        "f": test["f"],
        "p_value": test["p_value"],
        **dict.fromkeys(("intercept", "slope", "std_error"), np.full(fit.n_groups, np.nan)),
        "ss_joint": ss_joint,
    }
    if not term.factors:
        found = infer(fit, Errors()).coefficients()[:2]
        estimate, error = (values.reshape(-1, len(fit.terms)) for values in found)
        row["slope"], row["std_error"] = estimate[:, -1], error[:, -1]
        if intercept and fit.has_level:
            row["intercept"] = estimate[:, 0]
    return {**row, "fit_status": also(fit.status, np.isnan(ss_joint), joint.status)}
