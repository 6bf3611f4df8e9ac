"""The ways to get a `Fit` or `Scores`, and the ANOVA table of results aggregated elsewhere."""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from polars_regstat import files
from polars_regstat.errors import ColumnError, RegstatError, SourceError, require_columns
from polars_regstat.kernels.threads import refuse_if_forked
from polars_regstat.model import scored
from polars_regstat.model.formula import parse, parse_right_side
from polars_regstat.model.terms import resolve, weights_of
from polars_regstat.model.tokens import backticked
from polars_regstat.model.variables import unused_name
from polars_regstat.options import Keys, Names, WeightKind, names
from polars_regstat.requests import Request
from polars_regstat.result import Fit
from polars_regstat.result.scores import Scores
from polars_regstat.sources import aggregated as engine_output
from polars_regstat.sources.base import Source
from polars_regstat.sources.derived import Derived, deriving
from polars_regstat.sources.dispatch import in_memory, source_of
from polars_regstat.states import limits, merging, storage
from polars_regstat.states.state import States
from polars_regstat.tables.anova_table import from_sums


def fit(
    data: Any,
    formula: str,
    *,
    by: Keys = None,
    weights: str | pl.Expr | None = None,
    weight_kind: WeightKind = "precision",
    responses: Names | cs.Selector = None,
    progress: bool = False,
) -> Fit:
    """Fit a linear model in each group of `data`, in one pass over the columns that it needs.

    `data` is a Polars, pandas or Spark frame, a DuckDB relation or an Arrow stream. Rows that
    miss an input, or have zero weight, are dropped and counted. A null key is a group.
    `by` and `weights` take names or Polars expressions, and `weights` also text such as '1/x^2'.
    With `responses`, names or a selector, the formula is the right-hand side alone.

    Examples
    --------
    >>> df = pl.DataFrame({"g": list("aaabbb"), "x": [1, 2, 3] * 2, "y": [1, 3, 2, 2, 4, 7]})
    >>> rs.fit(df, "y ~ x", by="g").summary()["r2"].round(3).to_list()
    [0.25, 0.987]
    """
    source = source_of(data)
    keys, weights, derived = _named(by, weights, source.names)
    weighted_by, offered = _other_columns(source, keys, weights, derived)
    if responses is not None:
        formula = _with_responses(formula, responses, source, offered)
    parsed, source = parse(formula, offered), deriving(source, derived)
    columns = list(dict.fromkeys([*parsed.columns, *weighted_by]))
    source.require([*columns, *keys])
    Request("summary", parsed).refuse_clashes(keys)
    model = resolve(parsed, source.empty(columns).schema, weights, weight_kind)
    fitted = Fit(states := source.reduce(model, keys, progress), source, derived)
    limits.check_references(states)
    return fitted


def score(
    data: Any,
    y: str,
    predictions: Names | cs.Selector,
    *,
    baseline: str | None = None,
    by: Keys = None,
    weights: str | pl.Expr | None = None,
    weight_kind: WeightKind = "precision",
    progress: bool = False,
) -> Scores:
    """Score given `predictions` of `y` in each group of `data`, in one pass.

    `predictions` is a name, a list or a selector. Each column is a model, and keeps its own
    complete rows. With a `baseline`, R² compares it with that column in place of the mean, on the
    rows that have both. The other arguments are those of `rs.fit`.

    Examples
    --------
    >>> df = pl.DataFrame({"y": [1, 3, 2], "old": [2, 2, 2], "new": [1, 3, 3]})
    >>> rs.score(df, "y", ["old", "new"]).summary()["model", "r2"].rows()
    [('old', 0.0), ('new', 0.5)]
    """
    source = source_of(data)
    keys, weights, derived = _named(by, weights, source.names)
    weighted_by, offered = _other_columns(source, keys, weights, derived)
    free = [name for name in offered if name not in (y, baseline)]
    formula = scored.formula_of(y, _picked(predictions, "predictions", source, free), baseline)
    source, columns = (
        deriving(source, derived),
        list(dict.fromkeys([*formula.columns, *weighted_by])),
    )
    source.require([*columns, *keys])
    Request("score", formula).refuse_clashes(keys)
    model = scored.resolve_scores(formula, source.empty(columns).schema, weights, weight_kind)
    return Scores(source.reduce(model, keys, progress), source, derived)


def _other_columns(
    source: Source, keys: list[str], weights: str | None, derived: Derived
) -> tuple[Sequence[str], list[str]]:
    """The columns of the weights, and the columns that are neither those nor keys."""
    weighting = weights_of(weights, [*source.names, *derived])
    weighted_by = () if weighting is None else weighting.columns
    inputs = [name for expr in derived.values() for name in expr.meta.root_names()]
    require_columns(inputs, source.names)
    return weighted_by, [name for name in source.names if name not in (*keys, *weighted_by)]


