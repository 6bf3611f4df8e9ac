"""What only a fresh process shows: start-up and peak memory."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.timing import Result, best, shown

_DATA = (
    "import polars as pl; i = pl.int_range(48); d = pl.select(g=i // 24, s=i // 3, t=i, "
    "a=(i % 3).cast(str), x=i.sin(), y=i.cos()); "
)
_PEER = "import polars_ds as ds; d.group_by('g').agg(ds.lin_reg_report('x', target='y'))"
_IN_SQL = (
    "import polars_regstat as rs, duckdb; con = duckdb.connect(); {}"
    "con.sql('CREATE TABLE t AS SELECT range % 2 g, sin(range) x, cos(range) y FROM range(48)'); "
    'con.sql("{}").fetchall()'
)
_FIRST_RESULTS = {
    "an expression": "d.group_by('g').agg(rs.col('y').regstat.coefficients('x'))",
    "`rs.fit`": "rs.fit(d, 'y ~ x', by='g').coefficients()",
    "`anova`, with HC3": "rs.fit(d, 'y ~ a * x', by='g').anova(se='hc3')",
    "`means`": "rs.fit(d, 'y ~ a + x', by='g').means('a')",
    "`diagnostics`": "rs.fit(d, 'y ~ x', by='g').diagnostics()",
    "`Error()`": "rs.fit(d, 'y ~ a + Error(s)', by='g').anova()",
    "`rolling`": "d.select(rs.col('y').regstat.rolling('x', window_size=9).over('g'))",
}
_SCRIPTS = {
    **{n: f"{_DATA}import polars_regstat as rs; {call}" for n, call in _FIRST_RESULTS.items()},
    "a SQL aggregate": _IN_SQL.format("", "SELECT regstat_summary(y, x) FROM t GROUP BY g"),
    "a `_by` macro": _IN_SQL.format("rs.register(con); ", "FROM regstat_anova_by('t', 'y ~ x')"),
}
_LIBRARIES = "import polars, numpy, pyarrow, llvmlite.binding"
_MODEL = "'y ~ x0 + x1 + x2', by='g'"
_AGGREGATE = "'g, regstat_summary(y, x0, x1, x2)', 'g'"
SCANS = {
    "`rs.fit` on a Polars scan": f"rs.fit(pl.scan_parquet(path), {_MODEL}).summary()",
    "`rs.fit` on a DuckDB relation": f"rs.fit(con.read_parquet(path), {_MODEL}).summary()",
    "`regstat_summary` on Parquet": f"con.read_parquet(path).aggregate({_AGGREGATE}).pl()",
}
_MEASURED = """
import sys, time, duckdb, polars as pl, polars_regstat as rs
con = duckdb.connect(); rs.register(con); con.execute('SET enable_progress_bar = false')
for path in sys.argv[1:]:  # a tiny file first, to load the code
    start = time.perf_counter(); table = {query}; seconds = time.perf_counter() - start
peak = next(line for line in open('/proc/self/status') if line.startswith('VmHWM'))
print(seconds, int(peak.split()[1]) * 1024 / 1e6, table.height)
"""


def python(code: str, *arguments: object, **environment: str) -> str:
    command = [sys.executable, "-c", code, *map(str, arguments)]
    # An installed package has its bytecode, as the peers do.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment
    return subprocess.check_output(command, env=environment, text=True)


def startup() -> Iterator[Result]:
    """Whole scripts. Nothing is cached or written, so a first run is like any other."""

    def timed(code: str) -> float:
        return best(lambda: python(code), budget=2.5)

    ours, polars = timed("import polars_regstat"), timed("import polars")
    yield Result("`import polars_regstat`", ours, "`import polars`", polars, within=1.5)
    peer = timed(_DATA + _PEER)
    floors = {
        False: f"importing the libraries {shown(timed(_LIBRARIES))}",
        True: f"with DuckDB {shown(timed(_LIBRARIES + ', duckdb; duckdb.connect()'))}",
    }
    for name, code in _SCRIPTS.items():
        work, floor = f"First result: {name}", floors["duckdb" in code]
        yield Result(work, timed(code), "polars-ds", peer, within=2.5, floor=floor)


def memory() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        files = {rows: Path(folder) / f"{rows}.parquet" for rows in (1000, 10**7, 10**8)}
        for rows, path in files.items():
            columns = ", ".join(f"random() AS {name}" for name in ("x0", "x1", "x2", "y"))
            query = f"SELECT (hash(range) % 10000)::BIGINT AS g, {columns} FROM range({rows})"
            duckdb.sql(query).write_parquet(str(path))
        for name, query in SCANS.items():
            code = _MEASURED.format(query=query)
            (short, little, _), (long, much, groups) = (
                min(
                    tuple(map(float, python(code, files[1000], files[rows]).split()))
                    for _ in range(2)
                )
                for rows in (10**7, 10**8)
            )
            assert groups == 10_000
            yield Result(
                f"{name}: peak memory, 100M rows", much, "limit", 1000, within=1, unit="MB"
            )
            yield Result(
                f"{name}: peak memory, 100M rows", much, "10M rows", little, within=1.3, unit="MB"
            )
            yield Result(f"{name}: time, 100M rows", long, "10M rows", short, within=11)


_LIMITED = """
import sys, time, duckdb, polars_regstat as rs
path, threads, predictors = sys.argv[1:]
settings = {"threads": threads, "memory_limit": "1GB", "temp_directory": path + ".tmp"}
con = duckdb.connect(path, read_only=True, config=settings)
con.execute("SET enable_progress_bar = false")
r2 = f"regstat_r2(y, {', '.join(f'x{at}' for at in range(int(predictors)))})"
con.sql(f"SELECT {r2} FROM (FROM t LIMIT 9)").fetchall()
start = time.perf_counter()
try:
    con.sql(f"SELECT sum(r2) FROM (SELECT {r2} AS r2 FROM t GROUP BY g)").fetchall()
