"""Designs with Error(): each term is tested, and each mean measured, on its own error."""

import numpy as np
import polars as pl
import pytest
from engines import ERRORS
from helpers import DESIGNS, assert_same, design, near, public
from scipy import stats

import polars_regstat as rs

SPLIT, PLOTS = DESIGNS["split"], "y ~ v * n + Error(b / v)"


def test_oats(interface):
    oats, formula = public("MASS::oats"), "Y ~ V * N + Error(B/V)"
    table = interface.anova(oats, formula)
    assert table["stratum", "term", "df"].rows() == [
        ("B", "Error", 5), ("B:V", "V", 2), ("B:V", "Error", 10),
        ("Within", "N", 3), ("Within", "V:N", 6), ("Within", "Error", 45),
    ]  # fmt: skip
    assert table["f"].gather([1, 3]).to_list() == near([1.48534, 37.68565], 1e-5)
    pairs = interface.pairwise(oats, formula, factor="V")
    assert pairs["std_error", "df"].rows() == near([(7.08, 10)] * 3, 1e-3)
    oats = oats.with_columns(
        pl.col("N").cast(str).cast(pl.Enum(oats["N"].cast(str).unique().sort()))
    )
    assert interface.contrast(oats, formula, factor="N", contrasts="poly")["t"][0] == near(
        10.503, 1e-4
    )


def test_orthodont(interface):
    table = interface.anova(public("nlme::Orthodont"), "distance ~ Sex * C(age) + Error(Subject)")
    assert table["f"][0] == near(9.2921, 1e-5)
    assert table["f", "epsilon", "p_gg"].row(3) == near((2.3616, 0.8672, 0.08777), 1e-4)


def test_machines(interface):
    table = interface.variance_components(
        public("nlme::Machines"), "score ~ Machine + Error(Worker/Machine)"
    )
    assert table["variance"].to_list() == near([22.85844, 13.90946, 0.92463], 1e-6)


@pytest.mark.parametrize(
    ("data", "formula"),
    [
        (SPLIT.remove(b="b1", v="v1"), PLOTS),
        (SPLIT[1:], "y ~ x + Error(b / v)"),
        (DESIGNS["gauge"][1:], "y ~ 1 + Error(p * o)"),
        (DESIGNS["strips"].remove(pl.row_index() % 9 % 4 == 0), "y ~ 1 + Error(v + n)"),
        (DESIGNS["tanks"], "y ~ a + Error(k)"),
    ],
    ids=["whole plot", "covariate", "crossed", "crossed, of equal sizes", "unequal sizes"],
)
def test_each_kind_of_imbalance_is_fitted_by_reml(formula_engine, data, formula):
    table = formula_engine.anova(data, formula)
    assert set(table["method", "fit_status"].rows()) == {("reml", "ok")}


def test_a_stratum_that_terms_use_up(formula_engine):
    formula = "y ~ b + v * n + Error(b / v)"
    table = formula_engine.anova(SPLIT, formula)
    assert table["term", "df", "f", "fit_status"].rows()[:2] == [
        ("b", 3, None, "no_resid_df"), ("Error", 0, None, "no_resid_df"),
    ]  # fmt: skip
    assert_same(table[2:], rs.fit(SPLIT, PLOTS).anova()[1:])
    means = formula_engine.means(SPLIT, formula, factor="v")
    assert means["std_error", "df", "fit_status"].row(0) == near(
        ((table["ms"][3] / 16) ** 0.5, 6, "ok")
    )
    blocks = formula_engine.pairwise(SPLIT, formula, factor="b")
    assert set(blocks["p_adj", "fit_status"].rows()) == {(None, "no_resid_df")}
    parts = formula_engine.variance_components(SPLIT, formula)
    assert (parts["variance"][0], parts["share"].sum()) == near((None, 1))


def test_a_joint_test_in_one_stratum_is_that_of_its_term(formula_engine):
    formula = "y ~ v + n + Error(b / v)"
    joint = formula_engine.test(SPLIT, formula, hypothesis="v[v2] = 0; v[v3] = 0")
    term = formula_engine.anova(SPLIT, formula).filter(term="v")
    assert joint["f", "df2"].row(0) == near(term["f", "df_error"].row(0))


def test_units_named_apart_are_nested(formula_engine):
    data = SPLIT.with_columns(plot=pl.col("b") + pl.col("v"))
    for name in ("anova", "variance_components"):
        found = getattr(formula_engine, name)(data, "y ~ v * n + Error(b + plot)")
        wanted = getattr(rs.fit(SPLIT, PLOTS), name)()
        assert_same(found["df", "ms", "fit_status"], wanted["df", "ms", "fit_status"])


def test_offsets_weights_and_merging_change_nothing():
    formula = "y ~ x + v * n + Error(b / v)"
    whole, doubled = rs.fit(SPLIT, formula), rs.fit(pl.concat([SPLIT, SPLIT]), formula)
    moved = rs.fit(SPLIT.with_columns(pl.col("x", "y") + 1e6), formula)
    merged = rs.fit(SPLIT[:17], formula).merge(rs.fit(SPLIT[17:], formula))
    counted = rs.fit(SPLIT.with_columns(w=2), formula, weights="w", weight_kind="frequency")
    for left, right in [(moved, whole), (merged, whole), (counted, doubled)]:
        assert_same(left.anova(), right.anova(), 1e-6)
        assert_same(left.variance_components(), right.variance_components(), 1e-6)
        assert_same(left.pairwise("v", within="n"), right.pairwise("v", within="n"), 1e-6)


