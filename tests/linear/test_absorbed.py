"""`y ~ x | store + week` equals the model with those factors as terms."""

import json
from functools import partial

import numpy as np
import polars as pl
import pytest
from engines import ERRORS
from helpers import ROOT, SALES, assert_same, near, near_column, random_frame
from hypothesis import given, settings
from hypothesis import strategies as st

import polars_regstat as rs
from polars_regstat.kernels import absorb, scratch

ROW = pl.row_index().cast(int)
PANEL = random_frame(1, 900, 2, nulls=0.03).drop_nulls("g")
PANEL = PANEL.with_columns(s=ROW * 7 % 23, t=ROW % 9, u=ROW // 5 % 6)
FIXEST = json.loads((ROOT / "tests" / "data" / "fixest_answers.json").read_text())
AS_TERMS = {
    "s": "C(s)",
    "s + t": "C(s) + C(t)",
    "s + t + u": "C(s) + C(t) + C(u)",
    "s^b + t": "C(s) * b + C(t)",
}


@pytest.mark.parametrize("absorbed", AS_TERMS)
@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("summary", {}),
        ("anova", {}),
        ("anova", {"ss_type": 3, "se": "hc1"}),
        ("coefficients", {"se": "hc3"}),
        ("augment", {}),
        ("predict", {"interval": "confidence"}),
        ("diagnostics", {}),
        ("pairwise", {"factor": "a"}),
    ],
)
def test_it_equals_the_factors_as_terms(formula_engine, absorbed, table, options):
    ours = getattr(formula_engine, table)(
        PANEL, f"y ~ x * a + z | {absorbed}", "g", weights="w", **options
    )
    fit = rs.fit(PANEL, f"y ~ x * a + z + {AS_TERMS[absorbed]}", by="g", weights="w")
    theirs = getattr(fit, table)(*([PANEL] if table == "predict" else []), **options)
    if "term" in ours:
        ours = ours.filter(pl.col("term") != "(absorbed)")
        theirs = theirs.filter(pl.col("term").is_in(ours["term"].implode()))
        assert set(ours["term"]) >= {"x", "z"}
    own = ["r2_within", "vif", "durbin_watson_p"]
    assert_same(ours.drop(own, strict=False), theirs.drop(own, strict=False), 1e-8, 1e-9)


def test_the_absorbed_row_and_r2_within(interface):
    full = rs.fit(PANEL, "y ~ C(s) + C(t) + x", by="g")
    first = interface.anova(PANEL, "y ~ x | s + t", "g", ss_type=1).filter(term="(absorbed)")
    reduced = full.compare("C(s) + C(t)")
    assert first["eta2"].to_list() == near(reduced["r2_reduced"].to_list())
    last = interface.anova(PANEL, "y ~ x | s + t", "g").filter(term="(absorbed)")
    assert_same(last["df", "ss", "p_value"], full.compare("x")["df", "ss", "p_value"])
    within = interface.summary(PANEL, "y ~ x | s + t", "g")["r2_within"]
    assert within.to_list() == near(reduced["partial_r2"].to_list())


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(8, 60))
def test_sparse_designs_have_exact_df_and_predict_only_what_they_can(seed, count, rows):
    rng, names = np.random.default_rng(seed), list("pqrs")[:count]
    data = pl.DataFrame({name: rng.integers(0, 9, 2 * rows) for name in names}).with_columns(
        x=rng.normal(size=2 * rows), y=rng.normal(size=2 * rows), g=ROW % 2
    )
    ours, theirs = (
        rs.fit(data.head(rows), formula, by="g")
        for formula in (f"y ~ x | {'+'.join(names)}", f"y ~ C({') + C('.join(names)}) + x")
    )
    sums = ["df_model", "df_resid", "ss_model", "ss_resid"]
    assert_same(ours.summary()[sums], theirs.summary()[sums], 1e-8, 1e-9)
    assert_same(*(fit.predict(data, interval="confidence") for fit in (ours, theirs)), 1e-7, 1e-8)


def test_what_the_effects_explain_is_aliased(formula_engine):
    data = PANEL.with_columns(size=1e6 + pl.col("s").sqrt() + pl.col("t") / 7)
    table = formula_engine.coefficients(data, "y ~ size + x | s + t")
    alone = formula_engine.coefficients(data, "y ~ x | s + t")
    assert table["estimate"].to_list() == [None, near(alone["estimate"].item())]
    assert set(table["fit_status"]) == {"rank_deficient"}


