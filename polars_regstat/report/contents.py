"""What a report shows of a fit. Each group and response is one numbered entry."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.answers import Answers
from polars_regstat.errors import refuse_clashes
from polars_regstat.options import OPTIONS
from polars_regstat.states.values import as_floats
from polars_regstat.tables.catalogue import TABLES, Request
from polars_regstat.tables.points import plot_points
from polars_regstat.tables.table import Table


class Contents:
    def __init__(self, answers: Answers, given: Mapping[str, Any]) -> None:
        """Each of the `given` options reaches every table that takes it."""
        self._answers, self._given = answers, given
        self._tables: dict[str, Table] = {}
        self.model, self.responses, self.keys = answers.model, answers.responses, answers.keys()
        self.by, self.n_groups = answers.states.layout.by, answers.states.layout.n_groups
        self.size = self.n_groups * len(self.responses)
        self.has_rows = answers.source is not None and answers.source.repeatable

    def option(self, name: str) -> Any:
        return self._given.get(name, OPTIONS[name].default)

    def table(self, name: str) -> Table:
        if name not in self._tables:
            given = {option: self.option(option) for option in TABLES[name].options}
            if given.get("se", "hac") != "hac":  # then the order is for the checks alone
                del given["order_by"]
            self._tables[name] = self._answers.table(Request(name, self.model.formula, **given))
        return self._tables[name]

    def response(self, entry: int) -> str:
        return self.responses[entry % len(self.responses)]

    @cached_property
    def overview(self) -> pl.DataFrame:
        """The summary, with `flags` if the rows can be read."""
        summary = self.table("summary").frame
        if not self.has_rows:
            return summary.with_columns(flags=pl.lit(None, pl.List(pl.String)))
        return summary.with_columns(self.table("diagnostics").frame["flags"])

    def keyed(self, name: str) -> pl.DataFrame:
        table = self.table(name)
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
        carried = [variable.columns[0] for variable in self.model.factors]
        carried += [] if self.axis is None else [self.axis]
        fits, parts = self._answers.fits_with_rows("plot"), []
        groups, responses = np.divmod(np.array(entries, dtype=np.int64), len(fits))
        for at in np.unique(responses) if len(entries) else [0]:
            points = plot_points(fits[at], groups[responses == at], most, carried)
            parts.append(points.with_columns(entry=pl.col("group") * len(fits) + at))
        points = pl.concat(parts)
        names = [f"carried_{at}" for at in range(len(carried))]
        levels = [pl.col(name).cast(pl.String) for name in names[: len(self.model.factors)]]
        x = points["fitted" if self.axis is None else names[-1]]
        dated = isinstance(x.dtype, pl.Date | pl.Datetime)
        return points.with_columns(
            x=x.cast(pl.Datetime("ms")) if dated else pl.Series(as_floats(x)),
            cell=pl.concat_str(levels, separator=", ") if levels else pl.lit(""),
        ).drop("group", *names)
