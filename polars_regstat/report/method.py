"""What was done, in words: the model, how each variable was taken, and the options."""

from collections import defaultdict

import numpy as np

from polars_regstat.model.formula import source_columns
from polars_regstat.model.variables import Variable
from polars_regstat.report import numbers
from polars_regstat.report.contents import Contents, is_blocks
from polars_regstat.report.survey import CODES
from polars_regstat.report.text_tables import TextTable, listed, plural

NO_ROWS = "The fit's rows were not read, so there are no assumption checks or plots of them."
_NO_LEVERAGES = "There are too many absorbed levels for leverages, and so for assumption checks."
_RESPONSES, _FORMULA = 3, 240  # responses, and characters of terms, that the formula shows
_VARIABLES = 12  # past this many, those that were taken alike share a row
_ADJUSTMENTS = {"bh": "Benjamini and Hochberg's", "holm": "Holm's", "bonferroni": "Bonferroni's"}


def title(contents: Contents) -> str:
    by = f", by {listed(contents.by)}" if contents.by else ""
    return f"Results for {listed(contents.responses, _RESPONSES)}{by}"


def formula(contents: Contents) -> str:
    """The formula, cut short where it would fill a screen."""
    model, responses = contents.model, contents.model.formula.responses
    left = " + ".join(response.text for response in responses[:_RESPONSES])
    right = str(model.with_responses(responses[0]).formula).removeprefix(responses[0].text)
    if len(responses) > _RESPONSES:
        left += f" + … ({len(responses):,} responses)"
    if len(right) > _FORMULA:
        kept = right[:_FORMULA].rpartition(" + ")[0] or right[:_FORMULA]
        right = f"{kept} + … ({plural(len(model.effects), 'term')})"
    return left + right


def subtitle(contents: Contents) -> str:
    model, parts = contents.model, [plural(contents.n_groups, "group")]
    parts[0] += f" by {', '.join(contents.by)}" if contents.by else ""
    if len(contents.responses) == 1:
        frame = contents.table("summary").frame
        used, dropped = (int(frame[name].sum()) for name in ("n", "n_dropped"))
        parts.append(plural(used, "row") + (f" ({dropped:,} dropped)" if dropped else ""))
    if model.weights is not None:
        parts.append(f"{model.weight_kind} weights {model.weights.label}")
    return "; ".join(parts)


def steps(contents: Contents) -> list[str]:
    """How the figures were reached."""
    model, kind = contents.model, contents.option("ss_type")
    weighted = "" if model.weights is None else "weighted "
    adjusted = {1: "the terms before it", 2: "the terms that do not contain it", 3: "all others"}
    found = [
        f"Each group has its own fit, by {weighted}least squares, on its complete rows.",
        f"A term is tested after {adjusted[kind]} (Type {'I' * kind}).",
        _errors(contents),
        f"Intervals are at {numbers.level(contents.level)}; 'clear' means p < {contents.alpha:g}.",
    ]
    if method := contents.option("p_adjust"):
        found.append(f"Each term's p is adjusted across the fits by {_ADJUSTMENTS[method]} method.")
    if contents.compared:
        found.append(
            "Adjusted means weight other factors' levels equally, and hold numbers at their means. "
            "Levels that share a letter do not differ by Tukey's test."
        )
    if not contents.has_rows:
        return [*found, NO_ROWS]
    return found if contents.checks is not None else [*found, _NO_LEVERAGES]


def _errors(contents: Contents) -> str:
    errors = contents.errors
    if contents.model.formula.strata:
        by_reml = (contents.table("anova").frame["method"] == "reml").any()
        return "Each test and interval uses the error of its own stratum." + by_reml * (
            " Where the design is unbalanced it is a mixed model, fitted by REML, with "
            "Satterthwaite's df."
        )
    if errors.se == "hac":
        within = f" within each {listed(errors.cluster)}" if errors.cluster else ""
        return f"Standard errors and tests allow for related neighbours{within} (Newey-West)."
    if errors.cluster:
        return f"Standard errors and tests allow for clusters of {listed(errors.cluster)}."
    if errors.se != "classical":
        return f"Standard errors and tests allow for unequal variances ({errors.se.upper()})."
    return "Standard errors assume independent rows of equal variance."


