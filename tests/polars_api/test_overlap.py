"""Polars' own overlapping windows are never copied without limit, and the check changes nothing."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from helpers import near

import polars_regstat as rs
from polars_regstat.states import memory

Y = rs.col("y").regstat
MANY = [f"y{at}" for at in range(60)]

WINDOWS = """
import os, psutil, polars as pl, polars_regstat as rs
t, y = pl.col("t"), rs.col("y").regstat
data = pl.DataFrame({{"t": range(100_000)}}).with_columns(x=t.sin(), y=t.cos(), w=t % 3 + 1)
for frame in (data, data.lazy()):
    for groups in (
        frame.rolling("t", period="5000i"), frame.group_by_dynamic("t", every="1i", period="5000i")
    ):
        for expr in [{calls}]:
            try:
                outcome = groups.agg(expr).lazy().collect()["y"].count() >= 100_000 and "ran"
            except rs.LimitError as error:
                outcome = "regstat.rolling" in str(error) and "refused"
            print(outcome if psutil.Process().memory_info().rss < 1e9 else "copied")
# Polars aborts if Python shuts down while a failed lazy query's other callbacks still run.
print(flush=True)
os._exit(0)
"""


def outcomes(*calls):
    code = WINDOWS.format(calls=", ".join(calls))
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_overlapping_groups_are_refused_before_they_are_copied():
    assert outcomes(
        "y.r2('x')",
        "y.r2(pl.col('x') * t, weights='1/w^2')",
        "pl.struct(t.alias(str(at)) for at in range(60)).regstat.summary('x').alias('y')",
        "y.ss_total(weights='w')",
        "y.ss_model('x', weights='w')",
        "y.r2_score('x', weights='w')",
        "y.score('x', weights='w')",
    ) == {"refused"}


def test_scores_that_take_no_weighted_mean_copy_nothing():
    assert outcomes(
        "y.score('x')", "y.ss_resid('x', weights='w')", "y.score('x', weights='w', baseline='t')"
    ) == {"ran"}


@pytest.fixture
def data():
    values = np.random.default_rng(0).uniform(1, 2, size=(12, 63))
    return pl.DataFrame(values, ["y", "x", "w", *MANY]).with_row_index("t")


@pytest.mark.parametrize("lazy", [False, True])
def test_weighted_scores_of_small_windows(data, lazy):
    windows = (data.lazy() if lazy else data).rolling("t", period="4i")
    found = windows.agg(resid=Y.ss_resid("x", weights="w"), total=Y.ss_total(weights="w"))
    y, x, w = data["y", "x", "w"].tail(4).to_numpy().T
    expected = [w @ (y - x) ** 2, w @ (y - np.average(y, weights=w)) ** 2]
    assert list(found.lazy().collect().row(-1)[1:]) == near(expected)


@pytest.mark.parametrize(
    ("expr", "lists"),
    [
        (Y.r2(pl.col("x") * pl.col("y0") + pl.col("y1"), weights="1/w^2"), 3),
        (Y.r2_score("x", weights="w"), 1),
        (pl.struct(MANY).regstat.summary("x"), 1),
    ],
)
def test_a_lazy_query_checks_once_for_each_list(data, monkeypatch, expr, lists):
    checks = []
    monkeypatch.setattr(memory, "refuse_overlap", lambda *given: checks.append(given))
    data.lazy().group_by(pl.col("t") % 2).agg(expr).collect(engine="in-memory")
    assert len(checks) == lists


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    "expr",
    [
        (pl.col("y") * 2).regstat.summary(pl.col("x") + 1),
        Y.score("x", weights="w"),
        pl.struct(MANY).regstat.summary("x").list.first(),
    ],
)
def test_a_row_of_nulls_is_still_counted(data, expr, lazy):
    data = pl.concat([data, data.clear(2)]).with_columns(g=1)
    frame = data.lazy() if lazy else data
    for query in (frame.select(fit=expr), frame.group_by("g").agg(fit=expr)):
        fit = query.lazy().collect()["fit"].item()
        assert (fit["n"], fit["n_dropped"]) == (12, 2)
