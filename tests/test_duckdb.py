import json
import shutil
import subprocess
import sysconfig
from datetime import date

import duckdb
import polars as pl
import pytest
from engines import query
from helpers import EXAMPLES, ROOT, YIELD, assert_same, near, random_frame

import polars_regstat as rs
from polars_regstat.duckdb_api import macros

DATA = random_frame(8, 300, nulls=0.03)


def shell(script):
    """The real DuckDB shell's one result. No Python runs inside it."""
    program = shutil.which("duckdb", path=sysconfig.get_path("scripts"))
    output = subprocess.check_output([program, "-json", "-bail"], input=script, text=True, cwd=ROOT)
    return json.loads(output)


def test_the_sql_file_is_current():
    assert (ROOT / "sql" / "regstat.sql").read_text(encoding="utf-8") == macros.script()


def test_the_shell_scores_fits_and_makes_states(tmp_path):
    pl.DataFrame(YIELD).write_csv(tmp_path / "yield.csv")
    (row,) = shell(f"""
.read sql/regstat.sql
.read sql/regstat.sql
CREATE TABLE t AS FROM '{tmp_path / "yield.csv"}';
COPY (SELECT regstat_state(yield, time, moisture) FROM t GROUP BY time)
TO '{tmp_path / "s.parquet"}';
SELECT regstat_ss_total(yield) AS total, regstat_r2_score(yield, 1.3 * time - 1.6) AS score,
       regstat_line(yield, time).slope AS slope FROM t;
""")
    # The given line's squared errors add up to 6.49.
    assert row == near({"total": 32.469167, "score": 1 - 6.49 / 32.469167, "slope": 1.316667}, 1e-6)
    fit = rs.from_state(pl.read_parquet(tmp_path / "s.parquet"))
    assert fit.formula == "yield ~ time + moisture"
    assert fit.summary()["r2"].item() == near(0.958576, 1e-6)


def test_the_example_script_runs_in_the_shell():
    rows = shell((EXAMPLES / "penguins.sql").read_text())
    assert [row["n"] for row in rows] == [151, 68, 123, 342]


def test_rollup_and_having():
    select = "SELECT h, b, unnest(regstat_summary(y, x, z)) FROM t GROUP BY ROLLUP (h, b)"
    fit = rs.fit(DATA, "y ~ x + z", by=["h", "b"])
    levels = [fit.summary(), fit.rollup("h").summary(), fit.rollup([]).summary()]
    expected = pl.concat(levels, how="diagonal").sort("h", "b", nulls_last=True)
    assert_same(query(f"{select} ORDER BY h, b", DATA), expected)
    cut = expected["r2"].median() + 1e-6
    kept = query(f"{select} HAVING regstat_r2(y, x, z) > {cut} ORDER BY h, b", DATA)
    assert_same(kept, expected.filter(pl.col("r2") > cut))


def test_sixteen_predictors():
    names = [f"x{at}" for at in range(16)]
    data = DATA.with_columns(**{n: (pl.col("z") * (at + 1)).sin() for at, n in enumerate(names)})
    found = query(
        f"SELECT unnest(regstat_anova(y, {', '.join(names)}), recursive := true) FROM t", data
    )
    assert_same(found, rs.fit(data, f"y ~ {' + '.join(names)}").anova(), 1e-6)


def test_more_groups_than_one_vector():
    data = random_frame(1, 40_000, 5000).with_columns(pl.col("g").cast(str))
    aggregate = query("SELECT g, unnest(regstat_summary(y, x)) FROM t GROUP BY g ORDER BY g", data)
    assert_same(aggregate, rs.fit(data, "y ~ x", by="g").summary(), 1e-6)
    table = query("FROM regstat_anova_by('t', 'y ~ b + x', keys := ['g'], p_adjust := 'bh')", data)
    assert_same(table, rs.fit(data, "y ~ b + x", by="g").anova(p_adjust="bh"), 1e-7)


