"""Every window equals a fit to its own rows."""

from calendar import monthrange
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from engines import ENGINES, ERRORS, literal, query
from helpers import assert_same, near, random_frame
from hypothesis import given
from hypothesis import strategies as st

import polars_regstat as rs
from polars_regstat.catalogue import ROLLING, TABLES, Needs, Per

SUMS = ["n", "ss_model", "ss_resid", "r2", "adj_r2", "sigma"]


@pytest.fixture(params=["eager", "lazy", "table_macro"])
def roll(request):
    def call(data, formula, by=(), **options):
        if request.param == "table_macro":
            return ENGINES["table_macro"].rolling(data, formula, by, **options)
        expr = rs.col("y").regstat.rolling(formula=formula.split("~")[1], **options).alias("out")
        frame = data.lazy() if request.param == "lazy" else data
        return frame.with_columns(expr.over(by) if by else expr).unnest("out").lazy().collect()

    return call


MONTHS = {"1mo": 1, "3mo": 3, "1y": 12}


def months_before(time, months):
    """The same day, or the nearest one; from a month's last day, a last day."""
    year, month = divmod(12 * time.year + time.month - 1 - months, 12)
    last = monthrange(year, month + 1)[1]
    at_end = time.day == monthrange(time.year, time.month)[1]
    return time.replace(year, month + 1, last if at_end else min(time.day, last))


def by_refitting(data, formula, by, window_size, order_by, min_samples, **model):
    """`rs.fit` on each window's rows. Except for months, Polars says which those are."""
    data = data.with_row_index("row").with_columns(one=0)
    by, order = by or "one", order_by or "row"
    data = data.sort(by, order, "row").with_columns(rank=pl.int_range(pl.len()).over(by))
    if isinstance(window_size, int):
        windows = data.rolling("rank", period=f"{window_size}i", group_by=by)
    elif window_size is None:
        data = data.with_columns(tie=pl.col(order).rank("dense").cast(int))
        windows = data.rolling("tie", period="1000000i", group_by=by)
    elif window_size in MONTHS:
        starts = [months_before(time, MONTHS[window_size]) for time in data[order]]
        ends = data.select(by, end=order, window="row").with_columns(start=pl.Series(starts))
        inside = pl.col(order).is_between(pl.col("start"), pl.col("end"), closed="right")
        members = ends.join(data, on=by).filter(inside).select("window", "row")
    else:
        windows = data.rolling(order, period=window_size, group_by=by)
    if window_size not in MONTHS:
        members = windows.agg(member="row").select(window=data["row"], row="member").explode("row")
    fit = rs.fit(members.join(data, on="row"), formula, by="window", **model)
    needed = pl.col(*{"x", "y", "z"} & set(formula), *([model["weights"]] if model else []))
    complete = pl.all_horizontal(needed.is_not_null() & needed.is_not_nan())
    complete &= pl.col(model["weights"]) != 0 if model else True
    counts = members.join(data, on="row").group_by("window").agg(rows=complete.sum())
    enough = counts.sort("window")["rows"] >= min_samples
    data = data.with_columns(before=pl.col("row").shift().over(by))
    data = data.with_columns(pl.col("before").first().over(by, order)).sort("row")
    earlier = pl.when(pl.lit(enough).gather("before")).then("before")
    table = fit.summary().select(*SUMS, "fit_status")
    table = table.with_columns(
        fitted=fit.predict(data.with_columns(window="row"))["fitted"].set(
            data.select(
                pl.col("y", *([model["weights"]] if model else [])).is_null()
            ).max_horizontal(),
            None,
        ),
        **{
            name: fit.coefficients()
            .pivot("term", index="window", values=name)
            .drop("window")
            .to_struct()
            for name in ("estimate", "std_error")
        },
    )
    table = flat(table)
    kept = pl.exclude("n", "fit_status")
    return table.with_columns(
        pl.when(enough).then(kept),
        fit_status=pl.when(enough).then("fit_status").otherwise(pl.lit("too_few_rows")),
        forecast=fit.predict(data.with_columns(window=earlier))["fitted"],
    )


def flat(table):
    return table.unnest("estimate", "std_error", separator=" ")


def check(roll, data, formula, window_size, by=(), order_by=None, least=4, rel=1e-9, **model):
    found = roll(
        data, formula, by, window_size=window_size, order_by=order_by, min_samples=least, **model
    )
    assert found.columns == [*data.columns, *ROLLING.schema]
    assert_same(found[data.columns], data)
    expected = by_refitting(data, formula, by, window_size, order_by, least, **model)
    assert_same(flat(found)[expected.columns], expected, rel)
    return found


