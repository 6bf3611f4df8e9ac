"""A fit's rows read again in batches, placed in its cells, and checked against what it saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NoReturn

import numpy as np
import polars as pl

from polars_regstat.errors import SourceError
from polars_regstat.groups.layout import Layout, Placement
from polars_regstat.groups.matching import match
from polars_regstat.groups.numbering import number_jointly
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import DROPPED, INVALID, ROUGH, USED, Cells
from polars_regstat.kernels.arrays import Ints
from polars_regstat.kernels.sameness import differ
from polars_regstat.model.dtypes import require_number
from polars_regstat.model.terms import factors_of
from polars_regstat.sources.base import BATCH_ROWS, Source, needed
from polars_regstat.states.folding import add_cells
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States, empty_cells, state_width
from polars_regstat.states.values import columns_of

# How far a value may have moved, beside its size: in a trip through text, or through Float32.
_THROUGH_TEXT, _THROUGH_FLOAT32 = 1e-13, 1e-6
_IN_CACHE = 64  # groups whose bases a batch can visit in any order
_ROWS_PER_CELL = 8  # in a batch, so that matching the cells costs less than reading the rows


def read_again(states: States, source: Source, extra: Sequence[str]) -> Iterator[Rows]:
    """Yield at least one batch, and raise at the end unless the rows were those of `states`."""
    model, layout = replace(states.model, before_renaming=()), states.layout
    by = [source.key(name) for name in layout.by]
    columns = needed(model, extra, by)
    source.require(columns)
    schema = source.empty(columns).schema
    for name in (*model.formula.number_columns, *model.weight_columns):
        require_number(name, schema[name], "a column that was fitted as a number")
    factors = factors_of(model.formula, schema)
    if changed := set(factors) ^ set(model.factors):
        _refuse(f"{changed.pop().label!r} has another type")
    model.require_kinds(schema)
    size = layout.n_cells, state_width(model), len(model.covariates)
    found = [empty_cells(*size) for _ in states.per_response]
    for frame in source.pieces(columns, max(BATCH_ROWS, _ROWS_PER_CELL * layout.n_cells)):
        rows = Rows.by_keys(model, columns_of(frame), by)
        places = _places(layout, rows.layout)
        for cells, total in zip(rows.fold().per_response, found, strict=True):
            add_cells(cells, places, total)
        cells_of_rows, bounds = rows.placement
        yield replace(rows, layout=layout, placement=Placement(places[cells_of_rows], bounds))
    narrow = any(schema[name] == pl.Float32 for name in model.columns)
    for before, after in zip(states.per_response, found, strict=True):
        coarse = narrow or before.tallies[:, ROUGH].any()
        _require_same(before, after, _THROUGH_FLOAT32 if coarse else _THROUGH_TEXT)


def read_grouped(states: States, source: Source, extra: Sequence[str]) -> Iterator[Rows]:
    """Like `read_again`, with each batch sorted by group."""
    return (grouped(rows, extra) for rows in read_again(states, source, extra))


def grouped(rows: Rows, extra: Sequence[str]) -> Rows:
    """The rows sorted by group, in which order they are projected several times faster."""
    layout = rows.layout
    if rows.placement.bounds is not None or layout.n_groups <= _IN_CACHE:
        return rows
    order, _ = sort_by_number(layout.groups_of(rows.placement.cells), layout.n_groups)
    return rows.take(order, extra)


def _places(ours: Layout, theirs: Layout) -> Ints:
    """The position of each of a batch's cells among the fit's cells."""
    places = match(ours.keys, ours.n_groups, theirs.keys, theirs.n_groups)[theirs.groups]
    if (places < 0).any():
        _refuse("its groups are not the ones that the fit saw")
    if not ours.levels:
        return places
    if np.array_equal(ours.groups, places) and _same_levels(ours, theirs):  # one batch has all
        return np.arange(ours.n_cells)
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


def _same_levels(ours: Layout, theirs: Layout) -> bool:
    pairs = zip(ours.levels, theirs.levels, strict=True)
    alike = all(a.equals(b, check_dtypes=True) for a, b in pairs)
    return alike and np.array_equal(ours.codes, theirs.codes)


def _require_same(before: Cells, after: Cells, moved: float) -> None:
    counts, new_counts = (
        np.stack([t[:, USED] + t[:, INVALID], t[:, DROPPED]])
        for t in (before.tallies, after.tallies)
    )
    if counts.sum() != new_counts.sum():
        _refuse(f"the fit saw {counts.sum():,.0f} rows, and there are {new_counts.sum():,.0f}")
    if (counts != new_counts).any():
        _refuse("some group has other numbers of complete rows than the fit saw")
    if _differ(before, after, moved):
        _refuse("its values are not the ones that the fit saw")


def _differ(before: Cells, after: Cells, moved: float) -> bool:
    size, width = before.shifts.shape
    found = threads.over_range(lambda a, b: differ(a, b, before, after, moved), size, width**2 / 8)
    return any(found)


def _refuse(problem: str) -> NoReturn:
    raise SourceError(f"the source has changed: {problem}; fit it again")