def test_sources_and_key_types():
    data = DATA.with_columns(day=date(2024, 5, 1), small=pl.col("w").cast(pl.Int8))
    found = query(
        'WITH "my rows" AS (FROM t WHERE w > 1) '
        "FROM regstat_summary_by('my rows', 'y ~ x', keys := ['day', 'small'])",
        data,
    )
    assert_same(found, rs.fit(data.filter(pl.col("w") > 1), "y ~ x", by=["day", "small"]).summary())


def test_many_responses_are_one_family():
    formula = "y + exp(x) ~ z + b"
    found = query(f"FROM regstat_anova_by('t', '{formula}', keys := 'g', p_adjust := 'holm')", DATA)
    assert_same(found, rs.fit(DATA, formula, by="g").anova(p_adjust="holm"))


def test_predictions_for_another_table():
    new = "SELECT g + 1 AS g, replace(a, '3', '9') AS a, x + 1 AS x, w FROM t"
    found = query(
        f"WITH later AS ({new}) FROM regstat_predict_by('t', 'y ~ a + x', keys := ['g'], "
        "weights := 'w', new := 'later', interval := 'prediction')",
        DATA,
    )
    fit = rs.fit(DATA, "y ~ a + x", by="g", weights="w")
    assert_same(found, fit.predict(query(new, DATA), interval="prediction"))
    assert 0 < found["fitted"].null_count() < found.height


def test_register_twice_on_a_cursor_and_read_only_and_leave_nothing(tmp_path):
    path = tmp_path / "data.duckdb"
    with duckdb.connect(path) as con:
        con.from_arrow(DATA.to_arrow()).create("t")
        rs.register(con)
    before = path.read_bytes()
    with duckdb.connect(path, read_only=True) as con:
        assert not con.sql(
            "FROM duckdb_functions() WHERE function_name LIKE '%regstat%'"
        ).fetchall()
        with con.cursor() as first:
            rs.register(first)
        for user in (con, con, con.cursor()):
            rs.register(user)
            assert user.sql("SELECT n FROM regstat_summary_by('t', 'z ~ w')").fetchall() == [(300,)]
    assert path.read_bytes() == before


def test_anova_table_takes_either_engine_s_output():
    con, expected = duckdb.connect(), rs.fit(DATA, "y ~ x + z", by="g").anova_table()
    rs.register(con)
    con.register("t", DATA.to_arrow())
    structs = DATA.group_by("g").agg(rs.col("y").regstat.summary("x", "z"))
    for aggregated in (
        con.sql("SELECT g, regstat_summary(y, x, z) FROM t GROUP BY g"),
        con.sql("SELECT g, unnest(regstat_summary(y, x, z)) FROM t GROUP BY g"),
        structs,
        structs.lazy().unnest("y"),
        rs.fit(DATA, "y ~ x + z", by="g"),
    ):
        assert_same(rs.anova_table(aggregated), expected)


def test_states_take_new_names():
    states = query("SELECT h, regstat_state(y, x, 2 * z) FROM t GROUP BY h, g", DATA)
    expected = rs.fit(DATA.with_columns(u=2 * pl.col("z")), "y ~ x + u", by="h")
    fit = rs.from_state(states, terms=["x", "u"])
    assert_same(fit.coefficients(), expected.coefficients())
    assert_same(fit.merge(expected).summary(), expected.merge(expected).summary())
    others = query("SELECT h, regstat_state(w, x, 2 * z) FROM t GROUP BY h", DATA)
    with pytest.raises(rs.SourceError, match="different responses: y and w"):
        rs.from_state(
            pl.concat(
                [states, others.rename(dict(zip(others.columns, states.columns, strict=True)))]
            )
        )
    assert rs.from_state(states, terms="u + v", response="w").formula == "w ~ u + v"
    with pytest.raises(rs.SourceError, match="names 1 predictors, but the states have 2"):
        rs.from_state(states, terms=["x"])


def test_a_state_of_repeated_names_can_be_saved(tmp_path):
    rs.from_state(query("SELECT regstat_state(y, x, x, y) FROM t", DATA)).save(tmp_path / "fit")
    assert rs.load(tmp_path / "fit").formula == "y_ ~ x + x_ + y"
