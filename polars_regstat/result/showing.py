"""A fit's plots, reports and printed forms."""

from collections.abc import Sequence
from typing import Any, cast

lazy import altair as alt

from polars_regstat import files, options
from polars_regstat.options import (
    Adjustment,
    Comparison,
    Level,
    Names,
    PlotKind,
    SsType,
    StdErrorKind,
)
from polars_regstat.report import notebook, output, text
from polars_regstat.report.contents import Contents
from polars_regstat.result.base import Methods


class Showing(Methods):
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

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.plot("residuals").save("residuals.svg")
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
        control: Level | None = None,
        adjust: Comparison | None = None,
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

        Examples
        --------
        >>> df = pl.DataFrame({"g": list("pppqqq"), "x": [1, 2, 3] * 2, "y": [1, 3, 2, 2, 4, 7]})
        >>> fit = rs.fit(df, "y ~ x", by="g")
        >>> fit.report("lines.html", title="Two lines")
        """
        given = _picked(locals(), (*options.OF_REPORTS, "max_plots"))
        output.write(Contents(self._reading(data), given), path, title)

    def to_text(
        self,
        *,
        ss_type: SsType = 2,
        factor: Names = None,
        within: Names = None,
        control: Level | None = None,
        adjust: Comparison | None = None,
        level: float = 0.95,
        alpha: float = 0.05,
        p_adjust: Adjustment | None = None,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        max_groups: int = 1,
        full: bool = False,
        data: Any = None,
    ) -> str:
        """The report for a terminal: the findings, and one line for each group.

        With `full`, or with no more groups than `max_groups`, each group also gets its tables.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> "The slope on x is 1.10" in fit.to_text()
        True
        """
        given = _picked(locals(), (*options.OF_REPORTS, "max_groups"))
        return text.report(self._reading(data), given, full=full, must_read=data is not None)

    def __repr__(self) -> str:
        return text.in_brief(Contents(self._answers, {}, reads=False))

    def _repr_html_(self) -> str:
        return notebook.html(Contents(self._answers, {}, reads=False))


def _picked(arguments: dict[str, Any], wanted: Sequence[str]) -> dict[str, Any]:
    return {name: arguments[name] for name in wanted}
