"""`python -m benchmarks.flags [--write]`: how often each flag is raised, rightly and wrongly."""

import sys

import numpy as np
import polars as pl
from scipy.signal import lfilter

import polars_regstat as rs
from benchmarks.pages import fill
from benchmarks.timing import markdown

GROUPS, SIZES = 10_000, (10, 50, 1000)
FAULTS = {
    None: "Any flag, when nothing is wrong",
    "nonlinear": "`nonlinear`, with half the square of the linear part added",
    "non_normal": "`non_normal`, with exponential errors",
    "autocorrelated": "`autocorrelated`, with AR(1) errors of 0.6",
    "heteroscedastic": "`heteroscedastic`, with an error sd of exp(x/2)",
    "outlier": "`outlier`, with one response moved by 6 sd",
    "high_leverage": "`high_leverage`, with one predictor value set to 7 sd",
}


def rate(fault: str | None, rows: int) -> float:
    rng = np.random.default_rng(rows)
    x, z, error = rng.normal(size=(3, GROUPS, rows))
    match fault:
        case "nonlinear":
            error += (x + z) ** 2 / 2
        case "non_normal":
            error = rng.exponential(size=x.shape)
        case "autocorrelated":
            error = lfilter([1], [1, -0.6], error)
        case "heteroscedastic":
            error *= np.exp(x / 2)
        case "outlier":
            error[:, 0] += 6
        case "high_leverage":
            x[:, 0] = 7
    data = pl.DataFrame({"x": x.ravel(), "z": z.ravel(), "y": (x + z + error).ravel()})
    data = data.with_columns(t=pl.row_index(), g=pl.row_index() // rows)
    flags = rs.fit(data, "y ~ x + z", by="g").diagnostics(order_by="t")["flags"]
    return (flags.list.len() > 0 if fault is None else flags.list.contains(fault)).mean()


table = markdown(
    ["Share of groups that get", *(f"{rows:,} rows" for rows in SIZES)],
    [[label, *(f"{rate(fault, rows):.1%}" for rows in SIZES)] for fault, label in FAULTS.items()],
)
print(table)
if "--write" in sys.argv:
    fill("assumptions.md", {"flags": table})
