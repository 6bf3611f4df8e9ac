"""Numbering keys, and ordering rows by number."""

from typing import NamedTuple

import numpy as np

from polars_regstat.kernels.arrays import Ints, Ints2D
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.language import (
    address_of,
    ints_at,
    kernel,
)

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴/φ spreads regular keys evenly over a table


@kernel
def mark(column: Columns, start: int, stop: int, low: int, table: Ints) -> None:
    """Record in `table[key - low]` some row that holds the key. Threads may share the table."""
    keys = ints_at(column.starts[0])
    for row in range(start, stop):
        if table[keys[row] - low] < 0:
            table[keys[row] - low] = row


@kernel
def look_up(column: Columns, start: int, stop: int, low: int, table: Ints, out: Ints) -> None:
    keys = ints_at(column.starts[0])
    for row in range(start, stop):
        out[row] = table[keys[row] - low]


@kernel
def number_by_hashing(
    column: Columns, rows: int, bits: int, slots: Ints2D, firsts: Ints, out: Ints
) -> int:
    """Number keys by first appearance, in 2**bits `slots` of (the key's words, number + 1).

    A key is one word or, if the column's stride is 2, two. Gives the count of distinct keys, or
    -1 if `firsts` cannot hold a row for each.
    """
    keys, stride, count = ints_at(column.starts[0]), column.stride, 0
    drop, mask = np.uint64(64 - bits), (1 << bits) - 1
    for row in range(rows):
        head, tail = keys[stride * row], keys[stride * row + stride - 1]
        mixed = np.uint64(head) * _GOLDEN
        mixed = (mixed ^ (mixed >> np.uint64(32))) + np.uint64(tail)
        slot = int(np.int64((mixed * _GOLDEN) >> drop))
        while slots[slot, 2] != 0 and (slots[slot, 0] != head or slots[slot, 1] != tail):
            slot = (slot + 1) & mask
        if slots[slot, 2] == 0:
            if count == len(firsts):
                return -1
            firsts[count] = row
            count += 1
            slots[slot, 0], slots[slot, 1], slots[slot, 2] = head, tail, count
        out[row] = slots[slot, 2] - 1
    return count


@kernel
def find_runs(column: Columns, rows: int, ends: Ints) -> int:
    """Where each run of sorted keys ends, found by doubling and halving steps.

    A key is one word or two, as in `number_by_hashing`. Gives the count of runs, or -1 if `ends`
    cannot hold them.
    """
    keys, stride, count, start = ints_at(column.starts[0]), column.stride, 0, 0
    while start < rows:
        if count == len(ends):
            return -1
        head, tail = keys[stride * start], keys[stride * start + stride - 1]
        step, growing = 1, True
        while step:
            at = stride * (start + step)
            same = start + step < rows and keys[at] == head and keys[at + stride - 1] == tail
            start += step * same
            growing &= same
            step = 2 * step if growing else step // 2
        start += 1
        ends[count] = start
        count += 1
    return count


class Keys(NamedTuple):
    """What rows are sorted by: their numbers less `low`, without the last `shift` bits."""

    numbers: Columns
    low: int
    shift: int


@kernel
def count(keys: Keys, start: int, stop: int, counts: Ints) -> None:
    numbers, totals = ints_at(keys.numbers.starts[0]), ints_at(address_of(counts))
    for row in range(start, stop):
        totals[(numbers[row] - keys.low) >> keys.shift] += 1


@kernel
def scatter(
    keys: Keys, start: int, stop: int, cursors: Ints, columns: Columns, room: Ints, out: Columns
) -> None:
    """Copy rows of 8-byte columns to where their key's cursor is, a column at a time."""
    numbers, next_free = ints_at(keys.numbers.starts[0]), ints_at(address_of(cursors))
    places = ints_at(address_of(room))
    for first in range(start, stop, len(room)):
        rows = min(len(room), stop - first)
        for i in range(rows):
            key = (numbers[first + i] - keys.low) >> keys.shift
            places[i] = next_free[key]
            next_free[key] += 1
        for j in range(len(columns.starts)):
            if columns.starts[j]:
                source, target = ints_at(columns.starts[j] + 8 * first), ints_at(out.starts[j])
                for i in range(rows):
                    target[places[i]] = source[i]
