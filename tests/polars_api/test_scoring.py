import math

import numpy as np
import polars as pl
import pytest
from engines import query
from helpers import B, assert_same, b_plus, near, random_frame

import polars_regstat as rs


def test_textbook_line(score):
    row = score([1.50, 1.57, 1.54, 1.70, 1.62], [0.037 * x + 1.216 for x in range(8, 13)])
    assert [row["ss_total"], row["ss_resid"], row["r2"]] == near([0.02392, 0.01023, 0.572324], 1e-6)
    assert row["ss_model"] == near(0.02392 - 0.01023)


@pytest.mark.parametrize("size", [3, 300_000])
def test_a_constant_has_exactly_no_variation(score, size):
    row = score([0.1] * size, [0.2] + [0.1] * (size - 1))
    assert (row["ss_total"], row["r2"], row["ss_resid"]) == (0, None, near(0.01))


@pytest.mark.parametrize("missing", [None, math.nan])
def test_all_sums_use_the_same_rows(score, missing):
    row = score([1, 3, 2, 5, 100], [1.0, 2, 3, 4, missing])
    assert row == near(
        {"n": 4, "n_dropped": 1, "ss_model": 5.25, "ss_resid": 3, "ss_total": 8.75}
        | {"r2": 23 / 35, "rmse": 0.75**0.5, "mae": 0.75, "bias": -0.25, "fit_status": "ok"}
    )


def test_integers_do_not_overflow(score):
    y, pred = (pl.Series(v, dtype=pl.Int32) for v in ([0, 60000, 120000], [0, 60000, 60000]))
    assert [score(y, pred)[name] for name in ("ss_resid", "r2")] == near([3.6e9, 0.5])


def test_a_score_is_not_a_correlation(score):
    assert score([1, 2, 3], [11, 12, 13])["r2"] == near(-149)


@pytest.mark.parametrize(
    ("y", "pred"), [([1, math.inf], [1.0, 2]), ([1.0, 2], [math.inf, 2]), ([1.0], [math.nan])]
)
def test_undefined_scores_are_null(score, y, pred):
    row = score(y, pred)
    assert row.pop("fit_status") == ("invalid_value" if len(y) > 1 else "no_data")
    assert {value for name, value in row.items() if not name.startswith("n")} == {None}


@pytest.mark.parametrize(
    ("y", "pred", "status"),
    [
        ([1.0], [2.0], "too_few_rows"),
        ([1.0, 1], [1.0, 2], "constant_response"),
        ([1.0, 2], [1.0, 2], "perfect_fit"),
        ([1e200, -1e200], [1.0, 2], "invalid_value"),
        ([1.0, 2], [math.inf, math.inf], "invalid_value"),
    ],
)
def test_statuses(score, y, pred, status):
    assert score(y, pred)["fit_status"] == status


def test_pooling_is_not_averaging():
    data = pl.DataFrame({"g": [1, 1, 2, 2], "y": [0, 2, 10, 12], "p": [1, 1, 11, 11]})
    table = query("SELECT g, regstat_r2_score(y, p) FROM t GROUP BY ROLLUP (g) ORDER BY g", data)
    assert table[:, 1].to_list() == near([0, 0, 25 / 26])
    r2 = rs.col("y").regstat.r2_score("p")
    assert data.select(by=r2.over("g").first(), pooled=r2).row(0) == near((0, 25 / 26))


def test_total_alone_drops_only_its_own_missing_values():
    data = pl.DataFrame(b_plus(None, 2.75)).vstack(pl.DataFrame({"x": 1.0, "y": math.nan}))
    assert data.select(rs.col("y").regstat.ss_total()).item() == near(8.75)
    assert query("SELECT regstat_ss_total(y) FROM t", data).item() == near(8.75)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_frequencies_equal_repeated_rows(score, offset):
    data = random_frame(1).with_columns(pl.col("x", "y") + offset)
    repeated = score(*data[np.arange(data.height).repeat(data["w"])].select("y", "x"))
    counted = score(data["y"], data["x"], "frequency", weights=data["w"])
    assert counted == near(repeated, 1e-8)
    assert score(data["y"], data["x"], weights=data["w"]) == near(repeated | {"n": 120}, 1e-8)


@pytest.mark.parametrize(
    ("weight", "kind", "r2"),
    [
        (0, "precision", 23 / 35),
        (None, "precision", 23 / 35),
        (-1, "precision", None),
        (0.5, "frequency", None),
    ],
)
def test_zero_weight_drops_and_an_impossible_one_spoils(score, weight, kind, r2):
    data = b_plus(5, 99)
    assert score(data["y"], data["x"], kind, weights=[1.0, 1, 1, 1, weight])["r2"] == near(r2)


def test_a_baseline_is_compared_on_the_rows_that_have_both(score):
    row = score([1, 3, 2, 5, 9], [1.0, 2, 3, 4, None], baseline=[None, 1.0, 3, 2, 5])
    assert [row[name] for name in ("n", "n_dropped", "ss_resid", "ss_total", "r2")] == near(
        [3, 2, 3, 14, 11 / 14]
    )


def test_a_constant_prediction():
    assert pl.DataFrame(B).select(rs.col("y").regstat.score(2.75)).item()["r2"] == near(0)


@pytest.mark.parametrize(
    "data",
    [
        B,
        b_plus(5, math.nan),
        b_plus(5, math.inf),
        B | {"x": [x + 1.7e9 for x in B["x"]]},
        B | {"x": [0.3, 0.1 + 0.2, 0.3, 0.3]},
        B | {"y": [0.1] * 4},
        B | {"y": [0.3 * x for x in B["x"]]},
        B | {"y": [math.nan] * 4},
        {"x": [1, 2], "y": [1, 3]},
    ],
)
def test_the_plain_sql_line_is_the_fit(data):
    data = pl.DataFrame(data, strict=False)
    line, fit = query("SELECT unnest(regstat_line(y, x)) FROM t", data), rs.fit(data, "y ~ x")
    shared = [name for name in line.columns if name not in ("slope", "intercept")]
    assert_same(line.select(shared), fit.summary().select(shared), 1e-6)
    assert line.select("intercept", "slope").row(0) == near(
        tuple(fit.coefficients()["estimate"]), 1e-6
    )
