"""The groups along one key as parts of a pool, in which they share one design."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.layout import Layout
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.kernels.accumulate import COVARIATES, Cells
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.partialling import OWN, SHARED, UNUSED
from polars_regstat.linear.choosing import fit_states
from polars_regstat.linear.dense import dense
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.partialling import left_in_pools
from polars_regstat.linear.stacking import Stack
from polars_regstat.model.formula import Formula
from polars_regstat.model.terms import Model, Term
from polars_regstat.model.variables import Variable
from polars_regstat.states.centring import Centring
from polars_regstat.states.folding import add_cells
from polars_regstat.states.state import States, each_alone, empty_cells, observations, take_groups


class Pools:
    """Groups that share all keys but `across` are one pool. Parts come sorted by pool."""

    def __init__(self, states: States, across: str) -> None:
        numbers, examples = states.layout.number_without(across)
        states.model.require_disjoint(across, "pooling them")
        self.groups, self.bounds = sort_by_number(numbers, len(examples))  # each part's group
        self.owners: Ints = numbers[self.groups]  # and its pool
        self.n_pools, self._states = len(examples), take_groups(states, self.groups)

    @cached_property
    def parts(self) -> Cells:
        """Each part's state, in the columns of its pool's design and centred as its pool is."""
        return self._in_common[0]

    @cached_property
    def _in_common(self) -> tuple[Cells, Ints]:
        """The parts, and (pools, columns): each column's place among the terms, or -1."""
        states, model = self._states, self._states.model
        if not model.factors and not model.centred:
            terms = np.full(states.cells.shifts.shape[1], -1)
            terms[[term.state_column for term in model.terms]] = np.arange(len(model.terms))
            return states.cells, np.tile(terms, (self.n_pools, 1))
        runs, layout = states.layout.offsets, states.layout
        pooled = Layout((), runs[self.bounds], layout.codes, layout.levels)
        whole = States(model, pooled, states.per_response)
        whole = replace(whole, per_response=(Centring(whole).of_cells(whole.cells),))
        triangles, _, starts = dense(Stack.of(whole, model.terms).of_runs(runs, self.owners))
        ends = starts[self.bounds[:-1], 1:-1, None]
        terms = (ends <= np.arange(triangles.shape[1])).sum(axis=1)
        terms[terms == len(model.terms)] = -1
        if not model.intercept:  # a state has a constant column, whether or not it is fitted
            triangles = np.pad(triangles, ((0, 0), (1, 0), (1, 0)))
            terms = np.pad(terms, ((0, 0), (1, 0)), constant_values=-1)
        tallies = ragged.sums(states.cells.tallies[:, :COVARIATES], runs)
        cells = Cells(np.ascontiguousarray(tallies), np.zeros(triangles.shape[:2]), triangles)
        return cells, terms

    def sharing(self, shared: Sequence[Term]) -> tuple[Floats, Floats]:
        """The residual sum and df of each pool, if its parts share just these terms."""
        (tallies, shifts, triangles), terms = self._in_common
        model = self._states.model
        if not model.intercept:  # then nothing takes up the shifts
            triangles = triangles.copy()
            triangles[:, 0] += triangles[:, :1, 0] * shifts
        kinds = [SHARED if term in shared else OWN for term in model.terms]
        roles = np.array([*kinds, UNUSED])[terms]
        roles[:, -1] = SHARED
        left, own_rank = left_in_pools(triangles, self.bounds, roles)
        roles = np.full(left.shape[:2], OWN)
        roles[:, -1] = SHARED
        resid, shared_rank = left_in_pools(left, np.arange(self.n_pools + 1), roles)
        n = ragged.sums(observations(model, tallies), self.bounds)
        return resid[:, 0, 0] ** 2, n - own_rank - shared_rank

    def total(self, values: Floats) -> Floats:
        """Values by group, added up by pool."""
        return ragged.sums(values[self.groups], self.bounds)

    def separate(self, fit: Fitted) -> tuple[Floats, Floats]:
        """The residual sum and df of a fit to each of a pool's parts, added up.

        A group's own centre could span other columns than its pool's does.
        """
        own, order = fit, self.groups
        if fit.model.centred:
            own, order = self.fitted(self.parts), np.arange(len(self.groups))
        has_rows = own.sample.n > 0
        ss = np.where(has_rows, own.sums.ss_resid, 0)[order]
        df = np.where(has_rows, own.sums.df_resid, 0)[order]
        return ragged.sums(ss, self.bounds), ragged.sums(df, self.bounds)

    def merged(self, parts: Cells) -> Cells:
        pooled = empty_cells(self.n_pools, parts.shifts.shape[1])
        add_cells(parts, self.owners, pooled)
        return pooled

    def fitted(self, cells: Cells, *, basis: bool = False) -> Fitted:
        """The fit to each of some states that have the parts' columns."""
        model = self._states.model
        if model.factors or model.centred:
            columns = [Variable.column(f"x{at}") for at in range(cells.shifts.shape[1] - 1)]
            formula = Formula((columns[-1],), tuple((c,) for c in columns[:-1]), model.intercept)
            model = Model(formula, (), model.weights, model.weight_kind)
        return fit_states(each_alone(model, cells), basis=basis)
