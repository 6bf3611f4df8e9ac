"""A bad call raises, and says why."""

import duckdb
import polars as pl
import pytest
from engines import ENGINES, ERRORS, query
from helpers import B, random_frame

import polars_regstat as rs
from polars_regstat.model.formula import parse
from polars_regstat.states import memory

DATA = pl.DataFrame(B | {"price": [2.0, 1, 4, 4], "A": [*"aabb"], "n": [1, 1, 1, 1]})


def never_read(frame):
    def fail(_):
        raise AssertionError("the data was read")

    return frame.lazy().map_batches(fail, schema=frame.schema)


def test_unknown_column(engine):
    with pytest.raises(ERRORS, match="prise"):
        engine.summary(DATA, "y ~ prise")


def test_text_response(engine):
    with pytest.raises(ERRORS, match=r"""(['"]A['"]|argument 1) is (text|VARCHAR)"""):
        engine.summary(DATA, "A ~ x")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("anova", {"ss_type": 4}, "`ss_type` must be 1, 2 or 3, got 4"),
        ("coefficients", {"level": 95}, "`level` must be between 0 and 1, got 95"),
        ("coefficients", {"se": "hc9"}, "`se` must be"),
        ("coefficients", {"se": "hc1", "cluster": "A"}, "cannot be combined"),
        ("diagnostics", {"alpha": 0}, "`alpha` must be"),
        ("summary", {"weights": "price", "weight_kind": "counts"}, "`weight_kind` must be"),
        ("summary", {"weights": "A"}, "'A' is text|\"A\" is VARCHAR"),
    ],
)
def test_bad_options(formula_engine, table, options, message):
    with pytest.raises(ERRORS, match=message):
        getattr(formula_engine, table)(DATA, "y ~ x", **options)


@pytest.mark.parametrize("name", ["frame", "table_macro"])
def test_clashes(name):
    with pytest.raises(ERRORS, match="'n' clashes"):
        ENGINES[name].summary(DATA, "y ~ x", "n")
    with pytest.raises(ERRORS, match=r"fitted. clashes"):
        ENGINES[name].augment(DATA.with_columns(fitted=0), "y ~ x")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: rs.fit(d, "y ~ prise"), "'prise' is not a column; did you mean 'price'?"),
        (lambda d: rs.fit(d, "y ~ log(A)"), r"input of log\(A\) must be numeric"),
        (lambda d: rs.fit(d, "y ~ x", by=["A", "A"]), "twice"),
        (lambda d: rs.fit(d, "y ~ x", by=3), "`by` must be a column's name"),
        (lambda d: rs.fit(d, "y ~ x", by="n"), "'n' clashes with the 'n' column of `summary`"),
        (lambda d: rs.fit(d, None), "`formula` must be text"),
        (lambda d: d.select(rs.col("A").regstat.ss_total()).collect(), "'A' is text"),
        (lambda d: d.select(rs.col("y").regstat.r2("x", pl.col("x") ** 2)).collect(), "alias"),
        (lambda d: d.select(rs.col("y").regstat.r2("x", pl.col("x", "n"))).collect(), "alias"),
        (lambda d: rs.col("y").regstat.r2("x", formula="x"), "not both"),
        (lambda d: rs.col("y").regstat.r2(), "give predictors"),
        (lambda d: rs.col("y").regstat.r2(formula="y ~ x"), "right-hand side alone"),
        (lambda d: rs.fit("data.csv", "y ~ x"), "got str; for a file"),
    ],
)
def test_raises_before_data_is_read(call, message):
    with pytest.raises(rs.RegstatError, match=message):
        call(never_read(DATA))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.means("x"), r"write C\(x\)"),
        (lambda fit: fit.pairwise("A", within="A"), "another factor"),
        (lambda fit: fit.oneway(), "factors alone"),
        (lambda fit: fit.rollup("A"), "not a key"),
        (lambda fit: fit.summary(p_adjust="fdr"), "`p_adjust` must be 'bh', 'holm'"),
        (lambda fit: fit.predict(DATA.drop("x")), "'x' is not a column"),
        (lambda fit: fit.predict(DATA.with_columns(A=1)), "'A' is String on one side"),
        (lambda fit: rs.fit(DATA.with_columns(term=1), "y ~ x", by="term").anova(), "clashes"),
        (lambda fit: fit.plot("pie"), "`kind` must be"),
        (lambda fit: fit.report("out.pdf"), r"\.html, \.xlsx or \.md"),
        (lambda fit: rs.anova_table(DATA), "missing: df_model"),
        (lambda fit: rs.from_state(DATA), "no column holds states"),
        (lambda fit: rs.fit(DATA, "y ~ C(A, ref='c')"), "'c' is not a level of 'A'"),
    ],
)
def test_bad_calls_on_a_fit(call, message):
    with pytest.raises(rs.RegstatError, match=message):
        call(rs.fit(DATA, "y ~ x + A"))


