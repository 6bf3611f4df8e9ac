"""Small inputs with known answers, each standing for a kind of fault."""

import math
from datetime import date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest
from engines import ENGINES, FORMULA_ENGINES
from helpers import YIELD, B, b_plus, cells, near

import polars_regstat as rs
from polars_regstat.catalogue import TABLES
from polars_regstat.requests import Request


def assert_is_b(engine, data, formula="y ~ x", **options):
    slope = engine.coefficients(data, formula, **options).row(1, named=True)
    assert [slope["estimate"], slope["std_error"], slope["p_value"]] == near(
        [1.1, 0.519615, 0.168478], 3e-6
    )
    row = engine.row(data, formula, **options)
    assert [row["n"], row["ss_resid"], row["ss_total"]] == near([4, 2.7, 8.75], 1e-6)
    return row


def test_textbook_yield(engine):
    table = rs.anova_table(engine.summary(YIELD, "yield ~ time + moisture"))
    assert table["term"].to_list() == ["Model", "Error", "Total"]
    assert table["df"].to_list() == [2, 9, 11]
    assert table["ss"].to_list() == near([31.124167, 1.345, 32.469167], 1e-7)
    assert table["ms"].to_list() == near([15.562083, 0.149444, 2.951742], 3e-6)
    assert table["f"].to_list() == near([104.1329, None, None], 1e-6)


def test_textbook_predictors_alone():
    table = rs.fit(pl.DataFrame(YIELD), "yield ~ time + moisture").marginal()
    assert table["intercept"].to_list() == near([-1.7333, 7.908], 1e-4)
    assert table["slope"].to_list() == near([1.3167, -8], 1e-4)
    assert table["std_error"].to_list() == near([0.2076, 5.847], 2e-4)
    assert table["p_value"].to_list() == near([8.44e-05, 0.20119], 1e-3)
    assert table["ss_model"].to_list() == near([26.004167, 5.12], 1e-7)
    assert table["ss_joint"].to_list() == near(table["ss_model"].to_list())


def test_textbook_row_shares(formula_engine):
    row = formula_engine.augment(YIELD, "yield ~ time").select("sq_total", "sq_model", "sq_resid")
    assert row.row(0) == near((1.46, 3.90, 0.59), abs=0.005)


@pytest.mark.parametrize("table", ["summary", "coefficients", "anova"])
def test_columns_are_the_same_everywhere(engine, table):
    assert getattr(engine, table)(B, "y ~ x").schema == pl.Schema(Request(table, None).schema)


def test_bad_groups_leave_the_others_alone(engine):
    data = {
        "g": [*"bbbb", "one", "two", "two", "void", "wild", "wild"],
        "x": [*B["x"], 1, 1, 2, 1, 1, 2],
        "y": [*B["y"], 7, 1, 3, None, 1, math.inf],
    }
    summary = engine.summary(data, "y ~ x", "g")
    assert summary["fit_status"].to_list() == [
        "ok", "too_few_rows", "no_resid_df", "no_data", "invalid_value",
    ]  # fmt: skip
    assert summary["n"].to_list() == [4, 1, 2, 0, 2]
    assert summary["r2"].to_list() == near([121 / 175, None, 1, None, None])
    slopes = engine.coefficients(data, "y ~ x", "g").filter(term="x")
    assert slopes["estimate"].to_list() == near([1.1, None, 2, None, None])
    assert slopes["std_error"].to_list() == near([0.27**0.5, None, None, None, None])


@pytest.mark.parametrize("x", [[2.0] * 4, [0.1] * 4, [0.3, 0.1 + 0.2, 0.3, 0.3]])
def test_constant_predictor(engine, x):
    row = engine.row(B | {"x": x}, "y ~ x")
    assert (row["ss_total"], row["r2"], row["f"]) == (near(8.75), 0, None)
    assert row["fit_status"] == "rank_deficient"
    assert engine.coefficients(B | {"x": x}, "y ~ x")["estimate"].to_list() == near([2.75, None])


def test_constant_response(engine):
    row = engine.row(B | {"y": [0.1] * 4}, "y ~ x")
    assert (row["ss_total"], row["r2"], row["fit_status"]) == (0, None, "constant_response")


