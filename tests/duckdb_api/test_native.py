"""The native aggregates: in every clause, on every type, and without harm to the process."""

import duckdb
import numpy as np
import polars as pl
import pytest
from engines import connection, literal, query
from helpers import ROOT, assert_same, near, random_frame, run_python
from hypothesis import given, settings
from hypothesis import strategies as st

import polars_regstat as rs
from polars_regstat.duckdb_api.native import worker

DATA = random_frame(31, 90, nulls=0.05).with_row_index("i").with_columns(pl.col("i").cast(int))
FRAMES = {
    "": lambda i: pl.lit(True),
    "ORDER BY i": lambda i: pl.col("i") <= i,
    "ORDER BY i ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING": lambda i: pl.col("i") >= i,
    "ORDER BY i RANGE BETWEEN 40 PRECEDING AND 9 FOLLOWING": lambda i: pl.col("i").is_between(
        i - 40, i + 9
    ),
    "ORDER BY i RANGE 30 PRECEDING EXCLUDE CURRENT ROW": lambda i: pl.col("i").is_between(
        i - 30, i - 1
    ),
}


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from([None, *FRAMES]),
    st.sampled_from(["x", "x, z", "z, w, x, i, x2, x3, x4"]),
    st.sampled_from([None, "precision", "frequency"]),
    st.booleans(),
)
def test_random_queries_equal_fits(seed, frame, predictors, kind, filtered):
    data = random_frame(seed, 150, nulls=0.05).with_columns(
        i=pl.row_index().cast(int), **{f"x{k}": (pl.col("z") * k).sin() for k in (2, 3, 4)}
    )
    weights = f", weights := w, weight_kind := '{kind}'" if kind else ""
    call = f"regstat_summary(y, {predictors}{weights})" + (" FILTER (b = 'u')" if filtered else "")
    if frame is None:
        found = query(f"SELECT h AS key, unnest({call}) FROM t GROUP BY h ORDER BY h", data)
        rows = data.with_columns(key="h")
    else:
        window = f"SELECT i AS key, {call} OVER (PARTITION BY h {frame}) AS s FROM t"
        found = query(f"SELECT key, unnest(s) FROM ({window}) ORDER BY key", data)
        rows = data.select("h", key="i").join(data, on="h").filter(FRAMES[frame](pl.col("key")))
    options = {"weights": "w", "weight_kind": kind} if kind else {}
    formula = "y ~ " + predictors.replace(",", " +")
    expected = rs.fit(
        rows.filter(b="u") if filtered else rows, formula, by="key", **options
    ).summary()
    assert_same(found.filter(pl.col("n") + pl.col("n_dropped") > 0), expected, 1e-7, 1e-9)


def test_tables_keep_their_names_under_a_window():
    data = DATA.rename({"z": "a long name, with 'quotes'"})
    name = "\"a long name, with 'quotes'\""
    window = f"regstat_coefficients(y, x, {name}, level := 0.5) OVER (PARTITION BY h)"
    found = query(f"SELECT DISTINCT h, unnest({window}, recursive := true) FROM t", data)
    fit = rs.fit(data, "y ~ x + `a long name, with 'quotes'`", by="h")
    assert_same(found.sort("h", "term"), fit.coefficients(level=0.5).sort("h", "term"))


def test_a_running_window_over_many_vectors():
    data = random_frame(1, 9000)
    found = query("SELECT regstat_anova(y, x) OVER (ROWS UNBOUNDED PRECEDING) AS a FROM t", data)
    for end in (3, 2048, 2049, 9000):
        assert_same(found["a"][end - 1].struct.unnest(), rs.fit(data.head(end), "y ~ x").anova())


@pytest.mark.parametrize(("size", "name"), [(40, "coefficients"), (400, "summary")])
def test_many_predictors(size, name):
    names = [f"x{at}" for at in range(size)]
    data = pl.DataFrame(np.random.default_rng(0).normal(size=(2000, size + 1)), [*names, "y"])
    data = data.with_columns(g=pl.row_index() % 2)
    call = f"unnest(regstat_{name}(y, {', '.join(names)}), recursive := true)"
    found = query(f"SELECT g, {call} FROM t GROUP BY g", data).sort("g", maintain_order=True)
    assert_same(found, getattr(rs.fit(data, f"y ~ {' + '.join(names)}", by="g"), name)())


