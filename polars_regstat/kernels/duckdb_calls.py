"""DuckDB's C functions, as compiled code calls them."""

from collections.abc import Callable

from polars_regstat.kernels.language import c_function, inlined, ints_at, stack_words


def duckdb_function(name: str) -> Callable[..., int]:
    """`duckdb_v2_<name>`, which gives 0 or an error's code."""
    return c_function(f"duckdb_v2_{name}", "code")


def getter(name: str) -> Callable[[int], int]:
    """One of the functions that read a callback's `info`. They fail only on null arguments."""
    function = duckdb_function(f"aggregate_function_{name}")

    @inlined
    def get(info: int) -> int:
        out = stack_words(1)
        function(info, out, 0)
        return int(ints_at(out)[0])

    return get
