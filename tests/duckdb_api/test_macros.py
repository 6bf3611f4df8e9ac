import json
import shutil
import subprocess
import sysconfig
from datetime import date

import duckdb
import numpy as np
import polars as pl
import pytest
from engines import query
from helpers import EXAMPLES, ROOT, YIELD, assert_same, near, random_frame
from scipy import stats

import polars_regstat as rs
from polars_regstat.duckdb_api.plain.script import FILES

DATA = random_frame(8, 300, nulls=0.03)


def shell(script):
    """The real DuckDB shell's one result. No Python runs inside it."""
    program = shutil.which("duckdb", path=sysconfig.get_path("scripts"))
    output = subprocess.check_output([program, "-json", "-bail"], input=script, text=True, cwd=ROOT)
    return json.loads(output)


@pytest.mark.parametrize("name", FILES)
def test_the_sql_files_are_current(name):
    assert (ROOT / "sql" / name).read_text(encoding="utf-8") == FILES[name]()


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


@pytest.mark.parametrize("tier", ["native", "plain"])
def test_sixteen_predictors(tier):
    names = [f"x{at}" for at in range(16)]
    data = DATA.with_columns(**{n: (pl.col("z") * (at + 1)).sin() for at, n in enumerate(names)})
    found = query(
        f"SELECT unnest(regstat_anova(y, {', '.join(names)}), recursive := true) FROM t", data, tier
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
            "FROM duckdb_functions() WHERE function_name LIKE '%regstat%' AND NOT internal"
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


@pytest.mark.parametrize("tier", ["native", "plain"])
@pytest.mark.parametrize("alias", ["s", "t", "u", "j", "e"])
def test_no_alias_or_column_name_changes_a_macro(tier, alias):
    calls = (
        "regstat_score(y, x), regstat_line(y, x), regstat_coefficients(y, x), regstat_anova(y, x)"
    )
    data = DATA.select(
        "x",
        "y",
        **dict.fromkeys(["model", "n", "ss", "a", "m", "s", "j", "e"], pl.lit("glm")),
    )
    found = query(f"SELECT {calls} FROM t AS {alias} GROUP BY model", data, tier)
    assert_same(found, query(f"SELECT {calls} FROM t", DATA, tier))


def test_a_model_of_127_terms():
    data = (
        pl.DataFrame({name: np.arange(256) >> at & 1 for at, name in enumerate("abcdefg")}) * 2 - 1
    )
    data, formula = data.with_columns(y=pl.row_index().sin()), "y ~ a*b*c*d*e*f*g"
    found = query(f"FROM regstat_anova_by('t', '{formula}')", data)
    assert_same(found, rs.fit(data, formula).anova())


@pytest.mark.parametrize("table", ["summary", "coefficients", "diagnostics"])
@pytest.mark.parametrize("term", ["b", "C(b)"])
def test_collation_changes_nothing(table, term):
    data = DATA.with_columns(
        pl.when(pl.col("w") > 2)
        .then(pl.col("b", "h").str.to_uppercase())
        .otherwise(pl.col("b", "h"))
    )
    found = query(
        "WITH c AS (SELECT y, x, b COLLATE NOCASE AS b, h COLLATE NOCASE AS h FROM t) "
        f"FROM regstat_{table}_by('c', 'y ~ {term} + x', keys := ['h'])",
        data,
    )
    assert_same(found, getattr(rs.fit(data, f"y ~ {term} + x", by="h"), table)())


@pytest.mark.parametrize("table", ["summary", "augment", "predict"])
def test_the_source_is_read_once(table):
    sample = "WITH few AS NOT MATERIALIZED (SELECT g, z, z AS twin, w FROM t USING SAMPLE 100 ROWS)"
    found = query(f"{sample} FROM regstat_{table}_by('few', 'w ~ z + twin', keys := ['g'])", DATA)
    assert (found["n"].sum() if table == "summary" else found["fitted"].count()) == 100


@pytest.mark.parametrize("tier", ["native", "plain"])
@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMP_NS", "TIMESTAMPTZ"])
def test_an_infinite_date_is_invalid(tier, kind):
    rows = f"WITH v AS (SELECT y, if(w = 1, 'infinity', '2024-01-0' || w)::{kind} AS d FROM t)"
    for call in (
        "SELECT regstat_summary(y, d).fit_status FROM v",
        "SELECT fit_status FROM regstat_summary_by('v', 'y ~ d')",
        "SELECT fit_status FROM regstat_summary_by('v', 'y ~ C(d)')",
    ):
        assert query(f"{rows} {call}", DATA, tier).item() == "invalid_value"


@pytest.mark.parametrize(
    "setting",
    [
        "ieee_floating_point_ops = false",
        "arrow_lossless_conversion = true",
        "arrow_output_version = '1.4'; SET arrow_output_list_view = true",
        "arrow_output_version = '1.4'; SET produce_arrow_string_view = true",
        "arrow_large_buffer_size = true",
        "default_collation = nocase",
        "integer_division = true",
        "default_order = 'desc'",
    ],
)
def test_settings_change_nothing(setting):
    data = DATA.with_columns(flag=pl.col("w") > 2, z=pl.col("z") + 2.4)
    con, formula = duckdb.connect(), "y ~ a + flag + log(z) + w"
    con.from_arrow(data.to_arrow()).project("* REPLACE (w::HUGEINT AS w)").create("t")
    con.execute(f"SET {setting}")
    rs.register(con)
    fit = rs.fit(data, formula, by="g")
    assert_same(rs.fit(con.table("t"), formula, by="g").summary(), fit.summary())
    for more, expected in {
        "p_adjust := 'bh'": fit.anova(p_adjust="bh"),
        "se := 'hc1'": fit.anova(se="hc1"),
    }.items():
        found = con.sql(f"FROM regstat_anova_by('t', '{formula}', keys := 'g', {more})").fetchall()
        assert found == near(expected.rows())


def test_register_after_a_rollback():
    con = duckdb.connect()
    con.begin()
    rs.register(con)
    con.rollback()
    rs.register(con)
    con.execute("CREATE TABLE t AS SELECT range AS x, range % 3 AS y FROM range(9)")
    assert con.sql("SELECT n FROM regstat_summary_by('t', 'y ~ x')").fetchall() == [(9,)]


def test_stored_macros_serve_views_and_attached_databases(tmp_path):
    path = tmp_path / "library.duckdb"
    shell(f"""
.open {path}
.read sql/regstat_stored.sql
CREATE TABLE t AS FROM (VALUES (1, 1), (2, 3), (3, 2), (4, 5)) v(x, y);
CREATE VIEW fits AS SELECT regstat_r2(y, x) AS r2 FROM t;
SELECT 1;
""")
    (row,) = shell(f"""
ATTACH '{path}' AS library (READ_ONLY);
SET search_path = 'memory,library';
SELECT (FROM library.fits) AS viewed, regstat_r2(y, x) AS called FROM library.t;
""")
    assert list(row.values()) == near([121 / 175] * 2)


@pytest.mark.parametrize("table", ["score", "summary", "coefficients", "anova"])
def test_the_shell_gives_what_the_native_aggregates_do(table, tmp_path):
    small = random_frame(5, 900, 150, nulls=0.05)
    large = random_frame(6, 300_000, 1).with_columns(
        g=pl.lit(-1, pl.Int64), y=pl.col("y") + 60 * pl.col("w").sin() ** 9
    )
    data = pl.concat([small, large]).with_columns(
        z=pl.when(pl.col("g") % 7 == 1)
        .then(2 * pl.col("x"))
        .when(pl.col("g") % 7 == 2)
        .then(0.1)
        .otherwise("z"),
        y=pl.when(pl.col("g") % 11 == 1)
        .then(0.3)
        .when(pl.col("g") % 11 == 2)
        .then(3 * pl.col("x"))
        .otherwise("y"),
    )
    data.write_parquet(path := tmp_path / "data.parquet")
    inputs = "y, x, weights := w, baseline := z" if table == "score" else "y, x, z, w"
    select = (
        f"SELECT g, unnest(regstat_{table}({inputs}), recursive := true) FROM '{path}' GROUP BY g"
    )
    shell(f".read sql/regstat.sql\nCOPY ({select}) TO '{tmp_path / 'out.parquet'}'; SELECT 1;")
    plain, native = (
        frame.sort("g", maintain_order=True)
        for frame in (pl.read_parquet(tmp_path / "out.parquet"), query(select, DATA))
    )
    assert_same(plain, native, 1e-6, 1e-9)


def test_plain_sql_s_tails_and_quantiles():
    grid = pl.DataFrame({"f": np.geomspace(1e-4, 300, 40)}).join(
        pl.DataFrame({"a": [1, 2, 5, 16]}), how="cross"
    )
    grid = grid.join(pl.DataFrame({"b": [1, 2, 3, 4, 30, 1999, 2001, 10**5, 10**8]}), how="cross")
    found = query(
        "SELECT *, _regstat_f_tail(f, a, b) AS p, _regstat_t_critical(b) AS q FROM t", grid, "plain"
    )
    f, a, b, p, q = found.to_numpy().T
    np.testing.assert_allclose(p, stats.f.sf(f, a, b), rtol=1e-7, atol=1e-300)
    np.testing.assert_allclose(q, stats.t.isf(0.025, b), rtol=1e-7)


def test_enum_keys_keep_their_type_and_order():
    con = duckdb.connect()
    rs.register(con)
    con.execute("CREATE TYPE size AS ENUM ('small', 'large')")
    con.execute(
        "CREATE TABLE sized AS SELECT ['large', 'small'][i % 2 + 1]::size AS s, i AS x, i * i AS y "
        "FROM range(8) r(i)"
    )
    result = con.sql("FROM regstat_summary_by('sized', 'y ~ x', keys := ['s'])")
    assert str(result.types[0]) == "ENUM('small', 'large')"
    assert [row[0] for row in result.fetchall()] == ["small", "large"]
