"""Source columns as Float64 arrays, and a formula's transforms of them.

In the result NaN means missing, and infinity means invalid.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.groups.layout import endless
from polars_regstat.kernels import threads
from polars_regstat.kernels.arrays import Floats
from polars_regstat.model import dtypes
from polars_regstat.model.formula import Product, source_columns
from polars_regstat.model.variables import Node, Operation

Frame = Mapping[str, pl.Series]

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log": np.log, "log2": np.log2, "log10": np.log10, "log1p": np.log1p, "exp": np.exp,
    "sqrt": np.sqrt, "abs": np.abs, "neg": np.negative,
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power,
}  # fmt: skip


def columns_of(frame: pl.DataFrame) -> dict[str, pl.Series]:
    """A frame's columns by name. Unlike `pl.col`, this reads no name as a pattern."""
    return {column.name: column for column in frame.get_columns()}


def as_floats(column: pl.Series) -> Floats:
    dtype, lost = column.dtype, endless(column)
    if not isinstance(dtype, pl.Float64):
        column = (column.to_physical() if dtype.is_temporal() else column).cast(pl.Float64)
    if lost is not None:
        column = column.set(lost, np.inf)
    if column.has_nulls():  # several times quicker than leaving it to `to_numpy`
        column = column.fill_null(np.nan)
    values: Floats = np.ascontiguousarray(column.to_numpy())
    ticks = dtypes.ticks_per_unit(dtype)
    return values if ticks == 1 else values / ticks


def read(frame: Frame, names: Iterable[str]) -> dict[str, Floats]:
    names = list(dict.fromkeys(names))
    columns = [frame[name] for name in names]
    copied = sum(len(column) for column in columns if _needs_copy(column))
    work = threads.with_polars(copied / 4)
    return dict(zip(names, threads.each(as_floats, columns, work), strict=True))


def _needs_copy(column: pl.Series) -> bool:
    return column.n_chunks() > 1 or column.has_nulls() or not isinstance(column.dtype, pl.Float64)


def evaluate(product: Product, sources: Mapping[str, Floats]) -> Floats:
    """The product of some numeric variables, row by row."""
    if len(product) == 1 and isinstance(product[0].node, str):
        return sources[product[0].node]
    inputs = {name: sources[name] for name in source_columns(product)}
    out = np.empty(len(next(iter(inputs.values()))))

    def fill(low: int, high: int) -> None:
        piece = {name: values[low:high] for name, values in inputs.items()}
        with np.errstate(all="ignore"):
            result = reduce(np.multiply, (_value(variable.node, piece) for variable in product))
            if not np.isfinite(result.sum() + sum(values.sum() for values in piece.values())):
                result = np.where(np.isnan(result), np.inf, result)
                # Adding 0, infinity or NaN marks what the inputs were, whatever became of them.
                marks = sum(np.where(np.isfinite(v), 0, np.abs(v)) for v in piece.values())
                result = np.where(marks == 0, result, marks)
        out[low:high] = result

    threads.over_pieces(fill, len(out))
    return out


def derivative(product: Product, sources: Mapping[str, Floats], name: str) -> Floats:
    """The slope of a product along one source column.

    A tiny imaginary step gives it to full precision, since nothing is subtracted.
    """
    step = 1e-30 * np.where(sources[name] == 0, 1, np.abs(sources[name]))
    stepped: dict[str, Any] = {**sources, name: sources[name] + 1j * step}
    functions = _FUNCTIONS | {"abs": lambda z: z * np.sign(np.real(z))}
    with np.errstate(all="ignore"):
        result = reduce(np.multiply, (_value(v.node, stepped, functions) for v in product))
    slopes: Floats = np.imag(result) / step
    return slopes


def _value(
    node: Node,
    sources: Mapping[str, Floats],
    functions: Mapping[str, Callable[..., Any]] = _FUNCTIONS,
) -> Any:
    if isinstance(node, Operation):
        operands = (_value(part, sources, functions) for part in node.operands)
        return functions[node.function](*operands)
    return sources[node] if isinstance(node, str) else node
