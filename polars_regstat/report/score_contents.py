"""The tables behind a report of scores."""

from functools import cached_property

import numpy as np
import polars as pl

from polars_regstat import options
from polars_regstat.answers import Answers
from polars_regstat.checks import score_figures
from polars_regstat.errors import SourceError
from polars_regstat.kernels.arrays import Bools, Floats
from polars_regstat.report import numbers
from polars_regstat.requests import Request
from polars_regstat.sources.base import Source
from polars_regstat.states import merging
from polars_regstat.states.state import States, take_groups

_MOST_PAIRED = 8  # models up to which each pair takes a pass over the rows


class ScoreContents:
    """The report's groups are those of all keys but the time and the cluster."""

    def __init__(
        self, answers: Answers, level: float, alpha: float, cluster: str | None, along: str | None
    ) -> None:
        options.check(level=level, alpha=alpha)
        self.answers, self.level, self.alpha, self.cluster = answers, level, alpha, cluster
        self.model, self.models, layout = answers.model, answers.responses, answers.states.layout
        dated = (key.name for key in layout.keys if key.dtype in (pl.Date, pl.Datetime))
        self.along = along or next(iter([*self.model.rolled, *dated]), None)
        for name in filter(None, (cluster, self.along)):
            layout.key(name)  # raises for an unknown one
        self.by = [name for name in layout.by if name not in (cluster, self.along)]
        self.is_rolled = self.along in self.model.rolled
        self._clustered = [*self.by, *filter(None, [cluster])]
        self.states = self._merged(self.by)

    def _merged(self, by: list[str]) -> States:
        """Windows overlap, so where the time is rolled only the last ones are taken."""
        states = self.answers.states
        if self.along is not None and self.is_rolled and self.along not in by:
            times = states.layout.key(self.along)
            states = take_groups(states, (times == times.max()).arg_true().to_numpy().astype(int))
        for name in set(states.layout.by) - {*by, self.along}:
            self.model.require_disjoint(name, "a report")
        return merging.merge([states], by)

    def _scores(self, states: States, level: float) -> pl.DataFrame:
        request = Request("score", states.model.formula, level=level, cluster=self.cluster)
        return Answers(states, None).frame(request)

    @cached_property
    def table(self) -> pl.DataFrame:
        """The keys and scores of each group and model."""
        return self._scores(self._merged(self._clustered), self.level)

    def by_model(self, name: str, table: pl.DataFrame | None = None) -> Floats:
        """(groups, models): one column of the table."""
        column = (self.table if table is None else table)[name]
        return column.to_numpy().astype(float).reshape(-1, len(self.models))

    @cached_property
    def names(self) -> list[str]:
        """Each group's name."""
        columns = [numbers.keys(key) for key in self.states.layout.keys]
        return [", ".join(row) for row in zip(*columns, strict=True)] or ["all rows"]

    @cached_property
    def course(self) -> pl.DataFrame | None:
        """The scores of all groups together, at each time."""
        if self.along is None or set(self.model.rolled) - {self.along}:
            return None
        return Answers(self._merged([self.along]), None).frame(Request("score", None))

    @cached_property
    def bias(self) -> tuple[Floats, Floats]:
        return score_figures.bias(self.states)

    @cached_property
    def is_paired(self) -> bool:
        """Whether models are compared row by row, which takes the rows."""
        source = self.answers.source
        return source is not None and source.repeatable and 1 < len(self.models) <= _MOST_PAIRED

    @cached_property
    def clearly_best(self) -> Bools:
        """(groups, models): whether the model clearly beats every other that has a score."""
        count = len(self.models)
        if self.is_paired:
            beats = self._paired(self.answers.require_source("report"))
        else:
            table = self._scores(self._merged(self._clustered), 1 - self.alpha)
            exact = self.by_model("ss_resid") == 0
            low, high = (np.where(exact, 1, self.by_model(n, table)) for n in ("r2_low", "r2_high"))
            beats = low[:, :, None] > high[:, None]
        no_rival = np.eye(count, dtype=bool) | np.isnan(self.by_model("ss_resid"))[:, None]
        return np.asarray((beats | no_rival).all(axis=2) & beats.any(axis=2))

    def _paired(self, source: Source) -> Bools:
        """(groups, models, models): whether one has clearly smaller errors than the other."""
        again = self._scores(source.reduce(self.model, self._clustered, False), self.level)
        same = again.shape == self.table.shape and np.allclose(
            self.by_model("ss_resid", again), self.by_model("ss_resid"), 1e-9, 0, equal_nan=True
        )
        if not same:
            raise SourceError("the rows are not those that were scored; score them again")
        beats = np.zeros((len(self.by_model("n")), len(self.models), len(self.models)), dtype=bool)
        for (first, second), model in score_figures.rivalries(self.model).items():
            table = self._scores(source.reduce(model, self._clustered, False), self.level)
            p, ours, theirs = (table[n].to_numpy() for n in ("p_value", "ss_resid", "ss_total"))
            clear = (p < self.alpha) | ((ours == 0) != (theirs == 0))
            beats[:, second, first] = clear & (ours < theirs)
            beats[:, first, second] = clear & (ours > theirs)
        return beats