def test_levels_have_no_limit_and_states_merge(tmp_path):
    data = random_frame(2, 30_000).with_columns(s=ROW % 2500, t=ROW * 7 % 2501)
    with pytest.raises(rs.LimitError, match=r"absorb it, as in y ~ x \| s"):
        rs.fit(data, "y ~ x + C(s)")
    whole = rs.fit(data, "y ~ x | s + t")
    rs.fit(data, "y ~ x | s + t", by="g").save(tmp_path / "fit")
    assert_same(rs.load(tmp_path / "fit").rollup([]).summary(), whole.summary())
    assert whole.summary()["df_model"].item() == 5000
    rows = whole.augment()
    assert rows["sq_resid"].sum() == near(whole.summary()["ss_resid"].item())
    assert rows["leverage"].null_count() == rows.height
    with pytest.raises(rs.LimitError, match="leverages take up to"):
        whole.coefficients(se="hc3")


@pytest.mark.parametrize("terms", ["x + z | s + t", "x * a + I(2 * x) + s_only + z | s + t + a"])
def test_a_panel_that_threads_share_equals_one_that_they_do_not(terms):
    rng, rows = np.random.default_rng(0), 200_000
    panel = random_frame(2, rows, nulls=0.02).with_columns(
        g=0, s=rng.integers(0, 2000, rows), t=rng.integers(0, 80, rows), z=pl.col("z") + 1e6
    )
    panel = panel.with_columns(s_only=pl.col("s").sqrt())
    beside_another = pl.concat([panel, panel.head(500).with_columns(g=1)])
    alone, both = (rs.fit(d, f"y ~ {terms}", by="g", weights="w") for d in (panel, beside_another))
    for table in ("summary", "coefficients", "anova"):
        assert_same(getattr(alone, table)(), getattr(both, table)().filter(g=0))


def test_an_iteration_that_does_not_converge(monkeypatch):
    monkeypatch.setattr(absorb, "MAX_STEPS", 2)
    monkeypatch.setattr(scratch, "floats", lambda _room, count: np.zeros(count))
    monkeypatch.setattr(absorb, "fit_levels", partial(absorb.fit_levels.__wrapped__, None))
    row = rs.fit(PANEL, "y ~ x | s + t").summary().row(0, named=True)
    assert (row["r2"], row["fit_status"]) == (None, "ill_conditioned")


def test_bad_groups(formula_engine):
    data = pl.concat(
        [
            PANEL.with_columns(h=pl.lit("empty"), y=pl.lit(None, pl.Float64)),
            PANEL.with_columns(h=pl.lit("infinite"), y=pl.col("y") / pl.col("t")),
            PANEL.with_columns(h=pl.lit("level"), y=pl.col("s") / 3 + pl.col("t")),
            PANEL.with_columns(h=pl.lit("sound"), s=pl.when(ROW > 3).then("s")),
            PANEL.with_columns(h=pl.lit("unique"), s=ROW),
        ]
    )
    statuses = formula_engine.summary(data, "y ~ x | s + t", "h")["fit_status"].to_list()
    assert statuses == ["no_data", "invalid_value", "perfect_fit", "ok", "no_resid_df"]
    assert formula_engine.coefficients(data.clear(), "y ~ x | s + t + u", "h").is_empty()


@pytest.mark.parametrize(
    ("table", "formula", "options", "message"),
    [
        ("summary", "y ~ x - 1 | s", {}, "always has an intercept"),
        ("summary", "y ~ x | log(s)", {}, "only names of columns"),
        ("summary", "y ~ x |", {}, "expected a column"),
        ("means", "y ~ a | s", {"factor": "a"}, "does not take absorbed effects"),
        ("test", "y ~ x | s", {"hypothesis": "(Intercept) = 0"}, "not a coefficient"),
    ],
)
def test_bad_calls(formula_engine, table, formula, options, message):
    with pytest.raises(ERRORS, match=message):
        getattr(formula_engine, table)(PANEL, formula, **options)


@pytest.mark.parametrize("answer", FIXEST, ids=lambda a: f"{a['formula']} {a['options']}")
def test_it_agrees_with_pyfixest(formula_engine, answer):
    table = formula_engine.coefficients(SALES, answer["formula"], **answer["options"])
    for name in ("estimate", "std_error", "p_value"):
        assert table[name].to_list() == near_column(name, answer[name], 1e-8), name
    row = formula_engine.row(SALES, answer["formula"], weights=answer["options"].get("weights"))
    assert (row["r2"], row["r2_within"]) == near((answer["r2"], answer["r2_within"]), 1e-8)


