"""The QR update itself, and the one way that arrays reach it."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polars_regstat.groups.layout import Placement
from polars_regstat.groups.numbering import number_column
from polars_regstat.kernels.columns import Columns
from polars_regstat.states.folding import add_cells, fold_rows


def folded(columns, weights=None):
    one_run = Placement(np.zeros(1, np.int64), np.array([0, len(columns[0])]))
    return fold_rows(columns, one_run, 1, weights=weights)


@given(st.integers(0, 10**6), st.integers(1, 20), st.integers(22, 700), st.booleans())
def test_folding_and_merging_give_numpy_s_factor(seed, width, rows, weighted):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(rows, width)) * 10.0 ** rng.integers(-3, 4, width)
    weights = rng.uniform(0.1, 9, rows) if weighted else np.ones(rows)
    design = np.column_stack([np.ones(rows), matrix - matrix[0]]) * np.sqrt(weights)[:, None]
    expected = np.linalg.qr(design, mode="r")
    expected *= np.sign(np.diag(expected))[:, None]
    cut = rng.integers(1, rows)
    whole, first, second = (
        folded(list(matrix[part].T), weights[part] if weighted else None)  # strided columns
        for part in (slice(None), slice(cut), slice(cut, None))
    )
    add_cells(second, np.zeros(1, np.int64), first)
    for cells in (whole, first):
        gaps = np.abs(cells.triangles[0] - expected) / np.linalg.norm(expected, axis=0)
        assert gaps.max() < 1e-12


@pytest.mark.parametrize(
    "other", [np.arange(4), np.ones(4, np.float32), np.ones(3), np.ones((4, 1))]
)
def test_a_column_of_another_type_or_length_is_refused(other):
    with pytest.raises(TypeError, match="4 values of float64"):
        Columns.of([np.ones(4), other])


@given(st.lists(st.text("a\0é", max_size=9), min_size=1, max_size=40))
def test_short_and_long_text_is_numbered_in_order(texts):
    column = pl.concat([pl.Series(["", *texts])[1:], pl.Series(texts)], rechunk=False)
    numbers, examples = number_column(column)
    assert column.gather(examples).to_list() == sorted(set(texts))
    assert column.gather(examples[numbers]).to_list() == texts * 2
