"""What all of the methods share: the response, and their arguments as expressions."""

from collections.abc import Iterable
from typing import Any, cast

import polars as pl

from polars_regstat.polars_api.planning import ExpressionCall
from polars_regstat.polars_api.weights import weights_from

IntoExpr = str | float | pl.Expr | pl.Series
Predictors = str | pl.Expr | pl.Series | Iterable[str | pl.Expr]


class Methods:
    def __init__(self, y: pl.Expr) -> None:
        self._y = y

    def _call(
        self,
        x: Iterable[Predictors],
        formula: str | None,
        intercept: bool,
        weights: IntoExpr | None,
        weight_kind: str,
    ) -> ExpressionCall:
        return ExpressionCall(self._y, many(x), formula, intercept, weighting(weights), weight_kind)


def one(value: IntoExpr) -> pl.Expr:
    if isinstance(value, pl.Expr):
        return value
    return pl.col(value) if isinstance(value, str) else pl.lit(value)


def optional(value: IntoExpr | None) -> pl.Expr | None:
    return None if value is None else one(value)


def weighting(value: IntoExpr | None) -> pl.Expr | None:
    return weights_from(value) if isinstance(value, str) else optional(value)


def many(values: Iterable[Predictors]) -> list[pl.Expr]:
    nested = (value if isinstance(value, list | tuple) else [value] for value in values)
    return [one(cast(IntoExpr, item)) for items in nested for item in items]


def several(value: Predictors | None) -> list[pl.Expr]:
    return [] if value is None else many([value])


def errors(
    se: str, cluster: Predictors | None, lags: int | None, order_by: Predictors | None
) -> dict[str, Any]:
    return {"se": se, "cluster": several(cluster), "lags": lags, "order_by": several(order_by)}