@pytest.mark.parametrize("table", ["anova", "variance_components", "coefficients", "means"])
def test_bad_groups_keep_their_rows(formula_engine, table):
    bad = {
        "constant_response": SPLIT.with_columns(y=1.0),
        "invalid_value": SPLIT.with_columns(y=np.inf),
        "no_data": SPLIT.with_columns(y=pl.lit(None, pl.Float64)),
        "ok": SPLIT,
        "too_few_rows": SPLIT.head(1),
    }
    data = pl.concat(part.with_columns(g=pl.lit(name)) for name, part in bad.items())
    options = {"factor": "v"} if table == "means" else {}
    found = getattr(formula_engine, table)(data, PLOTS, "g", **options)
    assert set(found["g", "fit_status"].rows()) == {(name, name) for name in bad}
    assert_same(found.filter(g="ok").drop("g"), getattr(rs.fit(SPLIT, PLOTS), table)(**options))


def test_true_nulls_are_rejected_5_percent_of_the_time():
    trials, rng = 4000, np.random.default_rng(0)
    data = design(g=trials, b=4, v=3, n=4)
    noise = sum(
        scale * rng.normal(size=(trials, *shape))
        for scale, shape in [(3, (4, 1, 1)), (2, (4, 3, 1)), (1, (4, 3, 4))]
    )
    data = data.with_columns(y=noise.ravel(), a=pl.col("b") < 2)
    fit = rs.fit(data, "y ~ a + C(v) * C(n) + Error(b / v)", by="g")
    tests = fit.anova().drop_nulls("p_value")
    rates = tests.group_by("stratum", "term").agg(pl.col("p_value").lt(0.05).mean())
    assert set(rates["stratum"]) == {"b", "b:v", "Within"}
    pairs = [fit.pairwise("v"), fit.pairwise("n", control=0)]
    familywise = [
        (p.group_by("g").agg(pl.col("p_adj").min())["p_adj"] < 0.05).mean() for p in pairs
    ]
    low, high = np.array(stats.binom.interval(0.999, trials, 0.05)) / trials
    assert all(low < rate < high for rate in [*rates["p_value"], *familywise])


def test_thousands_of_subjects():
    data, rng = design(s=3000, a=2, b=3, c=2), np.random.default_rng(1)
    y = rng.normal(size=(3000, 2, 3, 2)) + rng.normal(size=(3000, 2, 1, 1))
    fit = rs.fit(data.with_columns(y=y.ravel()), "y ~ C(a) * C(b) * C(c) + Error(s / (a * b * c))")
    table = fit.anova()
    assert set(table["fit_status"]) == {"ok"}
    paired = stats.ttest_rel(*y.mean(axis=(2, 3)).T)
    assert table.filter(term="C(a)")["p_value", "epsilon"].row(0) == near((paired.pvalue, 1))


def test_each_stratum_s_term_is_its_own_family(interface):
    if interface.takes("anova", "p_adjust"):
        table = interface.anova(SPLIT, "y ~ x + Error(b / v)", p_adjust="bonferroni")
        assert table["p_adj"].count() == 3
        assert table["p_adj"].to_list() == near(table["p_value"].to_list())


@pytest.mark.parametrize(
    ("table", "formula", "options", "message"),
    [
        ("anova", "y ~ v + Error(blok)", {}, "blok"),
        ("anova", "y ~ v + Error(log(x))", {}, "only names of columns"),
        ("anova", "y ~ v + Error(1)", {}, "such as a column of labels"),
        ("anova", "y ~ v + (1 | b)", {}, r"Error\(b\)"),
        ("anova", PLOTS, {"se": "hc3"}, "leave out `se`"),
        ("variance_components", "y ~ v", {}, r"needs .* Error\(\)"),
        ("importance", PLOTS, {}, "write the strata as terms"),
    ],
)
def test_bad_calls(interface, table, formula, options, message):
    with pytest.raises(ERRORS, match=message):
        getattr(interface, table)(SPLIT, formula, **options)


@pytest.mark.parametrize("strata", ["id / t", "id * t", "id + id:t"])
@pytest.mark.parametrize("terms", ["g * t", "log(t + 1)", "C(t) + g:t"])
def test_a_slope_is_not_tested_against_the_error_of_a_factor(interface, terms, strata):
    data = design(id=6, t=4).with_columns(g=pl.col("id") % 2 == 0, y=pl.row_index().sin())
    with pytest.raises(ERRORS, match=r"write C\(t\) or, for its slope, … \| id with cluster='id'"):
        interface.anova(data, f"y ~ {terms} + Error({strata})")


def test_a_number_may_help_to_name_the_units(interface):
    data = design(dose=3, tank=3, reading=2).with_columns(y=pl.row_index().sin())
    found = interface.anova(data, "y ~ dose + Error(dose:tank)")
    means = data.group_by("dose", "tank").agg(pl.col("y").mean())
    assert found["p_value"][0] == near(rs.fit(means, "y ~ dose").anova()["p_value"][0])
