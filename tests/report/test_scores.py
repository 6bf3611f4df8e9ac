"""The report of scores says what is true, in every format."""

from datetime import date

import numpy as np
import openpyxl
import polars as pl
import pytest

import polars_regstat as rs
from polars_regstat.cli import main
from polars_regstat.report.score_contents import ScoreContents


def simulated(groups, rows, seed=0):
    rng, g = np.random.default_rng(seed), np.arange(groups).repeat(rows)
    y = rng.normal(0, 3, len(g))
    columns = {name: y + rng.normal(size=len(g)) for name in "abc"}
    day = pl.date(2026, 3, pl.row_index() % 10 + 1)
    return pl.DataFrame({"g": g, "y": y, **columns}).with_columns(day=day)


G = pl.col("g")
PLANTED = simulated(4, 600).with_columns(
    a=pl.when(G == 0).then(pl.col("a") + 2).when(G == 1).then(-pl.col("a")).otherwise("a"),
    b=pl.when(G < 3).then((pl.col("b") + pl.col("y")) / 2).otherwise("b"),
    c=pl.when((G == 2) & (pl.col("day") == date(2026, 3, 4))).then(np.inf).otherwise("c"),
)


def test_planted_faults_are_found():
    text = rs.score(PLANTED, "y", ["a", "b", "c"], by=["g", "day"]).to_text()
    assert "c has no R² in 1 of 4 groups (2): a value is infinite" in text
    assert "b is clearly the best model in 3 of 4 groups (0, 1 and 2)." in text
    assert "No model is clearly the best in 1 of 4 groups (3)." in text
    assert "a is clearly worse than the mean in 1 of 4 groups (1)." in text
    assert "a predicts too high in 1 of 4 groups (0), by 1.9" in text
    assert "Along day, the R² of b goes from 0.9" in text


@pytest.mark.parametrize("cluster", [None, "day"])
@pytest.mark.parametrize("with_rows", [True, False])
def test_equal_models_are_seldom_told_apart(cluster, with_rows):
    scores = rs.score(simulated(1500, 500), "y", ["a", "b"], by=["g", "day"])
    scores = scores if with_rows else rs.from_state(scores.states())
    contents = ScoreContents(scores._answers, 0.95, 0.05, cluster, None)
    assert contents.clearly_best.any(axis=1).mean() < 0.065
    assert "predicts too" not in scores.to_text()


def test_windows_are_reported_by_their_last():
    scores = rs.score(PLANTED, "y", "b", baseline="a", by=["g", "day"])
    text = scores.rolling("day", window_size="3d").to_text()
    assert "Each group is scored in its last window." in text
    assert "b clearly beats a in 3 of 4 groups" in text


def test_other_rows_are_refused():
    scores = rs.score(PLANTED, "y", ["a", "b"], by="g")
    with pytest.raises(rs.SourceError, match="not those that were scored"):
        scores.to_text(data=PLANTED[1:])


@pytest.mark.parametrize("suffix", ["html", "md", "xlsx"])
def test_every_format_keeps_text_as_text(suffix, tmp_path):
    data = PLANTED.select("y", "day", "b", pl.col("a").alias("<i>a"), g=pl.format("=<b>{}", "g"))
    data.write_csv(tmp_path / "in.csv")
    out = tmp_path / f"out.{suffix}"
    words = ["--score", "y", "<i>a", "b", "--by", "g", "day", "-o", str(out)]
    assert main([str(tmp_path / "in.csv"), *words]) == 0
    if suffix == "xlsx":
        cells = [c for sheet in openpyxl.load_workbook(out) for row in sheet for c in row]
        assert {cell.data_type for cell in cells} <= {"s", "n", "d"}
        text = " ".join(str(cell.value) for cell in cells)
    else:
        text = out.read_text(encoding="utf-8")
        assert "<i>" not in text
        assert "=<b>" not in text
    assert "b is clearly the best model in 3 of 4 groups" in text
    assert "Along day" in text


@pytest.mark.parametrize("rows", [0, 1])
def test_hardly_any_rows(rows):
    scores = rs.score(PLANTED.head(rows), "y", ["a", "b"], by=["g", "day"])
    assert "Scores of a and b" in scores.to_text()
    assert "Scores of a and b" in repr(scores)
