"""Repeated measures beside a loop over pingouin, and REML beside lme-python."""

from collections.abc import Iterator

import lme_python
import numpy as np
import pingouin
import polars as pl

import polars_regstat as rs
from benchmarks import nulls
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
    yield from _reml()


def _satterthwaite(formula: str, frame: pl.DataFrame) -> object:
    fit = lme_python.lmer(formula, frame)
    fit.with_satterthwaite(frame)
    return fit.anova()


def _reml() -> Iterator[Result]:
    groups, rng = 1000, np.random.default_rng(0)
    data = nulls.split_plots(rng, groups).with_columns(pl.col("block", "variety", "dose").cast(str))
    data = data.with_columns(plot=pl.concat_str("block", "variety"))
    frames = [data.filter(g=g) for g in range(LOOPED)]
    own = "y ~ variety * dose + Error(block / variety)"
    theirs = "y ~ variety * dose + (1 | block) + (1 | plot)"

    def ours() -> pl.DataFrame:
        return rs.fit(data, own, by="g").anova(ss_type=3)

    agree(
        ours().filter(g=0)["f"].drop_nulls(), _satterthwaite(theirs, frames[0]).f_value, own, 1e-2
    )
    loop = best(lambda: [_satterthwaite(theirs, frame) for frame in frames]) * groups / LOOPED
    work = "REML, 1,000 split plots of 72 rows, 5% lost"
    yield Result(work, best(ours), "a loop of lme-python", loop, faster=10)

    def visits(subjects: int) -> pl.DataFrame:
        return nulls.visits(rng, 1, subjects).with_columns(
            pl.col("arm", "visit", "subject").cast(str)
        )

    data, own = visits(20_000), "y ~ arm * visit + Error(subject)"
    theirs, more = "y ~ arm * visit + (1 | subject)", visits(200_000)
    agree(
        rs.fit(data, own).anova(ss_type=3)["f"].drop_nulls(),
        _satterthwaite(theirs, data).f_value,
        own,
        1e-2,
    )
    one, ten = (best(lambda rows=rows: rs.fit(rows, own).anova(ss_type=3)) for rows in (data, more))
    work = "REML, 20,000 subjects × 5 visits, with dropouts"
    yield Result(work, one, "lme-python", best(lambda: _satterthwaite(theirs, data)), faster=3)
    yield Result("The same, 200,000 subjects", ten, "20,000 subjects", one, within=11)
