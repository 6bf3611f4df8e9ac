"""Effects on the reader's scale: ratios, slopes, one-sided tests, and unknowns from a line."""

import json

import numpy as np
import polars as pl
import pytest
from engines import ERRORS, INTERFACES
from helpers import ROOT, assert_same, design, near, public

import polars_regstat as rs
from polars_regstat.distributions.multiplicity import adjusted

ANSWERS = json.loads((ROOT / "tests" / "data" / "effect_answers.json").read_text())
DATA = pl.DataFrame(ANSWERS["data"], strict=False)
# An expression's response is a column of numbers, whatever they were computed from.
KNOW_THE_RESPONSE = ["frame", "table_macro", "command"]


@pytest.mark.parametrize(
    "case", ANSWERS["tables"], ids=lambda c: f"{c['table']}, {c['formula']}, {c['options']}"
)
def test_emmeans_multcomp_and_car(interface, case):
    if not (case["formula"].startswith("y") and interface.takes(case["table"])):
        interface = INTERFACES["frame"]
    table = getattr(interface, case["table"])(DATA, case["formula"], **case["options"])
    table = table[3:-1] if case["table"] == "homogeneity" else table
    for name, values in case["columns"].items():
        found = table[name].to_list()[: len(values)]
        assert found == near(values, case["tolerance"], 0), name


@pytest.mark.parametrize("interface", KNOW_THE_RESPONSE, indirect=True)
def test_published_means_and_ratios_after_a_logarithm(interface):
    formula = "log(decrease) ~ treatment + C(rowpos) + C(colpos)"
    means = interface.means(public("OrchardSprays"), formula, factor="treatment")
    found = means["response_mean", "response_low", "response_high"].row(-1)
    assert found == near((87.76, 63.63, 121.03), 1e-4)
    options = {"factor": "group", "control": "ctrl", "adjust": "none", "relative": True}
    pairs = interface.pairwise(public("PlantGrowth"), "log(weight) ~ group", **options)
    assert pairs["ratio_low", "ratio_high"].row(1) == near((0.982, 1.24), 4e-3)


def test_published_answers(interface):
    plants, options = public("PlantGrowth"), {"factor": "group", "control": "ctrl"}
    pairs = interface.pairwise(plants, "weight ~ group", **options, adjust="none", relative=True)
    assert pairs["ratio", "ratio_low", "ratio_high"].row(1) == near(
        (1.0981717, 0.9853276, 1.2252987), 1e-7
    )
    pairs = interface.pairwise(plants, "weight ~ group", **options, alternative="greater")
    assert pairs["p_adj"].to_list() == near([0.96795, 0.07684], 1e-4)
    slopes = interface.means(
        public("MASS::whiteside"), "Gas ~ Insul * Temp", factor="Insul", slope="Temp"
    )
    assert slopes["mean", "std_error"].rows() == near([(-0.278, 0.0229), (-0.393, 0.0225)], 2e-3)
    standards = public("Formaldehyde").vstack(pl.DataFrame({"carb": [None], "optden": 0.5}))
    unknown = interface.inverse(standards, "optden ~ carb").row(-1)[2:]
    assert unknown == near((0.5647864, 0.0106864, 0.5351162, 0.5944566), 5e-6)


def test_the_readme_s_varieties_differ_between_sites(trial):
    fit = rs.fit(trial, "yield ~ C(block) + variety * dose + rain", by="site")
    table = fit.homogeneity("site")
    assert table.filter(term="variety")["df", "f", "p_value"].row(0) == near(
        (6, 2.2676, 0.04649), 2e-4
    )


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x - 1", "y ~ a", "y ~ center(x)"])
def test_a_lone_term_s_row_is_that_of_the_slopes(formula):
    data = DATA.with_columns(pl.col("x", "y") + 1e6 * ("- 1" not in formula))
    table = rs.fit(data.remove(site="p0", a="a1"), formula, by=["b", "site"]).homogeneity("site")
    assert_same(table[3::5].drop("term"), table[1::5].drop("term"), 1e-7)


@pytest.mark.parametrize("side", ["less", "greater"])
def test_a_one_sided_interval_agrees_with_its_test(formula_engine, side):
    options = {"factor": "a", "control": "a1", "alternative": side, "relative": True}
    p = formula_engine.pairwise(DATA, "y ~ a", **options)["p_adj"]
    at = p.arg_min()
    row = formula_engine.pairwise(DATA, "y ~ a", **options, level=1 - p[at]).row(at, named=True)
    closed, free = ("high", "low") if side == "less" else ("low", "high")
    assert (row[f"conf_{closed}"], row[f"ratio_{closed}"]) == near((0, 1), abs=1e-7)
    assert abs(row[f"conf_{free}"]) == abs(row[f"ratio_{free}"]) == np.inf


