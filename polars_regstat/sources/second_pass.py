"""A fit's rows read again, and checked against what the fit saw."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_regstat.errors import SourceError, require_columns
from polars_regstat.groups import ragged
from polars_regstat.kernels.accumulate import DROPPED, INVALID, USED, WEIGHT
from polars_regstat.kernels.jit import Floats
from polars_regstat.model import dtypes
from polars_regstat.model.terms import resolve
from polars_regstat.sources.base import Source, needed
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.states.values import columns_of

_SAME = 1e-6  # of a column's size: rows that went through Float32 or text are still the same rows


def read_again(states: States, source: Source, extra: Sequence[str]) -> tuple[Rows, pl.DataFrame]:
    """The rows behind `states`, and a frame that starts with their `extra` columns."""
    model, by = states.model, [key.name for key in states.layout.keys]
    columns = needed(model, extra, by)
    require_columns(columns, source.names)
    frame = source.read(columns)
    factors = resolve(model.formula, frame.schema, model.weights).factors
    if changed := set(factors) ^ set(model.factors):
        raise SourceError(f"the source has changed: {changed.pop().label!r} has another type")
    model.require_kinds(frame.schema)
    again = columns_of(frame)
    for key in states.layout.keys:  # in the fit's own type, so that groups sort as they did there
        if again[key.name].dtype != key.dtype:
            again[key.name] = _as_fitted(again[key.name], key)
    rows = Rows.by_keys(model, again, by)
    _require_same(states, rows.states)
    return rows, frame


def _as_fitted(column: pl.Series, key: pl.Series) -> pl.Series:
    text = dtypes.is_text(key.dtype) and dtypes.is_text(column.dtype)
    return (column.cast(pl.String) if text else column).cast(key.dtype, strict=False)


def _require_same(fitted: States, found: States) -> None:
    ours, theirs = fitted.layout, found.layout
    same_keys = all(a.equals(b) for a, b in zip(ours.keys, theirs.keys, strict=True))
    for before, after in zip(fitted.split(), found.split(), strict=True):
        counts, sums, scales = _fingerprint(before)
        new_counts, new_sums, _ = _fingerprint(after)
        if counts.sum() != new_counts.sum():
            problem = f"the fit saw {counts.sum():,.0f} rows, and there are {new_counts.sum():,.0f}"
        elif not same_keys:
            problem = "its groups are not the ones that the fit saw"
        elif (counts != new_counts).any():
            problem = "some group has other numbers of complete rows than the fit saw"
        elif (np.abs(sums - new_sums) > _SAME * scales).any():
            problem = "its values are not the ones that the fit saw"
        else:
            continue
        raise SourceError(f"the source has changed: {problem}; fit it again")


def _fingerprint(states: States) -> tuple[Floats, Floats, Floats]:
    """Per group: counts of rows, each column's weighted sum, and a bound on that sum's size."""
    (tallies, shifts, factors), offsets = states.cells, states.layout.offsets
    weight, root = tallies[:, [WEIGHT]], factors[:, 0, :1]
    with np.errstate(all="ignore"):
        sums = weight * shifts + root * factors[:, 0]
        sizes = weight * np.abs(shifts) + root * np.sqrt(np.einsum("cij,cij->cj", factors, factors))
        sound = (ragged.sums(tallies[:, INVALID], offsets) == 0)[:, None]
        counts = np.column_stack([tallies[:, USED] + tallies[:, INVALID], tallies[:, DROPPED]])
        totals = np.nan_to_num(ragged.sums(sums, offsets) * sound)
        return ragged.sums(counts, offsets), totals, ragged.sums(sizes, offsets)
