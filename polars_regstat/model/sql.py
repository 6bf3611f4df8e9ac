"""Names, text and a formula's transforms, written as SQL."""

from collections.abc import Mapping

from polars_regstat.errors import RegstatError
from polars_regstat.model.variables import Call, Node

_FUNCTIONS = {
    "log": "ln({})", "log2": "log2({})", "log10": "log10({})", "exp": "exp({})",
    "sqrt": "sqrt({})", "abs": "abs({})", "neg": "(- {})", "^": "pow({}, {})",
    "+": "({} + {})", "-": "({} - {})", "*": "({} * {})", "/": "({} / {})",
    "log1p": "_regstat_log1p({})",
}  # fmt: skip


def identifier(name: str) -> str:
    return _quoted(name, '"')


def literal(text: str) -> str:
    return _quoted(text, "'")


def _quoted(text: str, quote: str) -> str:
    if "\0" in text:
        raise RegstatError(f"SQL cannot hold the NUL character in {text!r}")
    return quote + text.replace(quote, quote * 2) + quote


def expression(node: Node, columns: Mapping[str, str]) -> str:
    """`node` in SQL, given the SQL for each of its columns."""
    if isinstance(node, Call):
        return _FUNCTIONS[node.function].format(*(expression(p, columns) for p in node.operands))
    return columns[node] if isinstance(node, str) else f"'{node!r}'::DOUBLE"
