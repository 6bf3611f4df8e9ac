"""The memory of the native aggregates belongs to their query and, where it can, to DuckDB."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import duckdb
import pytest
from helpers import assert_same, near, run_python

import polars_regstat as rs
from polars_regstat.duckdb_api.native.worker import Worker
from polars_regstat.kernels import duckdb_binding
from polars_regstat.states import memory


def rows(count, groups, predictors):
    """A query of shuffled groups, with the response `y` and the predictors `x0`, `x1`, …"""
    columns = ", ".join(f"sin(range * {at + 1.5}) AS x{at}" for at in range(predictors))
    return f"SELECT hash(range) % {groups} AS g, cos(range) AS y, {columns} FROM range({count})"


def arguments(predictors):
    return ", ".join(f"x{at}" for at in range(predictors))


def on_heap():
    return sum(account.heap_bytes for account in duckdb_binding.accounts)


@pytest.fixture(params=[1, 16])
def con(request):
    with duckdb.connect(config={"threads": request.param}) as connection:
        rs.register(connection)
        yield connection


@pytest.fixture
def moved(monkeypatch):
    """The plans whose states did not fit in DuckDB's rows."""
    plans, move = [], duckdb_binding._move_to_heap
    monkeypatch.setattr(duckdb_binding, "_move_to_heap", lambda p: (plans.append(p), move(p)))
    return plans


@pytest.mark.parametrize("predictors", [1, 4, 15])
@pytest.mark.parametrize("groups", [7, 3000, 40_000])
def test_states_of_every_length_equal_fits(con, predictors, groups):
    con.execute(f"CREATE TABLE t AS {rows(250_000, groups, predictors)}")
    formula = "y ~ " + arguments(predictors).replace(",", " +")
    expected = rs.fit(con.table("t").pl(), formula, by="g").summary()
    call = f"unnest(regstat_summary(y, {arguments(predictors)}))"
    found = con.sql(f"SELECT g, {call} FROM t GROUP BY g ORDER BY g").pl()
    sound = expected["df_resid"] > 2  # the others' few digits depend on the order of the rows
    assert found["n"].equals(expected["n"])
    assert_same(found.filter(sound), expected.filter(sound), 1e-6, 1e-8)
    assert on_heap() == 0


def test_states_do_without_buffers_past_their_limit(con, monkeypatch):
    monkeypatch.setattr("polars_regstat.duckdb_api.native.binding._BUFFER_SHARE", 0)
    con.execute(f"CREATE TABLE t AS {rows(30_000, 50, 4)}")
    found = con.sql("SELECT g, unnest(regstat_summary(y, x0, x1)) FROM t GROUP BY g ORDER BY g")
    assert_same(found.pl(), rs.fit(con.table("t"), "y ~ x0 + x1", by="g").summary())


@pytest.mark.parametrize(("predictors", "groups"), [(4, 20_000), (130, 300)])
@pytest.mark.parametrize("ending", ["limit", "repr", "error", "interrupt"])
def test_a_query_that_ends_early_frees_its_states(con, ending, predictors, groups, monkeypatch):
    con.execute(f"CREATE TABLE t AS {rows(30 * groups, groups, predictors)}")
    fits = f"SELECT g, regstat_r2(y, {arguments(predictors)}) AS r2 FROM t GROUP BY g"
    held, finish = [], Worker.finish

    def watch(worker, states):
        held.append(on_heap())
        if ending == "interrupt":
            con.interrupt()
        return finish(worker, states)

    monkeypatch.setattr(Worker, "finish", watch)
    watched = fits if ending != "error" else f"SELECT error('further on ' || r2) FROM ({fits})"
    if ending == "repr":
        repr(con.sql(watched))
    elif ending == "limit":
        assert len(con.sql(f"{watched} LIMIT 5").fetchall()) == 5
    else:
        with pytest.raises(duckdb.Error, match=r"further on|(?i:interrupt)"):
            con.sql(watched).fetchall()
    assert max(held) > 0
    assert on_heap() == 0


def test_states_past_the_memory_limit_are_refused(con, monkeypatch):
    con.execute(f"CREATE TABLE t AS {rows(500, 100, 130)}")
    text = f"SELECT regstat_r2(y, {arguments(130)}) FROM t GROUP BY g"
    monkeypatch.setattr(memory, "allowed", lambda: 2e6)
    with pytest.raises(duckdb.OutOfMemoryException, match="states do not fit"):
        con.sql(text).fetchall()
    assert on_heap() == 0
    monkeypatch.undo()
    assert len(con.sql(text).fetchall()) == 100


def many_calls(count, beside=""):
    calls = ", ".join(f"regstat_r2(y + {at}, {arguments(15)}){beside}" for at in range(count))
    return f"SELECT {calls} FROM ({rows(200, 2, 15)}) GROUP BY g::VARCHAR ORDER BY g::VARCHAR"


def test_hundreds_of_calls_beside_aggregates_of_lists(con):
    (r2,) = con.sql(many_calls(1)).fetchall()[0]
    found = con.sql(many_calls(200, ", list_aggregate([1, 2, 6], 'regstat_ss_total')")).fetchall()
    assert found[0] == near((r2, 14) * 200)


def test_hundreds_of_calls_while_another_thread_runs_queries(con):
    done = threading.Event()

    def keep_asking():
        with con.cursor() as cursor:
            while not done.is_set():
                expected = cursor.sql(many_calls(1)).fetchall()[0]
        return expected

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(keep_asking)
        try:
            found = con.sql(many_calls(300)).fetchall()[0]
        finally:
            done.set()
    assert found == near(other.result() * 300)


def test_earlier_statements_do_not_change_a_query_s_layout(con, moved):
    for at in range(5):
        con.execute(f"DESCRIBE {many_calls(30)}").fetchall()
        con.execute(f"PREPARE statement{at} AS {many_calls(30)}")
        with suppress(duckdb.BinderException):
            con.execute(f"{many_calls(30)}, misspelt")
    con.sql(many_calls(30)).fetchall()
    assert moved == []
    con.sql(many_calls(60)).fetchall()
    assert moved


@pytest.mark.parametrize(
    "fits",
    [
        "SELECT regstat_r2(y, {}) FROM t GROUP BY g",
        "FROM regstat_summary_by('t', 'y ~ ' || replace('{}', ',', ' +'), keys := ['g'])",
    ],
)
def test_many_threads_stay_near_the_memory_limit(fits, tmp_path):
    """Past two threads DuckDB makes a state for nearly every row, so the states must spill."""
    code = f"""
        import duckdb, psutil, threading, time, polars_regstat as rs
        con = duckdb.connect(config={{"threads": 4, "memory_limit": "300MB"}})
        rs.register(con)
        con.execute("SET enable_progress_bar = false; CREATE TABLE t AS {rows(9, 1, 6)}")
        count = '''SELECT count(COLUMNS(*)) FROM ({fits.format(arguments(6))})'''
        con.sql(count).fetchall()
        sizes = [psutil.Process().memory_info().rss]
        con.execute("CREATE OR REPLACE TABLE t AS {rows(1_000_000, 100_000, 6)}")
        asking = threading.Thread(target=lambda: print(con.sql(count).fetchall()[0][0]))
        asking.start()
        while asking.is_alive():
            sizes.append(psutil.Process().memory_info().rss)
            time.sleep(0.01)
        print(max(sizes) - sizes[0])
    """
    groups, growth = map(int, run_python(code, tmp_path).split())
    assert groups > 99_900
    assert growth < 500e6
