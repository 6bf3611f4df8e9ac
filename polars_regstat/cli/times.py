"""Text read as dates, times of day or durations. What could be read two ways raises."""

import polars as pl

from polars_regstat.errors import ColumnError

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DAY = rf"\d{{1,4}}[-/. ]\w{{1,9}}\.?[-/. ]\d{{1,4}}|{_MONTH}\.? \d{{1,2}},? \d{{4}}"
_PART = rf"(19|20)\d\d[-/](0[1-9]|1[0-2])|\d\d?/(19|20)\d\d|{_MONTH}[- ]\d{{2,4}}|\d\d?[- ]{_MONTH}"
_CLOCK = r"-?\d+:\d\d(:\d\d)?([.,]\d+)?( ?[ap]m)?"
LOOKS_LIKE_TIME = rf"(?i)^(({_DAY})(,?[ T]\d.*)?|{_PART}|{_CLOCK}|\d+ days?,? {_CLOCK})$"

_SPAN = (
    r"^(?:(?<days>\d+) days?,? )?(?<minus>-)?"
    r"(?<hours>\d+):(?<minutes>[0-5]\d):(?<seconds>[0-5]\d(?:[.,]\d+)?)$"
)
_DAYS = (
    "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%d %B %Y", "%d-%b-%Y", "%B %d, %Y",
)  # fmt: skip
_HALF_DAYS = ("%I:%M %p", "%I:%M:%S %p")
_CLOCKS = ("%H:%M", "%H:%M:%S%.f", *_HALF_DAYS)
_ZONED_CLOCKS = ("%H:%M:%S%.f%#z",)
_DURATION, _TIME_OF_DAY = "duration", "time of day"


class Times:
    """Reads a column of times. It keeps the formats that have fitted every value so far."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._forms = [_DURATION, _TIME_OF_DAY, *_DAYS, *(f"{day}%z" for day in _DAYS)]
        self._example: str | None = None
        self._disagree: set[tuple[str, str]] = set()
        self.misfit: str | None = None  # the value that ruled out the last form

    def add(self, text: pl.Series) -> None:
        text = text.unique(maintain_order=True)
        self._example = self._example or text[0]
        readings = {f: _read(text, f) for f in self._forms if _read(text.head(1), f).count()}
        whole = {form: read for form, read in readings.items() if not read.has_nulls()}
        if self._forms and not whole:
            reached = (read.is_null().arg_true()[0] for read in readings.values())
            self.misfit = text[max(reached, default=0)]
        self._forms = list(whole)
        self._disagree |= {(a, b) for a in whole for b in whole if not whole[a].equals(whole[b])}

    def require_one_reading(self, place: str) -> None:
        way_out = f"write them as 2024-12-31 or 13:30:00, or write C({self._name}) for a factor"
        if not self._forms:
            raise ColumnError(
                f"the dates or times in {self._name!r} are not all whole and in one known form "
                f"({self.misfit!r} in {place}); {way_out}"
            )
        if any((self._forms[0], other) in self._disagree for other in self._forms):
            raise ColumnError(
                f"the dates in {self._name!r}, such as {self._example!r}, could be day or month "
                f"first; {way_out}"
            )

    def read(self, text: pl.Series) -> pl.Series:
        return _read(text, self._forms[0]).alias(text.name)


def _read(text: pl.Series, form: str) -> pl.Series:
    """The values read in one format. A value that does not have that format becomes null."""
    value = pl.first()
    if form == _DURATION:
        read = _duration(value)
    elif form == _TIME_OF_DAY:
        read = pl.coalesce(value.str.to_time(clock, strict=False) for clock in _HALF_DAYS)
    else:
        read = _instant(value, form)
    return text.to_frame().select(read).to_series()


def _duration(text: pl.Expr) -> pl.Expr:
    parts = text.str.extract_groups(_SPAN).struct
    days, hours, minutes, seconds = (
        parts.field(name).str.replace(",", ".").cast(pl.Float64)
        for name in ("days", "hours", "minutes", "seconds")
    )
    sign = pl.when(parts.field("minus").is_null()).then(1).otherwise(-1)
    total = sign * (((days.fill_null(0) * 24 + hours) * 60 + minutes) * 60 + seconds)
    return (total * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def _instant(text: pl.Expr, form: str) -> pl.Expr:
    """Read dates with or without a time, since spreadsheets leave out a time of midnight."""
    day = form.removesuffix("%z")
    clocks = _CLOCKS if day == form else _ZONED_CLOCKS
    forms = [day + gap + clock for gap in " T" for clock in clocks]
    if day == form:
        forms.append(day)
    read = pl.coalesce(text.str.to_datetime(f, strict=False, time_unit="us") for f in forms)
    return pl.when(read.dt.year() >= 1000).then(read)  # a year of two digits has no century
