"""Unbalanced designs with Error() are fitted by REML, and agree with lmerTest and emmeans."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, assert_same, design, near, public

import polars_regstat as rs
from benchmarks.nulls import NULL_DESIGNS, rejection_rates

ANSWERS = json.loads((ROOT / "tests" / "data" / "reml_answers.json").read_text())
SETS = {name: pl.DataFrame(own, strict=False) for name, own in ANSWERS["sets"].items()}
SPLIT, PLOTS = SETS["split"], "y ~ v * n + Error(b / v)"
# R finds its optimum without derivatives, and its df by numerical ones.
TOLERANCES = {"df": 1e-4, "df2": 1e-4, "df_error": 1e-4, "p_value": 1e-3, "p_adj": 1e-3}


@pytest.mark.parametrize(
    "case", ANSWERS["tables"], ids=lambda c: f"{c['table']}, {c['formula']}, {c['options']}"
)
def test_lmertest_and_emmeans(interface, case):
    options = dict(case["options"])
    table = getattr(interface, case["table"])(SETS[case["data"]], case["formula"], **options)
    if case["table"] == "anova":
        assert set(table["method"]) == {"reml"}
        wanted = pl.DataFrame({"term": case["columns"]["term"]})
        assert table.height == wanted.height + 1
        table = wanted.join(table, "term", maintain_order="left")
    if case["table"] == "coefficients":
        table = table.drop_nulls("estimate")
    for name, values in case["columns"].items():
        floor = 1e-9 if name == "variance" else 0
        assert table[name].to_list() == near(values, TOLERANCES.get(name, 1e-5), floor), name
    assert set(table["fit_status"]) == {"rank_deficient" if case["data"] == "holed" else "ok"}


def test_oats_with_a_lost_plot(interface):
    oats, formula = public("MASS::oats")[1:], "Y ~ V * N + Error(B/V)"
    table = interface.anova(oats, formula)
    assert table["stratum", "term", "df"].rows() == [
        ("B:V", "V", 2), ("Within", "N", 3), ("Within", "V:N", 6), ("Within", "Error", 44),
    ]  # fmt: skip
    assert table["f", "df_error"].rows()[:2] == near([(1.448, 9.802), (35.360, 43.624)], 4e-4)
    variances = interface.variance_components(oats, formula)["variance"]
    # With its default tolerance lmer stops early, at 105.957 and a slightly higher criterion.
    assert variances.to_list() == near([214.3530, 105.9447, 180.8702], 1e-6)
    victory = interface.means(oats, formula, factor="V").filter(level="Victory")
    assert victory["mean", "std_error", "df"].row(0) == near((97.6, 7.84, 8.83), 1e-3)


def test_machines_with_a_lost_row(interface):
    data, formula = public("nlme::Machines")[1:], "score ~ Machine + Error(Worker/Machine)"
    assert interface.anova(data, formula)["f", "df_error"].row(0) == near((20.461, 10.011), 1e-4)
    variances = interface.variance_components(data, formula)["variance"]
    assert variances.to_list() == near([22.934, 13.857, 0.93369], 1e-4)


def test_chicks_that_drop_out(interface):
    data, formula = public("ChickWeight"), "weight ~ C(Diet) * C(Time) + Error(Chick)"
    table = interface.anova(data, formula)
    assert table["f", "df_error"].row(0) == near((6.5609, 46.08), 2e-4)
    complete = interface.anova(data.filter(pl.len().over("Chick") == 12), formula)
    assert table["epsilon"][1] == near(complete.filter(term="C(Time)")["epsilon"].item())
    assert table["p_gg"][2] > table["p_value"][2]


def test_unit_sizes_that_go_with_the_treatment(interface):
    means = [1.3, 2.3, 0.3, 1.3] + [-1, 1, 0, 2, -2, 1, -1, 0] * 2
    rows = [
        (tank < 4, tank, mean + 0.1 * (-1) ** reading)
        for tank, mean in enumerate(means)
        for reading in range(6 if tank < 4 else 4)
    ]
    data = pl.DataFrame(rows, ["a", "tank", "y"], orient="row")
    assert interface.anova(data, "y ~ a + Error(tank)")["p_value"][0] == near(0.06881, 1e-4)


TABLES = {
    "anova": {},
    "variance_components": {},
    "coefficients": {},
    "vcov": {},
    "means": {"factor": "v"},
    "pairwise": {"factor": "n", "within": "v"},
    "test": {"hypothesis": ["v[v2] = 0", "v[v2] = 0; n[n2] = 0; 2 * n[n2] = 0"]},
}


@pytest.mark.parametrize("table", TABLES)
def test_groups_and_responses_do_not_affect_each_other(formula_engine, table):
    parts = [
        SPLIT,
        design(b=3, v=3, n=4).select(
            *(pl.format(f"{name}{{}}", pl.col(name) + 1).alias(name) for name in "nvb"),
            y=pl.row_index().sin(),
        ),
        SETS["flat"],
        SPLIT.with_columns(y=np.inf),
        SPLIT.remove(v="v3"),
    ]
    parts = [part.select("b", "v", "n", "y", g=at) for at, part in enumerate(parts)]
    run = getattr(formula_engine, table)
    each = pl.concat(run(part, PLOTS, "g", **TABLES[table]) for part in parts)
    assert_same(run(pl.concat(parts), PLOTS, "g", **TABLES[table]), each, 1e-7)
    wide = SPLIT.with_columns(z=pl.when(pl.row_index() > 4).then("x"))
    both = getattr(rs.fit(wide, "y + z ~ v * n + Error(b / v)"), table)(**TABLES[table])
    alone = run(wide, "z ~ v * n + Error(b / v)", **TABLES[table])
    assert_same(both.filter(response="z").drop("response"), alone, 1e-7)


def test_offsets_scales_merging_and_loading_change_nothing(tmp_path):
    formula = "y ~ x + v * n + Error(b / v)"
    whole = rs.fit(SPLIT, formula)
    rs.fit(SPLIT[:17], formula).merge(rs.fit(SPLIT[17:], formula)).save(tmp_path / "fit")
    for other in [
        rs.load(tmp_path / "fit"),
        rs.fit(SPLIT.with_columns(pl.col("x", "y") + 1e6), formula),
        rs.fit(SPLIT, formula.replace("x", "center(x)")),
        rs.fit(SPLIT.with_columns(w=1e-12), formula, weights="w"),
        rs.fit(SPLIT.with_columns(pl.col("y") * 1e100), formula),
    ]:
        assert_same(*(fit.anova()["f", "df_error"] for fit in (other, whole)), 1e-7)
        assert_same(*(fit.pairwise("v")["df", "p_adj"] for fit in (other, whole)), 1e-7)
    counts = SPLIT.with_columns(w=pl.col("w").ceil().cast(int))
    counted = rs.fit(counts, formula, weights="w", weight_kind="frequency")
    repeated = rs.fit(counts[np.arange(len(counts)).repeat(counts["w"])], formula)
    assert_same(counted.anova(), repeated.anova(), 1e-7)


def test_units_that_are_terms_too_are_fixed(formula_engine):
    formula = "y ~ b + v * n + Error(b / v)"
    table = formula_engine.anova(SPLIT, formula)
    assert table["term", "f", "fit_status"].row(0) == ("b", None, "no_resid_df")
    without = "y ~ b + v * n + Error(b:v)"
    assert_same(
        *(t[1:]["f", "df_error"] for t in (table, formula_engine.anova(SPLIT, without))), 1e-7
    )
    assert_same(*(formula_engine.means(SPLIT, f, factor="v") for f in (formula, without)), 1e-7)
    assert formula_engine.variance_components(SPLIT, formula)["variance"][0] is None


def test_one_tank_for_each_diet_gives_no_test(formula_engine):
    data = design(tank=3, reading=4)[1:].with_columns(diet="tank", y=pl.row_index().sin())
    table = formula_engine.anova(data, "y ~ C(diet) + Error(tank)")
    assert table["p_value", "fit_status"].row(0) == (None, "no_resid_df")


def test_units_of_single_rows_are_the_residual(formula_engine):
    for table in ("anova", "variance_components"):
        run = getattr(formula_engine, table)
        named = run(SPLIT, "y ~ v * n + Error(b / v / n)")
        assert named["stratum"][-1] == "b:v:n"
        assert_same(named.drop("stratum"), run(SPLIT, PLOTS).drop("stratum"), 1e-7)


@pytest.mark.parametrize(("noise", "status"), [(1e-3, "ok"), (1e-7, "ill_conditioned")])
def test_units_that_differ_far_more_than_their_rows(formula_engine, noise, status):
    data = design(tank=8, reading=4)[3:].with_columns(a=pl.col("tank") < 3)
    data = data.with_columns(y=pl.col("tank").sin() + noise * pl.row_index().cos())
    test = formula_engine.anova(data, "y ~ a + Error(tank)").row(0, named=True)
    means = rs.fit(data.group_by("tank", "a").mean(), "y ~ a").anova()
    assert test["fit_status"] == status
    assert test["p_value"] == (near(means["p_value"][0], 1e-4) if status == "ok" else None)


def test_too_many_crossed_units_get_a_status(formula_engine):
    rng, rows = np.random.default_rng(0), 20_000
    data = pl.DataFrame({name: rng.integers(0, 900, rows) for name in "pq"})
    data = data.with_columns(x=rng.random(rows), y=rng.random(rows), g=1)
    few = data.head(600).with_columns(pl.col("p", "q") % 20, g=2)
    table = formula_engine.variance_components(pl.concat([data, few]), "y ~ x + Error(p + q)", "g")
    assert set(table["g", "fit_status"].rows()) == {(1, "unbalanced"), (2, "ok")}


def test_nested_units_may_be_any_number():
    rng, data = np.random.default_rng(0), design(site=3, s=4000, a=2, b=2, reading=2)
    y = rng.normal(size=(3, 4000, 2, 2, 2)) + 2 * rng.normal(size=(3, 4000, 1, 1, 1))
    data = data.with_columns(y=y.ravel()).sample(fraction=0.9, seed=0)
    table = rs.fit(data, "y ~ 1 + Error(site / s / (a + b))").variance_components()
    assert table["variance"].to_list() == near([0, 4, 0, 0, 1], 0.05, 0.03)


@pytest.mark.parametrize("kind", NULL_DESIGNS)
def test_true_nulls_are_rejected_at_most_7_percent_of_the_time(kind):
    assert max(rejection_rates(kind, trials=3000).values()) <= 0.07
