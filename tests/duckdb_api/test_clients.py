"""The programs that open DuckDB for their users: dbt, SQLAlchemy and Ibis."""

import shutil
import subprocess
import sys
import sysconfig

import duckdb
import ibis
import pytest
import sqlalchemy
from helpers import EXAMPLES, assert_same, near

import polars_regstat as rs

POINTS = "CREATE TABLE t AS FROM (VALUES (1, 1), (2, 3), (3, 2)) AS v(x, y)"
R2 = "SELECT r2 FROM regstat_summary_by('t', 'y ~ x')"


def test_macros_run_on_the_default_connection():
    steps = f"rs.register(duckdb); duckdb.sql({POINTS!r}); print(duckdb.sql({R2!r}).pl().item())"
    command = [sys.executable, "-c", f"import duckdb, polars_regstat as rs; {steps}"]
    assert float(subprocess.run(command, capture_output=True, check=True).stdout) == near(0.25)


def test_the_dbt_project_trains_in_steps_and_predicts(tmp_path, trial):
    if (dbt := shutil.which("dbt", path=sysconfig.get_path("scripts"))) is None:
        pytest.skip("this needs the `dbt` extra")
    project = shutil.copytree(EXAMPLES, tmp_path / "examples") / "dbt"
    for last in (2, 6):
        command = [dbt, "run", "--vars", f"{{last_block: {last}}}"]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    with duckdb.connect(project / "harvests.duckdb") as con:
        found, effects = (con.table(name).pl() for name in ("predictions", "rain_effects"))
        assert con.table("states").pl().height == trial.n_unique(["site", "block"])
    fit = rs.fit(trial, "yield ~ variety + dose + rain", by="site")
    assert_same(found, fit.predict(found.drop("expected"), name="expected"))
    slopes = rs.fit(trial, "yield ~ rain", by="site").estimates()["rain"]
    assert effects.sort("site")["per_mm"].to_list() == near(slopes.to_list())


def test_sqlalchemy():
    with sqlalchemy.create_engine("duckdb:///:memory:").connect() as connection:
        rs.register(connection)
        connection.exec_driver_sql(POINTS)
        assert connection.exec_driver_sql(R2).scalar() == near(0.25)


def test_every_connection_of_a_sqlalchemy_engine():
    engine = sqlalchemy.create_engine("duckdb:///:memory:")
    sqlalchemy.event.listen(engine, "connect", lambda connection, _: rs.register(connection))
    with engine.connect() as connection:
        connection.exec_driver_sql("SELECT 1")
        connection.rollback()
        connection.exec_driver_sql(POINTS)
        assert connection.exec_driver_sql(R2).scalar() == near(0.25)


def test_ibis():
    backend = ibis.duckdb.connect()
    rs.register(backend)
    backend.raw_sql(POINTS)
    assert backend.raw_sql(R2).fetchall() == near([(0.25,)])