def series(seed=0, rows=150, groups=2, nulls=0.0):
    days = np.random.default_rng(seed).integers(0, rows // 2 + 1, rows)
    data = random_frame(seed, rows, groups, nulls).select("g", "x", "z", "w", "y")
    return data.with_columns(
        pl.col("g").fill_null(9), t=pl.Series(days + 19_000, dtype=pl.Int32).cast(pl.Date)
    )


@given(
    st.integers(0, 10**6),
    st.sampled_from([6, 25, 300, "9d", "1mo", "1y", None]),
    st.sampled_from(["y ~ x", "y ~ x * z", "y ~ x + z - 1", "y ~ 1", "y ~ log(x + 2)"]),
    st.sampled_from([None, "precision", "frequency"]),
    st.sampled_from([(), "g"]),
    st.booleans(),
)
def test_random_windows_equal_fits(roll, seed, window_size, formula, kind, by, ordered):
    data = series(seed, 1 + seed % 500, nulls=0.1 * (seed % 2)).with_columns(pl.col("w") - 1)
    order_by = "t" if ordered or isinstance(window_size, str) else None
    model = {"weights": "w", "weight_kind": kind} if kind else {}
    check(roll, data, formula, window_size, by, order_by, 1 + seed % 6, **model)


def changed(name, low, high, value):
    inside = pl.row_index().is_between(low, high)
    return series(rows=700).with_columns(pl.when(inside).then(value).otherwise(name).alias(name))


@pytest.mark.parametrize("window_size", [10, 400])
@pytest.mark.parametrize(
    ("change", "status"),
    [
        (("x", 50, 500, 0.1), "rank_deficient"),
        (("y", 50, 500, 0.1), "constant_response"),
        (("y", 50, 500, 2 * pl.col("x")), "perfect_fit"),
        (("x", 50, 500, None), "too_few_rows"),
        (("x", 50, 50, float("inf")), "invalid_value"),
        (("y", 50, 50, 1e200), "invalid_value"),
    ],
)
def test_a_bad_stretch_passes(roll, change, status, window_size):
    found = check(roll, changed(*change), "y ~ x + z", window_size)
    assert status in found["fit_status"][20:]
    assert found["fit_status"][-1] == "ok"


@pytest.mark.parametrize("name", ["x", "y"])
@pytest.mark.parametrize("window_size", [10, 400])
def test_a_huge_value_leaves_no_trace(roll, name, window_size):
    spiked, calm = (
        flat(roll(data, "y ~ x + z", window_size=window_size))[52 + window_size :]
        for data in (changed(name, 50, 50, 1e12), series(rows=700))
    )
    assert_same(spiked, calm, 1e-12, 1e-13)


def test_an_offset_costs_no_digits(roll):
    check(roll, series(rows=600).with_columns(pl.col("x", "y") + 1e9), "y ~ x + z", 300, least=9)


def test_degenerate_windows_are_solved_in_batches(roll, monkeypatch):
    monkeypatch.setattr("polars_regstat.tables.rolling._DOUBTFUL_BYTES", 20_000)
    check(roll, changed("x", 50, 500, 0.1).with_columns(z=1.0), "y ~ x + z", "9d", "g", "t")


def test_times_too_close_together_are_flagged(roll):
    close = pl.datetime(2024, 1, 1) + pl.duration(microseconds=pl.row_index())
    found = roll(series().with_columns(x=close), "y ~ x", window_size=5)
    assert set(found["fit_status"][4:]) == {"ill_conditioned"}


def test_ten_million_rows_do_not_drift():
    rng = np.random.default_rng(0)
    x = rng.normal(size=10_000_000).cumsum()
    data = pl.DataFrame({"x": x, "y": x + rng.normal(size=len(x))})
    for window_size in (50, None):
        rolled = rs.col("y").regstat.rolling("x", window_size=window_size)
        last = data.select(rolled.last()).item()
        fit = rs.fit(data.tail(window_size or len(x)), "y ~ x")
        assert [last[name] for name in SUMS] == near(list(fit.summary()[SUMS].row(0)))
        assert last["estimate"]["x"] == near(fit.coefficients()["estimate"][1])


def test_min_samples_defaults(roll):
    data = series(rows=12).with_columns(t=pl.row_index().cast(int))
    for window_size, first in [(6, 5), (None, 3), ("6i", 3)]:
        found = roll(data, "y ~ x + z", window_size=window_size, order_by="t")
        assert found["fit_status"].to_list() == ["too_few_rows"] * first + ["ok"] * (12 - first)
        assert found["forecast"].null_count() == first + 1


def test_zones_timedeltas_and_several_orders():
    hours = pl.datetime_range(datetime(2024, 3, 28), datetime(2024, 4, 3), "1h", time_zone="CET")
    data = series(rows=144).with_columns(t=hours)
    for window_size in ("1d", timedelta(days=1), "2d3h"):
        rolled = rs.col("y").regstat.rolling("x", window_size=window_size, order_by="t")
        counted = pl.col("w").clip(1, 1).rolling_sum_by("t", window_size)
        assert data.select((rolled.struct.field("n") == counted).all()).item()
    rolled = rs.col("y").regstat.rolling("x", window_size=9, order_by=["g", "z"])
    in_order = data.sort("g", "z").select(rs.col("y").regstat.rolling("x", window_size=9))
    found = data.with_columns(out=rolled).sort("g", "z")["out"].struct.field("r2")
    assert found.to_list() == near(in_order["y"].struct.field("r2").to_list())


def test_no_rows(roll):
    found = roll(series().clear(), "y ~ x", "g", window_size=5)
    assert (found.height, found.columns[-1]) == (0, "fit_status")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"window_size": bad}, "`window_size` must be") for bad in (0, -3, 2.5, True, "0d", "3")),
        ({"window_size": "90 days", "order_by": "t"}, "such as '90d'"),
        ({"window_size": "9d"}, "needs one column as `order_by`"),
        ({"window_size": "9d", "order_by": "x"}, "needs dates or datetimes"),
        ({"window_size": "9i", "order_by": "t"}, "needs integers"),
        ({"window_size": "999999999y", "order_by": "t"}, "past the calendar"),
        ({"window_size": 5, "order_by": "text"}, "needs numbers, times or an Enum"),
        ({"window_size": 5, "order_by": "holed"}, "has missing values"),
        ({"window_size": 5, "min_samples": 6}, "holds only 5 rows"),
        ({"min_samples": 0}, "`min_samples` must be"),
    ],
    ids=str,
)
def test_bad_calls(roll, options, message):
    data = series().with_columns(text=pl.lit("a"), holed=pl.col("t").shift())
    with pytest.raises(ERRORS, match=message):
        roll(data, "y ~ x", **options)


