"""R's term algebra: formula text to responses, terms and an intercept. Nothing is evaluated."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from polars_regstat.errors import FormulaError, LimitError
from polars_regstat.model.tokens import Tokens
from polars_regstat.model.variables import Variable, parse_variable

MAX_COLUMNS = 2000  # of one group's design: solving takes the cube of it

_MAX_STEPS = 10_000_000  # pairs of terms crossed while expanding: about a second's work

Product = tuple[Variable, ...]
_Terms = dict[int, Product]  # by their set of variables, which has a bit for each


@dataclass(frozen=True)
class Formula:
    responses: tuple[Variable, ...]
    terms: tuple[Product, ...]  # main effects first, then by degree, as in R
    intercept: bool

    def __post_init__(self) -> None:
        if not self.terms and not self.intercept:
            raise FormulaError("the model has no terms and no intercept; give it a predictor")
        if len(self.terms) + self.intercept > MAX_COLUMNS:
            raise LimitError(
                f"{len(self.terms):,} terms take the design past the limit of {MAX_COLUMNS:,} "
                "columns; use fewer predictors"
            )

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """The right-hand side's variables, in order of appearance."""
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @cached_property
    def predictor_columns(self) -> tuple[str, ...]:
        return source_columns(self.variables)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return source_columns((*self.responses, *self.variables))

    @cached_property
    def number_columns(self) -> tuple[str, ...]:
        """Columns that must be numbers whatever their type: in a response, or in a transform."""
        transforms = (v for v in self.variables if v.wrapper not in ("", "C"))
        return source_columns((*self.responses, *transforms))

    def __str__(self) -> str:
        right = " + ".join(":".join(v.text for v in term) for term in self.terms) or "1"
        left = " + ".join(response.text for response in self.responses)
        return f"{left} ~ {right}{'' if self.intercept else ' - 1'}".strip()


def source_columns(variables: Iterable[Variable]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for variable in variables for name in variable.columns))


def parse(text: str) -> Formula:
    """Read `responses ~ terms`.

    >>> print(parse("log(yield) ~ a * b - 1"))
    log(yield) ~ a + b + a:b - 1
    """
    return _parse(_checked(text), two_sided=True)


def parse_right_side(text: str) -> Formula:
    """Read the terms alone, with or without a leading `~`."""
    return _parse(_checked(text), two_sided=False)


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise FormulaError(f"`formula` must be text such as 'y ~ x', got {text!r}")
    return text


@lru_cache(maxsize=256)
def _parse(text: str, two_sided: bool) -> Formula:
    tokens = Tokens(text)
    responses = _responses(tokens) if two_sided else ()
    if not two_sided:
        tokens.accept("~")
    algebra = _Algebra(tokens)
    terms = list(algebra.sum().values())
    if tokens.peek().text == "~" and not two_sided:
        tokens.fail("an expression's `formula` is the right-hand side alone, such as 'a + b'")
    if tokens.peek().text == "|":
        tokens.fail(
            "effects cannot be absorbed with |; write them as terms, as in y ~ x + C(store)"
        )
    if tokens.peek().kind != "end":
        tokens.unexpected("an operator")
    distinct = set(terms)
    for response in responses:
        if (response,) in distinct:
            raise FormulaError(f"{response.label!r} is on both sides of {text!r}; remove one")
    return Formula(responses, tuple(sorted(terms, key=len)), algebra.intercept)


def _responses(tokens: Tokens) -> tuple[Variable, ...]:
    if "~" not in tokens.text or tokens.peek().text == "~":
        tokens.fail("a formula needs a response, a ~ and terms, such as 'y ~ x'")
    responses = [parse_variable(tokens)]
    while tokens.accept("+"):
        responses.append(parse_variable(tokens))
    if tokens.peek().text in ("-", "*", "/", ":", "^", "**"):
        tokens.fail(
            "only + may join responses; for arithmetic write I(…), as in I(y - z), "
            "and put a name with symbols in `backticks`"
        )
    tokens.expect("~")
    return tuple(dict.fromkeys(responses))


def _add(terms: _Terms, more: _Terms) -> None:
    for variables, term in more.items():
        terms.setdefault(variables, term)
    if len(terms) > MAX_COLUMNS:
        raise LimitError(f"the formula expands to more than {MAX_COLUMNS:,} terms")


class _Algebra:
    """Recursive descent over `+ -`, then `* /`, then `:`, then `^`."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.intercept = True
        self._bits: dict[Variable, int] = {}
        self._steps = 0

    def sum(self) -> _Terms:
        terms: _Terms = {}
        sign = self.tokens.accept("+", "-") or "+"
        while sign:
            if constant := self.tokens.accept("0", "1"):
                self.intercept = (constant == "1") == (sign == "+")
            elif sign == "+":
                _add(terms, self._product())
            else:
                for removed in self._product():
                    terms.pop(removed, None)
            sign = self.tokens.accept("+", "-") or ""
        return terms

    def _product(self) -> _Terms:
        terms = self._interaction()
        while symbol := self.tokens.accept("*", "/"):
            right = self._interaction()
            if symbol == "*":
                crossed = self._crossed(terms, right)
                _add(terms, right)
            else:
                outer = tuple(dict.fromkeys(v for term in terms.values() for v in term))
                crossed = self._crossed({sum(self._bits[v] for v in outer): outer}, right)
            _add(terms, crossed)
        return terms

    def _interaction(self) -> _Terms:
        terms = self._power()
        while self.tokens.accept(":"):
            terms = self._crossed(terms, self._power())
        return terms

    def _power(self) -> _Terms:
        first = self.tokens.peek()
        terms = base = self._atom()
        written = self.tokens.since(first)
        if self.tokens.accept("^", "**"):
            degree = self.tokens.peek().text
            if len(base) < 2:
                self.tokens.fail(f"for a power write I({written}^{degree}); a bare ^ crosses terms")
            if not degree.isdecimal() or len(degree) > 9 or int(degree) < 1:
                self.tokens.unexpected("a whole number after ^")
            self.tokens.take()
            for _ in range(int(degree) - 1):
                before, terms = terms, self._crossed(terms, base)
                if len(terms) == len(before):  # higher powers add nothing
                    break
        return terms

    def _crossed(self, left: _Terms, right: _Terms) -> _Terms:
        self._steps += len(left) * len(right)
        if self._steps > _MAX_STEPS:
            raise LimitError("the formula crosses too many terms to expand; write it more simply")
        terms: _Terms = {}
        for ours, first in left.items():
            for theirs, second in right.items():
                if ours | theirs not in terms:
                    _add(terms, {ours | theirs: tuple(dict.fromkeys(first + second))})
        return terms

    def _atom(self) -> _Terms:
        tokens = self.tokens
        if tokens.peek().kind == "number":
            tokens.fail(
                f"{tokens.peek().text} is not a term; for arithmetic write I(…), "
                "and put a name that starts with a digit in `backticks`"
            )
        if tokens.peek().text == ".":
            tokens.fail("'.' is not supported; name the predictors")
        if not tokens.accept("("):
            variable = parse_variable(tokens)
            return {self._bits.setdefault(variable, 1 << len(self._bits)): (variable,)}
        tokens.descend()
        terms = self.sum()
        tokens.expect(")")
        tokens.depth -= 1
        return terms
