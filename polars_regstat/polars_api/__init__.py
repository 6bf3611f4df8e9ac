"""The `regstat` namespaces of Polars expressions and frames."""

# An expression's closures reach `computing` through this package. It loads only when a query runs,
# and a closure that named the lazy import itself could not be pickled.
lazy from polars_regstat.polars_api import computing as computing
