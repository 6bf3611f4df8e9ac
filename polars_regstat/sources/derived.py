"""A source with keys or weights that Polars expressions compute from its columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import polars as pl

from polars_regstat.errors import ColumnError, require_columns
from polars_regstat.model.terms import Model
from polars_regstat.model.variables import unused_name
from polars_regstat.sources.base import Source
from polars_regstat.sources.frames import ScanSource
from polars_regstat.states.state import States

Derived = Mapping[str, pl.Expr]  # by the name that the fit knows each one by


class DerivedSource(Source):
    """A source with computed columns. A computed key may have the name of its own input."""

    def __init__(self, rows: Source, derived: Derived) -> None:
        self._rows, self.names = rows, rows.names
        self.height, self.repeatable = rows.height, rows.repeatable
        self.numbered_by = rows.numbered_by
        self._hidden = {name: unused_name(f"({name})", rows.names) for name in derived}
        self._exprs = {self._hidden[n]: expr.alias(self._hidden[n]) for n, expr in derived.items()}
        # An expression may need all rows at once. Polars sees to that in a scan.
        self._whole = not all(expr.meta.is_row_separable() for expr in derived.values())
        for name in derived.keys() - set(rows.names):
            self._exprs[name] = derived[name].alias(name)

    def key(self, name: str) -> str:
        return self._hidden.get(name, name)

    def has(self, name: str) -> bool:
        return name in self._exprs or super().has(name)

    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        plan = self._derive(self._rows.empty(self._inputs(columns)).lazy(), columns)
        return ScanSource(plan).empty(columns)

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        return self._of_frame(self._rows.read(self._inputs(columns)), columns)

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        if isinstance(self._rows, ScanSource):
            return ScanSource(self._derive(self._rows.plan, columns)).batches(columns)
        if self._whole:
            return iter([self.read(columns)])
        return (self._of_frame(f, columns) for f in self._rows.batches(self._inputs(columns)))

    def reduce(self, model: Model, by: Sequence[str], progress: bool) -> States:
        states = super().reduce(model, [self.key(name) for name in by], progress)
        keys = tuple(key.alias(name) for key, name in zip(states.layout.keys, by, strict=True))
        return replace(states, layout=replace(states.layout, keys=keys))

    def _inputs(self, columns: Sequence[str]) -> list[str]:
        parts = (self._exprs[n].meta.root_names() if n in self._exprs else [n] for n in columns)
        names = list(dict.fromkeys(name for part in parts for name in part))
        require_columns(names, self.names)
        return names

    def _derive(self, plan: pl.LazyFrame, columns: Sequence[str]) -> pl.LazyFrame:
        return plan.with_columns(self._exprs[name] for name in columns if name in self._exprs)

    def _of_frame(self, frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        return ScanSource(self._derive(frame.lazy(), columns)).read(columns)


def deriving(source: Source, derived: Derived, *, new_rows: bool = False) -> Source:
    """The source with those `derived` columns whose inputs it has.

    A column that depends on all of the fitted rows, such as a quantile, cannot be computed for new
    rows.
    """
    usable = {n: e for n, e in derived.items() if set(e.meta.root_names()) <= set(source.names)}
    for name, expr in list(usable.items()):
        if new_rows and not expr.meta.is_row_separable():
            if name in expr.meta.root_names():
                raise ColumnError(
                    f"the key {name!r} depends on all of the fitted rows, so new rows must bring "
                    "it as a column; give it another name with `.alias(…)`"
                )
            del usable[name]
    return DerivedSource(source, usable) if usable else source
