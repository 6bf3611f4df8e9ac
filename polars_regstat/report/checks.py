"""The table of assumption checks: each statistic with its own p, its size and what flags it."""

from typing import Any, NamedTuple

from polars_regstat.checks import flags
from polars_regstat.distributions.normality import SHAPIRO_MAX
from polars_regstat.report import numbers
from polars_regstat.report.contents import Contents
from polars_regstat.report.text_tables import TextTable


class _Check(NamedTuple):
    name: str
    flag: str
    test: str
    statistic: str
    p: str
    sizes: tuple[tuple[str, str, float], ...]  # each one's name, column and threshold


_SHAPE = (("skew", "skewness", flags.SKEWNESS), ("kurtosis", "kurtosis", flags.KURTOSIS))
_CHECKS = (
    _Check("Linearity", "nonlinear", "RESET F", "reset_f", "reset_p",
           (("curve's share", "curve_share", flags.CURVE_SHARE),)),
    _Check("Normality", "non_normal", "Shapiro-Wilk W", "shapiro_w", "shapiro_p", _SHAPE),
    _Check("Normality", "non_normal", "Jarque-Bera", "jarque_bera", "jarque_bera_p", _SHAPE),
    _Check("Equal variance", "heteroscedastic", "Breusch-Pagan", "breusch_pagan", "breusch_pagan_p",
           (("spread", "variance_spread", flags.VARIANCE_SPREAD),)),
    _Check("Independence", "autocorrelated", "Durbin-Watson", "durbin_watson", "durbin_watson_p",
           (("correlation", "autocorrelation", flags.AUTOCORRELATION),)),
    _Check("Outliers", "outlier", "Largest studentized", "max_student", "outlier_p",
           (("row's share", "outlier_share", flags.OUTLIER_SHARE),)),
    _Check("Leverage", "high_leverage", "Largest leverage", "max_leverage", "leverage_p",
           (("leverage", "max_leverage", flags.LEVERAGE),)),
)  # fmt: skip
_HEADER = ("Check", "Statistic", "Value", "p", "Size", "Flagged at", "Result")
_NUMERIC = (False, False, True, True, False, False, False)


def text_table(contents: Contents, row: dict[str, Any], n: int) -> TextTable:
    unused = "shapiro_w" if n > SHAPIRO_MAX else "jarque_bera"
    least, marked = f"p < {contents.alpha / flags.SHARES:.3g}", []
    rows: list[tuple[str, ...]] = []
    for check in (check for check in _CHECKS if check.statistic != unused):
        verdict = "not testable" if row[check.p] is None else "no flag"
        if check.flag == "autocorrelated" and not contents.option("order_by"):
            verdict = "no order given"
        if check.flag in row["flags"]:
            verdict = check.flag
            marked.append(len(rows))
        sizes = (f"{name} {row[own]:z.2f}" for name, own, _ in check.sizes if row[own] is not None)
        limits = " or ".join(f"{limit:g}" for *_, limit in check.sizes)
        value, p = numbers.number(row[check.statistic]), numbers.p_value(row[check.p])
        threshold = f"{least}, size ≥ {limits}"
        rows.append((check.name, check.test, value, p, ", ".join(sizes), threshold, verdict))
    return TextTable("Assumptions", _HEADER, _NUMERIC, rows, (), marked)
