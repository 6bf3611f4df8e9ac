"""The `Fit`: every group's state, and the tables that follow from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, cast, overload

import polars as pl

from polars_regstat import files, options
from polars_regstat.answers import Answers
from polars_regstat.errors import RegstatError
from polars_regstat.options import (
    Adjustment,
    Comparison,
    Contrasts,
    Interval,
    Level,
    Names,
    PlotKind,
    SsType,
    StdErrorKind,
    WindowSize,
    names,
)
from polars_regstat.report import notebook, output, text
from polars_regstat.report.contents import Contents
from polars_regstat.sources.base import Source
from polars_regstat.sources.derived import Derived, deriving
from polars_regstat.sources.dispatch import source_of
from polars_regstat.states import limits, merging, storage, windows
from polars_regstat.states.state import States
from polars_regstat.tables.catalogue import Request

if TYPE_CHECKING:
    import altair as alt


class Fit:
    """A linear model fitted in every group. Made by `rs.fit`, `rs.load` or `rs.from_state`.

    Tables are Polars DataFrames with the keys first, sorted by key. A group that cannot be fitted
    keeps its rows, with nulls and a `fit_status`. Methods that read the rows again take `data=`,
    for a fit that no longer has its source.

    Examples
    --------
    >>> df = pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]})
    >>> rs.fit(df, "y ~ x").coefficients()["estimate"].round(6).to_list()[1]
    1.1
    """

    def __init__(
        self, states: States, source: Source | None = None, derived: Derived | None = None
    ) -> None:
        self._derived = derived or {}
        self._states, self._source = limits.checked(states), source
        self._answers = Answers(states, source)

    def __reduce__(self) -> tuple[Callable[[bytes], Fit], tuple[bytes]]:
        """A pickle holds what a saved file holds: the states, and no source."""
        return _unpickled, (storage.encode(self._states),)

    def __copy__(self) -> Fit:
        return Fit(self._states, self._source, self._derived)

    def __deepcopy__(self, _memo: object) -> Fit:
        return self.__copy__()  # a fit never changes

    @property
    def formula(self) -> str:
        """The formula, with its terms expanded."""
        return str(self._states.model.formula)

    @property
    def by(self) -> list[str]:
        """The names of the keys."""
        return self._states.layout.by

    @property
    def n_groups(self) -> int:
        """How many groups there are, whether or not they could be fitted."""
        return self._states.layout.n_groups

    def summary(self, *, p_adjust: Adjustment | None = None) -> pl.DataFrame:
        """Sums of squares, R², the overall F test and information criteria, per group.

        `p_adjust` adds `p_adj`, adjusted across groups and responses.
        """
        return self._table("summary", p_adjust=p_adjust)

    def anova_table(self) -> pl.DataFrame:
        """The `Model`, `Error` and `Total` rows of each group."""
        return self._table("anova_table")

    def anova(
        self,
        *,
        ss_type: SsType = 2,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        p_adjust: Adjustment | None = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Each term's sum of squares, F test and effect sizes, then the `Error` row.

        Type I adjusts a term for those before it, Type II for all that do not contain it, and
        Type III for all others. Type III is null in a group with an empty cell or aliasing, and
        tests a main effect where the covariates that it interacts with are zero. With `se` or
        `cluster`, `f` and `p_value` are those of Wald tests.
        """
        return self._table(
            "anova",
            data,
            ss_type=ss_type,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
            p_adjust=p_adjust,
        )

    def coefficients(
        self,
        *,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        p_adjust: Adjustment | None = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Estimates, standard errors, tests and intervals. An aliased column's are null.

        `se="hc0"` to `"hc3"` allow for unequal variances, and `cluster` names one or two columns
        within whose values errors may be related (CR1). `se="hac"` allows for errors related over
        `lags` rows along `order_by` (Newey-West). All read the rows again.
        """
        return self._table(
            "coefficients",
            data,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
            p_adjust=p_adjust,
        )

    def vcov(
        self,
        *,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """The coefficients' covariance matrix, with a row for each ordered pair of them."""
        return self._table("vcov", data, se=se, cluster=cluster, lags=lags, order_by=order_by)

    def variance_components(self) -> pl.DataFrame:
        """The variance that each stratum of `Error()` adds, by expected mean squares."""
        return self._table("variance_components")

    def marginal(self) -> pl.DataFrame:
        """Each main effect fitted alone on the model's rows, beside its Type II sum of squares."""
        return self._table("marginal")

    def importance(self) -> pl.DataFrame:
        """Each term's share of R², averaged over the orders that keep margins first (LMG)."""
        return self._table("importance")

    def compare(self, reduced: str) -> pl.DataFrame:
        """The F test of the model against some of its own terms, such as 'x + a', on its rows."""
        return self._table("compare", reduced=reduced)

    def test(
        self,
        hypothesis: str | Sequence[str],
        *,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Wald tests such as 'log(price) = -1'. `;` joins restrictions, and a list gives rows.

        `estimate` is the restriction's sum of coefficients, with its numbers moved to the right.
        """
        return self._table(
            "test",
            data,
            hypothesis=hypothesis,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
        )

    def lack_of_fit(self, *, data: Any = None) -> pl.DataFrame:
        """The model's misfit, tested against the spread of rows that have the same predictors."""
        return self._table("lack_of_fit", data)

    def homogeneity(self, across: str) -> pl.DataFrame:
        """Whether the groups along one key share their intercepts, their slopes, or all (Chow)."""
        return self._table("homogeneity", across=across)

    def cross_validate(self, across: str) -> pl.DataFrame:
        """Each group along one key, predicted from a fit to the others. No rows are read."""
        return self._table("cross_validate", across=across)

    def oneway(self, *, data: Any = None) -> pl.DataFrame:
        """The classic and Welch tests of equal means; Bartlett's and Levene's of equal variances.

        The model must be of factors alone; each combination of levels is one treatment.
        """
        return self._table("oneway", data)

    def means(
        self,
        factor: str | Sequence[str],
        *,
        within: Names = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Adjusted means of a factor's levels, with intervals and compact letters.

        Other factors are averaged with equal weights and covariates held at their means. A mean
        that needs an empty cell is null. `within` repeats this for each level of another factor.
        """
        return self._table(
            "means",
            data,
            factor=factor,
            within=within,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
        )

    def pairwise(
        self,
        factor: str | Sequence[str],
        *,
        control: Level | None = None,
        adjust: Comparison | None = None,
        within: Names = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Tukey's comparisons of a factor's adjusted means, or Dunnett's with a `control`.

        `adjust` may also be `holm` or `none`. For unequal spread, use `se="hc3"`.
        """
        return self._table(
            "pairwise",
            data,
            factor=factor,
            control=control,
            adjust=adjust,
            within=within,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
        )

    def contrast(
        self,
        factor: str | Sequence[str],
        weights: Contrasts,
        *,
        within: Names = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Weighted sums of adjusted means, as `{name: {level: weight}}`; or trends, with 'poly'."""
        return self._table(
            "contrast",
            data,
            factor=factor,
            contrasts=weights,
            within=within,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
        )

    @overload
    def augment(self, *, data: Any = ..., lazy: Literal[False] = ...) -> pl.DataFrame: ...
    @overload
    def augment(self, *, data: Any = ..., lazy: Literal[True]) -> pl.LazyFrame: ...
    def augment(self, *, data: Any = None, lazy: bool = False) -> pl.DataFrame | pl.LazyFrame:
        """The input rows, in order, with fitted values, residuals and influence.

        A row that misses an input is kept, with nulls. With `lazy`, the result streams.
        """
        return self._reading(data).beside(self._request("augment"), lazy=lazy)

    @overload
    def predict(
        self,
        new: Any,
        *,
        interval: Interval | None = ...,
        level: float = ...,
        lazy: Literal[False] = ...,
    ) -> pl.DataFrame: ...
    @overload
    def predict(
        self, new: Any, *, interval: Interval | None = ..., level: float = ..., lazy: Literal[True]
    ) -> pl.LazyFrame: ...
    def predict(
        self, new: Any, *, interval: Interval | None = None, level: float = 0.95, lazy: bool = False
    ) -> pl.DataFrame | pl.LazyFrame:
        """`new` with `fitted` and, given an `interval`, `low` and `high`. Rows match on the keys.

        An unseen group or level, or a point that the group's fit cannot estimate, gives null.
        With `lazy`, the result streams.
        """
        request = self._request("predict", interval=interval, level=level)
        return self._answers.reading(deriving(source_of(new), self._derived, new_rows=True)).beside(
            request, lazy=lazy
        )

    def diagnostics(
        self, *, order_by: Names = None, alpha: float = 0.05, data: Any = None
    ) -> pl.DataFrame:
        """Checks of linearity, normality, independence, equal variance and influence.

        `flags` lists those that fail by enough to matter; at most about `alpha` of sound groups
        get any. Independence is tested along `order_by`, and flagged only if that is given.
        """
        return self._table("diagnostics", data, order_by=order_by, alpha=alpha)

    def rollup(self, by: Names) -> Fit:
        """The same model in coarser groups, without reading rows. `[]` pools everything."""
        keys = names(by, "by")
        for name in keys:
            self._states.layout.key(name)  # raises for an unknown one
        for name in set(self.by).difference(keys):
            self._states.model.require_disjoint(name, "a roll-up")
        return Fit(merging.merge([self._states], keys), self._source, self._derived)

    def rolling(self, key: str, *, window_size: WindowSize = None) -> Fit:
        """The fit to each group's trailing window along one key, without reading rows.

        `window_size` counts the values of `key` that the other keys' group has, or is a duration,
        or None to expand. The first windows are shorter.

        Examples
        --------
        >>> df = pl.DataFrame({"day": [1, 1, 2, 2, 3, 3], "x": range(6), "y": [1, 3, 2, 5, 4, 8]})
        >>> rs.fit(df, "y ~ x", by="day").rolling("day", window_size=2).summary()["n"].to_list()
        [2, 4, 4]
        """
        options.check(window_size=window_size)
        return Fit(windows.of_states(self._states, key, window_size), None, self._derived)

    def merge(self, other: Fit) -> Fit:
        """The fit to both fits' rows together, without reading any. The models must be the same."""
        if not isinstance(other, Fit):
            raise RegstatError(f"`other` must be a Fit, got {type(other).__name__}; fit it first")
        return Fit(
            merging.merge([self._states, other._states], self.by),
            None,
            {**other._derived, **self._derived},
        )

    def save(self, path: files.PathLike) -> None:
        """Write the states to one Parquet file, for `rs.load`. A failure leaves no trace.

        It replaces an earlier saved fit, and no other file.
        """
        storage.save(self._states, path)

    def plot(
        self,
        kind: PlotKind = "fit",
        *,
        factor: Names = None,
        max_groups: int = 12,
        data: Any = None,
    ) -> alt.Chart | alt.FacetChart:
        """An Altair chart: `fit`, `residuals`, `qq`, `r2`, `coefficients`, `means` or `sums`.

        Past `max_groups`, the groups most in need of a look are shown. Large groups are sampled.
        """
        options.check(kind=kind, max_groups=max_groups)
        answers = self._reading(data)
        if kind in ("fit", "residuals", "qq"):
            answers.require_source(f"plot({kind!r})")
        chart = output.plot(Contents(answers, {"factor": factor}), kind, max_groups)
        return cast("alt.Chart", chart)

    def report(
        self,
        path: files.PathLike,
        *,
        ss_type: SsType = 2,
        factor: Names = None,
        within: Names = None,
        level: float = 0.95,
        alpha: float = 0.05,
        p_adjust: Adjustment | None = None,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        max_plots: int | None = None,
        title: str | None = None,
        data: Any = None,
    ) -> None:
        """Write what was found in every group and across them, as `.html`, `.xlsx` or `.md`.

        The options are those of the tables. A fit that has no rows to read leaves out the
        assumption checks and the plots of rows, and says so.
        """
        given = _picked(locals(), (*options.OF_REPORTS, "max_plots"))
        output.write(Contents(self._reading(data), given), path, title)

    def to_text(
        self,
        *,
        ss_type: SsType = 2,
        factor: Names = None,
        within: Names = None,
        level: float = 0.95,
        alpha: float = 0.05,
        p_adjust: Adjustment | None = None,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        max_groups: int = 12,
        data: Any = None,
    ) -> str:
        """The report, aligned for a terminal. Past `max_groups`, each group gets one line."""
        given = _picked(locals(), (*options.OF_REPORTS, "max_groups"))
        return text.in_full(self._reading(data), given, must_read=data is not None)

    def __repr__(self) -> str:
        return text.in_brief(Contents(self._answers, {}, reads=False))

    def _repr_html_(self) -> str:
        return notebook.html(Contents(self._answers, {}, reads=False))

    def _reading(self, data: Any) -> Answers:
        return self._answers.reading(
            None if data is None else deriving(source_of(data), self._derived)
        )

    def _table(self, name: str, data: Any = None, /, **given: Any) -> pl.DataFrame:
        return self._reading(data).frame(self._request(name, **given))

    def _request(self, name: str, /, **given: Any) -> Request:
        return Request(name, self._states.model.formula, **given)


def _picked(arguments: dict[str, Any], wanted: Sequence[str]) -> dict[str, Any]:
    return {name: arguments[name] for name in wanted}


def _unpickled(content: bytes) -> Fit:
    """Pickles name this function, so it keeps its name and its module."""
    return Fit(storage.decode(content, "the pickled fit"))
