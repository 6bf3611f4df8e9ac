"""A fit's rows read again in batches, placed in its cells, and checked against what it saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np
import polars as pl

from polars_regstat.errors import SourceError, require_columns
from polars_regstat.groups.layout import Layout, Placement
from polars_regstat.groups.matching import match
from polars_regstat.groups.numbering import number_jointly
from polars_regstat.kernels.accumulate import DROPPED, INVALID, ROUGH, USED, Cells
from polars_regstat.kernels.jit import Floats, Ints, quietly
from polars_regstat.model.terms import resolve
from polars_regstat.sources.base import BATCH_ROWS, Source, needed
from polars_regstat.states.folding import add_cells
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States, empty_cells, state_width
from polars_regstat.states.values import columns_of

# How far a value may have moved, beside its size: in a trip through text, or through Float32.
_THROUGH_TEXT, _THROUGH_FLOAT32 = 1e-13, 1e-6
_FOLDING = 1e-10  # of a cross-product: far more than another order of the rows changes it
_ROWS_PER_CELL = 8  # in a batch, so that matching the cells costs less than reading the rows


def read_again(states: States, source: Source, extra: Sequence[str]) -> Iterator[Rows]:
    """One batch at least. After the last, this raises unless they were the rows of `states`."""
    model, layout = replace(states.model, before_renaming=()), states.layout
    columns = needed(model, extra, layout.by)
    require_columns(columns, source.names)
    schema = source.empty(columns).schema
    factors = resolve(model.formula, schema, model.weights).factors
    if changed := set(factors) ^ set(model.factors):
        _refuse(f"{changed.pop().label!r} has another type")
    model.require_kinds(schema)
    size = layout.n_cells, state_width(model), len(model.covariates)
    found = [empty_cells(*size) for _ in states.per_response]
    for frame in source.pieces(columns, max(BATCH_ROWS, _ROWS_PER_CELL * layout.n_cells)):
        rows = Rows.by_keys(model, columns_of(frame), layout.by)
        places = _places(layout, rows.layout)
        for cells, total in zip(rows.fold().per_response, found, strict=True):
            add_cells(cells, places, total)
        cells_of_rows, bounds = rows.placement
        yield replace(rows, layout=layout, placement=Placement(places[cells_of_rows], bounds))
    narrow = any(schema[name] == pl.Float32 for name in model.columns)
    for before, after in zip(states.per_response, found, strict=True):
        coarse = narrow or before.tallies[:, ROUGH].any()
        _require_same(before, after, _THROUGH_FLOAT32 if coarse else _THROUGH_TEXT)


def _places(ours: Layout, theirs: Layout) -> Ints:
    """Each of their cells' place among ours."""
    places = match(ours.keys, ours.n_groups, theirs.keys, theirs.n_groups)[theirs.groups]
    if (places < 0).any():
        _refuse("its groups are not the ones that the fit saw")
    if not ours.levels:
        return places
    parts = [(np.concatenate([ours.groups, places]), max(ours.n_groups, 1))]
    for at, (known, levels) in enumerate(zip(ours.levels, theirs.levels, strict=True)):
        # Here 0 is a level that we lack, and 1 a missing one.
        codes = np.append(match([known], len(known), [levels], len(levels)) + 2, 1)
        codes[:-1][codes[:-1] == 1] = 0
        parts.append(
            (np.concatenate([ours.codes[at] + 2, codes[theirs.codes[at]]]), len(known) + 2)
        )
    numbers, examples = number_jointly(parts)
    if len(examples) > ours.n_cells:
        _refuse("its levels are not the ones that the fit saw")
    cells = np.empty(ours.n_cells, dtype=np.int64)
    cells[numbers[: ours.n_cells]] = np.arange(ours.n_cells)
    return cells[numbers[ours.n_cells :]]


def _require_same(before: Cells, after: Cells, moved: float) -> None:
    counts, new_counts = (
        np.column_stack([t[:, USED] + t[:, INVALID], t[:, DROPPED]])
        for t in (before.tallies, after.tallies)
    )
    if counts.sum() != new_counts.sum():
        _refuse(f"the fit saw {counts.sum():,.0f} rows, and there are {new_counts.sum():,.0f}")
    if (counts != new_counts).any():
        _refuse("some group has other numbers of complete rows than the fit saw")
    if _differ(before, after, moved):
        _refuse("its values are not the ones that the fit saw")


@quietly
def _differ(before: Cells, after: Cells, moved: float) -> bool:
    """Compare every cross-product in every cell, which shuffling or swapping values changes."""
    root = before.factors[:, 0, :1]
    spread = np.sqrt(np.einsum("cij,cij->cj", before.factors, before.factors))
    slip = moved * (spread + root * np.abs(before.shifts)) + _FOLDING * spread
    allowed = _outer(spread + slip, slip) + _outer(slip, spread)
    shifted = after.factors.copy()
    shifted[:, 0] += after.factors[:, 0, :1] * (after.shifts - before.shifts)
    gaps = np.abs(_crossed(shifted) - _crossed(before.factors))
    sound = before.tallies[:, INVALID] == 0
    return bool(((gaps > allowed) | (after.tallies[:, INVALID] > 0)[:, None, None])[sound].any())


def _outer(left: Floats, right: Floats) -> Floats:
    return left[:, :, None] * right[:, None, :]


def _crossed(factors: Floats) -> Floats:
    crossed: Floats = factors.transpose(0, 2, 1) @ factors
    return crossed


def _refuse(problem: str) -> NoReturn:
    raise SourceError(f"the source has changed: {problem}; fit it again")
