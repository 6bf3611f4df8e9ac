"""What depends on the order of the rows is given only where that order is known."""

import polars as pl
import pytest
from engines import ERRORS
from helpers import assert_same, near, random_frame

import polars_regstat as rs
from polars_regstat.states import ordering

PANEL = pl.DataFrame(
    {
        "id": list("aaaaaabbbbbb"),
        "t": [1, 2, 3, 4, 5, 6] * 2,
        "x": [1, 2, 4, 5, 7, 8, 2, 3, 3, 6, 8, 9],
        "y": [4, 6, 8, 6, 6, 7, 1, 1, 3, 8, 12, 14],
    }
)
HAC = {"se": "hac", "lags": 2, "order_by": "t"}


def test_tied_times_give_nulls_and_a_status(interface):
    data = pl.concat(
        [PANEL.with_columns(g=1), PANEL.with_columns(g=2, t=pl.row_index().cast(int))],
        how="vertical_relaxed",
    )
    errors = interface.coefficients(data, "y ~ x | id", "g", **HAC)
    checks = interface.diagnostics(data, "y ~ x", "g", order_by="t")
    for table, names in ((errors, ["std_error"]), (checks, ["durbin_watson", "durbin_watson_p"])):
        assert table["fit_status"].to_list() == ["unordered", "ok"]
        for name in names:
            assert table[name].is_null().to_list() == [True, False]
    assert errors["estimate"].null_count() == checks["shapiro_p"].null_count() == 0


@pytest.mark.parametrize("data", [PANEL, PANEL.reverse(), PANEL.sort("t")])
def test_lags_stay_within_each_cluster(interface, data):
    table = interface.coefficients(data, "y ~ x | id", cluster="id", **HAC)
    assert table["std_error", "fit_status"].row(0) == near((0.440192, "ok"), 2e-6)


def test_without_an_order_each_cluster_keeps_its_rows_own(interface):
    table = interface.coefficients(PANEL.sort("t"), "y ~ x | id", se="hac", lags=2, cluster="id")
    assert table["std_error"].item() == near(0.440192, 2e-6)


def test_only_fitted_rows_can_tie_and_one_without_a_time_has_no_place(interface):
    own = PANEL.head(6)
    unused = pl.concat([own, own.with_columns(y=None)], how="vertical_relaxed")
    expected = interface.diagnostics(own, "y ~ x", order_by="t")
    assert_same(interface.diagnostics(unused, "y ~ x", order_by="t"), expected)
    timeless = own.with_columns(pl.col("t").replace(2, None))
    assert interface.diagnostics(timeless, "y ~ x", order_by="t")["fit_status"][0] == "unordered"


def test_ties_and_series_are_seen_across_pieces(monkeypatch):
    data = random_frame(0, 90).with_columns(t=pl.row_index())
    tied = data.with_columns(pl.col("t").replace(7, 6), g=0)
    calls = [
        lambda: rs.fit(data, "y ~ x", by="g").coefficients(cluster="a", **HAC),
        lambda: rs.fit(tied, "y ~ x").coefficients(**HAC),
    ]
    expected = [call() for call in calls]
    monkeypatch.setattr(ordering, "_PIECE", 7)
    for call, table in zip(calls, expected, strict=True):
        assert_same(call(), table)
    assert [table["fit_status"][0] for table in expected] == ["ok", "unordered"]


@pytest.mark.parametrize(("table", "options"), [("vcov", {"se": "hac"}), ("diagnostics", {})])
@pytest.mark.parametrize("form", ["%b", "%m/%d/%Y"])
def test_an_order_of_text_is_refused(interface, table, options, form):
    data = PANEL.with_columns(t=pl.date(2023, pl.row_index() + 1, 15).dt.strftime(form))
    with pytest.raises(ERRORS, match="needs numbers, times or an Enum, but 't' is String"):
        getattr(interface, table)(data, "y ~ x", order_by="t", **options)
