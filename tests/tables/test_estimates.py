"""Coefficients by name, and the names that a term answers to."""

import polars as pl
import pytest
from engines import ERRORS, INTERFACES, query
from helpers import assert_same, random_frame

import polars_regstat as rs

DATA = random_frame(3, 5000, 4, nulls=0.02).with_columns(
    z=pl.when(pl.col("g") == 1).then("x").otherwise("z")  # aliased in one group
)


def pivoted(formula, **options):
    table = rs.fit(DATA, formula, by="g", **options).coefficients()
    return table.pivot("term", index=["g", "fit_status"], values="estimate")


@pytest.mark.parametrize("interface", ["frame", "table_macro", "command"])
@pytest.mark.parametrize(
    "formula",
    ["y ~ x + z", "y ~ a * x + C(w)", "y ~ x + b | a", "y ~ center(x) + Error(a)", "y ~ x - 1"],
)
def test_a_table_is_the_coefficients_pivoted(interface, formula):
    found, expected = INTERFACES[interface].estimates(DATA, formula, "g"), pivoted(formula)
    names = [name for name in expected.columns[2:] if interface != "table_macro" or "[" not in name]
    assert_same(found, expected["g", *names, "fit_status"])


def test_the_structs():
    expected = pivoted("y ~ x + z", weights="w").drop("fit_status")
    struct = rs.col("y").regstat.estimates("x", "z", weights="w")
    assert_same(DATA.group_by("g").agg(struct).sort("g", nulls_last=True).unnest("y"), expected)
    text = "SELECT g, unnest(regstat_estimates(y, x, z, weights := w)) FROM t GROUP BY g ORDER BY g"
    assert_same(query(text, DATA), expected)
    beside_a_factor = DATA.select(rs.col("y").regstat.estimates("a", "x")).unnest("y")
    assert_same(beside_a_factor, rs.fit(DATA, "y ~ a + x").estimates()["(Intercept)", "x"])


def test_responses_and_groups_that_lack_a_level():
    data = DATA.with_columns(y=pl.when(pl.col("a") != "a3").then("y"))
    table = rs.fit(data, "y + x ~ a").estimates()
    assert table.columns == ["response", "(Intercept)", "a[a2]", "a[a3]", "fit_status"]
    assert table["a[a3]"].is_null().to_list() == [True, False]
    table = rs.fit(DATA.remove(g=0, a="a3"), "y ~ a", by="g").estimates()
    assert table["a[a3]", "fit_status"].row(0) == (None, "rank_deficient")


def test_a_term_that_is_also_a_key(formula_engine):
    with pytest.raises(ERRORS, match="rename it"):
        INTERFACES["frame"].estimates(DATA, "y ~ x + w", "w")
    with pytest.raises(ERRORS, match="clashes"):
        formula_engine.predict(DATA, "y ~ x", interval="confidence", name="low")


@pytest.mark.parametrize("name", ["a", "C(a)", "C( a , ref = 'a2' )", 'factor(`a`,ref="a2")'])
def test_a_factor_answers_to_every_spelling(interface, name):
    formula, written = 'y ~ C(a, ref="a2") * x', 'C(a, ref="a2")'
    for table, option, text in [
        ("test", "hypothesis", "{0}[a1] + {0}[a3]:x = 0"),
        ("means", "factor", "{}"),
        ("compare", "reduced", "{} + x"),
    ]:
        run = getattr(interface, table)
        found, expected = (run(DATA, formula, **{option: text.format(n)}) for n in (name, written))
        assert_same(*(own.drop("hypothesis", strict=False) for own in (found, expected)))


def test_another_reference_is_another_coefficient(interface):
    with pytest.raises(ERRORS, match="not a coefficient"):
        interface.test(DATA, 'y ~ C(a, ref="a2")', hypothesis="C(a, ref='a1')[a3] = 0")
