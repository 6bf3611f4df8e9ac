"""Forked processes, time zones, and a clone without the reference sets."""

import os
from importlib.metadata import requires

import helpers
import pytest
from helpers import run_python


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform has no fork")
def test_a_child_forked_after_a_fit_raises_at_once():
    code = """
        import os, warnings, numpy as np, polars as pl, polars_regstat as rs
        warnings.filterwarnings("ignore", category=DeprecationWarning)
        data = pl.DataFrame(np.random.default_rng(0).normal(size=(200_000, 2)), ["x", "y"])
        fit = rs.fit(data, "y ~ x")
        for call in (lambda: rs.fit(data, "y ~ x"), fit.augment, lambda: fit.rollup([])):
            if os.fork() == 0:
                try:
                    call()
                except rs.RegstatError as error:
                    print(error, flush=True)
                os._exit(0)
            os.wait()
        print(fit.summary()["n"].item())
    """
    *errors, n = run_python(code).splitlines()
    assert ["get_context('spawn')" in error for error in errors] == [True] * 3
    assert n == "200000"


def test_windows_gets_its_time_zones_from_a_package():
    assert [own for own in requires("polars-regstat") if "tzdata" in own and "win32" in own]


def test_zoned_keys_need_no_time_zones_of_the_system():
    pytest.importorskip("tzdata")
    code = """
        import polars as pl, polars_regstat as rs
        day = pl.datetime(2024, 3, 31, time_zone="Europe/Paris")
        data = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]}).with_columns(day=day)
        print("2024-03-31 00:00:00+01:00" in rs.fit(data, "y ~ x", by="day").to_text())
    """
    assert run_python(code, PYTHONTZPATH="", PYTHONIOENCODING="utf-8").strip() == "True"


def test_only_our_own_setting_demands_the_reference_sets(monkeypatch, tmp_path):
    monkeypatch.setattr(helpers, "REFERENCE", tmp_path / "absent")
    monkeypatch.setenv("CI", "true")
    monkeypatch.delenv("REGSTAT_REQUIRE_REFERENCE", raising=False)
    with pytest.raises(pytest.skip.Exception):
        helpers.require_reference()
    monkeypatch.setenv("REGSTAT_REQUIRE_REFERENCE", "1")
    with pytest.raises(pytest.fail.Exception):
        helpers.require_reference()
