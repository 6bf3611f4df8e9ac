"""`pl.col("y").regstat`, and its static types."""

from collections.abc import Iterable
from typing import cast

import polars as pl

from polars_regstat.polars_api.methods.factors import Factors
from polars_regstat.polars_api.methods.models import Models
from polars_regstat.polars_api.methods.rows import PerRow
from polars_regstat.polars_api.methods.scores import Scores


@pl.api.register_expr_namespace("regstat")
class ExprNamespace(Scores, Models, Factors, PerRow):
    """Statistics of a response. The result keeps the response's name.

    A row that misses any input, or has zero weight, is left out, and what is undefined is null.
    Fitting methods take predictors, or the right-hand side of a `formula`. Text, Categorical,
    Enum and Boolean predictors are factors.
    """


class Expr(pl.Expr):
    """What type checkers see: a Polars expression that has the namespace."""

    regstat: ExprNamespace


def col(name: str | Iterable[str], *more_names: str) -> Expr:
    """`pl.col`, with static types for `.regstat`.

    Examples
    --------
    >>> pl.DataFrame({"y": [1, 3, 2]}).select(rs.col("y").regstat.ss_total()).item()
    2.0
    """
    return cast(Expr, pl.col(name, *more_names))


def of(expr: pl.Expr) -> Expr:
    """Any expression, with static types for `.regstat`.

    Examples
    --------
    >>> pl.DataFrame({"y": [1, 3, 2]}).select(rs.of(pl.col("y") * 2).regstat.ss_total()).item()
    8.0
    """
    return cast(Expr, expr)
