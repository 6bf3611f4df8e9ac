"""Scores of given predictions: their sums, intervals and tests, and the life of their states."""

import pickle
from fractions import Fraction

import duckdb
import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from engines import ERRORS, SCORERS, query
from helpers import assert_same, near, random_frame
from scipy import stats

import polars_regstat as rs
from benchmarks.coverage import rates

DATA = random_frame(1, 5000, 6, nulls=0.02).select(
    "g", "y", "w", day=pl.row_index().cast(int) % 9, new=1 + pl.col("x"), old=1 - pl.col("z") / 2
)
MODELS = ["new", "old"]


def by_definition(data, baseline, weighted, cluster):
    """The interval and p of `new`, from each row's own squares."""
    data = data.drop_nulls(["y", "new"])
    y, pred, old, day = (data[name].to_numpy() for name in ("y", "new", "old", "day"))
    w = data["w"].to_numpy() if weighted else np.ones(len(y))
    resid, total = (
        w * (pred - y) ** 2,
        w * (y - (old if baseline else np.average(y, weights=w))) ** 2,
    )
    shares = resid / resid.sum() - total / total.sum()
    shares = np.bincount(day, shares) if cluster else shares
    df, log_ratio = len(shares) - 1, np.log(resid.sum() / total.sum())
    error = np.sqrt((shares**2).sum() * (df + 1) / df)
    ends = 1 - np.exp(log_ratio + np.array([1, -1]) * stats.t.isf(0.05, df) * error)
    return (*ends, 2 * stats.t.sf(abs(log_ratio) / error, df))


@pytest.mark.parametrize("baseline", [None, "old"])
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("cluster", [None, "day"])
def test_the_interval_is_the_delta_method_s(scorer, baseline, weights, cluster):
    options = {"baseline": baseline, "weights": weights, "level": 0.9}
    by = ["g"]
    if cluster:  # an expression sees one group at a time, so it has no clusters
        scorer = SCORERS["scores"] if scorer is SCORERS["listed"] else scorer
        options["cluster"], by = cluster, ["day", "g"]
    table = scorer(DATA, ["new"], by, **options)
    assert table["g"].to_list() == [*range(6), None]
    for g in (0, 5):
        expected = by_definition(DATA.filter(g=g), baseline, weights, cluster)
        assert table["r2_low", "r2_high", "p_value"].row(g) == near(expected, 1e-8, 0)


def test_every_interface_gives_the_same_table(scorer):
    expected = pl.concat(SCORERS["scores"](DATA, [name], ["g"], level=0.9) for name in MODELS)
    expected = expected.sort("g", nulls_last=True, maintain_order=True)
    assert_same(scorer(DATA, MODELS, ["g"], level=0.9), expected)


@pytest.mark.parametrize("threads", [1, 16])
def test_the_aggregate_and_the_expression_take_a_level(threads):
    expected = rs.score(DATA, "y", "new", by="g").summary(level=0.9).drop("model")
    with duckdb.connect(config={"threads": threads}) as con:
        text = (
            "SELECT g, unnest(regstat_score(y, new, level := 0.9)) FROM DATA GROUP BY g ORDER BY g"
        )
        assert_same(con.sql(text).pl(), expected)
    beside = DATA.select("g", rs.col("y").regstat.score("new", level=0.9).over("g"))
    assert_same(beside.unique("g").sort("g", nulls_last=True).unnest("y"), expected)


def test_a_selector_leaves_out_the_other_roles():
    data = DATA.drop("day")
    scores = rs.score(data, "y", cs.numeric(), baseline="old", by="g", weights="w")
    assert set(scores.summary()["model"]) == {"new"}
    listed = data.select(rs.col("y").regstat.score(cs.float(), baseline="old"))
    assert [row["model"] for row in listed.item()] == ["new"]


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("error", [1, 1e-6])
@pytest.mark.parametrize("weights", ["equal", "wild"])
def test_sums_agree_with_exact_arithmetic(scorer, offset, error, weights):
    rng = np.random.default_rng(0)
    y = offset + np.append(1e4, rng.normal(size=599))  # an outlier comes first
    pred = y + error * rng.normal(size=600)
    w = 10 ** rng.uniform(-8, 8, 600) if weights == "wild" else np.ones(600)
    data = pl.DataFrame({"y": y, "p": pred, "w": w, "day": np.arange(600) % 7})
    rows = [tuple(map(Fraction, row)) for row in zip(y, pred, w, strict=True)]
    mean = sum(w * y for y, _, w in rows) / sum(w for *_, w in rows)
    expected = {
        "ss_resid": float(sum(w * (p - y) ** 2 for y, p, w in rows)),
        "ss_total": float(sum(w * (y - mean) ** 2 for y, _, w in rows)),
        "ss_model": float(sum(w * (p - mean) ** 2 for _, p, w in rows)),
    }
    rolled_up = rs.score(data, "y", "p", by="day", weights="w").rollup([]).summary()
    for table in (scorer(data, ["p"], weights="w"), rolled_up):
        assert table[list(expected)].row(0, named=True) == near(expected, 1e-12, 0)


