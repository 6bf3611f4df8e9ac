"""Keys of any type numbered 0, 1, … in sorted order, with null last."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.groups import ragged
from polars_regstat.kernels import grouping, threads
from polars_regstat.kernels.arrays import Ints
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.views import INLINE, text_views
from polars_regstat.model.dtypes import usable

_DIRECT = 8  # a table indexed by the key itself may be this many times longer than the keys
_SAMPLE = 4096
_GLANCE = 1 << 16  # rows that often show every key of a short range


class Numbering(NamedTuple):
    numbers: Ints  # one per row
    examples: Ints  # for each number, a row that has it


def number_column(column: pl.Series, *, borrow: bool = False) -> Numbering:
    if column.is_empty():
        return number_integers(np.zeros(0, dtype=np.int64))
    column, dtype = usable(column), column.dtype
    counts = dtype.is_integer() or dtype.is_temporal() or isinstance(dtype, pl.Enum | pl.Boolean)
    if counts and not column.has_nulls():
        physical = column if dtype.is_integer() else column.to_physical()  # that runs a query
        if physical.dtype not in (pl.UInt64, pl.Int128, pl.UInt128):
            whole = physical if physical.dtype == pl.Int64 else physical.cast(pl.Int64)
            return number_integers(whole.to_numpy(), borrow=borrow)
    if dtype == pl.String and (views := _short_views(column)):
        return _sorted_by(column, _number_unsorted(*views))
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
        ends = threads.over_pieces(lambda a, b: (keys[a:b].min(), keys[a:b].max()), size, 0.1)
        low = int(min(end[0] for end in ends))
        span = int(max(end[1] for end in ends)) - low + 1
    if span > _DIRECT * size + 1024:
        if span << size.bit_length() < 2**63 and _are_mostly_distinct(keys):
            return _number_by_sorting(keys - low)
        found = _number_unsorted(keys)
        return _reordered(found, np.argsort(keys[found.examples]))
    table = np.full(span, -1)
    glance = min(size, _GLANCE)
    grouping.mark(column, 0, glance, low, table)
    if glance < size and (span > glance or table.min() < 0):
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
    """Like `number_jointly`, for numbers from 0 whose counts are not known."""
    return number_jointly([(codes, int(codes.max(initial=0)) + 1) for codes in parts])


def number_rows(columns: Sequence[pl.Series], height: int, *, borrow: bool = False) -> Numbering:
    """Number the distinct rows of `columns`. With no columns, all rows are the same."""
    if not columns:
        return Numbering(np.zeros(height, dtype=np.int64), np.zeros(min(height, 1), dtype=np.int64))
    parts = [number_column(column, borrow=borrow) for column in columns]
    if len(parts) == 1:
        return parts[0]
    return number_jointly([(numbers, len(examples)) for numbers, examples in parts])


def runs_of_sorted(column: pl.Series, most: int) -> Ints | None:
    """The bounds of up to `most` runs of equal keys, if Polars knows that the column is sorted.

    Few of the keys are read. It takes whole numbers and short text, and gives None for others.
    """
    if not column.flags["SORTED_ASC"] or column.has_nulls() or column.n_chunks() > 1:
        return None
    if column.dtype == pl.Int64:
        keys = Columns.of([column.to_numpy()], np.int64)
    elif column.dtype == pl.String and (views := _short_views(column)):
        keys = Columns.of_pairs(views[0])
    else:
        return None
    bounds = np.empty(most + 1, np.int64)
    bounds[0], count = 0, grouping.find_runs(keys, len(column), bounds[1:])
    return None if count < 0 else bounds[: count + 1].copy()


def _are_mostly_distinct(keys: Ints) -> bool:
    """Whether so few keys of a sample repeat that a hash table of all would not stay in cache."""
    sample = np.sort(keys[:: max(len(keys) // _SAMPLE, 1)])
    return bool(np.count_nonzero(sample[1:] == sample[:-1]) * 50 < len(sample))


def _number_by_sorting(keys: Ints) -> Numbering:
    """Each key must leave room for its row's number, so that one sort of words orders both."""
    bits = len(keys).bit_length()
    packed = keys << bits | np.arange(len(keys))
    packed.sort()
    rows, ordered = packed & ((1 << bits) - 1), packed >> bits
    is_first = np.append(True, ordered[1:] != ordered[:-1])
    numbers = np.empty_like(rows)
    numbers[rows] = is_first.cumsum() - 1
    return Numbering(numbers, rows[is_first])


