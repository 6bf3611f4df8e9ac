"""A report's words and formatted tables, ready for the terminal, Markdown or HTML."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polars_regstat.columns import FLAGS, GLOSSARY, STATUSES
from polars_regstat.report import numbers
from polars_regstat.report.contents import Contents
from polars_regstat.tables.table import Table

HEADINGS = {
    "term": "Term", "df": "df", "ss": "Sum of squares", "ms": "Mean square", "f": "F",
    "p_value": "p", "partial_eta2": "Partial η²", "estimate": "Estimate", "std_error": "Std. error",
    "t": "t", "conf_low": "95% low", "conf_high": "95% high", "reference": "Against", "n": "n",
    "n_dropped": "Dropped", "r2": "R²", "adj_r2": "Adj. R²", "sigma": "σ", "fit_status": "Status",
    "flags": "Flags",
}  # fmt: skip
NO_ROWS = "The fit's rows were not at hand, so there are no assumption checks or plots."
OVERVIEW = ("n", "n_dropped", "r2", "adj_r2", "sigma", "f", "p_value", "fit_status", "flags")
_ANOVA = ("term", "df", "ss", "ms", "f", "p_value")
_COEFFICIENTS = ("term", "estimate", "std_error", "t", "p_value", "conf_low", "conf_high")
# Each check's name, its statistic's, and the columns of that statistic and of its p-value.
_CHECKS = (
    ("Linearity", "RESET F", "reset_f", "reset_p", "nonlinear"),
    ("Normality", "Shapiro-Wilk W", "shapiro_w", "shapiro_p", "non_normal"),
    ("Normality", "Jarque-Bera", "jarque_bera", "jarque_bera_p", "non_normal"),
    ("Equal variance", "Breusch-Pagan", "breusch_pagan", "breusch_pagan_p", "heteroscedastic"),
    ("Independence", "Durbin-Watson", "durbin_watson", "durbin_watson_p", "autocorrelated"),
    ("Outliers", "Largest Cook's D", "max_cooks_d", "outlier_p", "outlier"),
    ("Leverage", "Largest leverage", "max_leverage", None, "high_leverage"),
)


class Grid(NamedTuple):
    title: str
    header: Sequence[str]
    numeric: Sequence[bool]  # per column: aligned to the right
    rows: Sequence[Sequence[str]]


class Section(NamedTuple):
    entry: int
    name: str
    sentence: str
    facts: str
    status: str
    flags: Sequence[str]
    grids: Sequence[Grid]


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def subtitle(contents: Contents) -> str:
    model, parts = contents.model, [plural(contents.n_groups, "group")]
    parts[0] += f" by {', '.join(contents.by)}" if contents.by else ""
    if len(contents.responses) == 1:
        used, dropped = (
            int(contents.table("summary").frame[name].sum()) for name in ("n", "n_dropped")
        )
        parts.append(plural(used, "row") + (f" ({dropped:,} dropped)" if dropped else ""))
    if model.weights is not None:
        parts.append(f"{model.weight_kind} weights {model.weights.label}")
    return "; ".join(parts)


def notes(contents: Contents) -> list[str]:
    """What a reader must know to take the tables rightly."""
    model, found = contents.model, []
    if not model.intercept:
        found.append("Without an intercept, the total sum of squares and R² are uncentred.")
    if any(term.source and len(term.variables) > 1 for term in model.terms):
        found.append(
            "Coefficients and Type III test a main effect where the covariates it interacts "
            "with are zero; centre them to test it at their means."
        )
    return found


def report_notes(contents: Contents) -> list[str]:
    return notes(contents) if contents.has_rows else [*notes(contents), NO_ROWS]


def tallies(contents: Contents) -> list[Grid]:
    """How many entries have each status and, if the rows can be read, each flag."""

    def tally(heading: str, values: pl.Series, meanings: dict[str, str]) -> Grid:
        found = Counter(values.drop_nulls().to_list()).most_common()
        rows = [(name, f"{count:,}", meanings[name]) for name, count in found]
        return Grid(heading, (heading, "Groups", "Meaning"), (False, True, False), rows)

    frame = contents.overview
    statuses = tally("Status", frame["fit_status"], STATUSES)
    if not contents.has_rows:
        return [statuses]
    return [statuses, tally("Flag", frame["flags"].explode(), FLAGS)]


def grid(title: str, carried: Sequence[pl.Series], frame: pl.DataFrame, *, plain: bool) -> Grid:
    """The user's `carried` columns, then ours: under their own names if `plain`."""
    cells = [numbers.keys(column) for column in carried]
    cells += [numbers.statistics(column.name, column.to_list()) for column in frame]
    header = [c.name for c in carried] + [n if plain else HEADINGS[n] for n in frame.columns]
    numeric = [column.dtype.is_numeric() for column in (*carried, *frame)]
    return Grid(title, header, numeric, list(zip(*cells, strict=True)))


