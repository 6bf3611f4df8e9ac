"""Analysis of variance: each term's sum of squares and test, then the error."""

import numpy as np

from polars_regstat.distributions.tails import f_tail, f_test
from polars_regstat.kernels.jit import Floats, Ints, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import Inference
from polars_regstat.linear.sphericity import epsilon
from polars_regstat.linear.stacking import Stack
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
    ss, df = term_sums(fit, ss_type)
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
        stacks = strata.split(Stack(fit.states, fit.terms, sum_to_zero=True))[0]
    sums = np.empty((2, len(fit.model.effects), len(stacks), fit.n_groups))
    for at, term in enumerate(fit.model.effects):
        sums[:, at] = strata.gains(stacks, _adjusted_for(fit, term, ss_type), term)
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


def term_sums(fit: Fitted, ss_type: int) -> Floats:
    """Sums of squares and df, each (effects, groups), of the type that is asked for."""
    effects, first = fit.model.effects, int(fit.model.intercept)
    if ss_type == 3 and fit.model.design_factors:
        fit = fit.subset(fit.terms, sum_to_zero=True)
    sums = np.full((2, len(effects), fit.n_groups), np.nan)
    # With aliased columns, Type III's hypotheses would depend on the coding.
    defined = fit.trusted & ~fit.aliased if ss_type == 3 else fit.trusted
    last, rest = (None if ss_type == 1 else fit.last_gains()[first:]), None
    for at, term in enumerate(effects):
        before = _adjusted_for(fit, term, ss_type)
        if (
            last is None
            or len(before) < len(fit.terms) - 1
            or np.isnan(last[at, defined & ~fit.aliased]).any()
        ):
            sums[:, at] = fit.gain(before, (term,))
            continue
        sums[:, at] = last[at], last[at] * 0 + 1
        if (odd := np.flatnonzero(defined & fit.aliased)).size:
            rest = rest or fit.of_groups(odd)
            sums[:, at, odd] = rest.gain(before, (term,))
    sums[..., ~defined] = np.nan
    return sums


def _adjusted_for(fit: Fitted, term: Term, ss_type: int) -> tuple[Term, ...]:
    at = next(at for at, other in enumerate(fit.terms) if other is term)
    if ss_type == 1:
        return fit.terms[:at]
    others = fit.terms[:at] + fit.terms[at + 1 :]
    if ss_type == 3:
        return others
    size = len(term.variables)
    return tuple(t for t in others if len(t.variables) <= size or not t.contains(term))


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
        before = set(map(id, _adjusted_for(fit, term, ss_type)))
        free = np.array([id(other) not in before for other in fit.terms])
        picks = np.flatnonzero(known & free[terms])
        picks = picks[np.lexsort((own[picks], groups[picks]))]
        statistic, rank = inference.wald(coefficients, picks, own[picks])
        f[row] = np.where(rank == df[row], statistic, np.nan)  # aliasing may change the hypothesis
    return f, inference.df, inference.status
