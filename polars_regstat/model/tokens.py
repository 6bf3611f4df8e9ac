"""Formula text cut into tokens, and a cursor that points at the bad one."""

import re
from typing import NamedTuple, NoReturn

from polars_regstat.errors import FormulaError

MAX_DEPTH = 40  # of parentheses and signs: far past any real formula, far below Python's stack

NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(
    rf"""
      (?P<number>{NUMBER})
    | (?P<name>[^\W\d][\w.\u0300-\u036f]*)
    | (?P<quoted>`(?:[^`\\]|\\.)*`)
    | (?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    | (?P<symbol>\*\*|\S)
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def value(self) -> str:
        """A name or string without its quotes."""
        if self.kind in ("quoted", "string"):
            return re.sub(r"""\\([\\`'"])""", r"\1", self.text[1:-1])
        return self.text


def backticked(name: str) -> str:
    """A column's name as a formula must write it."""
    if (plain := _TOKEN.fullmatch(name)) and plain.lastgroup == "name":
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


class Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        self.depth = 0
        self._at = 0
        self._tokens = [Token(m.lastgroup or "", m[0], m.start()) for m in _TOKEN.finditer(text)]
        self._tokens += [Token("end", "", len(text))] * 2

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[self._at + ahead]

    def take(self) -> Token:
        self._at += 1
        return self._tokens[self._at - 1]

    def accept(self, *symbols: str) -> str | None:
        """Take the next token if it is one of `symbols`."""
        return self.take().text if self.peek().text in symbols else None

    def expect(self, symbol: str) -> None:
        if not self.accept(symbol):
            self.unexpected(repr(symbol))

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            self.fail(f"the formula is nested more than {MAX_DEPTH} deep")

    def since(self, first: Token) -> str:
        """The source text from `first` to the last token taken."""
        last = self._tokens[self._at - 1]
        return self.text[first.start : last.start + len(last.text)]

    def unexpected(self, wanted: str) -> NoReturn:
        token = self.peek()
        found = "the end" if token.kind == "end" else repr(token.text)
        odd_name = token.kind not in ("end", "quoted") and token.text not in "()~+*:"
        hint = "; put a name with spaces or symbols in `backticks`" if odd_name else ""
        self.fail(f"expected {wanted} but found {found}{hint}")

    def fail(self, problem: str) -> NoReturn:
        shown = self.text if len(self.text) <= 200 else self.text[:200] + "…"
        raise FormulaError(f"{problem} (at character {self.peek().start + 1} of {shown!r})")
