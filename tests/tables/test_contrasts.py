"""Nested and combined factors, comparisons with a control, and planned contrasts."""

import numpy as np
import polars as pl
import pytest
from engines import ERRORS
from helpers import DESIGNS, REFERENCE, assert_same, near, require_reference
from scipy import integrate, stats

import polars_regstat as rs
from polars_regstat.cli import main
from polars_regstat.distributions.dunnett import dunnett

ONEWAY = DESIGNS["oneway"]
NESTED = pl.DataFrame(
    {"a": list("ppppqqqq"), "b": list("11221122"), "y": [1, 3, 5, 7, 8, 10, 12, 14]}
)


@pytest.mark.parametrize("distinct", [True, False])
def test_a_nested_factor(interface, distinct):
    data = NESTED.with_columns(b=pl.col("a") + pl.col("b")) if distinct else NESTED
    means = interface.means(data, "y ~ a/b", factor="a")
    assert means["mean", "fit_status"].rows() == near([(4, "ok"), (11, "ok")])
    pairs = interface.pairwise(data, "y ~ a/b", factor="b", within="a")
    assert pairs["p_adj"].to_list() == near([0.047421] * 2, 1e-5)
    inner = interface.means(data, "y ~ a/b", factor="b")
    assert inner["mean"].to_list() == near([2, 6, 9, 13])
    assert inner["level"][1] == ("p2" if distinct else "p:2")


def test_each_group_has_its_own_nesting(formula_engine):
    parts = [NESTED[:6], NESTED.with_columns(b=pl.col("a") + pl.col("b"))]
    parts.append(parts[1].rename({"a": "b", "b": "a"})["a", "b", "y"])
    data = pl.concat(part.with_columns(g=at) for at, part in enumerate(parts))
    found = formula_engine.means(data, "y ~ a + b", "g", factor="a")
    assert found["mean"].to_list() == near([4, 11, 4, 11, 2, 6, 9, 13])


def test_plant_growth(interface):
    require_reference()
    data = pl.read_csv(REFERENCE / "r" / "plantgrowth.csv")
    table = interface.pairwise(data, "weight ~ group", factor="group", control="ctrl")
    assert table["p_adj"].round(3).to_list() == [0.323, 0.153]


@pytest.mark.parametrize("loadings", [[0.7], [0.3, 0.95], [0.5**0.5] * 40, [0.1, 0.6, 0.8, 0.995]])
@pytest.mark.parametrize("df", [2.0, 30.5])
def test_dunnett_s_distribution_matches_plain_integration(loadings, df):
    loadings, t = np.array(loadings), np.array([0.4, 2.5, 6.0])
    z, spread = np.arange(-9, 9, 0.02)[:, None], np.sqrt(1 - loadings**2)

    def tail(s):
        w = (t * s)[:, None, None]
        own = stats.norm.sf((w - loadings * z) / spread) + stats.norm.sf(
            (w + loadings * z) / spread
        )
        some = -np.expm1(np.log1p(-own.clip(max=1 - 1e-16)).sum(axis=2))
        return some @ stats.norm.pdf(z[:, 0]) * 0.02 * stats.chi.pdf(s, df, scale=df**-0.5)

    largest = dunnett(loadings, np.array([0, len(loadings)]), both=True)
    same = (np.zeros(3, int), np.full(3, df))
    expected = integrate.quad_vec(tail, 0, 6, epsrel=1e-10)[0]
    assert largest.tail(t, *same).tolist() == near(expected.tolist(), 1e-5, 0)
    assert largest.tail(largest.critical(0.9, *same), *same).tolist() == near([0.1] * 3)


def test_a_group_without_the_level_says_so(interface):
    data = pl.concat([ONEWAY.with_columns(g=1), ONEWAY.remove(dose=0).with_columns(g=2)])
    pairs = interface.pairwise(data, "y ~ C(dose)", "g", factor="dose", control=0)
    assert_same(
        pairs.filter(g=1).drop("g"), rs.fit(ONEWAY, "y ~ C(dose)").pairwise("dose", control=0.0)
    )
    assert (
        pairs.filter(g=2)["versus", "diff", "p_adj", "fit_status"].rows()
        == [(None, None, None, "no_reference")] * 4
    )
    wanted = {"start": {"1": 1, "0": -1}, "end": {"10": 1, "5": -1, "0": 0}}
    found = interface.contrast(data, "y ~ C(dose)", "g", factor="dose", contrasts=wanted)
    assert found["estimate"].is_null().to_list() == [False, False, True, False]
    assert found["estimate"][1] == near(found["estimate"][3])


