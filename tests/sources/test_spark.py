"""Spark on a real cluster of two executors."""

import sys

import polars as pl
import pytest
from helpers import DESIGNS, assert_same, random_frame

import polars_regstat as rs

sql = pytest.importorskip("pyspark.sql", reason="needs the `spark` extra, and Java")


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        builder = sql.SparkSession.builder.master("local-cluster[2,1,1024]")
        settings = {
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": "3",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
        }
        with builder.config(map=settings).getOrCreate() as session:
            yield session


def test_spark_and_polars_give_the_same_tables(spark):
    data = random_frame(11, 3000, 6, nulls=0.05).rename({"b": "the b.c"})
    frame = spark.createDataFrame(data.to_arrow(compat_level=pl.CompatLevel.oldest())).repartition(
        5
    )
    assert len(spark.sparkContext.statusTracker().getExecutorInfos()) == 3  # the driver, and two
    formula = "y ~ a * `the b.c` + x"
    for by in (["g", "h"], []):
        ours, expected = (rs.fit(rows, formula, by=by, weights="w") for rows in (frame, data))
        for table in (rs.Fit.summary, rs.Fit.coefficients, lambda fit: fit.anova(ss_type=3)):
            assert_same(table(ours), table(expected))
        assert_same(ours.importance(), expected.importance())
        for table in (
            lambda fit: fit.pairwise("a", control="a1"),
            lambda fit: fit.contrast("a", {"gap": {"a1": 1, "a3": -1}}),
            lambda fit: fit.test("x = 1"),
            lambda fit: fit.compare("x"),
        ):
            assert_same(table(ours), table(expected))
        if by:
            assert_same(ours.homogeneity("h"), expected.homogeneity("h"))
            assert_same(ours.cross_validate("g"), expected.cross_validate("g"))
    scores = (rs.score(rows, "y", ["x", "z"], by="g", weights="w") for rows in (frame, data))
    assert_same(*(own.summary(level=0.9) for own in scores))
    with pytest.raises(rs.SourceError, match="only states to the driver"):
        ours.diagnostics()
    assert rs.fit(frame.filter("w < 0"), formula, by="g").summary().is_empty()


def test_strata_absorbed_effects_and_many_responses(spark, tmp_path):
    data = DESIGNS["split"].with_columns(**{f"y{at}": pl.col("y").shuffle(at) for at in range(9)})
    frame = spark.createDataFrame(data.to_arrow(compat_level=pl.CompatLevel.oldest()))
    formulas = {
        "y ~ v * n + Error(b / v)": ("anova", "variance_components"),
        "y ~ x | b + v": ("coefficients",),
        f"{' + '.join(data.columns[-9:])} ~ x": ("summary",),
    }
    for formula, tables in formulas.items():
        fits = rs.fit(frame.repartition(3), formula), rs.fit(data, formula)
        for table in tables:
            assert_same(*(getattr(fit, table)() for fit in fits))
    fits[0].report(tmp_path / "report.md")
    assert "no assumption checks" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_shuffle_partitions_may_be_automatic(spark, monkeypatch):
    """Hosted clusters have that setting, which Spark itself does not take."""
    data, settings = random_frame(3, 200, 4), type(spark.conf)
    frame, real = spark.createDataFrame(data.to_pandas()), settings.get

    def get(self, key, *default):
        return "auto" if key == "spark.sql.shuffle.partitions" else real(self, key, *default)

    monkeypatch.setattr(settings, "get", get)
    assert_same(*(rs.fit(rows, "y ~ x", by="g").summary() for rows in (frame, data)))
