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
    "mae": "MAE", "bias": "Bias", "df_error": "Error df", "vif": "VIF", "ratio": "Ratio",
}  # fmt: skip
_NAMES, _VERDICTS = ("term", "level"), ("letters", "p_gg", "p_adj", "p_value")


class TextTable(NamedTuple):
    title: str
    header: Sequence[str]
    numeric: Sequence[bool]  # per column: aligned to the right
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    marked: Sequence[int] = ()  # rows that need a look
    # The columns that a narrow screen keeps in view: the row's name, and its verdict.
    pinned: tuple[int, int | None] = (0, None)


def heading(name: str, level: float = 0.95) -> str:
    if name in ("conf_low", "conf_high", "ratio_low", "ratio_high"):
        return f"{numbers.level(level)} {name.partition('_')[2]}"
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
    """Gives each entry's rows of a table. Its text has those of `names` that the table has."""

    def __init__(
        self, table: Table, size: int, names: Sequence[str], level: float, alpha: float
    ) -> None:
        self._frame, self._alpha = table.frame, alpha
        self._bounds = np.searchsorted(table.groups, np.arange(size + 1)).tolist()
        self._names = [name for name in names if name in table.frame]
        self._columns: dict[str, list[Any]] = {}
        self.headings = {name: heading(name, level) for name in self._names}
        self._numeric = {name: table.frame[name].dtype.is_numeric() for name in self._names}

    def count(self, entry: int) -> int:
        return int(self._bounds[entry + 1] - self._bounds[entry])

    def values(self, entry: int, name: str) -> list[Any]:
        if name not in self._columns:
            self._columns[name] = self._frame[name].to_list()
        return self._columns[name][self._bounds[entry] : self._bounds[entry + 1]]

    def rows(self, entry: int, *names: str) -> Iterator[tuple[Any, ...]]:
        return zip(*(self.values(entry, name) for name in names), strict=True)

    def text_table(
        self, entry: int, title: str, notes: Sequence[str] = (), left_out: Sequence[str] = ()
    ) -> TextTable:
        """Columns that are empty in this entry are left out too."""
        cells = {
            name: own
            for name in self._names
            if name not in left_out
            and any(own := numbers.statistics(name, self.values(entry, name), self._alpha))
        }
        names = list(cells)
        pinned = (
            next((names.index(name) for name in _NAMES if name in cells), 0),
            next((names.index(name) for name in _VERDICTS if name in cells), None),
        )
        header = [self.headings[name] for name in names]
        numeric = [self._numeric[name] for name in names]
        rows = list(zip(*cells.values(), strict=True))
        return TextTable(title, header, numeric, rows, notes, pinned=pinned)
