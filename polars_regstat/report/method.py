"""What was done, in words: the model, how each variable was taken, and the options."""

from collections import defaultdict

from polars_regstat.model.formula import source_columns
from polars_regstat.model.variables import Variable
from polars_regstat.report import numbers
from polars_regstat.report.contents import Contents
from polars_regstat.report.effects import Effects
from polars_regstat.report.text_tables import TextTable, listed, plural

NO_ROWS = "The fit's rows were not read, so there are no assumption checks or plots of them."
_NO_LEVERAGES = "There are too many absorbed levels for leverages, and so for assumption checks."
_STRATA = (
    "Each test and interval uses the error of its own stratum. Where there is a Greenhouse-Geisser "
    "(GG) p, that one decides."
)
_RESPONSES, _FORMULA = 3, 240  # responses, and characters of terms, that the formula shows
_VARIABLES = 12  # past this many, those that were taken alike share a row
_ADJUSTMENTS = {"bh": "Benjamini and Hochberg's", "holm": "Holm's", "bonferroni": "Bonferroni's"}
_COMPARISONS = {"holm": "Holm", "none": "unadjusted"}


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


def steps(effects: Effects) -> list[str]:
    """How the figures were reached."""
    contents = effects.contents
    model, kind = contents.model, contents.option("ss_type")
    weighted = "" if model.weights is None else "weighted "
    adjusted = {1: "the terms before it", 2: "the terms that do not contain it", 3: "all others"}
    found = [
        f"Each group has its own fit, by {weighted}least squares, on its complete rows.",
        *[f"A term is tested after {adjusted[kind]} (Type {'I' * kind})."]
        * (len(model.effects) > 1),
        _errors(contents),
        f"Intervals are at {numbers.level(contents.level)}; 'clear' means p < {contents.alpha:g}.",
    ]
    if method := contents.option("p_adjust"):
        found.append(f"Each term's p is adjusted across the fits by {_ADJUSTMENTS[method]} method.")
    if effects.factors:
        test = comparisons(
            contents, next(filter(None, map(effects.control, effects.factors)), None)
        )
        found.append(
            "Adjusted means weight other factors' levels equally, and hold numbers at their means. "
            f"Levels are compared ({test}) only where their term's test is clear."
        )
    if not contents.has_rows:
        return [*found, NO_ROWS]
    return found if contents.checks is not None else [*found, _NO_LEVERAGES]


def _errors(contents: Contents) -> str:
    errors = contents.errors
    if contents.model.formula.strata:
        by_reml = (contents.table("anova").frame["method"] == "reml").any()
        return _STRATA + by_reml * (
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


def comparisons(contents: Contents, control: str | None) -> str:
    """The name of the test that compares levels."""
    adjust = contents.option("adjust")
    return _COMPARISONS.get(adjust) or ("Tukey" if control is None else "Dunnett")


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
