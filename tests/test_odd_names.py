"""A column's name is never read as a pattern, whatever its role."""

from datetime import date

import polars as pl
import pytest
from helpers import assert_same, near, random_frame

import polars_regstat as rs
from polars_regstat.cli import main

DATA = random_frame(3, 5000, nulls=0.02).with_columns(
    day=date(2024, 1, 1) + pl.duration(days=pl.row_index()),
    dose=(pl.row_index() % 3) / 2,
    id=pl.format("a long label of unit {}", pl.row_index() % 9),
)
CALLS = {
    "coefficients": ("y ~ a + x + day + C(dose)", {"cluster": "id"}),
    "vcov": ("y ~ x | id", {"se": "hac", "order_by": "day", "cluster": "id"}),
    "diagnostics": ("y ~ x", {"order_by": "z"}),
    "lack_of_fit": ("y ~ dose", {}),
    "contrast": ("y ~ C(dose) * a", {"factor": "dose", "contrasts": "poly", "within": "a"}),
    "augment": ("y ~ a + x", {}),
    "predict": ("y ~ a + x", {"interval": "prediction"}),
}


def as_pattern(text):
    return f"^{text}!$"


PATTERNS = DATA.rename(as_pattern)


def quoted(formula):
    for name in ("y", "x", "a", "day", "dose", "id"):
        formula = pl.Series([formula]).str.replace_all(rf"\b{name}\b", f"`^{name}!$$`").item()
    return formula


@pytest.mark.parametrize("table", CALLS)
@pytest.mark.parametrize(("keys", "in_order"), [(["g"], False), (["h", "b"], True)])
@pytest.mark.parametrize("interface", ["frame", "scan", "table_macro", "command"], indirect=True)
def test_names_that_look_like_patterns(interface, table, keys, in_order):
    formula, options = CALLS[table]
    data = DATA.sort(keys) if in_order else DATA
    expected = getattr(interface, table)(data, formula, keys, weights="w", **options)
    named = {
        option: as_pattern(value) if value in DATA.columns else value
        for option, value in (options | {"weights": "w"}).items()
    }
    patterns = data.rename(as_pattern)
    found = getattr(interface, table)(patterns, quoted(formula), map(as_pattern, keys), **named)
    found.columns = expected.columns
    numbers = [name for name, dtype in expected.schema.items() if dtype.is_float()]
    assert_same(found[numbers], expected[numbers])


def test_a_fit_of_such_names_merges_rolls_saves_and_reports(tmp_path):
    fit = rs.fit(PATTERNS, quoted("y ~ a + x"), by=["^h!$", "^w!$"])
    plain = rs.fit(DATA, "y ~ a + x", by=["h", "w"])
    fit.save(tmp_path / "fit")
    found = rs.load(tmp_path / "fit").merge(fit).rolling("^w!$", window_size=2).rollup("^w!$")
    expected = plain.merge(plain).rolling("w", window_size=2).rollup("w")
    assert_same(found.summary()[:, 1:], expected.summary()[:, 1:])
    assert_same(fit.homogeneity("^h!$")[:, 2:], plain.homogeneity("h")[:, 2:])
    assert "^a!$" in fit.to_text()
    for suffix in ("html", "xlsx", "md"):
        fit.report(tmp_path / f"report.{suffix}")


def test_a_formula_in_an_expression_takes_such_a_name(formula_engine):
    found = formula_engine.anova(DATA.rename({"a": "^a$"}), "y ~ `^a$` * x", "g")
    assert_same(found.drop("term"), formula_engine.anova(DATA, "y ~ a * x", "g").drop("term"))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_the_command_reads_and_writes_such_names(suffix, tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / f"out.{suffix}"
    PATTERNS.write_csv(source)
    assert main([str(source), quoted("y ~ a + day"), "--by", "^h!$", "-o", str(output)]) == 0
    table = pl.read_csv(output) if suffix == "csv" else pl.read_parquet(output)
    assert table["r2"].to_list() == near(
        rs.fit(DATA, "y ~ a + day", by="h").summary()["r2"].to_list()
    )
