"""Rows, predictions, robust errors and the checks of assumptions."""

import math

import numpy as np
import polars as pl
import pytest
from engines import ERRORS
from helpers import B, assert_same, b_plus, cells, near, random_frame
from scipy import stats
from scipy.signal import lfilter

import polars_regstat as rs


def test_anscombe(formula_engine, anscombe):
    first, second, third, fourth = formula_engine.diagnostics(anscombe, "y ~ x", "set")["flags"]
    assert not len(first)
    assert "nonlinear" in second
    assert "outlier" in third
    assert "high_leverage" in fourth


@pytest.mark.parametrize(("rows", "groups"), [(10, 10_000), (50, 6000), (1000, 1500)])
def test_at_most_alpha_of_sound_groups_are_flagged(rows, groups):
    data = random_frame(rows, rows * groups).with_columns(
        t=pl.row_index(),
        g=pl.row_index() // rows,
        y=pl.col("x") + np.random.default_rng(1).normal(size=rows * groups),
    )
    flags = rs.fit(data, "y ~ x + z", by="g").diagnostics(order_by="t")["flags"]
    assert 0 < (flags.list.len() > 0).mean() <= 0.05


DEPARTURES = {
    "nonlinear": (lambda x, e, size: e + size * x**2, 0.05, 0.5),
    "non_normal": (lambda x, e, size: e + size * e**2, 0.03, 0.3),
    "autocorrelated": (lambda x, e, size: lfilter([1], [1, -size], e), 0.05, 0.5),
    "heteroscedastic": (lambda x, e, size: e * np.exp(size * x), 0.05, 0.5),
    "outlier": (lambda x, e, size: e + size * (np.arange(len(e)) == 0), 9, 200),
}


@pytest.mark.parametrize("flag", DEPARTURES)
def test_a_flag_needs_a_size_that_matters(flag):
    x, e = np.random.default_rng(0).normal(size=(2, 200_000))
    x[1] = 12  # far out, but it cannot steer so many rows
    depart, harmless, harmful = DEPARTURES[flag]
    small, large = (
        rs.fit(
            pl.DataFrame({"x": x, "y": x + depart(x, e, size)}).with_row_index(), "y ~ x"
        ).diagnostics(order_by="index")
        for size in (harmless, harmful)
    )
    assert small.select(pl.min_horizontal(pl.col("^.*_p$"))).item() < 1e-9
    assert (small["flags"][0].to_list(), flag in large["flags"][0]) == ([], True)


def test_independence_is_flagged_only_along_an_order(formula_engine):
    data = random_frame(0).with_columns(t=pl.row_index().cast(int), y=(pl.row_index() / 9).sin())
    assert "autocorrelated" not in formula_engine.diagnostics(data, "y ~ x")["flags"][0]
    shuffled = data.sample(fraction=1, shuffle=True, seed=0)
    ordered = formula_engine.diagnostics(shuffled, "y ~ x", order_by="t")
    assert "autocorrelated" in ordered["flags"][0]
    assert_same(ordered.drop("flags"), formula_engine.diagnostics(data, "y ~ x").drop("flags"))


def test_weighted_fits_are_checked_on_the_scaled_model():
    data = random_frame(5).with_columns(root=pl.col("w").sqrt())
    scaled = data.with_columns(pl.col("x", "y") * pl.col("root"))
    ours, plain = rs.fit(data, "y ~ x", weights="w"), rs.fit(scaled, "y ~ root + x - 1")
    other = ["reset_f", "reset_p", "curve_share", "pred_r2", "flags", "^bend_.*$"]
    assert_same(ours.diagnostics().drop(other), plain.diagnostics().drop(other))
    powers = ours.augment().select("y", "x", "w", p="fitted")
    added = rs.fit(powers, "y ~ x + I(p^2) + I(p^3)", weights="w").anova(ss_type=1)
    assert ours.diagnostics()["reset_f"].item() == near(added["f"][1:3].mean())


def test_the_predictor_that_bends_is_named(interface, trial):
    formula = "yield ~ C(block) + variety * dose + rain"
    west = interface.diagnostics(trial.filter(site="west"), formula).row(0, named=True)
    assert (west["bend_term"], west["flags"]) == ("rain", ["nonlinear"])
    assert west["bend_f"] == near(69.597, 1e-5)


@pytest.mark.parametrize("rest", ["", " + a", " - 1", " | a"])
@pytest.mark.parametrize("weights", [None, "w"])
def test_a_bend_is_the_test_of_an_added_square(rest, weights):
    data = random_frame(2, 240, 3).with_columns(pl.col("y") + pl.col("z") ** 2)
    found = rs.fit(data, f"y ~ x + z{rest}", by="g", weights=weights).diagnostics()
    curved = rs.fit(data, f"y ~ x + z + I(z^2){rest}", by="g", weights=weights)
    added = curved.anova().filter(term="I(z^2)")
    expected = added.select(pl.lit("z"), "f", pl.col("p_value") * 2, "partial_eta2").rows()
    assert found.select("^bend_.*$").rows() == near(expected, 1e-8, 0)
    assert "z" not in curved.diagnostics()["bend_term"]


