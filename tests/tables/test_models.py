"""Shares of R², hypotheses, and comparisons between groups, where the data or the call is odd."""

import numpy as np
import polars as pl
import pytest
from engines import ENGINES, ERRORS, INTERFACES
from helpers import B, assert_same, near, random_frame
from hypothesis import given
from hypothesis import strategies as st

import polars_regstat as rs

DATA = random_frame(4, 240, 4)
POOLING = {name: engine for name, engine in INTERFACES.items() if engine.takes("homogeneity")}


@pytest.fixture(params=POOLING)
def pooling(request):
    return POOLING[request.param]


@given(st.integers(0, 10**6), st.sampled_from(["a * b + x", "a * x + z - 1", "a / b + x:z"]))
def test_shares_add_up_to_r2_whatever_the_offset(seed, terms):
    data = random_frame(seed, 40, 3, nulls=0.1).with_columns(pl.col("y") + 1e6 * (seed % 2))
    fit = rs.fit(data, f"y ~ {terms}", by="g", weights="w")
    shares = fit.importance().group_by("g", maintain_order=True).agg(pl.col("r2").sum())
    assert shares["r2"].to_list() == near(fit.summary()["r2"].fill_null(0).to_list())


def test_a_copy_halves_a_share(formula_engine):
    table = formula_engine.importance({**B, "z": [1e9 + x / 10 for x in B["x"]]}, "y ~ x + z")
    assert table["share"].to_list() == near([0.5, 0.5], 1e-5)


def test_seventeen_terms_are_refused():
    with pytest.raises(rs.LimitError, match="up to 16 terms"):
        rs.fit(DATA, "y ~ (a + b + h + x + z + w)^2").importance()


@pytest.mark.parametrize(
    "hypothesis",
    ["x = 1", "x - 1", "2*x == 2", "-(x + 1) / 2 = -1", "`x` = 1;", "x = 1; 3 * x = 3", "1 = x*1"],
)
def test_spellings_of_one_hypothesis(formula_engine, hypothesis):
    row = formula_engine.test(B, "y ~ x", hypothesis=hypothesis).row(0, named=True)
    assert (row["f"], row["df1"], row["df2"]) == near((0.1**2 / 0.27, 1, 2))


def test_names_with_symbols(formula_engine):
    odd = {"a1": "(0, 5]", "a2": "x = 1; y", "a3": "z[1] - 2"}
    data = DATA.with_columns(pl.col("a").replace(odd), **{"unit price": pl.col("x").exp()})
    formula = "y ~ a * log(`unit price`) + I(z ^ 2)"
    table = formula_engine.coefficients(data, formula)
    tests = formula_engine.test(data, formula, hypothesis=[f"{t} = 0" for t in table["term"]])
    assert_same(
        tests["estimate", "std_error", "p_value"], table["estimate", "std_error", "p_value"]
    )


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("test", {"hypothesis": "xx = 1"}, "'xx' is not a coefficient; did you mean 'x'"),
        ("test", {"hypothesis": "a = 0"}, "is not a coefficient"),
        ("test", {"hypothesis": "x * z = 1"}, "only be multiplied or divided by a number"),
        ("test", {"hypothesis": "x = x"}, "needs a coefficient"),
        ("test", {"hypothesis": "x = 1; x = 2"}, "contradict"),
        ("test", {"hypothesis": "x = (1"}, "not closed"),
        ("test", {"hypothesis": "__import__('os') = 1"}, "is not a coefficient"),
        ("compare", {"reduced": "x + w"}, "'w' is not a term of the model"),
        ("compare", {"reduced": "z + x + a"}, "every term"),
        ("compare", {"reduced": "x - 1"}, "keeps the intercept"),
        ("coefficients", {"lags": 2}, "add se='hac'"),
    ],
)
def test_bad_calls(formula_engine, table, options, message):
    with pytest.raises(ERRORS, match=message):
        getattr(formula_engine, table)(DATA, "y ~ a + x + z", **options)


def test_a_level_that_a_group_lacks(formula_engine):
    table = formula_engine.test(DATA.remove(g=1, a="a3"), "y ~ a", "g", hypothesis="a[a3] = 0")
    assert table["fit_status"].to_list() == ["ok", "rank_deficient", "ok", "ok"]
    assert table["p_value"].is_null().to_list() == [False, True, False, False]
    with pytest.raises(rs.FormulaError, match="not a coefficient in any group"):
        rs.fit(DATA, "y ~ a", by="g").test("a[A3] = 0")


def test_no_replicates_leave_no_pure_error(formula_engine):
    table = formula_engine.lack_of_fit(B, "y ~ x")
    assert table["df", "f", "fit_status"].rows() == [
        (2, None, "too_few_rows"),
        (0, None, "too_few_rows"),
    ]


def test_frequencies_are_replicates(formula_engine):
    data = DATA.with_columns(pl.col("x").round())
    found = formula_engine.lack_of_fit(data, "y ~ x", weights="w", weight_kind="frequency")
    repeated = data.select(pl.all().repeat_by("w").explode())
    assert_same(found, formula_engine.lack_of_fit(repeated, "y ~ x"))


