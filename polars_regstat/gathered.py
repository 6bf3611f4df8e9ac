"""Rows that an engine has gathered into one list per group, and each group's results.

Polars expressions and DuckDB's functions both come through here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from polars_regstat.errors import ColumnError
from polars_regstat.groups import ragged
from polars_regstat.kernels.jit import Ints
from polars_regstat.model.terms import Model
from polars_regstat.states import limits, packing
from polars_regstat.states.rows import Rows
from polars_regstat.states.values import Frame
from polars_regstat.tables import residuals
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.anova import anova
from polars_regstat.tables.coefficients import coefficients
from polars_regstat.tables.diagnostics import diagnostics
from polars_regstat.tables.robust import robust_coefficients
from polars_regstat.tables.summary import r2, summary
from polars_regstat.tables.table import Table, column

_NUMBERS = pl.List(pl.Float64)


@dataclass(frozen=True)
class Gathered:
    rows: Rows
    bounds: Ints
    extra: list[pl.Series]  # columns outside the model: the cluster, or what to order by

    @classmethod
    def of(cls, model: Model, lists: Mapping[str, pl.Series], extra: Sequence[str]) -> "Gathered":
        (first, (bounds, _)), *others = parts = [(n, _opened(n, c)) for n, c in lists.items()]
        for name, (theirs, _) in others:
            if (bounds != theirs).any():
                raise ColumnError(
                    f"{name!r} and {first!r} have different numbers of rows; filter the frame, "
                    "or every input alike"
                )
        return cls.flat(model, {name: values for name, (_, values) in parts}, bounds, extra)

    @classmethod
    def flat(cls, model: Model, frame: Frame, bounds: Ints, extra: Sequence[str]) -> "Gathered":
        return cls(Rows.by_lists(model, frame, bounds), bounds, [frame[name] for name in extra])

    def analysis(self) -> Analysis:
        return Analysis(limits.checked(self.rows.states))

    def lists(self, table: Table) -> pl.Series:
        return table.as_lists(len(self.bounds) - 1)

    def r2(self) -> pl.Series:
        return column("r2", r2(self.analysis()))

    def summary(self) -> Table:
        return summary(self.analysis())

    def anova(self, ss_type: int) -> Table:
        return anova(self.analysis(), ss_type)

    def coefficients(self, level: float, se: str) -> Table:
        if se == "classical" and not self.extra:
            return coefficients(self.analysis(), level)
        return robust_coefficients(self.rows, level, se, self.extra[0] if self.extra else None)

    def diagnostics(self, alpha: float) -> Table:
        return diagnostics(self.rows, self.extra, alpha)

    def fitted(self) -> pl.Series:
        values = residuals.RowFit(self.rows, leverage=False).fitted
        return ragged.as_lists(column("fitted", values), self.bounds)

    def residuals(self) -> pl.Series:
        values = residuals.RowFit(self.rows, leverage=False).resid
        return ragged.as_lists(column("resid", values), self.bounds)

    def augment(self) -> pl.Series:
        frame = residuals.augment(residuals.RowFit(self.rows))
        return ragged.as_lists(frame.to_struct(), self.bounds)

    def state(self) -> pl.Series:
        states = limits.checked(self.rows.states)
        cells = packing.pack(states)
        model = pl.repeat(packing.describe(states.model), len(cells), eager=True)
        return pl.DataFrame({"model": model, "cells": cells}).to_struct()


def _opened(name: str, lists: pl.Series) -> tuple[Ints, pl.Series]:
    if lists.dtype == _NUMBERS:  # Arrow is the quicker way in, but has no 128-bit integers
        bounds, values = ragged.opened(lists.to_arrow())
        return bounds, pl.Series(name, values)
    return ragged.offsets_of(lists.list.len().to_numpy()), lists.explode(empty_as_null=False).alias(
        name
    )
