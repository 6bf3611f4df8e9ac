"""R's answers for 31 models on public data."""

import polars as pl
import pytest
from engines import ENGINES, FORMULA_ENGINES
from helpers import REFERENCE, near, near_column, reference, require_reference
from scipy import stats

CASES = {case["name"]: case for case in reference("r/cases.json") or []}
ROW_COLUMNS = ("fitted", "resid", "leverage", "std_resid", "student_resid", "cooks_d")


for each in CASES.values():
    each["frame"] = pl.read_csv(REFERENCE / "r" / each["data"], infer_schema_length=None)
    each["options"] = {"weights": each["weights"]}


def on_each(engines, *, wanted=lambda engine, case: True):
    """Run a test on the cases that each engine can express."""
    pairs = [
        pytest.param(engine, case, id=f"{name}-{case['name']}")
        for name, engine in engines.items()
        for case in CASES.values()
        if engine.can(case["frame"], case["formula"], case["options"]) and wanted(engine, case)
    ]
    return pytest.mark.parametrize(("engine", "case"), pairs or [(None, None)])


@pytest.fixture(autouse=True)
def _present():
    require_reference()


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
        assert rows[name].to_list() == near_column(name, [row[name] for row in expected], rel), name


@on_each(ENGINES)
def test_summary(engine, case):
    for rows, glance in by_group(case, run(engine, "summary", case), "glance"):
        if glance["df_resid"] == 0:  # R's adjusted R² of a lone intercept is 0 even then
            glance = glance | {"adj_r2": None}
        if glance["ss_total"] == 0:  # and so is its R² of a single row
            glance = glance | {"r2": None}
        check(rows, [glance], set(glance) - {"rank"}, engine.tolerance)


@on_each(ENGINES)
def test_coefficients(engine, case):
    for rows, expected in by_group(case, run(engine, "coefficients", case), "coefficients"):
        assert rows["term"].to_list() == [label(row["parts"]) for row in expected]
        names = ["estimate", "std_error", "t", "p_value", "conf_low", "conf_high"]
        check(rows, expected, names, engine.tolerance)


# An aggregate takes an interaction as one more column, which changes what Type II adjusts for.
@on_each(ENGINES, wanted=lambda e, case: e.takes("vcov") or not {*":*"} & {*case["formula"]})
def test_type_two(engine, case):
    check_anova(engine, case, 2, {})


@on_each(FORMULA_ENGINES)
@pytest.mark.parametrize("ss_type", [1, 3])
def test_other_types(engine, case, ss_type):
    check_anova(engine, case, ss_type, {"ss_type": ss_type})


def check_anova(engine, case, ss_type, options):
    for rows, expected in by_group(case, run(engine, "anova", case, **options), f"anova{ss_type}"):
        expected = [row for row in expected if row["term"] != "(Intercept)"]
        if ss_type == 1:
            rows = rows.filter((pl.col("df") > 0) | (pl.col("term") == "Error"))
        assert rows["term"].to_list() == [r["term"].replace("Residuals", "Error") for r in expected]
        check(rows, expected, ["df", "ss", "ms", "f", "p_value"], engine.tolerance)


@on_each(FORMULA_ENGINES)
def test_rows(engine, case):
    table = run(engine, "augment", case).with_row_index("row")
    for rows, expected in by_group(case, table, "rows"):
        rows = rows.filter(pl.col("fitted").is_not_null())
        for name in ("row", *ROW_COLUMNS):
            assert rows[name].to_list() == near(expected[name], 1e-7, 1e-10), name


@on_each(FORMULA_ENGINES)
def test_diagnostics(engine, case):
    tests = {
        "shapiro": ("shapiro_w", "shapiro_p"),
        "jarque_bera": ("jarque_bera", "jarque_bera_p"),
        "breusch_pagan": ("breusch_pagan", "breusch_pagan_p"),
        "reset": ("reset_f", "reset_p"),
    }
    for rows, expected in by_group(case, run(engine, "diagnostics", case), "diagnostics"):
        row = rows.row(0, named=True)
        assert row["press"] == near(expected["press"], 1e-7)
        if case["weights"] is None:
            assert row["durbin_watson"] == near(expected["durbin_watson"], 1e-7)
            # R has no RESET where only one of the powers is new, as with three values of x.
            has_reset = expected["reset"] is not None or case["name"] == "worked_yield_moisture"
            assert (row["reset_f"] is not None) == has_reset
        for name, columns in tests.items():
            if test := expected[name]:
                if name == "jarque_bera":  # tseries takes 1 - cdf, which rounds a tiny p to 0
                    test = test | {"p_value": stats.chi2.sf(test["statistic"], 2)}
                for column, wanted in zip(columns, ("statistic", "p_value"), strict=True):
                    assert row[column] == near_column(column, test[wanted], 1e-7), name