def test_a_trend_follows_the_levels_values_or_else_their_order():
    def trends(levels):
        data = ONEWAY.with_columns(a=levels).remove(dose=2)
        return rs.fit(data, "y ~ C(a)").contrast("a", "poly")

    assert_same(trends(pl.col("dose").cast(str)), trends(pl.col("dose")))
    assert_same(trends(pl.col("dose").cast(pl.Date)), trends(pl.col("dose")))
    assert_same(
        trends(pl.col("a").cast(pl.Enum(ONEWAY["a"].unique().sort()))),
        trends(pl.col("a").rank("dense")),
    )


def rising(levels):
    """Means of 2, 6 and 10 at three levels."""
    return pl.DataFrame({"a": [level for level in levels for _ in "12"], "y": [1, 3, 5, 7, 9, 11]})


@pytest.mark.parametrize("levels", [["Month 6", "Month 12", "Month 18"], ["low", "medium", "high"]])
def test_a_trend_along_text_is_refused(interface, levels):
    with pytest.raises(ERRORS, match="numbers, times or an Enum, but 'a' is text"):
        interface.contrast(rising(levels), "y ~ a", factor="a", contrasts="poly")
    ordered = rising(levels).cast({"a": pl.Enum(levels)})
    found = interface.contrast(ordered, "y ~ a", factor="a", contrasts="poly")
    assert found["estimate"][0] == near(5.656854, 1e-6)


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (["28/01/2024", "04/02/2024", "11/02/2024"], 5.656854),
        (["2024-01-01", "2024-01-11", "2024-02-10"], 5.434930),
    ],
)
@pytest.mark.parametrize("factor", ["a", "C(a)"])
def test_the_command_reads_the_dates_of_a_trend(days, expected, factor, tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.parquet"
    rising(days).write_csv(source)
    options = ["--show", "contrast", "--factor", factor, "--contrasts", "poly", "-o", str(output)]
    assert main([str(source), "y ~ C(a)", *options]) == 0
    assert pl.read_parquet(output)["estimate"][0] == near(expected, 1e-6)


def test_contrasts_take_robust_errors_and_absorbed_effects():
    data, rise = DESIGNS["split"], {"rise": {"v2": 1, "v1": -1}}
    columns = ["estimate", "std_error", "p_value"]
    wanted = rs.fit(data, "y ~ v + b").coefficients(se="hc3")[1][columns]
    assert_same(rs.fit(data, "y ~ v | b").contrast("v", rise, se="hc3")[columns], wanted)
    with pytest.raises(rs.RegstatError, match="must add to 0"):
        rs.fit(data, "y ~ v | b").contrast("v", {"one": {"v1": 1}})


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("pairwise", {"factor": "v", "adjust": "dunnett"}, "name it as `control`"),
        ("pairwise", {"factor": "v", "adjust": "scheffe"}, "`adjust` must be"),
        ("contrast", {"factor": "v", "contrasts": "linear"}, "'poly' for trends, or weights"),
        (
            "contrast",
            {"factor": "v", "contrasts": {"none": {"v1": 0}}},
            "'poly' for trends, or weights",
        ),
        ("contrast", {"factor": ["v", "n"], "contrasts": "poly"}, "along one factor"),
        ("means", {"factor": ["v", "n"], "within": "n"}, "another factor"),
    ],
)
def test_bad_calls(interface, table, options, message):
    with pytest.raises(ERRORS, match=message):
        getattr(interface, table)(DESIGNS["split"], "y ~ v * n", **options)


def test_a_level_that_no_group_has_is_refused():
    with pytest.raises(rs.RegstatError, match="'A1', which no group has; did you mean 'a1'"):
        rs.fit(ONEWAY, "y ~ a").pairwise("a", control="A1")
