"""What a fit needs from wherever its rows are."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl
lazy from tqdm import tqdm

from polars_regstat.errors import require_columns
from polars_regstat.model.terms import Model
from polars_regstat.states.merging import merge_stream
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.states.values import columns_of

BATCH_ROWS = 1 << 19  # of a stream: enough to keep all threads busy, little beside the states
_SLICE_ROWS = 1 << 23  # of a frame in memory: this bounds a fit's scratch memory


class Source(ABC):
    names: list[str]
    height: int | None = None  # if it is known without reading
    repeatable = True  # whether its rows can be read again, into this process
    numbered_by: str | None = None  # a hidden column with each row's number in its file

    @abstractmethod
    def empty(self, columns: Sequence[str]) -> pl.DataFrame:
        """No rows of `columns`, which shows their types."""

    @abstractmethod
    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        """One pass over `columns`."""

    @abstractmethod
    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        """All rows of `columns`, in memory."""

    def key(self, name: str) -> str:
        """The column to read for a fit's key."""
        return name

    def has(self, name: str) -> bool:
        return name in self._known or name == self.numbered_by

    @cached_property
    def _known(self) -> set[str]:
        return set(self.names)

    def require(self, columns: Sequence[str]) -> None:
        require_columns((name for name in columns if not self.has(name)), self.names)

    def pieces(self, columns: Sequence[str], most: int) -> Iterator[pl.DataFrame]:
        """One pass in frames of at most `most` rows. With no rows, there is one empty frame."""
        some = False
        for batch in self.batches(columns):
            for piece in batch.iter_slices(most):
                some = True
                yield piece
        if not some:
            yield self.empty(columns)

    def reduce(self, model: Model, by: Sequence[str], progress: bool) -> States:
        """The states of all rows, in memory that does not grow with them."""
        batches = self.pieces(needed(model, by), _SLICE_ROWS)
        batches = _with_bar(batches, self.height) if progress else batches
        return merge_stream((Rows.by_keys(model, columns_of(b), by).fold() for b in batches), by)


def needed(model: Model, *others: Sequence[str]) -> list[str]:
    return list(dict.fromkeys((*(name for names in others for name in names), *model.columns)))


def _with_bar(batches: Iterator[pl.DataFrame], total: int | None) -> Iterator[pl.DataFrame]:
    with tqdm(total=total, desc="Fitting", unit=" rows", unit_scale=True, leave=None) as bar:
        for batch in batches:
            yield batch
            bar.update(batch.height)
