"""What passes between an expression and the Python function that Polars calls for it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl


class Gathered(NamedTuple):
    """The inputs, with each group's rows together."""

    columns: dict[str, pl.Series]
    bounds: Any  # an array, with where each group starts


class Output(NamedTuple):
    compute: Callable[[Gathered], pl.Series]  # a value per group
    dtype: pl.DataType
    per_row: bool = False  # the value is a list, to be spread over the group's rows
