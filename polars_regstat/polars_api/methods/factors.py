"""Tables about factors' levels, and strata."""

from collections.abc import Sequence

import polars as pl

from polars_regstat.options import (
    Alternative,
    Comparison,
    Contrasts,
    Level,
    Names,
    StdErrorKind,
    WeightKind,
)
from polars_regstat.polars_api.methods.base import IntoExpr, Methods, Predictors, errors


class Factors(Methods):
    def oneway(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: the classic, Welch, Bartlett and Levene tests of a model of factors.

        Examples
        --------
        >>> df = pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]})
        >>> table = df.select(pl.col("y").regstat.oneway("a")).explode("y").unnest("y")
        >>> table["statistic"].round(2).to_list()
        [8.0, 8.0, 0.0, None]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("oneway")

    def variance_components(
        self,
        *,
        formula: str,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: the variance that each stratum of the formula's `Error()` adds.

        Examples
        --------
        >>> df = pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]})
        >>> parts = pl.col("y").regstat.variance_components(formula="1 + Error(a)")
        >>> df.select(parts).explode("y").unnest("y")["variance"].round(2).to_list()
        [7.0, 2.0]
        """
        return self._call((), formula, True, weights, weight_kind).table("variance_components")

    def means(
        self,
        *x: Predictors,
        factor: str | Sequence[str],
        within: Names = None,
        slope: str | None = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Predictors | None = None,
        lags: int | None = None,
        order_by: Predictors | None = None,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: the adjusted mean of each level of `factor`, with letters.

        Examples
        --------
        >>> df = pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]})
        >>> means = pl.col("y").regstat.means("a", factor="a")
        >>> df.select(means).explode("y").unnest("y")["mean"].round(2).to_list()
        [2.0, 6.0]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table(
            "means",
            factor=factor,
            within=within,
            slope=slope,
            level=level,
            **errors(se, cluster, lags, order_by),
        )

    def pairwise(
        self,
        *x: Predictors,
        factor: str | Sequence[str],
        control: Level | None = None,
        adjust: Comparison | None = None,
        alternative: Alternative = "two-sided",
        relative: bool = False,
        within: Names = None,
        slope: str | None = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Predictors | None = None,
        lags: int | None = None,
        order_by: Predictors | None = None,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: each pair of levels of `factor`, or each level against a `control`.

        Examples
        --------
        >>> df = pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]})
        >>> pairs = pl.col("y").regstat.pairwise("a", factor="a")
        >>> df.select(pairs).explode("y").unnest("y")["diff"].round(2).to_list()
        [4.0]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table(
            "pairwise",
            factor=factor,
            control=control,
            adjust=adjust,
            alternative=alternative,
            relative=relative,
            within=within,
            slope=slope,
            level=level,
            **errors(se, cluster, lags, order_by),
        )

    def contrast(
        self,
        *x: Predictors,
        factor: str | Sequence[str],
        contrasts: Contrasts,
        alternative: Alternative = "two-sided",
        within: Names = None,
        slope: str | None = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Predictors | None = None,
        lags: int | None = None,
        order_by: Predictors | None = None,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: `contrasts` of adjusted means, as `{name: {level: weight}}` or 'poly'.

        Examples
        --------
        >>> df = pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]})
        >>> rise = pl.col("y").regstat.contrast("a", factor="a", contrasts={"d": {"q": 1, "p": -1}})
        >>> df.select(rise).explode("y").unnest("y")["estimate"].round(2).to_list()
        [4.0]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table(
            "contrast",
            factor=factor,
            contrasts=contrasts,
            alternative=alternative,
            within=within,
            slope=slope,
            level=level,
            **errors(se, cluster, lags, order_by),
        )