@pytest.mark.parametrize("size", [3, 4, 5, 6, 11, 12, 5000, 5001])
def test_shapiro_wilk_at_each_change_of_formula(size):
    y = np.random.default_rng(size).normal(size=size)
    found = (
        rs.fit(pl.DataFrame({"y": y}), "y ~ 1")
        .diagnostics()
        .select("shapiro_w", "shapiro_p")
        .row(0)
    )
    # SciPy takes its normal scores from a seven-digit approximation.
    assert found == ((None, None) if size > 5000 else near(tuple(stats.shapiro(y)), 1e-5))


@pytest.mark.parametrize(
    ("data", "given"),
    [
        ({"x": [1.0], "y": [1.0]}, "max_leverage flags"),
        ({"x": [1.0, 2], "y": [1.0, 3]}, "max_leverage flags"),
        (B | {"y": [0.1, 0.2, 0.3, 0.4]}, "press pred_r2 max_leverage flags"),
        (B | {"y": [0.1] * 4}, "press max_leverage flags"),
        (b_plus(5, math.inf), ""),
        (B | {"y": [math.nan] * 4}, ""),
    ],
)
def test_undefined_checks_are_null(formula_engine, data, given):
    row = formula_engine.diagnostics(data, "y ~ x").drop("fit_status").row(0, named=True)
    assert [name for name, value in row.items() if value is not None] == given.split()


def test_a_row_of_leverage_one(formula_engine, anscombe):
    row = formula_engine.augment(anscombe, "y ~ x", "set").filter(x=19)
    assert row.select("fitted", "leverage", "std_resid", "cooks_d").row(0) == (
        near(12.5),
        1,
        None,
        None,
    )
    checks = formula_engine.diagnostics(anscombe, "y ~ x", "set").row(3, named=True)
    assert (checks["press"], checks["reset_f"], checks["max_leverage"]) == (None, None, 1)
    assert None not in (checks["shapiro_p"], checks["outlier_p"], checks["max_cooks_d"])


def test_an_aliased_column_changes_no_check(formula_engine):
    data = random_frame(2).with_columns(copy=pl.col("x") * 0.3)
    tables = (
        formula_engine.diagnostics(data, f"y ~ x {t} + z").drop("fit_status")
        for t in ("", "+ copy")
    )
    assert_same(*tables)


def test_one_cluster_is_undefined_and_a_missing_one_is_refused(formula_engine):
    table = formula_engine.coefficients(B | {"c": [1] * 4}, "y ~ x", cluster="c")
    assert table.select("std_error", "fit_status").rows() == [(None, "too_few_clusters")] * 2
    with pytest.raises(ERRORS, match="'c' is missing in 1 of the fitted rows"):
        formula_engine.coefficients(B | {"c": [1, 1, 2, None]}, "y ~ x", cluster="c")


def test_what_was_never_seen_predicts_null():
    data = pl.concat([cells(au=[1, 3], bu=[5, 7]), cells(av=[1, 2], cv=[9])]).cast(
        {"A": pl.Enum([*"cba"])}
    )
    new = pl.DataFrame(
        {"B": ["u", "u", "u", "u", "w", None, "v"], "A": ["b", "c", "z", None, "a", "a", "c"]}
    )
    fitted = rs.fit(data, "y ~ A", by="B").predict(new)["fitted"]
    assert fitted.to_list() == near([6, None, None, None, None, None, 9])


def test_a_deficient_fit_predicts_only_what_it_can_estimate():
    fit = rs.fit(pl.DataFrame(B).with_columns(z=pl.col("x") * 0.3), "y ~ x + z")
    new = pl.DataFrame({"x": [10, 10, None, math.inf], "z": [3, 3.001, 1, 1]}, strict=False)
    found = fit.predict(new, interval="confidence")
    assert found["fitted"].to_list() == near([11, None, None, None])
    assert found["low"].null_count() == 3
    holed = rs.fit(cells(au=[1, 3], av=[4, 6], bu=[9, 11]), "y ~ A * B")
    assert holed.predict(cells(bu=[0], bv=[0]))["fitted"].to_list() == near([10, None])


def test_predictions_feed_the_score():
    data = random_frame(9, nulls=0.05)
    fit = rs.fit(data, "y ~ x + a", by="g")
    scores = fit.predict(data.lazy()).group_by("g").agg(r2=rs.col("y").regstat.r2_score("fitted"))
    assert_same(scores.sort("g", nulls_last=True), fit.summary().select("g", "r2"))
