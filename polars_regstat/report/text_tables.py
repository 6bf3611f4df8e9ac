"""Tables of formatted text, which every kind of report lays out in its own way."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from polars_regstat.report import numbers
from polars_regstat.tabulating import Table

_HEADINGS = {
    "stratum": "Stratum", "term": "Term", "ss": "Sum of squares", "ms": "Mean square", "f": "F",
    "p_value": "p", "p_adj": "Adjusted p", "epsilon": "GG ε", "p_gg": "GG p", "eta2": "η²",
    "partial_eta2": "Partial η²", "estimate": "Estimate", "std_error": "Std. error",
    "reference": "Against", "n_dropped": "Dropped", "r2": "R²", "adj_r2": "Adj. R²",
    "r2_within": "Within R²", "sigma": "σ", "fit_status": "Status", "flags": "Flags",
    "share": "Share", "share_of_r2": "Share of R²", "variance": "Variance", "within": "Within",
    "level": "Level", "versus": "Minus", "mean": "Mean", "letters": "Letters", "diff": "Difference",
    "row": "Row", "observed": "Observed", "fitted": "Fitted", "student_resid": "Studentized",
    "leverage": "Leverage", "cooks_d": "Cook's D", "why": "Why", "model": "Model", "rmse": "RMSE",
    "mae": "MAE", "bias": "Bias", "df_error": "Error df",
}  # fmt: skip


class TextTable(NamedTuple):
    title: str
    header: Sequence[str]
    numeric: Sequence[bool]  # per column: aligned to the right
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    marked: Sequence[int] = ()  # rows that need a look


def heading(name: str, level: float = 0.95) -> str:
    if name in ("conf_low", "conf_high"):
        return f"{numbers.level(level)} {name.removeprefix('conf_')}"
    return _HEADINGS.get(name, name)


def plain(meaning: str) -> str:
    """A meaning from the glossary, without the manual's marks for code."""
    return meaning.replace("`", "")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 6) -> str:
    """As in 'a, b and c', or 'a, b and 7 more'."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def of_frame(carried: Sequence[pl.Series], frame: pl.DataFrame) -> TextTable:
    """The user's `carried` columns, then ours, all under their own names."""
    cells = [numbers.keys(column) for column in carried]
    cells += [numbers.statistics(column.name, column.to_list()) for column in frame]
    columns = [*carried, *frame]
    numeric = [column.dtype.is_numeric() for column in columns]
    return TextTable("", [c.name for c in columns], numeric, list(zip(*cells, strict=True)))


class Slicer:
    """Gives each entry's rows of a table, with those of `names` that the table has."""

    def __init__(self, table: Table, size: int, names: Sequence[str], level: float = 0.95) -> None:
        frame, self._names = table.frame, [name for name in names if name in table.frame]
        self._bounds = np.searchsorted(table.groups, np.arange(size + 1)).tolist()
        self._columns = frame.to_dict(as_series=False)
        self.header = [heading(name, level) for name in self._names]
        self._numeric = [frame[name].dtype.is_numeric() for name in self._names]

    def count(self, entry: int) -> int:
        return int(self._bounds[entry + 1] - self._bounds[entry])

    def values(self, entry: int, name: str) -> list[Any]:
        return self._columns[name][self._bounds[entry] : self._bounds[entry + 1]]

    def rows(self, entry: int, *names: str) -> Iterator[tuple[Any, ...]]:
        return zip(*(self.values(entry, name) for name in names), strict=True)

    def text_table(self, entry: int, title: str, notes: Sequence[str] = ()) -> TextTable:
        cells = (numbers.statistics(name, self.values(entry, name)) for name in self._names)
        return TextTable(title, self.header, self._numeric, list(zip(*cells, strict=True)), notes)