@pytest.mark.parametrize("row", [(5, math.nan), (5, None), (math.nan, math.inf), (None, 1)])
def test_missing_rows_are_dropped_and_counted(engine, row):
    assert assert_is_b(engine, b_plus(*row))["n_dropped"] == 1


@pytest.mark.parametrize("row", [(5, math.inf), (-math.inf, 1), (1e200, 1), (5, 1e200)])
def test_infinity_and_overflow_are_invalid(engine, row):
    found = engine.row(b_plus(*row), "y ~ x")
    assert (found["fit_status"], found["r2"], found["ss_total"]) == ("invalid_value", None, None)


@pytest.mark.parametrize(("x", "term"), [(-1, "log(x)"), (0, "log(x)"), (math.inf, "I(1/x)")])
def test_a_transform_that_is_not_finite_is_invalid(formula_engine, x, term):
    assert formula_engine.row(b_plus(x, 4), f"y ~ {term}")["fit_status"] == "invalid_value"


def test_offset(engine):
    assert_is_b(engine, B | {"x": [x + 1.7e9 for x in B["x"]]})


@pytest.mark.parametrize("order", ["seconds + days", "days + seconds", "days + since"])
def test_a_column_in_other_units_is_aliased(engine, order):
    data = pl.DataFrame({"since": range(10), "y": [1.0, 3, 2, 5, 4, 4, 8, 7, 9, 12]})
    data = data.with_columns(
        seconds=pl.col("since") + 1.7e9, days=(pl.col("since") + 1.7e9) / 86400
    )
    assert engine.row(data, f"y ~ {order}")["fit_status"] == "rank_deficient"
    assert engine.coefficients(data, f"y ~ {order}")["estimate"][2] is None


def test_copy_of_a_predictor_has_no_estimate(engine):
    data = B | {"z": [2 * x for x in B["x"]]}
    assert engine.coefficients(data, "y ~ x + z")["estimate"].to_list() == near([0, 1.1, None])
    assert engine.row(data, "y ~ x + z")["df_resid"] == 2


def test_no_intercept_is_uncentred(formula_engine):
    data = {"x": [1, 2, 3], "y": [11, 10, 12]}
    assert formula_engine.coefficients(data, "y ~ x - 1")["estimate"].to_list() == near([67 / 14])
    assert formula_engine.row(data, "y ~ 0 + x")["r2"] == near(0.878474, 1e-6)


def test_perfect_fit(engine):
    data = {"x": [11, 12, 13.5], "y": [1.1, 1.2, 1.35]}
    row = engine.row(data, "y ~ x")
    assert [row[name] for name in ("r2", "ss_resid", "f", "p_value")] == [1, 0, math.inf, 0]
    assert row["fit_status"] == "perfect_fit"
    assert engine.coefficients(data, "y ~ x")["p_value"].to_list() == [None, 0]


@pytest.mark.parametrize(
    "x",
    [
        pl.Series([1, 2, 3, 4], dtype=pl.UInt8),
        pl.Series(B["x"], dtype=pl.Float32),
        pl.Series([Decimal(f"{day}.00") for day in (1, 2, 3, 4)]),
        pl.Series([date(2024, 1, day) for day in (1, 2, 3, 4)]),
        *(
            pl.Series([datetime(2024, 1, day) for day in (1, 2, 3, 4)], dtype=pl.Datetime(*unit))
            for unit in [("ms",), ("ns",), ("us", "UTC")]
        ),
        pl.Series([timedelta(days=day) for day in (1, 2, 3, 4)]),
    ],
    ids=lambda x: str(x.dtype),
)
def test_every_numeric_type_and_time_in_days(engine, x):
    assert_is_b(engine, B | {"x": x})


def test_null_key_is_a_group(engine):
    data = pl.concat([pl.DataFrame(B).with_columns(g=pl.lit(g, pl.String)) for g in (None, "a")])
    assert engine.summary(data, "y ~ x", "g").select("g", "n").rows() == [("a", 4), (None, 4)]


@pytest.mark.parametrize("table", ["summary", "coefficients", "anova"])
def test_empty_input_gives_the_full_schema(engine, table):
    found = getattr(engine, table)(pl.DataFrame(B).with_columns(g=1).clear(), "y ~ x", "g")
    assert (found.height, found.columns) == (0, ["g", *Request(table, None).schema])


