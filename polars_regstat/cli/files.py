"""Data files as people save them. DuckDB and fastexcel read them; this finds the columns."""

import glob
import gzip
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import polars.selectors as cs

from polars_regstat.errors import ColumnError, SourceError, suggest
from polars_regstat.model.sql import identifier, literal

_EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET, _DATABASE = (".parquet", ".pq"), (".duckdb", ".ddb", ".db")
_HEADER_SEARCH = 100  # rows; titles and notes may stand above the header
_RAGGED = "its lines do not all have the same number of cells; look for a stray separator or quote"
_TOTAL = r"(grand )?totals?:?|sum:?|average:?"


@dataclass(frozen=True)
class DataFile:
    pattern: str
    table: str | None = None
    sheet: str | None = None
    encoding: str = "utf-8"

    @property
    def paths(self) -> list[Path]:
        whole = Path(self.pattern).expanduser()
        names = [whole] if whole.exists() else sorted(glob.glob(str(whole), recursive=True))  # noqa: PTH207
        if not (paths := [Path(name) for name in names if Path(name).is_file()]):
            raise SourceError(f"there is no file {self.pattern!r}")
        return paths

    @property
    def typed(self) -> bool:
        """Whether the file gives its columns' types. If not, `read` gives text."""
        return self.table is not None or self.paths[0].suffix.lower() in (*_PARQUET, *_DATABASE)

    def read(self, wanted: Sequence[str]) -> Any:
        """The `wanted` columns under those names, as a frame or a relation."""
        paths = self.paths
        suffix = paths[0].suffix.lower()
        if self.sheet is not None and suffix not in _EXCEL:
            raise SourceError(f"--sheet is for Excel files, not {paths[0].name!r}")
        if self.table is not None or suffix in _DATABASE:
            return self._database(paths, wanted)
        if suffix in _PARQUET:
            scan = pl.scan_parquet(paths, glob=False, hive_partitioning=True)
            names = scan.collect_schema().names()
            found = zip(wanted, _positions(wanted, names), strict=True)
            return scan.select(cs.by_name(names[at]).alias(name) for name, at in found)
        read = self._sheet if suffix in _EXCEL else self._text
        return pl.concat([read(path, wanted) for path in paths])

    def _database(self, paths: list[Path], wanted: Sequence[str]) -> duckdb.DuckDBPyRelation:
        if len(paths) > 1 or paths[0].suffix.lower() in (".csv", ".tsv", *_EXCEL, *_PARQUET):
            raise SourceError(f"--table is for one DuckDB database, not {self.pattern!r}")
        connection = duckdb.connect(paths[0], read_only=True)
        if self.table is None:
            tables = [name for (name,) in connection.sql("SHOW TABLES").fetchall()]
            raise SourceError(f"name the database's table with --table; {suggest('', tables)}")
        relation = connection.sql(f"FROM query_table({literal(self.table)})")
        found = zip(wanted, _positions(wanted, relation.columns), strict=True)
        return relation.project(", ".join(f"#{at + 1} AS {identifier(name)}" for name, at in found))

    def _text(self, path: Path, wanted: Sequence[str]) -> pl.DataFrame:
        with self._as_utf8(path) as name:
            try:
                # No comment character: the sniffer would drop rows whose key starts with one.
                cells = duckdb.connect().read_csv(name, header=False, all_varchar=True, comment="")
                if len(cells.columns) == 1 and len(wanted) > 1 and cells.limit(1).fetchall():
                    raise SourceError(f"cannot read {path.name!r}: {_RAGGED}")
                return _below_header(cells, wanted)
            except duckdb.Error as error:
                raise SourceError(f"cannot read {path.name!r}: {_csv_problem(error)}") from error

    @contextmanager
    def _as_utf8(self, path: Path) -> Iterator[str]:
        """A copy in UTF-8, with one kind of line end and no blank lines, which DuckDB needs."""
        opener: Any = gzip.open if path.suffix == ".gz" else open
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder) / "copy.csv"
            try:
                with (
                    opener(path, "rt", encoding=self.encoding) as given,
                    copy.open("w", encoding="utf-8", newline="") as recoded,
                ):
                    recoded.writelines(filterfalse(str.isspace, given))
            except (LookupError, UnicodeError, EOFError) as error:
                raise SourceError(
                    f"cannot read {path.name!r} as {self.encoding} text ({error}); name its "
                    "encoding, such as --encoding cp1252 or --encoding utf-16"
                ) from error
            yield str(copy)

    def _sheet(self, path: Path, wanted: Sequence[str]) -> pl.DataFrame:
        import fastexcel

        try:
            book = fastexcel.read_excel(path)
            if self.sheet is not None and self.sheet not in book.sheet_names:
                raise SourceError(
                    f"there is no sheet {self.sheet!r}; {suggest(self.sheet, book.sheet_names)}"
                )
            tops = {
                name: book.load_sheet(name, header_row=None, dtypes="string", n_rows=_HEADER_SEARCH)
                for name in ([self.sheet] if self.sheet is not None else book.sheet_names)
            }
            fitting = [n for n, top in tops.items() if _has_header(top.to_polars().rows(), wanted)]
            if len(fitting) > 1:
                raise SourceError(
                    f"several sheets have these columns; pick one with --sheet: {fitting}"
                )
            name = (fitting or list(tops))[0]
            text, numbers = (
                book.load_sheet(name, header_row=None, dtypes=dtype).to_polars()
                for dtype in ("string", "float")
            )
        except fastexcel.FastExcelError as error:
            raise SourceError(f"cannot read {path.name!r}: {error}") from error
        if text.is_empty():
            raise SourceError(f"the sheet {name!r} of {path.name!r} is empty")
        cells = pl.DataFrame(map(_in_full, text, numbers))
        return _below_header(duckdb.connect().from_arrow(cells.to_arrow()), wanted)


