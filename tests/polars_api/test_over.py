"""An expression's own `over` gives what Polars' gives."""

import pickle
import subprocess
import sys

import polars as pl
import pytest
from helpers import assert_same, random_frame

import polars_regstat as rs

Y = rs.col("y").regstat
DATA = random_frame(3, 3000, 7, nulls=0.02).with_columns(
    text=pl.format("a long name of store {}", "g"),
    real=pl.when(pl.col("g") == 2).then(float("nan")).otherwise(pl.col("g") / 2),
    day=pl.col("g").cast(pl.Date),
    pair=pl.struct("g", "h"),
    i=pl.row_index().reverse(),
)
CALLS = {
    "a number": Y.r2("x", "a"),
    "a struct": Y.summary("x", weights="w"),
    "a list": Y.coefficients("x", "z"),
    "rows": Y.residuals("x", "a"),
    "windows": Y.rolling("x", window_size=9),
    "a constant": Y.r2("x", weights=pl.lit(2.0)),
    "an input that depends on the group": Y.fitted(pl.col("x").shift(), intercept=False),
    "several responses": rs.col("y", "z").regstat.r2("x"),
}


def assert_as_polars(data, expr, *keys, **options):
    expected = data.select(pl.Expr.over(expr, *keys, **options))
    assert_same(data.select(expr.over(*keys, **options)), expected)
    assert_same(data.lazy().select(expr.over(*keys, **options)).collect(), expected)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("keys", ["g", "text", "real", "day", "pair", ["g", "h"], "a", "y"])
def test_any_call_over_any_keys(call, keys):
    assert_as_polars(DATA, CALLS[call], keys)


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("rows", [0, 1])
def test_hardly_any_rows(call, rows):
    assert_as_polars(DATA.head(rows), CALLS[call], "g")


def test_options_and_computed_keys_are_left_to_polars():
    assert_as_polars(DATA, CALLS["windows"], "g", order_by="i")
    assert_as_polars(DATA, CALLS["rows"], pl.col("g") % 2, "h")


def test_it_keeps_to_the_groups_of_an_outer_context():
    own, theirs = CALLS["rows"].over("h"), pl.Expr.over(CALLS["rows"], "h")
    assert_same(*(DATA.group_by("g").agg(e).sort("g") for e in (own, theirs)))
    assert_same(*(DATA.select(e.over("g")) for e in (own, theirs)))


@pytest.mark.parametrize("step", [lambda q: q.filter(pl.col("z") > 0), lambda q: q.head(5)])
def test_later_steps_do_not_reach_the_fit(step):
    own = CALLS["rows"].over("g")
    assert_same(step(DATA.lazy().with_columns(own)).collect(), step(DATA.with_columns(own)))


def test_expressions_can_be_pickled_before_any_has_run():
    script = """if True:
        import pickle, sys
        import polars_regstat as rs

        y = rs.col("y").regstat
        calls = [y.r2("x"), y.summary("x"), y.estimates("x"), y.state("x"), y.score("x")]
        calls += [y.residuals("x"), y.rolling("x", window_size=9)]
        sys.stdout.buffer.write(pickle.dumps(calls + [call.over("g") for call in calls]))
    """
    done = subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True)
    calls = [Y.r2("x"), Y.summary("x"), Y.estimates("x"), Y.state("x"), Y.score("x")]
    calls += [Y.residuals("x"), Y.rolling("x", window_size=9)]
    calls += [call.over("g") for call in calls]
    for loaded, call in zip(pickle.loads(done.stdout), calls, strict=True):
        assert_same(DATA.select(loaded), DATA.select(call))
