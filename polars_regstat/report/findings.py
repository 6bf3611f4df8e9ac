"""What one fit found, in sentences."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from polars_regstat.checks.report_figures import SPHERICAL
from polars_regstat.model.scales import scale_of
from polars_regstat.model.terms import WITHIN, Term
from polars_regstat.report import numbers
from polars_regstat.report.compared import Compared, columns_of
from polars_regstat.report.contents import MOST_SAID, Contents
from polars_regstat.report.effects import Effects
from polars_regstat.report.text_tables import Slicer, listed

Summary = dict[str, Any]  # an entry's row of `Contents.summary`
Ranks = Sequence[tuple[Any, ...]]  # each level's name, mean and letters, the highest first


class Findings:
    def __init__(self, effects: Effects) -> None:
        self._effects, self._contents = effects, effects.contents
        contents, terms = effects.contents, effects.terms[: 8 * MOST_SAID]
        terms += [one.term for one in effects.compared if one.term and one.term not in terms]
        self._p = {term: effects.test(term.label)["p"].to_list() for term in terms}
        self._overruled = {term: effects.is_overruled(term) for term in terms}
        self._stands = {one: effects.stands(one) for one in effects.compared}
        self._means = {one: contents.slicer(effects.ranked(one)) for one in effects.compared}
        self._controls = {one: effects.control(one) for one in effects.compared}
        self._differences = {
            one: [(own.called, own.frame.rows()) for own in effects.differences(one)]
            for one in effects.factors
        }
        self._slopes = dict(islice(effects.slopes.items(), MOST_SAID))
        self._coefficients = contents.slicer(contents.table("coefficients"))

    def of(self, entry: int, row: Summary) -> Iterator[str]:
        if row["testable"]:
            yield from self._of_components(entry)
            for compared in self._effects.compared:
                yield from self._of_factor(compared, entry)
        yield from self._of_slopes(entry)
        yield from self._of_other_terms(entry)

    def _of_factor(self, compared: Compared, entry: int) -> Iterator[str]:
        term, name = compared.term, compared.label
        if term is not None and (self._p[term][entry] is None or self._overruled[term][entry]):
            return
        if 0 < len(self._differences.get(compared, ())) <= MOST_SAID:
            yield from self._of_differences(compared, entry)
        elif not self._stands[compared][entry]:
            if term is not None and not compared.is_interaction:
                yield f"{name}: the levels do not clearly differ ({self._p_clause(term, entry)})."
        elif compared.slope:
            yield self._of_slopes_by_level(compared, entry)
        elif verdicts := self._verdicts(compared, entry):
            if term is not None and compared.is_interaction:
                depends = f"depends on {columns_of(compared.within)}"
                yield f"The effect of {name} {depends} ({self._p_clause(term, entry)})."
            yield from verdicts
        if term is not None and not compared.is_interaction:
            yield from self._of_sphericity(term, name, entry)

    def _verdicts(self, compared: Compared, entry: int) -> list[str]:
        """A sentence on the levels or, with `within`, one for each of its first few levels."""
        means, found = self._means[compared], []
        rows = list(means.rows(entry, "level", "mean", "letters"))
        families = means.values(entry, "within") if compared.within else [None] * len(rows)
        for family, own in groupby(zip(families, rows, strict=True), itemgetter(0)):
            ranks = [row for _, row in own if row[1] is not None]
            where = f" at {columns_of(compared.within)} = {family}" if compared.within else ""
            if self._controls[compared] is not None:
                found.append(f"{compared.label}{where}: {self._against(compared, entry, family)}.")
            elif len(ranks) > 1 and all(letters for *_, letters in ranks):
                found.append(f"{compared.label}{where}: {_ranking(ranks)}.")
        if len(found) > MOST_SAID + 1:
            more = len(found) - MOST_SAID
            found[MOST_SAID:] = [f"The table of means has {more:,} more such comparisons."]
        return found

    def _against(self, compared: Compared, entry: int, family: str | None) -> str:
        pairs, control = self._pairs[compared], self._controls[compared]
        rows = list(pairs.rows(entry, "level", "diff", "p_adj"))
        families = pairs.values(entry, "within") if compared.within else [None] * len(rows)
        sides: dict[str, list[str]] = {"above": [], "below": []}
        for own, (level, difference, p) in zip(families, rows, strict=True):
            if own == family and p is not None and p < self._contents.alpha:
                sides["above" if difference > 0 else "below"].append(level)
        said = [
            f"{listed(levels)} {'is' if len(levels) == 1 else 'are'} clearly {side} {control}"
            for side, levels in sides.items()
            if levels
        ]
        return "; ".join(said) or f"no level clearly differs from {control}"

    def _of_differences(self, compared: Compared, entry: int) -> Iterator[str]:
        are_ratios, response = self._effects.are_ratios, self._contents.response(entry)
        scale = f", on the scale of {response.label}" * bool(scale_of(response) and not are_ratios)
        for called, rows in self._differences[compared]:
            estimate, _, low, high, p = rows[entry]
            if p is not None and low is not None:
                value, interval = self._with_interval(estimate, low, high, int(are_ratios))
                doubt = self._doubt(p, int(are_ratios))
                yield f"{called} is {value} ({interval}{scale}){doubt}."

    def _of_slopes_by_level(self, compared: Compared, entry: int) -> str:
        assert compared.term is not None
        rows = [
            row for row in self._means[compared].rows(entry, "level", "mean") if None not in row
        ]
        is_short = len(rows) <= MOST_SAID
        rows = rows if is_short else [rows[0], rows[-1]]
        values = numbers.numbers([slope for _, slope in rows])
        each = [f"{value} at {level}" for value, (level, _) in zip(values, rows, strict=True)]
        sizes = f"it is {listed(each)}" if is_short else f"it runs from {each[0]} to {each[1]}"
        is_curved = any(
            not isinstance(variable.node, str) and compared.slope in variable.columns
            for variable in self._contents.model.formula.variables
        )
        slope = f"slope on {compared.slope}" + ", at its mean," * is_curved
        depends = f"depends on {compared.label} ({self._p_clause(compared.term, entry)})"
        return f"The {slope} {depends}" + (f": {sizes}." if rows else ".")

    def _of_sphericity(self, term: Term, name: str, entry: int) -> Iterator[str]:
        """Said only where the levels would seem to differ if ε were 1."""
        test = self._effects.test(term.label)
        if "epsilon" not in test or test["p_value"][entry] >= self._contents.alpha:
            return
        if (epsilon := test["epsilon"][entry] or 1) < SPHERICAL:
            yield (
                f"The test of {name} allows for ε = {epsilon:.2f}. Comparisons of its levels "
                "assume ε = 1, that all their differences vary alike, so read those with care."
            )

    def _of_slopes(self, entry: int) -> Iterator[str]:
        names = ("term", "estimate", "conf_low", "conf_high", self._contents.p)
        for term, estimate, low, high, p in self._coefficients.rows(entry, *names):
            if term in self._slopes and p is not None:
                value, interval = self._with_interval(estimate, low, high)
                yield f"{self._slopes[term]} is {value} ({interval}){self._doubt(p)}."

    def _of_other_terms(self, entry: int) -> Iterator[str]:
        clear = [
            f"{term.label} ({self._p_clause(term, entry)})"
            for term in self._unsaid
            if (p := self._p[term][entry]) is not None
            and p < self._contents.alpha
            and not self._overruled[term][entry]
        ]
        if clear:
            yield f"The term{'s' * (len(clear) > 1)} {listed(clear)} " + (
                "is clear." if len(clear) == 1 else "are clear."
            )

    def _of_components(self, entry: int) -> Iterator[str]:
        if self._components is not None:
            rows = [row for row in self._components.rows(entry, "stratum", "share") if row[1]]
            if rows:
                response = self._contents.response(entry).label
                yield f"Of the variance in {response}, {sources(rows)}."

    @cached_property
    def _unsaid(self) -> list[Term]:
        """The terms that have no sentence of their own."""
        said = {one.term for one in self._effects.compared}
        return [term for term in self._p if term not in said and term.label not in self._slopes]

    @cached_property
    def _pairs(self) -> dict[Compared, Slicer]:
        tables = {one: self._effects.pairs(one) for one, own in self._controls.items() if own}
        return {one: self._contents.slicer(own) for one, own in tables.items() if own is not None}

    @cached_property
    def _components(self) -> Slicer | None:
        if not leads_with_components(self._effects):
            return None
        return self._contents.slicer(self._contents.table("variance_components"))

    def _p_clause(self, term: Term, entry: int) -> str:
        return numbers.p_clause(self._p[term][entry], self._contents.alpha)

    def _with_interval(
        self, estimate: float, low: float, high: float, null: int = 0
    ) -> tuple[str, str]:
        value, start, end = numbers.with_interval(estimate, low, high, null)
        return value, f"{numbers.level(self._contents.level)} interval {start} to {end}"

    def _doubt(self, p: float, null: int = 0) -> str:
        if p < self._contents.alpha:
            return ""
        adjusted = " once the many groups are allowed for" * (self._contents.p == "p_adj")
        return f", which is not clearly different from {null}{adjusted}"


def _ranking(ranks: Ranks) -> str:
    (best, _, letters), *others = ranks
    alike = [level for level, _, own in others if numbers.share_a_letter(own, letters)]
    if all(own == "a" for *_, own in ranks):
        return "no two levels are clearly apart"
    highest, lowest = numbers.numbers([ranks[0][1], ranks[-1][1]])
    if len(ranks) == 2:
        return f"{best} ({highest}) is clearly above {ranks[1][0]} ({lowest})"
    verdict = f"but not clearly above {listed(alike, MOST_SAID)}"
    verdict = verdict if alike else "clearly above every other level"
    return f"{best} is highest ({highest}), {verdict}; {ranks[-1][0]} is lowest ({lowest})"


def leads_with_components(effects: Effects) -> bool:
    """In a gauge study, or any model of units alone, the variances are the result."""
    contents = effects.contents
    treatments = [t for t in effects.terms if contents.blocks.isdisjoint(t.variables)]
    return bool(contents.model.formula.strata) and not treatments


def sources(shares: Sequence[tuple[Any, ...]]) -> str:
    """As in '80% comes from part and 20% from repeats', given each stratum and its share."""
    first, *others = (
        (numbers.percent(share), "repeats" if stratum == WITHIN else stratum)
        for stratum, share in sorted(shares, key=lambda row: -row[1])
    )
    return listed([" comes from ".join(first), *(" from ".join(other) for other in others)])


def of_fit(contents: Contents, row: Summary, entry: int) -> Iterator[str]:
    """R² is a share of the variation only if it is centred, and says nothing without an error."""
    formula = contents.model.formula
    if row["testable"] and formula.intercept and formula.terms and not formula.strata:
        who = "With its absorbed effects, the model" if formula.absorbed else "The model"
        response = contents.response(entry).label
        yield f"{who} explains {numbers.percent(row['r2'])} of the variation in {response}."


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
        if row["testable"] and row.get(name) is not None and not contents.model.formula.strata:
            found.append(f"{label} = {numbers.share(row[name])}".replace("= >", ">"))
    if row["sigma"] is not None:
        found.append(f"σ = {numbers.number(row['sigma'])}")
    return "; ".join(found)
