"""Sums of squares, R², regressions and ANOVA per group, inside Polars and DuckDB queries.

Importing this registers the `regstat` namespaces, and aggregates for the DuckDB databases that are
opened afterwards. NumPy and PyArrow load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from polars_regstat.duckdb_api.native import extension as _extension
from polars_regstat.errors import ColumnError, FormulaError, LimitError, RegstatError, SourceError
from polars_regstat.polars_api import frames as _frames  # noqa: F401 (registers a namespace)
from polars_regstat.polars_api.namespace import col

if TYPE_CHECKING:
    from polars_regstat.duckdb_api.registration import register
    from polars_regstat.fitting import anova_table, fit, from_state, load, score
    from polars_regstat.result import Fit
    from polars_regstat.result.scores import Scores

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
    "register",
    "score",
]

_extension.install()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "duckdb_api.registration" if name == "register" else "fitting"
        globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
