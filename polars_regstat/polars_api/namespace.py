"""`pl.col("y").regstat`: the expressions, with their options and documentation."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import polars as pl

from polars_regstat import options
from polars_regstat.options import (
    Comparison,
    Contrasts,
    Interval,
    Level,
    Names,
    SsType,
    StdErrorKind,
    WeightKind,
    WindowSize,
)
from polars_regstat.polars_api.gathering import Call, computing
from polars_regstat.polars_api.scoring import Score, scored
from polars_regstat.polars_api.weights import weights_from

IntoExpr = str | float | pl.Expr | pl.Series
Predictors = str | pl.Expr | pl.Series | Iterable[str | pl.Expr]


@pl.api.register_expr_namespace("regstat")
class ExprNamespace:
    """Statistics of a response. The result keeps the response's name.

    A row that misses any input, or has zero weight, is left out, and what is undefined is null.
    Fitting methods take predictors, or the right-hand side of a `formula`. Text, Categorical,
    Enum and Boolean predictors are factors.
    """

    def __init__(self, y: pl.Expr) -> None:
        self._y = y

    def ss_total(
        self,
        *,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """Σ(y − ȳ)². Exactly 0 for a constant; null if an offset leaves under six digits.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2], "p": [1, 2, 3]})
        >>> df.select(pl.col("y").regstat.ss_total()).item()
        2.0
        """
        return self._scored(lambda score: score.ss_total, None, weights, weight_kind)

    def ss_resid(
        self,
        pred: IntoExpr,
        *,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """Σ(y − pred)², over the rows that have both.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2], "p": [1, 2, 3]})
        >>> df.select(pl.col("y").regstat.ss_resid("p")).item()
        2.0
        """
        return self._scored(lambda score: score.ss_resid, _one(pred), weights, weight_kind)

    def ss_model(
        self,
        pred: IntoExpr,
        *,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """Σ(pred − ȳ)², over the rows that have both.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2], "p": [1, 2, 3]})
        >>> df.select(pl.col("y").regstat.ss_model("p")).item()
        2.0
        """
        return self._scored(lambda score: score.ss_model, _one(pred), weights, weight_kind)

    def r2_score(
        self,
        pred: IntoExpr,
        *,
        baseline: IntoExpr | None = None,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """1 − ss_resid / ss_total for given predictions. May be negative; null if y is constant.

        With a `baseline`, its squared errors are the total, on the rows that have both.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2], "p": [1, 2, 3]})
        >>> df.select(pl.col("y").regstat.r2_score("p")).item()
        0.0
        """
        return self._scored(lambda score: score.r2, _one(pred), weights, weight_kind, baseline)

    def score(
        self,
        pred: IntoExpr,
        *,
        baseline: IntoExpr | None = None,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct of the counts, the three sums of squares, `r2`, `rmse`, `mae` and `bias`.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2], "p": [1, 2, 3]})
        >>> df.select(pl.col("y").regstat.score("p")).item()["bias"]
        0.0
        """
        return self._scored(lambda score: score.struct, _one(pred), weights, weight_kind, baseline)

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
        return call.value("r2", pl.Float64())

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
        return call.table("coefficients", level=level, **_errors(se, cluster, lags, order_by))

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
        return call.table("anova", ss_type=ss_type, **_errors(se, cluster, lags, order_by))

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
        return call.table("vcov", **_errors(se, cluster, lags, order_by))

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
            "test", hypothesis=hypothesis, level=level, **_errors(se, cluster, lags, order_by)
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
            level=level,
            **_errors(se, cluster, lags, order_by),
        )

    def pairwise(
        self,
        *x: Predictors,
        factor: str | Sequence[str],
        control: Level | None = None,
        adjust: Comparison | None = None,
        within: Names = None,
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
            within=within,
            level=level,
            **_errors(se, cluster, lags, order_by),
        )

    def contrast(
        self,
        *x: Predictors,
        factor: str | Sequence[str],
        contrasts: Contrasts,
        within: Names = None,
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
            within=within,
            level=level,
            **_errors(se, cluster, lags, order_by),
        )

    def predict(
        self,
        *x: Predictors,
        interval: Interval | None = None,
        level: float = 0.95,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct per row with its prediction, also for the rows that have no response.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, None]})
        >>> df.select(pl.col("y").regstat.predict("x")).unnest("y")["fitted"].round(2).to_list()
        [1.5, 2.0, 2.5, 3.0]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("predict", interval=interval, level=level)

    def fitted(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """Each row's fitted value; null for a row that misses an input.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> df.select(pl.col("y").regstat.fitted("x").round(2))["y"].to_list()
        [1.5, 2.0, 2.5]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.value("fitted", pl.List(pl.Float64), per_row=True)

    def residuals(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """Each row's response less its fitted value; null for a row that misses an input.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> df.select(pl.col("y").regstat.residuals("x").round(2))["y"].to_list()
        [-0.5, 1.0, -0.5]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.value("residuals", pl.List(pl.Float64), per_row=True)

    def augment(
        self,
        *x: Predictors,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct per row: fitted value, residual, shares of the sums of squares, influence.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> df.select(pl.col("y").regstat.augment("x")).unnest("y")["leverage"].round(2).to_list()
        [0.83, 0.33, 0.83]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("augment")

    def diagnostics(
        self,
        *x: Predictors,
        order_by: Predictors | None = None,
        alpha: float = 0.05,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct of assumption checks. Independence is flagged only along `order_by`.

        Examples
        --------
        >>> df = pl.DataFrame({"x": range(9), "y": [x * x for x in range(9)]})
        >>> df.select(pl.col("y").regstat.diagnostics("x")).item()["flags"]
        ['nonlinear']
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table("diagnostics", order_by=_several(order_by), alpha=alpha)

    def rolling(
        self,
        *x: Predictors,
        window_size: WindowSize = None,
        min_samples: int | None = None,
        order_by: Predictors | None = None,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct per row: the fit to its trailing window, and its forecast from the last one.

        `window_size` is a count of rows, a duration along `order_by`, or None to expand. A window
        with under `min_samples` complete rows is null, with `too_few_rows`.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]})
        >>> fits = df.select(pl.col("y").regstat.rolling("x", window_size=3)).unnest("y")
        >>> fits["estimate"].struct.field("x").round(2).to_list()
        [None, None, 0.5, 1.0]
        """
        call = self._call(x, formula, intercept, weights, weight_kind)
        return call.table(
            "rolling", window_size=window_size, min_samples=min_samples, order_by=_several(order_by)
        )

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
        return call.to(lambda model, schema, _: computing().state(model, schema))

    def _call(
        self,
        x: Iterable[Predictors],
        formula: str | None,
        intercept: bool,
        weights: IntoExpr | None,
        weight_kind: str,
    ) -> Call:
        return Call(self._y, _many(x), formula, intercept, _weights(weights), weight_kind)

    def _scored(
        self,
        statistic: Callable[[Score], pl.Expr],
        pred: pl.Expr | None,
        weights: IntoExpr | None,
        weight_kind: str,
        baseline: IntoExpr | None = None,
    ) -> pl.Expr:
        options.check(weight_kind=weight_kind)
        return scored(
            statistic,
            self._y,
            pred,
            _weights(weights),
            weight_kind == "frequency",
            _optional(baseline),
        )


class Expr(pl.Expr):
    """What type checkers see: a Polars expression that has the namespace."""

    regstat: ExprNamespace


def col(name: str | Iterable[str], *more_names: str) -> Expr:
    """`pl.col`, with static types for `.regstat`."""
    return cast(Expr, pl.col(name, *more_names))


def _one(value: IntoExpr) -> pl.Expr:
    if isinstance(value, pl.Expr):
        return value
    return pl.col(value) if isinstance(value, str) else pl.lit(value)


def _optional(value: IntoExpr | None) -> pl.Expr | None:
    return None if value is None else _one(value)


def _weights(value: IntoExpr | None) -> pl.Expr | None:
    return weights_from(value) if isinstance(value, str) else _optional(value)


def _many(values: Iterable[Predictors]) -> list[pl.Expr]:
    nested = (value if isinstance(value, list | tuple) else [value] for value in values)
    return [_one(cast(IntoExpr, item)) for items in nested for item in items]


def _several(value: Predictors | None) -> list[pl.Expr]:
    return [] if value is None else _many([value])


def _errors(
    se: str, cluster: Predictors | None, lags: int | None, order_by: Predictors | None
) -> dict[str, Any]:
    return {"se": se, "cluster": _several(cluster), "lags": lags, "order_by": _several(order_by)}