def warnings(contents: Contents) -> list[str]:
    """What a reader must know to take the tables rightly."""
    model, found = contents.model, []
    if codes := _possible_labels(contents):
        found.append(
            f"{listed(codes)} {'was' if len(codes) == 1 else 'were each'} fitted as a number, with "
            f"one slope. If its values are labels, write C({codes[0]})."
        )
    if not model.intercept:
        found.append("Without an intercept, the total sum of squares and R² are uncentred.")
    interacting = (v for term in model.terms if len(term.variables) > 1 for v in term.variables)
    if any(v not in model.factors and v not in model.centred for v in interacting):
        found.append(
            "Coefficients and Type III test a main effect where the covariates it interacts "
            "with are zero; centre them to test it at their means."
        )
    return found


def _possible_labels(contents: Contents) -> list[str]:
    """Numeric columns that may be labels: they have a few whole values, or a block's name."""
    model, source = contents.model, contents.answers.source
    numeric = [v for v in model.formula.variables if v not in model.factors]
    measured = {
        *source_columns(v for v in model.formula.variables if v.wrapper),
        *model.weight_columns,
    }
    bare = [v for v in numeric if not v.wrapper and v.label not in measured]
    if contents.survey is not None:
        rows = contents.summary["n"].sum() / len(contents.responses)
        whole = {name for name, seen in contents.survey.codes.items() if 2 < len(seen) <= rows / 2}
    else:
        names = [v.label for v in bare if source is not None and source.has(v.label)]
        schema = source.empty(names).schema if source is not None and names else {}
        sizes = np.abs(contents.answers.states.per_response[0].shifts[:, 1:-1]).max(
            axis=0, initial=0
        )
        small = {
            own[0].label
            for own, size in zip(model.products, sizes, strict=True)
            if len(own) == 1 and size <= CODES
        }
        whole = {name for name, dtype in schema.items() if dtype.is_integer() and name in small}
    return [v.text for v in bare if v.label in whole or is_blocks(v)]


def variables(contents: Contents) -> TextTable:
    """How each variable was taken: as a number, a factor or a unit."""
    model, alike = contents.model, defaultdict(list)
    taken = [(listed(contents.responses, _RESPONSES), "the response")]
    taken += [
        (
            v.label if v in model.design_factors or v not in model.factors else v.columns[0],
            _role(contents, v),
        )
        for v in model.formula.variables
    ]
    if model.weights is not None:
        meaning = "how many rows each stands for" if model.frequency else "each row's precision"
        taken.append((model.weights.label, f"weights: {meaning}"))
    if len(taken) > _VARIABLES:
        for name, role in taken:
            alike[role].append(name)
        taken = [(listed(names), role) for role, names in alike.items()]
    return TextTable("Variables", ("Variable", "Taken as"), (False, False), taken)


def _role(contents: Contents, variable: Variable) -> str:
    model = contents.model
    if variable in model.factors:
        count = plural(
            len(contents.answers.states.layout.levels[model.factors.index(variable)]), "level"
        )
        if variable in model.design_factors:
            return f"a factor of {count}"
        return (
            f"an absorbed factor of {count}"
            if model.formula.absorbed
            else f"units in Error(): {count}"
        )
    kinds = {dict(model.kinds).get(name, "number") for name in source_columns([variable])}
    centred = ", less its mean in the group" if variable in model.centred else ""
    if kinds != {"number"}:
        return f"a time, with a slope per day{centred}"
    seen = {} if contents.survey is None else contents.survey.codes
    few = (
        f"; it has {plural(len(seen[variable.label]), 'whole value')}"
        if variable.label in seen
        else ""
    )
    return f"a number, with a slope{centred}{few}"
