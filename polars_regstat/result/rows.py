"""A fit's results for each row, and the checks that read them."""

from typing import Any, Literal, cast, overload

import polars as pl

from polars_regstat.answers import Answers
from polars_regstat.options import Interval, Names
from polars_regstat.result.base import Methods
from polars_regstat.sources.derived import deriving
from polars_regstat.sources.dispatch import source_of


class PerRow(Methods):
    @overload
    def augment(self, *, data: Any = ..., lazy: Literal[False] = ...) -> pl.DataFrame: ...
    @overload
    def augment(self, *, data: Any = ..., lazy: Literal[True]) -> pl.LazyFrame: ...
    def augment(self, *, data: Any = None, lazy: bool = False) -> pl.DataFrame | pl.LazyFrame:
        """The input rows, in order, with fitted values, residuals and influence.

        A row that misses an input is kept, with nulls. With `lazy`, the result streams.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.augment()["resid"].round(2).to_list()
        [-0.1, 0.8, -1.3, 0.6]
        """
        return self._reading(data).beside(self._request("augment"), lazy=lazy)

    @overload
    def predict(
        self,
        new: Any,
        *,
        interval: Interval | None = ...,
        level: float = ...,
        name: str = ...,
        lazy: Literal[False] = ...,
    ) -> pl.DataFrame: ...
    @overload
    def predict(
        self,
        new: Any,
        *,
        interval: Interval | None = ...,
        level: float = ...,
        name: str = ...,
        lazy: Literal[True],
    ) -> pl.LazyFrame: ...
    def predict(
        self,
        new: Any,
        *,
        interval: Interval | None = None,
        level: float = 0.95,
        name: str = "fitted",
        lazy: bool = False,
    ) -> pl.DataFrame | pl.LazyFrame:
        """`new` with `fitted` and, given an `interval`, `low` and `high`. Rows match on the keys.

        An unseen group or level, or a point that the group's fit cannot estimate, gives null.
        `name` renames `fitted`. With `lazy`, the result streams.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.predict(pl.DataFrame({"x": [10]}))["fitted"].round(2).to_list()
        [11.0]
        """
        request = self._request("predict", interval=interval, level=level, name=name)
        return self._of_new(new).beside(request, lazy=lazy)

    def inverse(self, new: Any, *, level: float = 0.95) -> pl.DataFrame:
        """`new` with the x at which a straight line has each row's response, and its interval.

        Weights such as '1/x^2' are evaluated at the estimate. A flat line gives null.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.inverse(pl.DataFrame({"y": [3.3]}))["estimate"].round(2).to_list()
        [3.0]
        """
        request = self._request("inverse", level=level)
        return cast(pl.DataFrame, self._of_new(new).beside(request, lazy=False))

    def _of_new(self, new: Any) -> Answers:
        return self._answers.reading(deriving(source_of(new), self._derived, new_rows=True))

    def diagnostics(
        self, *, order_by: Names = None, alpha: float = 0.05, data: Any = None
    ) -> pl.DataFrame:
        """Checks of linearity, normality, independence, equal variance and influence.

        `flags` lists the checks that fail by enough to matter. A group that meets the assumptions
        gets a flag with a chance of at most about `alpha`. Independence is tested along `order_by`,
        and flagged only if that is given.

        Examples
        --------
        >>> df = pl.DataFrame({"x": range(9), "y": [x * x for x in range(9)]})
        >>> rs.fit(df, "y ~ x").diagnostics()["flags"].to_list()
        [['nonlinear']]
        """
        return self._table("diagnostics", data, order_by=order_by, alpha=alpha)
