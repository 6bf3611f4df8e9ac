"""The tables behind a report, with its options. Each group and response is an entry."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from polars_regstat import options
from polars_regstat.answers import Answers
from polars_regstat.catalogue import TABLES, Needs
from polars_regstat.checks import report_figures
from polars_regstat.driver import as_entries
from polars_regstat.errors import LimitError, refuse_clashes
from polars_regstat.groups.levels import GroupLevels
from polars_regstat.kernels.accumulate import USED
from polars_regstat.kernels.arrays import Ints
from polars_regstat.model.variables import Variable
from polars_regstat.options import OPTIONS, Errors
from polars_regstat.report import numbers
from polars_regstat.report.compared import Compared, blocks_of
from polars_regstat.report.survey import Survey
from polars_regstat.report.text_tables import Slicer, listed
from polars_regstat.requests import Request
from polars_regstat.states.state import States, take_groups
from polars_regstat.status import Status
from polars_regstat.tables.reported_means import reported_means
from polars_regstat.tabulating import Table

POINTS = 400  # of one fit's rows in a plot; a larger group is sampled
MOST_SAID = 4  # responses, slopes, factors or groups that sentences name
_ALL_POINTS, _FEWEST_POINTS = 250_000, 20  # many groups share the first: about 6 MB of a page
_SUBSETS = 5_000_000  # fits behind the shares of R²: a few seconds' work
_SEARCHED = 2_000_000  # rows among which replicates are sought, since each distinct one is held
_CURVES = 10  # combinations of levels that can each have a colour
_LEVELS = 24  # or a line of their own in a plot


class Contents:
    def __init__(self, answers: Answers, given: Mapping[str, Any], *, reads: bool = True) -> None:
        """Each of the `given` options reaches every table that takes it."""
        self.answers, self._given = answers, dict(given)
        self._tables: dict[object, Table] = {}
        self.model, self.responses, self.keys = answers.model, answers.responses, answers.keys()
        self.by, self.n_groups = answers.states.layout.by, answers.states.layout.n_groups
        self.size = self.n_groups * len(self.responses)
        self.noun = "groups" if len(self.responses) == 1 else "fits"  # what the entries are called
        self.has_rows = reads and answers.source is not None and answers.source.repeatable
        self.alpha, self.level = self.option("alpha"), self.option("level")
        self.p = "p_value" if self.option("p_adjust") is None else "p_adj"  # what decides
        self.blocks = blocks_of(self.model)
        self.plotted: Ints = np.zeros(self.size, dtype=np.int64)  # how many rows of each entry
        self.bending: list[int] = []  # the state's columns that residuals are plotted against
        for name, value in given.items():
            if value is not OPTIONS[name].default and not OPTIONS[name].columns:
                options.check(**{name: value})
        self._request("pairwise", factor="any")  # refuses options that do not go together

    def option(self, name: str) -> Any:
        return self._given.get(name, OPTIONS[name].default)

    def of_groups(self, groups: Ints) -> Contents:
        """Some of the groups alone, without their rows."""
        return Contents(Answers(take_groups(self.answers.states, groups), None), self._given)

    def head(self, entries: int) -> Contents:
        """No more groups, or responses, than the first `entries` need."""
        states = take_groups(self.answers.states, np.arange(min(entries, self.n_groups)))
        model = self.model.with_responses(*self.model.formula.responses[:entries])
        states = States(model, states.layout, states.per_response[:entries])
        return Contents(Answers(states, None), self._given)

    def with_plots(self, entries: Sequence[int], bending: Sequence[int] = ()) -> Contents:
        """The same contents, with a survey that keeps rows of these entries to plot."""
        other = Contents(self.answers, self._given, reads=self.has_rows)
        other._tables, other.bending = self._tables, list(bending)
        share = _ALL_POINTS // max(len(entries), 1)
        other.plotted[list(entries)] = min(max(share, _FEWEST_POINTS), POINTS)
        return other

    # The entries

    def levels(self, entry: int) -> tuple[GroupLevels, int]:
        """The levels that the entry's response has, and the entry's group."""
        group, response = divmod(entry, len(self.responses))
        return self.answers.states.split()[response].levels, group

    def response(self, entry: int) -> Variable:
        return self.model.formula.responses[entry % len(self.responses)]

    def of_response(self, at: int) -> slice:
        """The entries of one response."""
        return slice(at, None, len(self.responses))

    def names(self, entries: Sequence[int]) -> list[str]:
        """As in 'site = east, year = 2024'."""
        columns = [(key.name, numbers.keys(key[list(entries)])) for key in self.keys]
        return [
            ", ".join(f"{name} = {values[at]}" for name, values in columns) or "All rows"
            for at in range(len(entries))
        ]

    def short_names(self, entries: Sequence[int], *, response: bool = True) -> list[str]:
        """As in 'east year 2024': a number needs its key's name, and a word does not."""
        columns = [
            [f"{key.name} " * (key.dtype.is_numeric() or key.dtype == pl.Boolean) + value
             for value in numbers.keys(key[list(entries)])]
            for key in (self.keys if response else self.keys[: len(self.by)])
        ]  # fmt: skip
        return [" ".join(row) for row in zip(*columns, strict=True)] or ["All rows"] * len(entries)

    def where(self, entries: Sequence[int]) -> str:
        """As in 'east and west', or '7 of 1,500 groups (store 3, store 8, store 9 and 4 more)'."""
        if len(entries) == self.size:
            return f"all {self.size:,} {self.noun}" if self.size > 2 else f"both {self.noun}"
        first = self.short_names(entries[: 2 * MOST_SAID])
        if len(entries) <= MOST_SAID:
            return listed(first)
        named = listed([*first, *[""] * (len(entries) - len(first))], 2 * MOST_SAID)
        return f"{len(entries):,} of {self.size:,} {self.noun} ({named})"

    # The tables

    def table(self, name: str, **own: Any) -> Table:
        key = name, *own.items()
        return self._kept(key, lambda: self.answers.table(self._request(name, **own)))

    def keyed(self, name: str) -> pl.DataFrame:
        table = self.table(name)
        refuse_clashes((key.name for key in self.keys), table.frame.columns, name)
        return table.with_keys(self.keys)

    def each(self, table: Table, wanted: pl.Expr) -> pl.DataFrame:
        """Each entry's last row that is `wanted`, or nulls."""
        found = table.frame.with_columns(entry=table.groups).filter(wanted)
        picks = np.full(self.size, found.height)
        picks[found["entry"].to_numpy()] = np.arange(found.height)
        return pl.concat([found, found.clear(1)])[picks]

    def slicer(self, table: Table, names: Sequence[str] = ()) -> Slicer:
        return Slicer(table, self.size, names, self.level, self.alpha)

    def means(self, compared: Compared) -> Table:
        """The table of `reported_means`."""
        needs = self._request("means", **compared.options).needs
        adjust = self.option("adjust") if self.option("adjust") in ("holm", "none") else "tukey"
        chosen = {"level": self.level, "alpha": self.alpha, "adjust": adjust, "errors": self.errors}
        function = partial(reported_means, **compared.options, **chosen)
        return self._kept(compared, lambda: self.answers.driver.computed(function, needs, "report"))

    @cached_property
    def errors(self) -> Errors:
        errors: Errors = self._request("coefficients").arguments["errors"]
        return errors

    @cached_property
    def summary(self) -> pl.DataFrame:
        """The summary with a `testable` column. Its status also covers the coefficients."""
        table, codes = self.table("coefficients"), {status.name: status.value for status in Status}
        frame = self.table("summary").frame
        worst = frame["fit_status"].replace_strict(codes, return_dtype=pl.Int64).to_numpy().copy()
        own = table.frame["fit_status"].replace_strict(codes, return_dtype=pl.Int64)
        np.minimum.at(worst, table.groups, own.to_numpy())
        return frame.with_columns(
            fit_status=pl.Series(list(codes)).gather(worst),
            testable=pl.col("sigma").is_not_null() & pl.col("r2").is_not_null(),
        )

    @cached_property
    def checks(self) -> pl.DataFrame | None:
        """The diagnostics, if the rows can be read and their leverages found."""
        if not (self.has_rows and all(fit.has_leverages for fit in self.answers.driver.fits())):
            return None
        frame, ordered = self.table("diagnostics").frame, bool(self.option("order_by"))
        more = [
            report_figures.extremes(fit, frame[self.of_response(at)], ordered=ordered)
            for at, fit in enumerate(self.answers.driver.fits())
        ]
        return frame.hstack(as_entries(more).frame)

    @cached_property
    def misfit(self) -> pl.DataFrame | None:
        """Each entry's test of lack of fit, which needs independent rows of one variance."""
        if not self.has_rows or self.model.formula.unit_terms or not self.errors.classical:
            return None
        rows = int(self.answers.states.per_response[0].tallies[:, USED].sum())
        if not self.model.effects or (self.model.products and rows > _SEARCHED):
            return None
        if self.model.products and not self.model.frequency:
            search = partial(self.answers.driver.computed, report_figures.replicates, Needs.ROWS)
            if not self._kept("replicates", lambda: search("report")).frame["found"].any():
                return None
        return report_figures.misfit(self.table("lack_of_fit").frame)

    @cached_property
    def constant_predictors(self) -> pl.DataFrame:
        function = report_figures.constant_predictors
        return self.answers.driver.computed(function, Needs.STATES, "report").frame

    @cached_property
    def survey(self) -> Survey | None:
        if not self.has_rows:
            return None
        return Survey(self.answers, self.plotted, self.alpha, self.axis, self.bending)

    @cached_property
    def importance(self) -> Table | None:
        """The terms' shares of R², or None if they have none or there are too many to average."""
        terms = len(self.model.effects)
        if self.model.formula.strata or not terms or self.size * 2**terms > _SUBSETS:
            return None
        try:
            return self.table("importance")
        except LimitError:
            return None

    # The design

    @cached_property
    def level_counts(self) -> Ints:
        """How many levels each design factor has in each group: (factors, groups)."""
        states = self.answers.states
        filled = np.max([cells.tallies[:, USED] for cells in states.per_response], axis=0) > 0
        return GroupLevels(states.layout, filled, len(self.model.design_factors)).counts

    def combinations(self, factors: Sequence[Variable]) -> np.ndarray:
        """How many combinations of these factors' levels each group could have."""
        places = [self.model.design_factors.index(variable) for variable in factors]
        return np.asarray(self.level_counts[places].astype(float).prod(axis=0))

    @cached_property
    def axis(self) -> str | None:
        """The model's one numeric column, if it has just one."""
        names, factors = self.model.product_columns, {v.columns[0] for v in self.model.factors}
        return names[0] if len(names) == 1 and names[0] not in factors else None

    @cached_property
    def picture(self) -> str:
        """What shows the fit best: `curves` along the axis, `levels`, or observed on `fitted`."""
        cells = self.combinations(self.model.design_factors).max(initial=0)
        if self.model.formula.unit_terms:
            return "fitted"
        if self.axis is not None and cells <= _CURVES:
            return "curves"
        if self.model.factors and not self.model.products and cells <= _LEVELS:
            return "levels"
        return "fitted"

    def _kept(self, key: object, compute: Callable[[], Table]) -> Table:
        if key not in self._tables:
            self._tables[key] = compute()
        return self._tables[key]

    def _request(self, name: str, **own: Any) -> Request:
        given = {option: self.option(option) for option in TABLES[name].options} | own
        if given.get("se", "hac") != "hac":  # then the order is for the checks alone
            del given["order_by"]
        return Request(name, self.model.formula, **given)
