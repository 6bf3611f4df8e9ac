"""Each fit's part of a report: its findings, then the tables behind them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.checks.plot_sample import COOKS_D, MAX_UNUSUAL
from polars_regstat.groups.layout import level_labels
from polars_regstat.report import checks, findings, numbers
from polars_regstat.report.contents import Compared, Contents
from polars_regstat.report.text_tables import Slicer, TextTable, listed
from polars_regstat.tabulating import Table

MAX_PAIRED = 10  # levels up to which every comparison is listed
_SLOPES = 4  # that get a sentence
_SUMS = (
    "stratum",
    "term",
    "df",
    "df_error",
    "ss",
    "ms",
    "f",
    "p_value",
    "p_adj",
    "epsilon",
    "p_gg",
)
_INTERVAL = ("conf_low", "conf_high")
_COEFFICIENTS = ("term", "estimate", "std_error", "t", "p_value", "p_adj", *_INTERVAL)
_MEANS = ("within", "level", "mean", "std_error", *_INTERVAL, "letters")
_PAIRS = ("within", "level", "versus", "diff", *_INTERVAL, "p_adj")
UNUSUAL = (
    "row",
    "levels",
    "x",
    "observed",
    "fitted",
    "student_resid",
    "leverage",
    "cooks_d",
    "why",
)


class Section(NamedTuple):
    entry: int
    name: str
    status: str
    flags: Sequence[str]
    findings: Sequence[str]
    facts: str
    explained: float | None  # the model's part of the total sum of squares
    tables: Sequence[TextTable]


def entry_names(contents: Contents, entries: Sequence[int]) -> list[str]:
    columns = [(key.name, numbers.keys(key[list(entries)])) for key in contents.keys]
    return [
        ", ".join(f"{name} = {values[at]}" for name, values in columns) or "All rows"
        for at in range(len(entries))
    ]


def unusual_rows(contents: Contents) -> Table | None:
    if contents.survey is None:
        return None
    frame, causes = contents.survey.unusual, ("outlier", "influential", "high_leverage")
    why = (pl.when(cause).then(pl.lit(cause.replace("_", " "))) for cause in causes)
    frame = frame.with_columns(why=pl.concat_str(why, separator=", ", ignore_nulls=True))
    absent = [] if contents.model.factors else ["levels"]
    if contents.axis is not None and dict(contents.model.kinds).get(contents.axis) != "number":
        absent.append("x")
    elif "x" in frame and ((frame["x"] % 1 == 0) & (frame["x"].abs() < 2**53)).all():
        frame = frame.cast({"x": pl.Int64})
    shown = [name for name in UNUSUAL if name in frame and name not in absent]
    return Table(frame["entry"].to_numpy(), frame[shown])


def own_headings(contents: Contents) -> dict[str, str]:
    """The headings of those columns of the unusual rows that hold the user's values."""
    factors = "" if contents.survey is None else contents.survey.named_factors
    return {"levels": factors, "x": contents.axis or ""}


