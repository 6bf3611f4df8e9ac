import formulaic
import numpy as np
import polars as pl
import pytest
from engines import ERRORS
from helpers import B, near, random_frame
from hypothesis import given, settings
from hypothesis import strategies as st

import polars_regstat as rs
from polars_regstat.model.formula import parse

right_sides = st.recursive(
    st.sampled_from("abcde"),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+*:/"), inner),
    max_leaves=7,
)


@settings(max_examples=200)
@given(right_sides, st.sampled_from(["", " - a:b", " - 1", " + (a + b + c)**2"]))
def test_terms_match_formulaic(right, more):
    ours, theirs = parse(f"y ~ {right}{more}"), formulaic.Formula(f"y ~ {right}{more}").rhs
    labels = [[v.label for v in term] for term in ours.terms] + [["1"]] * ours.intercept
    found = set(map(frozenset, labels))
    assert found == {frozenset(map(str, term.factors)) for term in theirs}
    assert parse(str(ours)) == ours


@settings(max_examples=300)
@given(st.text("xy ~+-*/:^()`'\\,.01IC=", max_size=14))
def test_any_text_parses_or_gets_a_formula_error(text):
    try:
        parsed = parse(f"y ~ {text}", ["x", "z"])
    except rs.FormulaError:
        return
    assert parse(str(parsed)) == parsed


def test_keywords_are_names_and_powers_bind_tightest(formula_engine):
    data = random_frame(0).rename({"a": "class"}).with_columns(pl.col("y").exp().alias("yield"))
    table = formula_engine.coefficients(data, "log(yield) ~ C(class) + I(2*x^2 + z)")
    assert table["term"][-1] == "I(2*x^2 + z)"
    plain = formula_engine.coefficients(
        data.with_columns(u=2 * pl.col("x") ** 2 + pl.col("z")), "y ~ class + u"
    )
    assert table["estimate"].to_list() == near(plain["estimate"].to_list())


@pytest.mark.parametrize(
    ("text", "function"),
    [
        *((f"{name}(x)", getattr(np, name)) for name in ["log2", "log10", "exp", "sqrt"]),
        ("log1p(x * 1e-12)", lambda x: np.log1p(x * 1e-12)),
        ("abs(x - 2)", lambda x: abs(x - 2)),
        ("I(-x^2)", lambda x: -(x**2)),
        ("I(2**-x / 3 - 1 - x)", lambda x: 2.0**-x / 3 - 1 - x),
        ("I(x^2^0.5)", lambda x: x ** (2**0.5)),
    ],
)
def test_transforms(formula_engine, text, function):
    data = {"x": [1, 2, 3, 4], "y": B["y"], "u": function(np.array(B["x"]))}
    ours, plain = (
        formula_engine.coefficients(data, f"y ~ {t}")["estimate"][1] for t in (text, "u")
    )
    assert ours == near(plain)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x^2", r"I\(x\^2\)"),
        ("y - x ~ x", r"I\(…\)"),
        ("y ~ x +", "expected a column but found the end"),
        ("y ~ (x", r"expected '\)'"),
        ("y x", "needs a response"),
        ("y ~ 2 * x", "2 is not a term"),
        ("y ~ my x", "backticks"),
        ("y ~ y + x", "both sides"),
        ("y ~ 0", "no terms"),
        ("y ~ " + "(" * 500 + "x", "nested"),
        ("y ~ " + "*".join(f"x{at}" for at in range(40)), "2,000 terms"),
        ("y ~ __import__('os').getcwd()", r"__import__\(\) is not allowed"),
        ("y ~ I(getenv('HOME'))", r"getenv\(\) is not allowed"),
        ("y ~ x; DROP TABLE t", "found ';'"),
    ],
)
def test_bad_formulas_are_refused_by_name(formula_engine, formula, message):
    with pytest.raises(ERRORS, match=message):
        formula_engine.summary(B, formula)


def test_a_missing_margin_does_not_make_the_fit_depend_on_the_reference(formula_engine):
    data = random_frame(0)
    first, second = (
        formula_engine.row(data, f"y ~ {a} + b:x + {a}:b") for a in ("a", "C(a, ref='a3')")
    )
    assert first == near(second)
