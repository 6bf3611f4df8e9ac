"""What one fit found, and why it could not, in sentences."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from polars_regstat.columns import STATUSES
from polars_regstat.model.variables import Operation, Variable
from polars_regstat.report import numbers
from polars_regstat.report.contents import Compared, Contents
from polars_regstat.report.text_tables import Slicer, listed, plain, plural

Summary = dict[str, Any]  # an entry's row of `Contents.summary`


def plain_slopes(contents: Contents) -> dict[str, str]:
    """The coefficients that are all there is to a column's effect, and what each is called."""
    model, found = contents.model, {}
    counts = Counter(name for term in model.effects for v in term.variables for name in v.columns)
    logged = {_logarithm(response) for response in model.formula.responses}
    for term in model.effects:
        variable = term.variables[0]
        if (
            len(term.variables) == 1
            and not term.factors
            and all(counts[n] == 1 for n in variable.columns)
        ):
            elastic = logged == {_logarithm(variable)} != {None}
            found[term.label] = (
                f"elasticity to {variable.columns[0]}" if elastic else f"slope on {term.label}"
            )
    return found


def _logarithm(variable: Variable) -> str | None:
    node = variable.node
    if (
        isinstance(node, Operation)
        and node.function in ("log", "log2", "log10")
        and isinstance(node.operands[0], str)
    ):
        return node.function
    return None


def of_slope(
    contents: Contents, coefficients: Slicer, entry: int, slopes: dict[str, str]
) -> Iterator[str]:
    rows = coefficients.rows(entry, "term", "estimate", "conf_low", "conf_high", contents.p)
    for term, *values, p in rows:
        if term in slopes and p is not None:
            estimate, low, high = numbers.with_interval(*values)
            doubt = "" if p < contents.alpha else ", which is not clearly different from 0"
            interval = f"{numbers.level(contents.level)} interval {low} to {high}"
            yield f"The {slopes[term]} is {estimate} ({interval}){doubt}."


def of_means(contents: Contents, compared: Compared, means: Slicer, entry: int) -> Iterator[str]:
    rows = list(means.rows(entry, "mean", "level", "letters"))
    if len(rows) < 2 or contents.option("within") or any(None in row for row in rows):
        return
    (highest, best, letters), *others = sorted(rows, key=lambda row: -row[0])
    alike = [level for _, level, own in others if numbers.share_a_letter(own, letters)]
    verdict = "clearly above every other level"
    if len(alike) == len(others):
        verdict = "but no other level is clearly lower"
    elif alike:
        verdict = f"but not clearly above {listed(alike, 4)}"
    mean = f"adjusted mean of {contents.response(entry)}, {numbers.number(highest)}"
    yield f"{compared.label}: {best} has the highest {mean}, {verdict}."


def of_fit(contents: Contents, row: Summary, entry: int) -> Iterator[str]:
    """R² is a share of the variation only if it is centred, and says nothing without an error."""
    formula = contents.model.formula
    if row["testable"] and formula.intercept and formula.terms:
        who = "The model explains"
        if formula.unit_terms:
            own = "absorbed effects" if formula.absorbed else "units"
            who = f"With its {own}, the model explains"
        yield f"{who} {numbers.percent(row['r2'])} of the variation in {contents.response(entry)}."


def facts(contents: Contents, row: Summary, entry: int) -> str:
    found = [f"n = {row['n']:,}"]
    if row["n_dropped"]:
        causes = contents.survey.causes(entry, invalid=False) if contents.survey else []
        why = "".join(f"; {count:,} with {text}" for count, text in causes[:3])
        found[0] += f" ({row['n_dropped']:,} dropped{why})"
    names = {
        "r2": "R²" if contents.model.intercept else "uncentred R²",
        "adj_r2": "adj. R²",
        "r2_within": "within R²",
    }
    for name, label in names.items():
        if row["testable"] and row.get(name) is not None:
            found.append(f"{label} = {numbers.share(row[name])}".replace("= >", ">"))
    if row["sigma"] is not None:
        found.append(f"σ = {numbers.number(row['sigma'])}")
    return "; ".join(found)


def reason(contents: Contents, row: Summary, entry: int, aliased: list[str]) -> str:
    """Why the entry's status is not `ok`, from its own rows where they can say."""
    status = row["fit_status"]
    if status in ("invalid_value", "no_data") and contents.survey is not None:
        causes = contents.survey.causes(entry, invalid=status == "invalid_value")
        counted = [f"{plural(n, 'row')} {'has' if n == 1 else 'have'} {text}" for n, text in causes]
        if counted:
            return f"There is no fit: {listed(counted)}."
    if status == "too_few_rows" and row["n"] == 1:
        return "There is only one row."
    if status == "constant_response":
        return (
            f"{contents.response(entry)} is the same in every row, so there is nothing to explain."
        )
    if status == "no_resid_df" and row["df_resid"] == 0:
        return f"The {row['n']:,} rows only just fix the coefficients, so there is no test."
    if status == "no_resid_df":
        return "The terms use up one of the strata, so those terms cannot be tested."
    if status == "rank_deficient":
        return _deficiency(contents, entry, aliased)
    return plain(STATUSES[status])


def _deficiency(contents: Contents, entry: int, aliased: list[str]) -> str:
    levels, group = contents.levels(entry)
    counts = levels.counts[:, group]
    single = [v.label for v, n in zip(contents.model.design_factors, counts, strict=True) if n == 1]
    parts = [f"Only one level of {listed(single)} occurs here."] if single else []
    if aliased:
        parts.append(
            f"There is no estimate for {listed(aliased)}: here it does not vary, has no rows, or "
            "follows from the terms before it."
        )
    return " ".join(parts) or STATUSES["rank_deficient"]
