"""The tables of one fit. What does not apply, or has been said, is left out."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from polars_regstat.groups.layout import level_labels
from polars_regstat.model.scales import scale_of
from polars_regstat.report import checks, method, numbers, unusual
from polars_regstat.report.cautions import Cautions
from polars_regstat.report.compared import Compared, columns_of
from polars_regstat.report.contents import MOST_SAID
from polars_regstat.report.effects import Effects
from polars_regstat.report.findings import Summary, leads_with_components
from polars_regstat.report.hints import uncentred
from polars_regstat.report.text_tables import Slicer, TextTable, listed
from polars_regstat.tabulating import Table

_LISTED = 15  # comparisons of all pairs, as of six levels; the letters stand for more
_AT_ZERO = "A main effect's coefficient holds where the covariates it interacts with are zero."
_SUMS = ("stratum", "term", "df", "df_error", "ss", "ms", "f", "p_value")
_TERMS = (*_SUMS, "p_adj", "epsilon", "p_gg", "partial_eta2", "share_of_r2")
_INTERVAL = ("conf_low", "conf_high")
_COEFFICIENTS = ("term", "estimate", "std_error", "t", "p_value", "p_adj", *_INTERVAL, "vif")
_MEANS = ("within", "level", "mean", "letters", "std_error", *_INTERVAL)
_DIFFERENCES = ("within", "level", "versus", "diff", *_INTERVAL, "p_adj")
_RATIOS = ("within", "level", "versus", "ratio", "ratio_low", "ratio_high", "p_adj")


class SectionTables:
    def __init__(self, effects: Effects, cautions: Cautions) -> None:
        self._effects, self._cautions, self._contents = effects, cautions, effects.contents
        self._controls = {one: effects.control(one) for one in effects.compared}
        self._uncentred = uncentred(effects.contents.model)

    def of(self, entry: int, row: Summary) -> Iterator[TextTable]:
        contents, model = self._contents, self._contents.model
        is_led = leads_with_components(self._effects)
        if is_led:
            yield self._components.text_table(entry, "Variance components")
        for compared in self._effects.compared:
            yield from self._of_factor(compared, entry)
        # With one term, the whole model's table is that term's.
        is_single = len(model.effects) == 1 and not model.formula.unit_terms
        is_plain = contents.errors.classical and contents.option("p_adjust") is None
        if (model.effects or model.formula.absorbed) and not (is_single and is_plain):
            yield self._terms.text_table(entry, f"Terms (Type {'I' * contents.option('ss_type')})")
        if not model.formula.strata and model.effects and (is_plain or not is_single):
            yield self._whole.text_table(entry, "The whole model")
        if model.formula.strata and not is_led:
            yield self._components.text_table(entry, "Variance components")
        if contents.misfit is not None and contents.misfit["p_value"][entry] is not None:
            yield self._lack_of_fit.text_table(entry, "Lack of fit")
        if self._needed.count(entry):
            yield self._coefficients(self._needed, entry)
        if self._checks and row["testable"] and self._checks[entry]["flags"] is not None:
            raised = self._cautions.flags[entry].to_list()
            if (table := checks.text_table(contents, self._checks[entry], row["n"], raised)).rows:
                yield table
        if self._unusual is not None and (count := self._unusual.count(entry)):
            yield self._unusual.text_table(entry, "Unusual rows", [unusual.rule(contents, count)])

    def all_coefficients(self, entry: int) -> TextTable:
        return self._coefficients(self._all, entry)

    def _coefficients(self, slicer: Slicer, entry: int) -> TextTable:
        left_out = [] if self._cautions.collinearity(entry) else ["vif"]
        notes = self._references(entry, slicer.values(entry, "term"))
        if self._uncentred and (slicer is self._all or len(self._uncentred) > 1):
            notes.append(_AT_ZERO)
        return slicer.text_table(entry, "Coefficients", notes, left_out)

    def _of_factor(self, compared: Compared, entry: int) -> Iterator[TextTable]:
        means, is_shown, stands, pairs = self._factors[compared]
        if not is_shown[entry] or not means.count(entry):
            return
        notes = self._precision(compared, means, entry)
        yield means.text_table(entry, compared.title, [" ".join(notes)] if notes else [])
        count, control = pairs.count(entry) if pairs else 0, self._controls[compared]
        # A single comparison is in the findings already.
        if pairs and stands[entry] and count > 1 and (control is not None or count <= _LISTED):
            test = method.comparisons(self._contents, control)
            yield pairs.text_table(entry, f"Comparisons of {compared.label} ({test})")

    def _precision(self, compared: Compared, means: Slicer, entry: int) -> list[str]:
        cv, smallest, largest = next(means.rows(entry, "cv_percent", "lsd_low", "lsd"))
        response, notes = self._contents.response(entry), []
        is_transformed = scale_of(response) is not None and not compared.slope
        if is_transformed:
            notes.append(f"Means are transformed back from {response.label}.")
        if largest is not None:
            sizes = [smallest, largest] if numbers.are_uneven(smallest, largest) else [largest]
            test = method.comparisons(self._contents, None)
            size = " to ".join(numbers.numbers(sizes)) + f" in {response.label}" * is_transformed
            notes.append(
                f"Least difference ({test}, {numbers.level(self._contents.alpha)}) = {size}."
            )
        if cv is not None and not compared.slope:
            notes.append(f"CV = {cv:.3g}%.")
        return notes

    def _references(self, entry: int, shown: list[str]) -> list[str]:
        """Notes on the reference levels at which the `shown` coefficients hold."""
        notes = []
        for term, factors in self._held.items():
            if not any(name and (name == term or name.startswith(f"{term}[")) for name in shown):
                continue
            levels, group = self._contents.levels(entry)
            at = [
                f"{name} = {labels[levels.code(f, np.array(group), 0)]}"
                for f, name, labels in factors
                if levels.counts[f, group] > 1
            ]
            if at:
                notes.append(f"The coefficients of {term} hold only at {listed(at)}.")
        return notes

    @cached_property
    def _held(self) -> dict[str, list[tuple[int, str, list[str]]]]:
        """For each term, the position, name and levels of each factor that it interacts with."""
        model, layout, held = self._contents.model, self._contents.answers.states.layout, {}
        wide = [term for term in model.effects if len(term.variables) > 1 and term.contrasts]
        for term in model.effects:
            above = {f for other in wide if other.contains(term) for f in other.contrasts}
            if factors := sorted(above - set(term.factors)):
                held[term.label] = [
                    (f, model.factors[f].columns[0], level_labels(layout.levels[f]).to_list())
                    for f in factors
                ]
        return dict(islice(held.items(), 2 * MOST_SAID))

    @cached_property
    def _factors(self) -> dict[Compared, tuple[Slicer, np.ndarray, np.ndarray, Slicer | None]]:
        """Each one's means, where they are shown, where they may be told apart, and its pairs."""
        contents, effects, found = self._contents, self._effects, {}
        for compared in effects.compared:
            means = contents.slicer(effects.ranked(compared), _MEANS)
            means.headings |= {
                "level": compared.label,
                "mean": "Slope" if compared.slope else "Mean",
            }
            means.headings["within"] = columns_of(compared.within)
            table, pairs = effects.pairs(compared), None
            if table is not None:
                pairs = contents.slicer(table, _RATIOS if "ratio" in table.frame else _DIFFERENCES)
                pairs.headings["within"] = columns_of(compared.within)
                pairs.headings["versus"] = "Over" if "ratio" in table.frame else "Minus"
            found[compared] = means, effects.is_shown(compared), effects.stands(compared), pairs
        return found

    @cached_property
    def _all(self) -> Slicer:
        table = self._contents.table("coefficients")
        return self._contents.slicer(table, (*_COEFFICIENTS, "reference"))

    @cached_property
    def _needed(self) -> Slicer:
        table = self._contents.table("coefficients")
        names = table.frame["term"].drop_nulls().unique()
        needed = table.frame["term"].is_in(list(filter(self._effects.is_needed, names)))
        kept = needed.fill_null(False).to_numpy()
        for compared in self._effects.compared:  # slopes by level say the same more plainly
            if compared.slope and compared.term:
                number = self._contents.model.numeric_part(compared.term.variables)[0]
                has_it = (":" + table.frame["term"] + ":").str.contains(
                    f":{number.label}:", literal=True
                )
                is_said = self._effects.stands(compared)[table.groups]
                kept = kept & ~(has_it.fill_null(False).to_numpy() & is_said)
        return self._contents.slicer(table.where(kept), (*_COEFFICIENTS, "reference"))

    @cached_property
    def _terms(self) -> Slicer:
        contents = self._contents
        groups, frame = contents.table("anova")
        if contents.importance is not None:
            owners, shares = contents.importance
            shares = shares.select("term", share_of_r2="share", entry=owners)
            frame = frame.with_columns(entry=groups)
            frame = frame.join(shares, ["entry", "term"], "left", maintain_order="left")
        if "method" in frame:  # by strata, each error has a row of its own
            is_reml, is_corrected = pl.col("method") == "reml", pl.col("epsilon") < 1
            frame = frame.with_columns(
                pl.when(is_reml).then("df_error"),
                pl.when(is_corrected).then(pl.col("epsilon", "p_gg")),
            )
        return contents.slicer(Table(groups, frame), _TERMS)

    @cached_property
    def _whole(self) -> Slicer:
        return self._contents.slicer(self._contents.table("anova_table"), _SUMS)

    @cached_property
    def _lack_of_fit(self) -> Slicer:
        return self._contents.slicer(self._contents.table("lack_of_fit"), _SUMS)

    @cached_property
    def _components(self) -> Slicer:
        names = ("stratum", "share", "variance", "df", "ms")
        return self._contents.slicer(self._contents.table("variance_components"), names)

    @cached_property
    def _checks(self) -> list[Summary]:
        return [] if self._contents.checks is None else self._contents.checks.to_dicts()

    @cached_property
    def _unusual(self) -> Slicer | None:
        if (table := unusual.unusual_rows(self._contents, self._cautions)) is None:
            return None
        slicer = self._contents.slicer(table, unusual.COLUMNS)
        slicer.headings |= unusual.own_headings(self._contents)
        return slicer
