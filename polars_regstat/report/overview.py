"""The table with a row for every fit: what each one found, then how well it fits."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
import polars.selectors as cs

from polars_regstat.columns import FLAGS, STATUSES
from polars_regstat.kernels.arrays import Ints
from polars_regstat.model.terms import ABSORBED, INTERCEPT
from polars_regstat.report import numbers
from polars_regstat.report.contents import Compared, Contents, is_blocks
from polars_regstat.report.text_tables import TextTable, heading, plain
from polars_regstat.tabulating import Table

MOST = 16  # coefficients, and terms, that get columns


class Column(NamedTuple):
    heading: str
    values: pl.Series  # under the name of the statistic; a key is the user's own
    upper: pl.Series | None = None  # of an interval
    decimals: int | None = None  # where the standard errors set them
    is_key: bool = False

    def head(self, rows: int) -> Column:
        upper = None if self.upper is None else self.upper.head(rows)
        return self._replace(values=self.values.head(rows), upper=upper)

    def cells(self) -> list[str]:
        if self.is_key:
            return numbers.keys(self.values)
        if self.decimals is None:
            return numbers.statistics(self.values.name, self.values.to_list())
        own = [numbers.fixed(value, self.decimals) for value in self.values]
        if self.upper is None:
            return own
        ends = (numbers.fixed(value, self.decimals) for value in self.upper)
        return [low and f"{low} to {high}" for low, high in zip(own, ends, strict=True)]


class Overview:
    def __init__(self, contents: Contents, most: int = MOST) -> None:
        self._contents, model = contents, contents.model
        table = contents.table("coefficients")
        names = table.frame["term"].drop_nulls().unique(maintain_order=True).to_list()
        slopes = [term.label for term in model.effects if not term.factors]
        blocks = tuple(f"{v.label}[" for v in model.design_factors if is_blocks(v))
        names.sort(
            key=lambda name: (name not in slopes, name.startswith(blocks), name == INTERCEPT)
        )
        # By name, a row for each entry.
        self.coefficients = {name: self._of(table, pl.col("term") == name) for name in names[:most]}
        terms = [term.label for term in model.effects]
        if model.formula.absorbed:
            terms.insert(0, ABSORBED)
        self.tests = {term: self._test(term) for term in terms[:most]}
        self.highest = {compared: self._highest(compared) for compared in contents.compared}
        self.is_whole = max(len(names), len(terms)) <= most
        self.slopes = [name for name in self.coefficients if name in slopes]
        # The entries in the order of their keys, with those that cannot be tested last.
        self.order: Ints = np.argsort(~contents.summary["testable"].to_numpy(), kind="stable")

    def columns(self, *, others: bool = True) -> list[Column]:
        """Without `others`, the intercept and the factors' coefficients are left out."""
        contents = self._contents
        summary = contents.summary.with_columns(pl.when("testable").then(cs.starts_with("r2")))
        columns = [Column(key.name, key, is_key=True) for key in contents.keys]
        columns += [Column(f"Highest {c.label}", best) for c, best in self.highest.items()]
        for name in self.slopes:
            columns += self._estimate(name) + self._tested([name] if name in self.tests else [])
        columns += self._tested([term for term in self.tests if term not in self.slopes])
        shown = [
            name for name in ("n", "r2", "r2_within", "sigma", "fit_status") if name in summary
        ]
        columns += [Column(heading(name), summary[name]) for name in shown]
        if contents.checks is not None:
            columns.append(Column("Flags", contents.flags))
        for name in self.coefficients:
            if others and name not in self.slopes:
                columns += self._estimate(name)
        return columns

    def text_table(self, *, others: bool = True) -> TextTable:
        columns = self.columns(others=others)
        rows = list(zip(*(column.cells() for column in columns), strict=True))
        notes = [] if self.is_whole else ["Only the first coefficients and terms have columns."]
        numeric = [column.values.dtype.is_numeric() for column in columns]
        header = [column.heading for column in columns]
        return TextTable("All groups", header, numeric, [rows[at] for at in self.order], notes)

    def _estimate(self, name: str) -> list[Column]:
        own, level = self.coefficients[name], numbers.level(self._contents.level)
        decimals = numbers.decimals_for(own["estimate"], own["std_error"])
        return [
            Column(name, own["estimate"], None, decimals),
            Column(f"{level} interval", own["conf_low"], own["conf_high"], decimals),
        ]

    def _tested(self, terms: list[str]) -> list[Column]:
        p = heading(self._contents.p)
        return [Column(f"{p}: {term}", self.tests[term]) for term in terms]

    def _test(self, term: str) -> pl.Series:
        contents = self._contents
        return self._of(contents.table("anova"), pl.col("term") == term)[contents.p]

    def _highest(self, compared: Compared) -> pl.Series:
        """The level with the highest mean. Null if means are missing, tied or split by `within`."""
        table, mean = self._contents.means(compared), pl.col("mean")
        top = mean == mean.max().over("entry")
        whole = mean.is_not_null().all().over("entry") & (top.sum().over("entry") == 1)
        return self._of(
            table, top & whole & (pl.len().over("entry") > 1) & pl.lit("within" not in table.frame)
        )["level"]

    def _of(self, table: Table, wanted: pl.Expr) -> pl.DataFrame:
        """Each entry's last row that is `wanted`, or nulls."""
        found = table.frame.with_columns(entry=table.groups).filter(wanted)
        picks = np.full(self._contents.size, found.height)
        picks[found["entry"].to_numpy()] = np.arange(found.height)
        return pl.concat([found, found.clear(1)])[picks]


def tallies(contents: Contents) -> list[TextTable]:
    """How many entries have each status and, if they were checked, each flag."""

    def tally(title: str, values: pl.Series, meanings: dict[str, str]) -> TextTable:
        found = Counter(values.drop_nulls().to_list()).most_common()
        rows = [(name, f"{count:,}", plain(meanings[name])) for name, count in found]
        return TextTable(title, (title, "Fits", "Meaning"), (False, True, False), rows)

    tables = [tally("Status", contents.summary["fit_status"], STATUSES)]
    flags = tally("Flag", contents.flags.explode(), FLAGS)
    chance = f"Up to {numbers.level(contents.alpha)} of sound fits get a flag by chance."
    return [*tables, flags._replace(notes=[chance])] if flags.rows else tables
