"""Scores of given predictions, as native expressions, which load no compiled code."""

from collections.abc import Callable

import polars as pl

from polars_regstat.kernels.precision import CONSTANT_RANGE, DRIFT, EPSILON, SIX_DIGITS
from polars_regstat.model import dtypes
from polars_regstat.polars_api import overlap
from polars_regstat.requests import Request


def scored(
    statistic: Callable[[Score], pl.Expr],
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
        columns = {"y": y, "pred": y if pred is None else pred}
        columns["error"] = columns["pred"] - y
        if baseline is not None:
            columns["baseline"] = baseline
        if weights is not None:
            complete &= weights.is_not_nan() & (weights != 0)
            sound = (weights > 0) & ((weights == weights.floor()) if frequency else True)
            columns["weights"] = pl.when(sound).then(weights).otherwise(float("nan"))
        self._columns = {name: pl.when(complete).then(own) for name, own in columns.items()}
        self._weighted, self._has_baseline = weights is not None, baseline is not None
        self._takes_weighted_mean = False
        self._gathered: dict[str, pl.Expr] | None = None

    def evaluate(self, statistic: Callable[[Score], pl.Expr]) -> pl.Expr:
        result = statistic(self)
        if self._takes_weighted_mean:  # that is a pass of its own, so gather the rows once for all
            self._gathered = {}
            result = statistic(self)
        named = [aggregate.alias(name) for name, aggregate in self._aggregates.items()]
        totals = pl.struct(named)
        if self._gathered is not None:
            totals = overlap.structs(self._gathered).list.agg(totals)
        # `struct.with_fields` would say this more directly, but it stops a group-by from streaming.
        return pl.concat_list(totals).list.eval(result).list.first()

    def _input(self, name: str) -> pl.Expr:
        if self._gathered is None:
            return self._columns[name]
        self._gathered[name] = self._columns[name]
        return pl.element().struct.field(name)

    def _field(self, name: str, aggregate: pl.Expr) -> pl.Expr:
        self._aggregates[name] = aggregate
        return pl.element().struct.field(name)

    @property
    def _used(self) -> pl.Expr:
        return self._field("used", self._input("y").count())

    @property
    def _weight(self) -> pl.Expr:
        if not self._weighted:
            return self._used
        return self._field("weight", self._input("weights").sum())

    def _sum(self, name: str, values: pl.Expr) -> pl.Expr:
        if self._weighted:
            values = values * self._input("weights")
        return self._field(name, values.sum())

    def _defined(self, value: pl.Expr) -> pl.Expr:
        return pl.when(value.is_finite() & (self._used > 0)).then(value)

    def _about_mean(self, name: str) -> pl.Expr:
        values = self._input(name)
        if not self._weighted:
            return self._field(name, values.var(ddof=0)) * self._used
        self._takes_weighted_mean = True
        mean = (values * self._input("weights")).sum() / self._input("weights").sum()
        return self._sum(name, (values - mean) ** 2)

    def _spread(self, name: str, more: pl.Expr | float = 0) -> pl.Expr:
        """The sum of squares about the mean, exactly 0 for a constant, plus `more`."""
        low = self._field(f"{name}_low", self._input(name).min())
        high = self._field(f"{name}_high", self._input(name).max())
        size = pl.max_horizontal(low.abs(), high.abs())
        varies = high - low > CONSTANT_RANGE * size
        return self._trusted(self._about_mean(name) * varies, size, more)

    def _trusted(self, ss: pl.Expr, size: pl.Expr, more: pl.Expr | float = 0) -> pl.Expr:
        """A sum about the mean of values near `size`, plus `more`; null if under six digits."""
        growth = 1 + self._used.sqrt() / DRIFT
        error = EPSILON / 2 * growth * size * ss.sqrt() * self._weight.sqrt()
        return pl.when(error <= SIX_DIGITS * (ss + more)).then(self._defined(ss + more))

    @property
    def ss_total(self) -> pl.Expr:
        if self._has_baseline:  # it takes the place of the mean
            return self._defined(
                self._sum("baseline", (self._input("baseline") - self._input("y")) ** 2)
            )
        return self._spread("y")

    @property
    def ss_resid(self) -> pl.Expr:
        return self._defined(self._sum("squared", self._input("error") ** 2))

    @property
    def ss_model(self) -> pl.Expr:
        if self._has_baseline:
            return self._defined(
                self._sum("gained", (self._input("pred") - self._input("baseline")) ** 2)
            )
        return self._spread("pred", self._sum("error", self._input("error")) ** 2 / self._weight)

    @property
    def r2(self) -> pl.Expr:
        """R² alone. It skips the test for a constant, since a total of rounding is null anyway."""
        if self._has_baseline:
            return self._r2(self.ss_total)
        size = self._field("first", self._input("y").first(ignore_nulls=True)).abs()
        return self._r2(self._trusted(self._about_mean("y"), size))

    def _r2(self, total: pl.Expr) -> pl.Expr:
        ratio = self._sum("squared", self._input("error") ** 2) / total
        return pl.when(ratio.is_finite()).then(1 - ratio)

    @property
    def struct(self) -> pl.Expr:
        n = self._weight.cast(pl.Int64, strict=False) if self._frequency else self._used
        fields = {
            "n": n.fill_null(self._used),
            "n_dropped": self._field("rows", self._input("y").len()) - self._used,
            "ss_model": self.ss_model,
            "ss_resid": self.ss_resid,
            # An invalid prediction spoils all of the sums.
            "ss_total": pl.when(self.ss_resid.is_not_null()).then(self.ss_total),
            "r2": self._r2(self.ss_total),
            "rmse": (self.ss_resid / self._weight).sqrt(),
            "mae": self._defined(self._sum("absolute", self._input("error").abs()) / self._weight),
            "bias": self._defined(self._sum("error", self._input("error")) / self._weight),
        }
        fields["fit_status"] = self._status(fields)
        schema = Request("score", None).schema
        return pl.struct(fields[name].cast(dtype).alias(name) for name, dtype in schema.items())

    def _status(self, fields: dict[str, pl.Expr]) -> pl.Expr:
        """A sum is null either because it overflows, or because an offset has taken its digits."""
        sums = fields["ss_total"] + fields["ss_model"]
        spread = sums if self._has_baseline else self._about_mean("y") + self._about_mean("pred")
        applies = {
            "no_data": self._used == 0,
            "invalid_value": self._defined(fields["ss_resid"] + spread).is_null(),
            "too_few_rows": (fields["n"] == 1) & pl.lit(not self._has_baseline),
            "constant_response": fields["ss_total"] == 0,
            "ill_conditioned": (sums + fields["r2"]).is_null(),
            "perfect_fit": fields["ss_resid"] == 0,
        }
        causes = (pl.when(holds).then(pl.lit(status)) for status, holds in applies.items())
        return pl.coalesce(*causes, pl.lit("ok"))
