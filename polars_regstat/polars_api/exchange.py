"""What passes between an expression and the Python function that Polars calls for it."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

from polars_regstat.model.terms import Model
lazy from polars_regstat.states.rows import Rows

Typed = tuple[pl.Expr, pl.DataType]


class Output(NamedTuple):
    """What an expression gives: a value for each group or, if `per_row`, for each row."""

    compute: "Callable[[Rows], pl.Series]"  # noqa: UP037 (a NamedTuple would import `Rows`)
    dtype: pl.DataType  # of one value
    per_row: bool = False


class Planned(NamedTuple):
    """A call, once its inputs' types are known."""

    model: Model
    output: Output
    inputs: dict[str, pl.Expr]  # by their names in the model
    response: pl.Expr
