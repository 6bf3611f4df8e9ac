"""Past one vector of rows, under LIMIT, and with many threads: the engines take other paths."""

import pickle

import duckdb
import polars as pl
import pytest
from engines import ENGINES, literal
from helpers import ROOT, assert_same, random_frame, run_python

import polars_regstat as rs
from polars_regstat.catalogue import DECLARED, TABLES
from polars_regstat.duckdb_api.native.names import NAMED, PUBLIC

DATA = random_frame(2, 50_000, 2100, nulls=0.01).with_columns(i=pl.row_index().cast(int))
FORMULAS = {
    "oneway": "y ~ b",
    "variance_components": "y ~ 1 + Error(b)",
    "rolling": "y ~ x",
    "inverse": "y ~ x",
}
OPTIONS = {
    "reduced": "x",
    "hypothesis": "x = 1",
    "across": "g",
    "factor": "b",
    "contrasts": {"gap": {"u": 1, "v": -1}},
    "window_size": 9,
}


def call_of(name):
    options = {option: OPTIONS[option] for option in DECLARED[name].options if option in OPTIONS}
    return FORMULAS.get(name, "y ~ b + x"), options


def query_of(name):
    if name.startswith("score"):
        return f"FROM regstat_{name}_by('t', 'y', ['x', 'z'], keys := ['g'])"
    if name not in DECLARED:
        inputs = "y" if name == "regstat_ss_total" else "y, x"
        return f"SELECT g, {name}({inputs}) FROM t GROUP BY g"
    formula, options = call_of(name)
    named = "".join(f", {option} := {literal(value)}" for option, value in options.items())
    return f"FROM regstat_{name}_by('t', '{formula}', keys := ['g']{named})"


@pytest.fixture(scope="module", params=[2, 16])
def con(request):
    with duckdb.connect(config={"threads": request.param}) as connection:
        rs.register(connection)
        connection.from_arrow(DATA.to_arrow()).create("t")
        yield connection


@pytest.mark.parametrize("name", [*DECLARED, *PUBLIC.values(), *(f"regstat_{n}" for n in NAMED)])
def test_a_result_that_is_read_in_part(con, name, capsys):
    text = query_of(name)
    whole = con.sql(text).pl()
    for limit, offset in [(5, 0), (3, 2047)]:
        part = con.sql(f"{text} LIMIT {limit} OFFSET {offset}").pl()
        if name in DECLARED:
            assert_same(part, whole.slice(offset, limit), 1e-6, 1e-8)
        else:
            assert part.height == limit
    assert con.sql(f"SELECT EXISTS ({text})").fetchall() == [(True,)]
    con.sql(text).show()
    assert "│" in capsys.readouterr().out


def test_windows_line_up_when_the_order_need_not_be_kept():
    data = random_frame(0, 300_000)
    with duckdb.connect(config={"threads": 16, "preserve_insertion_order": False}) as con:
        rs.register(con)
        con.from_arrow(data.with_row_index("i").to_arrow()).create("t")
        text = "FROM regstat_rolling_by('t', 'y ~ x', order_by := 'i', window_size := 9)"
        found = con.sql(text).pl().sort("i")["r2"]
    expected = data.select(rs.col("y").regstat.rolling("x", window_size=9)).unnest("y")["r2"]
    assert_same(found.to_frame(), expected.to_frame())


def test_sixteen_threads_give_every_table(tmp_path):
    data = random_frame(4, 6000, 45, nulls=0.01)
    calls = [(name, *call_of(name)) for name in TABLES]
    calls += [
        ("coefficients", "y ~ x | a + w", {"cluster": "h"}),
        ("coefficients", "y ~ x", {"se": "hac", "order_by": "z"}),
        ("anova", "y ~ a * b + x", {"ss_type": 3, "se": "hc3"}),
    ]
    cases = [
        (
            name,
            rows,
            formula,
            options,
            getattr(ENGINES["frame"], name)(rows, formula, "g", **options),
        )
        for name, formula, options in calls
        for rows in (data, data.sort("g", maintain_order=True))
    ]
    (tmp_path / "cases").write_bytes(pickle.dumps(cases))
    code = """
        import pickle
        from engines import FORMULA_ENGINES, connection
        from helpers import assert_same
        from polars_regstat.kernels import threads
        threads.MIN_SHARE = 50  # so that small work is split too
        connection("native").execute("SET threads = 16")
        with open("cases", "rb") as file:
            for name, rows, formula, options, expected in pickle.load(file):
                for engine in FORMULA_ENGINES.values():
                    if engine.takes(name):
                        found = getattr(engine, name)(rows, formula, "g", **options)
                        assert_same(found, expected, 1e-7, 1e-9)
        print(threads.shares(1e9))
    """
    threads = run_python(code, tmp_path, POLARS_MAX_THREADS="16", PYTHONPATH=str(ROOT / "tests"))
    assert int(threads) == 16
