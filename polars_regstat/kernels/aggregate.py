"""The callbacks of DuckDB aggregates whose state is ours. Every argument is an address.

A state is how many rows wait; each response's tallies, shifts and factor; then room for the rows
that wait. Rows arrive one by one for each group, and are folded a block at a time.
"""

import math

from numba import carray

from polars_regstat.kernels import duckdb_table as slots
from polars_regstat.kernels.accumulate import DROPPED, INVALID, USED, Cells, add_cells, add_runs
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.duckdb_c import INTERRUPT, MEMORY_ERROR
from polars_regstat.kernels.duckdb_input import (
    add_atomically,
    call,
    fetch,
    read_vector,
    stack_words,
    view_of,
)
from polars_regstat.kernels.jit import floats_at, inlined, ints_at, kernel

# Slots of a plan, which binding writes. A row holds any weight, the numeric columns, the
# covariates and the responses. With DERIVED, Python makes those from the columns that are read.
SPEC, WIDTH, TALLIES, RESPONSES, COLUMNS, WEIGHTED, FREQUENCY = range(7)
# In doubles: one response's part of a state, and all that comes before the waiting rows. Then how
# many rows may wait, a state's bytes, and the shape of the block that is folded.
PART, HEAD, CAPACITY, BYTES, BLOCK_COLUMNS, BLOCK_LENGTH = range(7, 13)
# A run of SHARED_FROM rows or more goes to Python, which shares work among the responses.
ON_HEAP, DERIVED, SHARED_FROM, NAMES_ARGUMENT, NAMES, READS, FIRST_READ = range(13, 20)
# Each read has these slots.
ARGUMENT, ELEMENT, DIVISOR, CHANGE, READ_SLOTS = range(5)
AS_IT_IS, LESS_RESPONSE, DISTANCE_FROM_RESPONSE = range(3)
_AT_ONCE = 64  # states merged in one call


def fold(plan: int, room: int, state: int, rows: int, count: int) -> None:
    """Fold `count` rows into each response's part of a state."""
    own = ints_at(plan)
    columns, first, response = own[COLUMNS], own[WEIGHTED], own[WIDTH] - 1
    bounds, zero = carray(ints_at(room), 2), carray(ints_at(room + 16), 1)
    starts = carray(ints_at(room + 8 * (2 + _AT_ONCE)), own[BLOCK_COLUMNS] - 1)
    block = carray(floats_at(_block(plan, room)), (own[BLOCK_COLUMNS], own[BLOCK_LENGTH]))
    bounds[0], bounds[1], zero[0], starts[0] = 0, count, 0, rows if first else 0
    for j in range(1, len(starts)):
        starts[j] = rows + 8 * (first + j - 1 - (j > response))
    for r in range(own[RESPONSES]):
        starts[response] = rows + 8 * (columns - own[RESPONSES] + r)
        cells = _cells(plan, state + 8 * (1 + r * own[PART]), 1)
        add_runs(Columns(starts, columns), own[FREQUENCY] != 0, bounds, zero, block, cells, zero)


def merge(plan: int, room: int, state: int, sources: int, count: int) -> None:
    """Merge the folded rows of `count` states, whose addresses are listed at `sources`."""
    own, copies = ints_at(plan), sources + 8 * _AT_ONCE
    tallies, width = own[TALLIES], own[WIDTH]
    block = carray(floats_at(_block(plan, room)), (own[BLOCK_COLUMNS], own[BLOCK_LENGTH]))
    zeros = carray(ints_at(room + 16), count)
    for r in range(own[RESPONSES]):
        offset = 8 * (1 + r * own[PART])
        for s in range(count):
            part, zeros[s] = ints_at(sources)[s] + offset, 0
            _copy(part, copies + 8 * s * tallies, tallies)
            _copy(part + 8 * tallies, copies + 8 * (count * tallies + s * width), width)
            factor = copies + 8 * (count * (tallies + width) + s * width * width)
            _copy(part + 8 * (tallies + width), factor, width * width)
        add_cells(_cells(plan, copies, count), zeros, block, _cells(plan, state + offset, 1))