@on_each({name: ENGINES[name] for name in ("frame", "lazy", "table_macro")})
def test_robust_errors_and_vif(engine, case):
    for se in ("hc0", "hc1", "hc2", "hc3"):
        table = run(engine, "coefficients", case, se=se)
        for rows, expected in by_group(case, table, "coefficients"):
            errors = [r[f"se_{se}"] for r in expected]
            if case["name"] in ("mtcars_empty_cell", "mtcars_tiny_groups"):
                # Where the sandwich is 0, R gives 0 or 1e-7, and we give no error at all.
                errors = [None if (error or 0) < 2e-7 else error for error in errors]
            assert rows["std_error"].to_list() == near(errors, 1e-7)
    for rows, expected in by_group(case, table, "diagnostics"):
        if expected["vif"]:
            assert dict(rows.select("term", "vif").rows()[1:]) == near(expected["vif"], 1e-7)


@on_each(FORMULA_ENGINES, wanted=lambda _, case: case["groups"][0]["tukey"])
def test_one_way_tests_and_tukey(engine, case):
    for test, wanted in {
        "welch": "welch",
        "levene": "levene_median",
        "bartlett": "bartlett",
    }.items():
        for rows, expected in by_group(case, run(engine, "oneway", case).filter(test=test), wanted):
            names = {"f": "statistic", "df": "df1"}
            expected = {names.get(name, name): value for name, value in expected.items()}
            check(rows, [expected], expected, 1e-9)
    factor = case["formula"].split("~")[1].strip()
    for rows, expected in by_group(case, run(engine, "pairwise", case, factor=factor), "tukey"):
        check(rows, expected, ["level", "versus", "diff"], 1e-9)
        # R's own studentized range is good to about 1e-9, of a probability or an interval's width.
        assert rows["p_adj"].to_list() == near([row["p_adj"] for row in expected], 1e-9, 1e-9)
        widths = [row["conf_high"] - row["conf_low"] for row in expected]
        assert (rows["conf_high"] - rows["conf_low"]).to_list() == near(widths, 1e-9)


def test_a_one_level_factor_leaves_the_rest_to_be_fitted(formula_engine):
    eights = pl.read_csv(REFERENCE / "r" / "mtcars.csv").filter(cyl=8)
    assert formula_engine.row(eights, "mpg ~ C(vs) + wt") == near(
        formula_engine.row(eights, "mpg ~ wt") | {"fit_status": "rank_deficient"}
    )


def public(name):
    return pl.read_csv(REFERENCE / "r" / f"{name}.csv", infer_schema_length=None)


def test_shares_comparisons_and_lack_of_fit(interface):
    cars = public("mtcars"), "mpg ~ wt + hp + qsec"
    shares = interface.importance(*cars)["r2"].to_list()
    assert shares == near([0.46281921, 0.29285186, 0.07909669], abs=5e-9)
    compared = interface.compare(*cars, reduced="wt")["ss", "df", "f"].row(0)
    assert compared == near((92.263, 2, 6.9423), 1e-5)
    tested = interface.test(*cars, hypothesis="wt = -4")["f", "p_value"].row(0)
    assert tested == near((0.2272, 0.6373), abs=5e-5)
    misfit = interface.lack_of_fit(public("toothgrowth"), "len ~ dose")["ss", "df", "f"].rows()
    assert misfit == near([(202.13, 1, 11.232), (1025.8, 57, None)], 5e-5)


@pytest.mark.parametrize("name", ["frame", "table_macro"])
def test_insulation_changes_the_line(name):
    table = ENGINES[name].homogeneity(public("whiteside"), "gas ~ temp", "insul", across="insul")
    assert table["f"][:2].to_list() == near([318.451, 12.893], abs=5e-4)
    assert table["ss", "df"].row(-1) == near((5.425, 52), abs=5e-4)
