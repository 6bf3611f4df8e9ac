"""Rows in memory, placed in their cells: the input of a fit, and of every second pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from polars_regstat.groups.layout import MISSING, Layout, Placement, arrange, arrange_lists, endless
from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import DROPPED, INVALID, USED, WEIGHT, Cells
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.model.dtypes import usable
from polars_regstat.model.formula import source_columns
from polars_regstat.model.terms import Model
from polars_regstat.states import limits, values
from polars_regstat.states.folding import fold_rows, fold_scores
from polars_regstat.states.responses import fold_responses
from polars_regstat.states.state import States
from polars_regstat.states.values import Frame


@dataclass(frozen=True)
class Rows:
    model: Model
    layout: Layout
    placement: Placement
    numeric: tuple[Floats, ...]  # one per `model.products`
    responses: tuple[Floats, ...]
    weights: Floats | None
    covariates: tuple[Floats, ...]
    frame: Frame  # the columns as they came, with any that the model does not use

    @classmethod
    def by_keys(cls, model: Model, frame: Frame, keys: Sequence[str]) -> Rows:
        height = len(next(iter(frame.values())))
        placed = arrange(model, [frame[key] for key in keys], factor_columns(model, frame), height)
        return cls._read(model, frame, *placed)

    @classmethod
    def by_lists(cls, model: Model, frame: Frame, bounds: Ints) -> Rows:
        return cls._read(model, frame, *arrange_lists(model, bounds, factor_columns(model, frame)))

    @classmethod
    def _read(cls, model: Model, frame: Frame, layout: Layout, placement: Placement) -> Rows:
        limits.check_room(model, layout)
        frame = {name: usable(column) for name, column in frame.items()}
        responses = model.formula.responses
        names = (*source_columns(responses), *model.product_columns)
        sources = values.read(frame, (*names, *model.weight_columns))
        return cls(
            model,
            layout,
            placement,
            tuple(values.evaluate(product, sources) for product in model.products),
            tuple(values.evaluate((response,), sources) for response in responses),
            None if model.weights is None else values.evaluate((model.weights,), sources),
            tuple(sources[name] for name in model.covariates),
            frame,
        )

    def fold(self) -> States:
        if self.model.scored:
            placed = self.placement, self.layout.n_cells, self.model.frequency
            parts = (fold_scores([self.weights, *self.numeric, p], *placed) for p in self.responses)
            return States(self.model, self.layout, tuple(parts))
        rows = self.numeric, self.weights, self.model.frequency, self.placement
        return States(self.model, self.layout, fold_responses(self.responses, self._reduce, *rows))

    def of_response(self, at: int) -> Rows:
        if len(self.responses) < 2:
            return self
        model = self.model.with_responses(self.model.formula.responses[at])
        return replace(self, model=model, responses=(self.responses[at],))

    def take(self, picks: Ints, extra: Sequence[str] = ()) -> Rows:
        """Some of the rows, for a second pass. Only the `extra` columns stay in the frame."""
        values = threads.each(lambda c: c.take(picks), [*self.numeric, *self.responses], len(picks))
        return replace(
            self,
            placement=Placement(self.placement.per_row().take(picks)),
            numeric=tuple(values[: len(self.numeric)]),
            responses=tuple(values[len(self.numeric) :]),
            weights=None if self.weights is None else self.weights[picks],
            covariates=(),
            frame={name: self.frame[name].gather(picks) for name in extra},
        )

    def _reduce(self, response: Floats) -> Cells:
        cells = fold_rows(
            (*self.numeric, response),
            self.placement,
            self.layout.n_cells,
            weights=self.weights,
            frequency=self.model.frequency,
            covariates=self.covariates,
        )
        return drop_missing_levels(cells, self.layout)


def factor_columns(model: Model, frame: Frame) -> list[pl.Series]:
    return [usable(frame[variable.columns[0]]) for variable in model.factors]


def drop_missing_levels(cells: Cells, layout: Layout) -> Cells:
    """Empty the cells that have a null level, and count their rows as dropped.

    A level that is an infinite date makes its rows invalid.
    """
    for levels, codes in zip(layout.levels, layout.codes, strict=True):
        if (infinite := endless(levels)) is not None:
            spoilt = np.isin(codes, infinite.arg_true().to_numpy())
            cells.tallies[spoilt, INVALID] += cells.tallies[spoilt, USED]
            cells.tallies[spoilt, USED] = cells.tallies[spoilt, WEIGHT] = 0
            cells.triangles[spoilt] = 0
    if len(layout.codes) and (lost := np.flatnonzero((layout.codes == MISSING).any(axis=0))).size:
        dropped = cells.tallies[lost][:, [USED, DROPPED, INVALID]].sum(axis=1)
        for array in cells:
            array[lost] = 0
        cells.tallies[lost, DROPPED] = dropped
    return cells
