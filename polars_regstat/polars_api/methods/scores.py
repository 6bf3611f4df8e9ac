"""Sums of squares and scores of given predictions."""

from collections.abc import Callable, Sequence
from typing import cast

import polars as pl

from polars_regstat import options
from polars_regstat.options import WeightKind
from polars_regstat.polars_api import planning
from polars_regstat.polars_api.methods.base import (
    IntoExpr,
    Methods,
    Predictors,
    many,
    one,
    optional,
    weighting,
)
from polars_regstat.polars_api.scoring import Score, scored
from polars_regstat.requests import Request


class Scores(Methods):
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
        return self._scored(lambda score: score.ss_resid, one(pred), weights, weight_kind)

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
        return self._scored(lambda score: score.ss_model, one(pred), weights, weight_kind)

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
        return self._scored(lambda score: score.r2, one(pred), weights, weight_kind, baseline)

    def score(
        self,
        pred: IntoExpr | Sequence[str | pl.Expr],
        *,
        level: float | None = None,
        baseline: IntoExpr | None = None,
        weights: IntoExpr | None = None,
        weight_kind: WeightKind = "precision",
    ) -> pl.Expr:
        """A struct of the counts, the three sums of squares, `r2`, `rmse`, `mae` and `bias`.

        It ends with `fit_status`. A confidence `level` adds `r2_low`, `r2_high` and `p_value`.
        A list or a selector of predictions gives a list of such structs, each with its `model`.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2], "p": [1, 2, 3]})
        >>> df.select(pl.col("y").regstat.score("p")).item()["bias"]
        0.0
        """
        predictions = many([cast(Predictors, pred)])
        listed = isinstance(pred, list | tuple) or predictions[0].meta.has_multiple_outputs()
        if level is None and not listed:
            return self._scored(
                lambda own: own.struct, predictions[0], weights, weight_kind, baseline
            )
        options.check(weight_kind=weight_kind)
        others = {"baseline": optional(baseline), "weights": weighting(weights)}
        request = Request("score", None, level=level)
        return planning.score(self._y, predictions, others, weight_kind, request, listed=listed)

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
            weighting(weights),
            weight_kind == "frequency",
            optional(baseline),
        )
