harvests:
  target: local
  outputs:
    local:
      type: duckdb
      path: harvests.duckdb
      threads: 4
      plugins: [{module: polars_regstat.dbt}]
