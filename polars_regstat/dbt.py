"""A plugin for dbt-duckdb. In a profile, write `plugins: [{module: polars_regstat.dbt}]`.

dbt imports this before it opens the database, which therefore gets the native aggregates.
"""

from dbt.adapters.duckdb.plugins import BasePlugin
from duckdb import DuckDBPyConnection

from polars_regstat.duckdb_api.registration import register


class Plugin(BasePlugin):  # type: ignore[misc]
    def configure_connection(self, conn: DuckDBPyConnection) -> None:
        """The Python functions belong to the database, and must outlast any one cursor."""
        register(conn)

    def configure_cursor(self, cursor: DuckDBPyConnection) -> None:
        """Each model runs on a cursor, which does not see its connection's temporary macros."""
        register(cursor)
