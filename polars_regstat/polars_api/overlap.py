"""Each group's rows as a list, refused before the copy where Polars' windows overlap too much."""

from collections.abc import Mapping, Sequence

import polars as pl

from polars_regstat.states import memory

_ALL = 2**31  # rows that an input may have beyond its group's, as after `explode`


def lists(columns: Sequence[pl.Expr]) -> list[pl.Expr]:
    """A list for each column."""
    most = _most_rows(len(columns))
    sealed = (
        column if column.meta.is_column() else _sealed({"own": column}).struct.field("own")
        for column in columns
    )
    return [column.head(most).implode() for column in sealed]


def structs(columns: Mapping[str, pl.Expr]) -> pl.Expr:
    """One list, with a field for each column."""
    return _sealed(columns).head(_most_rows(len(columns))).implode()


def _sealed(columns: Mapping[str, pl.Expr]) -> pl.Expr:
    """Hide a struct's fields from the optimiser, which would repeat the check for each.

    The struct is never null, so nothing is dropped, but a slice cannot move past this step.
    """
    return pl.struct(column.alias(name) for name, column in columns.items()).drop_nulls()


def _most_rows(width: int) -> pl.Expr:
    """Taking this many rows changes nothing, but makes the copy wait for the check.

    One check before `struct.with_fields` is cheaper, but a lazy `select` then repeats its result.
    """

    def checked(sizes: Sequence[pl.Series], **_: object) -> pl.Series:
        memory.refuse_overlap(sizes[0], width)
        return sizes[0]

    return pl.map_batches([pl.len().cast(pl.Int64)], checked, pl.Int64, is_elementwise=True) + _ALL