@pytest.mark.parametrize("options", [{}, {"baseline": "old", "weights": "w"}])
def test_states_merge_roll_and_are_stored(options, tmp_path):
    data = DATA.with_columns(pl.col("y", *MODELS) + 1e6 + 50 * pl.col("day"))
    models = ["new"] if options else MODELS

    def scored(rows, by):
        return rs.score(rows, "y", models, by=by, **options)

    whole, daily = scored(data, "g"), scored(data, ["g", "day"])
    for day, part in enumerate(data.partition_by("day")):
        scored(part, "g").save(tmp_path / f"{day}.scores")
    for other in [
        daily.rollup("g"),
        scored(data[:99], "g").merge(scored(data[99:], "g")),
        rs.load(tmp_path / "*.scores"),
        rs.from_state(daily.states().drop("day")),
        pickle.loads(pickle.dumps(whole)),
        scored(duckdb.from_arrow(data.to_arrow()), "g"),
        scored(data.sort("g"), "g"),
    ]:
        assert_same(other.summary(level=0.9), whole.summary(level=0.9), 1e-8)
    window = daily.rolling("day", window_size=3).summary(level=0.9).filter(day=5).drop("day")
    rows = data.filter(pl.col("day").is_between(3, 5))
    assert_same(window, scored(rows, "g").summary(level=0.9), 1e-8)


@pytest.mark.parametrize("groups", [7, 40_000])
@pytest.mark.parametrize("ordered", [False, True])
def test_many_rows_on_all_threads(groups, ordered):
    data = random_frame(0, 200_000, groups)
    data = data.sort("g") if ordered else data
    native = data.group_by("g").agg(rs.col("y").regstat.score("x")).sort("g").unnest("y")
    assert_same(rs.score(data, "y", "x", by="g").summary().drop("model"), native, 1e-6)


def test_frequencies_equal_repeated_rows(scorer):
    repeated = DATA[np.arange(DATA.height).repeat(DATA["w"])]
    counted = scorer(DATA, MODELS, weights="w", weight_kind="frequency", level=0.9)
    assert_same(*(t.drop("n_dropped") for t in (counted, scorer(repeated, MODELS, level=0.9))))


def test_one_bad_model_leaves_the_others(scorer):
    data = DATA.with_columns(old=pl.when(pl.col("g") == 1).then(np.inf).otherwise("old"), exact="y")
    table = scorer(data, [*MODELS, "exact"], ["g"], level=0.9).filter(g=1)
    assert table["fit_status"].to_list() == ["ok", "invalid_value", "perfect_fit"]
    assert table["r2_low"].is_null().to_list() == [False, True, True]


def test_a_model_that_is_the_baseline(scorer):
    row = scorer(DATA.with_columns(new="old"), ["new"], baseline="old", level=0.9)
    assert row["r2_low", "r2_high", "p_value", "fit_status"].row(0) == (0, 0, 1, "ok")


def test_one_cluster_gives_no_interval():
    table = rs.score(DATA.filter(day=1), "y", "new", by="day").summary(level=0.9, cluster="day")
    assert table["p_value", "fit_status"].rows() == [(None, "too_few_clusters")]


@pytest.mark.parametrize("options", [{}, {"days": 100, "clustered": True}])
def test_coverage_and_size(options):
    covered, rejected = rates("normal", 200, 3000, **options)
    assert covered > 0.93
    assert rejected < 0.07


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        (["nwe"], {}, "nwe"),
        (["text"], {}, "text"),
        (["new"], {"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_calls(scorer, predictions, options, message):
    with pytest.raises(ERRORS, match=message):
        scorer(DATA.with_columns(text=pl.lit("a")), predictions, **options)


def test_bad_calls_of_scores():
    scores = rs.score(DATA, "y", "new", by="day")
    calls = {
        "needs a `level`": lambda: scores.summary(cluster="day"),
        "not a key": lambda: scores.summary(level=0.9, cluster="g"),
        "share rows": lambda: scores.rolling("day").summary(level=0.9, cluster="day"),
        "must be Scores": lambda: scores.merge(rs.fit(DATA, "new ~ y", by="day")),
        "baselines differ": lambda: scores.merge(
            rs.score(DATA, "y", "new", baseline="old", by="day")
        ),
        "different columns": lambda: rs.score(DATA, "y", MODELS, baseline="old"),
        "has no option": lambda: query(
            "SELECT regstat_r2_score(y, new, level := 0.9) FROM t", DATA
        ),
    }
    for message, call in calls.items():
        with pytest.raises(ERRORS, match=message):
            call()
