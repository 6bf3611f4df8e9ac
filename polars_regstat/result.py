"""The `Fit`: every group's state, and the tables that follow from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import polars as pl

from polars_regstat import files, options
from polars_regstat.columns import SCHEMAS
from polars_regstat.errors import ColumnError, RegstatError, SourceError, refuse_clashes, suggest
from polars_regstat.options import (
    Adjustment,
    Interval,
    Names,
    PlotKind,
    SsType,
    StdErrorKind,
    names,
)
from polars_regstat.report import output, text
from polars_regstat.report.contents import Contents
from polars_regstat.sources import dispatch
from polars_regstat.sources.base import Source
from polars_regstat.sources.second_pass import read_again
from polars_regstat.states import limits, merging, storage
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.tables import anova, diagnostics, oneway, residuals
from polars_regstat.tables.adjust import with_adjusted
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.coefficients import coefficients
from polars_regstat.tables.marginal import marginal
from polars_regstat.tables.means import Comparison, find_factor
from polars_regstat.tables.prediction import predict
from polars_regstat.tables.robust import robust_coefficients
from polars_regstat.tables.summary import summary
from polars_regstat.tables.table import Table, by_response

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

    def __init__(self, states: States, source: Source | None = None) -> None:
        self._states, self._source = limits.checked(states), source

    def __reduce__(self) -> tuple[Callable[[bytes], Fit], tuple[bytes]]:
        """A pickle holds what a saved file holds: the states, and no source."""
        return _unpickled, (storage.encode(self._states),)

    def __copy__(self) -> Fit:
        return Fit(self._states, self._source)

    def __deepcopy__(self, _memo: object) -> Fit:
        return self.__copy__()  # a fit never changes

    @property
    def formula(self) -> str:
        """The formula, with its terms expanded."""
        return str(self._states.model.formula)

    @property
    def by(self) -> list[str]:
        """The names of the keys."""
        return [key.name for key in self._states.layout.keys]

    @property
    def n_groups(self) -> int:
        """How many groups there are, whether or not they could be fitted."""
        return self._states.layout.n_groups

    def summary(self, *, p_adjust: Adjustment | None = None) -> pl.DataFrame:
        """Sums of squares, R², the overall F test and information criteria, per group.

        `p_adjust` adds `p_adj`, adjusted across groups and responses.
        """
        return self._tested("summary", map(summary, self._solved), p_adjust)

    def anova_table(self) -> pl.DataFrame:
        """The `Model`, `Error` and `Total` rows of each group."""
        return self._keyed("anova_table", map(anova.model_table, self._solved))

    def anova(self, *, ss_type: SsType = 2, p_adjust: Adjustment | None = None) -> pl.DataFrame:
        """Each term's sum of squares, F test and effect sizes, then the `Error` row.

        Type I adjusts a term for those before it, Type II for all that do not contain it, and
        Type III for all others. Type III is null in a group with an empty cell or aliasing, and
        tests a main effect where the covariates that it interacts with are zero.
        """
        options.check(ss_type=ss_type)
        return self._tested("anova", (anova.anova(a, ss_type) for a in self._solved), p_adjust)

    def coefficients(
        self,
        *,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: str | None = None,
        p_adjust: Adjustment | None = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Estimates, standard errors, tests and intervals. An aliased column's are null.

        `se="hc0"` to `"hc3"` allow for unequal variances, and `cluster` names a column within
        whose values errors may be related (CR1). Both read the rows again.
        """
        options.check(level=level)
        options.check_errors(se, cluster)

        def tables() -> Iterable[Table]:
            if se == "classical" and cluster is None:
                yield from (coefficients(fit, level) for fit in self._solved)
                return
            rows, frame = self._rows("coefficients", data, names(cluster, "cluster"))
            clusters = None if cluster is None else frame.get_column(cluster)
            yield from (robust_coefficients(part, level, se, clusters) for part in rows.split())

        return self._tested("coefficients", tables(), p_adjust)

    def marginal(self) -> pl.DataFrame:
        """Each main effect fitted alone on the model's rows, beside its Type II sum of squares."""
        return self._keyed("marginal", map(marginal, self._solved))

    def oneway(self, *, data: Any = None) -> pl.DataFrame:
        """The classic and Welch tests of equal means; Bartlett's and Levene's of equal variances.

        The model must be of factors alone; each combination of levels is one treatment.
        """
        oneway.require_factors_only(self._states.model)
        return self._from_rows("oneway", data, [], lambda rows, _: oneway.oneway(rows))

    def means(self, factor: str, *, within: str | None = None, level: float = 0.95) -> pl.DataFrame:
        """Adjusted means of a factor's levels, with intervals and compact letters.

        Other factors are averaged with equal weights and covariates held at their means. A mean
        that needs an empty cell is null. `within` repeats this for each level of another factor.
        """
        return self._compared("means", Comparison.means, factor, within, level)

    def pairwise(
        self, factor: str, *, within: str | None = None, level: float = 0.95
    ) -> pl.DataFrame:
        """Tukey's comparisons of a factor's adjusted means, on the fitted model's error."""
        return self._compared("pairwise", Comparison.pairwise, factor, within, level)

    def augment(self, *, data: Any = None) -> pl.DataFrame:
        """The input rows, in order, with fitted values, residuals and influence.

        A row that misses an input is kept, with nulls.
        """
        carried = self._source_for("augment", data).names
        self._refuse_clashes(carried, "augment", SCHEMAS["augment"])
        rows, frame = self._rows("augment", data, carried)
        return self._beside(frame, [residuals.augment(residuals.RowFit(r)) for r in rows.split()])

    def predict(
        self, new: Any, *, interval: Interval | None = None, level: float = 0.95
    ) -> pl.DataFrame:
        """`new` with `fitted` and, given an `interval`, `low` and `high`. Rows match on the keys.

        An unseen group or level, or a point that the group's fit cannot estimate, gives null.
        """
        options.check(interval=interval, level=level)
        source = dispatch.source_of(new)
        self._refuse_clashes(
            source.names, "predict", SCHEMAS["predict"] if interval else ["fitted"]
        )
        frame = source.read(source.names)
        return self._beside(frame, [predict(a, frame, interval, level) for a in self._with_bases])

    def diagnostics(
        self, *, order_by: Names = None, alpha: float = 0.05, data: Any = None
    ) -> pl.DataFrame:
        """Checks of linearity, normality, independence, equal variance and influence.

        `flags` lists those that fail; about `alpha` of sound groups, at most, get any flag.
        Independence is tested along `order_by`, and flagged only if that is given.
        """
        options.check(alpha=alpha)
        order = names(order_by, "order_by")

        def check(rows: Rows, frame: pl.DataFrame) -> Table:
            return diagnostics.diagnostics(rows, [frame[name] for name in order], alpha)

        return self._from_rows("diagnostics", data, order, check)

    def rollup(self, by: Names) -> Fit:
        """The same model in coarser groups, without reading rows. `[]` pools everything."""
        keys = names(by, "by")
        for name in keys:
            if name not in self.by:
                raise ColumnError(f"{name!r} is not a key of this fit; {suggest(name, self.by)}")
        return Fit(merging.merge([self._states], keys), self._source)

    def merge(self, other: Fit) -> Fit:
        """The fit to both fits' rows together, without reading any. The models must be the same."""
        if not isinstance(other, Fit):
            raise RegstatError(f"`other` must be a Fit, got {type(other).__name__}; fit it first")
        return Fit(merging.merge([self._states, other._states], self.by))

    def save(self, path: files.PathLike) -> None:
        """Write the states to one Parquet file, for `rs.load`. A failure leaves no trace.

        It replaces an earlier saved fit, and no other file.
        """
        storage.save(self._states, path)

    def plot(
        self, kind: PlotKind = "fit", *, max_groups: int = 12, data: Any = None
    ) -> alt.Chart | alt.FacetChart:
        """An Altair chart, faceted by group: `fit`, `residuals`, `qq`, `r2` or `coefficients`.

        Past `max_groups`, the groups most in need of a look are shown. Large groups are sampled.
        """
        options.check(kind=kind, max_groups=max_groups)
        if kind in ("fit", "residuals", "qq"):
            self._source_for(f"plot({kind!r})", data)
        return cast("alt.Chart", output.plot(self._contents(data), kind, max_groups))

    def report(
        self,
        path: files.PathLike,
        *,
        ss_type: SsType = 2,
        order_by: Names = None,
        max_plots: int = 24,
        title: str | None = None,
        data: Any = None,
    ) -> None:
        """Write a report on every group, as `.html`, `.xlsx` or `.md`.

        A fit that has no rows to read leaves out the assumption checks and plots, and says so.
        """
        options.check(ss_type=ss_type, max_plots=max_plots)
        contents = self._contents(data, ss_type, names(order_by, "order_by"))
        output.write(contents, path, title, max_plots)

    def to_text(self, *, ss_type: SsType = 2, max_groups: int = 12) -> str:
        """The ANOVA tables and coefficients, aligned for a terminal.

        Past `max_groups`, one line per group takes their place.
        """
        options.check(ss_type=ss_type, max_groups=max_groups)
        return text.in_full(self._contents(None, ss_type), max_groups)

    def __repr__(self) -> str:
        return text.in_brief(self._contents(None))

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"

    def _contents(self, data: Any, ss_type: int = 2, order_by: Sequence[str] = ()) -> Contents:
        source = self._source if data is None else dispatch.source_of(data)
        return Contents(self._states, self._solved, source, ss_type, order_by)

    @cached_property
    def _solved(self) -> list[Analysis]:
        return [Analysis(states) for states in self._states.split()]

    @cached_property
    def _with_bases(self) -> list[Analysis]:
        return [Analysis(states, basis=True) for states in self._states.split()]

    @property
    def _responses(self) -> list[str]:
        return [response.label for response in self._states.model.formula.responses]

    def _refuse_clashes(self, carried: Iterable[str], table: str, own: Iterable[str]) -> None:
        refuse_clashes(carried, [*own, *["response"] * (len(self._responses) > 1)], table)

    def _keyed(self, name: str, tables: Iterable[Table], *more: str) -> pl.DataFrame:
        """Put the keys before the tables, which are made only once the names are known to fit."""
        self._refuse_clashes(self.by, name, [*SCHEMAS[name], *more])
        return by_response(self._responses, list(tables)).with_keys(self._states.layout.keys)

    def _tested(self, name: str, tables: Iterable[Table], p_adjust: str | None) -> pl.DataFrame:
        options.check(p_adjust=p_adjust)
        frame = self._keyed(name, tables, *["p_adj"] * (p_adjust is not None))
        return with_adjusted(frame, p_adjust, by_term=name != "summary")

    def _compared(
        self,
        name: str,
        table: Callable[[Comparison, float], Table],
        factor: str,
        within: str | None,
        level: float,
    ) -> pl.DataFrame:
        options.check(level=level)
        model = self._states.model
        main = find_factor(model, factor, "factor")
        slicer = None if within is None else find_factor(model, within, "within")
        if main == slicer:
            raise RegstatError(f"`within` must be another factor than {factor!r}")
        tables = (table(Comparison(fit, main, slicer), level) for fit in self._with_bases)
        return self._keyed(name, tables, *["within"] * (within is not None))

    def _source_for(self, name: str, data: Any) -> Source:
        if data is not None:
            return dispatch.source_of(data)
        if self._source is None:
            raise SourceError(
                f"`{name}` needs the rows, and a fit that was loaded, merged or made from states "
                "has none; give them as `data=`"
            )
        return self._source

    def _rows(self, name: str, data: Any, extra: Sequence[str]) -> tuple[Rows, pl.DataFrame]:
        return read_again(self._states, self._source_for(name, data), extra)

    def _from_rows(
        self,
        name: str,
        data: Any,
        extra: Sequence[str],
        table: Callable[[Rows, pl.DataFrame], Table],
    ) -> pl.DataFrame:
        def tables() -> Iterable[Table]:
            rows, frame = self._rows(name, data, extra)
            yield from (table(part, frame) for part in rows.split())

        return self._keyed(name, tables())

    def _beside(self, frame: pl.DataFrame, added: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """Each input row beside its results; with several responses, once for each."""
        if len(added) == 1:
            return frame.hstack(added[0])
        rows = np.arange(frame.height)
        table = by_response(self._responses, [Table(rows, part) for part in added])
        return table.with_keys(frame.get_columns())


def _unpickled(content: bytes) -> Fit:
    """Pickles name this function, so it keeps its name and its module."""
    return Fit(storage.decode(content, "the pickled fit"))
