"""A table of states stands in for its rows, and goes both ways between DuckDB and Python."""

import json

import duckdb
import polars as pl
import pytest
from engines import literal
from helpers import ROOT, assert_same, random_frame

import polars_regstat as rs
from polars_regstat.catalogue import TABLES, Needs, Per

DATA = random_frame(7, 6000, 5, nulls=0.02).with_columns(day=pl.row_index().cast(int) % 3)
FORMULA = "y ~ a * b + log(w) + x"
OPTIONS = {
    "reduced": "a",
    "hypothesis": "x = 1",
    "across": "h",
    "factor": "a",
    "contrasts": {"gap": {"a1": 1, "a3": -1}},
}
FORMULAS = {"variance_components": "y ~ x + Error(a / b)", "inverse": "y ~ x"}


@pytest.fixture(params=[2, 16])
def con(request):
    with duckdb.connect(config={"threads": request.param}) as connection:
        rs.register(connection)
        connection.from_arrow(DATA.to_arrow()).create("t")
        yield connection


def macro(name, source, formula, **options):
    named = "".join(f", {option} := {literal(value)}" for option, value in options.items())
    return f"FROM regstat_{name}_by('{source}', {literal(formula)}{named})"


def train(con, formula=FORMULA, **options):
    """Train day by day, then drop the rows."""
    keys = {"keys": ["g", "h"], **options}
    con.sql("CREATE VIEW early AS FROM t WHERE day = 0; CREATE VIEW late AS FROM t WHERE day > 0")
    con.sql(f"CREATE TABLE models AS {macro('state', 'early', formula, **keys)}")
    con.sql(f"INSERT INTO models {macro('state', 'late', formula, **keys)}; DROP TABLE t")


@pytest.mark.parametrize("name", TABLES)
def test_every_table_that_needs_no_rows(con, name):
    declared, formula = TABLES[name], FORMULAS.get(name, FORMULA)
    options = {option: OPTIONS[option] for option in declared.options if option in OPTIONS}
    train(con, formula)
    by = ["g", "h"] if "across" in options else ["g"]
    new = {"new": "DATA"} if declared.per == Per.NEW_ROW else {}
    text = macro(name, "models", formula, keys=by, **options, **new)
    if declared.needs == Needs.ROWS:
        with pytest.raises(duckdb.Error, match="needs the rows, and the source has only states"):
            con.sql(text).pl()
    else:
        expected = getattr(rs.fit(DATA, formula, by=by), name)(*([DATA] if new else []), **options)
        assert_same(con.sql(text).pl(), expected)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (FORMULA, {}),
        ("y ~ x", {"weights": "w", "weight_kind": "frequency"}),
        ("y ~ x", {"weights": "1/w^2"}),
        ("y + z ~ C(w, ref=2) * center(x)", {}),
        ("y ~ x | a + w", {}),
    ],
)
def test_both_ways(con, formula, options):
    fit = rs.fit(DATA, formula, by=["g", "h"], **options)
    train(con, formula, **options)
    assert con.table("models").pl().schema == fit.states().schema
    assert_same(rs.from_state(con.table("models")).coefficients(), fit.coefficients())
    from_python = fit.states()  # noqa: F841 (the query reads it)
    con.sql("INSERT INTO models FROM from_python")
    con.sql(f"CREATE TABLE coarse AS {macro('state', 'models', formula, keys=['g'])}")
    doubled = fit.merge(fit).rollup("g").coefficients()
    assert_same(con.sql(macro("coefficients", "coarse", formula, keys=["g"])).pl(), doubled)


