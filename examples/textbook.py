"""Two textbook examples: scoring a given line, and the ANOVA table of a multiple regression."""

import polars as pl

import polars_regstat as rs

line = pl.DataFrame({"x": [8, 9, 10, 11, 12], "y": [1.50, 1.57, 1.54, 1.70, 1.62]})
score = line.select(rs.col("y").regstat.score(0.037 * pl.col("x") + 1.216)).unnest("y")
print(score.select("ss_total", "ss_resid", "r2"))

crops = pl.DataFrame(
    {
        "time": [4, 5, 6, 7] * 3,
        "moisture": [0.2] * 4 + [0.3] * 4 + [0.4] * 4,
        "yield": [4.3, 5.5, 6.8, 8.0, 4.0, 5.2, 6.6, 7.5, 2.0, 4.0, 5.7, 6.5],
    }
)
fit = rs.fit(crops, "yield ~ time + moisture")
print(fit)
print(fit.anova_table())
print(fit.marginal().select("term", "intercept", "slope", "ss_model", "ss_joint"))
