"""The one layer through which Python runs a kernel, and the choice of code for the processor."""

import json

import numpy as np
import pytest
from helpers import near, run_python

from polars_regstat.kernels import accumulate, connect, processors
from polars_regstat.states.state import empty_cells

ROWS, TARGETS = np.ones((3, 2)), np.zeros(3, np.int64)


@pytest.mark.parametrize(
    ("rows", "targets", "named"),
    [
        (ROWS.astype(np.float32), TARGETS, "rows"),
        (ROWS.astype(">f8"), TARGETS, "rows"),
        (ROWS.ravel(), TARGETS, "rows"),
        (np.ones((2, 3)).T, TARGETS, "rows"),
        (ROWS.tolist(), TARGETS, "rows"),
        (ROWS, TARGETS.astype(np.float64), "targets"),
        (ROWS, TARGETS.astype(np.int32), "targets"),
        (ROWS, np.zeros(6, np.int64)[::2], "targets"),
        (ROWS, None, "targets"),
    ],
)
def test_an_array_of_another_type_rank_or_layout_is_refused(rows, targets, named):
    with pytest.raises(TypeError, match=f"`add_rows`, {named} must be a C-contiguous array"):
        accumulate.add_rows(rows, targets, np.zeros((1, 2)))


def test_fields_numbers_and_the_count_of_arguments_are_checked():
    cells = empty_cells(1, 2)
    with pytest.raises(TypeError, match=r"source\.shifts must be"):
        accumulate.add_cells(cells._replace(shifts=np.zeros(2)), TARGETS, ROWS, cells)
    with pytest.raises(TypeError, match="the arguments must be"):
        accumulate.add_rows(ROWS, TARGETS)
    with pytest.raises(TypeError, match="n_levels must be"):
        connect.mark_singletons(TARGETS[None], np.ones(3), 1.5, np.zeros(3, bool))


def test_a_read_only_input_is_taken():
    rows, out = ROWS.copy(), np.zeros((1, 2))
    rows.flags.writeable = False
    accumulate.add_rows(rows, TARGETS, out)
    assert out.tolist() == [[3, 3]]


def test_scratch_that_cannot_be_had_is_an_error():
    with pytest.raises(MemoryError, match="mark_singletons"):
        connect.mark_singletons(TARGETS[None], np.ones(3), 2**58, np.zeros(3, bool))


@pytest.mark.parametrize(
    ("lacking", "highest", "expected"),
    [
        (None, None, "x86-64-v4"),
        ("avx512vl", None, "x86-64-v3"),
        ("fma", None, "x86-64"),
        ("avx512f", "x86-64-v4", "x86-64-v3"),
        (None, "x86-64", "x86-64"),
    ],
)
def test_code_is_never_run_without_its_instructions(monkeypatch, lacking, highest, expected):
    monkeypatch.setattr(processors.llvm, "get_process_triple", lambda: "x86_64-unknown-linux-gnu")
    features = {name: name != lacking for name in " ".join(processors.levels().values()).split()}
    monkeypatch.setattr(processors.llvm, "get_host_cpu_features", lambda: features)
    assert processors.best_level(highest) == expected


def test_every_level_gives_the_same_answers_without_numba_or_scipy():
    code = """
    import json, sys, numpy as np, polars as pl, polars_regstat as rs
    x, e = np.random.default_rng(0).normal(size=(2, 3000))
    data = pl.DataFrame({"a": np.arange(3000) % 7, "x": x, "y": x + e})
    table = rs.fit(data, "y ~ C(a) * x").coefficients(se="hc3")
    last = data.select(rs.col("y").regstat.rolling("x", window_size=50))["y"][-1]
    assert not {"numba", "scipy", "pandas"} & set(sys.modules)
    print(json.dumps([*table["estimate"], *table["p_value"], last["r2"]]))
    """
    first, *others = (json.loads(run_python(code, REGSTAT_CPU=n)) for n in processors.levels())
    assert others == [near(first)] * len(others)
