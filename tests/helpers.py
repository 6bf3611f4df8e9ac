"""Small data sets, oracles and comparisons that several test modules share."""

import json
import math
import os
import shutil
import subprocess
import sys
import textwrap
from fractions import Fraction
from functools import cache
from itertools import product
from numbers import Real
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from polars_regstat.report.numbers import is_p_value

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
REFERENCE = Path(os.environ.get("REGSTAT_REFERENCE", ROOT.parent / "shared" / "reference"))
R_ANSWERS = json.loads((ROOT / "tests" / "data" / "r_answers.json").read_text())
DESIGN_ANSWERS = json.loads((ROOT / "tests" / "data" / "design_answers.json").read_text())
DESIGNS = {name: pl.DataFrame(own, strict=False) for name, own in DESIGN_ANSWERS["sets"].items()}
_TRIAL = pl.read_csv(EXAMPLES / "data" / "trial.csv").with_columns(
    steep=pl.col("yield") + pl.col("rain") / 20 + 3 * pl.col("variety").rank("dense"),
    wild=pl.col("yield") * 4.0 ** pl.col("variety").rank("dense"),
    drift=pl.col("yield") + (pl.row_index() + 1) / 10,
    plot=(pl.row_index().cast(int) + 1) % 11,
)
R_SETS = {
    "trial": _TRIAL,
    "south": _TRIAL.filter(site="south"),
    "holed": _TRIAL.filter(site="south").remove(variety="Cora", dose="low"),
    "gappy": _TRIAL.remove(site="east", variety=_TRIAL["variety"].min()).filter(
        (pl.col("site") != "west") | (pl.col("variety") == "Cora")
    ),
}

_WEEKS = pl.row_index().cast(int)
SALES = _TRIAL.with_columns(store=_WEEKS % 14, week=_WEEKS // 3 % 8, region=_WEEKS % 14 // 2)
B = {"x": [1.0, 2.0, 3.0, 4.0], "y": [1.0, 3.0, 2.0, 5.0]}
YIELD = {
    "time": [4, 5, 6, 7] * 3,
    "moisture": [0.2] * 4 + [0.3] * 4 + [0.4] * 4,
    "yield": [4.3, 5.5, 6.8, 8.0, 4.0, 5.2, 6.6, 7.5, 2.0, 4.0, 5.7, 6.5],
}


@cache
def public(name):
    """A data set of one of R's packages."""
    if shutil.which("Rscript") is None:
        pytest.skip(f"{name} comes from R, which is not installed")
    code = f"write.csv({name}, row.names = FALSE)"
    return pl.read_csv(subprocess.check_output(["Rscript", "-e", code]))


def design(**sizes):
    return pl.DataFrame(product(*map(range, sizes.values())), list(sizes), orient="row")


def b_plus(x, y):
    return {"x": [*B["x"], x], "y": [*B["y"], y]}


def cells(**responses):
    """A two-way table from keywords such as `au=[1, 3]`: level a of A, level u of B."""
    rows = [(name[0], name[1], float(y)) for name, values in responses.items() for y in values]
    return pl.DataFrame(rows, schema=["A", "B", "y"], orient="row")


def near(expected, rel=1e-9, abs=1e-12):
    """`pytest.approx` for each number. Anything else, null included, must be equal."""
    if isinstance(expected, dict):
        return {name: near(value, rel, abs) for name, value in expected.items()}
    if isinstance(expected, list | tuple):
        return type(expected)(near(value, rel, abs) for value in expected)
    return pytest.approx(expected, rel=rel, abs=abs) if isinstance(expected, Real) else expected


def near_column(name, expected, rel=1e-9):
    """A p-value gets no absolute allowance, which would pass any that is tiny."""
    return near(expected, rel, 0 if is_p_value(name) else 1e-12)


def assert_same(left, right, rel=1e-9, abs=1e-11):
    assert_frame_equal(left, right, rel_tol=rel, abs_tol=abs)
    tails = [name for name in left.columns if is_p_value(name)]
    # A tail's relative error is that of its statistic, times about the tail's logarithm.
    assert_frame_equal(left[tails], right[tails], rel_tol=100 * rel, abs_tol=0)


def reference(name):
    """The contents of a reference file, or None if the sets are not on this machine."""
    path = REFERENCE / name
    return json.loads(path.read_text()) if path.exists() else None


def require_reference():
    if not REFERENCE.is_dir():
        message = "the reference sets are absent; set REGSTAT_REFERENCE to their folder"
        (pytest.fail if os.environ.get("REGSTAT_REQUIRE_REFERENCE") else pytest.skip)(message)


def run_python(code, folder=None, **environment):
    """What the code prints in a process of its own, which must end well and warn of nothing."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=200,
        env=os.environ | environment,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def digits(found, certified):
    if found is None:
        return 0
    certified = float(certified)
    error = abs(found - certified) / (abs(certified) or 1)
    return min(15, -math.log10(error)) if error else 15


def exact_fit(columns, y, weights):
    """Coefficients and residual sum of squares, in rational arithmetic."""
    vectors = [[Fraction(value) for value in column] for column in [*columns, y]]
    w = [Fraction(value) for value in weights]
    gram = [[sum(map(math.prod, zip(w, a, b, strict=True))) for b in vectors] for a in vectors]
    for k in range(len(columns)):
        gram[k] = [value / gram[k][k] for value in gram[k]]
        for i in set(range(len(gram))) - {k}:
            gram[i] = [a - gram[i][k] * b for a, b in zip(gram[i], gram[k], strict=True)]
    return [float(row[-1]) for row in gram[:-1]], float(gram[-1][-1])


def random_frame(seed, rows=120, groups=3, nulls=0.0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    a = rng.integers(0, 3, rows)
    frame = pl.DataFrame(
        {
            "g": rng.integers(0, groups, rows),
            "h": rng.choice(["p", "q"], rows),
            "a": np.array(["a1", "a2", "a3"])[a],
            "b": rng.choice(["u", "v"], rows),
            "x": x,
            "z": z,
            "w": rng.integers(1, 5, rows),
            "y": 1 + x - 0.5 * z + 0.4 * a + rng.normal(size=rows),
        }
    )
    return frame.with_columns(
        pl.when(pl.Series(rng.random(rows) >= nulls)).then(name) for name in ("g", "a", "x", "y")
    )


_ATTACKS = [
    "<script>document.title = 'ran'</script>", "</script><img src=x onerror=alert(1)>",
    "=1+1", "a|b", "007", "<r>x</r>", "https://example.org", "\x1b[2J\nnext", "{{ 7 * 7 }}",
]  # fmt: skip
# Keys, levels and column names that would be markup, formulas or control codes if let loose.
HOSTILE = random_frame(0, 400, len(_ATTACKS)).select(
    pl.col("g").replace_strict(dict(enumerate(_ATTACKS))).alias("<b>key</b>"),
    pl.col("a").replace({"a1": "=1+1", "a2": "<script>", "a3": "a|b"}).alias("=A1"),
    pl.col("x").alias("x.y[0] <i>'\""),
    pl.col("y").alias("</script>y"),
)
HOSTILE_FORMULA = "`</script>y` ~ `=A1` + `x.y[0] <i>'\"`"


CHROMIUM = ("chromium", "chromium-browser", "google-chrome")


def program(*names):
    """The first of these on the PATH. Without one the test skips or, in CI, fails."""
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {names[0]}")
    return found