def _looked_up(keys: Ints, low: int, table: Ints, out: Ints) -> Ints:
    column = Columns.of([keys], np.int64)
    threads.over_range(lambda a, b: grouping.look_up(column, a, b, low, table, out), len(out), 0.2)
    return out


def _reordered(found: Numbering, order: Ints) -> Numbering:
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order))
    return Numbering(_looked_up(found.numbers, 0, ranks, found.numbers), found.examples[order])


def _by_appearance(keys: Ints, out: Ints) -> Ints:
    """Number keys by first appearance, and give the rows where each first appears."""
    column = Columns.of([keys], np.int64) if keys.ndim == 1 else Columns.of_pairs(keys)
    bits, enough = 13, (2 * len(keys)).bit_length()
    while True:
        bits = min(bits, enough)
        room = len(keys) if bits == enough else 2 ** (bits - 2)  # a sparse table probes less
        slots, firsts = np.zeros((2**bits, 3), np.int64), np.empty(room, np.int64)
        found = grouping.number_by_hashing(column, len(keys), bits, slots, firsts, out)
        if found >= 0:
            return firsts[:found]
        bits += 4


def _number_unsorted(*chunks: Ints) -> Numbering:
    """Number keys that are in no order. A key is a number, or a pair of numbers.

    Each thread numbers its own rows, and their distinct keys are then numbered together.
    """
    starts = ragged.offsets_of(np.array([len(chunk) for chunk in chunks]))
    out = np.empty(starts[-1], dtype=np.int64)
    step = -(-len(out) // threads.shares(len(out) / 2))
    jobs = [
        (chunk[at : at + step], start + at)
        for chunk, start in zip(chunks, starts.tolist(), strict=False)
        for at in range(0, len(chunk), step)
    ]
    firsts = threads.each(lambda job: _by_appearance(job[0], out[job[1] :]), jobs, len(out))
    keys = np.concatenate([own[rows] for (own, _), rows in zip(jobs, firsts, strict=True)])
    rows = np.concatenate([start + rows for (_, start), rows in zip(jobs, firsts, strict=True)])
    if len(jobs) == 1:
        return Numbering(out, rows)
    shared, offsets = (
        np.empty(len(keys), dtype=np.int64),
        ragged.offsets_of(np.array([*map(len, firsts)])),
    )
    distinct = _by_appearance(keys, shared)

    for (chunk, start), offset in zip(jobs[1:], offsets[1:], strict=False):
        own = out[start : start + len(chunk)]
        _looked_up(own, 0, shared[offset:], own)
    return Numbering(out, rows[distinct])


def _short_views(text: pl.Series) -> list[Ints] | None:
    """Each chunk's Arrow views, which hold the text itself. None if some is null or too long."""
    if text.has_nulls() or max(len(text[at].encode()) for at in (0, len(text) // 2, -1)) > INLINE:
        return None
    arrays = [chunk.to_arrow(compat_level=pl.CompatLevel.newest()) for chunk in text.get_chunks()]
    views = [text_views(array) for array in arrays if len(array)]
    # A long text is in a further buffer, but so may be texts that a filter has dropped.
    if any(len(a.buffers()) > 2 for a in arrays) and any(
        (v.view(np.uint32)[:, 0] > INLINE).any() for v in views
    ):
        return None
    return views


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
