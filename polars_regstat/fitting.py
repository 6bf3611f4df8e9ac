"""The ways to get a `Fit`, and the ANOVA table of results aggregated elsewhere."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from polars_regstat import files
from polars_regstat.errors import RegstatError, SourceError, require_columns
from polars_regstat.model.formula import parse, parse_right_side
from polars_regstat.model.terms import resolve
from polars_regstat.options import Names, WeightKind, names
from polars_regstat.result import Fit
from polars_regstat.sources import aggregated as engine_output
from polars_regstat.sources.dispatch import frame_of, source_of
from polars_regstat.states import limits, merging, storage
from polars_regstat.states.state import States
from polars_regstat.tables.anova_table import from_sums
from polars_regstat.tables.catalogue import Request


def fit(
    data: Any,
    formula: str,
    *,
    by: Names = None,
    weights: str | None = None,
    weight_kind: WeightKind = "precision",
    progress: bool = False,
) -> Fit:
    """Fit a linear model in each group of `data`, in one pass over the columns that it needs.

    `data` is a Polars, pandas or Spark frame, a DuckDB relation or an Arrow stream. Rows that
    miss an input, or have zero weight, are dropped and counted. A null key is a group.

    Examples
    --------
    >>> df = pl.DataFrame({"g": list("aaabbb"), "x": [1, 2, 3] * 2, "y": [1, 3, 2, 2, 4, 7]})
    >>> rs.fit(df, "y ~ x", by="g").summary()["r2"].round(3).to_list()
    [0.25, 0.987]
    """
    source, parsed, keys = source_of(data), parse(formula), names(by, "by")
    columns = list(dict.fromkeys([*parsed.columns, *names(weights, "weights")]))
    require_columns([*columns, *keys], source.names)
    Request("summary").refuse_clashes(keys, len(parsed.responses))
    model = resolve(parsed, source.empty(columns).schema, weights, weight_kind)
    fitted = Fit(states := source.reduce(model, keys, progress), source)
    limits.check_references(states)
    return fitted


def load(path: files.PathLike) -> Fit:
    """Read a fit that `Fit.save` wrote or, given a glob, merge all that match it.

    Methods that need the fit's rows take them as `data=`.
    """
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
    Request("anova_table").refuse_clashes((key.name for key in keys), 1)
    return from_sums(*sums).with_keys(keys)
