"""Names that every docstring example may use."""

import polars as pl
import pytest

import polars_regstat as rs


@pytest.fixture(autouse=True, scope="session")
def _names(doctest_namespace):
    doctest_namespace.update(pl=pl, rs=rs)
