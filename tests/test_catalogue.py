"""Every table of the catalogue is in every interface, with the same options and numbers."""

import inspect
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from engines import ENGINES, INTERFACES, connection
from helpers import assert_same, random_frame

import polars_regstat as rs
from polars_regstat.catalogue import TABLES
from polars_regstat.cli import main
from polars_regstat.columns import STATUSES
from polars_regstat.model.formula import parse
from polars_regstat.options import OPTIONS
from polars_regstat.polars_api.namespace import ExprNamespace
from polars_regstat.requests import Request
from polars_regstat.status import Status
from polars_regstat.tabulating import column, frame_of

DATA = random_frame(12, 400, 4, nulls=0.03).with_columns(c=pl.row_index().cast(int) % 17)
# A value other than the default, for each option.
VALUES = {
    "ss_type": 3, "level": 0.8, "se": "hc2", "cluster": "c", "p_adjust": "holm", "factor": "a",
    "within": "b", "interval": "prediction", "order_by": "z", "alpha": 0.9, "lags": 1,
    "reduced": "a", "hypothesis": ["a[a2] = 1", "a[a2] = a[a3]; (Intercept) = 0"], "across": "h",
    "name": "my guess",
    "slope": "x", "alternative": "less", "relative": True,
    "control": "a2", "adjust": "holm", "contrasts": {"gap": {"a1": 1, "a3": -1}},
}  # fmt: skip
REQUIRED = {"factor", "reduced", "hypothesis", "across", "contrasts"}
FORMULAS = {
    "oneway": "y ~ a * b",
    "inverse": "y ~ z",
    "lack_of_fit": "y ~ a + c",
    "variance_components": "y ~ 1 + Error(a / b)",
}
CALLS = [
    pytest.param(name, interface, option, id=f"{name}-{interface}-{option}")
    for name, entry in TABLES.items()
    for option in [None, *(option for option in entry.options if option not in REQUIRED)]
    for interface, engine in INTERFACES.items()
    if interface != "frame" and engine.takes(name, option)
]


def run(engine, name, option, formula=None):
    given = {o: VALUES[o] for o in TABLES[name].options if o in REQUIRED or o == option}
    formula = formula or FORMULAS.get(name, "y ~ a * b + x" + " * a" * (option == "slope"))
    if option in ("lags", "order_by") and "se" in TABLES[name].options:
        given["se"] = "hac"
    if option == "alternative":
        given |= {"pairwise": {"control": "a1"}, "test": {"hypothesis": "x = 1"}}.get(name, {})
    by = ["h", "g"] if "across" in given else "g"
    table = getattr(engine, name)(DATA, formula, by, weights="w", **given)
    keys = ["h", "g"] if name == "cross_validate" else ["g"]
    return table.select(*keys, *Request(name, parse(formula), **given).output)


@pytest.mark.parametrize(("name", "interface", "option"), CALLS)
def test_every_interface_gives_the_same_numbers(name, interface, option):
    expected = run(ENGINES["frame"], name, option)
    assert expected.height >= 5
    assert_same(run(INTERFACES[interface], name, option), expected)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("interface", ["frame", "table_macro", "command"])
def test_each_response_is_as_if_alone(name, interface):
    right = FORMULAS.get(name, "y ~ a + z").split("~")[1]
    both = run(INTERFACES[interface], name, None, f"y + x ~{right}")
    for response in "yx":
        alone = run(ENGINES["frame"], name, None, f"{response} ~{right}")
        assert_same(both.filter(response=response).drop("response"), alone)


@pytest.mark.parametrize("entry", TABLES.values(), ids=TABLES)
def test_methods_and_macros_take_the_catalogue_s_options(entry):
    own = {"self", "data", "lazy", "new", "x", "formula", "intercept", "weights", "weight_kind"}
    for holder in [rs.Fit] if "across" in entry.options else [rs.Fit, ExprNamespace]:
        wanted = {
            name: inspect.Parameter.empty if name in REQUIRED else OPTIONS[name].default
            for name in entry.options
            if holder is rs.Fit or name != "p_adjust"
        }
        parameters = inspect.signature(getattr(holder, entry.name)).parameters
        assert {n: p.default for n, p in parameters.items() if n not in own} == wanted
    listed = "SELECT parameters FROM duckdb_functions() WHERE function_name = ?"
    [(names,)] = connection().execute(listed, [f"regstat_{entry.name}_by"]).fetchall()
    assert set(names) - own - {"source", "keys"} == set(entry.options)


def test_a_flag_that_would_do_nothing_is_refused(capsys):
    assert main(["data.csv", "y ~ x", "--show", "marginal", "--se", "hc3"]) == 1
    assert "--se is for --show with one of: anova, coefficients" in capsys.readouterr().err


def test_every_status_has_a_meaning():
    assert set(STATUSES) == {status.name for status in Status}


def test_a_column_takes_its_declared_type():
    assert column("ss", np.array([1, 2])).to_list() == [1.0, 2.0]


def test_the_catalogue_loads_no_compiled_code():
    code = (
        "import sys, duckdb, polars_regstat as rs; rs.register(duckdb.connect());"
        "rs.col('y').regstat.means('a', factor='a');"
        "print({'numba', 'scipy', 'polars_regstat.driver'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("values", "message"),
    [({"covarience": None}, "no column 'covarience'"), ({}, "lacks its column 'covariance'")],
)
def test_a_table_must_give_just_the_columns_that_it_declares(values, message):
    names = pl.Series(["x"])
    with pytest.raises(KeyError, match=message):
        frame_of("vcov", {"term": names, "versus": names, "fit_status": names, **values})
