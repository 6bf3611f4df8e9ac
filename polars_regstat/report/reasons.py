"""Why a fit's status is not `ok`, from its own rows where they can say, and what to do next."""

from typing import Any, NamedTuple

from polars_regstat.columns import STATUSES
from polars_regstat.report.contents import Contents
from polars_regstat.report.text_tables import Slicer, listed, plain, plural

_FIXED = {
    "no_data": (
        "there is no complete row",
        "Fill in the gaps, or drop the variable that has them.",
    ),
    "invalid_value": (
        "there is no fit, since a value or a weight is impossible",
        "Give the report the rows, as data=, and it will name the cause.",
    ),
    "too_few_rows": ("there are too few rows", "Add rows, or merge such groups."),
    "constant_response": (
        "the response is the same in every row, so there is nothing to explain",
        "Check that it was recorded.",
    ),
    "perfect_fit": (
        "the residuals are zero, so there is no error to test against",
        "Check that the response was not calculated from the predictors.",
    ),
}


class Caution(NamedTuple):
    """Something that a reader should know of one fit. Many fits can share its `clause`."""

    clause: str
    step: str = ""
    detail: str | None = None  # the clause with the fit's own figures

    @property
    def sentence(self) -> str:
        said = self.detail or self.clause
        return f"{said[0].upper()}{said[1:]}. {self.step}".rstrip()


def reasons(
    contents: Contents, coefficients: Slicer, row: dict[str, Any], entry: int
) -> list[Caution]:
    status = row["fit_status"]
    if status == "ok":
        return []
    survey = contents.survey if status in ("invalid_value", "no_data") else None
    if survey is not None and (causes := survey.causes(entry, invalid=status == "invalid_value")):
        return [_from_rows(contents, causes, status)]
    if status == "too_few_rows" and row["n"] == 1:
        return [Caution("there is only one row", _FIXED[status][1])]
    if status == "no_resid_df":
        if row["df_resid"] == 0:
            clause = "the rows only just fix the coefficients, so there is no test"
            return [Caution(clause, "Add rows, or drop terms.")]
        clause = "the terms use up one of the strata, so those terms cannot be tested"
        return [Caution(clause, "A treatment needs more than one unit at each level.")]
    if status == "rank_deficient" and (found := _deficiencies(contents, coefficients, entry)):
        return found
    if status in _FIXED:
        return [Caution(*_FIXED[status])]
    return [Caution(f"the status is {status}", plain(STATUSES[status]))]


def _from_rows(contents: Contents, causes: list[tuple[int, str]], status: str) -> Caution:
    texts, weights = [text for _, text in causes], contents.model.weights
    counted = [f"{plural(n, 'row')} {'has' if n == 1 else 'have'} {text}" for n, text in causes]
    if status == "no_data":
        step = _FIXED[status][1]
    elif weights is not None and any(text.endswith(f"under {weights.label}") for text in texts):
        step = "Filter those rows out, since they can have no weight, or choose other weights."
    elif all(text.endswith("= 0 under log") for text in texts):
        step = "Filter those rows out or, if the zeros are real, write log1p for log."
    else:
        step = "Mend those rows, or filter them out."
    opening = "there is no fit, since"
    return Caution(f"{opening} rows have {listed(texts)}", step, f"{opening} {listed(counted)}")


def _deficiencies(contents: Contents, coefficients: Slicer, entry: int) -> list[Caution]:
    model, (levels, group), found = contents.model, contents.levels(entry), []
    factors = zip(model.design_factors, levels.counts[:, group], strict=True)
    if single := [variable.columns[0] for variable, count in factors if count == 1]:
        clause = f"only one level of {listed(single)} occurs, so it has no effect to estimate"
        found.append(Caution(clause, "The other terms still hold."))
    rows = coefficients.rows(entry, "term", "estimate")
    aliased = [term for term, estimate in rows if term and estimate is None]
    constant = contents.constant_predictors
    flat = [
        term.label
        for term in model.effects
        if term.label in aliased
        and str(term.state_column) in constant
        and constant[str(term.state_column)][entry]
    ]
    if flat:
        verb = "does" if len(flat) == 1 else "do"
        clause = f"there is no slope on {listed(flat)}, which {verb} not vary"
        found.append(Caution(clause, "Only rows with other values could show one."))
    others = [name for name in aliased if not any(f":{own}:" in f":{name}:" for own in flat)]
    if others:
        before = "absorbed effects and earlier terms" if model.formula.absorbed else "earlier terms"
        clause = f"the rows cannot tell {listed(others)} apart from {before}"
        are_cells = all("]:" in name for name in others)
        step = "Look for combinations of levels that have no rows." if are_cells else ""
        found.append(Caution(clause, step or "Drop whichever of those terms you need least."))
    return found