def test_a_factor_points_to_the_windows_of_a_fit(roll):
    with pytest.raises(ERRORS, match=r"Fit\.rolling"):
        roll(random_frame(0), "y ~ a", window_size=5)


def test_the_macro_keeps_many_vectors_in_step():
    data = series(rows=300_000, groups=40)
    call = f"regstat_rolling_by('t', 'y ~ x', keys := {literal(['g'])}, window_size := 30)"
    rolled = rs.col("y").regstat.rolling("x", window_size=30).over("g").struct.field("forecast")
    expected = data.select("y", rolled)
    assert_same(query(f"SELECT y, forecast FROM {call}", data), expected)


MONTHLY = random_frame(3, 900, 3, nulls=0.05).with_columns(
    month=pl.date(2024, (pl.row_index() * 7 % 12) + 1, 1),
    a=pl.when(pl.row_index() % 12 > 2).then("a").otherwise(pl.lit("early")),
)


@pytest.mark.parametrize("window_size", [1, 3, "4mo", None])
@pytest.mark.parametrize("formula", ["y + z ~ a * b + x", "y ~ x"])
def test_windows_of_states_equal_fits(formula, window_size):
    data = MONTHLY.remove(g=1, month=date(2024, 5, 1))
    periods = data.select("g", "month").unique().sort("g", "month")
    periods = periods.with_columns(rank=pl.int_range(pl.len()).over("g"))
    index, period = ("month", "4mo") if window_size == "4mo" else ("rank", f"{window_size or 99}i")
    members = periods.rolling(index, period=period, group_by="g").agg(own="month")
    members = members.select("g", "own", month=periods["month"]).explode("own")
    rows = members.join(data.rename({"month": "own"}), on=["g", "own"], nulls_equal=True)
    expected = rs.fit(rows, formula, by=["month", "g"], weights="w")
    found = rs.fit(data, formula, by=["month", "g"], weights="w").rolling(
        "month", window_size=window_size
    )
    for entry in TABLES.values():
        from_states = entry.needs != Needs.ROWS and entry.per != Per.NEW_ROW
        if from_states and "a" in formula and not entry.needs_strata:
            values = {"factor": "a", "reduced": "x", "hypothesis": "x = 1", "across": "g"}
            given = {name: value for name, value in values.items() if name in entry.options}
            given |= (
                {"contrasts": {"rise": {"a1": -1, "a2": 1}}} if entry.name == "contrast" else {}
            )
            assert_same(*(getattr(fit, entry.name)(**given) for fit in (found, expected)), 1e-8)
    assert_same(found.summary(), expected.summary())
    assert_same(found.predict(data), expected.predict(data))


