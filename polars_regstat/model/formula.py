"""R's term algebra: formula text to responses, terms and an intercept. Nothing is evaluated."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from polars_regstat.errors import FormulaError, LimitError
from polars_regstat.model.tokens import Tokens, backticked
from polars_regstat.model.variables import CENTER, Variable, parse_variable

MAX_COLUMNS = 2000  # of one group's design: solving takes the cube of it

MAX_UNIT_TERMS = 32  # absorbed terms or strata: a subject crossed with five factors has this many
_MAX_STEPS = 10_000_000  # pairs of terms crossed while expanding: about a second's work

Product = tuple[Variable, ...]
_Terms = dict[int, Product]  # by their set of variables, which has a bit for each


@dataclass(frozen=True)
class Formula:
    responses: tuple[Variable, ...]
    terms: tuple[Product, ...]  # main effects first, then by degree, as in R
    intercept: bool
    absorbed: tuple[Product, ...] = ()  # the factors after |
    strata: tuple[Product, ...] = ()  # the terms of Error(), coarsest first
    unfinished: bool = False  # it has a `.`, and the columns that this stands for are not known

    def __post_init__(self) -> None:
        if self.unit_terms and not self.intercept:
            raise FormulaError("a model with | or Error() always has an intercept; leave it in")
        if not self.terms and not self.intercept and not self.unfinished:
            raise FormulaError("the model has no terms and no intercept; give it a predictor")
        if len(self.terms) + self.intercept > MAX_COLUMNS:
            raise LimitError(
                f"{len(self.terms):,} terms take the design past the limit of {MAX_COLUMNS:,} "
                "columns; use fewer predictors"
            )

    @property
    def unit_terms(self) -> tuple[Product, ...]:
        """The terms after `|` or in `Error()`. They identify units, and get no design columns."""
        return self.absorbed or self.strata

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """The right-hand side's variables in their order. Those of `unit_terms` come last."""
        return tuple(dict.fromkeys(v for term in (*self.terms, *self.unit_terms) for v in term))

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
        units = " + ".join(":".join(backticked(v.columns[0]) for v in t) for t in self.unit_terms)
        if self.unit_terms:
            right += f" | {units}" if self.absorbed else f" + Error({units})"
        return f"{left} ~ {right}{'' if self.intercept else ' - 1'}".strip()


def source_columns(variables: Iterable[Variable]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for variable in variables for name in variable.columns))


def parse(text: str, offered: Sequence[str] | None = None) -> Formula:
    """Read `responses ~ terms`. A `.` stands for the `offered` columns that have no other role.

    >>> print(parse("log(yield) ~ a * b - 1"))
    log(yield) ~ a + b + a:b - 1
    """
    return _finished(_checked(text), offered, two_sided=True)


def parse_right_side(text: str, offered: Sequence[str] | None = None) -> Formula:
    """Read the terms alone, with or without a leading `~`."""
    return _finished(_checked(text), offered, two_sided=False)


def _finished(text: str, offered: Sequence[str] | None, *, two_sided: bool) -> Formula:
    formula = _parse(text, two_sided, None)
    if offered is None or not formula.unfinished:
        return formula
    taken = source_columns((*formula.responses, *(v for term in formula.unit_terms for v in term)))
    return _parse(text, two_sided, tuple(name for name in offered if name not in taken))


def _checked(text: object) -> str:
    if not isinstance(text, str):
        raise FormulaError(f"`formula` must be text such as 'y ~ x', got {text!r}")
    return text


@lru_cache(maxsize=256)
def _parse(text: str, two_sided: bool, dot: tuple[str, ...] | None) -> Formula:
    tokens = Tokens(text)
    responses = _responses(tokens) if two_sided else ()
    if not two_sided:
        tokens.accept("~")
    algebra = _Algebra(tokens, dot)
    terms = list(algebra.sum().values())
    absorbed = _absorbed(tokens) if tokens.accept("|") else ()
    if absorbed and algebra.strata:
        tokens.fail("a model cannot have both | and Error(); write the absorbed factor in Error()")
    if tokens.peek().text == "~" and not two_sided:
        tokens.fail("here `formula` is the right-hand side alone, such as 'a + b'")
    if tokens.peek().kind != "end":
        tokens.unexpected("an operator")
    unit_terms = source_columns(v for term in (*absorbed, *algebra.strata) for v in term)
    distinct = {*terms, *((Variable.column(name),) for name in unit_terms)}
    for response in responses:
        if response.wrapper == CENTER:
            raise FormulaError(f"{response.label} cannot be a response; the intercept centres it")
        if (response,) in distinct:
            raise FormulaError(f"{response.label!r} is on both sides of {text!r}; remove one")
    ordered, unfinished = tuple(sorted(terms, key=len)), algebra.dotted and dot is None
    return Formula(responses, ordered, algebra.intercept, absorbed, algebra.strata, unfinished)


