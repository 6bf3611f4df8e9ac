"""Repeated measures beside a loop over pingouin."""

from collections.abc import Iterator

import numpy as np
import pingouin
import polars as pl

import polars_regstat as rs
from benchmarks.timing import Result, agree, best

FORMULA = "y ~ arm * C(time) + Error(subject)"
LOOPED = 100  # groups that the loop is timed on; it is linear in them


def measures(groups: int, subjects: int, times: int, seed: int = 0) -> pl.DataFrame:
    rng, (g, subject, time) = np.random.default_rng(seed), np.indices((groups, subjects, times))
    y = rng.normal(size=g.shape) + rng.normal(size=(groups, subjects, 1)) + time / 5
    columns = {"g": g, "subject": subject, "time": time, "y": y}
    data = pl.DataFrame({name: values.ravel() for name, values in columns.items()})
    arm = pl.when(pl.col("subject") % 2 == 0).then(pl.lit("a")).otherwise(pl.lit("b"))
    return data.with_columns(arm=arm).sample(fraction=1, shuffle=True, seed=seed)


def run() -> Iterator[Result]:
    groups = 2000
    data = measures(groups, 30, 4)
    frames = [data.filter(g=g).to_pandas() for g in range(LOOPED)]

    def ours() -> pl.DataFrame:
        return rs.fit(data, FORMULA, by="g").anova()

    def theirs() -> list:
        roles = {"dv": "y", "within": "time", "subject": "subject", "between": "arm"}
        return [pingouin.mixed_anova(frame, **roles) for frame in frames]

    agree(ours().filter(g=0)["f"].drop_nulls(), theirs()[0]["F"], "repeated measures")
    work = "Repeated measures, 2,000 groups of 30 subjects × 4 times"
    yield Result(work, best(ours), "a pingouin loop", best(theirs) * groups / LOOPED, faster=200)
