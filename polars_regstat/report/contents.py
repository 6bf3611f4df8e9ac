"""The tables that a report draws on. Each group and response is one numbered entry."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl

from polars_regstat.errors import refuse_clashes
from polars_regstat.model.terms import Model
from polars_regstat.sources.base import Source
from polars_regstat.sources.second_pass import read_again
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.states.values import as_floats
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.anova import anova, model_table
from polars_regstat.tables.coefficients import coefficients
from polars_regstat.tables.diagnostics import diagnostics
from polars_regstat.tables.points import plot_points
from polars_regstat.tables.residuals import RowFit
from polars_regstat.tables.summary import summary
from polars_regstat.tables.table import Table, interleaved


class Contents:
    def __init__(
        self,
        states: States,
        fits: Sequence[Analysis],
        source: Source | None,
        ss_type: int,
        order_by: Sequence[str],
    ) -> None:
        self._states, self._fits, self._source = states, fits, source
        self.model: Model = states.model
        self.ss_type, self.order_by = ss_type, order_by
        self.by = [key.name for key in states.layout.keys]
        self.responses = [response.label for response in self.model.formula.responses]
        self.n_groups = states.layout.n_groups
        self.size = self.n_groups * len(fits)
        self.has_rows = source is not None and source.repeatable

    @cached_property
    def keys(self) -> list[pl.Series]:
        """Each entry's keys and, if there are several responses, its response."""
        group, response = np.divmod(np.arange(self.size), len(self._fits))
        keys = [key.gather(group) for key in self._states.layout.keys]
        several = len(self.responses) > 1
        return keys + [pl.Series("response", self.responses).gather(response)] * several

    def response(self, entry: int) -> str:
        return self.responses[entry % len(self.responses)]

    @cached_property
    def summary(self) -> Table:
        return self._entries([summary(fit) for fit in self._fits])

    @cached_property
    def anova_table(self) -> Table:
        return self._entries([model_table(fit) for fit in self._fits])

    @cached_property
    def anova(self) -> Table:
        return self._entries([anova(fit, self.ss_type) for fit in self._fits])

    @cached_property
    def coefficients(self) -> Table:
        return self._entries([coefficients(fit, 0.95) for fit in self._fits])

    @cached_property
    def diagnostics(self) -> Table | None:
        if not self.has_rows:
            return None
        rows, frame = self._rows
        order = [frame[name] for name in self.order_by]
        return self._entries([diagnostics(part, order, 0.05) for part in rows.split()])

    @cached_property
    def overview(self) -> pl.DataFrame:
        """The summary, with `flags` if the rows can be read."""
        checks = self.diagnostics
        flags = pl.lit(None, pl.List(pl.String)) if checks is None else checks.frame["flags"]
        return self.summary.frame.with_columns(flags=flags)

    def keyed(self, table: Table, name: str) -> pl.DataFrame:
        refuse_clashes((key.name for key in self.keys), table.frame.columns, name)
        return table.with_keys(self.keys)

    def neediest(self, most: int) -> list[int]:
        """Entries that have a fit: most flags first, then odd statuses, then the lowest R²."""
        ranked = (
            self.overview.with_row_index("entry")
            .filter(pl.col("ss_model").is_not_null())
            .sort(
                -pl.col("flags").list.len().cast(int).fill_null(0),
                pl.col("fit_status") == "ok",
                "r2",
                maintain_order=True,
                nulls_last=True,
            )
        )
        return ranked["entry"].head(most).to_list()

    @cached_property
    def axis(self) -> str | None:
        """The one numeric column that the fit can be drawn against, if there is just one."""
        names = self.model.product_columns
        return names[0] if len(names) == 1 else None

    def points(self, entries: Sequence[int], most: int) -> pl.DataFrame:
        """Up to `most` rows of each entry, with its place on the axis and its combined levels."""
        (rows, frame), count, parts = self._rows, len(self._fits), []
        chosen = np.array(entries, dtype=np.int64)
        for at, part in enumerate(rows.split()):
            if at == 0 or (chosen % count == at).any():
                points = plot_points(RowFit(part), chosen[chosen % count == at] // count, most)
                parts.append(points.with_columns(entry=pl.col("group") * count + at))
        points = pl.concat(parts)
        picked = frame[points["row"]]
        levels = [pl.lit(picked[v.columns[0]].cast(pl.String)) for v in self.model.factors]
        x = points["fitted"] if self.axis is None else picked[self.axis]
        dated = isinstance(x.dtype, pl.Date | pl.Datetime)
        return points.drop("row", "group").with_columns(
            x=x.cast(pl.Datetime("ms")) if dated else pl.Series(as_floats(x)),
            cell=pl.concat_str(levels, separator=", ") if levels else pl.lit(""),
        )

    @cached_property
    def _rows(self) -> tuple[Rows, pl.DataFrame]:
        assert self._source is not None
        return read_again(self._states, self._source, self.order_by)

    def _entries(self, tables: Sequence[Table]) -> Table:
        if len(tables) == 1:
            return tables[0]
        return interleaved(
            [Table(t.groups * len(tables) + at, t.frame) for at, t in enumerate(tables)]
        )
