"""Which of a model's factors and interactions a report gives means for."""

import re
from typing import Any, NamedTuple

from polars_regstat.model.terms import Model, Term
from polars_regstat.model.variables import Variable

_SUFFIX = r"s?[ _.]?(id|no|pos)?"
_BLOCKS = re.compile(rf"(block|blk|rep|replicate|replication){_SUFFIX}", re.IGNORECASE)
_SIDES = [re.compile(rf"({name}){_SUFFIX}", re.IGNORECASE) for name in ("row", "col|column")]


class Compared(NamedTuple):
    """A factor whose means are shown, or several in combination."""

    variables: tuple[Variable, ...]
    within: tuple[Variable, ...] = ()  # its levels are compared at each level of these
    slope: str | None = None  # a column whose slopes take the place of the means
    term: Term | None = None  # whose test must be clear before any level is named

    @property
    def label(self) -> str:
        return columns_of(self.variables)

    @property
    def title(self) -> str:
        what = f"Slopes on {self.slope} by" if self.slope else "Adjusted means of"
        return f"{what} {self.label}{self.at_each}"

    @property
    def at_each(self) -> str:
        return f" at each {columns_of(self.within)}" if self.within else ""

    @property
    def is_interaction(self) -> bool:
        return self.term is not None and len(self.term.variables) > 1

    @property
    def options(self) -> dict[str, Any]:
        """As the tables take it."""
        within = tuple(variable.text for variable in self.within) or None
        factor = tuple(variable.text for variable in self.variables)
        return {"factor": factor, "within": within, "slope": self.slope}


def columns_of(variables: tuple[Variable, ...]) -> str:
    return ":".join(variable.columns[0] for variable in variables)


def blocks_of(model: Model) -> set[Variable]:
    """The variables whose names say that they are there to take out noise.

    Rows and columns count only together, as in a Latin square.
    """
    variables = model.formula.variables
    sides = [{v for v in variables if side.fullmatch(v.columns[0])} for side in _SIDES]
    blocks = {v for v in variables if _BLOCKS.fullmatch(v.columns[0])}
    return blocks.union(*sides) if all(sides) else blocks


def tests_differences(term: Term) -> bool:
    """Whether the term's test is of differences. In `a / b` or `a - 1` it covers more."""
    return set(term.factors) == term.contrasts


def main_effect(model: Model, variables: tuple[Variable, ...]) -> Compared:
    own = (t for t in model.effects if t.variables == variables and tests_differences(t))
    return Compared(variables, term=next(own, None) if len(variables) == 1 else None)


def interaction(model: Model, term: Term, factor: Variable) -> Compared | None:
    """The factor's means at each level of the term's other factors, or its slopes."""
    numbers = model.numeric_part(term.variables)
    others = tuple(v for v in term.variables if v != factor and v not in numbers)
    if not numbers:
        return Compared((factor,), others, term=term)
    column, *more = (name for variable in numbers for name in variable.columns)
    if more or others or any(column == own.columns[0] for own in model.factors):
        return None
    return Compared((factor,), slope=column, term=term)
