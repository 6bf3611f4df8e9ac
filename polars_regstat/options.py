"""Every option's default, meaning and check. All interfaces take their options from here."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args

import polars as pl

from polars_regstat.errors import ColumnError, RegstatError

Names = str | Sequence[str] | None
Keys = str | pl.Expr | Sequence[str | pl.Expr] | None
WeightKind = Literal["precision", "frequency"]
SsType = Literal[1, 2, 3]
StdErrorKind = Literal["classical", "hc0", "hc1", "hc2", "hc3", "hac"]
Adjustment = Literal["bh", "holm", "bonferroni"]
Comparison = Literal["tukey", "dunnett", "holm", "none"]
Alternative = Literal["two-sided", "less", "greater"]
Level = str | float | bool
Contrasts = Literal["poly"] | Mapping[str, Mapping[Any, float]]
Interval = Literal["confidence", "prediction"]
WindowSize = int | str | timedelta | None
PlotKind = Literal["fit", "residuals", "qq", "r2", "coefficients", "means", "sums"]


_DURATION = re.compile(r"(\d{1,15}(ns|us|ms|s|m|h|d|w|mo|q|y))+|\d+i")


class Option(NamedTuple):
    default: Any
    meaning: str
    accepts: Callable[[Any], bool]
    wanted: str  # what it accepts, in words
    type: Callable[[str], Any] = str  # how the command reads a value
    columns: bool = False  # it names columns of the source, which an expression takes as inputs
    several: bool = False  # the command takes one value or more


class Errors(NamedTuple):
    """The options that choose a covariance. A table takes them as one."""

    se: str = "classical"
    cluster: Sequence[str] = ()
    lags: int | None = None
    order_by: Sequence[str] = ()

    @property
    def classical(self) -> bool:
        return self.se == "classical" and not self.cluster


def _choice(choices: Sequence[Any], default: Any, meaning: str) -> Option:
    *others, last = choices

    def accepts(value: Any) -> bool:
        return value in choices and isinstance(value, bool) == isinstance(last, bool)

    wanted = f"{', '.join(map(repr, others))} or {last!r}"
    return Option(default, meaning, accepts, wanted, type(choices[0]))


def _probability(default: float, meaning: str) -> Option:
    return Option(
        default,
        meaning,
        lambda v: isinstance(v, Real) and 0 < float(v) < 1,
        "between 0 and 1",
        float,
    )


def _count(default: int | None, meaning: str) -> Option:
    return Option(
        default, meaning, lambda v: isinstance(v, int) and v >= 0, "a whole number, 0 or more", int
    )


def _factor(meaning: str, *, needed: bool) -> Option:
    wanted = "the name of a factor of the model, or a list of them"
    return Option(
        None, meaning, lambda v: _is_texts(v) or (v is None and not needed), wanted, several=True
    )


def _columns(meaning: str, most: int | None = None) -> Option:
    wanted = f"at most {most} columns"
    return Option(
        None, meaning, lambda v: most is None or len(v) <= most, wanted, columns=True, several=True
    )


def _text(meaning: str, wanted: str) -> Option:
    return Option(None, meaning, lambda v: isinstance(v, str), wanted)


def _is_texts(value: Any) -> bool:
    texts = value if isinstance(value, list | tuple) else [value]
    return len(texts) > 0 and all(isinstance(text, str) for text in texts)


def _is_contrasts(value: Any) -> bool:
    def is_weights(weights: Any) -> bool:
        numbers = weights.values() if isinstance(weights, Mapping) else []
        return all(isinstance(w, Real) and math.isfinite(w) for w in numbers) and any(numbers)

    if not isinstance(value, Mapping):
        return isinstance(value, str) and value == "poly"
    return len(value) > 0 and all(isinstance(k, str) and is_weights(v) for k, v in value.items())


def _contrasts_from(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _is_positive(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) > 0


def _is_window(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_DURATION.fullmatch(value) and re.search("[1-9]", value))
    if isinstance(value, timedelta):
        return value > timedelta(0)
    return value is None or _is_positive(value)


OPTIONS = {
    "intercept": _choice((True, False), True, "whether the model has an intercept"),
    "weight_kind": _choice(get_args(WeightKind), "precision", "what the weights mean"),
    "ss_type": _choice(get_args(SsType), 2, "the type of sums of squares"),
    "level": _probability(0.95, "the confidence level"),
    "se": _choice(get_args(StdErrorKind), "classical", "the kind of standard errors"),
    "cluster": _columns("one or two columns; rows that share a value may have related errors", 2),
    "p_adjust": _choice(
        (*get_args(Adjustment), None), None, "how to adjust p-values for testing many groups"
    ),
    "factor": _factor("the factor whose levels are compared", needed=True),
    "within": _factor(
        "a second factor; the levels are compared separately at each of its levels", needed=False
    ),
    "control": Option(
        None,
        "the level that the others are compared with",
        lambda v: isinstance(v, str | Real | date | None),
        "a level of the factor",
    ),
    "adjust": _choice(
        (*get_args(Comparison), None),
        None,
        "how to adjust for many pairs (by default Tukey's method, or Dunnett's with a control)",
    ),
    "alternative": _choice(
        get_args(Alternative), "two-sided", "which side of the null value is tested"
    ),
    "relative": _choice((True, False), False, "also give each pair's ratio, with its interval"),
    "slope": Option(
        None,
        "a numeric predictor whose slope at each level takes the place of the level's mean",
        lambda v: isinstance(v, str | None),
        "the name of a numeric column of the model",
    ),
    "contrasts": Option(
        None,
        "the contrasts to estimate",
        _is_contrasts,
        """'poly' for trends, or weights such as {"b less a": {"a": -1, "b": 1}}""",
        _contrasts_from,
    ),
    "interval": _choice((*get_args(Interval), None), None, "the interval around a prediction"),
    "name": Option(
        "fitted",
        "the name of the column of predictions",
        lambda v: isinstance(v, str) and v != "",
        "a name",
    ),
    "order_by": _columns(
        "the columns that order the rows, for Newey-West errors and the check of independence"
    ),
    "lags": Option(
        None,
        "how many earlier rows an error may be related to (Newey-West)",
        lambda v: v is None or _is_positive(v) or (v == 0 and isinstance(v, int)),
        "a whole number, 0 or more",
        int,
    ),
    "reduced": _text("the terms that the smaller model keeps", "a formula such as 'x + a'"),
    "hypothesis": Option(
        None,
        "restrictions on the coefficients",
        _is_texts,
        "text such as 'x = 1' or 'x = z; z = 0', or a list of those",
        several=True,
    ),
    "across": _text("the key whose groups are compared", "the name of a key"),
    "alpha": _probability(
        0.05, "how often chance alone may flag a sound group, or make an effect clear in a report"
    ),
    "window_size": Option(
        None,
        "how far back a window reaches",
        _is_window,
        "a count above 0, a duration such as '90d' or '1y6mo', or None for an expanding window",
    ),
    "min_samples": Option(
        None,
        "the fewest complete rows that get a fit",
        lambda v: v is None or _is_positive(v),
        "a count above 0",
        int,
    ),
    "kind": _choice(get_args(PlotKind), "fit", "the kind of plot"),
    "max_groups": _count(12, "how many groups to show"),
    "max_plots": _count(None, "how many groups to plot, if not all"),
}
# What every kind of report takes.
OF_REPORTS = (
    *("ss_type", "factor", "within", "control", "adjust", "level", "alpha", "p_adjust"),
    *Errors._fields,
)


def check(**options: object) -> None:
    """Raise if an option has a value that it does not take."""
    for name, value in options.items():
        if not OPTIONS[name].accepts(value):
            raise RegstatError(f"`{name}` must be {OPTIONS[name].wanted}, got {value!r}")


def errors_of(se: str, cluster: Sequence[str], lags: int | None, order_by: Sequence[str]) -> Errors:
    if cluster and se not in ("classical", "hac"):
        raise RegstatError(f"`cluster` gives CR1 errors and cannot be combined with se={se!r}")
    if len(cluster) > 1 and se == "hac":
        raise RegstatError("with se='hac', `cluster` is the one column that names each series")
    if se != "hac" and (lags is not None or order_by):
        raise RegstatError("`lags` and `order_by` are for Newey-West errors; add se='hac'")
    return Errors(se, cluster, lags, order_by)


def check_window(window_size: WindowSize, min_samples: int | None, order_by: Sequence[str]) -> None:
    if isinstance(window_size, str | timedelta):
        if len(order_by) != 1:
            raise RegstatError(f"a window of {str(window_size)!r} needs one column as `order_by`")
    elif window_size is not None and min_samples is not None and min_samples > window_size:
        raise RegstatError(
            f"`min_samples` is {min_samples}, but a window holds only {window_size} rows"
        )


def names(value: Names, argument: str) -> list[str]:
    """One column's name, several or none, as a list."""
    if value is None or isinstance(value, str):
        return [] if value is None else [value]
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise ColumnError(f"`{argument}` must be a column's name or a list of names, got {value!r}")
    if len(set(value)) < len(value):
        raise ColumnError(f"`{argument}` names a column twice: {value!r}")
    return list(value)