class Sections:
    """Every entry's section. With `brief`, it has the coefficients and no other table."""

    def __init__(self, contents: Contents, *, brief: bool = False) -> None:
        self._contents, self._brief = contents, brief
        against = ("reference",) if contents.model.design_factors else ()
        self._coefficients = self._slicer(
            contents.table("coefficients"), (*_COEFFICIENTS, *against)
        )
        self._means = {c: self._slicer(contents.means(c), _MEANS) for c in contents.compared}
        self._slopes = dict(islice(findings.plain_slopes(contents).items(), _SLOPES))

    def __iter__(self) -> Iterator[Section]:
        contents = self._contents
        names, flags = entry_names(contents, range(contents.size)), contents.flags.to_list()
        for entry, row in enumerate(contents.summary.iter_rows(named=True)):
            said = list(self._findings(entry, row))
            tables = [] if row["ss_model"] is None else list(self._text_tables(entry, row))
            facts = findings.facts(contents, row, entry)
            explained = row["r2"] if row["testable"] else None
            yield Section(
                entry,
                names[entry],
                row["fit_status"],
                flags[entry] or [],
                said,
                facts,
                explained,
                tables,
            )

    def reason(self, entry: int, row: findings.Summary) -> str:
        rows = self._coefficients.rows(entry, "term", "estimate")
        aliased = [term for term, estimate in rows if term and estimate is None]
        return findings.reason(self._contents, row, entry, aliased)

    def _findings(self, entry: int, row: findings.Summary) -> Iterator[str]:
        contents = self._contents
        if row["fit_status"] != "ok":
            yield self.reason(entry, row)
        if row["testable"]:
            for compared, means in self._means.items():
                yield from findings.of_means(contents, compared, means, entry)
                yield from self._interactions(compared, entry)
        yield from findings.of_slope(contents, self._coefficients, entry, self._slopes)
        yield from findings.of_fit(contents, row, entry)

    def _text_tables(self, entry: int, row: findings.Summary) -> Iterator[TextTable]:
        contents = self._contents
        coefficients = self._coefficients.text_table(entry, "Coefficients", self._references(entry))
        if self._brief:
            yield coefficients
            return
        for compared in contents.compared:
            yield from self._compared(compared, entry)
        yield self._terms.text_table(entry, f"Terms (Type {'I' * contents.option('ss_type')})")
        if self._components is not None:
            yield self._components.text_table(entry, "Variance components")
        else:
            yield self._whole.text_table(entry, "The whole model")
        yield coefficients
        if self._checks and row["testable"] and self._checks[entry]["flags"] is not None:
            yield checks.text_table(contents, self._checks[entry], row["n"])
        if self._unusual is not None and self._unusual.count(entry):
            yield self._unusual.text_table(
                entry, "Unusual rows", [self._rule(self._unusual.count(entry))]
            )

    def _compared(self, compared: Compared, entry: int) -> Iterator[TextTable]:
        means, (cv, lsd, uneven) = self._means[compared], self._precisions[compared][entry]
        figures = [] if cv is None else [f"CV = {cv:.3g}%"]
        if lsd is not None:
            size = f"LSD ({numbers.level(1 - self._contents.level)}) = {numbers.number(lsd)}"
            figures.append(size + (", on average over the pairs" if uneven else ""))
        notes = ["; ".join(figures) + "."] if figures else []
        if lsd is not None and compared not in self._pairs:
            notes.append(f"With over {MAX_PAIRED} levels, the letters stand for the comparisons.")
        yield means.text_table(entry, f"Adjusted means of {compared.label}", notes)
        if compared in self._pairs and lsd is not None:
            yield self._pairs[compared].text_table(
                entry, f"Comparisons of {compared.label} (Tukey)"
            )

    def _interactions(self, compared: Compared, entry: int) -> Iterator[str]:
        contents, own = self._contents, set(compared.variables)
        wider = {
            t.label
            for t in contents.model.effects
            if own & set(t.variables) and set(t.variables) - own
        }
        if wider and not contents.option("within"):
            for term, p in self._terms.rows(entry, "term", contents.p):
                if term in wider and p is not None and p < contents.alpha:
                    yield (
                        f"The interaction {term} is clear ({numbers.p_clause(p)}), so these means "
                        f"of {compared.label} average over effects that differ."
                    )

    def _references(self, entry: int) -> list[str]:
        """Notes on the reference levels at which each term's coefficients hold."""
        notes = []
        for term, factors in self._held.items():
            levels, group = self._contents.levels(entry)
            at = [
                f"{name} = {labels[levels.code(f, np.array(group), 0)]}"
                for f, name, labels in factors
                if levels.counts[f, group] > 1
            ]
            if at:
                notes.append(f"The coefficients of {term} hold only at {listed(at)}.")
        return notes

    def _rule(self, count: int) -> str:
        source, alpha = self._contents.answers.source, self._contents.alpha
        counted = "as in the file" if source and source.numbered_by else "from 1"
        most = f" At most {MAX_UNUSUAL} are listed." if count == MAX_UNUSUAL else ""
        return (
            f"Rows are counted {counted}. Outliers and high leverages have Bonferroni "
            f"p < {alpha:g}; influential rows have Cook's D ≥ {COOKS_D:g}.{most}"
        )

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
        return dict(islice(held.items(), 2 * _SLOPES))

    @cached_property
    def _terms(self) -> Slicer:
        contents = self._contents
        table = contents.table("anova")
        if self._brief or contents.importance is None:
            return self._slicer(table, (*_SUMS, "partial_eta2"))
        groups, shares = contents.importance
        shares = shares.select("term", share_of_r2="share", entry=groups)
        frame = table.frame.with_columns(entry=table.groups)
        frame = frame.join(shares, ["entry", "term"], "left", maintain_order="left")
        return self._slicer(
            Table(frame["entry"].to_numpy(), frame), (*_SUMS, "partial_eta2", "share_of_r2")
        )

    @cached_property
    def _whole(self) -> Slicer:
        return self._slicer(self._contents.table("anova_table"), _SUMS)

    @cached_property
    def _components(self) -> Slicer | None:
        if not self._contents.model.formula.strata:
            return None
        names = ("stratum", "df", "ms", "variance", "share")
        return self._slicer(self._contents.table("variance_components"), names)

    @cached_property
    def _pairs(self) -> dict[Compared, Slicer]:
        tables = (
            (compared, self._contents.pairs(compared, MAX_PAIRED)) for compared in self._means
        )
        return {c: self._slicer(table, _PAIRS) for c, table in tables if table is not None}

    @cached_property
    def _precisions(self) -> dict[Compared, list[tuple[float | None, ...]]]:
        return {compared: self._contents.precision(compared).rows() for compared in self._means}

    @cached_property
    def _checks(self) -> list[findings.Summary]:
        return [] if self._contents.checks is None else self._contents.checks.to_dicts()

    @cached_property
    def _unusual(self) -> Slicer | None:
        if (table := unusual_rows(self._contents)) is None:
            return None
        slicer, own = self._slicer(table, UNUSUAL), own_headings(self._contents)
        slicer.header = [own.get(name, name) for name in slicer.header]
        return slicer

    def _slicer(self, table: Table, names: Sequence[str]) -> Slicer:
        return Slicer(table, self._contents.size, names, self._contents.level)
