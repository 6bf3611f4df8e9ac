"""Values written as a statistician would write them."""

import math
import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from polars_regstat.groups.layout import endless, level_labels

_SIGNIFICANT = 4
MAX_DECIMALS = 7  # past this many, a small number gets an exponent
_NINES = 8  # the most decimals of an R²
_FINEST = 16  # and of a p-value
_LETTER = re.compile(r"\D\d*")
SHARES = (
    "r2",
    "r2_low",
    "r2_high",
    "adj_r2",
    "r2_within",
    "pred_r2",
    "eta2",
    "partial_eta2",
    "omega2",
    "epsilon",
)
PERCENTAGES = ("share", "share_of_r2")


def is_p_value(name: str) -> bool:
    return name in ("p_value", "p_adj", "p_gg") or name.endswith("_p")


def p_value(p: float | None, alpha: float = 0.05) -> str:
    """Three decimals, or as many as show on which side of `alpha` it lies."""
    if p is None:
        return ""
    if p < (smallest := min(0.001, alpha)):
        return f"< {smallest:g}"
    for decimals in range(3, _FINEST):
        rounded = round(p, decimals)
        if rounded > 0 and (rounded - alpha) * (p - alpha) > 0:
            return f"{p:.{decimals}f}"
    return f"{p:g}"


def p_clause(p: float, alpha: float) -> str:
    text = p_value(p, alpha)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def f_clause(df: int, df_error: int, f: float, p: float, alpha: float) -> str:
    return f"F({df}, {df_error}) = {number(f)}, {p_clause(p, alpha)}"


def are_uneven(smallest: float | None, largest: float | None) -> bool:
    """Whether the ends of a range would be written differently."""
    return len(set(numbers([smallest, largest]))) > 1


def share(value: float | None) -> str:
    """Three decimals, or as many as show two digits of what a value near 1 lacks."""
    if value is None or not 0.999 <= value < 1:
        return "" if value is None else f"{value:z.3f}"
    decimals = 1 - math.floor(math.log10(1 - value))
    return f"{value:.{decimals}f}" if decimals <= _NINES else "> 0." + "9" * (_NINES - 1)


def level(value: float) -> str:
    return f"{100 * value:.6g}%"


def share_a_letter(left: str, right: str) -> bool:
    return not set(_LETTER.findall(left)).isdisjoint(_LETTER.findall(right))


def percent(value: float) -> str:
    if 0.999 < value < 1 or 0 < value < 0.001:
        return "over 99.9%" if value > 0.5 else "under 0.1%"
    return f"{value:.1%}" if 0.99 < value < 1 or 0 < value < 0.01 else f"{value:.0%}"


def number(value: float | None) -> str:
    return numbers([value])[0]


def numbers(values: Sequence[float | None]) -> list[str]:
    """One column's numbers, with the same decimals so that they line up."""
    sizes = [abs(value) for value in values if value and 1e-4 <= abs(value) < 1e10]
    decimals = 0
    if sizes:
        largest, smallest = (math.floor(math.log10(pick(sizes))) for pick in (max, min))
        decimals = max(0, _SIGNIFICANT - 1 - largest, _SIGNIFICANT - 2 - smallest)
    return [_in_column(value, decimals) for value in values]


def decimals_for(estimates: pl.Series, errors: pl.Series) -> int:
    """Enough for two digits of a typical standard error, and three of a typical estimate."""
    return _decimals(*(column.abs().median() for column in (estimates, errors)))


def with_interval(estimate: float, low: float, high: float, null: float = 0) -> list[str]:
    """An end that would be rounded to the `null` value gets up to two more decimals."""
    decimals = _decimals(max(abs(low), abs(high)), (high - low) / 2)
    for _ in range(2):
        decimals += any(end != null == round(end, decimals) for end in (low, high))
    return [fixed(value, decimals) for value in (estimate, low, high)]


def _decimals(estimate: object, error: object) -> int:
    wanted = [
        digits - 1 - math.floor(math.log10(size))
        for size, digits in ((estimate, 3), (error, 2))
        if isinstance(size, float) and 0 < size < math.inf
    ]
    return max(0, min(max(wanted, default=0), min(wanted, default=0) + 6))


def fixed(value: float | None, decimals: int) -> str:
    """A number with the decimals that its standard error allows."""
    if value is not None and abs(value) < 1e-4 and decimals <= MAX_DECIMALS:
        return f"{value:z.{decimals}f}"
    return _in_column(value, decimals)


def all_fixed(values: pl.Series, decimals: int) -> list[str]:
    return [fixed(value, decimals) for value in values.to_list()]


def _in_column(value: float | None, decimals: int) -> str:
    if value is None:
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:,.{decimals}f}" if value == 0 or 1e-4 <= abs(value) < 1e10 else f"{value:.2e}"


def statistics(name: str, values: Sequence[Any], alpha: float = 0.05) -> list[str]:
    """A column of one of our tables. Null is blank."""
    if is_p_value(name):
        return [p_value(value, alpha) for value in values]
    if name in SHARES:
        return [share(value) for value in values]
    if name in PERCENTAGES:
        return ["" if value is None else f"{value:.1%}" for value in values]
    first = next((value for value in values if value is not None), None)
    if isinstance(first, float):
        return numbers(values)
    if isinstance(first, int):
        return ["" if value is None else f"{value:,}" for value in values]
    return [", ".join(value) if isinstance(value, list) else value or "" for value in values]


def keys(column: pl.Series) -> list[str]:
    """Keys, or any other of the user's values, written in full."""
    return ["(missing)" if value is None else str(value) for value in writable(column).to_list()]


def writable(column: pl.Series) -> pl.Series:
    """The column, as text if it has dates that Python cannot represent."""
    return column if endless(column) is None else level_labels(column)
