"""A formula's variables: columns, allow-listed transforms of them, and `C()` factors."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property

from polars_regstat.errors import FormulaError
from polars_regstat.model.tokens import MAX_DEPTH, Tokens, backticked

FUNCTIONS = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")
CENTER = "center"
_INSTEAD = {
    "poly": "write the powers, as in x + I(x^2)",
    "offset": "take it off the response, as in I(y - z) ~ x",
    "relevel": 'write C(x, ref="level")',
    "cbind": "join the responses with +, as in y1 + y2 ~ x",
    "interaction": "write a:b",
    "as.numeric": "cast the column, or write I(x)",
    "scale": "write center(x), or compute it as a column first",
    "center": "it stands alone or in an interaction; for a calculation, make a column first",
    "Error": "add it once to the other terms, as in y ~ a * b + Error(block / a)",
    "lag": "compute it as a column first, such as pl.col('x').shift().over(keys)",
}
_TRUTH = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}


@dataclass(frozen=True)
class Operation:
    """One of `FUNCTIONS`, or of `+ - * / ^ neg`, with its operands."""

    function: str
    operands: tuple[Node, ...]


Node = str | float | Operation  # a column, a constant, or a calculation


def _columns_in(node: Node) -> tuple[str, ...]:
    if isinstance(node, Operation):
        return tuple(dict.fromkeys(name for part in node.operands for name in _columns_in(part)))
    return (node,) if isinstance(node, str) else ()


@dataclass(frozen=True)
class Variable:
    node: Node
    wrapper: str = ""  # "C" forces a factor; any other function forces a number
    reference: str | None = None
    text: str = field(default="", compare=False)  # as written; it parses back to this variable

    @classmethod
    def column(cls, name: str) -> Variable:
        return cls(name, text=backticked(name))

    @classmethod
    def factor(cls, name: str) -> Variable:
        return cls(name, "C", text=f"C({backticked(name)})")

    @property
    def label(self) -> str:
        return self.text if self.wrapper else str(self.node)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return _columns_in(self.node)


def spellings_of(factor: Variable) -> str:
    """A pattern for a factor's names: its column, or `C()` however that is spaced or quoted."""
    column, reference = f"`?{re.escape(factor.columns[0])}`?", ""
    if factor.reference is not None:
        level = "|".join(
            re.escape(own) for own in {factor.reference, *_spelt_out(factor.reference)}
        )
        reference = rf"""(?:,\s*ref\s*=\s*["'`]?(?:{level})["'`]?\s*)?"""
    return rf"(?:C|factor|as\.factor)\s*\(\s*{column}\s*{reference}\)|{column}"


def _spelt_out(level: str) -> list[str]:
    return [written for written, meant in _TRUTH.items() if meant == level]


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def parse_variable(tokens: Tokens) -> Variable:
    first = tokens.peek()
    if first.kind not in ("name", "quoted"):
        tokens.unexpected("a column")
    if not _at_call(tokens):
        return Variable.column(tokens.take().value)
    if first.text in ("C", "factor", "as.factor"):
        return _factor(tokens)
    if first.text == CENTER:  # the state holds the values, and each group is centred late
        tokens.take()
    node = _operand(tokens)
    if not _columns_in(node):
        tokens.fail(f"{tokens.since(first)} uses no column")
    return Variable(node, first.text, text=tokens.since(first))


def calculation(text: str) -> Variable | None:
    """Arithmetic on columns, such as `1/conc^2`. None for a bare name, or any other text."""
    tokens = Tokens(text)
    try:
        node = _chain(tokens)
    except FormulaError:
        return None
    whole = tokens.peek().kind == "end" and isinstance(node, Operation) and _columns_in(node)
    return Variable(node, "I", text=text) if whole else None


def _at_call(tokens: Tokens) -> bool:
    return tokens.peek().kind == "name" and tokens.peek(1).text == "("


def _factor(tokens: Tokens) -> Variable:
    first = tokens.take()
    tokens.expect("(")
    if tokens.peek().kind not in ("name", "quoted") or _at_call(tokens):
        tokens.fail(f"C() takes a column's name, not {tokens.peek().text!r}")
    name, reference = tokens.take().value, None
    if tokens.accept(","):
        tokens.expect("ref")
        tokens.expect("=")
        reference = _level(tokens)
    tokens.expect(")")
    return Variable(name, "C", reference, tokens.since(first))


def _level(tokens: Tokens) -> str:
    sign = tokens.accept("-") or ""
    token = tokens.peek()
    if token.kind not in ("number", "string", "name", "quoted"):
        tokens.unexpected("a level")
    tokens.take()
    if token.kind == "number" and "." in token.text and "e" not in token.text.lower():
        return sign + (token.text.rstrip("0").rstrip(".") or "0")
    return sign + _TRUTH.get(token.text, token.value)


def _chain(tokens: Tokens, levels: tuple[tuple[str, ...], ...] = (("+", "-"), ("*", "/"))) -> Node:
    """Left-associative arithmetic, from the loosest of `levels` to the tightest."""
    if not levels:
        return _signed(tokens)
    node = _chain(tokens, levels[1:])
    length = 0
    while symbol := tokens.accept(*levels[0]):
        node = Operation(symbol, (node, _chain(tokens, levels[1:])))
        if (length := length + 1) > MAX_DEPTH:
            tokens.fail("this calculation is too long; compute it as a column first")
    return node


def _signed(tokens: Tokens) -> Node:
    tokens.descend()
    if sign := tokens.accept("-", "+"):
        node = _signed(tokens)
        node = Operation("neg", (node,)) if sign == "-" else node
    else:
        node = _operand(tokens)
        if tokens.accept("^", "**"):
            node = Operation("^", (node, _signed(tokens)))
    tokens.depth -= 1
    return node


def _operand(tokens: Tokens) -> Node:
    token = tokens.peek()
    if token.kind == "number":
        return float(tokens.take().text)
    function = "I"
    if _at_call(tokens):
        if token.text not in (*FUNCTIONS, "I"):
            allowed = f"a formula may use {', '.join(FUNCTIONS)}, I, C and center"
            tokens.fail(f"{token.text}() is not allowed here; {_INSTEAD.get(token.text, allowed)}")
        function = tokens.take().text
    elif token.kind in ("name", "quoted"):
        return tokens.take().value
    if not tokens.accept("("):
        tokens.unexpected("a column or a number")
    inner = _chain(tokens)
    tokens.expect(")")
    return inner if function == "I" else Operation(function, (inner,))
