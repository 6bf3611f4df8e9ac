"""What all of a fit's methods share: its states, and the way to its tables."""

from typing import Any

import polars as pl

from polars_regstat.answers import Answers
from polars_regstat.kernels.threads import refuse_if_forked
from polars_regstat.requests import Request
from polars_regstat.sources.base import Source
from polars_regstat.sources.derived import Derived, deriving
from polars_regstat.sources.dispatch import source_of
from polars_regstat.states import limits
from polars_regstat.states.state import States


class Methods:
    def __init__(
        self, states: States, source: Source | None = None, derived: Derived | None = None
    ) -> None:
        self._derived = derived or {}
        self._source = source
        self._own_answers = Answers(limits.checked(states), source)

    @property
    def _answers(self) -> Answers:
        refuse_if_forked()
        return self._own_answers

    @property
    def _states(self) -> States:
        return self._answers.states

    def _reading(self, data: Any) -> Answers:
        return self._answers.reading(
            None if data is None else deriving(source_of(data), self._derived)
        )

    def _table(self, name: str, data: Any = None, /, **given: Any) -> pl.DataFrame:
        return self._reading(data).frame(self._request(name, **given))

    def _request(self, name: str, /, **given: Any) -> Request:
        return Request(name, self._states.model.formula, **given)
