"""The expressions in every context that Polars has."""

import subprocess
import sys

import polars as pl
import polars.selectors as cs
import pytest
from helpers import B, assert_same, near, random_frame

import polars_regstat as rs

DATA = random_frame(4, 60, nulls=0.05).with_columns(t=pl.row_index().cast(int), y2=pl.col("y") ** 2)
CALLS = {
    "ss_total": (), "ss_resid": ("x",), "ss_model": ("x",), "r2_score": ("x",), "score": ("x",),
    "r2": ("x", "b"), "summary": ("x", "z"), "coefficients": ("x", "b"), "anova": ("x", "b"),
    "diagnostics": ("x",),
}  # fmt: skip


@pytest.fixture(params=[False, True], ids=["eager", "lazy"])
def run(request):
    return lambda query, data=DATA: query(data.lazy() if request.param else data).lazy().collect()


@pytest.fixture(params=CALLS)
def expr(request):
    return getattr(rs.col("y", "y2").regstat, request.param)(*CALLS[request.param])


def alone(expr, parts):
    return pl.concat([part.select(expr) for part in parts])


def test_several_responses_keep_their_names(run, expr):
    both = run(lambda d: d.select(expr))
    assert both.columns == ["y", "y2"]
    assert both.schema == DATA.lazy().select(expr).collect_schema()
    swapped = run(lambda d: d.select(expr), DATA.with_columns(y="y2"))
    assert_same(swapped.select(y2="y"), both.select("y2"))


def test_group_by(run, expr):
    found = run(lambda d: d.group_by("h", maintain_order=True).agg(expr).drop("h"))
    assert_same(found, alone(expr, DATA.partition_by("h")))


def test_over_and_with_columns(run, expr):
    found = run(lambda d: d.with_columns(expr.over("h")).select("y", "y2"))
    assert_same(found, alone(expr, (DATA.filter(h=h) for h in DATA["h"])))
    assert_same(run(lambda d: d.with_columns(expr).select("y", "y2")), alone(expr, [DATA] * 60))


def test_group_by_dynamic(run, expr):
    found = run(lambda d: d.group_by_dynamic("t", every="15i", period="30i").agg(expr).drop("t"))
    assert_same(found, alone(expr, (DATA.slice(start, 30) for start in range(0, 60, 15))))


def test_rolling(run, expr):
    expected = alone(expr, (DATA[max(0, end - 19) : end + 1] for end in range(60)))
    assert_same(run(lambda d: d.rolling("t", period="20i").agg(expr).drop("t")), expected)
    assert_same(run(lambda d: d.select(expr.rolling("t", period="20i"))), expected)


def test_a_group_filtered_to_nothing(run):
    y, b = (pl.col(name).filter(pl.col("h") == "p") for name in ("y", "b"))
    found = run(lambda d: d.group_by("h").agg(y.regstat.summary(b)).sort("h").unnest("y"))
    assert found["fit_status"].to_list() == ["ok", "no_data"]


def test_row_results_in_each_context(run):
    y = rs.col("y").regstat
    expected = rs.fit(DATA, "y ~ x + a", by="h").augment()
    found = run(
        lambda d: d.select(
            fitted=y.fitted("x", "a").over("h"), resid=y.residuals("x", "a").over("h")
        )
    )
    assert_same(found, expected.select("fitted", "resid"))
    lists = run(lambda d: d.group_by("h").agg("t", resid=y.residuals("x", "a")))
    assert_same(lists.explode("t", "resid").sort("t").select("resid"), expected.select("resid"))
    assert_same(
        run(lambda d: d.select(resid=y.residuals("x"))),
        rs.fit(DATA, "y ~ x").augment().select("resid"),
    )


def test_selectors_expand_to_predictors_other_than_the_response(run):
    expr = rs.col("y").regstat.coefficients(
        cs.by_name("x", "y", "z"), pl.col("^w$").log().alias("log w")
    )
    found = run(lambda d: d.select(expr).explode("y").unnest("y"))
    assert found["term"].to_list() == ["(Intercept)", "x", "z", "log w"]
    assert_same(found.drop("term"), rs.fit(DATA, "y ~ x + z + log(w)").coefficients().drop("term"))


def test_inputs_may_share_the_name_of_the_response_or_a_predictor(run):
    found = run(
        lambda d: d.select(
            rs.col("y").regstat.r2(pl.col("y").shift(), "w", weights=pl.col("w") ** 2)
        )
    )
    lagged = DATA.with_columns(lag=pl.col("y").shift(), ww=pl.col("w") ** 2)
    assert found.item() == near(rs.fit(lagged, "y ~ lag + w", weights="ww").summary()["r2"].item())


def test_constant_weights_and_no_intercept(run):
    expr = rs.col("y").regstat.summary(["x"], weights=2, intercept=False)
    row = run(lambda d: d.group_by(g=pl.col("x") > 0).agg(expr), pl.DataFrame(B))["y"].item()
    assert (row["ss_total"], row["df_resid"]) == (near(78), 3)


def test_a_later_filter_or_slice_does_not_change_the_fit():
    residuals = DATA.lazy().with_columns(r=rs.col("y").regstat.residuals("x"))
    for later in (lambda d: d.filter(pl.col("z") > 0), lambda d: d.head(5)):
        assert_same(later(residuals).collect(), later(residuals.collect()))


def test_importing_and_scoring_load_nothing_heavy():
    code = (
        "import sys, polars as pl, polars_regstat as rs;"
        "pl.DataFrame({'y': [1, 2], 'p': [1, 3]}).select(rs.col('y').regstat.score('p'));"
        "print(sorted({'numba', 'scipy', 'duckdb', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a1", "a2", "a3"])], ids=str)
def test_every_polars_thread_can_be_fitting_at_once(run, dtype):
    """All of Polars' threads then wait for ours, which must not wait for one of them."""
    data = random_frame(0, 200_000, 20, 0.02).cast(
        {"a": dtype, "x": pl.Float32, "z": pl.Decimal(9, 4), "w": pl.Date}
    )
    data = data.with_columns(
        **{f"r{at}": pl.col("y") + at for at in range(pl.thread_pool_size() + 2)}
    )
    found = run(lambda d: d.select(rs.col(r"^r\d+$").regstat.r2("a", "x", "z", "w")), data)
    expected = rs.fit(data, "y ~ a + x + z + w").summary()["r2"].item()
    assert found.row(0) == near((expected,) * found.width)


def test_our_expressions_can_be_inputs_of_others(run):
    def resid(name):
        return rs.col(name).regstat.residuals("z")

    nested = resid("y").regstat.r2(resid("x"), weights=resid("w").abs())
    stored = DATA.with_columns(resid("y"), resid("x"), resid("w").abs())
    expected = stored.select(rs.col("y").regstat.r2("x", weights="w"))
    assert_same(run(lambda d: d.select(nested)), expected)
    assert run(lambda d: d.group_by("h").agg(nested))["y"].null_count() == 0
