"""Keys of any type numbered 0, 1, … in sorted order, with null last."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.groups.ragged import offsets_of
from polars_regstat.kernels import grouping, threads
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.jit import Ints

_DIRECT = 8  # a table indexed by the key itself may be this many times longer than the keys
_INLINE = 12  # bytes of text that fit in its view, beside their length


class Numbering(NamedTuple):
    numbers: Ints  # one per row
    examples: Ints  # for each number, a row that has it


def number_column(column: pl.Series, *, borrow: bool = False) -> Numbering:
    if column.is_empty():
        return number_integers(np.zeros(0, dtype=np.int64))
    dtype = column.dtype
    counts = dtype.is_integer() or dtype.is_temporal() or isinstance(dtype, pl.Enum | pl.Boolean)
    if counts and not column.has_nulls():
        physical = column.to_physical()
        if physical.dtype not in (pl.UInt64, pl.Int128, pl.UInt128):
            whole = physical if physical.dtype == pl.Int64 else physical.cast(pl.Int64)
            return number_integers(whole.to_numpy(), borrow=borrow)
    if dtype == pl.String and (short := _number_short(column)) is not None:
        return short
    # Equal hashes are only a claim. It is checked, and another seed settles a collision.
    attempts = (_number_hashed(column, seed) for seed in count())
    return next(found for found in attempts if found is not None)


def number_integers(keys: Ints, span: int | None = None, *, borrow: bool = False) -> Numbering:
    """Number integers. Give `span` if they are known to lie in `range(span)`.

    With `borrow`, the numbers may be the keys themselves, even if those are read-only.
    """
    keys = np.ascontiguousarray(keys, dtype=np.int64)
    size, column, low = len(keys), Columns.of([keys], np.int64), 0
    if size == 0:
        return Numbering(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64))
    if span is None:
        ends = threads.over_range(lambda a, b: (keys[a:b].min(), keys[a:b].max()), size, 0.1)
        low = int(min(end[0] for end in ends))
        span = int(max(end[1] for end in ends)) - low + 1
    if span > _DIRECT * size + 1024:
        found = _number_unsorted(keys)
        return _reordered(found, np.argsort(keys[found.examples]))
    table = np.full(span, -1)
    threads.over_range(lambda a, b: grouping.mark(column, a, b, low, table), size, 0.2)
    present = (table >= 0).nonzero()[0]
    examples = table[present]
    if low == 0 and len(present) == span and (borrow or keys.flags.writeable):
        return Numbering(keys, examples)
    table[present] = np.arange(len(present))
    return Numbering(_looked_up(keys, low, table, np.empty(size, dtype=np.int64)), examples)


def number_jointly(parts: Sequence[tuple[Ints, int]]) -> Numbering:
    """Number the rows of several (numbers, how many there are) pairs, the first leading."""
    (keys, span), *others = [part for part in parts if part[1] != 1] or parts[:1]
    for numbers, size in others:
        if span * size >= 2**62:
            keys, examples = number_integers(keys, span)
            span = len(examples)
        keys = keys * size
        keys += numbers
        span *= size
    return number_integers(keys, span)


def number_codes(parts: Iterable[Ints]) -> Numbering:
    """The same for numbers from 0 whose counts are not known."""
    return number_jointly([(codes, int(codes.max(initial=0)) + 1) for codes in parts])


def number_rows(columns: Sequence[pl.Series], height: int, *, borrow: bool = False) -> Numbering:
    """Number the distinct rows of `columns`. With no columns, all rows are the same."""
    if not columns:
        return Numbering(np.zeros(height, dtype=np.int64), np.zeros(min(height, 1), dtype=np.int64))
    parts = [number_column(column, borrow=borrow) for column in columns]
    if len(parts) == 1:
        return parts[0]
    return number_jointly([(numbers, len(examples)) for numbers, examples in parts])


def _looked_up(keys: Ints, low: int, table: Ints, out: Ints) -> Ints:
    column = Columns.of([keys], np.int64)
    threads.over_range(lambda a, b: grouping.look_up(column, a, b, low, table, out), len(out), 0.2)
    return out


def _reordered(found: Numbering, order: Ints) -> Numbering:
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order))
    return Numbering(_looked_up(found.numbers, 0, ranks, found.numbers), found.examples[order])


def _hash_range(keys: Ints, start: int, stop: int, out: Ints) -> Ints:
    """Number a range of keys by first appearance, and give the rows where each first appears."""
    column = Columns.of([keys], np.int64) if keys.ndim == 1 else Columns.of_pairs(keys)
    bits, most = 13, (2 * (stop - start)).bit_length()
    while True:
        bits = min(bits, most + 2)
        slots, firsts = np.zeros((2**bits, 3), np.int64), np.empty(2 ** (bits - 2), np.int64)
        found = grouping.number_by_hashing(column, start, stop, bits, slots, firsts, out)
        if found >= 0:
            return firsts[:found]
        bits += 4


def _number_unsorted(*chunks: Ints) -> Numbering:
    """Each thread numbers its own rows; their distinct keys are then numbered together.

    A key is a number, or a pair of them.
    """
    starts = offsets_of(np.array([len(chunk) for chunk in chunks]))
    out = np.empty(starts[-1], dtype=np.int64)
    step = -(-len(out) // threads.shares(len(out) / 2))
    jobs = [
        (chunk[at : at + step], start + at)
        for chunk, start in zip(chunks, starts.tolist(), strict=False)
        for at in range(0, len(chunk), step)
    ]
    firsts = threads.each(
        lambda job: _hash_range(job[0], 0, len(job[0]), out[job[1] :]), jobs, len(out)
    )
    keys = np.concatenate([own[rows] for (own, _), rows in zip(jobs, firsts, strict=True)])
    rows = np.concatenate([start + rows for (_, start), rows in zip(jobs, firsts, strict=True)])
    if len(jobs) == 1:
        return Numbering(out, rows)
    shared, offsets = np.empty(len(keys), dtype=np.int64), offsets_of(np.array([*map(len, firsts)]))
    distinct = _hash_range(keys, 0, len(keys), shared)

    def renumber(at: int) -> None:
        own = out[jobs[at][1] :][: len(jobs[at][0])]
        grouping.look_up(Columns.of([own], np.int64), 0, len(own), 0, shared[offsets[at] :], own)

    threads.each(renumber, range(1, len(jobs)), len(out) / 5)
    return Numbering(out, rows[distinct])


def _number_short(text: pl.Series) -> Numbering | None:
    """None if some text is null, or too long to lie in its Arrow view, padded with zeros."""
    if text.has_nulls() or max(len(text[at].encode()) for at in (0, len(text) // 2, -1)) > _INLINE:
        return None
    arrays = [chunk.to_arrow(compat_level=pl.CompatLevel.newest()) for chunk in text.get_chunks()]
    views = [
        np.frombuffer(array.buffers()[1], np.int64, 2 * len(array), 16 * array.offset).reshape(
            -1, 2
        )
        for array in arrays
        if len(array)
    ]
    # A long text is in a further buffer, but so may be texts that a filter has dropped.
    if any(len(a.buffers()) > 2 for a in arrays) and any(
        (v.view(np.uint32)[:, 0] > _INLINE).any() for v in views
    ):
        return None
    return _sorted_by(text, _number_unsorted(*views))


def _sorted_by(column: pl.Series, found: Numbering) -> Numbering:
    order = column[found.examples].arg_sort(nulls_last=True)
    return _reordered(found, order.to_numpy().astype(np.int64))


def _number_hashed(column: pl.Series, seed: int) -> Numbering | None:
    hashes = np.empty(len(column), dtype=np.uint64)

    def digest(low: int, high: int) -> None:
        hashes[low:high] = column.slice(low, high - low).hash(seed).to_numpy()

    def agrees(low: int, high: int) -> bool:
        expected = distinct.gather(found.numbers[low:high])
        return bool(expected.eq_missing(column.slice(low, high - low)).all())

    threads.over_pieces(digest, len(column), threads.with_polars(1))
    found = _number_unsorted(hashes.view(np.int64))
    distinct = column[found.examples]
    if not all(threads.over_pieces(agrees, len(column), threads.with_polars(1))):
        return None
    return _sorted_by(column, found)
