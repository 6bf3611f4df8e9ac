"""What a report shows of a fit, and the tables behind it. Each group and response is an entry."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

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
from polars_regstat.linear.families import find_factors
from polars_regstat.model.variables import Variable
from polars_regstat.options import OPTIONS, Errors
from polars_regstat.report.survey import Survey
from polars_regstat.requests import Request
from polars_regstat.states.state import States, take_groups
from polars_regstat.status import Status
from polars_regstat.tabulating import Table

POINTS = 400  # of one fit's rows in a plot; a larger group is sampled
MAX_COMPARED = 4  # factors whose means are shown, unless one is named
_ALL_POINTS, _FEWEST_POINTS = 250_000, 20  # many groups share the first: about 6 MB of a page
_ALL_PAIRS = 2_000_000  # behind one factor's letters: a few seconds' work
_SUBSETS = 5_000_000  # fits behind the shares of R², likewise
_CURVES = 10  # combinations of levels that can each have a colour
_LEVELS = 24  # or a line of their own in a plot
_BLOCKS = re.compile(r"(block|blk|rep|replicate|replication)s?[ _.]?(id|no)?", re.IGNORECASE)


class Compared(NamedTuple):
    """A factor whose means are shown, or several in combination."""

    variables: tuple[Variable, ...]

    @property
    def label(self) -> str:
        return ":".join(variable.columns[0] for variable in self.variables)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.text for variable in self.variables)


def is_blocks(variable: Variable) -> bool:
    """Whether its name says that it is there to take out noise."""
    return bool(_BLOCKS.fullmatch(variable.columns[0]))


class Contents:
    def __init__(
        self,
        answers: Answers,
        given: Mapping[str, Any],
        *,
        reads: bool = True,
        plotted: Sequence[int] = (),
        tables: dict[object, Table] | None = None,
    ) -> None:
        """Each of the `given` options reaches every table that takes it.

        The survey keeps rows of the `plotted` entries. `tables` are those already computed.
        """
        self.answers, self._given = answers, dict(given)
        self._tables = {} if tables is None else tables
        self.model, self.responses, self.keys = answers.model, answers.responses, answers.keys()
        self.by, self.n_groups = answers.states.layout.by, answers.states.layout.n_groups
        self.size = self.n_groups * len(self.responses)
        self.has_rows = reads and answers.source is not None and answers.source.repeatable
        self.alpha, self.level = self.option("alpha"), self.option("level")
        self.p = "p_value" if self.option("p_adjust") is None else "p_adj"  # what decides
        self.plotted: Ints = np.zeros(self.size, dtype=np.int64)  # how many rows of each entry
        share = _ALL_POINTS // max(len(plotted), 1)
        self.plotted[list(plotted)] = min(max(share, _FEWEST_POINTS), POINTS)
        for name, value in given.items():
            if value is not OPTIONS[name].default and not OPTIONS[name].columns:
                options.check(**{name: value})
        self._request("coefficients")  # refuses errors that do not go together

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

    def levels(self, entry: int) -> tuple[GroupLevels, int]:
        """The levels that the entry's response has, and the entry's group."""
        group, response = divmod(entry, len(self.responses))
        return self.answers.states.split()[response].levels, group

    def table(self, name: str, **own: Any) -> Table:
        if (key := (name, *own.items())) not in self._tables:
            self._tables[key] = self.answers.table(self._request(name, **own))
        return self._tables[key]

    def keyed(self, name: str) -> pl.DataFrame:
        table = self.table(name)
        refuse_clashes((key.name for key in self.keys), table.frame.columns, name)
        return table.with_keys(self.keys)

    def response(self, entry: int) -> str:
        return self.responses[entry % len(self.responses)]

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
        frame, fits = self.table("diagnostics").frame, self.answers.driver.fits()
        more = [report_figures.extremes(f, frame[at :: len(fits)]) for at, f in enumerate(fits)]
        return frame.hstack(as_entries(more).frame)

    @cached_property
    def flags(self) -> pl.Series:
        if self.checks is None:
            return pl.repeat(None, self.size, dtype=pl.List(pl.String), eager=True).alias("flags")
        return self.checks["flags"]

    @cached_property
    def survey(self) -> Survey | None:
        if not self.has_rows:
            return None
        return Survey(self.answers, self.plotted, self.alpha, self.axis)

    def with_plots(self, entries: Sequence[int]) -> Contents:
        """The same contents, with rows of these entries to plot."""
        return Contents(
            self.answers, self._given, reads=self.has_rows, plotted=entries, tables=self._tables
        )

    def neediest(self, most: int) -> list[int]:
        """Entries that have a fit: most flags first, then odd statuses, then the lowest R²."""
        ranked = (
            self.summary.with_columns(self.flags)
            .with_row_index("entry")
            .filter(pl.col("ss_model").is_not_null())
            .sort(
                -pl.col("flags").list.len().cast(int).fill_null(0),
                pl.col("fit_status") == "ok",
                "r2",
                maintain_order=True,
                nulls_last=True,
            )
        )
        return ranked["entry"].head(most).to_list()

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

    @cached_property
    def compared(self) -> list[Compared]:
        """The named factor or, if none is, the first few that are not blocks."""
        factors, named = self.model.design_factors, self.option("factor")
        within = find_factors(self.model, self.option("within"), "within")
        if named is not None:
            return [
                Compared(tuple(factors[at] for at in find_factors(self.model, named, "factor")))
            ]
        if self.model.formula.absorbed:
            return []
        others = [v for at, v in enumerate(factors) if at not in within]
        chosen = [v for v in others if not is_blocks(v)] or others
        few = [v for v in chosen if self._pairs(v) * len(self.responses) <= _ALL_PAIRS]
        return [Compared((variable,)) for variable in few[:MAX_COMPARED]]

    def means(self, compared: Compared) -> Table:
        return self.table("means", factor=compared.names)

    def pairs(self, compared: Compared, most: int) -> Table | None:
        """The pairwise comparisons, or None if some group has over `most` levels."""
        places = [self.model.design_factors.index(variable) for variable in compared.variables]
        if (self.level_counts[places].astype(float).prod(axis=0) > most).any():
            return None
        return self.table("pairwise", factor=compared.names)

    def precision(self, compared: Compared) -> pl.DataFrame:
        chosen = {"factor": compared.names, "within": self.option("within"), "level": self.level}
        function = partial(report_figures.trial_precision, **chosen, errors=self.errors)
        needs = Needs.BASIS if self.errors.classical else Needs.ROWS
        return self.answers.driver.computed(function, needs, "report").frame

    @cached_property
    def level_counts(self) -> Ints:
        """How many levels each design factor has in each group: (factors, groups)."""
        states = self.answers.states
        filled = np.max([cells.tallies[:, USED] for cells in states.per_response], axis=0) > 0
        return GroupLevels(states.layout, filled, len(self.model.design_factors)).counts

    @cached_property
    def axis(self) -> str | None:
        """The model's one numeric column, if it has just one."""
        names, factors = self.model.product_columns, {v.columns[0] for v in self.model.factors}
        return names[0] if len(names) == 1 and names[0] not in factors else None

    @cached_property
    def picture(self) -> str:
        """What shows the fit best: `curves` along the axis, `levels`, or observed on `fitted`."""
        cells = self.level_counts.astype(float).prod(axis=0).max(initial=0)
        if self.model.formula.unit_terms:
            return "fitted"
        if self.axis is not None and cells <= _CURVES:
            return "curves"
        if self.model.factors and not self.model.products and cells <= _LEVELS:
            return "levels"
        return "fitted"

    def _pairs(self, variable: Variable) -> int:
        counts = self.level_counts[self.model.design_factors.index(variable)]
        return int((counts * (counts - 1) // 2).sum())

    def _request(self, name: str, **own: Any) -> Request:
        given = {option: self.option(option) for option in TABLES[name].options} | own
        if given.get("se", "hac") != "hac":  # then the order is for the checks alone
            del given["order_by"]
        return Request(name, self.model.formula, **given)
