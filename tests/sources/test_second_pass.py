"""Rows read again: in batches, in order, lazily, and only if they are the fit's own."""

import duckdb
import numpy as np
import polars as pl
import pytest
from helpers import assert_same, random_frame

import polars_regstat as rs
from polars_regstat import answers
from polars_regstat.sources import second_pass
from polars_regstat.states import ordering

DATA = random_frame(21, 600, nulls=0.04).with_columns(c=pl.row_index() % 23)


@pytest.fixture
def in_small_batches(monkeypatch):
    def shrink():
        for module in (second_pass, answers):
            monkeypatch.setattr(module, "BATCH_ROWS", 50)
        monkeypatch.setattr(second_pass, "_ROWS_PER_CELL", 0)
        monkeypatch.setattr(ordering, "_HELD", 1)
        monkeypatch.setattr(ordering, "_PIECE", 70)

    return shrink


@pytest.mark.parametrize("weights", [None, "precision", "frequency"])
@pytest.mark.parametrize(
    "table",
    [
        lambda fit: fit.coefficients(se="hc3"),
        lambda fit: fit.anova(cluster=["c", "h"]),
        lambda fit: fit.diagnostics(),
        lambda fit: fit.diagnostics(order_by=["w", "z"]),
        lambda fit: fit.augment(),
        lambda fit: fit.predict(DATA, interval="prediction"),
    ],
)
def test_batches_change_nothing(in_small_batches, table, weights):
    options = {"weights": "w", "weight_kind": weights} if weights else {}
    fit = rs.fit(DATA, "y ~ a + x", by="g", **options)
    whole = table(fit)
    in_small_batches()
    assert_same(table(fit), whole)


def test_many_responses_share_one_read():
    reads = []
    data = DATA.with_columns(**{f"y{at}": pl.col("y") ** at for at in range(1, 7)})
    counted = pl.col("x").map_batches(lambda x: reads.append(len(x)) or x, pl.Float64)
    formula = " + ".join(f"y{at}" for at in range(1, 7)) + " ~ x"
    table = rs.fit(data.lazy().with_columns(counted), formula).coefficients(se="hc1")
    assert sum(reads) == 2 * data.height
    alone = rs.fit(data, "y5 ~ x").coefficients(se="hc1")
    assert_same(table.filter(response="y5").drop("response"), alone)


@pytest.mark.parametrize("source", ["scan", "relation"])
@pytest.mark.parametrize("table", ["augment", "predict"])
def test_lazy_rows_stream_into_a_file(in_small_batches, tmp_path, source, table):
    DATA.write_parquet(path := tmp_path / "data.parquet")
    data = pl.scan_parquet(path) if source == "scan" else duckdb.connect().read_parquet(str(path))
    call = getattr(rs.fit(data, "y + z ~ a + x", by="g"), table)
    new = [data] if table == "predict" else []
    eager = call(*new)
    in_small_batches()
    call(*new, lazy=True).sink_parquet(tmp_path / "out.parquet")
    assert_same(pl.read_parquet(tmp_path / "out.parquet"), eager)
    for later in (
        lambda d: d.filter(pl.col("fitted") > 1).select("x"),
        lambda d: d.head(130),
        lambda d: d.select(pl.len()),
        lambda d: d.filter(pl.col("x") > 0).head(130),
    ):
        assert_same(later(call(*new, lazy=True)).collect(), later(eager))


def swapped(column, first, second):
    order = np.arange(len(column))
    order[[first, second]] = second, first
    return column.gather(order)


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d.with_columns(pl.col("y").shuffle(0)),
        lambda d: d.with_columns(swapped(d["y"], 7, 199_000)),
        lambda d: d.with_columns(swapped(d["w"], 0, int((d["w"] != d["w"][0]).arg_max()))),
        lambda d: d.with_columns(x="z", z="x"),
        lambda d: d.with_columns(pl.col("a").replace({"a1": "a2", "a2": "a1"})),
        lambda d: d.with_columns(pl.col("a").replace({"a1": "new"})),
    ],
)
def test_shuffled_or_swapped_values_are_noticed(change):
    data = random_frame(3, 200_000).with_columns(z=pl.col("x").reverse())
    fit = rs.fit(data, "y ~ x + z + a", weights="w")
    with pytest.raises(rs.SourceError, match="source has changed"):
        fit.coefficients(se="hc3", data=change(data))
    with pytest.raises(rs.SourceError, match="source has changed"):
        fit.augment(data=change(data), lazy=True).collect()


def test_the_same_rows_in_another_order_or_type_are_accepted():
    data = DATA.with_columns(pl.col("x") + 1e6)
    fit = rs.fit(data, "y ~ a * x", by="g")
    for same in (
        data.sample(fraction=1, shuffle=True, seed=1),
        data.cast({"g": pl.Int8, "a": pl.Categorical, "y": pl.Float32}),
        data.with_columns(pl.col("x", "y").round_sig_figs(15)),
    ):
        assert_same(fit.coefficients(se="hc1", data=same), fit.coefficients(se="hc1"), 1e-5)


def test_a_pass_that_stops_early_frees_the_connection(in_small_batches):
    con = duckdb.connect()
    con.from_arrow(DATA.with_columns(pl.col("g") + 1).to_arrow()).create("t")
    in_small_batches()
    with pytest.raises(rs.SourceError, match="groups are not") as held:
        rs.fit(DATA, "y ~ x", by="g").augment(data=con.table("t"))
    assert (held.traceback is not None, con.sql("SELECT 1").fetchall()) == (True, [(1,)])


def test_a_lazy_result_keeps_its_rows_when_no_column_is_wanted():
    fit = rs.fit(DATA, "y ~ x", by="g")
    for rows in (fit.augment(lazy=True), fit.predict(DATA, lazy=True)):
        assert rows.with_row_index().select(pl.len()).collect().item() == DATA.height
        crossed = rows.join(pl.LazyFrame({"other": [1, 2]}), how="cross").select("other")
        assert crossed.collect().height == 2 * DATA.height
