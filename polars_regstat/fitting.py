"""The ways to get a `Fit`, and the ANOVA table of results aggregated elsewhere."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from polars_regstat import files
from polars_regstat.catalogue import Request
from polars_regstat.errors import ColumnError, RegstatError, SourceError, require_columns
from polars_regstat.kernels.threads import refuse_if_forked
from polars_regstat.model.formula import parse, parse_right_side
from polars_regstat.model.terms import resolve, weights_of
from polars_regstat.model.tokens import backticked
from polars_regstat.model.variables import unused_name
from polars_regstat.options import Keys, Names, WeightKind, names
from polars_regstat.result import Fit
from polars_regstat.sources import aggregated as engine_output
from polars_regstat.sources.base import Source
from polars_regstat.sources.derived import Derived, deriving
from polars_regstat.sources.dispatch import frame_of, source_of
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
    weighting = weights_of(weights, [*source.names, *derived])
    roles = [*keys, *(() if weighting is None else weighting.columns)]
    inputs = [name for expr in derived.values() for name in expr.meta.root_names()]
    require_columns(inputs, source.names)
    offered = [name for name in source.names if name not in roles]
    if responses is not None:
        formula = _with_responses(formula, responses, source, offered)
    parsed, source = parse(formula, offered), deriving(source, derived)
    columns = list(dict.fromkeys([*parsed.columns, *roles[len(keys) :]]))
    source.require([*columns, *keys])
    Request("summary", parsed).refuse_clashes(keys)
    model = resolve(parsed, source.empty(columns).schema, weights, weight_kind)
    fitted = Fit(states := source.reduce(model, keys, progress), source, derived)
    limits.check_references(states)
    return fitted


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
    if isinstance(responses, cs.Selector):
        free = set(offered) - set(parse_right_side(terms).columns)
        chosen = [n for n in cs.expand_selector(source.empty(source.names), responses) if n in free]
    else:
        chosen = names(responses, "responses")
    if not chosen:
        raise ColumnError(f"`responses` picks no column: {responses}")
    parse_right_side(terms)  # raises if it has responses of its own
    return f"{' + '.join(map(backticked, chosen))} ~ {terms.lstrip().removeprefix('~')}"


def load(path: files.PathLike) -> Fit:
    """Read a fit that `Fit.save` wrote or, given a glob, merge all that match it.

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
    return Fit(merging.merge_stream(chain([first], parts), first.layout.by))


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


def from_state(aggregated: Any, *, terms: Names = None, response: str | None = None) -> Fit:
    """Make a fit from a column of `state` or `regstat_state`. The other columns are the keys.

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
    return Fit(engine_output.states_of(frame_of(aggregated), renamed, response))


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
    keys, sums = engine_output.summaries(frame_of(aggregated))
    Request("anova_table", None).refuse_clashes(key.name for key in keys)
    return from_sums(*sums).with_keys(keys)
