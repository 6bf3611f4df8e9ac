"""The values that options take, and their checks."""

from collections.abc import Sequence
from numbers import Real
from typing import Literal, get_args

from polars_regstat.errors import ColumnError, RegstatError

Names = str | Sequence[str] | None
WeightKind = Literal["precision", "frequency"]
SsType = Literal[1, 2, 3]
StdErrorKind = Literal["classical", "hc0", "hc1", "hc2", "hc3"]
Adjustment = Literal["bh", "holm", "bonferroni"]
Interval = Literal["confidence", "prediction"]
PlotKind = Literal["fit", "residuals", "qq", "r2", "coefficients"]

_CHOICES: dict[str, tuple[object, ...]] = {
    "weight_kind": get_args(WeightKind),
    "ss_type": get_args(SsType),
    "se": get_args(StdErrorKind),
    "p_adjust": (*get_args(Adjustment), None),
    "interval": (*get_args(Interval), None),
    "kind": get_args(PlotKind),
    "intercept": (True, False),
}
_PROBABILITIES = ("level", "alpha")
_COUNTS = ("max_groups", "max_plots")


def check(**options: object) -> None:
    """Raise if an option has a value that it does not take."""
    for name, value in options.items():
        if name in _PROBABILITIES:
            good = isinstance(value, Real) and 0 < float(value) < 1
            wanted = "between 0 and 1"
        elif name in _COUNTS:
            good = isinstance(value, int) and value >= 0
            wanted = "a whole number, 0 or more"
        else:
            *others, last = choices = _CHOICES[name]
            good = value in choices and isinstance(value, bool) == (name == "intercept")
            wanted = f"{', '.join(map(repr, others))} or {last!r}"
        if not good:
            raise RegstatError(f"`{name}` must be {wanted}, got {value!r}")


def check_errors(se: str, cluster: str | None) -> None:
    """Raise unless the call asks for one kind of standard error."""
    check(se=se)
    if cluster is not None and se != "classical":
        raise RegstatError(f"`cluster` gives CR1 errors and cannot be combined with se={se!r}")


def names(value: Names, argument: str) -> list[str]:
    """One column's name, several or none, as a list."""
    if value is None or isinstance(value, str):
        return [] if value is None else [value]
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise ColumnError(f"`{argument}` must be a column's name or a list of names, got {value!r}")
    if len(set(value)) < len(value):
        raise ColumnError(f"`{argument}` names a column twice: {value!r}")
    return list(value)
