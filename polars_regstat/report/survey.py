"""One pass over the rows for a report: what to plot, the unusual rows, and what went wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from polars_regstat.answers import Answers
from polars_regstat.checks import plot_sample
from polars_regstat.checks.faults import Faults
from polars_regstat.checks.plot_sample import Arrays, Sampler
from polars_regstat.groups.layout import level_labels
from polars_regstat.kernels.accumulate import DROPPED, INVALID
from polars_regstat.kernels.arrays import Ints
from polars_regstat.model.variables import unused_name
from polars_regstat.sources.second_pass import grouped, read_again
from polars_regstat.states.rows import Rows
from polars_regstat.states.values import as_floats

CODES = 30  # whole values of a number: with so few, they may be labels
_GLANCE = 1000  # rows in which most columns already show more values than that
_NAMED_FACTORS = 4  # whose levels a point's label gives


class Survey:
    """What one pass over the rows found. `most` is how many rows each entry may plot."""

    def __init__(
        self, answers: Answers, most: Ints, alpha: float, axis: str | None, bending: Sequence[int]
    ) -> None:
        """The points also carry the `axis`, and the state's columns that are `bending`."""
        self._bending = bending
        self._answers, self._fits, self._axis = answers, answers.driver.fits(), axis
        model, count = answers.model, len(self._fits)
        self._samplers = [Sampler(fit, most[at::count], alpha) for at, fit in enumerate(self._fits)]
        places = {variable.columns[0]: at for at, variable in enumerate(model.factors)}
        self._named = dict(islice(places.items(), _NAMED_FACTORS))
        weights = () if model.weights is None else (model.weights,)
        self._shared = Faults((*model.formula.variables, *weights))
        self._own = [Faults([response]) for response in model.formula.responses]
        faulty = any(c.tallies[:, [DROPPED, INVALID]].any() for c in answers.states.per_response)
        numbers = dict(model.kinds)
        bare = (
            v.label for v in model.formula.variables if not v.wrapper and v not in model.factors
        )
        # The values of each number that has so far had only a few, all whole.
        self.codes: dict[str, set[float]] = {n: set() for n in bare if numbers.get(n) == "number"}
        for rows, number in self._numbered():
            self._count_codes(rows)
            if faulty:
                groups = rows.layout.groups_of(rows.placement.per_row())
                for faults in (self._shared, *self._own):
                    faults.add(rows, groups)
            self._sample(grouped(rows, [number] if axis is None else [number, axis]), number)

    @cached_property
    def unusual(self) -> pl.DataFrame:
        return self._frame([sampler.unusual() for sampler in self._samplers])

    def points(self, *, curves: bool) -> pl.DataFrame:
        """The points to plot. Those along the fitted curves come as rows with no `observed`."""
        samples = [sampler.points() for sampler in self._samplers]
        frames = [self._frame(samples)]
        if curves:
            frames.append(
                self._frame(list(map(plot_sample.curves, self._fits, samples, strict=True)))
            )
        return pl.concat(frames, how="diagonal").sort("entry", "cell", maintain_order=True)

    def causes(self, entry: int, *, invalid: bool) -> list[tuple[int, str]]:
        """How many rows have each fault that spoils the fit or, if not `invalid`, drops a row."""
        group, response = divmod(entry, len(self._fits))
        counts = self._own[response].counts | self._shared.counts
        found = ((int(n[group]), text) for (spoils, text), n in counts.items() if spoils == invalid)
        return [(count, text) for count, text in found if count]

    def _numbered(self) -> Iterator[tuple[Rows, str]]:
        """The rows, and the column that has their numbers: a file's own, or else from 1."""
        source, done = self._answers.require_source("report"), 0
        extra = [] if source.numbered_by is None else [source.numbered_by]
        for rows in read_again(self._answers.states, source, extra):
            name = source.numbered_by or unused_name("row", rows.frame)
            size = len(rows.responses[0])
            counted = {name: pl.Series(np.arange(done, done + size) + 1)}
            yield replace(rows, frame={**counted, **rows.frame}), name
            done += size

    def _count_codes(self, rows: Rows) -> None:
        for name, seen in list(self.codes.items()):
            for column in (rows.frame[name].head(_GLANCE), rows.frame[name]):
                found = as_floats(column.unique().head(CODES + 3))
                seen.update(found[~np.isnan(found)].tolist())
                if len(seen) > CODES or not all(value.is_integer() for value in seen):
                    del self.codes[name]
                    break

    def _sample(self, rows: Rows, number: str) -> None:
        carried = {"row": rows.frame[number].to_numpy()}
        carried |= {f"x{column}": rows.numeric[column - 1] for column in self._bending}
        if self._axis is not None:
            carried["x"] = as_floats(rows.frame[self._axis])
        for at, sampler in enumerate(self._samplers):
            sampler.add(rows.of_response(at), carried)

    def _frame(self, parts: list[Arrays]) -> pl.DataFrame:
        """Each response's arrays as one table by entry, with the names of their cells' `levels`."""
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        responses = np.arange(len(parts)).repeat([len(part["group"]) for part in parts])
        columns["entry"] = columns.pop("group") * len(parts) + responses
        layout = self._answers.states.layout
        labels = [
            level_labels(layout.levels[at]).gather(layout.codes[at][columns["cell"]]).alias(str(at))
            for at in self._named.values()
        ]
        levels = pl.concat_str(labels, separator=", ") if labels else pl.lit(None, pl.String)
        frame = pl.DataFrame(columns, nan_to_null=True).with_columns(levels=levels)
        return frame.sort("entry", maintain_order=True)

    @property
    def named_factors(self) -> str:
        """The heading of the points' `levels`."""
        return ", ".join(self._named)
