"""Absorbed effects beside pyfixest."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import pyfixest

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.timing import Result, agree, best, shown
from polars_regstat.model.formula import parse
from polars_regstat.model.terms import resolve
from polars_regstat.sources.dispatch import source_of


def panel(rows: int, groups: int, stores: int, weeks: int, seed: int = 0) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    data = shapes.regression(rows, groups, 2, seed).with_columns(
        store=rng.integers(0, stores, rows), week=rng.integers(0, weeks, rows)
    )
    return data.with_columns(pl.col("x0", "y") + pl.col("store").sin() + pl.col("week").cos())


def compare(name: str, data: pl.DataFrame, absorbed: str, target: float | None, **errors) -> Result:
    weights = "w" if "w" in data else None
    formula, by = f"y ~ x0 + x1 | {absorbed}", ["g"] if data["g"].max() else []
    frames = [part.to_pandas() for part in data.partition_by("g")]
    vcov = {"CRV1": errors["cluster"]} if errors else "iid"

    def ours() -> pl.DataFrame:
        return rs.fit(data, formula, by=by, weights=weights).coefficients(**errors)

    def theirs() -> list:
        settings = {"vcov": vcov, "weights": weights, "fixef_rm": "none", "lean": True}
        return [pyfixest.feols(formula, frame, **settings).tidy() for frame in frames]

    first = ours().filter(g=frames[0]["g"][0]) if by else ours()
    agree(first["estimate"], theirs()[0]["Estimate"], name, 1e-6)
    model = resolve(parse(formula), data.schema, weights)
    floor = f"the cells' states {shown(best(lambda: source_of(data).reduce(model, by, False)))}"
    return Result(name, best(ours), "pyfixest", best(theirs), faster=target, floor=floor)


def run() -> Iterator[Result]:
    data = panel(2_000_000, 1, 50_000, 200)
    yield compare("2M rows, 50,000 × 200 levels", data, "store + week", 2)
    yield compare("The same, with clustered errors", data, "store + week", None, cluster="store")
    yield compare("The first factor alone", data, "store", 6)
    yield compare(
        "200 groups of 300 × 52 levels", panel(2_000_000, 200, 300, 52), "store + week", 10
    )
    rng, rows = np.random.default_rng(1), 1_200_000
    data = panel(rows, 1, 20_000, 2000).with_columns(
        kind=rng.integers(0, 20, rows), w=rng.uniform(0.5, 2, rows)
    )
    yield compare("1.2M weighted rows, 20,000 × 2,000 × 20 levels", data, "store + week + kind", 2)
