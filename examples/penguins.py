"""An ANOVA table for each penguin species, from Polars and from DuckDB."""

from pathlib import Path

import duckdb
import polars as pl
from polars.testing import assert_frame_equal

import polars_regstat as rs

path = Path(__file__).parent / "data" / "penguins.csv"

in_polars = (
    pl.scan_csv(path, null_values="NA")
    .group_by("species")
    .agg(rs.col("body_mass_g").regstat.summary("flipper_length_mm", "bill_depth_mm"))
)

con = duckdb.connect()
rs.register(con)
con.read_csv(str(path), na_values="NA").create_view("penguins")
in_duckdb = con.sql("""
    SELECT species, regstat_summary(body_mass_g, flipper_length_mm, bill_depth_mm)
    FROM penguins GROUP BY species
""")

tables = {"Polars": rs.anova_table(in_polars), "DuckDB": rs.anova_table(in_duckdb)}
for engine, table in tables.items():
    print(f"From {engine}:\n{table}\n")
assert_frame_equal(*tables.values(), rel_tol=1e-9, abs_tol=0)
print("The two agree.")
