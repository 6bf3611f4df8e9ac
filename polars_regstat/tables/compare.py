"""The model against some of its own terms, on the same rows."""

import re

import numpy as np

from polars_regstat.distributions.tails import f_test
from polars_regstat.errors import FormulaError, suggest
from polars_regstat.kernels.arrays import quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.model.formula import Product, parse, parse_right_side
from polars_regstat.model.terms import Model, label_of
from polars_regstat.model.variables import Variable, spellings_of
from polars_regstat.status import Status, also
from polars_regstat.tables.summary import r2
from polars_regstat.tabulating import Table, frame_of


@quietly
def compare(fit: Fitted, *, reduced: str) -> Table:
    model, kept = fit.model, _kept(fit.model, reduced)
    dropped = [term for term in model.formula.terms if term not in kept]
    terms, split = model.coded([*kept, *dropped]), model.intercept + len(kept)
    ss, df = fit.gain(terms[:split], terms[split:])
    test, gained = f_test(ss, df, fit.sums.ss_resid, fit.sums.df_resid), np.where(df == 0, 0, ss)
    values = {
        "df": df,
        "ss": ss,
        "f": test["f"],
        "p_value": test["p_value"],
        "r2_reduced": np.maximum(fit.sums.ss_model - gained, 0) / fit.sums.ss_total,
        "r2": r2(fit),
        "partial_r2": ss / (ss + fit.sums.ss_resid),
        "fit_status": also(fit.status, df == 0, Status.rank_deficient),
    }
    return Table(np.arange(fit.n_groups), frame_of("compare", values))


def _kept(model: Model, reduced: str) -> list[Product]:
    two_sided = "~" in reduced and not reduced.lstrip().startswith("~")
    smaller = parse(reduced) if two_sided else parse_right_side(reduced)
    own = {frozenset(term): term for term in model.formula.terms}
    terms = [tuple(_own_variable(model, variable) for variable in term) for term in smaller.terms]
    for term in terms:
        if frozenset(term) not in own:
            raise FormulaError(
                f"{label_of(term)!r} is not a term of the model; "
                + suggest(label_of(term), list(map(label_of, own.values())))
            )
    if smaller.unfinished or smaller.unit_terms not in ((), model.formula.unit_terms):
        raise FormulaError("`reduced` names the terms to keep; any absorbed effects stay in")
    if model.intercept and not smaller.intercept:
        raise FormulaError("`reduced` keeps the intercept; to test it, use test('(Intercept) = 0')")
    if len(smaller.terms) == len(own):
        raise FormulaError("`reduced` has every term of the model; name the terms to keep")
    return [own[frozenset(term)] for term in terms]


def _own_variable(model: Model, variable: Variable) -> Variable:
    """The model's factor, if the variable is another name of it."""
    if variable in model.formula.variables:
        return variable
    factors = (
        own for own in model.design_factors if re.fullmatch(spellings_of(own), variable.text)
    )
    return next(factors, variable)