def test_hundreds_of_calls_in_one_query():
    calls = ", ".join(f"regstat_r2(y + {at}, x, z, w)" for at in range(400))
    found = query(f"SELECT {calls} FROM t GROUP BY h ORDER BY h", DATA).row(0)
    assert found == near((rs.fit(DATA, "y ~ x + z + w", by="h").summary()["r2"][0],) * 400)


@pytest.mark.parametrize(
    "x",
    [
        *(f"(-w)::{kind}" for kind in ["TINYINT", "SMALLINT", "INT", "BIGINT", "HUGEINT", "FLOAT"]),
        *(f"(-w)::DECIMAL({digits}, 2)" for digits in (4, 9, 18, 38)),
        *(f"w::U{kind}" for kind in ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"]),
        *(
            f"(DATE '2024-01-01' + w::INT)::{k}"
            for k in ["DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMPTZ"]
        ),
        "to_days(w::INT) + INTERVAL 1 MONTH",
    ],
)
def test_every_type_of_number(x):
    slope = query(f"SELECT regstat_coefficients(y, {x})[2].estimate FROM t", DATA).item()
    assert abs(slope) == near(abs(rs.fit(DATA, "y ~ w").coefficients()["estimate"][1]))


@pytest.mark.parametrize(
    ("inputs", "source", "n", "status"),
    [
        ("y, 1", "t", 90, "rank_deficient"),
        ("y, NULL", "t", 0, "no_data"),
        ("y, 'nan'::DOUBLE", "t", 0, "no_data"),
        ("2.5, y", "t", 90, "constant_response"),
        ("y, i", "t WHERE i < 0", 0, "no_data"),
        ("y, range", "t JOIN range(5000) ON range % 90 = i", 5000, "ok"),  # a dictionary vector
        ("sin(range), range", "range(5000)", 5000, "ok"),  # a sequence
    ],
)
def test_every_kind_of_vector(inputs, source, n, status):
    found = query(
        f"SELECT unnest(regstat_summary({inputs})) FROM {source}", DATA.with_columns(y="z")
    )
    assert found.select("n", "fit_status").row(0) == (n, status)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("r2(y)", "at least one predictor"),
        ("r2(y, x, weight := w)", "did you mean 'weights'"),
        ("r2(y, x, weights := a)", "`weights` is VARCHAR"),
        ("r2(y, [x])", "argument 2 is DOUBLE"),
        ("r2(y, x, weights := w, weight_kind := a)", "must be a constant"),
        ("r2(y, x, intercept := 2)", "`intercept` must be"),
        ("coefficients(y, x, level := 95)", "`level` must be between"),
        pytest.param(f"anova(y{', x' * 201})", "up to 200 predictors", id="too many"),
        ("score(y)", "a response and its predictions"),
    ],
)
def test_bad_calls(call, message):
    with pytest.raises(duckdb.BinderException, match=message):
        query(f"SELECT regstat_{call} FROM t", DATA)


@pytest.mark.parametrize("name", ["_result", "values.evaluate"])
def test_an_error_in_a_callback_is_the_query_s_error(monkeypatch, name):
    text = "SELECT regstat_r2(y, x), (SELECT n FROM regstat_summary_by('t', 'y ~ exp(x)')) FROM t"
    expected = query(text, DATA)
    monkeypatch.setattr(f"{worker.__name__}.{name}", lambda *_: 1 / 0)
    with pytest.raises(duckdb.Error, match="ZeroDivisionError"):
        query(text, DATA)
    monkeypatch.undo()
    assert_same(query(text, DATA), expected)


@pytest.mark.parametrize("table", ["coefficients", "anova"])
@pytest.mark.parametrize("rows", ["true", "false"])
def test_terms_are_named_as_the_query_writes_them(table, rows):
    data = DATA.with_columns(pl.col("z").alias('a.b "c"'))
    written = {
        "x": "x",
        "t.x": "x",
        "w * 2": "(w * 2)",
        "ln(w + 0.5)": "ln((w + 0.5))",
        '"a.b ""c"""': 'a.b "c"',
        "(a = 't.a')::INT": "CAST((a = 't.a') AS INTEGER)",
    }
    call = f"regstat_{table}(y, {', '.join(written)})"
    found = query(f"SELECT unnest({call}, recursive := true) FROM t WHERE {rows}", data)
    assert [t for t in found["term"] if t not in ("(Intercept)", "Error")] == [*written.values()]