@given(st.integers(0, 10**6), st.sampled_from(["x + z", "a * x + b", "a + x - 1", "x + k", "C(k)"]))
def test_pools_equal_refits(seed, terms):
    data = random_frame(seed, 160, 4, nulls=0.05).drop_nulls().with_columns(k=pl.col("g") % 2 / 10)
    formula = f"y ~ {terms}"
    fit = rs.fit(data, formula, by=["g", "h"], weights="w")
    right = terms.removesuffix(" - 1")
    nested = [formula] * 2 if right != terms else [formula, f"{formula} + C(g)"]
    one, parallel = (rs.fit(data, f, by="h", weights="w").summary() for f in nested)
    table = fit.homogeneity("g").filter(term="intercepts")
    assert table["df"].to_list() == (one["df_resid"] - parallel["df_resid"]).to_list()
    gained = one["ss_resid"] - parallel["ss_resid"]
    assert table["ss"].fill_null(0).to_list() == near(gained.to_list(), abs=1e-10)
    held = rs.fit(data.remove(g=0), formula, by="h", weights="w").predict(data.filter(g=0))
    squares = pl.col("w") * (pl.col("y") - pl.col("fitted")) ** 2
    expected = held.group_by("h").agg(pl.when(~squares.has_nulls()).then(squares.sum())).sort("h")
    assert fit.cross_validate("g").filter(g=0)["ss_resid"].to_list() == near(
        expected[:, 1].to_list()
    )


def test_pools_with_bad_groups(pooling):
    data = pl.concat(
        [
            DATA.with_columns(h=pl.lit("empty"), y=pl.when(pl.col("g") > 0).then("y")),
            DATA.with_columns(h=pl.lit("infinite"), y=pl.col("y") / pl.col("g")),
            DATA.filter(g=0).with_columns(h=pl.lit("lonely")),
            DATA.remove(pl.col("g") > 0, a="a3").with_columns(h=pl.lit("unseen")),
        ]
    )
    tests = pooling.homogeneity(data, "y ~ a + x", ["g", "h"], across="g").filter(term="all")
    assert tests["fit_status"].to_list() == ["ok", "invalid_value", "too_few_rows", "ok"]
    assert tests["p_value"].is_null().to_list() == [False, True, True, False]
    scores = pooling.cross_validate(data, "y ~ a + x", ["h", "g"], across="g")
    assert scores["fit_status"].to_list() == [
        *["no_data", "ok", "ok", "ok"],
        *["invalid_value"] * 4,
        "too_few_rows",
        *["rank_deficient", "ok", "ok", "ok"],
    ]
    assert (scores["r2"].is_null() == (scores["fit_status"] != "ok")).all()


@pytest.mark.parametrize("table", ["homogeneity", "cross_validate"])
def test_pools_of_stored_states_and_of_offsets(table, tmp_path):
    fit = rs.fit(DATA, "y ~ x + z", by="g")
    expected = getattr(fit, table)("g")
    fit.save(tmp_path / "saved")
    assert_same(getattr(rs.load(tmp_path / "saved"), table)("g"), expected)
    moved = DATA.with_columns(pl.col("x", "y") + 1e6)
    assert_same(getattr(rs.fit(moved, "y ~ x + z", by="g"), table)("g"), expected, 1e-7)
    assert getattr(rs.fit(DATA.clear(), "y ~ a", by="g"), table)("g").is_empty()
    with pytest.raises(rs.ColumnError, match="not a key"):
        getattr(fit, table)("h")


def test_newey_west_with_no_lags_is_hc1_and_streams():
    data = random_frame(1, 1_200_000, 2).with_columns(t=np.arange(1_200_000)[::-1])
    scan = ENGINES["scan"].coefficients
    assert_same(scan(data, "y ~ x", "g", se="hac", lags=0), scan(data, "y ~ x", "g", se="hc1"))
    forward = ENGINES["eager"].coefficients(data, "y ~ x", "g", se="hac")
    assert_same(scan(data, "y ~ x", "g", se="hac"), forward)
    assert_same(scan(data, "y ~ x", "g", se="hac", order_by="t"), forward)


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("y ~ poly(x, 2)", r"I\(x\^2\)"),
        ("y ~ x + offset(z)", r"I\(y - z\)"),
        ("y ~ x + (1 | a)", r"write Error\(a\)"),
        ("y ~ x + (x | a)", r"\| a and give cluster='a'"),
        ("y ~ x + (1 + x | a)", r"\| a and give cluster='a'"),
        ("y ~ scale(x)", r"center\(x\)"),
    ],
)
def test_an_idiom_of_r_says_what_to_write(formula, advice):
    with pytest.raises(rs.FormulaError, match=advice):
        rs.fit(DATA, formula)


def test_factor_is_c():
    ours, theirs = (rs.fit(DATA, f"y ~ {name}(w)").coefficients() for name in ("factor", "C"))
    assert ours["term"][1] == "factor(w)[2]"
    assert_same(ours.drop("term"), theirs.drop("term"))


def test_more_lags_than_rows(formula_engine):
    table = formula_engine.coefficients(B, "y ~ x", se="hac", lags=4)
    assert table["std_error", "fit_status"].rows() == [(None, "too_few_rows")] * 2


def test_each_hypothesis_has_its_own_status(interface):
    data, hypotheses = random_frame(0), ["x = 0; z = 0; w = 0", "x = 0"]
    for order in (hypotheses, hypotheses[::-1]):
        table = interface.test(data, "y ~ x + z + w", hypothesis=order, cluster="g")
        statuses = dict(table["hypothesis", "fit_status"].rows())
        assert statuses == dict(zip(hypotheses, ["too_few_clusters", "ok"], strict=True))