@pytest.mark.parametrize(
    ("table", "name"), [(t, n) for t in TABLES for n, e in FORMULA_ENGINES.items() if e.takes(t)]
)
def test_empty_input_gives_every_table(table, name):
    data = pl.DataFrame(B).with_columns(g=1, A=pl.lit("a")).clear()
    needed = {
        "factor": "A",
        "reduced": "x",
        "hypothesis": "x = 1",
        "across": "g",
        "contrasts": "poly",
    }
    options = {option: needed[option] for option in TABLES[table].options if option in needed}
    formula = {"oneway": "y ~ A", "variance_components": "y ~ x + Error(A)", "inverse": "y ~ x"}
    formula = formula.get(table, "y ~ A * x")
    found = getattr(FORMULA_ENGINES[name], table)(data, formula, "g", **options)
    own = Request(table, None, **options).output
    assert (found.height, found.columns[-len(own) :]) == (0, own)


@pytest.mark.parametrize("weight", [0, None, math.nan])
def test_a_row_with_no_weight_is_dropped(formula_engine, weight):
    data = b_plus(5, 99) | {"w": [1.0, 1, 1, 1, weight]}
    assert assert_is_b(formula_engine, data, weights="w")["n_dropped"] == 1
    last = formula_engine.augment(data, "y ~ x", weights="w").row(4, named=True)
    assert [last["fitted"], last["resid"]] == near([5.5, 93.5] if weight == 0 else [None, None])
    assert last["leverage"] is last["sq_resid"] is None


@pytest.mark.parametrize(("weight", "kind"), [(-1, "precision"), (1.5, "frequency")])
def test_impossible_weights_are_invalid(formula_engine, weight, kind):
    row = formula_engine.row(B | {"w": [1.0, 1, 1, weight]}, "y ~ x", weights="w", weight_kind=kind)
    assert row["fit_status"] == "invalid_value"


@pytest.mark.parametrize(
    ("kind", "error", "df"), [("frequency", 0.377801, 3), ("precision", 0.462710, 2)]
)
def test_kinds_of_weight(formula_engine, kind, error, df):
    data, options = B | {"w": [1, 1, 1, 2]}, {"weights": "w", "weight_kind": kind}
    slope = formula_engine.coefficients(data, "y ~ x", **options).row(1, named=True)
    assert [slope["estimate"], slope["std_error"]] == near([41 / 34, error], 2e-6)
    assert formula_engine.row(data, "y ~ x", **options)["df_resid"] == df


def test_residuals_align_with_interleaved_groups(formula_engine):
    data = {"g": [*"ababab"], "x": [1, 1, 2, 2, 3, 3], "y": [1, 10, 3, 20, 2, 60]}
    resid = formula_engine.augment(data, "y ~ x", "g")["resid"]
    assert resid.to_list() == near([-0.5, 5, 1, -10, -0.5, 5])


def test_three_types_in_an_unbalanced_table(formula_engine):
    data = cells(au=[1, 3], av=[4], bu=[5, 7], bv=[12, 14])
    first, second, third = (formula_engine.anova(data, "y ~ A * B", ss_type=t) for t in (1, 2, 3))
    assert [first["ss"][0], second["ss"][0]] == near([1681 / 21, 60])
    assert third["ss"].to_list() == near([67.6, 32.4, 10, 6])
    assert third["df"].to_list() == [1, 1, 1, 3]


def test_empty_cell(formula_engine):
    data = cells(au=[1, 3], av=[4, 6], bu=[9, 11])
    first, second, third = (formula_engine.anova(data, "y ~ A * B", ss_type=t) for t in (1, 2, 3))
    assert first.select("df", "ss").rows() == [
        (1, near(169 / 3)),
        (1, near(9)),
        (0, None),
        (3, near(6)),
    ]
    assert second["ss"][0] == near(64)
    assert third["ss"].to_list() == near([None, None, None, 6])


def test_unused_enum_level_takes_no_df_and_order_sets_the_reference(formula_engine):
    data = cells(au=[1, 3], bu=[5, 7]).cast({"A": pl.Enum(["c", "b", "a"])})
    assert formula_engine.anova(data, "y ~ A").select("df", "ss", "f").row(0) == near((1, 16, 8))
    names = formula_engine.coefficients(data, "y ~ A").select("term", "reference")
    assert names.rows() == [("(Intercept)", None), ("A[a]", "b")]


