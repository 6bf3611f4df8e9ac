"""Numbering keys, and ordering rows by number."""

import numpy as np

from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.jit import Ints, address_of, ints_at, kernel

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
    column: Columns, start: int, stop: int, bits: int, slots: Ints, firsts: Ints, out: Ints
) -> int:
    """Number keys by first appearance, in 2**bits `slots` of (key, number + 1).

    Gives the count of distinct keys, or -1 if `firsts` cannot hold a row for each.
    """
    keys, count = ints_at(column.starts[0]), 0
    drop, mask = np.uint64(64 - bits), (1 << bits) - 1
    for row in range(start, stop):
        key = keys[row]
        slot = int(np.int64((np.uint64(key) * _GOLDEN) >> drop))
        while slots[slot, 1] != 0 and slots[slot, 0] != key:
            slot = (slot + 1) & mask
        if slots[slot, 1] == 0:
            if count == len(firsts):
                return -1
            firsts[count] = row
            count += 1
            slots[slot, 0], slots[slot, 1] = key, count
        out[row] = slots[slot, 1] - 1
    return count


@kernel
def count(numbers: Ints, start: int, stop: int, counts: Ints) -> None:
    keys, totals = ints_at(address_of(numbers)), ints_at(address_of(counts))
    for row in range(start, stop):
        totals[keys[row]] += 1


@kernel
def scatter(
    numbers: Ints, start: int, stop: int, cursors: Ints, columns: Columns, out: Ints
) -> None:
    """Copy rows of 8-byte columns to the row of the flat matrix `out` that their number is at."""
    keys, places = ints_at(address_of(numbers)), ints_at(address_of(cursors))
    addresses, base = columns.starts, address_of(out)
    width = len(addresses)
    for row in range(start, stop):
        target = ints_at(base + 8 * width * places[keys[row]])
        places[keys[row]] += 1
        for j in range(width):
            target[j] = ints_at(addresses[j])[row]


@kernel
def pack_text(views: Columns, out: Ints, first: int, last: int) -> int:
    """Put each string view's length and first seven bytes in `out`. Give the greatest length."""
    words, longest = ints_at(views.starts[0]), 0
    for i in range(first, last):
        length, head = words[2 * i] & 0xFFFFFFFF, (words[2 * i] >> 32) & 0xFFFFFFFF
        out[i] = length | head << 8 | words[2 * i + 1] << 40
        longest = max(longest, length)
    return longest
