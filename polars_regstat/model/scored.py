"""Given predictions as a model, so that their states go wherever those of a fit go.

Each column of predictions takes the place of a response, since each keeps its own complete rows.
The real response and any baseline take the place of the terms.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from polars_regstat.errors import ColumnError, require_columns
from polars_regstat.model import dtypes
from polars_regstat.model.formula import Formula
from polars_regstat.model.terms import Model, resolve
from polars_regstat.model.variables import Variable


def formula_of(y: str, predictions: Sequence[str], baseline: str | None) -> Formula:
    given = [y] if baseline is None else [y, baseline]
    for name in given:
        if not isinstance(name, str):
            raise ColumnError(f"the response and the baseline must be columns' names, got {name!r}")
    if not predictions:
        raise ColumnError("name at least one column of predictions")
    if y == baseline or set(given) & set(predictions):
        raise ColumnError(
            "the response, the baseline and the predictions must be different columns, got "
            + ", ".join(map(repr, [*given, *predictions]))
        )
    terms = tuple((Variable.column(name),) for name in given)
    return Formula(tuple(map(Variable.column, predictions)), terms, True)


def resolve_scores(
    formula: Formula, schema: Mapping[str, pl.DataType], weights: str | None, weight_kind: str
) -> Model:
    """Check such a formula against the columns' types."""
    require_columns(formula.columns, schema)
    roles = dict(zip(formula.predictor_columns, ("the response", "the baseline"), strict=False))
    for name in formula.columns:
        dtypes.require_number(name, schema[name], roles.get(name, "the predictions"))
    numbers = {name: pl.Int8() if dtype == pl.Boolean else dtype for name, dtype in schema.items()}
    return replace(resolve(formula, numbers, weights, weight_kind), scored=True)
