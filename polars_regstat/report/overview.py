"""The table with a row for every fit: whether it needs a look, what it found, and how well."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import polars as pl
import polars.selectors as cs

from polars_regstat.columns import STATUSES
from polars_regstat.kernels.arrays import Ints
from polars_regstat.report import numbers
from polars_regstat.report.cautions import MEANINGS, MISFIT, Cautions
from polars_regstat.report.effects import MOST_ESTIMATES, Effects, Estimate
from polars_regstat.report.findings import leads_with_components
from polars_regstat.report.listing import Column, Listing
from polars_regstat.report.text_tables import TextTable, heading, plain

_NARROW = 3  # estimates, and tests, in a terminal's line


class Overview:
    def __init__(self, effects: Effects, cautions: Cautions, *, narrow: bool = False) -> None:
        self._effects, self._cautions, self._contents = effects, cautions, effects.contents
        self._narrow, most = narrow, _NARROW if narrow else MOST_ESTIMATES
        self.estimates = effects.estimates[:most]
        tested = {estimate.term for estimate in self.estimates}
        terms = [term.label for term in effects.terms if term.label not in tested]
        self._terms, self._is_whole = terms[:most], max(len(effects.estimates), len(terms)) <= most
        # The entries in the order of their keys, with those that cannot be tested last.
        self.order: Ints = np.argsort(~self._contents.summary["testable"].to_numpy(), kind="stable")
        self.columns = [Column(key.name, key, is_key=True) for key in self._contents.keys]
        self.columns += [column for column in self._results() if column.values.count()]

    def text_table(self) -> TextTable:
        notes = [] if self._is_whole else ["Only the first estimates and terms have columns."]
        table = Listing("overview", "All groups", self.columns, notes).text_table()
        return table._replace(rows=[table.rows[at] for at in self.order])

    def _results(self) -> Iterator[Column]:
        contents, effects = self._contents, self._effects
        summary = contents.summary.with_columns(pl.when("testable").then(cs.starts_with("r2")))
        if (summary["fit_status"] != "ok").any():
            yield Column("Status", summary["fit_status"])
        if self._cautions.flags.list.len().sum():
            yield Column("Flags", self._cautions.flags)
        shares = [] if contents.model.formula.strata else ["r2", "r2_within"]
        shown = [name for name in ("n", *shares) if name in summary]
        yield from (Column(heading(name), summary[name]) for name in shown)
        if leads_with_components(effects):
            table = contents.table("variance_components")
            for name in table.frame["stratum"].drop_nulls().unique(maintain_order=True):
                own = contents.each(table, pl.col("stratum") == name)
                yield Column(f"Share: {name}", own["share"])
        for compared in effects.factors:
            if not compared.within and not effects.differences(compared):
                yield Column(f"Highest {compared.label}", effects.highest(compared))
        for term in self._terms:
            yield self._p(term, effects.test(term)["p"])
        for estimate in self.estimates:
            yield from self._estimate(estimate)
        sigma = summary["sigma"]
        yield Column("σ", sigma, self._by_response(lambda own: numbers.numbers(list(sigma[own]))))

    def _estimate(self, estimate: Estimate) -> Iterator[Column]:
        contents, frame = self._contents, estimate.frame

        def decimals(own: slice) -> int:
            return numbers.decimals_for(frame["estimate"][own], frame["std_error"][own])

        def written(name: str) -> list[str]:
            return self._by_response(lambda own: numbers.all_fixed(frame[name][own], decimals(own)))

        most = max(decimals(contents.of_response(at)) for at in range(len(contents.responses)))
        yield Column(estimate.name, frame["estimate"], written("estimate"), decimals=most)
        if not self._narrow:
            ends = zip(written("conf_low"), written("conf_high"), strict=True)
            texts = [low and f"{low} to {high}" for low, high in ends]
            title = f"{numbers.level(contents.level)} interval"
            yield Column(title, frame["conf_low"], texts, frame["conf_high"], most)
        if estimate.called:
            yield self._p(estimate.term or estimate.name, frame["p"])

    def _p(self, name: str, values: pl.Series) -> Column:
        texts = [numbers.p_value(p, self._contents.alpha) for p in values]
        title = f"{heading(self._contents.p)}: {name}"
        return Column(title, values.alias("p_value"), texts, decimals=4)

    def _by_response(self, write: Callable[[slice], Sequence[str]]) -> list[str]:
        """Each response has its own unit, and so its own decimals."""
        texts = [""] * self._contents.size
        for own in map(self._contents.of_response, range(len(self._contents.responses))):
            texts[own] = write(own)
        return texts


def tallies(effects: Effects, cautions: Cautions) -> list[TextTable]:
    """How many entries have each status and, if they were checked, each flag."""

    def tally(title: str, values: pl.Series, meanings: dict[str, str]) -> TextTable:
        found = Counter(values.drop_nulls().to_list()).most_common()
        rows = [(name, f"{count:,}", plain(meanings[name])) for name, count in found]
        return TextTable(title, (title, "Fits", "Meaning"), (False, True, False), rows)

    contents = effects.contents
    tables = [tally("Status", contents.summary["fit_status"], STATUSES)]
    flags = tally("Flag", cautions.flags.explode(), MEANINGS)
    chance = f"Up to {numbers.level(contents.alpha)} of sound fits get a flag by chance"
    chance += f", and as many again get {MISFIT}." if cautions.has(MISFIT).any() else "."
    return [*tables, flags._replace(notes=[chance])] if flags.rows else tables
