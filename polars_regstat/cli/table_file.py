"""One table written as Parquet, or as CSV that is safe to open in a spreadsheet."""

from pathlib import Path

import polars as pl

from polars_regstat import files
from polars_regstat.model.dtypes import is_text, usable

SUFFIXES = (".csv", ".parquet")
# A sign starts a formula too, but one without an operator or a call, such as -80C, does nothing.
_FORMULA = r"^\s*([=@]|[-+].*[\w\"'].*[-+*^&=<>(|!]|[-+].*[-+*^&=<>(|!].*[\w\"'])|^[\t\r]"
_SIGNED_NUMBER = r"^[-+][\d.,]+([eE][-+]?\d+)?$"


def write(table: pl.DataFrame, path: str) -> int:
    """Write the table, and give the number of cells that got a leading apostrophe."""
    guarded = 0
    with files.replacing(path) as draft:
        if Path(path).suffix.lower() == ".parquet":
            table.write_parquet(draft)
            return guarded
        names, guarded = _guarded(pl.Series(table.columns))
        columns = []
        for name, column in zip(names, map(usable, table), strict=True):
            if column.dtype == pl.List(pl.String):
                column = column.list.join(" ")
            elif column.dtype == pl.Duration:
                column = column.dt.to_string()
            if is_text(column.dtype):
                column, count = _guarded(column.cast(pl.String))
                guarded += count
            columns.append(column.alias(name))
        pl.DataFrame(columns).write_csv(draft)
    return guarded


def _guarded(text: pl.Series) -> tuple[pl.Series, int]:
    runs = text.str.contains(f"(?s){_FORMULA}") & ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(runs, text), int(runs.sum())
