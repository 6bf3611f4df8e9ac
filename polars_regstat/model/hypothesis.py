"""Linear restrictions on coefficients, named as the tables print them. Nothing is evaluated."""

import re
from typing import NamedTuple, NoReturn

import numpy as np

from polars_regstat.errors import FormulaError, suggest
from polars_regstat.model.terms import INTERCEPT, Model, Term
from polars_regstat.model.tokens import MAX_DEPTH, NUMBER
from polars_regstat.model.variables import spellings_of

_END = r"(?=`?\s*(?:[-+*/=;)]|$))"
_LEVEL = r"\[((?:[^][]|\[[^][]*\])*?|.*?)\]"  # with paired brackets inside, if it can be
_UNKNOWN = re.compile(r"(?:[^-+*/=;()\[]|\([^)]*\)|\[[^\]]*\])+")
_CONSTANT = ""

_Sum = dict[str, float]  # a weight for each name, and for `_CONSTANT`


class Hypothesis(NamedTuple):
    """`weights` times the coefficients `names` equals `targets`."""

    names: list[str]
    weights: np.ndarray  # (restrictions, names)
    targets: np.ndarray


def parse_hypothesis(text: str, model: Model) -> Hypothesis:
    reader = _Reader(text, model)
    sums = [reader.restriction()]
    while reader.accept(";") and reader.rest:
        sums.append(reader.restriction())
    if reader.rest:
        reader.fail(f"expected an operator but found {reader.rest[0]!r}")
    names = list(dict.fromkeys(name for own in sums for name in own if name != _CONSTANT))
    whole = np.array([[own.get(name, 0.0) for name in (*names, _CONSTANT)] for own in sums])
    weights = whole[:, :-1]
    if not np.isfinite(whole).all() or not weights.any(axis=1).all():
        reader.fail("each restriction needs a coefficient, and finite numbers")
    scaled = whole / np.maximum(np.abs(whole).max(axis=0), 1e-300)
    if np.linalg.matrix_rank(scaled) > np.linalg.matrix_rank(scaled[:, :-1]):
        reader.fail("the restrictions contradict each other")
    return Hypothesis(names, weights, -whole[:, -1])


def _pattern(term: Term, model: Model) -> re.Pattern[str]:
    """A pattern for a term's coefficients, which captures each factor's level."""
    pieces = []
    for variable in term.variables:
        label = re.escape(variable.label)
        if variable.wrapper:
            label = r"\s*".join(map(re.escape, variable.label.replace(" ", "")))
        if variable.wrapper == "C":
            label = f"(?:{label}|{spellings_of(variable)})"
        pieces.append(f"`?{label}`?" + (_LEVEL if variable in model.factors else ""))
    return re.compile("`?" + (":".join(pieces) or re.escape(INTERCEPT)) + _END + "`?", re.DOTALL)


def _spelt(term: Term, model: Model, levels: tuple[str, ...]) -> str:
    rest = iter(levels)
    pieces = (v.label + (f"[{next(rest)}]" if v in model.factors else "") for v in term.variables)
    return ":".join(pieces) or INTERCEPT


class _Reader:
    def __init__(self, text: str, model: Model) -> None:
        self.text, self.rest, self.model, self.depth = text, text.strip(), model, 0
        self.terms = model.effects if model.formula.absorbed else model.terms
        self.patterns = [(term, _pattern(term, model)) for term in reversed(self.terms)]

    def accept(self, *symbols: str) -> str:
        symbol = next((symbol for symbol in symbols if self.rest.startswith(symbol)), "")
        self.rest = self.rest[len(symbol) :].lstrip()
        return symbol

    def fail(self, problem: str) -> NoReturn:
        raise FormulaError(f"{problem} (in the hypothesis {self.text[:200]!r})")

    def restriction(self) -> _Sum:
        left = self._sum()
        return _added(left, self._sum(), -1) if self.accept("==", "=") else left

    def _sum(self) -> _Sum:
        total = self._product()
        while sign := self.accept("+", "-"):
            total = _added(total, self._product(), 1 if sign == "+" else -1)
        return total

    def _product(self) -> _Sum:
        left = self._atom()
        while symbol := self.accept("*", "/"):
            right = self._atom()
            if symbol == "*" and left.keys() == {_CONSTANT}:
                left, right = right, left
            if right.keys() != {_CONSTANT} or (symbol == "/" and right[_CONSTANT] == 0):
                self.fail("a coefficient may only be multiplied or divided by a number")
            left = _added({}, left, right[_CONSTANT] if symbol == "*" else 1 / right[_CONSTANT])
        return left

    def _atom(self) -> _Sum:
        if name := self._name():
            return {name: 1.0}
        if number := re.match(NUMBER, self.rest):
            return {_CONSTANT: float(self.accept(number[0]))}
        symbol = self.accept("(", "-", "+")
        if not symbol:
            self._unknown()
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"it is nested more than {MAX_DEPTH} deep")
        inner = self._sum() if symbol == "(" else _added({}, self._atom(), float(f"{symbol}1"))
        if symbol == "(" and not self.accept(")"):
            self.fail("a bracket is not closed")
        self.depth -= 1
        return inner

    def _name(self) -> str | None:
        """Read a coefficient's name. A reading whose brackets pair up is tried first."""
        found = [(m, term) for term, p in self.patterns if (m := p.match(self.rest))]
        if not found:
            return None
        match, term = min(found, key=lambda f: (_unpaired("".join(f[0].groups())), -f[0].end()))
        self.accept(match[0])
        return _spelt(term, self.model, match.groups())

    def _unknown(self) -> NoReturn:
        word = _UNKNOWN.match(self.rest)
        if word is None:
            self.fail("expected a coefficient or a number")
        known = [_spelt(t, self.model, ("level",) * len(t.factors)) for t in self.terms]
        self.fail(f"{word[0].strip()!r} is not a coefficient; {suggest(word[0].strip(), known)}")


def _unpaired(levels: str) -> int:
    return re.sub(r"\[[^][]*\]", "", levels).count("]")


def _added(left: _Sum, right: _Sum, times: float) -> _Sum:
    return {name: left.get(name, 0.0) + times * right.get(name, 0.0) for name in left | right}
