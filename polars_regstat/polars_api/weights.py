"""`weights="1/conc^2"` as an expression."""

import operator
from collections.abc import Callable
from typing import Any

import polars as pl
import polars.selectors as cs

from polars_regstat.errors import require_columns
from polars_regstat.model.variables import Node, Operation, Variable, calculation
from polars_regstat.polars_api.scoring import as_number

_FUNCTIONS: dict[str, Callable[..., pl.Expr]] = {
    "log": pl.Expr.log, "log2": lambda x: x.log(2), "log10": pl.Expr.log10, "log1p": pl.Expr.log1p,
    "exp": pl.Expr.exp, "sqrt": pl.Expr.sqrt, "abs": pl.Expr.abs, "neg": operator.neg,
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "^": operator.pow,
}  # fmt: skip


def weights_from(text: str) -> pl.Expr:
    """The column of that name or, if the frame has none, the calculation that it spells."""
    variable = calculation(text)
    if variable is None:
        return pl.col(text)
    present = cs.by_name(text, *variable.columns, require_all=False)

    def choose(typed: list[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        dtype = typed[0][1]
        schema = dict(dtype.to_schema()) if isinstance(dtype, pl.Struct) else {}
        return pl.col(text) if text in schema else _calculated(variable, schema).alias(text)

    return pl.pipe_with_dtype([pl.struct(pl.lit(0).alias(f"{text} "), present)], choose)


def _calculated(variable: Variable, schema: dict[str, Any]) -> pl.Expr:
    """As in a formula, a missing input leaves the row out, and what is not finite is invalid."""
    require_columns(variable.columns, schema)
    inputs = {n: as_number(pl.col(n), schema[n], "the weights") for n in variable.columns}

    def value(node: Node) -> pl.Expr:
        if isinstance(node, Operation):
            return _FUNCTIONS[node.function](*map(value, node.operands))
        return inputs[node].fill_nan(None) if isinstance(node, str) else pl.lit(node, pl.Float64)

    infinite = pl.any_horizontal(column.is_infinite() for column in inputs.values())
    return (value(variable.node) + pl.when(infinite).then(float("nan")).otherwise(0)).fill_nan(
        float("inf")
    )
