"""Runs every table through Python and SQL, and each other feature once, in an installed package.

`python tour.py FOLDER` puts the results there. `python tour.py FOLDER EARLIER` also checks that
they equal an earlier tour's.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

import polars_regstat as rs
from polars_regstat.catalogue import TABLES, Per

FORMULAS = {"oneway": "y ~ a", "inverse": "y ~ x", "variance_components": "y ~ a + Error(s / b)"}
OPTIONS = {"reduced": "x", "hypothesis": "x = 1", "across": "g", "factor": "a"}

assert find_spec("numba") is None, "the tour must run without Numba"
rng, rows = np.random.default_rng(0), 6000
data = pl.DataFrame(
    {name: rng.integers(0, count, rows) for name, count in {"g": 9, "s": 12, "b": 3}.items()}
    | {"a": rng.choice(["p", "q", "r"], rows), "x": rng.random(rows), "y": rng.random(rows)}
)
con = duckdb.connect()
rs.register(con)
folder = Path(sys.argv[1])
folder.mkdir()

results = {}
for name, declared in TABLES.items():
    formula = FORMULAS.get(name, "y ~ a + x")
    options = {option: OPTIONS[option] for option in declared.options if option in OPTIONS}
    options |= {"contrasts": {"gap": {"p": 1, "q": -1}}} if name == "contrast" else {}
    new = [data] if declared.per == Per.NEW_ROW else []
    results[name] = getattr(rs.fit(data, formula, by="g"), name)(*new, **options)
    named = "".join(f", {option} := {value!r}" for option, value in options.items())
    text = f"FROM regstat_{name}_by('data', '{formula}', keys := ['g']{named})"
    results[f"{name} in SQL"] = con.sql(text).pl()

fit, y = rs.fit(data, "y ~ a + x", by="g"), rs.col("y").regstat
fit.save(folder / "fit")
results["loaded"] = rs.load(folder / "fit").rollup([]).summary()
results["robust"] = fit.anova(se="hc3")
results["newey-west"] = fit.coefficients(se="hac", lags=2)
results["dunnett"] = fit.pairwise("a", control="p")
results["absorbed"] = rs.fit(data, "y ~ x | s + b + a").coefficients(cluster="s")
results["windows"] = data.select(y.rolling("x", window_size=9).over("g")).unnest("y")
results["score"] = data.lazy().group_by("g").agg(y.score("x")).sort("g").unnest("y").collect()
results["scores"] = rs.score(data, "y", "x", by="g").summary(level=0.9)
results["aggregate"] = con.sql("SELECT g, regstat_r2(y, x) FROM data GROUP BY g ORDER BY g").pl()
con.sql("CREATE TABLE models AS FROM regstat_state_by('data', 'y ~ x', keys := ['g', 's'])")
results["stored"] = con.sql("FROM regstat_estimates_by('models', 'y ~ x', keys := ['g'])").pl()
assert "y ~ a + x" in fit.to_text()

for name, table in results.items():
    table.write_parquet(folder / name)
    if len(sys.argv) > 2:
        assert_frame_equal(table, pl.read_parquet(Path(sys.argv[2], name)), rel_tol=1e-7)
print(len(results), "results")
