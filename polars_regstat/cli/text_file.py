"""CSV and its kin, streamed as RFC 4180. Only the separator is detected."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from polars_regstat.cli import header
from polars_regstat.cli.blocks import Block, block_of
from polars_regstat.errors import SourceError

SEPARATORS = (",", ";", "\t", "|")
_BLOCK_BYTES = 1 << 22  # read at a time; no row may be longer


class TextFile:
    def __init__(self, path: Path, encoding: str, wanted: Sequence[str]) -> None:
        self._path, self._encoding, self._name = path, encoding, repr(path.name)
        lines = self._top_lines()
        if not "".join(lines).strip():
            raise SourceError(f"{self._name} is empty")
        readings = {mark: _header(lines, mark, wanted) for mark in SEPARATORS}
        self.separator = max(readings, key=lambda m: header.likeness(readings[m][1], wanted))
        self._lines_above, self.names = readings[self.separator]
        found = header.likeness(self.names, wanted)[0]
        if any(header.likeness(_words(line), wanted)[0] > max(found, 1) for line in lines):
            raise SourceError(
                f"the columns of {self._name} are parted by spaces, which leaves missing cells "
                "unclear; save it with commas or tabs between them"
            )
        self._sound = False  # until it has been read to the end once
        self._has_rows = len(lines) > self._lines_above

    def blocks(self, wanted: Sequence[str]) -> Iterator[Block]:
        header.positions(wanted, self.names)
        if not self._has_rows:
            return
        blank: list[int] = []  # lines of spaces alone, which the reader passes over
        ragged: list[Any] = []

        def odd_line(line: Any) -> str:
            if line.text.strip(f" \t\x1a{self.separator}"):
                ragged.append(line)
                return "error"
            blank.append(line.number)
            return "skip"

        done = 0
        try:
            for batch in self._reader(odd_line):
                rows = np.arange(done, done + batch.num_rows) + self._lines_above + 1
                rows += np.searchsorted(np.subtract(blank, range(len(blank))), rows, "right")
                done += batch.num_rows
                block = block_of(
                    self._name, pl.Series(rows), pl.DataFrame(batch), self.names, wanted
                )
                if not self._sound:
                    self._refuse_open_quotes(block)
                yield block
        except (pa.ArrowInvalid, UnicodeError) as error:
            raise self._unreadable(error, ragged) from error
        self._sound = True

    def _top_lines(self) -> list[str]:
        try:
            with io.TextIOWrapper(pa.input_stream(self._path), self._encoding, newline="") as text:
                lines = list(islice(text, 2 * header.SEARCH_ROWS))
        except (LookupError, UnicodeError) as error:
            raise self._not_text(error) from error
        return [line.removeprefix("\ufeff") for line in lines]

    def _reader(self, odd_line: Any) -> Iterator[Any]:
        names = [str(at) for at in range(len(self.names))]
        reading = pyarrow.csv.ReadOptions(
            use_threads=False,  # only then does it number the rows that it cannot read
            block_size=_BLOCK_BYTES,
            skip_rows=self._lines_above,
            column_names=names,
            encoding=self._encoding,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=odd_line,
        )
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        with pyarrow.csv.open_csv(self._path, reading, parsing, as_text) as reader:
            yield from reader

    def _refuse_open_quotes(self, block: Block) -> None:
        """Raise for a stray quote: a quoted cell whose lines look like whole rows."""
        width, mark = len(self.names), pl.escape_regex(self.separator)
        cell = f"[^{mark}\r\n]*"
        for at, column in enumerate(block.cells):
            rest_of_row = f"^{cell}({mark}{cell}){{{width - 1 - at}}}[\r\n]+"
            next_row = f"{cell}({mark}{cell}){{{width - 1}}}([\r\n]|$)"
            up_to_quote = f"{cell}({mark}{cell}){{{at}}}$"
            if not column.str.join("").str.contains_any(["\r", "\n"]).any():
                continue
            stray = column.str.contains(f"{rest_of_row}({next_row}|{up_to_quote})")
            stray &= column.str.contains(f"(^|[\r\n{mark}])[-+]?[0-9.,]+({mark}|[\r\n]|$)")
            if stray.any():
                raise SourceError(
                    f"a quote in {block.place(stray.arg_true()[0])} is not closed there, and takes "
                    "in the rows below; remove it, or double it inside a quoted cell"
                )

    def _unreadable(self, error: Exception, ragged: list[Any]) -> SourceError:
        if ragged:
            line = ragged[0]
            return SourceError(
                f"row {line.number:,} of {self._name} has {line.actual_columns} cells, not the "
                f"same number of cells as the header's {line.expected_columns}; look for a stray "
                "separator or quote, a note, or the start of another export"
            )
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            return self._not_text(error)
        return SourceError(
            f"cannot read {self._name} ({error}); look for a quote that is not closed"
        )

    def _not_text(self, error: Exception) -> SourceError:
        return SourceError(
            f"cannot read {self._name} as {self._encoding} text ({error}); name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16"
        )


def _words(line: str) -> list[str]:
    """The cells of a line that has no separator but spaces."""
    return [] if any(mark in line for mark in ",;|") else line.replace('"', "").split()


def _header(lines: list[str], separator: str, wanted: Sequence[str]) -> tuple[int, header.Row]:
    """How many lines there are down to the end of the header, and its names."""
    reader = csv.reader(lines, delimiter=separator)
    rows, ends = [], []
    try:
        for row in islice(reader, header.SEARCH_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:  # a huge cell: the header, if there is one, is above it
        rows.append([])
        ends.append(reader.line_num)
    at, names = header.find(rows, wanted)
    return ends[at], names
