"""Every table against stored answers from R, on our own data."""

import pytest
from engines import FORMULA_ENGINES
from helpers import DESIGN_ANSWERS, DESIGNS, R_ANSWERS, R_SETS, near, near_column

from polars_regstat.catalogue import TABLES


def label(answer):
    return " ".join(map(str, [answer["table"], answer["formula"], *answer["options"].values()]))


def test_no_table_is_left_out():
    answered = {answer["table"] for answer in R_ANSWERS["tables"] + DESIGN_ANSWERS["tables"]}
    assert answered | {"inverse"} == set(TABLES)  # `test_effects.py` has R's answer for that


@pytest.mark.parametrize(
    ("engine", "answer"),
    [
        pytest.param(engine, answer, id=f"{name}-{label(answer)}")
        for name, engine in FORMULA_ENGINES.items()
        for answer in R_ANSWERS["tables"]
        if engine.takes(answer["table"])
    ],
)
def test_table(engine, answer):
    call = getattr(engine, answer["table"])
    data, options = R_SETS[answer["data"]].with_row_index("row"), dict(answer["options"])
    if "order_by" in options:  # R takes ties in the order of the rows
        options["order_by"] = [options["order_by"], "row"]
    table = call(data, answer["formula"], **options)
    if answer["table"] == "homogeneity":  # `test_effects.py` has R's rows for the terms
        table = table.filter(table["term"].is_in(["intercepts", "slopes", "all", "Error"]))
    for name, values in answer["columns"].items():
        expected = near_column(name, values)
        if answer["table"] == "pairwise" and name != "diff":
            # R's studentized range is good to about 1e-9, and its quantile to seven digits.
            expected = near(values, 1e-9, 1e-9) if name == "p_adj" else near(values, 1e-7, 1e-7)
        assert table[name].to_list() == expected, name


@pytest.mark.parametrize("answer", DESIGN_ANSWERS["tables"], ids=label)
def test_designed_experiment(formula_engine, answer):
    call, tolerance = getattr(formula_engine, answer["table"]), answer["tolerance"]
    table = call(DESIGNS[answer["data"]], answer["formula"], **answer["options"])
    for name, values in answer["columns"].items():
        # Where R integrates, its error in p is absolute.
        integrated = name == "p_adj" and tolerance > 1e-9
        expected = (
            near(values, 0, tolerance) if integrated else near_column(name, values, tolerance)
        )
        assert table[name].to_list() == expected, name
