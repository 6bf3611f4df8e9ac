"""Merging, saving and loading."""

import polars as pl
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, assert_same, random_frame

import polars_regstat as rs

DATA = random_frame(1, nulls=0.05)


@pytest.fixture
def saved(tmp_path):
    rs.fit(DATA, "y ~ a + x", by="g").save(path := tmp_path / "fit.parquet")
    return path


def test_a_file_of_format_version_1_opens_whole(trial):
    trial = trial.cast({"dose": pl.Enum(["low", "high"])})
    formula = "yield + log(yield) ~ C(variety, ref='Bora') * dose + log(rain)"
    loaded = rs.load(ROOT / "tests" / "data" / "fit_version_1.parquet")
    fresh = rs.fit(trial, formula, by="site", weights="area")
    for table in (
        rs.Fit.summary,
        rs.Fit.coefficients,
        rs.Fit.marginal,
        lambda fit: fit.anova(ss_type=3),
        lambda fit: fit.means("variety"),
        lambda fit: fit.predict(trial, interval="prediction"),
        lambda fit: fit.diagnostics(data=trial),
        lambda fit: fit.merge(fresh).anova_table(),
    ):
        assert_same(table(loaded), table(fresh))


def test_tables_that_need_rows_ask_for_them(saved):
    with pytest.raises(rs.SourceError, match=r"`augment` needs the rows.*`data=`"):
        rs.load(saved).augment()


@pytest.mark.parametrize("keep", [0, 3, 100, -1])
def test_a_truncated_file(saved, keep):
    saved.write_bytes(saved.read_bytes()[:keep])
    with pytest.raises(rs.SourceError, match="truncated"):
        rs.load(saved)


def test_a_foreign_file(saved):
    DATA.write_parquet(saved)
    with pytest.raises(rs.SourceError, match="not a fit saved by"):
        rs.load(saved)


def test_a_newer_file(saved):
    metadata = pl.read_parquet_metadata(saved) | {"regstat.format_version": "2"}
    pq.write_table(pq.read_table(saved).replace_schema_metadata(metadata), saved)
    with pytest.raises(rs.SourceError, match=r"version 2, newer.*upgrade"):
        rs.load(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def disk_full(_, path, **__):
        path.write_bytes(b"PAR1")
        raise OSError("disk full")

    before = saved.read_bytes()
    monkeypatch.setattr(pl.DataFrame, "write_parquet", disk_full)
    with pytest.raises(OSError, match="disk full"):
        rs.load(saved).save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


@pytest.mark.parametrize(
    ("data", "formula", "options", "message"),
    [
        (DATA, "z ~ a + x", {}, "responses differ"),
        (DATA, "y ~ a + z", {}, "predictors differ"),
        (DATA, "y ~ a * x", {}, "formulas differ"),
        (DATA, "y ~ a + exp(x)", {}, "formulas differ"),
        (DATA, "y ~ a + x - 1", {}, "intercepts differ"),
        (DATA, "y ~ a + x", {"weights": "w"}, "weights differ"),
        (DATA, "y ~ a + x", {"by": "h"}, "keys .* differ"),
        (DATA.with_columns(a="z"), "y ~ a + x", {}, "factors differ"),
        (DATA.cast({"g": str}), "y ~ a + x", {}, "'g' is Int64 on one side and String"),
    ],
)
def test_different_models_do_not_merge(saved, data, formula, options, message):
    with pytest.raises(rs.RegstatError, match=message):
        rs.load(saved).merge(rs.fit(data, formula, **{"by": "g"} | options))


def test_types_may_drift_between_days():
    old = DATA.filter(pl.col("a") != "a1").cast({"g": pl.Int8, "a": pl.Enum(["a3", "a2"])})
    new = DATA.filter(a="a1").with_columns(pl.col("g") + 1000)
    whole = pl.concat([old.cast({"a": str}), new], how="vertical_relaxed").cast(
        {"a": pl.Enum(["a3", "a2", "a1"])}
    )
    merged = rs.fit(old, "y ~ a+x", by="g").merge(rs.fit(new, "y~a + x", by="g"))
    assert_same(merged.coefficients(), rs.fit(whole, "y ~ a + x", by="g").coefficients())
