"""Kernels compile once, whatever they are given and wherever the package is installed."""

import importlib
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import polars as pl
from helpers import random_frame

import polars_regstat as rs
from polars_regstat import kernels
from polars_regstat.kernels import jit
from polars_regstat.states.state import take_groups


def test_each_kernel_has_one_signature():
    data = random_frame(0, 5000, nulls=0.02)
    for frame in (
        data,
        data.sort("g").cast({"x": pl.Float32}),
        data.drop_nulls().head(1),
        data.clear(),
    ):
        for formula in ("y ~ a", "y ~ a * x + z + w", "y ~ a:b - 1"):
            fit = rs.fit(frame, formula, by=["g", "h"], weights="w").rollup("g")
            fit.coefficients(se="hc3"), fit.anova(ss_type=3), fit.diagnostics(), fit.means("a")
            rs.Fit(take_groups(fit._states, fit._states.layout.groups[:1])).pairwise("a")
    in_runs = data.with_columns(g=pl.int_range(pl.len()) // 2000)  # keys that need no numbering
    rs.fit(in_runs, "y ~ x", by="g").summary()
    in_runs.select(rs.col("y").regstat.rolling("x", window_size=9))
    modules = (
        importlib.import_module(f"{kernels.__name__}.{m.name}")
        for m in pkgutil.iter_modules(kernels.__path__)
    )
    found = {
        name: len(f.signatures)
        for m in modules
        for name, f in vars(m).items()
        if hasattr(f, "py_func")
    }
    assert found["solve_groups"] == 1
    assert {name: count for name, count in found.items() if count > 1} == {}


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    real = numba.njit

    def refuse_cache(cache=False, **settings):
        if cache:
            raise RuntimeError("cannot cache function: no locator available")
        return real(**settings)

    monkeypatch.setattr(numba, "njit", refuse_cache)
    assert jit.kernel(lambda x: x + 1)(1) == 2


def test_an_upgrade_of_one_kernel_reaches_its_callers(tmp_path):
    package = tmp_path / "polars_regstat"
    shutil.copytree(Path(rs.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    code = (
        "import numpy as np; from polars_regstat.groups.layout import Placement;"
        "from polars_regstat.states.folding import fold_rows;"
        "print(fold_rows([np.ones(4)], Placement(np.zeros(1, int), np.array([0, 4])), 1)"
        ".triangles[0, 0, 0])"
    )

    def root_of_four():
        return float(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path))

    assert root_of_four() == 2
    assert list(package.glob("kernels/__pycache__/accumulate.*.nbi"))
    update = package / "kernels" / "householder.py"
    update.write_text(update.read_text("utf-8").replace("math.sqrt(", "7 * math.sqrt("), "utf-8")
    assert root_of_four() == 14