def _picked(
    given: Names | cs.Selector, argument: str, source: Source, free: Collection[str]
) -> list[str]:
    """Names as they are given, or those of the `free` columns that a selector picks."""
    if isinstance(given, cs.Selector):
        chosen = [n for n in cs.expand_selector(source.empty(source.names), given) if n in free]
    else:
        chosen = names(given, argument)
    if not chosen:
        raise ColumnError(f"`{argument}` picks no column: {given}")
    return chosen


def _named(
    by: Keys, weights: str | pl.Expr | None, columns: Sequence[str]
) -> tuple[list[str], str | None, Derived]:
    """The names of the keys and the weights, and the expressions behind any that are computed."""
    derived: dict[str, pl.Expr] = {}

    def name_of(item: Any, computed: str | None = None) -> Any:
        if not isinstance(item, pl.Expr):
            return item
        if item.meta.has_multiple_outputs() or not item.meta.root_names():
            raise ColumnError(
                f"a key or a weight must be one expression of the data's columns; got {item}"
            )
        if item.meta.is_column():
            return item.meta.output_name()
        name = computed or item.meta.output_name()
        derived[name] = item
        return name

    keys = names([*map(name_of, by)] if isinstance(by, list | tuple) else name_of(by), "by")
    return keys, name_of(weights, unused_name("weights", [*columns, *keys])), derived


def _with_responses(
    terms: str, responses: Names | cs.Selector, source: Source, offered: Sequence[str]
) -> str:
    """A selector leaves out the keys, the weights and the predictors."""
    free = set(offered) - set(parse_right_side(terms).columns)  # raises if it has responses
    chosen = _picked(responses, "responses", source, free)
    return f"{' + '.join(map(backticked, chosen))} ~ {terms.lstrip().removeprefix('~')}"


def load(path: files.PathLike) -> Any:
    """Read the `Fit` or `Scores` that `save` wrote or, given a glob, merge all that match it.

    Methods that need the fit's rows take them as `data=`.

    Examples
    --------
    >>> for day in (1, 2):
    ...     rs.fit(pl.DataFrame({"x": [1, 2], "y": [day, 5]}), "y ~ x").save(f"day-{day}.parquet")
    >>> rs.load("day-*.parquet").summary()["n"].to_list()
    [4]
    """
    refuse_if_forked()
    parts = _loaded(files.matching(path))
    first = next(parts)
    return _result_of(merging.merge_stream(chain([first], parts), first.layout.by))


def _result_of(states: States) -> Fit | Scores:
    return Scores(states) if states.model.scored else Fit(states)


def _loaded(paths: Sequence[Path]) -> Iterator[States]:
    first = None
    for path in paths:
        states = storage.decode(path.read_bytes(), repr(str(path)))
        first = first or states
        try:
            merging.shared_model([first, states])
        except RegstatError as error:
            raise SourceError(f"{error}, in {str(paths[0])!r} and {str(path)!r}") from error
        yield states


def from_state(aggregated: Any, *, terms: Names = None, response: str | None = None) -> Any:
    """Make a `Fit` or `Scores` from a column of states. The other columns are the keys.

    Rows that share keys are merged. `terms`, a list or text such as 'a + b', renames the
    predictors, and `response` the response.

    Examples
    --------
    >>> df = pl.DataFrame({"day": [1, 1, 2, 2], "x": [1, 2, 3, 4], "y": [1, 3, 2, 5]})
    >>> daily = df.group_by("day").agg(pl.col("y").regstat.state("x"))
    >>> round(rs.from_state(daily.drop("day")).summary()["r2"].item(), 6)
    0.691429
    """
    if isinstance(terms, str):
        terms = [":".join(v.label for v in term) for term in parse_right_side(terms).terms]
    renamed = None if terms is None else names(terms, "terms")
    return _result_of(engine_output.states_of(in_memory(aggregated), renamed, response))


def anova_table(aggregated: Any) -> pl.DataFrame:
    """`Model`, `Error` and `Total` rows per group, from a `Fit` or from either engine's summaries.

    A frame or relation needs `df_model, df_resid, ss_model, ss_resid`, or one summary struct.
    Its other columns are the keys.

    Examples
    --------
    >>> df = pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]})
    >>> rs.anova_table(df.select(pl.col("y").regstat.summary("x")))["ss"].round(2).to_list()
    [6.05, 2.7, 8.75]
    """
    if isinstance(aggregated, Fit):
        return aggregated.anova_table()
    keys, sums = engine_output.summaries(in_memory(aggregated))
    Request("anova_table", None).refuse_clashes(key.name for key in keys)
    return from_sums(*sums).with_keys(keys)
