"""Finding the row that names the columns, and the wanted columns in it."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from polars_regstat.errors import ColumnError, suggest

SEARCH_ROWS = 100  # titles and notes may stand above the header

Row = Sequence[str | None]


def folded(name: str | None) -> str:
    """A name without its letter case, padding or byte order mark."""
    return unicodedata.normalize("NFKC", name or "").lstrip("\ufeff").strip().casefold()


def likeness(row: Row, wanted: Sequence[str]) -> tuple[int, int]:
    """How well a row would serve as the header: the wanted names in it, then its filled cells."""
    names = set(map(folded, row)) - {""}
    return len(names & set(map(folded, wanted))), len(names)


def find(top: Sequence[Row], wanted: Sequence[str]) -> tuple[int, Row]:
    """The header's place among the top rows, and its names: the first row that has them all.

    A header may have two rows. Where the lower one is blank, the upper one names the column.
    """
    rows = [top[0]]
    for upper, lower in pairwise(top):
        if len(upper) == len(lower) and likeness(lower, wanted)[0]:
            pairs = zip(upper, lower, strict=True)
            lower = [name if folded(name) else above for above, name in pairs]
        rows.append(lower)
    scores = [likeness(row, wanted) for row in rows]
    best = scores.index(max(scores))
    names = set(map(folded, rows[best]))
    for at, row in enumerate(rows[:best]):
        # An earlier export with fewer columns is not a title: its rows must not vanish.
        narrower = at < best - 1 and scores[at][1] > 1 and set(map(folded, row)) - {""} <= names
        if narrower or scores[at][0] == scores[best][0] == len(set(map(folded, wanted))):
            return at, row
    return best, rows[best]


def positions(wanted: Sequence[str], header: Row) -> list[int]:
    """Each wanted name's position. Letter case and padding count only if they must."""
    loose = [folded(cell) for cell in header]
    places = []
    for name in wanted:
        found = [at for at, cell in enumerate(header) if cell == name]
        if not found:
            found = [at for at, cell in enumerate(loose) if cell == folded(name)]
        if not found:
            known = [cell for cell in header if cell]
            raise ColumnError(f"{name!r} is not a column; {suggest(name, known)}")
        if len(found) > 1:
            raise ColumnError(f"{len(found)} columns are named {name!r}; rename all but one")
        places += found
    return places