def test_inputs_of_different_lengths():
    with pytest.raises(rs.ColumnError, match="different numbers of rows"):
        DATA.select(pl.col("y").filter(pl.col("y") > 1).regstat.r2("x"))


@pytest.mark.parametrize(
    "values", [["2.5", "3.5", "n/a", "1"], ["2,5", "3,5", "1,5", "1,5"], ["1", "2", "3", "?"]]
)
def test_text_that_reads_as_numbers(formula_engine, values):
    with pytest.raises(ERRORS, match=r"'dose' is text, but \d+% .* write C\(dose\)"):
        formula_engine.summary(B | {"dose": values}, "y ~ dose")
    assert (
        formula_engine.row(B | {"dose": values}, "y ~ C(dose)")["df_model"] == len(set(values)) - 1
    )


def test_an_identifier_used_as_a_factor(formula_engine):
    data = random_frame(0, 50_000).with_columns(id=pl.format("id{}", pl.row_index()))
    with pytest.raises(ERRORS, match=r"'id' has 50,000 levels .* limit of 2,000"):
        formula_engine.summary(data, "y ~ x + id")


def test_states_that_cannot_fit_in_memory(monkeypatch):
    monkeypatch.setattr(memory, "_total", lambda: 10**8)
    data = random_frame(0, 60_000, 100).with_columns(id=pl.row_index())
    formula = "y ~ C(id) + " + " + ".join(f"I(x + {at})" for at in range(40))
    with pytest.raises(rs.LimitError, match=r"GB .* the factor 'C\(id\)' has 60,000 levels"):
        rs.fit(data, formula, by="g")


@pytest.mark.parametrize("macro", ["r2", "summary", "score", "line", "state"])
def test_aggregate_macros_name_an_unknown_column(macro):
    with pytest.raises(duckdb.Error, match='"prise" not found'):
        query(f"SELECT regstat_{macro}(y, prise) FROM t", DATA)


def test_aggregate_macros_refuse_text_even_if_it_would_cast():
    with pytest.raises(duckdb.Error, match="needs a number"):
        query("SELECT regstat_r2(y, x::VARCHAR) FROM t", DATA)


@pytest.mark.parametrize(
    ("own", "file"),
    [("0::/pods/job", "pods/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")],
)
def test_a_container_s_limit_counts(tmp_path, monkeypatch, own, file):
    (tmp_path / "own").write_text(f"5:cpu:/\n{own}\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("500000000\n")
    monkeypatch.setattr(memory, "_total", memory._total.__wrapped__)  # without its cache
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    with pytest.raises(rs.LimitError, match=r"0\.3 GB of the 0\.5"):
        memory.require_memory(3e8, "this", "do less")


def test_too_many_predictors_by_selector():
    wide = pl.DataFrame({f"x{at}": [1.0] for at in range(2500)})
    with pytest.raises(rs.LimitError, match="2,499 terms"):
        never_read(wide).select(rs.col("x0").regstat.r2(pl.all())).collect()


def test_a_formula_s_expansion_is_bounded():
    every = f"(({'+'.join('abcdefghij')})^10)^10"
    assert len(parse(f"y ~ {every}").terms) == 1023
    with pytest.raises(rs.LimitError, match="too many terms"):
        parse("y ~ " + " + ".join([every] * 20))
