"""`python -m benchmarks.coverage [--write]`: how often a score's interval and test are right."""

import sys

import numpy as np
import polars as pl

import polars_regstat as rs
from benchmarks.pages import fill
from benchmarks.timing import markdown

# Each has mean 0 and variance 1.
ERRORS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape) - 1,
    "t₅": lambda rng, shape: rng.standard_t(5, shape) * 0.6**0.5,
}


def rates(
    errors: str, rows: int, trials: int, *, days: int = 1, clustered: bool = False
) -> tuple[float, float]:
    """How often the 95% interval covers R² = 0.5, and how often two equal models seem to differ.

    With several `days`, half the variance of each error is shared by a day's rows.
    """
    rng, shape = np.random.default_rng(0), (trials, days, rows // days)

    def noise() -> np.ndarray:
        own = ERRORS[errors](rng, shape)
        return (own if days == 1 else (own + rng.normal(size=(trials, days, 1))) / 2**0.5).ravel()

    g, day, _ = (values.ravel() for values in np.indices(shape))
    pred = rng.normal(size=len(g))
    y = pred + noise()
    data = pl.DataFrame({"g": g, "day": day, "y": y, "pred": pred, "old": y + noise()})
    by, cluster = (["g", "day"], "day") if clustered else ("g", None)
    alone, against = (
        rs.score(data, "y", "pred", baseline=other, by=by).summary(level=0.95, cluster=cluster)
        for other in (None, "old")
    )
    covers = (pl.col("r2_low") < 0.5) & (pl.col("r2_high") > 0.5)
    return alone.select(covers.mean()).item(), against.select(
        pl.col("p_value").lt(0.05).mean()
    ).item()


if __name__ == "__main__":
    cases = {
        f"{rows:,} rows, {errors} errors": rates(errors, rows, 10_000)
        for errors in ERRORS
        for rows in (30, 200, 2000)
    }
    for days, clustered in ((30, False), (8, True), (30, True)):
        name = f"{days} days of 20 related rows, {'with' if clustered else 'without'} `cluster`"
        cases[name] = rates("normal", 20 * days, 10_000, days=days, clustered=clustered)
    lines = [[name, *(f"{rate:.1%}" for rate in found)] for name, found in cases.items()]
    print(table := markdown(["Data", "The interval covers", "Equal models differ"], lines))
    if "--write" in sys.argv:
        fill("scores.md", {"coverage": table})