def test_a_ratio_over_nothing_is_unbounded(interface):
    data = DATA.with_columns(pl.col("y") - pl.col("y").filter(pl.col("a") == "a1").mean())
    table = interface.pairwise(data, "y ~ a", factor="a", relative=True)
    assert table.filter(versus="a1")["ratio", "fit_status"].rows() == [(None, "unbounded")] * 3
    assert table["diff"].null_count() == 0


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_slopes_do_not_depend_on_units_or_on_absorbing(formula_engine, scale):
    options = {"factor": "a", "slope": "x"}
    expected = formula_engine.means(DATA, "y ~ s + a * x", **options)["mean", "std_error"]
    for x in (pl.col("x") * scale, (pl.col("x") - pl.col("x").mean()) * scale):
        for formula in ("y ~ a * x | s", "y ~ s + a * center(x)"):
            found = formula_engine.means(DATA.with_columns(x), formula, **options)
            assert_same(found["mean", "std_error"] * scale, expected)


@pytest.mark.parametrize("interface", KNOW_THE_RESPONSE, indirect=True)
def test_each_response_keeps_its_own_scale(interface):
    formula = " + ".join(["y", "log(w)", *(f"I(y + {at})" for at in range(8))]) + " ~ a"
    table = interface.means(DATA, formula, factor="a")
    assert table["response_mean"][0] == table["mean"][0]
    assert table["response_mean"][4] == near(np.exp(table["mean"][4]))


@pytest.mark.parametrize("interface", KNOW_THE_RESPONSE, indirect=True)
def test_each_pair_is_a_family_across_groups(interface):
    plain = interface.pairwise(DATA, "y + x ~ a", "site", factor="a")
    expected = plain.with_columns(adjusted(pl.col("p_adj"), "bh").over("level", "versus"))
    assert_same(interface.pairwise(DATA, "y + x ~ a", "site", factor="a", p_adjust="bh"), expected)


def test_weights_are_evaluated_at_the_estimate(interface):
    data = DATA.vstack(DATA.head(1).with_columns(x=pl.lit(None, pl.Float64), y=12.0))
    row = interface.inverse(data, "y ~ x", weights="1/x^2").row(-1, named=True)
    fit = rs.fit(DATA, "y ~ x", weights="1/x^2")
    at = fit.predict(pl.DataFrame({"x": [row["estimate"]]}), interval="prediction")
    assert at["fitted"].item() == near(12)
    assert (row["conf_high"] - row["estimate"]) * abs(fit.estimates()["x"].item()) == near(
        at["high"].item() - 12
    )


def test_unknowns_come_back_on_the_scale_of_the_standards():
    fit, new = rs.fit(DATA, "log(y) ~ log(x)", by="b"), pl.DataFrame({"b": ["u", "?"], "y": 11.0})
    found = fit.inverse(new)
    assert fit.predict(found.select("b", x="estimate"))["fitted"].to_list() == near(
        [np.log(11), None]
    )
    assert found["conf_low"][0] * found["conf_high"][0] == near(found["estimate"][0] ** 2)
    assert rs.fit(DATA.with_columns(y=1.0), "y ~ x").inverse(new)["estimate"].null_count() == 2


def test_the_intervals_cover():
    trials, rng = 4000, np.random.default_rng(0)
    data = design(g=trials, x=6, reading=2).with_columns(pl.col("x") + 1)
    noise = rng.normal(size=data.height)
    line = rs.fit(
        data.with_columns(y=pl.col("x") * (2 + noise / 10)), "y ~ x", by="g", weights="1/x^2"
    )
    new = pl.DataFrame({"g": range(trials), "y": 4 * (2 + rng.normal(size=trials) / 10)})
    means = data.with_columns(y=pl.col("x") + 4 + noise)
    options = {"control": 1, "adjust": "none", "relative": True}
    ratio = rs.fit(means, "y ~ C(x)", by="g").pairwise("x", **options).filter(level="6")
    for table, ends, truth in [(line.inverse(new), "conf", 4), (ratio, "ratio", 2)]:
        covers = (table[f"{ends}_low"] < truth) & (truth < table[f"{ends}_high"])
        assert 0.935 < covers.mean() < 0.965


@pytest.mark.parametrize(
    ("table", "formula", "options", "message"),
    [
        ("inverse", "y ~ x + w", {}, "straight line in one number"),
        ("inverse", "y ~ a", {}, "straight line in one number"),
        ("inverse", "y ~ x + Error(s)", {}, "does not take Error"),
        ("means", "y ~ a + x", {"factor": "a", "slope": "xx"}, "did you mean 'x'"),
        ("pairwise", "y ~ a + x", {"factor": "a", "slope": "x"}, "one slope; add a:x"),
        ("pairwise", "y ~ a", {"factor": "a", "alternative": "less"}, "need a `control`"),
        ("pairwise", "y ~ a | s", {"factor": "a", "relative": True}, "absorbed effects"),
        ("test", "y ~ x + w", {"hypothesis": "x; w", "alternative": "less"}, "one restriction"),
    ],
)
def test_what_does_not_apply_is_refused(interface, table, formula, options, message):
    with pytest.raises(ERRORS, match=message):
        getattr(interface, table)(DATA, formula, **options)
