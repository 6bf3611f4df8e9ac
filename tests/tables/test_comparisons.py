"""What follows a significant F: one-way tests, adjusted means, Tukey, and adjusted p-values."""

import numpy as np
import polars as pl
import pytest
from helpers import R_ANSWERS, assert_same, cells, near, random_frame
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import polars_regstat as rs
from polars_regstat.distributions import multiplicity, tails
from polars_regstat.distributions.studentized_range import tukey


@pytest.mark.parametrize("levels", [2, 3, 12, 300])
@pytest.mark.parametrize("df", [1, 4, 60, 5000])
def test_studentized_range_matches_scipy(levels, df):
    q, size = np.array([0.3, 2.5, 5, 7]), np.ones(4)
    found = tukey(np.full(4, levels)).tail(q / 2**0.5, np.arange(4), size * df)
    assert found.tolist() == near(stats.studentized_range.sf(q, levels, df).tolist(), 1e-9, 1e-11)


@pytest.mark.parametrize("df", [1.0, 7, 100, 1e7])
def test_the_range_of_two_is_t_far_into_the_tail(df):
    t, dfs = np.array([0, 1e-3, 1, 9, 25]), np.ones(5) * df
    found = tukey(np.full(5, 2)).tail(t, np.arange(5), dfs)
    assert found.tolist() == near((2 * stats.t.sf(t, df)).tolist(), 1e-10, 0)
    assert tukey(np.array([2])).critical(0.9, np.array([0]), dfs[:1])[0] == near(
        stats.t.isf(0.05, df)
    )


def test_t_tails_match_scipy():
    t, df = (
        grid.ravel() for grid in np.meshgrid([0, *np.geomspace(1e-3, 1e4, 400)], np.arange(1.0, 70))
    )
    np.testing.assert_allclose(tails.t_tails(-t, df), 2 * stats.t.sf(t, df), rtol=1e-11)


def test_f_tails_match_scipy():
    dfs = [*range(1, 9), 2.5, 31, 63, 64, 65]
    f, df1, df2 = np.meshgrid([0, *np.geomspace(1e-6, 1e9, 200), np.inf, np.nan], dfs, dfs)
    np.testing.assert_allclose(tails.f_tail(f, df1, df2), stats.f.sf(f, df1, df2), rtol=1e-11)


@given(st.integers(0, 10**6), st.integers(2, 70), st.floats(0.1, 30))
def test_levels_share_a_letter_exactly_when_they_do_not_differ(seed, levels, spread):
    rng = np.random.default_rng(seed)
    level = np.arange(levels).repeat(rng.integers(2, 30, levels))
    y = rng.normal(size=levels)[level] * spread + rng.normal(size=len(level))
    fit = rs.fit(pl.DataFrame({"a": level, "y": y}), "y ~ C(a)")
    means = fit.means("a").with_columns(pl.col("letters").str.extract_all(r"[a-zA-Z]\d*"))
    letters = dict(means.select("level", "letters").rows())
    assert "a" in means.sort("mean")["letters"][-1]
    for level, versus, p in fit.pairwise("a").select("level", "versus", "p_adj").rows():
        assert bool(set(letters[level]) & set(letters[versus])) == (p >= 0.05)


def test_groups_with_nothing_to_compare_keep_a_row():
    data = pl.concat(
        [cells(au=[1, 3], bu=[5, 7]), cells(av=[1, 2]), cells(aw=[np.nan]), cells(ax=[1], bx=[2])]
    )
    fit = rs.fit(data, "y ~ A", by="B")
    statuses = ["ok", "rank_deficient", "no_data", "no_resid_df"]
    assert fit.pairwise("A").select("diff", "fit_status").rows() == near(
        list(zip([4, None, None, 1], statuses, strict=True))
    )
    assert fit.means("A")["letters"].to_list() == ["a", "a", "a", None, None, None]
    tests = fit.oneway().partition_by("B")
    assert tests[0]["statistic"].to_list() == near([8, 8, 0, None])
    assert [table["p_value"].null_count() for table in tests[1:]] == [4, 4, 4]


def test_oneway_matches_scipy_and_counts_frequencies():
    data = random_frame(3)
    repeated = data[np.arange(data.height).repeat(data["w"])]
    samples = [part["y"].to_numpy() for part in repeated.partition_by("a", "b")]
    tests = [
        stats.f_oneway,
        lambda *s: stats.f_oneway(*s, equal_var=False),
        stats.bartlett,
        stats.levene,
    ]
    table = rs.fit(data, "y ~ a * b", weights="w", weight_kind="frequency").oneway()
    assert table.select("statistic", "p_value").rows() == near(
        [tuple(test(*samples)) for test in tests]
    )


@pytest.mark.parametrize("method", ["bh", "holm", "bonferroni"])
def test_adjustments_match_r(method):
    answer = R_ANSWERS["p_adjust"]
    frame = pl.DataFrame({"term": ["a"] * 7 + ["b"], "p_value": [*answer["p"], 0.2]})
    assert multiplicity.with_adjusted(frame, method)["p_adj"].to_list() == near(
        [*answer[method], 0.2]
    )


def test_each_response_keeps_its_own_rows_and_each_term_is_a_family():
    data = random_frame(6, nulls=0.1)
    table = rs.fit(data, "y + x ~ z + a", by="h").anova(p_adjust="bonferroni")
    assert table.columns[:3] == ["h", "response", "term"]
    assert table["response"].to_list() == (["y"] * 3 + ["x"] * 3) * 2
    for name in "yx":
        alone = rs.fit(data, f"{name} ~ z + a", by="h").anova()
        assert_same(table.filter(response=name).drop("response", "p_adj"), alone)
    assert table["p_adj"].to_list() == near((table["p_value"] * 4).clip(upper_bound=1).to_list())


def test_marginal_factors_use_the_model_s_rows():
    data = random_frame(6, nulls=0.1)
    fit = rs.fit(data, "y ~ x * a")
    row = fit.marginal().row(1, named=True)
    alone = rs.fit(data.drop_nulls(["x"]), "y ~ a").summary().row(0, named=True)
    assert [row[n] for n in ("df", "r2", "p_value")] == near([2, alone["r2"], alone["p_value"]])
    assert (row["slope"], row["ss_joint"]) == (None, near(fit.anova()["ss"][1]))
