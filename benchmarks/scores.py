"""`rs.score` beside polars-ds, and what its later steps cost."""

from collections.abc import Iterator

import polars as pl
import polars_ds as pds

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.regressions import grouped
from benchmarks.timing import Result, agree, best


def run() -> Iterator[Result]:
    data = shapes.regression(5_000_000, 1000, 4).with_columns(w=pl.col("x1").abs())
    times = {}
    for count, label, target in ((1, "one model", 6), (4, "four models", 10)):
        models = [f"x{at}" for at in range(count)]
        theirs = grouped(data, ["g"], [pds.query_r2("y", name).alias(name) for name in models])

        def ours(models: list[str] = models) -> pl.DataFrame:
            return rs.score(data, "y", models, by="g").summary()

        agree(ours().filter(model="x0")["r2"], theirs[0]().sort("g")["x0"], "scores")
        times[count] = best(ours)
        yield Result(f"`rs.score`, {label}", times[count], "`query_r2`", best(*theirs), target)
    weighted = best(lambda: rs.score(data, "y", "x0", by="g", weights="w").summary())
    yield Result("With weights", weighted, "without", times[1], within=1.6)

    data = data.with_columns(day=pl.row_index() % 50)
    scores, whole = rs.score(data, "y", "x0", by=["g", "day"]), "`rs.score`"
    scoring = best(lambda: rs.score(data, "y", "x0", by=["g", "day"]).summary())
    steps = {
        "`rollup`": lambda: scores.rollup("g").summary(),
        "`rolling`": lambda: scores.rolling("day", window_size=7).summary(),
        "`summary(level=)`": lambda: scores.summary(level=0.95),
    }
    for name, step in steps.items():
        yield Result(f"{name}, 1,000 groups × 50 days", best(step), whole, scoring, within=1)
