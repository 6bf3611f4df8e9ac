"""The DuckDB macros, and the Python functions behind them."""
