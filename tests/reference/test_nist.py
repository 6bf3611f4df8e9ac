"""NIST's certified regressions and one-way analyses."""

import polars as pl
import pytest
from engines import ENGINES, query
from helpers import REFERENCE, digits, reference, require_reference

import polars_regstat as rs

PROBLEMS = reference("nist/certified.json") or {}
REGRESSIONS, ANOVAS = (
    [name for name, problem in PROBLEMS.items() if problem["kind"] == kind] or ["absent"]
    for kind in ("regression", "anova")
)


def load(name):
    require_reference()
    data = pl.read_csv(REFERENCE / "nist" / f"{name}.csv", infer_schema=False).cast(pl.Float64)
    return data, PROBLEMS[name]["formula"], PROBLEMS[name]["certified"]


def scores(summary, coefficients, certified):
    pairs = zip(coefficients["estimate"], certified["coefficients"], strict=True)
    return {
        "coefficients": min(digits(*pair) for pair in pairs),
        "ss_resid": digits(summary["ss_resid"][0], certified["ss_resid"]),
    }


def assert_as_good_as_r(name, found):
    problem = PROBLEMS[name]
    for what, value in found.items():
        bar = min(problem["peer_digits"]["r_lm"][what], problem["float64_ceiling"][what]) - 1
        assert value >= (7 if name == "Filip" else bar), what


@pytest.mark.parametrize(
    ("engine", "name"),
    [
        pytest.param(engine, name, id=f"{label}-{name}")
        for label, engine in ENGINES.items()
        for name in REGRESSIONS
        if name == "absent" or engine.can({}, PROBLEMS[name]["formula"], {})
    ],
)
def test_regression(engine, name):
    data, formula, certified = load(name)
    summary = engine.summary(data, formula)
    found = scores(summary, engine.coefficients(data, formula), certified)
    if engine is ENGINES["plain_sql"]:
        status = summary["fit_status"][0]
        assert status == "ill_conditioned" or (name != "Filip" and min(found.values()) >= 6)
    else:
        assert_as_good_as_r(name, found)


@pytest.mark.parametrize("name", ANOVAS)
def test_anova(formula_engine, name):
    data, formula, certified = load(name)
    f = formula_engine.anova(data, formula)["f"][0]
    assert digits(f, certified["f"]) >= min(13, PROBLEMS[name]["float64_ceiling"]["f"] - 0.5)


def merged_from_seven(data, formula):
    first, *others = (rs.fit(data.gather_every(7, at), formula) for at in range(7))
    for other in others:
        first = first.merge(other)
    return first


def test_longley_keeps_its_digits_when_merged():
    data, formula, certified = load("Longley")
    fit = merged_from_seven(data, formula)
    assert_as_good_as_r("Longley", scores(fit.summary(), fit.coefficients(), certified))


def test_smls09_keeps_its_digits_when_merged():
    data, formula, certified = load("SmLs09")
    f = merged_from_seven(data, formula).summary()["f"][0]
    assert digits(f, certified["f"]) >= PROBLEMS["SmLs09"]["float64_ceiling"]["f"] - 0.5


def test_a_score_is_right_or_null(score):
    y = load("SmLs09")[0]["y"]
    total = score(y, y)["ss_total"]  # the native aggregates keep their digits
    assert total is None or total == pytest.approx(((y - y[0]).var() * (len(y) - 1)), rel=1e-9)


def test_comoment_states_keep_their_guard():
    data = load("Filip")[0].with_row_index()
    powers = ", ".join(f"pow(x, {power})" for power in range(1, 11))
    states = query(f"SELECT regstat_state(y, {powers}) FROM t GROUP BY index % 2", data)
    assert rs.from_state(states).summary()["fit_status"].to_list() == ["ill_conditioned"]
