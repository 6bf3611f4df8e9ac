"""Every way of numbering keys gives the ranks of the distinct keys."""

import numpy as np
import polars as pl
import pytest
from helpers import assert_same, random_frame

import polars_regstat as rs
from polars_regstat.groups.numbering import number_integers, runs_of_sorted


@pytest.mark.parametrize("span", [5, 10**6, 10**12, 2**62])
@pytest.mark.parametrize("distinct", [3, 20_000])
def test_whole_numbers(span, distinct):
    rng = np.random.default_rng(0)
    keys = rng.choice(rng.integers(-span, span, distinct), 10_000)
    numbers, examples = number_integers(keys)
    values, ranks = np.unique(keys, return_inverse=True)
    assert numbers.tolist() == ranks.tolist()
    assert keys[examples].tolist() == values.tolist()


@pytest.mark.parametrize("dtype", [pl.Int64, pl.String])
def test_runs_of_every_length(dtype):
    lengths = np.random.default_rng(0).permutation(70) + 1
    keys = pl.Series(np.arange(100, 170).repeat(lengths)).cast(dtype).sort()
    assert np.diff(runs_of_sorted(keys, 70)).tolist() == lengths.tolist()
    assert runs_of_sorted(keys, 69) is None
    assert runs_of_sorted(keys.shuffle(0), 70) is None


@pytest.mark.parametrize(
    "key", [pl.col("g"), pl.format("s{}", "g"), pl.format("x" * 20 + "{}", "g")]
)
@pytest.mark.parametrize("nulls", [0, 0.01])
@pytest.mark.parametrize("descending", [False, True])
def test_sorted_keys_give_the_same_fit(key, nulls, descending):
    data = random_frame(0, 20_000, 12, nulls).with_columns(g=key)
    ordered = data.sort("g", descending=descending)
    assert_same(*(rs.fit(rows, "y ~ x", by="g").summary() for rows in (ordered, data)))
