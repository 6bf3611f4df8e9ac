"""Every kind of data and key gives the same fit; and what a second pass may find."""

import os
import signal
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from time import sleep

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pyarrow as pa
import pytest
from helpers import ROOT, B, assert_same, near, random_frame

import polars_regstat as rs
from polars_regstat.groups import numbering
from polars_regstat.sources import arrow, frames

DATA = random_frame(7, 500, nulls=0.05)
FORMULA = "y ~ a * x + z"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in (arrow, frames):
        monkeypatch.setattr(module, "BATCH_ROWS", 64)


@pytest.fixture(params=["scan", "relation", "table", "pandas"])
def source(request, tmp_path):
    DATA.write_parquet(path := tmp_path / "data.parquet")
    return {
        "scan": lambda: pl.scan_parquet(path),
        "relation": lambda: duckdb.connect().read_parquet(str(path)),
        "table": DATA.to_arrow,
        "pandas": lambda: DATA.with_columns(pl.col("g").cast(float)).to_pandas(),
    }[request.param]()


def test_every_source_gives_the_same_tables(source):
    ours, expected = (rs.fit(data, FORMULA, by="h", weights="w") for data in (source, DATA))
    for table in (rs.Fit.coefficients, rs.Fit.diagnostics, lambda fit: fit.augment().drop("g")):
        assert_same(table(ours), table(expected))


def test_a_scan_is_read_once_and_only_for_the_columns_needed():
    seen = []

    def counted(column):
        seen.append((column.name, len(column)))
        return column

    scan = DATA.lazy().with_columns(
        pl.col("y", "z").map_batches(counted, pl.Float64, is_elementwise=True)
    )
    fit = rs.fit(scan, "y ~ x", by="g")
    fit.summary(), fit.anova(), fit.coefficients(), repr(fit)
    assert ({name for name, _ in seen}, sum(size for _, size in seen)) == ({"y"}, 500)


def test_a_stream_says_that_it_can_be_read_only_once():
    fit = rs.fit(DATA.to_arrow().to_reader(7), FORMULA, by="g")
    assert_same(fit.summary(), rs.fit(DATA, FORMULA, by="g").summary())
    with pytest.raises(rs.SourceError, match="read only once"):
        fit.diagnostics()
    assert fit.diagnostics(data=DATA).height == 4


def test_ranked_levels_and_intervals_survive_the_trip():
    relation = duckdb.sql(
        "SELECT y, to_days(x) AS x, a::ENUM('b', 'a') AS a "
        "FROM (VALUES (1, 1, 'a'), (2, 3, 'b'), (3, 2, 'a'), (4, 5, 'b'), (6, 5, 'b')) t(x, y, a)"
    )
    plain = pl.DataFrame({"x": [1, 2, 3, 4, 6], "y": [1, 3, 2, 5, 5], "a": [*"ababb"]}).cast(
        {"a": pl.Enum(["b", "a"])}
    )
    for data in (relation, plain.to_pandas(), plain.to_arrow()):
        assert_same(
            rs.fit(data, "y ~ x + a").coefficients(), rs.fit(plain, "y ~ x + a").coefficients()
        )
    assert rs.fit(relation.limit(0), "y ~ x + a").summary().is_empty()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.head(400), "saw 500 rows, and there are 400"),
        (lambda d: d.with_columns(pl.col("g") + 1), "groups are not"),
        (lambda d: d.with_columns(pl.col("x").fill_null(0)), "numbers of complete rows"),
        (lambda d: d.with_columns(pl.col("y") * 2), "values are not"),
        (lambda d: d.with_columns(pl.col("z").cast(str)), "'z' has another type"),
    ],
)
def test_a_source_that_has_changed(tmp_path, change, message):
    DATA.write_parquet(path := tmp_path / "data.parquet")
    fit = rs.fit(DATA, FORMULA, by="g")
    with pytest.raises(rs.SourceError, match=f"source has changed.*{message}"):
        fit.augment(data=change(pl.read_parquet(path)))


@pytest.mark.parametrize(
    "keys",
    [
        pl.Series([-(2**63), 2**63 - 1]),
        pl.Series([1, 2**64 - 1], dtype=pl.UInt64),
        pl.Series([-(2**100), 2**100], dtype=pl.Int128),
        pl.Series([-0.0, float("nan")]),
        pl.Series([False, True]),
        pl.Series(["", "a long key, with more than twelve bytes"]),
        pl.Series(["a", "b"], dtype=pl.Categorical),
        pl.Series(["z", "a"], dtype=pl.Enum(["z", "m", "a"])),
        pl.Series([b"\0", b"\0\0"]),
        pl.Series([Decimal("1.50"), Decimal("2.25")]),
        pl.Series([date(1, 1, 1), date(2024, 1, 1)]),
        pl.Series([datetime(2024, 1, 1), datetime(2024, 1, 2)]).dt.replace_time_zone("Asia/Tokyo"),
        pl.Series([time(1), time(2)]),
        pl.Series([timedelta(1), timedelta(2)]),
        pl.Series([[1], [1, 2]]),
        pl.Series([{"a": 1, "b": "x"}, {"a": 1, "b": "y"}]),
    ],
    ids=lambda keys: str(keys.dtype),
)
@pytest.mark.parametrize("null", [False, True])
def test_any_type_of_key(keys, null, tmp_path):
    keys = keys.extend_constant(None, int(null)).alias("k")
    data = pl.DataFrame(B).join(keys.reverse().to_frame(), how="cross")
    fit = rs.fit(data, "y ~ x", by="k")
    fit.merge(fit).save(tmp_path / "fit.parquet")
    assert_same(fit.summary().select("k"), keys.to_frame())
    assert_same(
        rs.load(tmp_path / "fit.parquet").summary().select("k", "n"),
        keys.to_frame().with_columns(n=pl.lit(8, int)),
    )
    assert fit.predict(data)["fitted"].to_list() == near((data["x"] * 1.1).to_list())
    fit.report(tmp_path / "report.xlsx")


