"""Laws that hold for any data."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import polars as pl
import pytest
from engines import ENGINES
from helpers import ROOT, assert_same, exact_fit, near, random_frame
from hypothesis import given
from hypothesis import strategies as st

import polars_regstat as rs

seeds = st.integers(0, 2**32 - 1)
formulas = st.sampled_from(
    [
        "y ~ x + z",
        "y ~ a * b",
        "y ~ a * x + z",
        "y ~ a / x - 1",
        "y ~ a:b + exp(z)",
        "y ~ x * z * b",
    ]
)
weights = st.sampled_from([{}, {"weights": "w"}, {"weights": "w", "weight_kind": "frequency"}])
FRAME = ENGINES["frame"]


@given(seeds, st.integers(5, 700))
def test_matches_exact_arithmetic(formula_engine, seed, rows):
    data = random_frame(seed, rows)
    betas, ss = exact_fit([[1] * rows, data["x"], data["z"]], data["y"], data["w"])
    table = formula_engine.coefficients(data, "y ~ x + z", weights="w")
    assert table["estimate"].to_list() == near(betas, 1e-10)
    assert formula_engine.row(data, "y ~ x + z", weights="w")["ss_resid"] == near(ss, 1e-10)


@given(seeds, formulas, weights, st.integers(1, 40))
def test_engines_agree(formula_engine, seed, formula, options, groups):
    data = random_frame(seed, groups=groups, nulls=0.05)
    for table in ("summary", "coefficients", "anova", "diagnostics", "augment"):
        ours, theirs = (
            getattr(e, table)(data, formula, "g", **options) for e in (formula_engine, FRAME)
        )
        assert_same(ours, theirs, 1e-7, 1e-8)


@given(seeds)
def test_order_and_chunking_change_nothing(engine, seed):
    data = random_frame(seed, 900, nulls=0.05)
    pieces = pl.concat(
        data.sample(fraction=1, shuffle=True, seed=seed).iter_slices(37), rechunk=False
    )
    assert_same(*(engine.coefficients(d, "y ~ x + z", "g") for d in (data, pieces)))


@given(seeds, st.integers(-100, 100), st.integers(-100, 100), st.integers(-(10**5), 10**5))
def test_units_and_offsets_change_nothing(engine, seed, x_power, y_power, offset):
    data = random_frame(seed)
    moved = data.with_columns(
        (pl.col("x") + offset) * 10.0**x_power, (pl.col("y") - offset) * 10.0**y_power
    )
    columns = ["df", "f", "p_value", "eta2", "fit_status"]
    assert_same(
        *(engine.anova(d, "y ~ x + z", "g").select(columns) for d in (data, moved)), 1e-6, 1e-9
    )


@given(seeds, st.integers(-80, 80), weights)
def test_checks_do_not_depend_on_units_or_offsets(seed, power, options):
    data = random_frame(seed)
    moved = data.with_columns((pl.col("x", "y") + 1000) * 10.0**power)
    tables = (
        FRAME.diagnostics(d, "y ~ a * x", "g", **options).drop("press") for d in (data, moved)
    )
    assert_same(*tables, 1e-6, 1e-9)


@given(seeds, formulas, weights)
def test_sums_of_squares_add_up(formula_engine, seed, formula, options):
    data = random_frame(seed, nulls=0.05)
    row = formula_engine.row(data, formula, **options)
    shares = formula_engine.augment(data, formula, **options).select(pl.col("^sq_.*$").sum()).row(0)
    assert shares == near((row["ss_total"], row["ss_model"], row["ss_resid"]))
    assert formula_engine.anova(data, formula, ss_type=1, **options)["ss"].sum() == near(
        row["ss_total"]
    )


@given(seeds, formulas)
def test_frequencies_equal_repeated_rows(seed, formula):
    data = random_frame(seed)
    counted = rs.fit(data, formula, by="g", weights="w", weight_kind="frequency")
    repeated = rs.fit(data[np.arange(data.height).repeat(data["w"])], formula, by="g")
    for table in (
        rs.Fit.summary,
        rs.Fit.anova,
        rs.Fit.diagnostics,
        lambda fit: fit.coefficients(se="hc3"),
        lambda fit: fit.coefficients(cluster="h"),
    ):
        assert_same(table(counted), table(repeated), 1e-7)


def assert_same_fit(left, right):
    for table in (rs.Fit.summary, rs.Fit.coefficients, rs.Fit.anova):
        assert_same(table(left), table(right), 1e-6, 1e-9)


@given(seeds, formulas, weights, st.integers(0, 200), st.sampled_from([0, 1e6]))
def test_merging_rolling_up_and_reloading_equal_one_fit(
    tmp_path, seed, formula, options, cut, offset
):
    data = random_frame(seed, 200, nulls=0.05).with_columns(pl.col("x", "y") + offset).sort("a")

    def fit(rows, by):
        return rs.fit(rows, formula, by=by, **options)

    merged = fit(data[:cut], ["g", "h"]).merge(fit(data[cut:], ["h", "g"]))
    merged.save(tmp_path / "fit.parquet")
    loaded = rs.load(tmp_path / "fit.parquet")
    assert_same_fit(loaded, fit(data, ["g", "h"]))
    assert_same_fit(loaded.rollup("h"), fit(data, "h"))
    assert_same_fit(loaded.rollup([]), fit(data, []))
    state = rs.col("y").regstat.state(formula=formula[3:], **options)
    assert_same_fit(rs.from_state(data.group_by("g", "h").agg(state).drop("g")), fit(data, "h"))


@pytest.mark.parametrize("groups", [1, 50, 40_000])
@pytest.mark.parametrize("arranged", ["shuffled", "sorted", "in runs"])
def test_every_way_of_sharing_rows_among_threads(groups, arranged):
    data = random_frame(3, 240_000, groups, nulls=0.02)
    data = {"shuffled": data, "sorted": data.sort("g"), "in runs": data.sort("h", "g")}[arranged]
    if groups > 50 and arranged == "in runs":
        data = pl.concat([data.head(5000).with_columns(g=pl.lit(7, pl.Int64)), data])
    complete = data.drop_nulls(["x", "y"])
    expected = complete.group_by("g").agg(n=pl.len().cast(int), r2=pl.corr("x", "y") ** 2)
    expected = expected.filter(pl.col("n") > 2).sort("g", nulls_last=True)
    for name in ("frame", "lazy"):
        found = ENGINES[name].summary(data, "y ~ x", "g").filter(pl.col("n") > 2)
        assert_same(found.select(expected.columns), expected)


def test_the_number_of_threads_changes_nothing():
    code = (
        "import helpers, polars_regstat as rs; d = helpers.random_frame(5, 400_000, 30, 0.02);"
        "d = d.with_columns(d['g'].cast(str)); f = rs.fit(d, 'y ~ a * x', by='g');"
        "print(f.summary()['ss_resid'].to_list() + f.diagnostics()['press'].to_list())"
    )

    def run(threads):
        environment = os.environ | {"POLARS_MAX_THREADS": str(threads)}
        command = [sys.executable, "-c", code]
        return json.loads(subprocess.check_output(command, cwd=ROOT / "tests", env=environment))

    assert run(7) == near(run(1), 1e-12)


def test_eight_python_threads_can_query_at_once():
    data, database = random_frame(2, 100_000, 20), duckdb.connect()
    database.from_arrow(data.to_arrow()).create("t")
    rs.register(database)

    def ask(turn):
        if turn % 3 == 0:
            return ENGINES[["frame", "lazy"][turn % 2]].summary(data, "y ~ x + z", "g")["r2"]
        with database.cursor() as cursor:
            rs.register(cursor)
            queries = [
                "SELECT regstat_r2(y, x, z) AS r2 FROM t GROUP BY g ORDER BY g",
                "FROM regstat_summary_by('t', 'y ~ x + z', keys := ['g'])",
            ]
            return cursor.sql(queries[turn % 2]).pl()["r2"]

    with ThreadPoolExecutor(8) as pool:
        first, *others = (answer.to_list() for answer in pool.map(ask, range(24)))
    assert others == near([first] * 23)
