"""Seeded data of the shapes that are timed."""

import duckdb
import numpy as np
import polars as pl

import polars_regstat as rs


def regression(rows: int, groups: int, predictors: int = 3, seed: int = 0) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    x = {f"x{at}": rng.normal(size=rows) for at in range(predictors)}
    y = 1 + sum(column / (at + 1) for at, column in enumerate(x.values())) + rng.normal(size=rows)
    return pl.DataFrame({"g": rng.permutation(rows) % groups, **x, "y": y})


def factorial(groups: int = 20_000, seed: int = 0) -> pl.DataFrame:
    """Three levels by four, four rows in each cell, shuffled."""
    rng = np.random.default_rng(seed)
    row = rng.permutation(groups * 48)
    a, b = row % 3, row // 3 % 4
    frame = pl.DataFrame({"g": row // 48, "a": a, "b": b, "x0": rng.normal(size=len(row))})
    return frame.with_columns(
        a=pl.format("a{}", "a"),
        b=pl.format("b{}", "b"),
        y=0.3 * a + 0.2 * b + rng.normal(size=len(row)),
    )


def predictors(data: pl.DataFrame) -> list[str]:
    return [name for name in data.columns if name.startswith("x")]


def database(data: pl.DataFrame) -> duckdb.DuckDBPyConnection:
    """A connection with `data` stored as the table `t`."""
    connection = duckdb.connect()
    rs.register(connection)
    connection.from_arrow(data.to_arrow()).create("t")
    return connection
