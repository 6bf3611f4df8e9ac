"""The two ways in which an expression hands its rows to Python, to fit all groups in one call."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
import polars.selectors as cs

from polars_regstat import polars_api
from polars_regstat.model import dtypes
from polars_regstat.polars_api import overlap
from polars_regstat.polars_api.exchange import Planned, Typed

_SEPARATE = 48  # inputs past which they are handed over as one struct


class ModelExpr(pl.Expr):
    """An expression whose own `over` groups the rows sooner than Polars can gather them."""

    _inputs: Sequence[pl.Expr] = ()
    _plan: Callable[[list[Typed]], Planned] | None = None

    def over(self, partition_by: Any = None, *more_exprs: Any, **options: Any) -> pl.Expr:
        keys = [*partition_by] if isinstance(partition_by, list | tuple) else [partition_by]
        keys, plan = [*keys, *more_exprs], self._plan
        if plan is None or options or not keys or not all(map(_is_name, keys)):
            return super().over(partition_by, *more_exprs, **options)

        def choose(typed: list[Typed]) -> pl.Expr:
            planned, typed_keys = plan(typed[: -len(keys)]), typed[-len(keys) :]
            # An input such as `x - x.mean()` must be evaluated within each group.
            row_by_row = all(expr.meta.is_row_separable() for expr in planned.inputs.values())
            if row_by_row and not any(_is_opaque(dtype) for _, dtype in typed_keys):
                return _as_columns(planned, [key for key, _ in typed_keys])
            return _as_lists(planned).over(keys)

        return pl.pipe_with_dtype([*self._inputs, *map(pl.col, keys)], choose)


def expression(inputs: Sequence[pl.Expr], plan: Callable[[list[Typed]], Planned]) -> pl.Expr:
    """The expression for a call that `plan` works out, once Polars knows its inputs' types."""
    expr = ModelExpr()
    vars(expr).update(vars(pl.pipe_with_dtype(inputs, lambda typed: _as_lists(plan(typed)))))
    expr._inputs, expr._plan = inputs, plan
    return expr


def column(name: str) -> pl.Expr:
    """The column of this name, even if the name looks like a pattern."""
    return cs.by_name(name).as_expr() if dtypes.is_pattern(name) else pl.col(name)


def _as_lists(planned: Planned) -> pl.Expr:
    """Polars gathers each group's rows into lists, in whatever context the expression stands."""

    def compute(lists: Sequence[pl.Series], **_: object) -> pl.Series:
        return polars_api.computing.of_lists(planned, lists)

    columns, output = _columns(planned), planned.output
    if len(columns) > _SEPARATE:
        lists = [overlap.structs({str(at): column for at, column in enumerate(columns)})]
    else:
        lists = overlap.lists(columns)
    dtype = pl.List(output.dtype) if output.per_row else output.dtype
    result = pl.map_batches(lists, compute, dtype, is_elementwise=True)
    result = result.explode(empty_as_null=False) if output.per_row else result
    return result.alias(planned.response.meta.output_name())


def _as_columns(planned: Planned, keys: Sequence[pl.Expr]) -> pl.Expr:
    """Python gets the whole columns with their keys, and gives a value for each row."""

    def compute(columns: Sequence[pl.Series], **_: object) -> pl.Series:
        return polars_api.computing.of_columns(planned, columns)

    result = pl.map_batches([*_columns(planned), *keys], compute, planned.output.dtype)
    return result.alias(planned.response.meta.output_name())


def _columns(planned: Planned) -> list[pl.Expr]:
    return [_per_row(expr, planned.response) for expr in planned.inputs.values()]


def _per_row(expr: pl.Expr, response: pl.Expr) -> pl.Expr:
    """A constant or an aggregate, repeated for each row."""
    try:
        scalar = expr.meta.is_scalar()
    except pl.exceptions.ColumnNotFoundError:  # Polars cannot tell of a Python function's result
        scalar = False
    return pl.repeat(expr, response.len()) if scalar else expr


def _is_name(key: object) -> bool:
    return isinstance(key, str) and not dtypes.is_pattern(key)


def _is_opaque(dtype: pl.DataType) -> bool:
    return dtype.is_nested() or isinstance(dtype, pl.Object | pl.Null)
