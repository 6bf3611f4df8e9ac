"""Names that every docstring example may use, and a folder for the files that it writes."""

import polars as pl
import pytest

import polars_regstat as rs


@pytest.fixture(autouse=True, scope="session")
def _names(doctest_namespace):
    doctest_namespace.update(pl=pl, rs=rs)


@pytest.fixture(autouse=True)
def _folder(request):
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
