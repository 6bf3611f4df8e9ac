"""From the project's root: python -m polars_regstat.duckdb_api.plain"""

from pathlib import Path

from polars_regstat.duckdb_api.plain.script import FILES

for name, script in FILES.items():
    (Path("sql") / name).write_text(script(), encoding="utf-8")