@pytest.mark.parametrize(
    "option", ["intercept := NULL::BOOLEAN", "level := NULL::DOUBLE", "weight_kind := NULL::TEXT"]
)
def test_a_typed_null_is_the_default(option):
    found = query(f"SELECT regstat_coefficients(y, x, {option}) AS c FROM t", DATA)
    assert found.equals(query("SELECT regstat_coefficients(y, x) AS c FROM t", DATA))


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("coefficients(y, x, se := 'hc1')", "regstat_coefficients_by has"),
        ("anova(y, x, cluster := g)", "regstat_anova_by has"),
        ("anova(y, x, level := 0.9)", "choose from"),
        ("summary(y, x, p_adjust := 'bh')", "regstat_summary_by has"),
    ],
)
def test_an_option_of_another_call_gets_a_short_error(call, advice):
    with pytest.raises(duckdb.BinderException, match=f"has no option .*; {advice}") as error:
        query(f"SELECT regstat_{call} FROM t", DATA)
    assert len(str(error.value)) < 250


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("SELECT regstat_coefficients(y, x, level := {})[2].conf_low FROM t", [0.5, 0.9]),
        ("SELECT regstat_anova(y, x, z, ss_type := {})[1].ss FROM t", [1, 2]),
        ("SELECT regstat_r2(y, x, intercept := {}) OVER () FROM t LIMIT 1", [True, False]),
        ("SELECT regstat_ss_total(y, weights := {}) FROM t", [2, 0.5]),
        ("SELECT regstat_ss_resid(y, {}) FROM t", [0, 1.5]),
        ("SELECT regstat_coefficients(y, x * {})[2].estimate FROM t", [2, 4.0]),
        ("SELECT regstat_summary(y, x, {}).df_model FROM t", [2, None]),
        ("SELECT min(conf_low) FROM regstat_coefficients_by('t', 'y~x', level := {})", [0.5, 0.9]),
        ("SELECT r2 FROM regstat_summary_by('t', {})", ["y ~ x", "y ~ z"]),
    ],
)
def test_parameters_of_a_prepared_statement(text, values):
    expected = [query(text.format(literal(value)), DATA).item() for value in values]
    con = connection("native")
    con.execute(f"PREPARE asked AS {text.format('?')}")
    found = [con.execute(f"EXECUTE asked({literal(value)})").fetchone()[0] for value in values]
    assert found == near(expected)
    con.execute("CREATE OR REPLACE TEMP TABLE answers (value DOUBLE)")
    con.executemany(f"INSERT INTO answers {text.format('?')}", [[value] for value in values])
    assert con.table("answers").pl()["value"].to_list() == near(expected)


@pytest.mark.parametrize(
    "steps",
    [
        "stored register",
        "register stored register",
        "temporary register",
        "temporary stored register",
        "stored register stored register register",
    ],
)
def test_register_brings_back_the_aggregates_that_macros_hide(steps):
    con = duckdb.connect()
    scripts = {"stored": "regstat_stored.sql", "temporary": "regstat.sql"}
    for step in steps.split():
        if step == "register":
            rs.register(con)
        else:
            con.execute((ROOT / "sql" / scripts[step]).read_text(encoding="utf-8"))
    con.from_arrow(DATA.to_arrow()).create("t")
    calls = [
        "regstat_r2(y, x, weights := w)",
        "regstat_summary(y, x + 1e2, (x + 1e2) ^ 2, (x + 1e2) ^ 3)",
        "regstat_coefficients(y, x)",
        "regstat_ss_total(y)",
        "regstat_r2_score(y, x, baseline := z)",
    ]
    text = f"SELECT {', '.join(f'{c} OVER (PARTITION BY h)' for c in calls)} FROM t ORDER BY i"
    assert_same(con.sql(text).pl(), query(text, DATA), 1e-6)


