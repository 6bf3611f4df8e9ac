"""Which groups and cells there are, and which cell each row belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError, suggest
from polars_regstat.groups import ragged
from polars_regstat.groups.numbering import (
    Numbering,
    number_column,
    number_jointly,
    number_rows,
    runs_of_sorted,
)
from polars_regstat.kernels import threads
from polars_regstat.kernels.arrays import Ints
from polars_regstat.model import dtypes
from polars_regstat.model.terms import Model

MISSING = -1  # the code of a null level
_PROBE, _LONG_RUN = 4096, 32  # rows sampled, and the mean run length that makes runs worth finding


@dataclass(frozen=True)
class Layout:
    """Cells sorted by group, and groups sorted by key."""

    keys: tuple[pl.Series, ...]  # one value per group
    offsets: Ints  # (groups + 1): where each group's cells start
    codes: Ints  # (factors, cells): positions in `levels`, or MISSING
    levels: tuple[pl.Series, ...]  # per factor, the reference first

    @property
    def by(self) -> list[str]:
        return [key.name for key in self.keys]

    def key(self, name: str) -> pl.Series:
        if name not in self.by:
            raise ColumnError(f"{name!r} is not a key of this fit; {suggest(str(name), self.by)}")
        return self.keys[self.by.index(name)]

    def number_without(self, name: str) -> Numbering:
        """The groups, numbered by all their keys but one."""
        left_out = self.key(name)
        return number_rows([key for key in self.keys if key is not left_out], self.n_groups)

    @property
    def n_groups(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_cells(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def groups(self) -> Ints:
        """Each cell's group."""
        return ragged.owners(ragged.sizes_of(self.offsets))

    def groups_of(self, cells: Ints) -> Ints:
        """The group of each of `cells`. Without factors, a cell is a group."""
        return self.groups[cells] if self.levels else cells

    def cell_levels(self) -> list[pl.Series]:
        """Each factor's level in each cell."""
        return [
            levels.extend_constant(None, 1).gather(np.where(codes < 0, len(levels), codes))
            for levels, codes in zip(self.levels, self.codes, strict=True)
        ]


class Placement(NamedTuple):
    """The cell of each row or, if `bounds` is given, of each run of rows."""

    cells: Ints
    bounds: Ints | None = None

    def per_row(self) -> Ints:
        if self.bounds is None:
            return self.cells
        return self.cells.repeat(ragged.sizes_of(self.bounds))


def endless(column: pl.Series) -> pl.Series | None:
    """Marks the dates that are past any calendar, as DuckDB's `infinity` is, if there are any."""
    if not isinstance(column.dtype, pl.Date | pl.Datetime):
        return None
    most = dtypes.last_tick(column.dtype)
    lost = ~column.to_physical().is_between(-most, most).fill_null(True)
    return lost if lost.any() else None


def as_labels(column: pl.Series) -> pl.Series:
    """A column as labels, in which NaN is missing just as null is."""
    return column.fill_nan(None) if column.dtype.is_float() else column


def level_labels(levels: pl.Series) -> pl.Series:
    """Levels as they appear in a term's name: 2.0 reads `2`, as in R."""
    if levels.dtype.is_float() or levels.dtype.is_decimal():
        return levels.cast(pl.String).str.replace(r"(\.\d*[1-9])0*$|\.0*$", "${1}")
    if (lost := endless(levels)) is not None:
        ends = pl.Series(np.where(levels.to_physical().fill_null(0) < 0, "-infinity", "infinity"))
        finite = levels.to_physical().set(lost, None).cast(levels.dtype)
        return ends.zip_with(lost, finite.cast(str))
    return levels.dt.to_string() if isinstance(levels.dtype, pl.Duration) else levels.cast(str)


def arrange(
    model: Model, keys: Sequence[pl.Series], factors: Sequence[pl.Series], height: int
) -> tuple[Layout, Placement]:
    """Lay out rows that come in any order."""
    if len(keys) == 1 and not factors and height > _PROBE:
        runs = runs_of_sorted(dtypes.usable(keys[0]), height // _LONG_RUN)
        if runs is not None:
            layout, placement = arrange_lists(model, runs, [])
            return replace(layout, keys=(keys[0][runs[:-1]],)), placement
    bounds = _runs([*map(dtypes.usable, keys), *factors], height)
    if bounds is not None:
        keys, factors = ([c[bounds[:-1]] for c in part] for part in (keys, factors))
        height = len(bounds) - 1
    groups, examples = number_rows(keys, height, borrow=not factors)
    distinct = tuple(key[examples] for key in keys)
    layout, cells = _subdivide(model, distinct, groups, len(examples), factors)
    return layout, Placement(cells, bounds)


def arrange_lists(
    model: Model, bounds: Ints, factors: Sequence[pl.Series]
) -> tuple[Layout, Placement]:
    """Lay out rows that an engine has already gathered by group. Groups may be empty."""
    sizes = ragged.sizes_of(bounds)
    groups = ragged.owners(sizes) if factors else np.arange(len(sizes))
    layout, cells = _subdivide(model, (), groups, len(sizes), factors)
    return layout, Placement(cells, None if factors else bounds)


def _runs(labels: Sequence[pl.Series], height: int) -> Ints | None:
    """The bounds of runs of equal labels, if the first rows suggest that runs are long."""
    if not labels:
        return np.array([0, height] if height else [0])

    def changes(low: int, high: int) -> Ints:
        size = high - low
        differ = [c.slice(low, size).ne_missing(c.slice(low + 1, size)) for c in labels]
        for other in differ[1:]:
            differ[0] |= other
        return differ[0].arg_true().to_numpy().astype(np.int64) + (low + 1)

    if height <= _PROBE or len(changes(0, _PROBE)) * _LONG_RUN > _PROBE:
        return None
    return np.concatenate([[0], *threads.over_range(changes, height - 1, 0.1), [height]])


def _subdivide(
    model: Model,
    keys: tuple[pl.Series, ...],
    groups: Ints,
    n_groups: int,
    factors: Sequence[pl.Series],
) -> tuple[Layout, Ints]:
    if not factors:
        return Layout(keys, np.arange(n_groups + 1), np.zeros((0, n_groups), np.int64), ()), groups
    coded = [_code(c, v.reference) for c, v in zip(factors, model.factors, strict=True)]
    parts = [(numbers, len(recode)) for numbers, recode, _ in coded]
    cells, examples = number_jointly([(groups, n_groups), *parts])
    codes = np.empty((len(coded), len(examples)), np.int64)

    def decode(low: int, high: int) -> None:
        for out, (numbers, recode, _) in zip(codes, coded, strict=True):
            recode.take(numbers.take(examples[low:high]), out=out[low:high], mode="clip")

    threads.over_pieces(decode, len(examples))
    offsets = np.array([0, len(examples)])
    if n_groups != 1:
        offsets = ragged.offsets_of(np.bincount(groups.take(examples), minlength=n_groups))
    return Layout(keys, offsets, codes, tuple(levels for _, _, levels in coded)), cells


def _code(column: pl.Series, reference: str | None) -> tuple[Ints, Ints, pl.Series]:
    """Number a factor's values. Gives the rows' numbers, their codes and the sorted levels."""
    column = as_labels(dtypes.usable(column))
    numbers, examples = number_column(column)
    levels = column[examples].drop_nulls()
    order = np.arange(len(levels))
    if reference is not None:
        order = np.argsort((level_labels(levels) != reference).to_numpy(), kind="stable")
        levels = levels.gather(order)
    recode = np.full(len(examples), MISSING)
    recode[order] = np.arange(len(levels))
    return numbers, recode, levels