@pytest.mark.parametrize(
    "level",
    [
        "a::ENUM('a3', 'a1', 'a2')",
        "w > 2",
        "w / 3",
        "w::DECIMAL(9, 2)",
        "DATE '2026-01-01' + w::INT",
        "TIMESTAMPTZ '2026-01-01' + to_microseconds(w)",
        "a || '\"\\''}'",
    ],
)
def test_levels_keep_their_types_and_order(con, level):
    con.sql(f"CREATE TABLE typed AS SELECT y, {level} AS v FROM t")
    con.sql(f"CREATE TABLE models AS {macro('state', 'typed', 'y ~ C(v)')}")
    tables = (con.sql(macro("coefficients", own, "y ~ C(v)")).pl() for own in ("models", "typed"))
    assert_same(*tables)


def test_scores(con):
    given = "'y', ['x', 'z'], baseline := 'w', weights := 'w'"
    con.sql(f"CREATE TABLE s AS FROM regstat_score_state_by('t', {given}, keys := ['g', 'day'])")
    scores = rs.score(DATA, "y", ["x", "z"], baseline="w", weights="w", by=["g", "day"])
    assert_same(rs.from_state(con.table("s")).summary(level=0.9), scores.summary(level=0.9))
    text = f"FROM regstat_score_by('s', {given}, keys := ['g'], level := 0.9, cluster := 'day')"
    assert_same(con.sql(text).pl(), scores.summary(level=0.9, cluster="day"))
    with pytest.raises(duckdb.Error, match="those of scores"):
        con.sql(macro("summary", "s", "x + z ~ y + w")).pl()


@pytest.mark.parametrize(
    ("name", "formula", "options", "message"),
    [
        ("summary", "y ~ x + a", {}, "those of 'y ~ a . x', not of"),
        ("summary", "y ~ a + x", {"weights": "z"}, "fitted with weights := 'w'"),
        ("coefficients", "y ~ a + x", {"se": "hc3"}, "needs the rows"),
        ("rolling", "y ~ x", {}, "needs the rows"),
        ("predict", "y ~ a + x", {}, "name them as `new :=`"),
        ("estimates", "y ~ a + x", {}, r"write C\(a\)"),
    ],
)
def test_bad_calls(con, name, formula, options, message):
    train(con, "y ~ a + x", weights="w")
    with pytest.raises(duckdb.Error, match=message):
        con.sql(macro(name, "models", formula, **options)).pl()


def test_a_column_called_state_is_only_a_column(con):
    con.sql("CREATE VIEW us AS SELECT * RENAME (a AS State) FROM t")
    found = con.sql(macro("summary", "us", "y ~ x", keys=["state"])).pl()
    assert_same(found, rs.fit(DATA.rename({"a": "state"}), "y ~ x", by="state").summary())
    assert con.sql(macro("anova", "us", "y ~ state")).pl()["df"][0] == 2
    with pytest.raises(duckdb.Error, match="'xx' is not a column; did you mean 'x'"):
        con.sql(macro("summary", "us", "y ~ xx"))
    with pytest.raises(duckdb.Error, match="clashes"):
        con.sql(macro("state", "us", "y ~ x", keys=["state"]))


@pytest.mark.parametrize("version", [1, 2])
def test_what_earlier_releases_stored(con, version):
    """Each file has that release's `state` expression of `FORMULA` on `DATA`, by `g`."""
    path = ROOT / "tests" / "data" / f"states_version_{version}.parquet"
    con.sql(f"CREATE VIEW models AS SELECT g, y AS state FROM {literal(str(path))}")
    expected = rs.fit(DATA, FORMULA, by="g").anova()
    assert_same(con.sql(macro("anova", "models", FORMULA, keys=["g"])).pl(), expected)
    assert_same(rs.from_state(pl.read_parquet(path)).anova(), expected)


def test_states_carry_their_version():
    states = rs.fit(DATA, "y ~ x").states()
    described = json.loads(states["state"].struct.field("model").item())
    assert described["format_version"] == 2
    newer = pl.lit(json.dumps(described | {"format_version": 9}))
    with pytest.raises(rs.SourceError, match="version 9, newer"):
        rs.from_state(states.select(pl.col("state").struct.with_fields(model=newer)))
