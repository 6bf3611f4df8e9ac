"""Text from a file read as numbers, dates or labels. What is ambiguous raises."""

from dataclasses import dataclass

import polars as pl

from polars_regstat.errors import ColumnError
from polars_regstat.states.limits import NUMBER

_MISSING = ("NA", "NaN", "nan")  # in numbers and dates. As a label, NA may be Namibia.
_DATE = r"^(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4})([ T]\d.*)?$"
_DAYS = (
    "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%d %B %Y", "%d-%b-%Y", "%B %d, %Y",
)  # fmt: skip
_TIMES = (
    "",
    " %H:%M",
    " %H:%M:%S%.f",
    "T%H:%M",
    "T%H:%M:%S%.f",
    "T%H:%M:%S%.f%#z",
    " %H:%M:%S%.f%#z",
)


@dataclass(frozen=True)
class Spelling:
    decimal: str = "."
    missing: tuple[str, ...] = ()  # in every column
    exact_labels: bool = False

    def label(self, column: pl.Series) -> pl.Series:
        """A key or a level. It becomes a number, to sort as one, only if it reads back the same."""
        text, known = self._cleaned(column)
        for numbers in (known.cast(pl.Int64, strict=False), self._floats(known)):
            written = numbers.cast(pl.String).str.replace(".", self.decimal, literal=True)
            same = written.eq_missing(known) | written.eq_missing(known + self.decimal + "0")
            if numbers.count() and same.all() and numbers.n_unique() == known.n_unique():
                return numbers
        return self._labels(text)

    def value(self, column: pl.Series, *, may_be_factor: bool) -> pl.Series:
        text, known = self._cleaned(column)
        numbers = self._floats(known)
        if numbers.count() == known.count():
            return numbers
        if _mostly(known, _DATE):
            return _dates(known)
        if may_be_factor and not _mostly(known, NUMBER):
            return self._labels(text)
        odd = known.filter(numbers.is_null() & known.is_not_null())
        raise ColumnError(
            f"{column.name!r} should hold numbers, but has {odd[0]!r}"
            f"{f' and {len(odd) - 1:,} more like it' if len(odd) > 1 else ''}; "
            + self._advice(odd.head(1), may_be_factor)
        )

    def _cleaned(self, column: pl.Series) -> tuple[pl.Series, pl.Series]:
        """The text with what is missing as null: as a label, and as a number."""
        text = _without(column.str.strip_chars(), ("", *self.missing))
        return text, _without(text, _MISSING)

    def _labels(self, text: pl.Series) -> pl.Series:
        """Refuse labels that may be one typed two ways, or two, as `AA` and `Aa` can be."""
        text = text.str.normalize("NFC")
        labels = text.drop_nulls().unique(maintain_order=True)
        folded = labels.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
        if not self.exact_labels and (alike := folded.filter(folded.is_duplicated())).len():
            first, second = labels.filter(folded == alike[0]).head(2)
            raise ColumnError(
                f"{text.name!r} has both {first!r} and {second!r}; spell them alike or, if they "
                "are different things, give --exact-labels"
            )
        return text

    def _floats(self, text: pl.Series) -> pl.Series:
        text = text.str.replace("−", "-", literal=True)
        if self.decimal == ",":  # a point would then group thousands, so it must not parse
            text = text.str.replace_many([".", ","], ["?", "."])
        return text.cast(pl.Float64, strict=False)

    def _advice(self, odd: pl.Series, may_be_factor: bool) -> str:
        if self.decimal == "." and odd.str.contains(r"^[-+−]?\d*,\d+([eE].*)?$").item():
            return "if the comma marks decimals give --decimal , and if thousands, remove it"
        if odd.str.contains(NUMBER).item():
            return "write numbers without thousands separators, units or brackets"
        factor = f", or write C({odd.name}) for a factor" if may_be_factor else ""
        return f"correct it, or give --na {odd[0]!r} if it means missing{factor}"


def _without(text: pl.Series, markers: tuple[str, ...]) -> pl.Series:
    return text.set(text.is_in(markers), None)


def _mostly(text: pl.Series, pattern: str) -> bool:
    """Whether most rows match, or most distinct values: one marker can fill most rows."""
    counts = text.drop_nulls().alias("text").value_counts()
    matched = counts.filter(pl.col("text").str.contains(pattern))
    return 2 * matched.height > counts.height or 2 * int(matched["count"].sum()) > text.count()


def _dates(text: pl.Series) -> pl.Series:
    first, readings = text.drop_nulls().head(1), list[pl.Series]()
    for form in (day + time for day in _DAYS for time in _TIMES):
        if first.str.to_datetime(form, strict=False).count():
            read = text.str.to_datetime(form, strict=False, time_unit="us")
            whole = read.count() == text.count() and (read.dt.year() >= 1000).all()
            if whole and not any(read.equals(other) for other in readings):
                readings.append(read)
    if len(readings) != 1:
        problem = "could be day or month first" if readings else "are not all in one known form"
        raise ColumnError(
            f"the dates in {text.name!r}, such as {first[0]!r}, {problem}; write them as "
            f"2024-12-31, or write C({text.name}) for a factor"
        )
    return readings[0]
