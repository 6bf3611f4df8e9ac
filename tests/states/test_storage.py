"""Merging, saving and loading."""

import copy
import json
import pickle
from datetime import date

import numpy as np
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
    metadata = pl.read_parquet_metadata(saved) | {"regstat.format_version": "4"}
    pq.write_table(pq.read_table(saved).replace_schema_metadata(metadata), saved)
    with pytest.raises(rs.SourceError, match=r"version 4, newer.*upgrade"):
        rs.load(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def disk_full(_):
        raise OSError("disk full")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", disk_full)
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


def test_no_flipped_bit_goes_unnoticed(saved):
    content = saved.read_bytes()
    for at in np.random.default_rng(0).integers(0, 8 * len(content), 400):
        flipped = bytearray(content)
        flipped[at // 8] ^= 1 << at % 8
        saved.write_bytes(flipped)
        with pytest.raises(rs.SourceError):
            rs.load(saved)


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_saving_never_replaces_data(tmp_path, kind):
    getattr(DATA, f"write_{kind}")(path := tmp_path / f"data.{kind}")
    before = path.read_bytes()
    with pytest.raises(rs.RegstatError, match="is not a saved fit"):
        rs.fit(getattr(pl, f"scan_{kind}")(path), "y ~ x").save(path)
    assert path.read_bytes() == before


def test_what_is_stored_holds_no_row(saved):
    data = DATA.with_columns(secret=pl.lit("confidential"))
    fit = rs.fit(data, "y ~ a + x", by="h")
    fit.save(saved)
    states = data.group_by("h").agg(rs.col("y").regstat.state("a", "x"))["y"].struct["cells"]
    for cells in (pl.read_parquet(saved)["regstat_cells_0"], states):
        shifts = cells.explode().struct["shift"].to_numpy()
        assert np.nanmin(np.abs(shifts[:, -1, None] - data["y"].to_numpy())) > 1e-6
    pickled = pickle.dumps(fit)
    assert b"secret" not in pickled
    assert saved.read_bytes() in pickled
    assert_same(pickle.loads(pickled).coefficients(), fit.coefficients())
    assert_same(copy.deepcopy(fit).augment(), fit.augment())


def test_a_glob_merges_each_file_once(tmp_path):
    for day, rows in [*enumerate(DATA.iter_slices(50))] * 2:  # every day's job is run twice
        rs.fit(rows, "y ~ a + x", by="g").save(tmp_path / f"day{day}.fit")
    (tmp_path / "latest.fit").symlink_to(tmp_path / "day2.fit")
    whole = rs.fit(DATA, "y ~ a + x", by="g")
    assert_same(rs.load(tmp_path / "*.fit").summary(), whole.summary())
    rs.fit(DATA, "y ~ x", by="g").save(tmp_path / "other.fit")
    with pytest.raises(rs.SourceError, match=r"predictors differ.*other\.fit"):
        rs.load(tmp_path / "*.fit")
    with pytest.raises(FileNotFoundError, match="there is no file"):
        rs.load(tmp_path / "*.absent")


DAYS = pl.DataFrame({"t": [date(2024, 1, day) for day in (1, 2, 3, 4)], "y": [1, 3, 2, 5]})


@pytest.mark.parametrize(
    "other",
    [pl.col("t").dt.epoch("ms"), pl.col("t").cast(pl.Datetime("us", "UTC")), pl.col("t").diff()],
    ids=["number", "zoned", "duration"],
)
def test_a_fit_remembers_what_its_variables_count(other):
    fit, changed = pickle.loads(pickle.dumps(rs.fit(DAYS, "y ~ t"))), DAYS.with_columns(other)
    for call in (
        lambda: fit.predict(changed),
        lambda: fit.augment(data=changed),
        lambda: fit.merge(rs.fit(changed, "y ~ t")),
        lambda: rs.from_state(
            pl.concat(d.select(rs.col("y").regstat.state("t")) for d in (DAYS, changed))
        ),
    ):
        with pytest.raises(rs.RegstatError, match=r"'t'.*date"):
            call()


@pytest.mark.parametrize(
    ("first", "second", "groups"),
    [
        (pl.Series([2**53 + 1]), pl.Series([2.0**53]), None),
        (pl.Series([0.1], dtype=pl.Float32), pl.Series([0.1]), None),
        (
            pl.Series([0]).cast(pl.Datetime("us")),
            pl.Series([0]).cast(pl.Datetime("us", "UTC")),
            None,
        ),
        (pl.Series([1]).cast(pl.Datetime("ns")), pl.Series([0]).cast(pl.Datetime("ms")), 2),
        (pl.Series([2]), pl.Series([2.0], dtype=pl.Float32), 1),
    ],
)
def test_keys_merge_only_if_they_convert_exactly(first, second, groups):
    one, other = (
        rs.fit(DAYS.join(k.to_frame("k"), how="cross"), "y ~ 1", by="k") for k in (first, second)
    )
    if groups is None:
        with pytest.raises(rs.ColumnError, match=r"'k' is .* cast"):
            one.merge(other)
    else:
        assert one.merge(other).n_groups == groups


def test_states_of_format_version_1_merge_with_new_ones():
    new = DATA.select(rs.col("y").regstat.state("a", "x"))
    fields = json.loads(new["y"].struct["model"].item())
    described = json.dumps({k: fields[k] for k in ("formula", "factors", "weights", "weight_kind")})
    old = new.select(pl.col("y").struct.with_fields(model=pl.lit(described)))
    twice = rs.fit(pl.concat([DATA, DATA]), "y ~ a + x")
    assert_same(rs.from_state(pl.concat([old, new])).summary(), twice.summary())


def test_renaming_changes_no_number(saved):
    data = DATA.with_columns(pl.col("x").exp())
    states = data.group_by("g", "h").agg(
        rs.col("y").regstat.state(formula="C(a, ref='a3') + log(x)")
    )
    rs.from_state(states, terms=["k", "lx"]).save(saved)
    renamed, plain = rs.load(saved).rollup("h"), rs.from_state(states).rollup("h")
    assert_same(renamed.means("k"), plain.means("a"))
    assert_same(renamed.coefficients().drop("term"), plain.coefficients().drop("term"))
    new = data.select("h", k="a", lx=pl.col("x").log())
    assert_same(renamed.predict(new).select("fitted"), plain.predict(data).select("fitted"))
