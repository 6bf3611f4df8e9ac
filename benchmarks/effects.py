"""Ratios, slopes and one-sided tests, each beside the table that it extends, in 10,000 groups."""

from collections.abc import Callable, Iterator

import polars as pl

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.timing import Result, best


def run() -> Iterator[Result]:
    data = shapes.regression(480_000, 10_000).with_columns(
        a=pl.row_index() % 3, y=pl.col("y").exp()
    )

    def table(
        name: str, formula: str = "y ~ C(a) * x0", *given: object, **options: object
    ) -> Callable:
        return lambda: getattr(rs.fit(data, formula, by="g"), name)(*given, **options)

    level, control = {"factor": "a"}, {"factor": "a", "control": 0}
    extensions = {
        "means": (level, {"slope": "x0"}),
        "pairwise": (level, {"slope": "x0"}, {"relative": True}, {"p_adjust": "bh"}),
        "contrast": (level | {"contrasts": "poly"}, {"slope": "x0"}, {"alternative": "less"}),
        "test": ({"hypothesis": "x0 = 1"}, {"alternative": "less"}, {"p_adjust": "bh"}),
    }
    for name, (base, *options) in extensions.items():
        plain = best(table(name, **base), budget=0.6)
        for more in options:
            own = best(table(name, **base, **more), budget=0.6)
            yield Result(f"`{name}`, {', '.join(more)}", own, "without", plain, within=2)
    pairs = {
        "Dunnett, one-sided": (
            table("pairwise", **control, alternative="less"),
            table("pairwise", **control),
        ),
        "`means` after a log": (
            table("means", "log(y) ~ C(a) * x0", **level),
            table("means", **level),
        ),
        "`inverse`": (
            table("inverse", "y ~ x0", data),
            table("predict", "y ~ x0", data, interval="prediction"),
        ),
    }
    for name, (own, plain) in pairs.items():
        yield Result(
            name, best(own, budget=0.6), "the plain table", best(plain, budget=0.6), within=2
        )
