"""A column of text read as numbers, times or labels. What is ambiguous raises.

A column is first shown all its blocks, so that it reads each of them the same way.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from polars_regstat.cli.blocks import Block
from polars_regstat.cli.times import LOOKS_LIKE_TIME, Times
from polars_regstat.errors import ColumnError
from polars_regstat.model.dtypes import usable
from polars_regstat.states.limits import WRITTEN_NUMBER

_MISSING = ("NA", "NaN", "nan")  # in numbers and dates. As a label, NA may be Namibia.
_TRUTH = {"true": 1.0, "false": 0.0}
DECIMAL_COMMA = r"^[-+−]?\d*,\d+([eE].*)?$"

Reader = Callable[[pl.Series], pl.Series]


@dataclass(frozen=True)
class Spelling:
    decimal: str | None = None  # if it is given, the other mark may group thousands
    missing: tuple[str, ...] = ()  # in every column
    exact_labels: bool = False

    def text(self, column: pl.Series) -> pl.Series:
        return _without(column, self.missing)

    def known(self, column: pl.Series) -> pl.Series:
        """The text with its markers of missing values made null.

        A marker that is a number, such as -999, stands for that number however it is written.
        """
        text = _without(column, (*self.missing, *_MISSING))
        if self._missing_numbers:
            marked = self._parsed(text).is_in(self._missing_numbers)
            text = text.set(marked.fill_null(False), None)
        return text

    def floats(self, column: pl.Series) -> pl.Series:
        """The text read as numbers. Whatever is not a number becomes null."""
        if self.decimal != "," and not self._missing_numbers:
            plain = self.text(column).cast(pl.Float64, strict=False)
            if plain.count() == column.count():
                return plain
        return self._parsed(self.known(column))

    @cached_property
    def _missing_numbers(self) -> list[float]:
        markers = pl.Series(self.missing, dtype=pl.String)
        numbers = self._parsed(markers).fill_null(markers.cast(pl.Float64, strict=False))
        return numbers.drop_nulls().drop_nans().to_list()

    def _parsed(self, text: pl.Series) -> pl.Series:
        text = text.str.replace("−", "-", literal=True)
        if self.decimal is not None:
            other = "." if self.decimal == "," else ","
            grouped = text.str.contains(grouped_by(other, f"([{self.decimal}]\\d*)?"))
            text = text.str.replace_all(other, "", literal=True).zip_with(grouped, text)
            text = text.str.replace_many([other, self.decimal], ["?", "."])
        return text.cast(pl.Float64, strict=False)

    def labels(self, column: pl.Series) -> pl.Series:
        return self.text(column).str.normalize("NFC")

    def refuse_alike(self, distinct: pl.Series) -> None:
        """Raise for labels such as `AA` and `Aa`, which may be one label or two."""
        labels = self.labels(distinct).drop_nulls().unique(maintain_order=True)
        folded = labels.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
        if not self.exact_labels and (alike := folded.filter(folded.is_duplicated())).len():
            first, second = labels.filter(folded == alike[0]).head(2)
            raise ColumnError(
                f"{distinct.name!r} has both {first!r} and {second!r}; spell them alike or, if "
                "they are different things, give --exact-labels"
            )


def grouped_by(mark: str, fraction: str = "") -> str:
    return rf"^[-+]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+{fraction}$"


class Labels:
    """A key or a level. It is read as a number only if the number prints as the same text."""

    def __init__(self, name: str, spelling: Spelling) -> None:
        self._name, self._spelling = name, spelling
        self._distinct = usable(pl.Series(name, [], pl.String))

    def add(self, block: Block) -> None:
        seen = pl.concat([self._distinct, block.columns[self._name]])
        self._distinct = seen.unique(maintain_order=True)

    def reader(self) -> Reader:
        spelling, mark = self._spelling, self._spelling.decimal or "."

        def whole_numbers(text: pl.Series) -> pl.Series:
            return spelling.known(text).cast(pl.Int64, strict=False)

        known = spelling.known(self._distinct)
        for read in (whole_numbers, spelling.floats):
            numbers = read(known)
            written = numbers.cast(pl.String).str.replace(".", mark, literal=True)
            same = written.eq_missing(known) | written.eq_missing(known + mark + "0")
            if numbers.count() and same.all() and numbers.n_unique() == known.n_unique():
                return read
        spelling.refuse_alike(self._distinct)
        return spelling.labels


class Values:
    """A column of the model: numbers or times or, if it `may_be_factor`, labels."""

    def __init__(self, name: str, spelling: Spelling, *, may_be_factor: bool) -> None:
        self._name, self._spelling, self._may_be_factor = name, spelling, may_be_factor
        self._times, self._misfit_place = Times(name), ""
        self._numbers = self._distinct_numbers = self._timelike = 0
        self._words = pl.DataFrame(schema={"text": pl.String, "count": pl.Int64})
        self._first_odd = ("", "")  # the first value that is not a number, and its place
        self._first_untimely = ("", "")  # the same for times

    def add(self, block: Block) -> None:
        known = block.columns[self._name]
        numbers = self._spelling.floats(known)
        if numbers.count() < known.count():
            known = self._spelling.known(known)
        self._numbers += numbers.count()
        odd = known.is_not_null() & numbers.is_null()
        if self._may_be_factor and self._distinct_numbers < 1000:
            self._distinct_numbers += numbers.head(10_000).drop_nulls().n_unique()
        timelike = odd & known.str.contains(LOOKS_LIKE_TIME) if odd.any() else odd
        self._first_odd = self._first(self._first_odd, block, odd)
        self._first_untimely = self._first(
            self._first_untimely, block, known.is_not_null() & ~timelike
        )
        if timelike.any():
            self._timelike += int(timelike.sum())
            self._times.add(known.filter(timelike))
            if self._times.misfit is not None and not self._misfit_place:
                self._misfit_place = block.place((known == self._times.misfit).arg_true()[0])
        if (words := known.filter(odd & ~timelike)).len():
            counts = pl.DataFrame({"text": words, "count": 1}, self._words.schema)
            both = pl.concat([self._words, counts])
            self._words = both.group_by("text", maintain_order=True).sum()

    def reader(self) -> Reader:
        spelling, words, rows = self._spelling, self._words["text"], int(self._words["count"].sum())
        if not rows and not self._timelike:
            return spelling.floats
        mostly_times = self._timelike > self._numbers and (self._timelike > rows or len(words) < 3)
        # A spreadsheet shows a date whose format is lost as a number.
        if mostly_times or (self._timelike == self._numbers and 2 * self._timelike > rows):
            if rows or self._numbers:
                raise self._mixed("dates or times", self._first_untimely, rows + self._numbers)
            self._times.require_one_reading(self._misfit_place)
            return lambda text: self._times.read(spelling.known(text))
        if self._may_be_factor and not self._mostly_numbers():
            spelling.refuse_alike(usable(words.alias(self._name)))
            return spelling.labels
        if (
            not self._timelike
            and not self._numbers
            and words.str.to_lowercase().is_in(list(_TRUTH)).all()
        ):
            return lambda text: spelling.known(text).str.to_lowercase().replace_strict(_TRUTH)
        raise self._mixed("numbers", self._first_odd, rows + self._timelike)

    def _first(self, found: tuple[str, str], block: Block, odd: pl.Series) -> tuple[str, str]:
        if found[1] or not odd.any():
            return found
        at = odd.arg_true()[0]
        return block.columns[self._name][at], block.place(at)

    def _mostly_numbers(self) -> bool:
        """Whether most rows, or most distinct values, are numbers. A marker can fill most rows."""
        alike = pl.col("text").str.contains(WRITTEN_NUMBER)
        numeric, others = self._words.filter(alike), self._words.remove(alike)
        by_rows = self._numbers + numeric["count"].sum() > others["count"].sum() + self._timelike
        return by_rows or self._distinct_numbers + numeric.height > others.height + self._timelike

    def _mixed(self, kind: str, first: tuple[str, str], count: int) -> ColumnError:
        value, place = first
        more = f" and {count - 1:,} more like it" if count > 1 else ""
        return ColumnError(
            f"{self._name!r} should hold {kind}, but has {value!r} in {place}{more}; "
            + self._advice(value, numbers=kind == "numbers")
        )

    def _advice(self, value: str, *, numbers: bool) -> str:
        odd = pl.Series([value])
        if (
            numbers
            and self._spelling.decimal is None
            and odd.str.contains(r"^[-+−]?[\d.]*,[\d,.]+$|" + DECIMAL_COMMA).item()
        ):
            return "if the comma marks decimals give --decimal , and if thousands, --decimal ."
        if numbers and odd.str.contains(WRITTEN_NUMBER).item():
            return "write numbers without units, brackets or spaces, and with one decimal mark"
        factor = f", or write C({self._name}) for a factor" if self._may_be_factor else ""
        return f"correct it, or give --na {value!r} if it means missing{factor}"


class ThousandsMarks:
    """Watches for numbers such as 1.200, whose point may group thousands."""

    def __init__(self, names: list[str]) -> None:
        self._suspects: dict[str, tuple[str, str]] = {}  # a column's first such number, and where
        self._cleared: set[str] = set()  # columns with a point that can only mark decimals
        self._names, self._commas = names, False

    def add(self, block: Block) -> None:
        for name in self._names:
            if name not in self._cleared:
                text = block.columns[name]
                grouped = text.str.contains(grouped_by("."))
                if (text.str.contains(r"^[-+]?\d*\.\d") & ~grouped).any():
                    self._cleared.add(name)
                elif grouped.any() and name not in self._suspects:
                    at = grouped.arg_true()[0]
                    self._suspects[name] = text[at], block.place(at)
        if self._suspects.keys() - self._cleared and not self._commas:
            self._commas = any(column.str.contains(DECIMAL_COMMA).any() for column in block.cells)

    def check(self, *, semicolons: bool) -> None:
        """Raise if decimal commas or semicolons in the file suggest that it does group them."""
        if self._commas or (semicolons and not self._cleared):
            for name, (value, place) in self._suspects.items():
                if name not in self._cleared:
                    raise ColumnError(
                        f"{name!r} has {value!r} in {place}; if the point groups thousands give "
                        "--decimal , and if it marks decimals, --decimal ."
                    )


def _without(text: pl.Series, markers: tuple[str, ...]) -> pl.Series:
    if not markers:
        return text
    marked = text.is_in(markers).fill_null(False)
    return text.set(marked, None) if marked.any() else text