def test_windows_are_never_counted_twice(tmp_path):
    fit = rs.fit(MONTHLY, "y ~ x", by=["g", "month"])
    fit.rolling("month", window_size=3).save(tmp_path / "rolled.fit")
    rolled = rs.load(tmp_path / "rolled.fit")
    assert rolled.rollup("month").summary()["n"][2] > fit.rollup("month").summary()["n"][2]
    for call in (
        lambda: rolled.rollup("g"),
        lambda: rolled.rolling("month"),
        lambda: rolled.merge(fit),
        lambda: rolled.diagnostics(data=MONTHLY),
    ):
        with pytest.raises(rs.RegstatError, match="windows"):
            call()
    with pytest.raises(rs.RegstatError, match="did you mean 'month'"):
        fit.rolling("mnth")
    with pytest.raises(rs.RegstatError, match="has missing values"):
        fit.rolling("g")


W = pl.DataFrame({"x": [1, 2, 4, 3, 6, 5, 9], "y": [1, 3, 2, 5, 4, 8, 7]})
MONTH_ENDS = pl.date_range(date(2023, 1, 1), date(2023, 7, 1), "1mo", eager=True).dt.month_end()
HOURS = [(2, 27, 12), (2, 28, 6), (2, 28, 12), (2, 28, 20), (3, 29, 22), (3, 30, 1), (3, 31, 9)]


@pytest.mark.parametrize(
    ("times", "window_size", "row", "n", "slope"),
    [
        (MONTH_ENDS, "3mo", 3, 3, -0.5),
        (MONTH_ENDS, "1q", 3, 3, -0.5),
        (pl.Series([datetime(2023, *own) for own in HOURS]), "1mo", 5, 5, 0.5),
    ],
)
def test_months_of_different_lengths(roll, times, window_size, row, n, slope):
    data = W.with_columns(t=times)
    found = roll(data, "y ~ x", window_size=window_size, order_by="t").row(row, named=True)
    assert (found["n"], found["estimate"]["x"]) == near((n, slope))
    fit = rs.fit(data.rename({"t": "end"}), "y ~ x", by="end").rolling(
        "end", window_size=window_size
    )
    assert fit.summary()["n"][row] == n
    assert fit.coefficients().filter(term="x")["estimate"][row] == near(slope)


@pytest.mark.parametrize("constant", [False, True])
def test_windows_whose_starts_fall(roll, constant):
    hours = np.random.default_rng(0).integers(0, 24 * 70, 2400)
    data = series(rows=2400, groups=1).with_columns(
        t=datetime(2023, 1, 25) + pl.duration(hours=pl.Series(hours)), a=pl.col("z") > 2
    )
    # With a constant column, no window is left to the quick solver.
    check(roll, data.with_columns(z=1.0) if constant else data, "y ~ x + z", "1mo", order_by="t")


def test_windows_of_states_whose_starts_fall():
    hours = np.random.default_rng(0).integers(0, 24 * 70, 500)
    data = series(rows=500).with_columns(
        t=datetime(2023, 1, 25) + pl.duration(hours=pl.Series(hours)), a=pl.col("z") > 2
    )
    ends = data.select(end=pl.col("t").unique())
    ends = ends.with_columns(start=pl.Series([months_before(end, 1) for end in ends["end"]]))
    rows = ends.join_where(data, pl.col("t") > pl.col("start"), pl.col("t") <= pl.col("end"))
    expected = rs.fit(rows.with_columns(t="end"), "y ~ x + a", by="t")
    found = rs.fit(data, "y ~ x + a", by="t").rolling("t", window_size="1mo")
    assert_same(found.summary(), expected.summary(), 1e-7, 1e-9)


def test_a_huge_value_in_an_interaction_gives_the_digits_of_a_fit(roll):
    data = series(rows=70, groups=1)
    data[34, "x"] = 1e13
    found = roll(data, "y ~ x * z", window_size=20)
    for end in range(35, 55):
        expected = rs.fit(data[end - 20 : end], "y ~ x * z").coefficients()["estimate"]
        assert list(found["estimate"][end - 1].values()) == near(expected.to_list())


def test_windows_of_states_refuse_an_order_of_text():
    fit = rs.fit(W.with_columns(month=MONTH_ENDS.dt.strftime("%b")), "y ~ x", by="month")
    with pytest.raises(rs.ColumnError, match="needs numbers, times or an Enum"):
        fit.rolling("month", window_size=3)
