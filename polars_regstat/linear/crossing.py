"""Crossed terms of factors that have no design columns: their rank, fits and variances."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from polars_regstat.errors import LimitError
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import Layout
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.groups.units import Units
from polars_regstat.kernels import absorb, connect, threads
from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.kernels.stack import StackInput
from polars_regstat.linear.totals import by_level
from polars_regstat.model.formula import MAX_COLUMNS
from polars_regstat.states.memory import require_memory

_CELLS_PER_LEVEL = 4  # in the part of the cells whose rank is counted first
_DRIFT = 1e-8  # of a column's norm: what a converged fit may miss, where few cells link the levels
_SINGULAR = 1e-11  # an eigenvalue of the levels' scaled cross-products that is only rounding


class LevelFit(NamedTuple):
    """Every design column and the response, fitted on the levels about its mean."""

    effects: Floats  # (widest, levels)
    explained: Floats  # (groups, widest); NaN where the iteration did not converge
    norms: Floats  # (groups, widest): of the cells' means


class Crossing:
    def __init__(self, layout: Layout, weights: Floats, terms: Sequence[Units]) -> None:
        self.terms = sorted(terms, key=lambda units: -len(units.examples))
        self.drift = _DRIFT if len(terms) > 1 else 0.0
        counts = np.array([units.counts for units in self.terms])
        starts = ragged.offsets_of(counts.sum(axis=0))
        firsts = starts[:-1] + counts.cumsum(axis=0) - counts
        self._groups, self._lead = ragged.owners(counts.sum(axis=0)), counts[0]
        # By term, each unit's level. An unknown unit gets the spare level at the end.
        self._levels = [
            np.append((first - u.offsets[:-1])[u.groups] + np.arange(len(u.groups)), starts[-1])
            for first, u in zip(firsts, self.terms, strict=True)
        ]
        totals = np.ones(starts[-1] + 1)
        for levels, units in zip(self._levels, self.terms, strict=True):
            totals[levels[:-1]] = units.weights
        self.levels = self._of_units([units.numbers for units in self.terms])
        self._crossed = absorb.Crossed(
            layout.offsets, weights, self.levels, starts, starts[:-1] + counts[0], totals
        )

    @cached_property
    def rank(self) -> Floats:
        """Per group, counting the intercept. NaN if it cannot be counted."""
        starts, spare = self._crossed.starts, self._redundancy[0][:-1]
        lost = ragged.sums(np.where(spare == connect.UNKNOWN, np.nan, spare), starts)
        return ragged.sizes_of(starts) - lost

    def find(self, groups: Ints, codes: Ints) -> Ints:
        """The levels of other cells, given by group and the layout's codes."""
        return self._of_units([units.find(groups, codes) for units in self.terms])

    def estimable(self, levels: Ints) -> np.ndarray:
        """Whether the sum of each cell's effects is known."""
        gauge = self._redundancy[1]
        known = (levels < len(gauge) - 1).all(axis=0)
        return np.asarray(known & (gauge[levels].sum(axis=0) % connect.PRIME == 0))

    def fit(self, given: StackInput) -> LevelFit:
        crossed, widest, n_groups = self._crossed, given.plan.widest, len(self._lead)
        require_memory(16.0 * widest * len(crossed.totals), "the effects", "use fewer terms")
        sums, squares = by_level(given, self.levels, len(crossed.totals))
        effects, explained = np.zeros(sums.shape), np.zeros((n_groups, widest))
        halt = threads.new_halt()
        sizes = ragged.sizes_of(crossed.offsets if self.drift else crossed.starts)
        work = np.outer(sizes, np.arange(widest) > 0)  # the intercept needs no fit
        threads.over_segments(
            lambda a, b: absorb.fit_levels(a, b, crossed, sums, squares, effects, explained, halt),
            ragged.offsets_of(work.ravel()),
            10 if self.drift else 0.1,
            halt,
        )
        return LevelFit(effects, explained, np.sqrt(squares))

    @property
    def has_variances(self) -> bool:
        return self._others <= MAX_COLUMNS

    def variances(self, levels: Ints) -> Floats:
        """Of the sum of each cell's effects, in units of σ². The levels must be known."""
        variances: Floats = 1 / self._crossed.totals[levels[0]]
        if not self._others:
            return variances
        inverse, through, own = self._inverse
        places = self._places[levels[1:]]
        variances += own[levels[0]]
        for place in places:
            variances -= 2 * through[levels[0], place % self._others]
            variances += inverse[place, places % self._others].sum(axis=0)
        return variances

    def _of_units(self, numbers: Sequence[Ints]) -> Ints:
        levels = np.empty((len(numbers), len(numbers[0])), np.int64)
        for out, own, picks in zip(levels, self._levels, numbers, strict=True):
            own.take(picks, out=out, mode="wrap")
        return levels

    def singletons(self, counts: Floats) -> Bools:
        """The cells whose effects fit their one observation exactly. `counts` has each cell's."""
        alone = np.zeros(len(counts), dtype=bool)
        connect.mark_singletons(self.levels, counts, len(self._crossed.totals), alone)
        return alone

    @cached_property
    def _redundancy(self) -> tuple[Ints, Ints]:
        """`spare` and `gauge`, as `kernels/connect.py` describes them."""
        spare, gauge, sets = np.zeros((3, len(self._crossed.totals)), np.int64)
        if len(self.terms) == 1:
            return spare, gauge
        filled = self._crossed.weights > 0
        levels = self.levels if filled.all() else np.ascontiguousarray(self.levels[:, filled])
        random = np.random.default_rng(0)
        for at in range(1, len(levels)):
            # In a set that two terms link, one's effects can rise by what the other's fall.
            partner, roots = self._linked_sets(levels, at)
            own, theirs = self._levels[at][:-1], self._levels[partner][:-1]
            moves = random.integers(1, connect.PRIME, len(roots))
            gauge[own] += moves[roots[own]]
            gauge[theirs] -= moves[roots[theirs]]
            example = np.empty_like(roots)
            example[roots[own]] = own
            sets[own] = example[roots[own]]
        if len(levels) == 2:
            spare[sets[self._levels[1][:-1]]] = 1
            return spare, gauge
        # A part of the cells often shows that the sets hold all the redundancy that there is.
        step = levels.shape[1] // (_CELLS_PER_LEVEL * len(gauge))
        if step > 1:
            examples = np.zeros_like(gauge)  # a cell of each level
            examples[levels] = np.arange(levels.shape[1])
            part = levels.take(np.append(examples, np.arange(0, levels.shape[1], step)), axis=1)
            spare, own_gauge = self._joined(part, sets, gauge)
            later = np.concatenate([own[:-1] for own in self._levels[1:]])
            if spare.min() >= 0 and spare[:-1].sum() == np.count_nonzero(sets[later] == later):
                return spare, own_gauge
        return self._joined(levels, sets, gauge)

    def _joined(self, levels: Ints, sets: Ints, gauge: Ints) -> tuple[Ints, Ints]:
        """The redundancy that these cells leave, given the `gauge` of the linked `sets`."""
        spare, gauge = np.zeros_like(gauge), gauge.copy()
        order, bounds = sort_by_number(levels.ravel(), len(gauge))
        members, halt = order % max(levels.shape[1], 1), threads.new_halt()
        threads.each(
            lambda _: connect.join_many(levels, bounds, members, sets, spare, gauge, halt),
            [None],
            levels.shape[1] * self._others,
            halt,
        )
        return spare, gauge

    def _linked_sets(self, levels: Ints, at: int) -> tuple[int, Ints]:
        """The earlier term with which a term falls into the most sets, and each level's set."""

        def linked(partner: int) -> tuple[int, Ints]:
            roots = np.empty(len(self._crossed.totals), np.int64)
            connect.link(levels[partner], levels[at], roots)
            return partner, roots

        def n_sets(pair: tuple[int, Ints]) -> int:
            theirs = self._levels[pair[0]][:-1]
            return int((pair[1][theirs] == theirs).sum())

        return max(map(linked, range(at)), key=n_sets)

    @cached_property
    def _others(self) -> int:
        """The most levels that a group has beside those of the first term."""
        return int((self._crossed.starts[1:] - self._crossed.splits).max(initial=0))

    @cached_property
    def _places(self) -> Ints:
        """Each of those levels' row in the groups' matrices, which are all of one size."""
        within = np.arange(len(self._groups)) - self._crossed.splits[self._groups]
        return self._groups * self._others + within

    @cached_property
    def _inverse(self) -> tuple[Floats, Floats, Floats]:
        """S⁺, P S⁺ and the diagonal of P S⁺ P'.

        A row of P has the other levels' shares of one level of the first term. S has their
        cross-products once the first term is taken out.
        """
        side, (_, weights, levels, _, _, totals) = self._others, self._crossed
        if not self.has_variances:
            raise LimitError(
                f"leverages take up to {MAX_COLUMNS:,} absorbed levels in a group beside those of "
                f"the largest factor, and there are {side:,}; use `cluster`, 'hc1' or no interval"
            )
        rows = len(self._lead) * side
        require_memory(8.0 * side * (5 * rows + len(totals)), "the leverages", "use fewer groups")
        weights, levels = weights[weights > 0], levels[:, weights > 0]
        cells, roots = np.arange(len(weights)), np.sqrt(weights)
        first = sparse.csr_array((roots, (cells, levels[0])), (len(cells), len(totals)))
        at = np.broadcast_arrays(roots, cells, self._places[levels[1:]])
        others = sparse.csr_array(
            (at[0].ravel(), (at[1].ravel(), at[2].ravel())), (len(cells), rows)
        )
        joint, own = (first.T @ others).tocsr(), others.T @ others
        shares = (joint / totals[:, None]).tocsr()
        crosses, square = (own - joint.T @ shares).tocoo(), np.zeros((rows, side))
        square[crosses.row, crosses.col % side] = crosses.data
        scales = np.sqrt(np.where(own.diagonal() > 0, own.diagonal(), 1)).reshape(-1, side, 1)
        scales = scales * scales.mT
        values, vectors = np.linalg.eigh(square.reshape(scales.shape) / scales)
        scaled = vectors / np.where(values > _SINGULAR, values, np.inf)[:, None]
        inverse = (scaled @ vectors.mT / scales).reshape(rows, side)
        through, shares = shares @ inverse, shares.tocoo()
        products = shares.data * through[shares.row, shares.col % side]
        return inverse, through, np.bincount(shares.row, products, len(totals)).astype(float)
