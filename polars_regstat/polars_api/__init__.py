"""The `regstat` namespaces of Polars expressions and frames."""
