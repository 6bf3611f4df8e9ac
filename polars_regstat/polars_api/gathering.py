"""A model inside an expression: Polars gathers each group's rows, and one call fits them all."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
import polars.selectors as cs

from polars_regstat import options
from polars_regstat.errors import ColumnError, RegstatError
from polars_regstat.model.formula import Formula, parse_right_side
from polars_regstat.model.terms import Model, resolve
from polars_regstat.model.variables import Variable, unused_name

if TYPE_CHECKING:
    from polars_regstat.gathered import Gathered

Typed = tuple[pl.Expr, pl.DataType]


class Output(NamedTuple):
    compute: Callable[["Gathered"], pl.Series]  # one value per group
    dtype: pl.DataType | Callable[[Model, dict[str, pl.DataType]], pl.DataType]
    per_row: bool = False  # the value is a list, to be spread over the group's rows


class Call(NamedTuple):
    y: pl.Expr
    x: Sequence[pl.Expr]
    formula: str | None
    intercept: bool
    weights: pl.Expr | None
    weight_kind: str

    def to(self, output: Output, extra: Sequence[pl.Expr] = ()) -> pl.Expr:
        """The expression for `output`. `extra` columns are gathered along with the model's."""
        options.check(intercept=self.intercept, weight_kind=self.weight_kind)
        if self.formula is not None and self.x:
            raise RegstatError("give predictors or `formula`, not both")
        if self.formula is None and not self.x:
            raise RegstatError("give predictors or `formula`; for the mean alone, formula='1'")
        parsed = None if self.formula is None else parse_right_side(self.formula)
        x = self.x if parsed is None else [_column(name) for name in parsed.columns]
        # In a struct a selector expands in place; bare, Polars would pair it off with responses.
        packed = [expr.meta.has_multiple_outputs() for expr in x]
        inputs = [pl.struct(expr) if pack else expr for expr, pack in zip(x, packed, strict=True)]
        weights = [] if self.weights is None else [self.weights]

        def plan(typed: list[Typed]) -> pl.Expr:
            response, *rest = typed
            predictors = _predictors(rest[: len(x)], packed, response[0])
            return self._planned(output, parsed, response, predictors, rest[len(x) :])

        return pl.pipe_with_dtype([self.y, *inputs, *weights, *extra], plan)

    def _planned(
        self,
        output: Output,
        parsed: Formula | None,
        response: Typed,
        inputs: dict[str, Typed],
        others: list[Typed],
    ) -> pl.Expr:
        if parsed is None:
            parsed = Formula((), tuple((Variable.column(name),) for name in inputs), True)
        y = Variable.column(_admit(inputs, response))
        formula = replace(parsed, responses=(y,), intercept=parsed.intercept and self.intercept)
        extra = [_admit(inputs, other) for other in others]
        weights = None if self.weights is None else extra.pop(0)
        schema = {name: dtype for name, (_, dtype) in inputs.items()}
        model = resolve(formula, schema, weights, self.weight_kind)

        def compute(lists: Sequence[pl.Series]) -> pl.Series:
            from polars_regstat.gathered import Gathered

            return output.compute(Gathered.of(model, dict(zip(schema, lists, strict=True)), extra))

        dtype = (
            output.dtype if isinstance(output.dtype, pl.DataType) else output.dtype(model, schema)
        )
        lists = [_per_row(expr, response[0]).implode() for expr, _ in inputs.values()]
        result = pl.map_batches(lists, compute, dtype, is_elementwise=True)
        result = result.explode(empty_as_null=False) if output.per_row else result
        return result.alias(response[0].meta.output_name())


def _column(name: str) -> pl.Expr:
    is_pattern = name == "*" or (name.startswith("^") and name.endswith("$"))
    return cs.by_name(name).as_expr() if is_pattern else pl.col(name)


def _per_row(expr: pl.Expr, response: pl.Expr) -> pl.Expr:
    """A constant or an aggregate, repeated for each row."""
    try:
        scalar = expr.meta.is_scalar()
    except pl.exceptions.ColumnNotFoundError:  # Polars cannot tell of a Python function's result
        scalar = False
    return pl.repeat(expr, response.len()) if scalar else expr


def _predictors(typed: Sequence[Typed], packed: Sequence[bool], y: pl.Expr) -> dict[str, Typed]:
    found: dict[str, Typed] = {}
    for (expr, dtype), was_packed in zip(typed, packed, strict=True):
        members = [(expr, dtype)]
        if was_packed and isinstance(dtype, pl.Struct):
            parts = {part.meta.output_name(): part for part in expr.meta.pop()}
            members = [(parts[name], kind) for name, kind in dtype.to_schema().items()]  # type: ignore[misc]
            members = [member for member in members if not member[0].meta.eq(y)]
        for member in members:
            name = member[0].meta.output_name()
            if name in found:
                raise ColumnError(
                    f"two predictors are named {name!r}; give one another name with `.alias(…)`"
                )
            found[name] = member
    return found


def _admit(inputs: dict[str, Typed], typed: Typed) -> str:
    """Add an input under its own name, or under a longer one if a predictor has that."""
    name = unused_name(typed[0].meta.output_name(), inputs)
    inputs[name] = typed
    return name
