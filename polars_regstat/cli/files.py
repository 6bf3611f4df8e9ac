"""A data file of any kind, opened as a source of the wanted columns."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import polars.selectors as cs
import pyarrow as pa
import pyarrow.parquet as pq

from polars_regstat import files
from polars_regstat.cli import header
from polars_regstat.cli.sheets import Roles, SheetSource
from polars_regstat.cli.spelling import Spelling
from polars_regstat.cli.text_file import TextFile
from polars_regstat.cli.workbook import Workbook
from polars_regstat.errors import SourceError, suggest
from polars_regstat.model.sql import identifier, literal

_EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET, _DATABASE = (".parquet", ".pq"), (".duckdb", ".ddb", ".db")


@dataclass(frozen=True)
class DataFile:
    pattern: str
    table: str | None = None
    sheet: str | None = None
    sheets_as: str | None = None
    encoding: str = "utf-8"
    spelling: Spelling = field(default_factory=Spelling)
    keep_totals: bool = False

    @cached_property
    def paths(self) -> list[Path]:
        return files.matching(self.pattern)

    def open(self, roles: Roles) -> Any:
        """The wanted columns under those names, as data that `rs.fit` takes."""
        suffix = self.paths[0].suffix.lower()
        if (self.sheet, self.sheets_as) != (None, None) and suffix not in _EXCEL:
            raise SourceError(f"--sheet and --sheets-as are for workbooks, not {self.pattern!r}")
        if self.table is None and suffix not in (*_PARQUET, *_DATABASE):
            opened = [self._sheet(path, roles.wanted) for path in self.paths]
            return SheetSource(opened, roles, self.spelling, keep_totals=self.keep_totals)
        if self.spelling.missing or self.spelling.decimal == ",":
            raise SourceError("--na and --decimal are for text files and workbooks, not this file")
        if self.table is None and suffix in _PARQUET:
            return self._parquet(roles.wanted)
        return self._database(roles.wanted)

    def names(self, some: list[str]) -> list[str]:
        """The names of all the columns. The header is the row that has `some` of them."""
        suffix = self.paths[0].suffix.lower()
        if self.table is None and suffix not in (*_PARQUET, *_DATABASE):
            return [
                name.strip()
                for name in self._sheet(self.paths[0], some).names
                if name and name.strip()
            ]
        if self.table is None and suffix in _PARQUET:
            return self._scan().collect_schema().names()
        return self._relation().columns

    def _scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.paths, glob=False, hive_partitioning=True)

    def _sheet(self, path: Path, wanted: list[str]) -> TextFile | Workbook:
        if path.suffix.lower() in _EXCEL:
            return Workbook(path, wanted, self.sheet, self.sheets_as, self.spelling.decimal or ".")
        return TextFile(path, self.encoding, wanted)

    def _parquet(self, wanted: list[str]) -> pl.LazyFrame:
        scan = self._scan()
        schema = scan.collect_schema()
        columns = []
        for name, at in zip(wanted, header.positions(wanted, schema.names()), strict=True):
            own = schema.names()[at]
            column = cs.by_name(own).as_expr()
            if schema[own] == pl.Categorical and (levels := self._ordered_levels(own)):
                column = column.cast(pl.String).cast(pl.Enum(levels))
            columns.append(column.alias(name))
        return scan.select(columns)

    def _ordered_levels(self, name: str) -> list[str]:
        """The levels of an ordered factor from pandas or R, whose order Polars does not read."""
        levels: dict[str, None] = {}
        for path in self.paths:
            with pq.ParquetFile(path) as file:
                kind = file.schema_arrow.field(name).type
                if not (pa.types.is_dictionary(kind) and kind.ordered):
                    return []
                for batch in file.iter_batches(columns=[name]):
                    levels |= dict.fromkeys(batch[0].dictionary.to_pylist())
        return list(levels)

    def _relation(self) -> duckdb.DuckDBPyRelation:
        first, *others = self.paths
        if others or first.suffix.lower() in (".csv", ".tsv", *_EXCEL, *_PARQUET):
            raise SourceError(f"--table is for one DuckDB database, not {self.pattern!r}")
        connection = duckdb.connect(first, read_only=True)
        if self.table is None:
            tables = [name for (name,) in connection.sql("SHOW TABLES").fetchall()]
            raise SourceError(f"name the database's table with --table; {suggest('', tables)}")
        return connection.sql(f"FROM query_table({literal(self.table)})")

    def _database(self, wanted: list[str]) -> duckdb.DuckDBPyRelation:
        relation = self._relation()
        found = zip(wanted, header.positions(wanted, relation.columns), strict=True)
        return relation.project(", ".join(f"#{at + 1} AS {identifier(name)}" for name, at in found))
