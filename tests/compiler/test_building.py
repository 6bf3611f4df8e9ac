"""A checkout compiles its kernels when they have changed, and a failed build says why."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import polars_regstat as rs

SOURCE = """
import numpy as np
from polars_regstat.kernels.arrays import Floats
from polars_regstat.kernels.language import kernel

@kernel
def answer(values: Floats) -> int:
    return {}
"""
CALL = (
    "from polars_regstat.kernels.own import *; import sys; "
    "print(answer(np.ones(2)), 'numba' in sys.modules)"
)


@pytest.fixture
def run(tmp_path):
    """Calls the one kernel of a copy of the package, after giving it a body."""
    package = tmp_path / "polars_regstat"
    ignored = shutil.ignore_patterns("__pycache__", "compiled")
    shutil.copytree(Path(rs.__file__).parent, package, ignore=ignored)
    (package / "__init__.py").write_text("")
    for path in package.glob("kernels/*.py"):
        text = path.read_text("utf-8")
        if ("\n@kernel" in text or "\n@callback" in text) and path.stem != "entering":
            path.unlink()

    def call(body):
        (package / "kernels" / "own.py").write_text(SOURCE.format(body))
        command = [sys.executable, "-c", CALL]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return call


def test_a_changed_kernel_is_compiled_once(run):
    outcomes = [run(body) for body in ("len(values)", "len(values)", "7 * len(values)")]
    assert [done.stdout for done in outcomes] == ["2 False\n", "2 False\n", "14 False\n"]
    assert ["compiling" in done.stderr for done in outcomes] == [True, False, True]


@pytest.mark.parametrize(
    ("body", "said"),
    [("len(values + 1)", "allocates an array"), ("values.nothing", "Unknown attribute 'nothing'")],
)
def test_a_failed_build_says_what_failed(run, body, said):
    done = run(body)
    assert done.returncode == 1
    assert "the kernels did not compile" in done.stderr
    assert said in done.stderr
