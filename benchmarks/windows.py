"""Rolling fits beside the plugins', which give coefficients alone."""

import tracemalloc
from collections.abc import Iterator

import polars as pl
import polars_ds as pds
import polars_ols  # noqa: F401 (registers a namespace)

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.timing import Result, agree, best, both, shown

Y = rs.col("y").regstat


def series(predictors: int) -> pl.DataFrame:
    return shapes.regression(2_500_000, 2000, predictors).with_row_index("t").sort("g", "t")


def per_series(data: pl.DataFrame, expr: pl.Expr) -> tuple:
    return both(data, lambda frame: frame.select(expr.over("g")))


def expressions(predictors: int) -> Iterator[Result]:
    data = series(predictors)
    x = shapes.predictors(data)
    ours = per_series(data, Y.rolling(*x, window_size=252))
    ols = pl.col("y").least_squares.rolling_ols
    peers = {
        "polars-ols": ols(*x, window_size=252, add_intercept=True, mode="coefficients"),
        "polars-ds": pds.rolling_lin_reg(*x, target="y", window_size=252, add_bias=True),
    }
    theirs = data[:1250].select(peers["polars-ols"]).to_series().struct.field("x0")
    agree(ours[0]()["y"][251:1250].struct.field("estimate").struct.field("x0"), theirs[251:], "β")
    times = {name: best(*per_series(data, expr), budget=0) for name, expr in peers.items()}
    peer = min(times, key=times.get)
    for form, call in zip(("eager", "lazy"), ours, strict=True):
        yield Result(f"`rolling`, {predictors} of x, {form}", best(call), peer, times[peer], 4)


def window_sizes() -> Iterator[Result]:
    data, seconds, peaks = series(3), [], []
    for size in (1000, 20):
        call = per_series(data, Y.rolling("x0", "x1", "x2", window_size=size, min_samples=20))[0]
        seconds.append(best(call))
        tracemalloc.start()
        call()
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        tracemalloc.stop()
    name = "`rolling`, window 1,000"
    yield Result(name, seconds[0], "window 20", seconds[1], within=1.3)
    yield Result(f"{name}: its arrays", peaks[0], "window 20", peaks[1], within=1.3, unit="MB")


def in_sql() -> Iterator[Result]:
    data = series(3)
    con, frame = shapes.database(data), "PARTITION BY g ORDER BY t ROWS 251 PRECEDING"
    options = "keys := ['g'], order_by := 't', window_size := 252"
    macro = f"FROM regstat_rolling_by('t', 'y ~ x0 + x1 + x2', {options})"
    con.execute(f"CREATE TABLE answer AS SELECT * EXCLUDE ({', '.join(data.columns)}) {macro}")
    ours, bare, listing, copying = (
        best(lambda query=query: con.sql(query).to_arrow_table())
        for query in (
            macro,
            f"SELECT *, regr_slope(y, x0) OVER ({frame}) FROM t",
            "SELECT len(list(struct_pack(g, t, x0, x1, x2, y, i))) "
            "FROM (SELECT *, row_number() OVER () AS i FROM t)",
            "FROM t POSITIONAL JOIN answer",
        )
    )
    fitting = best(lambda: data.select(Y.rolling("x0", "x1", "x2", window_size=252)))
    floor = f"listing {shown(listing)}, fitting {shown(fitting)}, joining {shown(copying)}"
    against = "`regr_slope`, one predictor"
    yield Result("`regstat_rolling_by`, 3 of x", ours, against, bare, within=1, floor=floor)


def run() -> Iterator[Result]:
    for part in (expressions(1), expressions(3), window_sizes(), in_sql()):
        yield from part