def test_effects_of_one_level_are_deficient(formula_engine):
    table = formula_engine.anova(SALES.filter(store=1), "yield ~ rain | store")
    assert table["df", "ss", "fit_status"].row(0) == (0, None, "rank_deficient")


def test_levels_that_explain_everything_are_a_perfect_fit(interface):
    data = {"i": list("aaabbb"), "x": [1, 2, 4, 3, 5, 6], "y": [1, 1, 1, 5, 5, 5]}
    row = interface.row(data, "y ~ x | i")
    assert (row["r2"], row["r2_within"], row["fit_status"]) == (1, None, "perfect_fit")


D = pl.DataFrame(
    {
        "a": list("ppppqqqqrrrr"),
        "b": list("uvuvvuuvuuvv"),
        "x": [1, 2, 4, 7, 2, 3, 5, 9, 1, 4, 6, 8],
        "y": [3, 5, 6, 12, 6, 8, 9, 16, 7, 8, 13, 14],
    }
)
ALONE = pl.DataFrame({"a": list("stuvwz"), "b": "u", "x": range(6), "y": [4, 1, 9, 2, 7, 3]})


def test_rows_alone_in_their_level_are_no_clusters(interface):
    table = interface.coefficients(
        pl.concat([D, ALONE], how="vertical_relaxed"), "y ~ x | a", cluster="a"
    )
    assert table["std_error", "p_value"].row(0) == near((0.107103, 0.006746), 1e-4)


@pytest.mark.parametrize("absorbed", ["a", "a + b"])
@pytest.mark.parametrize(
    "errors",
    [
        {"cluster": "a"},
        {"cluster": "x"},
        {"cluster": ["a", "x"]},
        {"se": "hc1"},
        {"se": "hc3"},
        {"se": "hac", "lags": 1},
    ],
    ids=str,
)
def test_rows_that_their_effects_fit_change_no_robust_error(formula_engine, absorbed, errors):
    # With two factors, the first of these is alone only once the second is gone.
    chain = pl.DataFrame({"a": ["k", "k"], "b": ["u", "only"], "x": [3, 8], "y": [2, 5]})
    parts = [D[:5], ALONE, D[5:], *([chain] if "b" in absorbed else [])]
    found = formula_engine.vcov(
        pl.concat(parts, how="vertical_relaxed"), f"y ~ x | {absorbed}", **errors
    )
    assert_same(found, formula_engine.vcov(D, f"y ~ x | {absorbed}", **errors))


def mobility(workers, firms, years):
    """A panel in which 2% of the workers move, so that the firms fall into many sets."""
    rng = np.random.default_rng(0)
    firm = rng.integers(0, firms, workers)[:, None].repeat(years, axis=1)
    movers = np.flatnonzero(rng.random(workers) < 0.02)
    firm[movers, years // 2 :] = rng.integers(0, firms, len(movers))[:, None]
    x, noise = rng.normal(size=(2, workers * years))
    return pl.DataFrame({"firm": firm.ravel(), "x": x, "y": x + noise}).with_columns(
        worker=ROW // years, year=ROW % years, city=pl.col("firm") // 3
    )


@pytest.mark.parametrize("absorbed", ["worker + firm + year", "worker + firm + city + year"])
def test_three_factors_in_many_unconnected_sets(absorbed):
    data = mobility(80_000, 8000, 5)
    found = rs.fit(data, f"y ~ x | {absorbed}")
    expected = rs.fit(data, "y ~ x + C(year) | worker + firm")
    shared = ["df_resid", "ss_resid", "fit_status"]
    assert_same(found.summary()[shared], expected.summary()[shared])
    assert_same(
        found.coefficients().drop("vif", "reference"),
        expected.coefficients().head(1).drop("vif", "reference"),
        1e-7,
    )


@pytest.mark.parametrize("third", ["free", "nested", "nested but for one cell", "the difference"])
def test_the_rank_of_three_factors_with_many_cells_to_a_level(third):
    rng = np.random.default_rng(0)
    a, b, c = rng.integers(0, 40, (3, 6000))
    c = {"free": c, "the difference": a - b}.get(third, b // 4)
    c[17] += third == "nested but for one cell"
    x, y = rng.normal(size=(2, len(a)))
    data = pl.DataFrame({"a": a, "b": b, "c": c, "x": x, "y": y})
    absorbed = rs.fit(data, "y ~ x | a + b + c").summary()["df_resid", "ss_resid"]
    assert_same(absorbed, rs.fit(data, "y ~ x + C(a) + C(b) + C(c)").summary()[absorbed.columns])