def _in_full(text: pl.Series, number: pl.Series) -> pl.Series:
    """fastexcel writes a number as text with nine decimals; put back the ones it drops."""
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    return number.cast(pl.String).zip_with(rounded, text)


def _folded(name: str | None) -> str:
    return unicodedata.normalize("NFKC", name or "").strip().casefold()


def _positions(wanted: Sequence[str], header: Sequence[str | None]) -> list[int]:
    """Where each wanted name is: exactly or, failing that, but for letter case and padding."""
    positions = []
    for name in wanted:
        found = [at for at, cell in enumerate(header) if cell == name]
        found = found or [at for at, cell in enumerate(header) if _folded(cell) == _folded(name)]
        if not found:
            raise ColumnError(
                f"{name!r} is not a column; {suggest(name, [c for c in header if c])}"
            )
        if len(found) > 1:
            raise ColumnError(f"{len(found)} columns are named {name!r}; rename all but one")
        positions += found
    return positions


def _matches(row: Sequence[str | None], wanted: Sequence[str]) -> int:
    return len(set(map(_folded, wanted)) & set(map(_folded, row)))


def _has_header(rows: Sequence[Sequence[str | None]], wanted: Sequence[str]) -> bool:
    return any(_matches(row, wanted) == len(set(map(_folded, wanted))) for row in rows)


def _below_header(cells: duckdb.DuckDBPyRelation, wanted: Sequence[str]) -> pl.DataFrame:
    """The wanted columns of a grid of text, from below the row that names them."""
    filled = cells.filter("trim(concat(*COLUMNS(*))) <> ''")
    if not (top := filled.limit(_HEADER_SEARCH).fetchall()):
        raise SourceError("the file is empty")
    header = max(top, key=lambda row: (_matches(row, wanted), sum(map(bool, row))))
    total = f"regexp_full_match(lower(trim(coalesce(*COLUMNS(*)))), {literal(_TOTAL)})"
    picked = filled.project(
        ", ".join([*(f"#{at + 1}" for at in _positions(wanted, header)), total])
    )
    *columns, totals = picked.pl().slice(top.index(header))
    if totals[-1] and totals.sum() == 1:
        raise SourceError("the last row is a total, not data; delete it")
    frame = pl.DataFrame(dict(zip(wanted, columns, strict=True)))
    # Files that were joined end to end repeat their header.
    return frame.filter(~pl.all_horizontal(column.eq_missing(column[0]) for column in frame))


def _csv_problem(error: Exception) -> str:
    text = str(error)
    if "sniffing" in text:
        return _RAGGED
    return "; ".join(line for line in text.split("Possible")[0].splitlines() if line.strip())
