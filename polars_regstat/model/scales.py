"""A variable that is a logarithm or a root, and the way back to the scale that was measured."""

import math
from typing import NamedTuple

from polars_regstat.model.variables import Node, Operation, Variable

_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0, "log1p": math.e}


class Scale(NamedTuple):
    """The variable is a function of the measurement plus `added`."""

    base: float | None  # of the logarithm; None for a square root
    added: float


def scale_of(variable: Variable) -> Scale | None:
    """None unless the variable is a logarithm or a square root."""
    node = variable.node
    if not isinstance(node, Operation) or node.function not in (*_BASES, "sqrt"):
        return None
    added = _added(node.operands[0]) + (node.function == "log1p")
    return Scale(_BASES.get(node.function), added)


def _added(node: Node) -> float:
    """The constant in `y + 1`, `1 + y` or `y - 1`."""
    if isinstance(node, Operation) and node.function in ("+", "-"):
        left, right = node.operands
        if isinstance(right, float):
            return right if node.function == "+" else -right
        if isinstance(left, float) and node.function == "+":
            return left
    return 0.0