def test_keys_whose_hashes_collide_stay_apart(monkeypatch):
    real = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda self, seed: real(self, seed) * min(seed, 1))
    assert numbering.number_column(pl.Series([*"bab"])).numbers.tolist() == [1, 0, 1]


def test_the_user_s_arrays_are_left_alone():
    arrays = {
        "g": np.array([0, 1] * 4),
        "x": np.arange(8.0),
        "y": np.arange(8.0) ** 2,
        "w": np.ones(8),
    }
    data = pl.DataFrame(arrays)
    before = data.rows()
    fit = rs.fit(data, "y ~ x", by="g", weights="w")
    fit.augment(), fit.diagnostics(), fit.coefficients(se="hc3"), fit.predict(data)
    assert data.rows() == before


def test_progress(capsys):
    rs.fit(DATA.lazy(), "y ~ x", progress=True)
    assert "500 rows" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize(
    "data",
    [
        "duckdb.sql('SELECT random() x, random() y FROM range(100000000000)')",
        "pl.LazyFrame({'x': range(10**6)}).join(pl.LazyFrame({'y': range(10**6)}), how='cross')",
    ],
)
def test_ctrl_c_stops_an_endless_fit(data):
    code = (
        f"import duckdb, polars as pl, polars_regstat as rs; rs.fit({data}, 'y ~ x', progress=True)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, cwd=ROOT) as child:
        try:
            shown = b""
            while b"M rows" not in shown and child.poll() is None:
                shown += child.stderr.read1()
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
        finally:
            child.kill()


def test_an_unknown_kind_of_data():
    with pytest.raises(rs.SourceError, match="got Int64Array"):
        rs.fit(pa.array([1]), "y ~ x")


def test_a_pandas_column_of_mixed_types_is_named():
    with pytest.raises(rs.ColumnError, match="'x' does not hold one type"):
        rs.fit(pl.DataFrame(B).to_pandas().assign(x=[1, "n/a", 3, 4]), "y ~ x")


def test_pandas_bins_and_periods():
    data = pl.DataFrame({"x": [1, 2, 11, 12, 101, 102], "y": [1, 3, 5, 7, 9, 11]}).to_pandas()
    data["bin"] = pd.cut(data["x"], [0, 5, 50, 500])
    data["month"] = pd.PeriodIndex(["2020-01"] * 3 + ["2020-02"] * 3, freq="M")
    table = rs.fit(data, "y ~ bin").coefficients()
    assert table.select("term", "estimate").rows()[1:] == near(
        [("bin[(5, 50]]", 4), ("bin[(50, 500]]", 8)]
    )
    months = rs.fit(data, "y ~ x", by="month").summary()["month"]
    assert months.to_list() == [datetime(2020, 1, 1), datetime(2020, 2, 1)]


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMP_NS"])
@pytest.mark.parametrize("term", ["t", "C(t)"])
def test_an_infinite_date_is_invalid(kind, term):
    rows = "('2024-01-01', 1), ('2024-01-02', 3), ('2024-01-02', 2), ('-infinity', 5)"
    relation = duckdb.sql(f"SELECT t::{kind} AS t, y FROM (VALUES {rows}) v(t, y)")
    assert set(rs.fit(relation, f"y ~ {term}").coefficients()["fit_status"]) == {"invalid_value"}
    assert relation.pl().select(rs.col("t").regstat.ss_total()).item() is None
    assert "t = -infinity" in repr(rs.fit(relation, "y ~ 1", by="t"))


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
@pytest.mark.parametrize(
    "call",
    [
        "rs.fit(data, 'y ~ a + b').summary()",
        "data.group_by(g=pl.col('y') < 0).agg(y.summary('a', 'b'))",
        "data.lazy().select(y.summary('a', 'b')).collect()",
        "rs.register(duckdb); duckdb.sql(\"FROM regstat_summary_by('data', 'y ~ a + b')\").pl()",
    ],
)
def test_ctrl_c_stops_a_long_solve(call):
    code = f"""
import duckdb, numpy as np, polars as pl, polars_regstat as rs
from polars_regstat.linear import stacking
a, b, y = np.random.default_rng(0).integers(0, 990, (3, 3_000_000))
data, y = pl.DataFrame({{"a": a, "b": b, "y": y}}).cast({{"a": str, "b": str}}), rs.col("y").regstat
rs.fit(data.head(9), "y ~ a + b").summary()
real = stacking.new_block
stacking.new_block = lambda *given: print("solving", flush=True) or real(*given)
{call}
print("solved")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        try:
            child.stdout.readline()
            times = psutil.Process(child.pid).cpu_times
            before = times().user
            while times().user < before + 0.2 and child.poll() is None:  # until a kernel is busy
                sleep(0.01)
            child.send_signal(signal.SIGINT)
            printed, error = child.communicate(timeout=30)  # solving would take many minutes
            assert b"solved" not in printed
            # The second is DuckDB's own word for it, when its main thread hears the signal.
            assert b"KeyboardInterrupt" in error or b"Query interrupted" in error
        finally:
            child.kill()
