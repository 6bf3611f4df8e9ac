"""R's answers for 31 models on public data."""

import polars as pl
import pytest
from engines import ENGINES, AggregateMacros
from helpers import REFERENCE, near, reference, require_reference

import polars_regstat as rs

CASES = {case["name"]: case for case in reference("r/cases.json") or [{"name": "absent"}]}
ROW_COLUMNS = ("fitted", "resid", "leverage", "std_resid", "student_resid", "cooks_d")


@pytest.fixture(params=CASES)
def case(request):
    require_reference()
    case = CASES[request.param]
    frame = pl.read_csv(REFERENCE / "r" / case["data"], infer_schema_length=None)
    return case | {"frame": frame}


def by_group(case, table, wanted):
    """Each group's rows of `table`, beside R's `wanted` where R has it."""
    assert table.select(case["by"] or pl.lit(0)).n_unique() == len(case["groups"])
    for group in case["groups"]:
        if group[wanted] is not None:
            same = [pl.col(key).eq_missing(value) for key, value in group["key"].items()]
            yield table.filter(*same or [True]), group[wanted]


def run(engine, table, case, **options):
    call = getattr(engine, table)
    return call(case["frame"], case["formula"], case["by"], weights=case["weights"], **options)


def label(parts):
    pieces = (p["variable"] + ("" if p["level"] is None else f"[{p['level']}]") for p in parts)
    return ":".join(pieces) or "(Intercept)"


def check(rows, expected, names, rel):
    for name in names:
        assert rows[name].to_list() == near([row[name] for row in expected], rel), name


def test_summary(engine, case):
    for rows, glance in by_group(case, run(engine, "summary", case), "glance"):
        if glance["df_resid"] == 0:  # R's adjusted R² of a lone intercept is 0 even then
            glance = glance | {"adj_r2": None}
        if glance["ss_total"] == 0:  # and so is its R² of a single row
            glance = glance | {"r2": None}
        check(rows, [glance], set(glance) - {"rank"}, engine.tolerance)


def test_coefficients(engine, case):
    for rows, expected in by_group(case, run(engine, "coefficients", case), "coefficients"):
        assert rows["term"].to_list() == [label(row["parts"]) for row in expected]
        names = ["estimate", "std_error", "t", "p_value", "conf_low", "conf_high"]
        check(rows, expected, names, engine.tolerance)


@pytest.mark.parametrize("ss_type", [1, 2, 3])
def test_anova(engine, case, ss_type):
    options = {"ss_type": ss_type}
    if isinstance(engine, AggregateMacros) and ss_type == 2:
        options = {} if ":" not in case["formula"] and "*" not in case["formula"] else options
    for rows, expected in by_group(case, run(engine, "anova", case, **options), f"anova{ss_type}"):
        expected = [row for row in expected if row["term"] != "(Intercept)"]
        if ss_type == 1:
            rows = rows.filter((pl.col("df") > 0) | (pl.col("term") == "Error"))
        assert rows["term"].to_list() == [r["term"].replace("Residuals", "Error") for r in expected]
        check(rows, expected, ["df", "ss", "ms", "f", "p_value"], engine.tolerance)


def test_rows(formula_engine, case):
    table = run(formula_engine, "augment", case).with_row_index("row")
    for rows, expected in by_group(case, table, "rows"):
        rows = rows.filter(pl.col("fitted").is_not_null())
        for name in ("row", *ROW_COLUMNS):
            assert rows[name].to_list() == near(expected[name], 1e-7, 1e-10), name


def test_diagnostics(formula_engine, case):
    tests = {
        "shapiro": ("shapiro_w", "shapiro_p"),
        "jarque_bera": ("jarque_bera", "jarque_bera_p"),
        "breusch_pagan": ("breusch_pagan", "breusch_pagan_p"),
        "reset": ("reset_f", "reset_p"),
    }
    for rows, expected in by_group(case, run(formula_engine, "diagnostics", case), "diagnostics"):
        row = rows.row(0, named=True)
        assert row["press"] == near(expected["press"], 1e-7)
        if case["weights"] is None:
            assert row["durbin_watson"] == near(expected["durbin_watson"], 1e-7)
            assert (row["reset_f"] is None) == (expected["reset"] is None)
        for name, columns in tests.items():
            if test := expected[name]:
                wanted = [test["statistic"], test["p_value"]]
                assert [row[column] for column in columns] == near(wanted, 1e-7), name


@pytest.mark.parametrize("name", ["frame", "lazy", "table_macro"])
def test_robust_errors_and_vif(name, case):
    for se in ("hc0", "hc1", "hc2", "hc3"):
        table = run(ENGINES[name], "coefficients", case, se=se)
        for rows, expected in by_group(case, table, "coefficients"):
            # R leaves 1e-7 in one standard error whose true value is 0.
            slack = 2e-7 if case["name"] == "mtcars_empty_cell" else 1e-12
            assert rows["std_error"].to_list() == near(
                [r[f"se_{se}"] for r in expected], 1e-7, slack
            )
    for rows, expected in by_group(case, table, "diagnostics"):
        if expected["vif"]:
            assert dict(rows.select("term", "vif").rows()[1:]) == near(expected["vif"], 1e-7)


def test_one_way_tests_and_tukey(case):
    if not case["groups"][0]["tukey"]:
        pytest.skip("not a one-factor model")
    fit = rs.fit(case["frame"], case["formula"], by=case["by"])
    for test, wanted in {
        "welch": "welch",
        "levene": "levene_median",
        "bartlett": "bartlett",
    }.items():
        for rows, expected in by_group(case, fit.oneway().filter(test=test), wanted):
            names = {"f": "statistic", "df": "df1"}
            expected = {names.get(name, name): value for name, value in expected.items()}
            check(rows, [expected], expected, 1e-9)
    factor = case["formula"].split("~")[1].strip()
    for rows, expected in by_group(case, fit.pairwise(factor), "tukey"):
        check(rows, expected, ["level", "versus", "diff"], 1e-9)
        # R's own studentized range is good to about 1e-9, of a probability or an interval's width.
        assert rows["p_adj"].to_list() == near([row["p_adj"] for row in expected], 1e-9, 1e-9)
        widths = [row["conf_high"] - row["conf_low"] for row in expected]
        assert (rows["conf_high"] - rows["conf_low"]).to_list() == near(widths, 1e-9)


def test_a_one_level_factor_leaves_the_rest_to_be_fitted(formula_engine):
    require_reference()
    eights = pl.read_csv(REFERENCE / "r" / "mtcars.csv").filter(cyl=8)
    assert formula_engine.row(eights, "mpg ~ C(vs) + wt") == near(
        formula_engine.row(eights, "mpg ~ wt")
    )
