"""Scores of given predictions, as native expressions: they stream, and load no compiled code."""

from collections.abc import Callable
from functools import cached_property

import polars as pl

from polars_regstat.columns import SCHEMAS
from polars_regstat.model import dtypes
from polars_regstat.model.precision import CONSTANT_RANGE, DRIFT, EPSILON, SIX_DIGITS


def scored(
    statistic: Callable[["Score"], pl.Expr],
    y: pl.Expr,
    pred: pl.Expr | None,
    weights: pl.Expr | None,
    frequency: bool,
) -> pl.Expr:
    roles = {"the response": y, "the predictions": pred, "the weights": weights}
    given = {role: expr for role, expr in roles.items() if expr is not None}

    def build(inputs: list[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        numbers = {role: _number(*typed, role) for role, typed in zip(given, inputs, strict=True)}
        response, predicted, weight = (numbers.get(role) for role in roles)
        assert response is not None
        score = Score(response, predicted, weight, frequency)
        return statistic(score).alias(inputs[0][0].meta.output_name())

    return pl.pipe_with_dtype(list(given.values()), build)


def _number(expr: pl.Expr, dtype: pl.DataType, role: str) -> pl.Expr:
    dtypes.require_number(expr.meta.output_name(), dtype, role)
    number = (expr.to_physical() if dtype.is_temporal() else expr).cast(pl.Float64)
    ticks = dtypes.ticks_per_unit(dtype)
    return number if ticks == 1 else number / ticks


class Score:
    """The aggregates of one response against one prediction, over their complete rows."""

    def __init__(
        self, y: pl.Expr, pred: pl.Expr | None, weights: pl.Expr | None, frequency: bool
    ) -> None:
        complete = y.is_not_nan()
        if pred is not None:
            complete &= pred.is_not_nan()
        if weights is not None:
            complete &= weights.is_not_nan() & (weights != 0)
        self._rows, self._y = y.len(), pl.when(complete).then(y)
        self._pred = pl.when(complete).then(y if pred is None else pred)
        self._error = self._pred - y
        self._used = self._weight = self.n = self._y.count()
        self._weights = None
        if weights is not None:
            sound = (weights > 0) & ((weights == weights.floor()) if frequency else True)
            self._weights = pl.when(complete).then(
                pl.when(sound).then(weights).otherwise(float("nan"))
            )
            self._weight = self._weights.sum()
            if frequency:
                self.n = self._weight.cast(pl.Int64, strict=False).fill_null(self._used)

    def _sum(self, values: pl.Expr) -> pl.Expr:
        return (values if self._weights is None else values * self._weights).sum()

    def _defined(self, value: pl.Expr) -> pl.Expr:
        return pl.when(value.is_finite() & (self._used > 0)).then(value)

    def _spread(self, values: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """The sum of squares about the mean, and about how far off it may be."""
        if self._weights is None:
            ss = values.var(ddof=0) * self._used
        else:
            ss = self._sum((values - self._sum(values) / self._weight) ** 2)
        low, high = values.min(), values.max()
        size = pl.max_horizontal(low.abs(), high.abs())
        ss = pl.when(high - low <= CONSTANT_RANGE * size).then(0 * ss).otherwise(ss)
        drift = 1 + self._used.sqrt() / DRIFT
        return ss, EPSILON / 2 * drift * size * ss.sqrt() * self._weight.sqrt()

    def _trusted(self, ss: pl.Expr, error: pl.Expr) -> pl.Expr:
        return pl.when(error <= SIX_DIGITS * ss).then(self._defined(ss))

    @cached_property
    def ss_total(self) -> pl.Expr:
        return self._trusted(*self._spread(self._y))

    @cached_property
    def ss_resid(self) -> pl.Expr:
        return self._defined(self._sum(self._error**2))

    @cached_property
    def ss_model(self) -> pl.Expr:
        ss, error = self._spread(self._pred)
        return self._trusted(ss + self._sum(self._error) ** 2 / self._weight, error)

    @cached_property
    def r2(self) -> pl.Expr:
        return self._defined(1 - self.ss_resid / self.ss_total)

    @property
    def struct(self) -> pl.Expr:
        fields = {
            "n": self.n,
            "n_dropped": self._rows - self._used,
            "ss_model": self.ss_model,
            "ss_resid": self.ss_resid,
            "ss_total": self.ss_total + 0 * self.ss_resid,  # an invalid prediction spoils them all
            "r2": self.r2,
            "rmse": (self.ss_resid / self._weight).sqrt(),
            "mae": self._defined(self._sum(self._error.abs()) / self._weight),
            "bias": self._defined(self._sum(self._error) / self._weight),
        }
        return pl.struct(fields[n].cast(dtype).alias(n) for n, dtype in SCHEMAS["score"].items())
