"""One lazy query: fit each site, and find the plots furthest from their site's model."""

from pathlib import Path

import polars as pl

import polars_regstat as rs

harvest = rs.col("yield").regstat
worst = (
    pl.scan_csv(Path(__file__).parent / "data" / "trial.csv")
    .with_columns(
        r2=harvest.r2(formula="variety * dose + rain").over("site"),
        resid=harvest.residuals(formula="variety * dose + rain").over("site"),
    )
    .filter(pl.col("r2") < 0.8)
    .sort(pl.col("resid").abs(), descending=True)
    .select("site", "variety", "rain", "yield", "r2", "resid")
    .head(3)
    .collect()
)
print(worst)
