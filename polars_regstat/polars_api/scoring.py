"""Scores of given predictions, as native expressions: they stream, and load no compiled code."""

from collections.abc import Callable

import polars as pl

from polars_regstat.columns import SCORE
from polars_regstat.kernels.precision import CONSTANT_RANGE, DRIFT, EPSILON, SIX_DIGITS
from polars_regstat.model import dtypes


def scored(
    statistic: Callable[["Score"], pl.Expr],
    y: pl.Expr,
    pred: pl.Expr | None,
    weights: pl.Expr | None,
    frequency: bool,
    baseline: pl.Expr | None = None,
) -> pl.Expr:
    roles = {
        "the response": y,
        "the predictions": pred,
        "the weights": weights,
        "the baseline": baseline,
    }
    given = {role: expr for role, expr in roles.items() if expr is not None}

    def build(inputs: list[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        numbers = {role: as_number(*typed, role) for role, typed in zip(given, inputs, strict=True)}
        response, predicted, weight, other = (numbers.get(role) for role in roles)
        assert response is not None
        score = Score(response, predicted, weight, frequency, other)
        return score.evaluate(statistic).alias(inputs[0][0].meta.output_name())

    return pl.pipe_with_dtype(list(given.values()), build)


def as_number(expr: pl.Expr, dtype: pl.DataType, role: str) -> pl.Expr:
    dtypes.require_number(expr.meta.output_name(), dtype, role)
    number = (expr.to_physical() if dtype.is_temporal() else expr).cast(pl.Float64)
    ticks = dtypes.ticks_per_unit(dtype)
    if isinstance(dtype, pl.Date | pl.Datetime):
        number = (
            pl.when(number.abs() > dtypes.last_tick(dtype)).then(float("inf")).otherwise(number)
        )
    return number if ticks == 1 else number / ticks


class Score:
    """Statistics of one response against one prediction, over their complete rows.

    An eager query computes an aggregate each time that it is written. So statistics are written
    over the fields of one struct, which holds each aggregate that they need once.
    """

    def __init__(
        self,
        y: pl.Expr,
        pred: pl.Expr | None,
        weights: pl.Expr | None,
        frequency: bool,
        baseline: pl.Expr | None,
    ) -> None:
        self._aggregates: dict[str, pl.Expr] = {}
        self._frequency = frequency and weights is not None
        complete = y.is_not_nan()
        for other in (pred, baseline):
            if other is not None:
                complete &= other.is_not_nan()
        self._weights = None
        if weights is not None:
            complete &= weights.is_not_nan() & (weights != 0)
            sound = (weights > 0) & ((weights == weights.floor()) if frequency else True)
            checked = pl.when(sound).then(weights).otherwise(float("nan"))
            self._weights = pl.when(complete).then(checked)
        pred = y if pred is None else pred
        self._rows = y.len()
        self._baseline = None if baseline is None else pl.when(complete).then(baseline)
        self._y, self._pred, self._error = (pl.when(complete).then(v) for v in (y, pred, pred - y))

    def evaluate(self, statistic: Callable[["Score"], pl.Expr]) -> pl.Expr:
        result = statistic(self)
        named = [aggregate.alias(name) for name, aggregate in self._aggregates.items()]
        # `struct.with_fields` would say this more directly, but it stops a group-by from streaming.
        return pl.concat_list(pl.struct(named)).list.eval(result).list.first()

    def _field(self, name: str, aggregate: pl.Expr) -> pl.Expr:
        self._aggregates[name] = aggregate
        return pl.element().struct.field(name)

    @property
    def _used(self) -> pl.Expr:
        return self._field("used", self._y.count())

    @property
    def _weight(self) -> pl.Expr:
        return self._used if self._weights is None else self._field("weight", self._weights.sum())

    def _sum(self, name: str, values: pl.Expr) -> pl.Expr:
        return self._field(
            name, (values if self._weights is None else values * self._weights).sum()
        )

    def _defined(self, value: pl.Expr) -> pl.Expr:
        return pl.when(value.is_finite() & (self._used > 0)).then(value)

    def _spread(self, name: str, values: pl.Expr, more: pl.Expr | float = 0) -> pl.Expr:
        """The sum of squares about the mean, plus `more`; null if under six digits are left."""
        if self._weights is None:
            ss = self._field(name, values.var(ddof=0)) * self._used
        else:
            mean = (values * self._weights).sum() / self._weights.sum()
            ss = self._sum(name, (values - mean) ** 2)
        low, high = (
            self._field(f"{name}_low", values.min()),
            self._field(f"{name}_high", values.max()),
        )
        size = pl.max_horizontal(low.abs(), high.abs())
        ss = ss * (high - low > CONSTANT_RANGE * size)
        error = (
            EPSILON / 2 * (1 + self._used.sqrt() / DRIFT) * size * ss.sqrt() * self._weight.sqrt()
        )
        return pl.when(error <= SIX_DIGITS * (ss + more)).then(self._defined(ss + more))

    @property
    def ss_total(self) -> pl.Expr:
        if self._baseline is not None:  # it takes the place of the mean
            return self._defined(self._sum("baseline", (self._baseline - self._y) ** 2))
        return self._spread("y", self._y)

    @property
    def ss_resid(self) -> pl.Expr:
        return self._defined(self._sum("squared", self._error**2))

    @property
    def ss_model(self) -> pl.Expr:
        if self._baseline is not None:
            return self._defined(self._sum("gained", (self._pred - self._baseline) ** 2))
        return self._spread("pred", self._pred, self._sum("error", self._error) ** 2 / self._weight)

    @property
    def r2(self) -> pl.Expr:
        ratio = self._sum("squared", self._error**2) / self.ss_total
        return pl.when(ratio.is_finite()).then(1 - ratio)

    @property
    def struct(self) -> pl.Expr:
        n = self._weight.cast(pl.Int64, strict=False) if self._frequency else self._used
        fields = {
            "n": n.fill_null(self._used),
            "n_dropped": self._field("rows", self._rows) - self._used,
            "ss_model": self.ss_model,
            "ss_resid": self.ss_resid,
            "ss_total": self.ss_total + 0 * self.ss_resid,  # an invalid prediction spoils them all
            "r2": self.r2,
            "rmse": (self.ss_resid / self._weight).sqrt(),
            "mae": self._defined(self._sum("absolute", self._error.abs()) / self._weight),
            "bias": self._defined(self._sum("error", self._error) / self._weight),
        }
        return pl.struct(fields[n].cast(dtype).alias(n) for n, dtype in SCORE.items())
