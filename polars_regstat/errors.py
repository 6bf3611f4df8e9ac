"""The errors that a bad call raises. A bad group raises nothing: it gets a status."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


class RegstatError(ValueError):
    """A call that cannot be answered. The message names the cause and the way out."""


class FormulaError(RegstatError):
    """A formula is malformed, or uses something outside the allow-list."""


class ColumnError(RegstatError):
    """A column is absent, has the wrong type, or clashes with an output's own."""


class LimitError(RegstatError):
    """The model is past a stated limit of size."""


class SourceError(RegstatError):
    """Rows or saved states cannot be read, or are not the ones that were fitted."""


class MissingFileError(SourceError, FileNotFoundError):
    """No file has the name, or matches the glob."""


def require_columns(wanted: Iterable[str], present: Iterable[str]) -> None:
    """Raise for the first wanted column that is not present, suggesting the nearest name."""
    names = dict.fromkeys(present)
    for name in wanted:
        if name not in names:
            raise ColumnError(f"{name!r} is not a column; {suggest(name, list(names))}")


def suggest(name: str, names: list[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or a list."""
    folded = {known.casefold(): known for known in names}
    if close := get_close_matches(name.casefold(), folded, n=1):
        return f"did you mean {folded[close[0]]!r}?"
    shown = ", ".join(map(repr, names[:12])) + (", …" if len(names) > 12 else "")
    return f"choose from {shown}" if names else "there are none"


def refuse_clashes(carried: Iterable[str], own: Iterable[str], table: str) -> None:
    """Raise if a column carried into `table` has the name of one of the table's own."""
    taken = set(own)
    for name in carried:
        if name in taken:
            raise ColumnError(
                f"the column {name!r} clashes with the {name!r} column of `{table}`; rename it"
            )
