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
    _Check("Linearity in {}", "nonlinear", "F of its square", "bend_f", "bend_p",
           (("curve's share", "bend_share", flags.CURVE_SHARE),)),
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
_HEADER = ("Check", "Result", "p", "Statistic", "Value", "Size", "Size that matters")
_NUMERIC = (False, False, True, False, True, False, False)


def text_table(contents: Contents, row: dict[str, Any], n: int, raised: list[str]) -> TextTable:
    """The checks that could be made. `raised` has the flags that the report keeps."""
    unused = {"shapiro_w" if n > SHAPIRO_MAX else "jarque_bera"}
    unused |= set() if contents.option("order_by") else {"durbin_watson"}
    if not contents.model.products and "high_leverage" not in raised:
        unused.add("max_leverage")
    threshold, marked = contents.alpha / flags.SHARES, []
    rows: list[tuple[str, ...]] = []
    for check in _CHECKS:
        if check.statistic in unused or row[check.p] is None:
            continue
        known = [
            (name, row[own], limit) for name, own, limit in check.sizes if row[own] is not None
        ]
        verdict = "no flag"
        if row[check.p] < threshold and check.flag in row["flags"]:
            if check.flag not in raised:
                verdict = "see lack of fit"
            elif any(abs(size) >= limit for _, size, limit in known):
                verdict = check.flag
                marked.append(len(rows))
        rows.append(
            (
                check.name.format(row["bend_term"]),
                verdict,
                numbers.p_value(row[check.p], threshold),
                check.test,
                numbers.number(row[check.statistic]),
                ", ".join(f"{name} {size:z.2f}" for name, size, _ in known),
                " or ".join(f"{limit:g}" for *_, limit in check.sizes),
            )
        )
    notes = [f"A flag needs p < {threshold:.3g}, and a departure of a size that matters."]
    return TextTable("Assumptions", _HEADER, _NUMERIC, rows, notes, marked)