def overview(contents: Contents, *, checked: bool) -> Grid:
    shown = OVERVIEW if checked and contents.has_rows else OVERVIEW[:-1]
    frame = contents.overview if "flags" in shown else contents.table("summary").frame
    return grid("All groups", contents.keys, frame.select(shown), plain=False)


def entry_names(contents: Contents, entries: Sequence[int]) -> list[str]:
    columns = [(key.name, numbers.keys(key.gather(list(entries)))) for key in contents.keys]
    return [
        ", ".join(f"{name} = {values[at]}" for name, values in columns) or "All rows"
        for at in range(len(entries))
    ]


def sections(
    contents: Contents, entries: Sequence[int], *, anova: bool = True, checked: bool = True
) -> Iterator[Section]:
    against = ("reference",) if contents.model.factors else ()
    slicers = [
        _Slicer("Coefficients", contents.table("coefficients"), (*_COEFFICIENTS, *against), entries)
    ]
    if anova:
        title = f"Terms (Type {'I' * contents.option('ss_type')})"
        slicers[:0] = [
            _Slicer("Analysis of variance", contents.table("anova_table"), _ANOVA, entries),
            _Slicer(title, contents.table("anova"), (*_ANOVA, "partial_eta2"), entries),
        ]
    checks = []
    if checked and contents.has_rows:
        checks = contents.table("diagnostics").frame[list(entries)].to_dicts()
    summaries = contents.table("summary").frame[list(entries)].to_dicts()
    named = zip(entries, entry_names(contents, entries), summaries, strict=True)
    for at, (entry, name, row) in enumerate(named):
        fitted = row["ss_model"] is not None
        grids = [slicer.grid(at) for slicer in slicers if fitted]
        flags = (checks[at]["flags"] or []) if checks else []
        if checks and fitted:
            grids.append(_checks(checks[at], ordered=bool(contents.option("order_by"))))
        sentence = _sentence(row, contents.response(entry))
        yield Section(entry, name, sentence, _facts(row), row["fit_status"], flags, grids)


class _Slicer:
    """Some entries' rows of a table, taken out of Polars once."""

    def __init__(
        self, title: str, table: Table, names: Sequence[str], entries: Sequence[int]
    ) -> None:
        self.title, self.names = title, names
        wanted = np.isin(table.groups, entries)
        groups, frame = table.groups[wanted], table.frame.filter(wanted)
        self.starts, self.stops = (
            np.searchsorted(groups, entries, side) for side in ("left", "right")
        )
        self.columns = [frame[name].to_list() for name in names]
        self.header = [HEADINGS[name] for name in names]
        self.numeric = [GLOSSARY[name].dtype.is_numeric() for name in names]

    def grid(self, at: int) -> Grid:
        span = slice(self.starts[at], self.stops[at])
        cells = (
            numbers.statistics(n, c[span]) for n, c in zip(self.names, self.columns, strict=True)
        )
        return Grid(self.title, self.header, self.numeric, list(zip(*cells, strict=True)))


def _sentence(row: dict[str, Any], response: str) -> str:
    status = row["fit_status"]
    if row["r2"] is None:
        return f"There is no R² for {response}. {STATUSES[status]}"
    sentence = f"The model explains {numbers.percent(row['r2'])} of the variation in {response}."
    return sentence if status == "ok" else f"{sentence} {STATUSES[status]}"


def _facts(row: dict[str, Any]) -> str:
    facts = [f"n = {row['n']:,}" + (f" ({row['n_dropped']:,} dropped)" if row["n_dropped"] else "")]
    for name in ("r2", "adj_r2"):
        if row[name] is not None:
            facts.append(f"{HEADINGS[name]} = {numbers.share(row[name])}".replace("= >", ">"))
    if row["sigma"] is not None:
        facts.append(f"σ = {numbers.number(row['sigma'])}")
    if row["f"] is not None:
        test = f"F({row['df_model']}, {row['df_resid']}) = {numbers.number(row['f'])}"
        facts.append(f"{test}, {numbers.p_clause(row['p_value'])}")
    return "; ".join(facts)


def _checks(row: dict[str, Any], *, ordered: bool) -> Grid:
    unused = "shapiro_w" if row["shapiro_w"] is None else "jarque_bera"
    rows = []
    for check, test, statistic, p, flag in _CHECKS:
        if statistic != unused:
            verdict = "not testable" if row[p or statistic] is None else "no flag"
            verdict = "no order given" if flag == "autocorrelated" and not ordered else verdict
            verdict = flag if flag in row["flags"] else verdict
            value = numbers.number(row[statistic])
            rows.append((check, test, value, numbers.p_value(row.get(p or "")), verdict))
    header = ("Check", "Statistic", "Value", "p", "Result")
    return Grid("Assumptions", header, (False, False, True, True, False), rows)
