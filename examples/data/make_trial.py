"""Write trial.csv: a simulated, unbalanced variety trial at four sites."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

rng = np.random.default_rng(11)
SITES = {"east": 5.0, "north": 4.2, "south": 6.1, "west": 5.4}
VARIETIES = {"Alba": 0.0, "Bora": 0.7, "Cora": 0.2}
DOSES = {"low": 0.0, "high": 0.9}

rows = []
for site, block, variety, dose in product(SITES, range(1, 7), VARIETIES, DOSES):
    rain = rng.normal(420, 60)
    value = SITES[site] + VARIETIES[variety] + DOSES[dose] + (rain - 420) * 0.006
    value += 0.8 * (site == "south" and variety == "Cora" and dose == "high")
    value -= 1.2e-4 * (rain - 420) ** 2 * (site == "west")  # too wet is as bad as too dry
    value += rng.normal(0, 0.35)
    if rng.random() > 0.1:  # the other plots were lost
        rows.append((site, block, variety, dose, round(rain), rng.integers(1, 5), round(value, 2)))

columns = ["site", "block", "variety", "dose", "rain", "area", "yield"]
pl.DataFrame(rows, schema=columns, orient="row").write_csv(Path(__file__).with_name("trial.csv"))