def _absorbed(tokens: Tokens) -> tuple[Product, ...]:
    """Read factors joined by +. Their combinations are written a:b or, as in fixest, a^b."""
    terms = [[parse_variable(tokens)]]
    while symbol := tokens.accept("+", ":", "^"):
        if symbol == "+":
            terms.append([])
        terms[-1].append(parse_variable(tokens))
    return _as_factors(tokens, terms, "after |")


def _as_factors(
    tokens: Tokens, terms: Iterable[Sequence[Variable]], place: str
) -> tuple[Product, ...]:
    found: dict[frozenset[Variable], Product] = {}
    for term in terms:
        for variable in term:
            if variable.wrapper not in ("", "C"):
                tokens.fail(f"only names of columns may stand {place}, not {variable.label}")
        factors = tuple(dict.fromkeys(Variable.factor(v.columns[0]) for v in term))
        found.setdefault(frozenset(factors), factors)
    if not 0 < len(found) <= MAX_UNIT_TERMS:
        tokens.fail(
            f"there must be 1 to {MAX_UNIT_TERMS} terms {place}, such as a column of labels"
        )
    return tuple(found.values())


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

    def __init__(self, tokens: Tokens, dot: tuple[str, ...] | None) -> None:
        self.tokens, self._dot = tokens, dot
        self.intercept, self.dotted = True, False
        self.strata: tuple[Product, ...] = ()
        self._bits: dict[Variable, int] = {}
        self._steps = 0

    def sum(self) -> _Terms:
        terms: _Terms = {}
        sign = self.tokens.accept("+", "-") or "+"
        while sign:
            if constant := self.tokens.accept("0", "1"):
                self.intercept = (constant == "1") == (sign == "+")
            elif sign == "+" and self._at_error():
                self.strata = self._error()
            elif sign == "+":
                _add(terms, self._product())
            else:
                for removed in self._product():
                    terms.pop(removed, None)
            sign = self.tokens.accept("+", "-") or ""
        return terms

    def _at_error(self) -> bool:
        called = (self.tokens.peek().text, self.tokens.peek(1).text) == ("Error", "(")
        return called and self.tokens.depth == 0 and not self.strata

    def _error(self) -> tuple[Product, ...]:
        self.tokens.take()
        terms = _Algebra(self.tokens, ())._atom().values()
        return _as_factors(self.tokens, sorted(terms, key=len), "in Error()")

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
            if len(base) < 2 and not self.dotted:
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

    def _mains(self, variables: Iterable[Variable]) -> _Terms:
        return {self._bits.setdefault(v, 1 << len(self._bits)): (v,) for v in variables}

    def _atom(self) -> _Terms:
        tokens = self.tokens
        if tokens.peek().kind == "number":
            tokens.fail(
                f"{tokens.peek().text} is not a term; for arithmetic write I(…), "
                "and put a name that starts with a digit in `backticks`"
            )
        if tokens.accept("."):
            self.dotted = True
            return self._mains(map(Variable.column, self._dot or ()))
        if not tokens.accept("("):
            return self._mains([parse_variable(tokens)])
        tokens.descend()
        terms = self.sum()
        if tokens.accept("|"):
            unit = tokens.peek().text
            if terms:  # Error() would leave out the variance of the slopes
                tokens.fail(
                    f"random slopes are not fitted; write … | {unit} and give cluster={unit!r}"
                )
            tokens.fail(f"for a random intercept, write Error({unit})")
        tokens.expect(")")
        tokens.depth -= 1
        return terms
