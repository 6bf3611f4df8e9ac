"""The headline: `coefficients` on shapes that are drawn at random, beside the fastest plugin."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.regressions import fastest_peer, grouped
from benchmarks.timing import best, shown

HEADER = ["Through", "Geometric mean", "Worst", "Best"]
COUNT = 24
_FORMS = ("`rs.fit`", "an eager expression", "a lazy expression")


class Shape(NamedTuple):
    rows: int
    groups: int
    predictors: int
    text: bool
    in_order: bool

    def data(self) -> pl.DataFrame:
        data = shapes.regression(self.rows, self.groups, self.predictors)
        data = data.with_columns(g=pl.format("store-{}", "g")) if self.text else data
        return data.sort("g") if self.in_order else data


def draw(seed: int) -> Iterator[Shape]:
    rng = np.random.default_rng(seed)

    def between(low: float, high: float) -> int:
        return round(np.exp(rng.uniform(np.log(low), np.log(high))))

    for _ in range(COUNT):
        rows = between(200_000, 4_000_000)
        groups = rows // between(100, 50_000)
        yield Shape(rows, groups, between(1, 12), rng.random() < 0.4, rng.random() < 0.4)


def times(data: pl.DataFrame) -> list[float]:
    x = shapes.predictors(data)
    forms = [
        lambda: rs.fit(data, f"y ~ {' + '.join(x)}", by="g").coefficients(),
        *grouped(data, ["g"], rs.col("y").regstat.coefficients(*x)),
    ]
    return [best(form, budget=0.5) for form in forms]


def run(seed: int) -> Iterator[list[str]]:
    ratios = []
    for shape in draw(seed):
        data = shape.data()
        (peer, theirs), ours = fastest_peer(data, ["g"], budget=0.6), times(data)
        ratios.append([theirs / own for own in ours])
        print(shape, peer, shown(theirs), *(f"{shown(t)} ({theirs / t:.1f}×)" for t in ours))
    for form, own in zip(_FORMS, np.array(ratios).T, strict=True):
        yield [form, *(f"{r:.1f}×" for r in (np.exp(np.log(own).mean()), own.min(), own.max()))]
