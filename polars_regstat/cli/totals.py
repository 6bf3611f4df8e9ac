"""Rows that sum up other rows. Fitted as data, they would swamp the rest."""

import polars as pl

from polars_regstat.cli.blocks import Block
from polars_regstat.cli.spelling import Spelling
from polars_regstat.errors import SourceError

_SUM = "(grand |sub-? ?)?totals?|sum|summe|gesamt|totaal|totale|somme|suma"
_MEAN = "mean|average|avg|overall|mittelwert|moyenne|promedio"
_ANY_LABEL = rf"(?i)^\s*({_SUM}|{_MEAN})\b|\b({_SUM}|{_MEAN})[:.]?\s*$"
_LABEL_COLUMNS = 3  # at the left; a label may stand there though the model does not use them
_SLACK = 0.01  # however few digits a total shows, it is within this share of the true one
_ALL_ADD_UP = 4  # rows above an unlabelled last row, from which its sums are no coincidence


class Totals:
    """Finds rows of totals. A label such as `average` may be a level, so the values decide."""

    def __init__(self, numbers: list[str], spelling: Spelling) -> None:
        self._names, self._spelling = numbers, spelling  # the response first
        self._found: list[pl.DataFrame] = []
        self._file, self._sum, self._count = "", 0.0, 0
        self._last: Block | None = None
        self._sums: list[float] = []

    def add(self, block: Block) -> None:
        if block.rows.is_empty():
            return
        if block.file != self._file:
            self._check_last_row()
            self._file, self._sum, self._count = block.file, 0.0, 0
            self._sums = [0.0] * len(self._names)
        values = [self._spelling.floats(block.columns[name]) for name in self._names]
        self._last = block
        self._sums = [
            total + float(column.sum()) for total, column in zip(self._sums, values, strict=True)
        ]
        numeric = {n for n, c in zip(self._names, values, strict=True) if not c.has_nulls()}
        others = (column for name, column in block.columns.items() if name not in numeric)
        candidates = [*block.cells[:, :_LABEL_COLUMNS], *others]
        labels = [column for column in candidates if _may_hold_labels(column)]
        data = values[0]
        if labels:
            label = pl.select(
                pl.coalesce(pl.when(c.str.contains(_ANY_LABEL)).then(c) for c in labels)
            ).to_series()
            data = data.set(label.is_not_null(), None)
            found = {
                "file": block.file,
                "row": block.rows,
                "label": label.str.strip_chars(),
                "text": block.columns[self._names[0]],
                "value": values[0],
                "sum": self._sum + data.fill_null(0).cum_sum(),
                "count": self._count + data.is_not_null().cum_sum().cast(pl.Int64),
            }
            self._found.append(pl.DataFrame(found).drop_nulls("label"))
        self._sum += float(data.sum())
        self._count += data.count()

    def check(self) -> None:
        if self._found:
            totals = _totals(pl.concat(self._found))
            if totals.height:
                file, row, label = totals.select("file", "row", "label").row(0)
                more = f", as do {totals.height - 1:,} more" if totals.height > 1 else ""
                raise _refusal(f"row {row:,} of {file} ({label!r}) sums up other rows{more}")
        self._check_last_row()

    def _check_last_row(self) -> None:
        block = self._last
        if block is None or self._count <= _ALL_ADD_UP:
            return
        last = [self._spelling.floats(block.columns[name].tail(1)).item() for name in self._names]
        doubled = [
            abs(total - 2 * value) <= 1e-6 * abs(value) and value != 0
            for total, value in zip(self._sums, last, strict=True)
            if value is not None
        ]
        unlabelled = any(not (cell or "").strip() for cell in block.cells.row(-1))
        if doubled and all(doubled) and (unlabelled or len(doubled) > 1) and not self._found:
            raise _refusal(f"{block.place(-1)} is the sum of the rows above")


def _may_hold_labels(column: pl.Series) -> bool:
    """Whether the column has any such label. One search is quicker than one in each cell."""
    return bool(column.str.join("\n").str.contains(f"(?i){_SUM}|{_MEAN}").any())


def _totals(labelled: pl.DataFrame) -> pl.DataFrame:
    """The rows whose label can only mean a total, or mostly stands beside a sum or a mean."""
    label, value, total, count = pl.col("label"), pl.col("value"), pl.col("sum"), pl.col("count")
    # The rows since the last labelled one. A `Mean` right below a `Total` is of the same rows.
    opens = count != count.shift(fill_value=0)
    part_total, part_count = (
        pl.when(opens).then(c - c.shift(fill_value=0)).forward_fill().over("file")
        for c in (total, count)
    )
    decimals = (
        pl.col("text").str.extract(r"[.,](\d+)$").str.len_chars().fill_null(0).cast(pl.Float64)
    )
    slack = pl.min_horizontal(0.5 * 10**-decimals, _SLACK * value.abs()) + 1e-9 * value.abs()
    is_mean = label.str.contains(f"(?i)\\b({_MEAN})\\b")
    adds_up = pl.any_horizontal(
        (rows > 1)
        & (((value - whole / rows).abs() <= slack) | (~is_mean & ((value - whole).abs() <= slack)))
        for whole, rows in ((total, count), (part_total, part_count))
    ).fill_null(False)
    certain = label.str.contains(r"(?i)^(grand |sub-? ?)total")
    lone = label.str.contains(f"(?i)^({_SUM})[:.]?$") & (pl.len().over("file", "label") == 1)
    labelled = labelled.with_columns(adds_up=adds_up)
    return labelled.filter(certain | lone | (pl.col("adds_up").mean().over("label") > 0.5))


def _refusal(problem: str) -> SourceError:
    return SourceError(f"{problem}; delete such rows or, if they are data, give --keep-totals")
