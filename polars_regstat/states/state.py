"""The states of all groups: what a fit keeps of its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from polars_regstat.groups import ragged
from polars_regstat.groups.layout import Layout, arrange_lists
from polars_regstat.groups.levels import GroupLevels
from polars_regstat.kernels import moments
from polars_regstat.kernels.accumulate import COVARIATES, INVALID, USED, WEIGHT, Cells, add_rows
from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.model.terms import Model
from polars_regstat.model.variables import unused_name


@dataclass(frozen=True)
class States:
    model: Model
    layout: Layout
    per_response: tuple[Cells, ...]  # each response keeps its own complete rows

    @cached_property
    def _singles(self) -> tuple[States, ...]:
        return tuple(
            States(self.model.with_responses(response), self.layout, (cells,))
            for response, cells in zip(self.model.formula.responses, self.per_response, strict=True)
        )

    def split(self) -> tuple[States, ...]:
        """One set of states for each response."""
        return (self,) if len(self.per_response) == 1 else self._singles

    @cached_property
    def as_entries(self) -> States:
        """Each group once for each response in turn, as if there were one response."""
        layout, count = self.layout, len(self.per_response)
        groups, responses = np.divmod(np.arange(layout.n_groups * count), count)
        own, cells = _of_groups(layout, groups)
        numbered = pl.Series(unused_name("response", layout.by), responses)
        picks = responses.repeat(ragged.sizes_of(own.offsets)) * layout.n_cells + cells
        every = joined(self.per_response)
        model = self.model.with_responses(self.model.formula.responses[0])
        return States(model, replace(own, keys=(*own.keys, numbered)), (taken(every, picks),))

    @property
    def cells(self) -> Cells:
        (only,) = self.per_response
        return only

    @cached_property
    def levels(self) -> GroupLevels:
        return GroupLevels(self.layout, self.filled, len(self.model.design_factors))

    @cached_property
    def filled(self) -> Bools:
        """Per cell: whether it has a row."""
        return self.cells.tallies[:, USED] > 0

    @cached_property
    def tallies(self) -> Floats:
        """The cells' tallies, added up by group."""
        tallies, layout = self.cells.tallies, self.layout
        if not layout.levels:
            return ragged.sums(tallies, layout.offsets)
        totals = np.zeros((layout.n_groups, tallies.shape[1]))
        add_rows(tallies, layout.groups, totals)
        return totals


def empty_cells(count: int, width: int, covariates: int = 0) -> Cells:
    """States of no rows: the identity of merging."""
    return Cells(
        np.zeros((count, COVARIATES + covariates)),
        np.zeros((count, width)),
        np.zeros((count, width, width)),
    )


def observations(model: Model, tallies: Floats) -> Floats:
    """`n`: the rows that were not dropped, each as often as its frequency."""
    return tallies[:, WEIGHT if model.frequency else USED] + tallies[:, INVALID]


def state_width(model: Model) -> int:
    return moments.WIDTH if model.scored else len(model.products) + 2


def more_tallies(model: Model) -> int:
    """How many tallies its states have beside the counts and weights."""
    return moments.N_SUMS if model.scored else len(model.covariates)


def each_alone(model: Model, *per_response: Cells) -> States:
    """Each cell as a group of its own, in a model without factors."""
    layout, _ = arrange_lists(model, np.arange(len(per_response[0].shifts) + 1), [])
    return States(model, layout, per_response)


def joined(parts: Sequence[Cells]) -> Cells:
    return Cells(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))


def taken(cells: Cells, picks: Ints) -> Cells:
    return Cells(*(array.take(picks, axis=0) for array in cells))


def take_groups(states: States, groups: Ints) -> States:
    """The states of some groups alone."""
    layout, cells = _of_groups(states.layout, groups)
    return States(states.model, layout, tuple(taken(part, cells) for part in states.per_response))


def _of_groups(layout: Layout, groups: Ints) -> tuple[Layout, Ints]:
    """The layout of some groups, and the positions of their cells."""
    sizes = ragged.sizes_of(layout.offsets)[groups]
    owner, within = ragged.expand(sizes)
    cells = layout.offsets[groups][owner] + within
    keys = tuple(key[groups] for key in layout.keys)
    return Layout(keys, ragged.offsets_of(sizes), layout.codes[:, cells], layout.levels), cells
