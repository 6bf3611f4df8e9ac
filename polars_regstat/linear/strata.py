"""A design's error strata: the parts of the data that vary between each kind of unit."""

from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.units import Units
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.stack import Effects
from polars_regstat.linear.absorbed import AbsorbedFit
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.solution import Solution
from polars_regstat.linear.stacking import Picked, Stack
from polars_regstat.linear.term_tests import ErrorTerm
from polars_regstat.model.terms import WITHIN, Term
from polars_regstat.nulls import null_with

EQUAL = 1e-9  # a relative difference between weights, or between traces, that is only rounding


class Stratum(NamedTuple):
    """Arrays have one value for each group."""

    name: str
    stack: Stack
    solution: Solution
    df: Floats  # of its terms and its error together
    error: ErrorTerm


class Strata:
    """Each term of Error() gives what its units' means add to those before; the rest is Within."""

    @quietly
    def __init__(self, fit: AbsorbedFit, pooled: Fitted) -> None:
        """`fit` has the units absorbed, and `pooled` has the same terms without the units."""
        self.fit, self.pooled, self.unit_terms = fit, pooled, fit.unit_terms
        self.units = units = self.unit_terms.each
        self.crossings = [self.unit_terms.crossing(units[: at + 1]) for at in range(len(units))]
        self.ranks = np.array(
            [np.ones(fit.n_groups), *(c.rank for c in self.crossings), fit.sample.n]
        )
        stacks, found = self.split(self.pooled.stack)
        self.known = fit.quality.trusted & self.pooled.quality.trusted & found
        names = [":".join(v.columns[0] for v in term) for term in fit.model.formula.strata]
        dfs = np.where(self.known, np.diff(self.ranks, axis=0), np.nan)
        self.each = list(map(self.solved, [*names, WITHIN], stacks, dfs, strict=True))
        self.bottom = last_where(dfs > 0)  # per group: the finest stratum that it has

    def split(self, whole: Stack) -> tuple[list[Stack], Bools]:
        """The part of a design in each stratum, and the groups in which those were found."""
        stacks, found = [], ~np.isnan(self.ranks.sum(axis=0))
        levels, values = np.zeros((0, len(whole.input.patterns)), np.int64), np.zeros((0, 0))
        drift = max(crossing.drift for crossing in self.crossings)
        done = self.fit.stack if whole is self.pooled.stack and self._all_absorbed() else None
        for crossing in self.crossings:
            if done is not None and crossing is self.crossings[-1]:
                effects, norms = done.effects.values, done.solve_input.whole_norms
            else:
                effects, explained, norms = crossing.fit(whole.input)
                found &= ~np.isnan(explained).any(axis=1)
            both = Effects(
                np.vstack([crossing.levels, levels + effects.shape[1]]),
                np.hstack([-effects, values]) if len(levels) else -effects,
                False,
            )
            stacks.append(whole.less(both, norms, drift))
            levels, values = crossing.levels, effects
        return [*stacks, done or whole.less(Effects(levels, values, True), norms, drift)], found

    def _all_absorbed(self) -> bool:
        """Whether the fit itself is that of the Within stratum."""
        return self.fit.crossing.terms == self.crossings[-1].terms

    def solved(self, name: str, stack: Stack, df: Floats) -> Stratum:
        solution = Solution(stack, basis=True)
        df_resid = df - solution.df[1:].sum(axis=0)
        ss_resid = np.where(df_resid > 0, self.fit.quality.cleaned(solution.ss_resid), 0)
        error = ErrorTerm(null_with(df_resid, ss_resid), df_resid)
        return Stratum(name, stack, solution, df, error)

    def gains(
        self, stacks: list[Stack], before: tuple[Term, ...], term: Term
    ) -> tuple[Floats, Floats]:
        """(stacks, groups): the sum of squares and df that `term` adds to those `before`."""
        solutions = [Solution(Picked(stack, (*before, term)), sums_only=True) for stack in stacks]
        df = np.where(self.known, [solution.df[-1] for solution in solutions], np.nan)
        ss = self.fit.quality.cleaned(np.array([solution.ss[-1] for solution in solutions]))
        return np.where(df > 0, ss, np.nan), df

    @cached_property
    def _own_dfs(self) -> Floats:
        """(terms, strata + 1, groups): each term's df after its margins; last, without strata."""
        stacks, terms = [*(s.stack for s in self.each), self.pooled.stack], self.fit.terms
        dfs = np.empty((len(terms) - 1, len(stacks), self.fit.n_groups))
        for at, term in enumerate(terms[1:]):
            margins = tuple(other for other in terms if other is not term and term.contains(other))
            dfs[at] = self.gains(stacks, margins, term)[1]
        return dfs

    def home(self, term: Term) -> Ints:
        """Per group, the finest stratum that has some of the term."""
        present = self._own_dfs[self.fit.terms.index(term) - 1, :-1] > 0
        return np.where(present.any(axis=0), last_where(present), self.bottom)

    @cached_property
    @quietly
    def even(self) -> Bools:
        """Per group: whether the units of each kind are equally heavy, or are single rows."""
        even = np.ones(self.fit.n_groups, dtype=bool)
        for units in self.units:
            relative = units.weights * (units.counts / self.fit.sample.weight)[units.groups]
            unequal = ragged.present(units.groups[np.abs(relative - 1) > EQUAL], len(even))
            even &= ~unequal | (units.counts == self.fit.sample.n)
        return even

    @cached_property
    def nested(self) -> Bools:
        """Per group: whether each kind of unit lies within all the kinds before it."""
        nested: Bools = (self.ranks[1:-1] == [units.counts for units in self.units]).all(axis=0)
        return nested

    @cached_property
    def balanced(self) -> Bools:
        """Per group: whether each stratum has one error, and each term's effects one stratum."""
        if not self.even.any():
            return self.even
        split = self._own_dfs[:, :-1].sum(axis=1) > self._own_dfs[:, -1]
        # In a complete design, a covariate has a slope of its own in each stratum.
        split[[term.state_column > 0 for term in self.fit.model.effects]] = False
        regular = self.nested if self.nested.all() else self.nested | self._orthogonal()
        balanced: Bools = self.even & regular & ~split.any(axis=0)
        return balanced

    def _orthogonal(self) -> Bools:
        """Two projections commute when the trace of their product is the rank that they share."""
        orthogonal = np.ones(self.fit.n_groups, dtype=bool)
        for a, b in combinations(self.units, 2):
            if not set(a.factors) < set(b.factors):
                both = self.unit_terms.units(sorted({*a.factors, *b.factors}))
                trace = both.total(both.weights**2 / (sizes(a, both) * sizes(b, both)))
                shared = a.counts + b.counts - self.unit_terms.crossing([a, b]).rank
                orthogonal &= trace <= shared * (1 + EQUAL)
        return orthogonal


def sizes(coarse: Units, fine: Units) -> Floats:
    """The weight of the `coarse` unit that holds each `fine` one."""
    return coarse.weights[coarse.numbers[fine.examples]]


def last_where(present: Bools) -> Ints:
    """The last row that is true in each column, or else the last row."""
    last: Ints = len(present) - 1 - present[::-1].argmax(axis=0)
    return last