def test_type_one_keeps_the_written_order(formula_engine):
    table = formula_engine.anova(B | {"A": [*"aabb"]}, "y ~ x + A", ss_type=1)
    assert table["ss"].to_list()[:2] == near([6.05, 2.45])


def test_levels_without_spread_are_a_perfect_fit(formula_engine):
    table = formula_engine.anova(cells(au=[0.1] * 2, bu=[0.7] * 3), "y ~ A")
    assert table["ss"].to_list() == [near(0.432), 0]
    assert table["fit_status"][0] == "perfect_fit"


def test_effect_sizes(formula_engine):
    row = formula_engine.anova(cells(au=[1, 3], av=[4], bu=[5, 7], bv=[12, 14]), "y ~ A * B").row(
        0, named=True
    )
    total = 440 - 46**2 / 7
    assert [row["eta2"], row["partial_eta2"], row["omega2"]] == near(
        [60 / total, 60 / 66, 58 / (total + 2)]
    )


def test_levels_and_references_are_per_group(formula_engine):
    data = {"g": [1] * 4 + [2] * 4 + [3] * 2, "A": [*"aabbbbcc", "c", None], "y": range(10)}
    table = formula_engine.coefficients(data, "y ~ A", "g").filter(pl.col("term") != "(Intercept)")
    assert table.select("g", "term", "reference").rows() == [(1, "A[b]", "a"), (2, "A[c]", "b")]
    assert formula_engine.summary(data, "y ~ A", "g")["n_dropped"].to_list() == [0, 0, 1]


@pytest.mark.parametrize(
    ("values", "term", "name", "reference"),
    [
        ([True, True, False, False], "A", "A[true]", "false"),
        ([2.0, 2.0, 10.0, 10.0], "C(A)", "C(A)[10]", "2"),
        ([2.0, 2.0, 10.0, 10.0], "C(A, ref=10.0)", "C(A, ref=10.0)[2]", "10"),
        ([*"aabb"], "C(A, ref='b')", "C(A, ref='b')[a]", "b"),
        (["1", "1", "2", "2"], "A", "A[2]", "1"),
        (pl.Series([*"zzaa"], dtype=pl.Categorical), "A", "A[z]", "a"),
    ],
)
def test_kinds_of_factor(formula_engine, values, term, name, reference):
    table = formula_engine.coefficients(B | {"A": values}, f"y ~ {term}")
    assert table.select("term", "reference").row(1) == (name, reference)


def test_nesting_and_aliased_margins_match_plain_columns(formula_engine, trial):
    data = trial.with_columns(
        copy="dose", high=(pl.col("dose") == "high").cast(int), rain=pl.col("rain") + 1e4
    )
    nested = formula_engine.row(data, "yield ~ dose / variety")
    assert nested == near(formula_engine.row(data, "yield ~ dose * variety"))
    ours = formula_engine.coefficients(data, "yield ~ high + copy * rain")["estimate"].to_list()
    data = data.with_columns(low=1 - pl.col("high"))
    plain = ENGINES["frame"].coefficients(data, "yield ~ high + low + rain + low:rain")
    assert ours == near(plain["estimate"].to_list(), 1e-7)


def test_a_group_with_no_levels_keeps_a_row(formula_engine):
    data = {"g": [1, 1, 2], "A": ["a", "a", None], "y": [1, 2, 3]}
    table = formula_engine.coefficients(data, "y ~ A - 1", "g")
    assert table.select("g", "fit_status").rows() == [(1, "ok"), (2, "no_data")]


def test_awkward_names_and_levels(formula_engine):
    key, y, factor, x = 'the "site"; --', "récolte d'été", "select", "a`b\\ c"
    levels = ["it's; DROP", "it's; DROP", 'é "x"', 'é "x"']
    data = {key: ["k'"] * 4, y: B["y"], factor: levels, x: B["x"]}
    table = formula_engine.coefficients(data, f"`{y}` ~ `a\\`b\\\\ c` + select", key)
    assert table["term"].to_list() == ["(Intercept)", x, 'select[é "x"]']
    assert table.columns[0] == key
