"""A fit's tables about factors' levels, and strata."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from polars_regstat.options import (
    Adjustment,
    Alternative,
    Comparison,
    Contrasts,
    Level,
    Names,
    StdErrorKind,
)
from polars_regstat.result.base import Methods


class Factors(Methods):
    def oneway(self, *, data: Any = None) -> pl.DataFrame:
        """The classic and Welch tests of equal means; Bartlett's and Levene's of equal variances.

        The model must be of factors alone; each combination of levels is one treatment.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]}), "y ~ a")
        >>> fit.oneway()["statistic"].round(2).to_list()
        [8.0, 8.0, 0.0, None]
        """
        return self._table("oneway", data)

    def variance_components(self) -> pl.DataFrame:
        """The variance that each stratum of `Error()` adds, by expected mean squares or REML.

        Examples
        --------
        >>> df = pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]})
        >>> rs.fit(df, "y ~ 1 + Error(a)").variance_components()["variance"].round(2).to_list()
        [7.0, 2.0]
        """
        return self._table("variance_components")

    def means(
        self,
        factor: str | Sequence[str],
        *,
        within: Names = None,
        slope: str | None = None,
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
        `slope` names a number, and gives its slope at each level in place of the mean. After a
        logarithm or a root, the means are also given on the response's own scale.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]}), "y ~ a")
        >>> fit.means("a")["mean"].round(2).to_list()
        [2.0, 6.0]
        """
        return self._table(
            "means",
            data,
            factor=factor,
            within=within,
            slope=slope,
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
        alternative: Alternative = "two-sided",
        relative: bool = False,
        p_adjust: Adjustment | None = None,
        within: Names = None,
        slope: str | None = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Tukey's comparisons of a factor's adjusted means, or Dunnett's with a `control`.

        `adjust` may also be `holm` or `none`. For unequal spread, use `se="hc3"`. `relative`
        adds each pair's ratio. An `alternative` of `less` or `greater` needs a `control`.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]}), "y ~ a")
        >>> fit.pairwise("a", control="p")["diff"].round(2).to_list()
        [4.0]
        """
        return self._table(
            "pairwise",
            data,
            factor=factor,
            control=control,
            adjust=adjust,
            alternative=alternative,
            relative=relative,
            p_adjust=p_adjust,
            within=within,
            slope=slope,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
        )

    def contrast(
        self,
        factor: str | Sequence[str],
        contrasts: Contrasts,
        *,
        alternative: Alternative = "two-sided",
        p_adjust: Adjustment | None = None,
        within: Names = None,
        slope: str | None = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Weighted sums of adjusted means, as `{name: {level: weight}}`; or trends, with 'poly'.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]}), "y ~ a")
        >>> fit.contrast("a", {"rise": {"q": 1, "p": -1}})["estimate"].round(2).to_list()
        [4.0]
        """
        return self._table(
            "contrast",
            data,
            factor=factor,
            contrasts=contrasts,
            alternative=alternative,
            p_adjust=p_adjust,
            within=within,
            slope=slope,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
        )
