"""Results for each row, and the checks that read them."""

import polars as pl

from polars_regstat.options import Interval, WeightKind, WindowSize
from polars_regstat.polars_api.methods.base import IntoExpr, Methods, Predictors, several


class PerRow(Methods):
    def predict(
        self,
        *x: Predictors,
        interval: Interval | None = None,
        level: float = 0.95,
        name: str = "fitted",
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
        return call.table("predict", interval=interval, level=level, name=name)

    def inverse(
        self,
        *x: Predictors,
        level: float = 0.95,
        formula: str | None = None,
        intercept: bool = True,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct per row with the x that the line gives its response, also where x is missing.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [2, 3, 4, None], "y": [1.0, 3, 2, 2.25]})
        >>> df.select(pl.col("y").regstat.inverse("x")).unnest("y")["estimate"].round(2).to_list()
        [1.0, 5.0, 3.0, 3.5]
        """
        return self._call(x, formula, intercept, weights, weight_kind).table("inverse", level=level)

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
        return call.value("fitted", per_row=True)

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
        return call.value("residuals", per_row=True)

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
        return call.table("diagnostics", order_by=several(order_by), alpha=alpha)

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
        return call.rolling(
            window_size=window_size, min_samples=min_samples, order_by=several(order_by)
        )