@inlined
def _block(plan: int, room: int) -> int:
    return int((room + 8 * (2 + _AT_ONCE + ints_at(plan)[BLOCK_COLUMNS]) + 63) // 64 * 64)


@inlined
def _cells(plan: int, address: int, count: int) -> Cells:
    """`count` states' tallies, then their shifts, then their factors."""
    tallies, width = ints_at(plan)[TALLIES], ints_at(plan)[WIDTH]
    return Cells(
        carray(floats_at(address), (count, tallies)),
        carray(floats_at(address + 8 * count * tallies), (count, width)),
        carray(floats_at(address + 8 * count * (tallies + width)), (count, width, width)),
    )


@kernel
def _copy(source: int, target: int, doubles: int) -> None:
    for i in range(doubles):
        floats_at(target)[i] = floats_at(source)[i]


@kernel
def _add(table: int, plan: int, room: int, state: int, rows: int, count: int) -> None:
    """Let rows wait in a state, or fold them."""
    own, waiting = ints_at(plan), ints_at(state)[0]
    held, columns = state + 8 * own[HEAD], own[COLUMNS]
    if count >= own[CAPACITY]:
        call(ints_at(table)[slots.FOLD], (plan, room, state, rows, count))
        return
    if waiting + count > own[CAPACITY]:
        call(ints_at(table)[slots.FOLD], (plan, room, state, held, waiting))
        waiting = 0
    _copy(rows, held + 8 * waiting * columns, count * columns)
    ints_at(state)[0] = waiting + count


@kernel
def _claim(table: int, size: int, error: int) -> int:
    """Memory within the limit, which `_release` frees. 0 sets the `error`."""
    api, address = ints_at(table), 0
    if add_atomically(table + 8 * slots.HEAP_USED, size) <= api[slots.HEAP_LIMIT]:
        address = call(api[slots.MALLOC], (size,))
    if address == 0:
        add_atomically(table + 8 * slots.HEAP_USED, -size)
        call(api[slots.SET_CODE], (ints_at(error)[0], MEMORY_ERROR))
        call(api[slots.SET_TEXT], (ints_at(error)[0], table + 8 * slots.FULL))
    return address


@inlined
def _release(table: int, address: int, size: int) -> None:
    call(ints_at(table)[slots.FREE], (address,))
    add_atomically(table + 8 * slots.HEAP_USED, -size)


@inlined
def _room(plan: int) -> int:
    """The bytes that `fold` and `merge` need."""
    columns = ints_at(plan)[BLOCK_COLUMNS]
    return int(8 * (2 + _AT_ONCE + columns * (ints_at(plan)[BLOCK_LENGTH] + 1) + 8))


@kernel
def _on_heap(table: int, plan: int, slot: int, error: int) -> int:
    """The state that a slot points to, made at its first use. 0 sets the `error`."""
    if ints_at(slot)[0] == 0:
        state = ints_at(slot)[0] = _claim(table, ints_at(plan)[BYTES], error)
        if state:
            for i in range(ints_at(plan)[HEAD]):
                ints_at(state)[i] = 0
    return int(ints_at(slot)[0])


@inlined
def _python(
    table: int, hook: int, error: int, plan: int, first: int, second: int, count: int
) -> bool:
    """Call Python with the address of six words. In the first, it sets 1 for success.

    Ctrl-C can be raised before Python enters any `try`, and a ctypes callback would print it.
    """
    api, address = ints_at(table), stack_words()
    words = ints_at(address)
    words[0], words[1], words[2] = 0, error, plan
    words[3], words[4], words[5] = first, second, count
    held = call(api[slots.TAKE_GIL], (0,))
    argument = call(api[slots.NEW_INT], (address,))
    result = call(api[slots.CALL_OBJECT], (api[hook], argument)) if argument else 0
    if result == 0:
        call(api[slots.CLEAR_EXCEPTION], (0,))
        call(api[slots.SET_CODE], (ints_at(error)[0], INTERRUPT))
    call(api[slots.DROP_OBJECT], (argument,))
    call(api[slots.DROP_OBJECT], (result,))
    call(api[slots.GIVE_GIL], (held,))
    return bool(result != 0 and words[0] == 1)


@inlined
def _run_end(states: int, start: int, count: int) -> int:
    stop = start + 1
    while stop < count and ints_at(states)[stop] == ints_at(states)[start]:
        stop += 1
    return stop


@kernel
def _read(table: int, plan: int, info: int, error: int, count: int, rows: int) -> bool:
    """Read the arguments into `rows`, after which there is room for the columns as read."""
    own, view, values = ints_at(plan), stack_words(), floats_at(rows)
    columns, raw = own[COLUMNS], rows + 8 * count * own[COLUMNS]
    if own[NAMES_ARGUMENT] >= 0 and own[NAMES] == 0:
        seen = view_of(table, info, error, own[NAMES_ARGUMENT], view)
        if not (seen and _python(table, slots.NAME, error, plan, view, 0, 0)):
            return False
    for j in range(own[READS] - 1, -1, -1):  # the response first: errors are measured from it
        read = plan + 8 * (FIRST_READ + j * READ_SLOTS)
        if not view_of(table, info, error, ints_at(read)[ARGUMENT], view):
            return False
        out, stride = (raw + 8 * j * count, 1) if own[DERIVED] else (rows + 8 * j, columns)
        read_vector(view, ints_at(read)[ELEMENT], floats_at(read)[DIVISOR], count, out, stride)
        change = ints_at(read)[CHANGE]
        if change != AS_IT_IS:
            for at in range(0, count * columns, columns):
                value, y = values[at + j], values[at + columns - 1]
                gap = value if math.isinf(value) else value - y  # ∞ - ∞ is invalid, not missing
                values[at + j] = abs(gap) if change == DISTANCE_FROM_RESPONSE else gap
    return not own[DERIVED] or _python(table, slots.DERIVE, error, plan, raw, rows, count)


def size(table: int, info: int, error: int) -> None:
    api, plan = ints_at(table), fetch(table, slots.SIZE_PLAN, info)
    api[slots.IN_ROWS] = 0
    if plan == 0:  # Ctrl-C cut the binding short
        call(api[slots.SET_CODE], (ints_at(error)[0], INTERRUPT))
    else:
        call(
            api[slots.SET_SIZE],
            (info, 8 if ints_at(plan)[ON_HEAP] else ints_at(plan)[BYTES], error),
        )


def init(table: int, info: int, _error: int) -> None:
    own = ints_at(fetch(table, slots.INIT, info))
    states = fetch(table, slots.INIT + slots.STATES, info)
    words = 1 if own[ON_HEAP] else own[HEAD]
    for s in range(fetch(table, slots.INIT + slots.COUNT, info)):
        state = ints_at(ints_at(states)[s])
        for i in range(words):
            state[i] = 0


def update(table: int, info: int, error: int) -> None:
    plan, count = fetch(table, slots.UPDATE, info), fetch(table, slots.UPDATE + slots.COUNT, info)
    own, states = ints_at(plan), fetch(table, slots.UPDATE + slots.STATES, info)
    claimed = _room(plan) + 8 * count * (own[COLUMNS] + own[DERIVED] * own[READS])
    room = _claim(table, claimed, error) if count else 0
    if room == 0:
        return
    rows = room + _room(plan)
    start = 0 if _read(table, plan, info, error, count, rows) else count
    while start < count:
        state, stop = ints_at(states)[start], _run_end(states, start, count)
        if own[ON_HEAP]:
            state = _on_heap(table, plan, state, error)
            if state == 0:
                break
        run = rows + 8 * start * own[COLUMNS]
        if stop - start < own[SHARED_FROM]:
            _add(table, plan, room, state, run, stop - start)
        elif not _python(table, slots.SHARE, error, plan, state, run, stop - start):
            break
        start = stop
    _release(table, room, claimed)


def combine(table: int, info: int, error: int) -> None:
    """Windows share their sources among threads, so those are only read."""
    plan, count = fetch(table, slots.COMBINE, info), fetch(table, slots.COMBINE + slots.COUNT, info)
    own, targets = ints_at(plan), fetch(table, slots.COMBINE + slots.STATES, info)
    sources, most = fetch(table, slots.GET_SOURCES, info), max(1, min(_AT_ONCE, 2**16 // own[PART]))
    claimed = _room(plan) + 8 * (_AT_ONCE + most * own[PART])
    room, start = _claim(table, claimed, error), 0
    if room == 0:
        return
    listed = room + _room(plan)
    while start < count:
        target, stop = ints_at(targets)[start], _run_end(targets, start, min(count, start + most))
        if own[ON_HEAP]:
            target = _on_heap(table, plan, target, error)
            if target == 0:
                break
        folded = 0
        for s in range(start, stop):
            source = ints_at(sources)[s]
            source = ints_at(source)[0] if own[ON_HEAP] else source
            if source == 0:
                continue
            _add(table, plan, room, target, source + 8 * own[HEAD], ints_at(source)[0])
            tallies = floats_at(source + 8)
            if tallies[USED] + tallies[DROPPED] + tallies[INVALID] > 0:
                ints_at(listed)[folded] = source
                folded += 1
        if folded:
            call(ints_at(table)[slots.MERGE], (plan, room, target, listed, folded))
        start = stop
    _release(table, room, claimed)


def finalize(table: int, info: int, error: int) -> None:
    """Hand Python a row for each state: the number of its spec, then each response's part."""
    plan = fetch(table, slots.FINALIZE, info)
    count = fetch(table, slots.FINALIZE + slots.COUNT, info)
    own, states = ints_at(plan), fetch(table, slots.FINALIZE + slots.STATES, info)
    claimed = _room(plan) + 8 * count * own[HEAD]
    room = _claim(table, claimed, error) if count else 0
    if room == 0:
        return
    out = room + _room(plan)
    for s in range(count):
        state, row = ints_at(states)[s], out + 8 * s * own[HEAD]
        state = ints_at(state)[0] if own[ON_HEAP] else state
        if state:
            _copy(state, row, own[HEAD])
            waiting, held = ints_at(state)[0], state + 8 * own[HEAD]
            call(ints_at(table)[slots.FOLD], (plan, room, row, held, waiting))
        else:
            for i in range(own[HEAD]):
                floats_at(row)[i] = 0.0
        floats_at(row)[0] = own[SPEC]
    _python(table, slots.FINISH, error, plan, info, out, count)
    _release(table, room, claimed)


def destroy(table: int, info: int, _error: int) -> None:
    own = ints_at(fetch(table, slots.DESTROY, info))
    if own[ON_HEAP]:
        states = fetch(table, slots.DESTROY + slots.STATES, info)
        for s in range(fetch(table, slots.DESTROY + slots.COUNT, info)):
            slot = ints_at(ints_at(states)[s])
            if slot[0]:
                _release(table, slot[0], own[BYTES])
                slot[0] = 0
