"""Sums of squares, R², regressions and ANOVA per group, inside Polars and DuckDB queries.

Importing this registers the `regstat` namespaces, and aggregates for the DuckDB databases that are
opened afterwards. NumPy and PyArrow load on first use.
"""

from polars_regstat.duckdb_api.native import extension as _extension
from polars_regstat.errors import ColumnError, FormulaError, LimitError, RegstatError, SourceError
from polars_regstat.polars_api import frames as _frames  # noqa: F401 (registers a namespace)
from polars_regstat.polars_api.namespace import col, of
lazy from polars_regstat.duckdb_api.registration import register
lazy from polars_regstat.fitting import anova_table, fit, from_state, load, score
lazy from polars_regstat.result import Fit
lazy from polars_regstat.result.scores import Scores

__all__ = [
    "ColumnError",
    "Fit",
    "FormulaError",
    "LimitError",
    "RegstatError",
    "Scores",
    "SourceError",
    "anova_table",
    "col",
    "fit",
    "from_state",
    "load",
    "of",
    "register",
    "score",
]

_extension.install()