except duckdb.OutOfMemoryException:
    print("out of memory")
    sys.exit()
peak = next(line for line in open('/proc/self/status') if line.startswith('VmHWM'))
print(f"{int(peak.split()[1]) * 1024 / 1e6:,.0f} MB, {time.perf_counter() - start:.1f} s")
"""
_THREADS = (2, 4, 16)
LIMITED_HEADER = ["Rows", "Predictors", *(f"{threads} threads" for threads in _THREADS)]


def limited() -> Iterator[list[str]]:
    """Peak memory of `regstat_r2` in 100,000 shuffled groups, under a `memory_limit` of 1 GB."""
    columns = ", ".join(f"random() AS {name}" for name in ("y", *(f"x{at}" for at in range(15))))
    for rows in (1_500_000, 15_000_000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "rows.duckdb"
            with duckdb.connect(path) as con:
                con.execute("SET enable_progress_bar = false")
                con.execute(
                    f"CREATE TABLE t AS SELECT hash(range) % 100000 AS g, {columns} "
                    f"FROM range({rows})"
                )
            for predictors in (3, 8, 15):
                peaks = (python(_LIMITED, path, threads, predictors) for threads in _THREADS)
                yield [f"{rows:,}", str(predictors), *map(str.strip, peaks)]


_SECOND_PASSES = {
    "HC3": ("coefficients(se='hc3')", None),
    "100,000 clusters": ("coefficients(cluster='c')", None),
    "`augment` into Parquet": (
        "augment(lazy=True).sink_parquet(path + '.out') or fit.summary()",
        40,
    ),
    "`diagnostics`": ("diagnostics()", 40),
    "`diagnostics` along an order": ("diagnostics(order_by='x0')", 40),
    "`report`": ("report(path + '.html') or fit.summary()", 40),
}


def second_passes() -> Iterator[Result]:
    """Peak memory on a scan of 10M rows in 1,000 groups, beside that of the fit alone."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / f"{rows}.parquet" for rows in (1000, 10**7)]
        for path in files:
            columns = ", ".join(f"random() AS {name}" for name in ("x0", "x1", "x2", "y"))
            keys = "(hash(range) % 1000)::BIGINT AS g, (hash(-range) % 100)::BIGINT AS c"
            duckdb.sql(f"SELECT {keys}, {columns} FROM range({path.stem})").write_parquet(str(path))

        def peak(call: str) -> float:
            code = _MEASURED.format(
                query=f"(fit := rs.fit(pl.scan_parquet(path), {_MODEL})).{call}"
            )
            return min(float(python(code, *files).split()[1]) for _ in range(2))

        own = peak("summary()")
        for name, (call, more) in _SECOND_PASSES.items():
            if more is None:
                yield Result(name, peak(call), "the fit", own, within=1.3, unit="MB")
            else:
                allowed = own + more * 10
                yield Result(
                    name,
                    peak(call),
                    f"the fit and {more} bytes a row",
                    allowed,
                    within=1,
                    unit="MB",
                )
