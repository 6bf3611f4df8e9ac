"""Analysis of variance: each term's sum of squares and test, then the error."""

import numpy as np

from polars_regstat.distributions.tails import f_tail, f_test
from polars_regstat.kernels.jit import Floats, Ints, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import Inference
from polars_regstat.linear.sphericity import epsilon
from polars_regstat.linear.status import Status, also
from polars_regstat.linear.strata import Strata, Stratum
from polars_regstat.model.terms import ABSORBED, Term
from polars_regstat.options import Errors
from polars_regstat.tables.table import Row, Table, named_rows


@quietly
def anova(fit: Fitted, *, ss_type: int, errors: Errors) -> Table:
    if fit.model.formula.strata:
        return _by_stratum(Strata(fit), ss_type)
    effects, status = fit.model.effects, fit.status
    ss, df = np.empty((2, len(effects), fit.n_groups))
    for at, term in enumerate(effects):
        ss[at], df[at] = term_sums(fit, term, ss_type)
    terms = _tested(fit, fit, ss, df)
    if not errors.classical:
        f, df_error, status = _wald_tests(fit, ss_type, errors, df)
        terms["f"] = np.where(fit.exact, terms["f"], f)
        terms["p_value"] = f_tail(terms["f"], df, df_error)
    rows = [{name: values[at] for name, values in terms.items()} for at in range(len(effects))]
    rows.append(_error_row(fit))
    names = [*(term.label for term in effects), "Error"]
    if fit.absorbed is not None:
        own = _tested(fit, fit, *_absorbed_sums(fit, ss_type))
        if not errors.classical:  # there are more effects than a robust covariance can test
            del own["f"], own["p_value"]
        rows, names = [own, *rows], [ABSORBED, *names]
    return named_rows("anova", {"term": names}, [{**row, "fit_status": status} for row in rows])


def _tested(fit: Fitted, error: Fitted | Stratum, ss: Floats, df: Floats) -> dict[str, Floats]:
    return {
        "ss": ss,
        "df": df,
        **f_test(ss, df, error.ss_resid, error.df_resid),
        "eta2": ss / fit.ss_total,
        "partial_eta2": ss / (ss + error.ss_resid),
        "omega2": (ss - df * error.mse) / (fit.ss_total + error.mse),
    }


def _error_row(error: Fitted | Stratum) -> dict[str, Floats]:
    return {"ss": error.ss_resid, "df": error.df_resid, "ms": error.mse}


def _by_stratum(strata: Strata, ss_type: int) -> Table:
    """A term has a row in each stratum that holds some of it, and at least one."""
    fit, effects, status = strata.fit, strata.fit.model.effects, strata.status(strata.balanced)
    ss, df = _sums_by_stratum(strata, ss_type)
    nowhere, rows, shown = ~(df > 0).any(axis=1), [], []
    homes = [strata.home(term) for term in effects]
    for at, stratum in enumerate(strata.each):
        terms = _tested(fit, stratum, ss[:, at], df[:, at])
        for name in ("f", "p_value", "partial_eta2", "omega2"):
            terms[name][:, ~strata.balanced & (strata.bottom != at)] = np.nan
        shrunk = np.where(strata.balanced, epsilon(strata, at), np.nan) + 0 * ss[:, at]
        terms["epsilon"] = shrunk
        terms["p_gg"] = f_tail(terms["f"], df[:, at] * shrunk, stratum.df_resid * shrunk)
        own = also(status, stratum.df_resid == 0, Status.no_resid_df)
        for term, home in enumerate(homes):
            row: Row = {name: values[term] for name, values in terms.items()}
            rows.append({**row, "fit_status": also(own, nowhere[term], Status.rank_deficient)})
            shown.append((df[term, at] > 0) | (nowhere[term] & (home == at)))
        rows.append({**_error_row(stratum), "fit_status": own})
        shown.append((stratum.df > 0) | (strata.bottom == at))
    labels = [*(term.label for term in effects), "Error"]
    names = {
        "stratum": [stratum.name for stratum in strata.each for _ in labels],
        "term": labels * len(strata.each),
    }
    table = named_rows(
        "anova", names, [dict.fromkeys(("epsilon", "p_gg"), status * np.nan) | row for row in rows]
    )
    return table.where(np.array(shown).T.ravel())


def _sums_by_stratum(strata: Strata, ss_type: int) -> Floats:
    """Sums of squares and df, each (terms, strata, groups)."""
    fit, stacks = strata.unswept, [stratum.stack for stratum in strata.each]
    if ss_type == 3 and fit.model.design_factors:
        stacks = strata.split(fit.stacked(fit.terms, sum_to_zero=True))[0]
    sums = np.empty((2, len(fit.model.effects), len(stacks), fit.n_groups))
    for at, term in enumerate(fit.model.effects):
        before = tuple(fit.terms[other] for other in _adjusted_for(fit, term, ss_type))
        sums[:, at] = strata.gains(stacks, before, term)
    if ss_type == 3:
        sums[..., fit.aliased] = np.nan
    return sums


def _absorbed_sums(fit: Fitted, ss_type: int) -> tuple[Floats, Floats]:
    """The absorbed effects come first in Type I, and last in the other types."""
    ss, df = fit.ss_absorbed, fit.df_absorbed + 0 * fit.rank
    if ss_type > 1:
        without = fit.without_swept()
        ss, df = fit.cleaned(without.ss_resid - fit.ss_resid), fit.rank - without.rank
    return np.where(df > 0, ss, np.nan), df


def term_sums(fit: Fitted, term: Term, ss_type: int) -> tuple[Floats, Floats]:
    """A term's sum of squares and df: what it adds to the terms that its type adjusts for."""
    before = tuple(fit.terms[at] for at in _adjusted_for(fit, term, ss_type))
    ss, df = fit.gain(before, (term,), sum_to_zero=ss_type == 3)
    if ss_type == 3:  # with aliased columns the hypothesis would depend on the coding
        ss[fit.aliased] = df[fit.aliased] = np.nan
    return ss, df


def _adjusted_for(fit: Fitted, term: Term, ss_type: int) -> list[int]:
    if ss_type == 1:
        return list(range(fit.terms.index(term)))
    if ss_type == 2:
        return [at for at, other in enumerate(fit.terms) if not other.contains(term)]
    return [at for at, other in enumerate(fit.terms) if other is not term]


def _wald_tests(
    fit: Fitted, ss_type: int, errors: Errors, df: Floats
) -> tuple[Floats, Floats, Ints]:
    """Each term's coefficients, tested given that those it is not adjusted for are zero."""
    if ss_type == 3 and fit.model.design_factors:
        fit = fit.subset(fit.terms, sum_to_zero=True)
    inference, f = Inference(fit, errors), np.empty_like(df)
    coefficients, known = inference.of_coefficients(), ~np.isnan(fit.coefficients())
    groups, terms = fit.solution.design.column_terms()
    for row, term in enumerate(fit.model.effects):
        own = terms == fit.terms.index(term)
        picks = np.flatnonzero(known & ~np.isin(terms, _adjusted_for(fit, term, ss_type)))
        picks = picks[np.lexsort((own[picks], groups[picks]))]
        statistic, rank = inference.wald(coefficients, picks, own[picks])
        f[row] = np.where(rank == df[row], statistic, np.nan)  # aliasing may change the hypothesis
    return f, inference.df, inference.status
