"""`summary` and `coefficients` beside the three Rust plugins."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
import polars_ds as pds
import polars_ols  # noqa: F401 (registers a namespace)
import polars_statistics

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.timing import Result, agree, best, both, shown
from polars_regstat.groups.layout import Placement
from polars_regstat.states.folding import fold_rows


def grouped(data: pl.DataFrame, by: Sequence[str], *exprs: pl.Expr):
    return both(data, lambda frame: frame.group_by(by).agg(*exprs) if by else frame.select(*exprs))


def fastest_peer(data: pl.DataFrame, by: Sequence[str]) -> tuple[str, float]:
    """Time each peer, having checked its slopes against ours in the first groups."""
    x = shapes.predictors(data)
    peers = {
        "polars-ds": (pds.lin_reg_report(*x, target="y", add_bias=True), "beta"),
        "polars-ols": (
            pl.col("y").least_squares.ols(*x, add_intercept=True, mode="statistics"),
            "coefficients",
        ),
        "polars-statistics": (polars_statistics.ols("y", *x), "coefficients"),
    }
    sample = data.filter(pl.col(by[0]) == data[by[0]][0]) if by else data
    ours = rs.fit(data, f"y ~ {' + '.join(x)}", by=list(by)).coefficients()
    ours = ours.filter(pl.col(by[0]) == sample[by[0]][0]) if by else ours
    times = {}
    for name, (expr, field) in peers.items():
        slopes = sample.select(expr).to_series().struct.field(field)
        slopes = slopes.explode() if slopes.dtype == pl.List else slopes
        agree(ours["estimate"][1:], slopes[: len(x)], name)
        times[name] = best(*grouped(data, by, expr))
    return min(times.items(), key=lambda item: item[1])


def compare(
    name: str,
    data: pl.DataFrame,
    by: Sequence[str],
    targets: tuple[float, float],
    alone: bool = True,
) -> Iterator[Result]:
    x, y = shapes.predictors(data), rs.col("y").regstat
    formula, peer = f"y ~ {' + '.join(x)}", fastest_peer(data, by)
    gather = best(*grouped(data, by, pl.col("y", *x).implode()))
    columns, one_run = [data[name].to_numpy() for name in [*x, "y"]], np.array([0, data.height])
    update = best(lambda: fold_rows(columns, Placement(np.zeros(1, np.int64), one_run), 1))
    ours = {}
    for table in ("summary", "coefficients"):
        expr = getattr(y, table)(*x)
        ours["expression", table] = best(*grouped(data, by, expr))
        ours["rs.fit", table] = best(
            lambda t=table: getattr(rs.fit(data, formula, by=list(by)), t)()
        )
    floors = {
        "expression": f"gather {shown(gather)}, update {shown(update)}",
        "rs.fit": f"update {shown(update)}",
    }
    for (interface, floor), target in zip(floors.items(), targets, strict=True):
        slower = max(seconds for (which, _), seconds in ours.items() if which == interface)
        yield Result(f"{name}: {interface}", slower, *peer, faster=target, floor=floor)
    if alone:
        bare = best(*grouped(data, by, pds.lin_reg(*x, target="y", add_bias=True)))
        yield Result(f"{name}: the slower of the two", max(ours.values()), "`lin_reg`", bare, 1)


def run() -> Iterator[Result]:
    first = shapes.regression(5_000_000, 1000)
    yield from compare("5M rows, 1,000 groups", first, ["g"], (2.5, 6))
    yield from compare("Sorted by key", first.sort("g"), ["g"], (4, 8))
    text = first.with_columns(g=pl.format("store-{}", "g"))
    yield from compare("Text keys", text, ["g"], (2, 4), alone=False)
    yield from compare("250,000 groups", shapes.regression(5_000_000, 250_000), ["g"], (20, 40))
    yield from compare(
        "2M rows, 15 predictors", shapes.regression(2_000_000, 1000, 15), ["g"], (2.5, 4)
    )
    yield from compare("One group, 5 predictors", shapes.regression(5_000_000, 1, 5), [], (2.5, 6))
