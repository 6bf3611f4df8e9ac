"""Real aggregates, registered through DuckDB's C API."""