def test_the_macros_can_be_stored_after_register(tmp_path):
    text = "SELECT regstat_r2(y, x), (SELECT r2 FROM regstat_summary_by('t', 'y ~ x')) FROM t"
    expected = rs.fit(DATA, "y ~ x").summary()["r2"].item()
    with duckdb.connect(tmp_path / "data.duckdb") as con:
        con.from_arrow(DATA.to_arrow()).create("t")
        rs.register(con)
        con.execute((ROOT / "sql" / "regstat_stored.sql").read_text(encoding="utf-8"))
        assert con.execute(text).fetchone() == near((expected, expected))
        con.execute("CREATE VIEW fits AS SELECT regstat_summary(y, x).r2 FROM t")
    with duckdb.connect(tmp_path / "data.duckdb") as con:
        assert con.execute("FROM fits").fetchone() == near((expected,))
        rs.register(con)
        assert con.execute("FROM fits").fetchone() == near((expected,))


SETUP = """
import duckdb, polars_regstat as rs
ROWS = "(SELECT range % 50 AS g, sin(range) AS x, sin(range) + cos(range) AS y FROM range(200000))"
R2 = f"SELECT round(regstat_r2(y, x) OVER (PARTITION BY g), 1) FROM {ROWS} LIMIT 1"
"""
# Stops a query from another thread, once the query has called a worker's method so many times.
STOPPING = """
import os, queue, signal, threading
from polars_regstat.duckdb_api.native.worker import Worker
real = dict(vars(Worker))
def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)
def when_called(method, stop, times):
    calls = queue.SimpleQueue()
    setattr(Worker, method, lambda *given: calls.put(None) or real[method](*given))
    thread = threading.Thread(target=lambda: [calls.get() for _ in range(times)] and stop())
    thread.start()
    return thread
"""
PROCESSES = {
    "opened before the import": """
        import duckdb, warnings
        con = duckdb.connect()
        import polars_regstat as rs
        with warnings.catch_warnings(record=True) as seen:
            warnings.simplefilter("always")
            rs.register(con), rs.register(con.cursor())
        assert ["before the database is opened" in str(w.message) for w in seen] == [True]
        con.execute("CREATE TABLE t AS FROM (VALUES (1, 1), (2, 3), (3, 2)) v(x, y)")
        for text in ("regstat_r2(y, x) AS r2 FROM t", "r2 FROM regstat_summary_by('t', 'y ~ x')"):
            assert con.sql(f"SELECT round(r2, 9) FROM (SELECT {text})").fetchall() == [(0.25,)]
        assert con.sql("FROM regstat_predict_by('t', 'y ~ x')").pl()["fitted"].count() == 3
    """,
    "an unknown release": """
        import ctypes, _duckdb, duckdb, warnings
        class Later(ctypes.PyDLL):
            duckdb_library_version = staticmethod(lambda: b"v2.7.0")
        ctypes.PyDLL = Later
        import polars_regstat as rs
        with warnings.catch_warnings(record=True) as seen:
            rs.register(con := duckdb.connect())
        assert "upgrade polars_regstat" in str(seen[0].message)
        assert con.sql("SELECT regstat_r2(range, range) FROM range(5)").fetchall() == [(1,)]
    """,
    "switched off": """
        import os, sys, duckdb
        os.environ["REGSTAT_NATIVE"] = "0"
        import polars_regstat as rs
        rs.register(con := duckdb.connect())
        assert not con.sql("FROM duckdb_extensions() WHERE extension_name LIKE '%stat'").fetchall()
        assert con.sql("SELECT regstat_r2(range, range) FROM range(5)").fetchall() == [(1,)]
    """,
    "reloading the package": SETUP
    + """
import importlib, sys, warnings
first = duckdb.connect()
rs.register(first)
BY = f"WITH t AS {ROWS} SELECT round(r2, 1) FROM regstat_summary_by('t', 'y ~ x')"
def check():
    import polars_regstat as rs
    for con in (first, duckdb.connect()):
        rs.register(con)
        assert con.sql(R2).fetchall() == con.sql(BY).fetchall() == [(0.5,)]
check()
importlib.reload(rs)
check()
warnings.filterwarnings("ignore", "(?i)overriding existing custom namespace")
for name in [name for name in sys.modules if name.startswith("polars_regstat")]:
    del sys.modules[name]
check()
    """,
    "Ctrl-C while a database opens": SETUP
    + """
import signal
if hasattr(signal, "setitimer"):
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    duckdb.connect()
    for turn in range(60):
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.0002 * (turn + 1))
            while True:
                duckdb.connect()
        except KeyboardInterrupt:
            pass
assert duckdb.connect().sql(R2).fetchall() == [(0.5,)]
    """,
    "the default connection and cursors": SETUP
    + """
import sys
cursor = duckdb.default_connection().cursor()
assert "numba" not in sys.modules
assert duckdb.sql(R2).fetchall() == cursor.sql(R2).fetchall() == [(0.5,)]
    """,
    "read-only and attached files, which closing frees": SETUP
    + """
import subprocess, sys
with duckdb.connect("a.duckdb") as con:
    con.execute(f"CREATE VIEW v AS {R2}")
with duckdb.connect("a.duckdb", read_only=True, config={"enable_external_access": False}) as con:
    assert con.sql("FROM v").fetchall() == [(0.5,)]
with duckdb.connect() as con:
    assert con.execute("ATTACH 'a.duckdb'; FROM a.v").fetchall() == [(0.5,)]
subprocess.run([sys.executable, "-c", "import duckdb; duckdb.connect('a.duckdb')"], check=True)
    """,
    "many threads from the first query on": SETUP
    + """
from concurrent.futures import ThreadPoolExecutor
shared = duckdb.connect(config={"threads": 8})
def ask(turn):
    return (shared.cursor() if turn % 2 else duckdb.connect()).sql(R2).fetchall()
with ThreadPoolExecutor(8) as pool:
    assert list(pool.map(ask, range(24))) == [[(0.5,)]] * 24
    """,
    "spilling": SETUP
    + """
con = duckdb.connect(config={"memory_limit": "150MB", "threads": 2, "temp_directory": "spilled"})
rows = "SELECT range % 600000 AS g, range AS x, (range // 600000) ** 2 AS y FROM range(1800000)"
fits = f"SELECT regstat_r2(y, x) AS r FROM ({rows}) GROUP BY g"
found = con.sql(f"SELECT count(*), min(r), max(r) FROM ({fits})")
((count, low, high),) = found.fetchall()
import os
assert (count, round(low * 13, 6), round(high * 13, 6)) == (600000, 12, 12)
assert os.path.isdir("spilled")
    """,
    "interruption": SETUP
    + STOPPING
    + """
con = duckdb.connect()
con.sql(R2).fetchall()
window = "regstat_r2(sin(range), range) OVER (ORDER BY range ROWS 99 PRECEDING)"
endless = f"SELECT sum(r) FROM (SELECT {window} AS r FROM range(4000000))"
for turn in range(6):
    stop = con.interrupt if turn % 2 or os.name != "posix" else ctrl_c
    try:
        stopping = when_called("finish", stop, 1 + 3 * turn)
        try:
            con.sql(endless).fetchall()
            raise SystemExit("it was not stopped")
        except (duckdb.InterruptException, RuntimeError):
            stopping.join()
    except KeyboardInterrupt:
        pass
    assert con.sql(R2).fetchall() == [(0.5,)]
    """,
    "interruption among the callbacks": SETUP
    + STOPPING
    + """
con = duckdb.connect(config={"threads": 1})  # so that the callbacks run where the signal is heard
rs.register(con)
for name, rows in (("few", 9), ("endless", 10**13)):
    con.execute(f"CREATE VIEW {name} AS SELECT range + 1 AS x, sin(range) AS y FROM range({rows})")
FIT = "SELECT n FROM regstat_summary_by('{}', 'y ~ log(x)')"  # the transform calls Python
for turn in range(20 if os.name == "posix" else 0):
    assert con.sql(FIT.format("few")).fetchall() == [(9,)]
    try:
        endless = con.sql(FIT.format("endless"))
        when_called("derive", ctrl_c, 1 + turn)
        endless.fetchall()
        raise SystemExit("it was not stopped")
    except (duckdb.InterruptException, RuntimeError, KeyboardInterrupt):
        pass
    """,
    "exit in the middle of a result": SETUP
    + """
wide = ", ".join(["range"] * 20)
for call in ("regstat_r2(sin(range), range)", f"regstat_summary(sin(range), {wide})"):
    con = globals()[call] = duckdb.connect()
    con.execute(f"SELECT {call} OVER (ORDER BY range ROWS 50 PRECEDING) FROM range(400000)")
    con.fetchone()
    """,
}


@pytest.mark.parametrize("name", PROCESSES)
def test_in_a_process_of_its_own(name, tmp_path):
    query("SELECT regstat_r2(y, x) FROM t", DATA)  # compiled once, for all of them
    run_python(PROCESSES[name], tmp_path)
