"""A fit's own tables."""

from collections.abc import Sequence

import polars as pl

from polars_regstat import polars_api
from polars_regstat.catalogue import estimates_dtype
from polars_regstat.options import Alternative, SsType, StdErrorKind, WeightKind
from polars_regstat.polars_api.exchange import Output
from polars_regstat.polars_api.methods.base import IntoExpr, Methods, Predictors, errors


class Models(Methods):
    def r2(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """Share of the response's variation that a least-squares fit on `x` explains.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> df.select(pl.col("y").regstat.r2("x").round(2)).item()
        0.25
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.value("r2")

    def summary(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct of the fit's sums of squares, R², F test, criteria and `fit_status`.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> df.select(pl.col("y").regstat.summary("x")).item()["fit_status"]
        'ok'
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("summary")

    def coefficients(
        self,
        *x: Predictors,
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
        """A list of structs, one per coefficient. `se` and `cluster` give robust errors.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> table = df.select(pl.col("y").regstat.coefficients("x")).explode("y").unnest("y")
        >>> table["term"].to_list()
        ['(Intercept)', 'x']
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("coefficients", level=level, **errors(se, cluster, lags, order_by))

    def estimates(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct of coefficients, with a field for the intercept and for each numeric term.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> df.select(pl.col("y").regstat.estimates("x").struct.field("x").round(2)).item()
        0.5
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.to(
            lambda model, *_: Output(
                lambda rows: polars_api.computing.estimates(rows), estimates_dtype(model)
            )
        )

    def anova(
        self,
        *x: Predictors,
        ss_type: SsType = 2,
        se: StdErrorKind = "classical",
        cluster: Predictors | None = None,
        lags: int | None = None,
        order_by: Predictors | None = None,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs, one per term and then `Error`, with sums of Type I, II or III.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> table = df.select(pl.col("y").regstat.anova("x")).explode("y").unnest("y")
        >>> table["ss"].round(2).to_list()
        [0.5, 1.5]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("anova", ss_type=ss_type, **errors(se, cluster, lags, order_by))

    def anova_table(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: `Model`, `Error` and `Total`.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> table = df.select(pl.col("y").regstat.anova_table("x")).explode("y").unnest("y")
        >>> table["ss"].round(2).to_list()
        [0.5, 1.5, 2.0]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("anova_table")

    def vcov(
        self,
        *x: Predictors,
        se: StdErrorKind = "classical",
        cluster: Predictors | None = None,
        lags: int | None = None,
        order_by: Predictors | None = None,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs, one per ordered pair of coefficients, with their covariance.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> table = df.select(pl.col("y").regstat.vcov("x")).explode("y").unnest("y")
        >>> table["covariance"].round(2).to_list()
        [3.5, -1.5, -1.5, 0.75]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("vcov", **errors(se, cluster, lags, order_by))

    def marginal(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: each main effect fitted alone, beside its Type II sum of squares.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> table = df.select(pl.col("y").regstat.marginal("x")).explode("y").unnest("y")
        >>> table["slope"].round(2).to_list()
        [0.5]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("marginal")

    def importance(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: each term's share of R², averaged over the terms' orders.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> table = df.select(pl.col("y").regstat.importance("x")).explode("y").unnest("y")
        >>> table["r2"].round(2).to_list()
        [0.25]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("importance")

    def compare(
        self,
        *x: Predictors,
        reduced: str,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct: the F test of the model against the terms that `reduced` keeps.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> round(df.select(pl.col("y").regstat.compare("x", reduced="1")).item()["ss"], 2)
        0.5
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("compare", reduced=reduced)

    def test(
        self,
        *x: Predictors,
        hypothesis: str | Sequence[str],
        alternative: Alternative = "two-sided",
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
        """A list of structs: the Wald test of each hypothesis about the coefficients.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> tests = pl.col("y").regstat.test("x", hypothesis="x = 2")
        >>> df.select(tests).explode("y").unnest("y")["f"].round(2).to_list()
        [3.0]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table(
            "test",
            hypothesis=hypothesis,
            alternative=alternative,
            level=level,
            **errors(se, cluster, lags, order_by),
        )

    def lack_of_fit(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A list of structs: `Lack of fit`, and the `Pure error` of replicated rows.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 1, 2, 3, 3], "y": [0, 2, 6, 0, 2]})
        >>> table = df.select(pl.col("y").regstat.lack_of_fit("x")).explode("y").unnest("y")
        >>> table["ss"].round(2).to_list()
        [20.0, 4.0]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("lack_of_fit")

    def state(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """The group's mergeable state, for `rs.from_state`.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> rs.from_state(df.select(pl.col("y").regstat.state("x"))).formula
        'y ~ x'
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.to(lambda model, schema, _: polars_api.computing.state(model, schema))
