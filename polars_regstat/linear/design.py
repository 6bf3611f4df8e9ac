"""Terms laid out as design columns, for every shape of group."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.levels import AVERAGE, GroupLevels, Patterns
from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.kernels.stack import DesignPlan, DesignRows
from polars_regstat.model.terms import Term

_RESPONSE = Term((), -1, (), frozenset())


class Design:
    """With `sum_to_zero`, a reference level is -1 in each of its factor's columns, not 0."""

    def __init__(
        self, terms: tuple[Term, ...], levels: GroupLevels, response: int, sum_to_zero: bool = False
    ) -> None:
        self.terms, self.levels, self.sum_to_zero = terms, levels, sum_to_zero
        counts = levels.shape_counts
        starts = np.zeros((counts.shape[1], len(terms) + 2), dtype=np.int64)
        starts[:, 1:] = 1
        for at, term in enumerate(terms):
            for factor in term.factors:
                starts[:, at + 1] *= np.maximum(counts[factor] - (factor in term.contrasts), 0)
        state_columns, anchors = _state_columns_and_anchors(terms, response)
        starts = starts.cumsum(axis=1)
        self.plan = DesignPlan(
            levels.shapes, starts, state_columns, anchors, int(starts.max(initial=1))
        )

    def column_terms(self) -> tuple[Ints, Ints]:
        """The group and the term of each design column, group after group."""
        sizes = np.diff(self.plan.starts[:, :-1])[self.plan.shapes]
        groups, terms = np.divmod(ragged.owners(sizes.ravel()), len(self.terms))
        return groups, terms

    def lacks_a_term(self) -> Bools:
        """Groups in which a factor has one level, so that some term has no column."""
        lacking: Bools = (np.diff(self.plan.starts) == 0).any(axis=1)[self.plan.shapes]
        return lacking

    def design_rows(self, patterns: Patterns) -> DesignRows:
        """The design row of each pattern."""
        if not len(self.levels.counts):
            return _numeric_rows(len(self.terms))
        pieces = [
            self._term_elements(at, patterns.shapes, patterns.codes)
            for at in range(len(self.terms))
        ]
        rows, columns, terms, values = (np.concatenate(part) for part in zip(*pieces, strict=True))
        order = np.argsort(rows, kind="stable")
        offsets = ragged.offsets_of(np.bincount(rows, minlength=len(patterns.shapes)))
        return DesignRows(offsets, columns[order], terms[order], values[order])

    def _term_elements(self, at: int, shapes: Ints, codes: Ints) -> tuple[Ints, Ints, Ints, Floats]:
        term = self.terms[at]
        rows, columns = np.arange(len(shapes)), self.plan.starts[shapes, at]
        values, stride = np.ones(len(shapes)), np.ones(len(shapes), dtype=np.int64)
        for factor in term.factors:  # the first factor varies fastest, as in R
            count, code = self.levels.shape_counts[factor][shapes[rows]], codes[factor][rows]
            lost = int(factor in term.contrasts)
            size = np.maximum(count - lost, 0)
            everywhere = (code == AVERAGE) | (self.sum_to_zero & (code < lost))
            values = values * np.where(code == AVERAGE, 1 / count.clip(1), 1 - 2 * everywhere)
            kept, digit = ragged.expand(np.where(everywhere, size, code >= lost))
            digit += np.where(everywhere, 0, code - lost)[kept]
            rows, values, columns = rows[kept], values[kept], columns[kept] + digit * stride[kept]
            stride = (stride * size)[kept]
        return rows, columns, np.full(len(rows), at), values


@lru_cache(maxsize=64)
def _numeric_rows(terms: int) -> DesignRows:
    return DesignRows(np.array([0, terms]), np.arange(terms), np.arange(terms), np.ones(terms))


def _state_columns_and_anchors(terms: Sequence[Term], response: int) -> tuple[Ints, Ints]:
    plain: dict[object, int] = {}
    anchors = []
    for at, term in enumerate((*terms, _RESPONSE)):
        indicators = (term.factors, term.contrasts)
        anchors.append(plain.get(indicators, -1) if term.state_column else -1)
        if not term.state_column:
            plain[indicators] = at
    return np.array([*(term.state_column for term in terms), response]), np.array(anchors)
