"""Statistics at the edges: a null that says why, and never a number that only looks right."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from engines import ENGINES, ERRORS
from helpers import B, assert_same, cells, near, random_frame

import polars_regstat as rs
from polars_regstat.linear.solution import Solution

D = {
    "a": [*"ppppqqqqrrrr"],
    "t": [1, 2, 3, 4] * 3,
    "x": [1, 2, 4, 7, 2, 3, 5, 9, 1, 4, 6, 8],
    "y": [3, 5, 6, 12, 6, 8, 9, 16, 7, 8, 13, 14],
}


def test_clustered_tests_have_one_df_less_than_the_clusters(interface):
    slope = interface.coefficients(D, "y ~ x", cluster="a").row(1, named=True)
    assert [slope["std_error"], slope["p_value"]] == near([0.12399, 0.007974], 1e-4, 0)
    assert interface.anova(D, "y ~ x", cluster="a")["p_value"][0] == near(slope["p_value"], abs=0)


def test_two_ways_of_clustering(interface):
    table = interface.coefficients(D, "y ~ x", cluster=["a", "t"])
    assert table["std_error"].to_list() == near([1.012464, 0.037969], 2e-5)
    with pytest.raises(ERRORS, match="at most 2 columns"):
        interface.coefficients(D, "y ~ x", cluster=["a", "t", "x"])


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize(
    ("table", "options", "name"),
    [
        ("coefficients", {}, "p_value"),
        ("anova", {}, "p_value"),
        ("vcov", {}, "covariance"),
        ("means", {"factor": "a"}, "std_error"),
        ("pairwise", {"factor": "a"}, "p_adj"),
    ],
)
def test_clusters_that_hide_the_error(interface, table, options, name, offset):
    data = pl.DataFrame(D).with_columns(pl.col("y") / 7 + (pl.col("a") == "q") * offset)
    found = getattr(interface, table)(data, "y ~ a", cluster="a", **options)
    assert found.select(name, "fit_status").unique().rows() == [(None, "too_few_clusters")]


def test_more_restrictions_than_clusters(interface):
    table = interface.anova(D, "y ~ C(t)", cluster="a")
    assert table.select("f", "fit_status").row(0) == (None, "too_few_clusters")


@pytest.mark.parametrize("se", ["hc0", "hc3"])
def test_a_level_of_one_row_has_no_robust_error(interface, se):
    table = interface.coefficients(cells(au=[1], bu=[5, 7, 9]), "y ~ A", se=se)
    assert table.select("std_error", "p_value", "fit_status").row(0) == (None, None, "leverage_one")


@pytest.mark.parametrize(
    ("formula", "options", "name"),
    [
        ("y ~ x", {"cluster": "c"}, "coefficients"),
        ("y ~ a", {"se": "hc3", "factor": "a"}, "pairwise"),
    ],
)
def test_robust_tests_reject_about_five_percent_of_true_nulls(formula, options, name):
    rng, groups = np.random.default_rng(5), 3000
    row = np.arange(groups * 200)
    rare = row % 200 < 20
    x, y = rng.normal(size=(2, len(row)))
    if name == "pairwise":
        y *= np.where(rare, 3, 1)
    else:
        x, y = row // 20 % 2, y + rng.normal(size=groups * 10)[row // 20]  # treated by cluster
    data = pl.DataFrame({"g": row // 200, "c": row // 20, "a": rare, "x": x, "y": y})
    table = getattr(rs.fit(data, formula, by="g"), name)(**options)
    p = table["p_adj"] if name == "pairwise" else table.filter(term="x")["p_value"]
    assert 0.04 < (p < 0.05).mean() < 0.07


def test_a_group_without_the_reference_is_not_measured_against_another(interface):
    data = pl.DataFrame(D).with_columns(g=pl.col("t") > 2).remove(a="q", g=True)
    table = interface.coefficients(data, "y ~ C(a, ref='q') + x", "g")
    assert table.filter(g=False)["fit_status"].unique().to_list() == ["ok"]
    lacking = table.filter(g=True).select(pl.col("estimate").is_null(), "reference", "fit_status")
    assert lacking.rows() == [(null, None, "no_reference") for null in (True, True, False)]
    assert interface.summary(data, "y ~ C(a, ref='q') + x", "g")["fit_status"][1] == "ok"


@pytest.mark.parametrize("name", ["eager", "lazy", "table_macro"])
def test_a_reference_that_no_group_has(name):
    table = ENGINES[name].coefficients(D, "y ~ C(a, ref='Q') * x")
    assert table.select("estimate", "fit_status").unique().rows() == [(None, "no_reference")]


def test_letters_go_in_the_order_of_the_means(interface):
    data = {
        "a": ["low"] * 8 + ["mid"] * 8 + ["top"] * 2,
        "y": [9.0, 11] * 4 + [11, 13] * 4 + [11.1, 13.1],
    }
    assert interface.means(data, "y ~ a", factor="a")["letters"].to_list() == ["b", "a", "ab"]


def test_a_column_that_is_a_factor_and_a_number_takes_its_level_s_value(interface):
    data = random_frame(2)
    means = interface.means(data, "y ~ C(w) + w:x", factor="C(w)")["mean"]
    at_levels = pl.DataFrame({"w": [1, 2, 3, 4], "x": data["x"].mean()})
    assert means.to_list() == near(
        rs.fit(data, "y ~ C(w) + w:x").predict(at_levels)["fitted"].to_list()
    )


@pytest.mark.parametrize("reverse", [False, True])
def test_reset_is_null_where_the_powers_add_nothing(interface, reverse):
    y = [6.5, 8.2, 11.3, 23.5, 15.6, 12.7, 22.2, 4.3, 6, 7.7, 13.2, 10.5, 16.3, 42.1]
    data = pl.DataFrame({"a": [*"u" * 7, *"v" * 7], "y": y}, strict=False)
    assert interface.diagnostics(data.reverse() if reverse else data, "y ~ a")["reset_f"][0] is None


def test_reset_on_three_values_is_the_lack_of_fit(interface):
    data = pl.DataFrame(D).with_columns(
        dose=pl.col("a").replace_strict({"p": 0.5, "q": 1, "r": 2}, return_dtype=float)
    )
    found = interface.diagnostics(data, "y ~ dose").select("reset_f", "reset_p")
    assert found.row(0) == near(
        interface.anova(data, "y ~ dose + a", ss_type=1).select("f", "p_value").row(1)
    )


@pytest.mark.parametrize(
    "x",
    [
        [datetime(2024, 1, 1) + timedelta(microseconds=at) for at in range(4)],
        [datetime(2024, 1, 1) + timedelta(milliseconds=at) for at in range(4)],
        [1_704_067_200_000_000_000 + 1000 * at for at in range(4)],
    ],
)
def test_values_closer_than_float64_can_tell(formula_engine, x):
    for formula in ("y ~ x", "x ~ y"):
        row = formula_engine.row(B | {"x": x}, formula)
        assert (row["r2"], row["fit_status"]) == (None, "ill_conditioned")


def test_a_prediction_interval_needs_the_new_rows_weights():
    fit = rs.fit(pl.DataFrame(B).with_columns(w=1 / pl.col("x") ** 2), "y ~ x", weights="w")
    with pytest.raises(rs.ColumnError, match="add the column 'w'"):
        fit.predict(pl.DataFrame(B), interval="prediction")
    assert fit.predict(pl.DataFrame(B), interval="confidence")["low"].null_count() == 0


def test_a_factor_of_one_level_is_deficient(interface):
    assert interface.row(B | {"a": ["p"] * 4}, "y ~ a + x")["fit_status"] == "rank_deficient"


@pytest.mark.parametrize("seed", range(4))
def test_ok_means_that_nothing_is_missing(seed):
    data = random_frame(seed, 3000, 500, nulls=0.05).with_columns(pl.col("y").round(seed))
    fit, plain = (rs.fit(data, formula, by="g") for formula in ("y ~ b + x", "y ~ b"))
    terms = pl.col("term") != "Error"
    for table in (
        fit.summary(),
        fit.anova(se="hc3").filter(terms),
        fit.anova(ss_type=3).filter(terms),
        fit.coefficients(cluster="w").drop("vif", "reference"),
        fit.coefficients(se="hc0").drop("vif", "reference"),
        fit.marginal().drop("intercept", "slope", "std_error"),
        fit.vcov(se="hc2"),
        fit.means("b", cluster="h"),
        fit.pairwise("b", se="hc1"),
        fit.diagnostics(),
        plain.oneway().drop("df2"),
    ):
        sound = table.filter(fit_status="ok").drop("g")
        assert (sound.height > 0, [c.name for c in sound if c.has_nulls()]) == (True, [])


def test_frequencies_are_never_repeated_in_memory(tmp_path):
    data = pl.DataFrame(
        {"x": [1, 2, 3, 4, 5], "y": [1, 3, 2, 5, 4], "a": [*"ppqqq"], "w": 2 * 10**9}
    )
    fit = rs.fit(data, "y ~ x", weights="w", weight_kind="frequency")
    fit.report(tmp_path / "report.html")
    shape = ["skewness", "kurtosis"]
    assert_same(fit.diagnostics().select(shape), rs.fit(data, "y ~ x").diagnostics().select(shape))
    assert (
        rs.fit(data, "y ~ a", weights="w", weight_kind="frequency").oneway()["df2"][3] == 1e10 - 2
    )


@pytest.mark.parametrize(
    ("table", "options", "count"),
    [("pairwise", {"factor": "a"}, "44,850,000"), ("vcov", {}, "90,000,000")],
)
def test_too_many_pairs_are_refused_before_solving(
    formula_engine, monkeypatch, table, options, count
):
    monkeypatch.delattr(Solution, "__init__")
    data = pl.DataFrame({"g": range(1000)}).join(
        pl.DataFrame({"a": range(300), "y": 1.0}), how="cross"
    )
    data = data.sample(fraction=1, shuffle=True, seed=0)  # sorted keys would come in batches
    with pytest.raises(ERRORS, match=f"{count} pairs of"):
        getattr(formula_engine, table)(data, "y ~ C(a)", "g", **options)
