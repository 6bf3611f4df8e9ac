"""Any table of the catalogue, from states and the source of their rows.

Each group and response is one numbered entry. `Fit` and the reports both ask here.
"""

from collections.abc import Generator, Iterator, Sequence
from functools import cache, partial

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from polars_regstat.catalogue import Per
from polars_regstat.distributions.multiplicity import with_adjusted
from polars_regstat.driver import Driver, check_new_rows, for_new_rows
from polars_regstat.errors import SourceError, refuse_clashes
from polars_regstat.groups.matching import stack
from polars_regstat.groups.numbering import number_rows
from polars_regstat.linear.sample import Reread
from polars_regstat.requests import Request
from polars_regstat.sources.base import BATCH_ROWS, Source, needed
from polars_regstat.sources.second_pass import read_again, read_grouped
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.states.values import columns_of
from polars_regstat.tabulating import Table

_STREAMED = 4  # responses that each take a pass of their own; more share one, which is held


class Answers:
    def __init__(self, states: States, source: Source | None, solved: Driver | None = None) -> None:
        """`solved` may bring the fits that have already been made of these states."""
        self.states, self.source, self.model = states, source, states.model
        self.responses = [response.label for response in states.model.formula.responses]
        driver = Driver(states, has_all_groups=True) if solved is None else solved
        self.driver = driver.reading(partial(_readers, states, source))

    def reading(self, source: Source | None) -> Answers:
        """The same fit, with its rows from another source if one is given."""
        return self if source is None else Answers(self.states, source, self.driver)

    def keys(self) -> list[pl.Series]:
        """Each entry's keys and, if there are several responses, its response."""
        keys, count = self.states.layout.keys, len(self.responses)
        if self.model.entry_label is None:
            return list(keys)
        groups, picks = np.divmod(np.arange(self.states.layout.n_groups * count), count)
        response = pl.Series(self.model.entry_label, self.responses).gather(picks)
        return [*(key[groups] for key in keys), response]

    def table(self, request: Request) -> Table:
        """A table of groups, by entry."""
        entries, frame = self.driver.by_entry(request)
        return Table(entries, with_adjusted(frame, request.p_adjust))

    def frame(self, request: Request) -> pl.DataFrame:
        """A table of groups as users get it, with the keys first."""
        request.refuse_clashes(self.states.layout.by)
        table = self.table(request)
        if not request.pools:
            keys = self.keys()
            refuse_clashes((key.name for key in keys), table.frame.columns, request.name)
            return table.with_keys(keys)
        keys = [key for key in self.keys() if key.name != request.across]
        pools = [key[table.groups] for key in keys[: len(self.states.layout.by) - 1]]
        order = np.argsort(number_rows(pools, len(table.groups)).numbers, kind="stable")
        return table.with_keys(keys)[order]

    def beside(self, request: Request, *, lazy: bool) -> pl.DataFrame | pl.LazyFrame:
        """Each row of the source beside its results; with several responses, once for each."""
        source = self.require_source(request.name)
        request.refuse_clashes(source.names)
        if request.declared.per == Per.NEW_ROW:
            source.require([source.key(name) for name in self.states.layout.by])
            model = for_new_rows(request, self.model)
            present = [name for name in model.columns if source.has(name)]
            check_new_rows(model, source.empty(present).schema)
        if not lazy:
            return _joined(list(self._batches(request, source)))

        def scan(
            columns: list[str] | None, predicate: pl.Expr | None, most: int | None, _: int | None
        ) -> Iterator[pl.DataFrame]:
            batches = self._batches(request, source)
            for frame in batches:
                if most is not None:
                    frame, most = frame.head(most), max(most - frame.height, 0)
                if most == 0:  # now, because Polars will not ask again
                    batches.close()
                frame = frame if predicate is None else frame.filter(predicate)
                if columns is not None:  # with none, as for a count, the rows still count
                    frame = frame[columns] if columns else pl.DataFrame(height=frame.height)
                yield frame

        own = {"response": pl.String(), **request.schema}
        added = {name: own[name] for name in request.output}
        return register_io_source(scan, schema={**source.empty(source.names).schema, **added})

    def require_source(self, name: str) -> Source:
        return _required(self.states, self.source, name)

    def _batches(self, request: Request, source: Source) -> Generator[pl.DataFrame]:
        by = [source.key(name) for name in self.states.layout.by]
        if request.declared.per == Per.ROW:
            batches = read_again(self.states, source, source.names)
        else:
            model = for_new_rows(request, self.model)
            most = max(BATCH_ROWS, 8 * self.states.layout.n_groups)
            frames = source.pieces(needed(model, source.names, by), most)
            batches = (Rows.by_keys(model, columns_of(frame), by) for frame in frames)
        for rows in batches:
            table = self.driver.by_row(request, rows)
            yield table.with_keys([rows.frame[name].alias(name) for name in source.names])


def _required(states: States, source: Source | None, name: str) -> Source:
    if states.model.rolled and name not in ("predict", "inverse"):
        raise SourceError(
            f"`{name}` needs each group's own rows, and windows share theirs; "
            "fit the window that you want from its rows"
        )
    if source is None:
        raise SourceError(
            f"`{name}` needs the rows, and a fit that was loaded, merged or made from states "
            "has none; give them as `data=`"
        )
    return source


def _readers(states: States, source: Source | None, name: str, again: bool) -> list[Reread]:
    """Each response's way to its rows, which the table `name` reads once or `again` and again."""
    source, count = _required(states, source, name), len(states.per_response)
    once = count == 1 and not again
    if once or (source.repeatable and count <= _STREAMED):
        return [partial(read_grouped, single, source) for single in states.split()]

    @cache
    def held(extra: tuple[str, ...]) -> list[Rows]:
        return list(read_grouped(states, source, extra))

    def reread(at: int, extra: Sequence[str]) -> list[Rows]:
        return [rows.of_response(at) for rows in held(tuple(extra))]

    return [partial(reread, at) for at in range(count)]


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate a stream's batches, whose Enums may have different levels."""
    if all(frame.schema == frames[0].schema for frame in frames):
        return pl.concat(frames)
    return pl.DataFrame([stack([frame[name] for frame in frames]) for name in frames[0].columns])
