"""`center(x)`: states hold plain values, so that they merge, and each group is centred late."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels.accumulate import WEIGHT, Cells
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.model.terms import Model
from polars_regstat.model.variables import Variable
from polars_regstat.states.state import States


class Centring:
    """Each centred variable's weighted mean in each group, and columns measured from them."""

    @quietly
    def __init__(self, states: States) -> None:
        self._model, self._layout = states.model, states.layout
        found = [_centre(states, variable) for variable in states.model.centred]
        self._means, self._constant = [mean for mean, _ in found], [flat for _, flat in found]

    def of_rows(self, numeric: Sequence[Floats], cells: Ints, groups: Ints) -> Sequence[Floats]:
        """The numeric columns of some rows, centred. The rows are in `cells` of these `groups`."""
        if not self._means or not self._layout.n_groups:
            return numeric
        return _moved(self._model, numeric, [means[groups][cells] for means in self._means], 1)

    def of_cells(self, cells: Cells) -> Cells:
        """Some cells, centred. Their first numeric columns must be the model's."""
        if not self._means:
            return cells
        means = [own[self._layout.groups] for own in self._means]
        shifts, triangles = cells.shifts.copy(), cells.triangles.copy()
        own = slice(1, 1 + len(self._model.products))
        shifts.T[own] = _moved(self._model, shifts.T[own], means, 1)
        triangles.T[own] = _moved(self._model, triangles.T[own], means, 0)
        for variable, constant in zip(self._model.centred, self._constant, strict=True):
            # All that is left of a constant's products is rounding.
            gone = [at for at, part in enumerate(self._model.products, 1) if variable in part]
            cells_gone = np.flatnonzero(constant[self._layout.groups])[:, None]
            shifts[cells_gone, gone] = triangles[cells_gone, :, gone] = 0
        return Cells(cells.tallies, shifts, triangles)


def _centre(states: States, variable: Variable) -> tuple[Floats, Bools]:
    """Each group's mean, and whether the variable has only that value."""
    at, layout = 1 + states.model.products.index((variable,)), states.layout
    _, shifts, triangles = states.cells
    origins = _origins(states, at)
    moves = states.filled & (
        (shifts[:, at] != origins[layout.groups]) | triangles[:, :, at].any(axis=1)
    )
    means = origins + np.nan_to_num(weighted_means(states, at, origins[layout.groups]))
    return means, ragged.sums(moves.astype(float), layout.offsets) == 0


def _origins(states: States, column: int) -> Floats:
    """One of each group's own values of a column, from which the others are measured."""
    shifts = np.where(states.filled, states.cells.shifts[:, column], np.nan)
    return np.nan_to_num(ragged.maxima(shifts, states.layout.offsets))


def weighted_means(states: States, column: int, origins: Floats) -> Floats:
    """Each group's mean of one of the state's columns, measured from each cell's `origins`."""
    tallies, shifts, triangles = states.cells
    sums = tallies[:, WEIGHT] * (shifts[:, column] - origins)
    sums += triangles[:, 0, 0] * triangles[:, 0, column]
    return ragged.sums(sums, states.layout.offsets) / states.tallies[:, WEIGHT]


@quietly
def mean_and_spread(states: States, column: int) -> tuple[Floats, Floats]:
    """Each group's weighted mean and standard deviation of one of the state's columns."""
    (_, shifts, triangles), layout = states.cells, states.layout
    origins = _origins(states, column)
    means = weighted_means(states, column, origins[layout.groups])
    gaps = triangles[:, :, column].copy()
    gaps[:, 0] += triangles[:, 0, 0] * (shifts[:, column] - (origins + means)[layout.groups])
    squares = ragged.sums(np.einsum("ci,ci->c", gaps, gaps), layout.offsets)
    return origins + means, np.sqrt(squares / states.tallies[:, WEIGHT])


@quietly
def _moved(model: Model, columns: Any, means: Sequence[Floats], constant: float) -> list[Floats]:
    """Centre products one variable at a time: (x − m)·z is x·z − m·z."""
    found = dict(zip(map(frozenset, model.products), columns, strict=True))
    for variable, mean in zip(model.centred, means, strict=True):
        for product in found:
            if variable in product:
                found[product] = found[product] - mean * found.get(product - {variable}, constant)
    return list(found.values())
