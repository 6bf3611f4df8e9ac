"""`summary` and `coefficients` beside the three Rust plugins."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
import polars_ds as pds
import polars_ols  # noqa: F401 (registers a namespace)
import polars_statistics

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.timing import Result, agree, best, both, shown
from polars_regstat.groups.layout import Placement
from polars_regstat.polars_api import overlap
from polars_regstat.states.folding import fold_rows

TABLES = ("summary", "coefficients")


def grouped(data: pl.DataFrame, by: Sequence[str], *exprs: pl.Expr):
    return both(data, lambda frame: frame.group_by(by).agg(*exprs) if by else frame.select(*exprs))


def handed_over(names: Sequence[str], calls: list) -> pl.Expr:
    """Checks for overlap, and gives each group's rows to a function that only notes the call."""

    def idle(lists: list[pl.Series], **_: object) -> pl.Series:
        calls.append(None)
        return lists[0].is_null()

    lists = overlap.lists([pl.col(name) for name in names])
    return pl.map_batches(lists, idle, pl.Boolean, is_elementwise=True)


def fastest_peer(data: pl.DataFrame, by: Sequence[str], budget: float = 1.5) -> tuple[str, float]:
    """Time each peer, having checked its slopes against ours in the first groups."""
    x, gaps = shapes.predictors(data), data["y"].has_nulls()
    skip, drop = ({"null_policy": word} if gaps else {} for word in ("skip", "drop"))
    peers = {
        "polars-ds": (pds.lin_reg_report(*x, target="y", add_bias=True, **skip), "beta"),
        "polars-ols": (
            pl.col("y").least_squares.ols(*x, add_intercept=True, mode="statistics", **drop),
            "coefficients",
        ),
        "polars-statistics": (polars_statistics.ols("y", *x), "coefficients"),
    }
    if gaps:
        del peers["polars-statistics"]  # it has no option for them
    sample = data.filter(pl.col(by[0]) == data[by[0]][0]) if by else data
    ours = rs.fit(data, f"y ~ {' + '.join(x)}", by=list(by)).coefficients()
    ours = ours.filter(pl.col(by[0]) == sample[by[0]][0]) if by else ours
    times = {}
    for name, (expr, field) in peers.items():
        slopes = sample.select(expr).to_series().struct.field(field)
        slopes = slopes.explode() if slopes.dtype == pl.List else slopes
        agree(ours["estimate"][1:], slopes[: len(x)], name)
        times[name] = best(*grouped(data, by, expr), budget=budget)
    return min(times.items(), key=lambda item: item[1])


def compare(name: str, data: pl.DataFrame, by: Sequence[str], target: float) -> Iterator[Result]:
    x, y = shapes.predictors(data), rs.col("y").regstat
    formula, peer = f"y ~ {' + '.join(x)}", fastest_peer(data, by)

    def fitted(rows: pl.DataFrame) -> float:
        fit = partial(rs.fit, rows, formula, by=list(by))
        return max(best(lambda t=t: getattr(fit(), t)()) for t in TABLES)

    columns, one_run = [data[name].to_numpy() for name in [*x, "y"]], np.array([0, data.height])
    update = best(lambda: fold_rows(columns, Placement(np.zeros(1, np.int64), one_run), 1))
    in_order = fitted(data.sort(by) if by else data)
    states = rs.fit(data, formula, by=list(by))._states
    tables = max(best(lambda t=t: getattr(rs.Fit(states), t)(), budget=0.5) for t in TABLES)
    floor = f"update {shown(update)}, tables {shown(tables)}"
    if by:
        floor += f", all on sorted keys {shown(in_order)}"
    yield Result(f"{name}: `rs.fit`", fitted(data), *peer, faster=target, floor=floor)
    gathers, calls = grouped(data, by, pl.col("y", *x).implode()), []
    idle = grouped(data, by, handed_over(["y", *x], calls))
    for at, form in enumerate(("eager", "lazy")):
        ours = max(best(grouped(data, by, getattr(y, table)(*x))[at]) for table in TABLES)
        gather = best(gathers[at])
        target = peer[1] / (1.1 * (gather + in_order))
        least = best(idle[at], budget=0.8)
        calls.clear()
        idle[at]()
        floor = f"gather {shown(gather)}, handed over {shown(least)}"
        if len(calls) > 1:
            floor += f" in {len(calls)} batches"
        yield Result(f"{name}: {form}", ours, *peer, faster=target, floor=floor)


def run() -> Iterator[Result]:
    first, rng = shapes.regression(5_000_000, 1000), np.random.default_rng(1)
    yield from compare("5M rows, 1,000 groups", first, ["g"], 12)
    yield from compare("Text keys", first.with_columns(g=pl.format("store-{}", "g")), ["g"], 8)
    kept = (pl.when(pl.Series(rng.random(first.height) > 0.05)).then(n) for n in ("x0", "y"))
    yield from compare("5% nulls", first.with_columns(kept), ["g"], 10)
    yield from compare("Sorted by key", first.sort("g"), ["g"], 7)
    yield from compare("2M rows, 15 predictors", shapes.regression(2_000_000, 1000, 15), ["g"], 6)
    yield from compare("One group, 5 predictors", shapes.regression(5_000_000, 1, 5), [], 8)
    yield from compare("250,000 groups", shapes.regression(5_000_000, 250_000), ["g"], 100)
