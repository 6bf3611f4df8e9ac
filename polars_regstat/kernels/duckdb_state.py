"""One group's state inside a DuckDB aggregate.

Rows arrive a few at a time for each group, and a fold costs about as much for one row as for
sixteen. So rows wait. With more than two threads DuckDB may make a state for nearly every row,
which must therefore be small and lie in DuckDB's own memory, where it can spill. Only a state that
outgrows its own room gets a buffer on the heap, and it does without one if the query has too many.
"""

from typing import Any

from polars_regstat.kernels import moments
from polars_regstat.kernels.accumulate import Cells, add_cells, add_runs
from polars_regstat.kernels.arrays import Floats
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.duckdb_heap import new_block
from polars_regstat.kernels.duckdb_plan import STATE_BYTES, State
from polars_regstat.kernels.language import (
    array_at,
    floats_at,
    helper,
    inlined,
    ints_at,
    record_address,
    record_at,
    row_of,
)
from polars_regstat.kernels.scores import add_scores

_MOST_MERGED = 64  # states in one merge
_MOST_UNPACKED = 2**16  # doubles in one merge
_WORDS = 1 + _MOST_MERGED  # at the start of the scratch: where a run stops, then zeros

state_at = record_at(State)


@inlined
def most_merged(plan: Any) -> int:
    """How many states `merge` takes at once."""
    return int(max(1, min(_MOST_MERGED, _MOST_UNPACKED // plan.part_size)))


@inlined
def _before_moved_rows(plan: Any) -> int:
    """The scratch holds some words, a block, rows that are moved, and then unpacked states."""
    return int(8 * (_WORDS + plan.scratch_columns * (plan.scratch_length + 1) + 8))


@inlined
def _before_cell(plan: Any, cell: int) -> int:
    cell_size = plan.tallies + plan.width * (plan.width + 1)
    return int(_before_moved_rows(plan) + 8 * (plan.first_rows * plan.columns + cell * cell_size))


@inlined
def scratch_bytes(plan: Any, merged: int) -> int:
    """What `add_rows` needs, and `merge` with up to `merged` states."""
    return _before_cell(plan, 1 + merged)


@inlined
def _block(plan: Any, scratch: int) -> Floats:
    """The scratch of the Householder update. It starts on a cache line."""
    start = (scratch + 8 * (_WORDS + plan.scratch_columns) + 63) // 64 * 64
    block: Floats = array_at(floats_at(start), (plan.scratch_columns, plan.scratch_length))
    return block


@inlined
def _cells(plan: Any, scratch: int, before: int, count: int) -> Cells:
    """Room in the scratch for `count` unpacked states, after `before` others."""
    tallies, width = plan.tallies, plan.width
    start = scratch + _before_cell(plan, before)
    return Cells(
        array_at(floats_at(start), (count, tallies)),
        array_at(floats_at(start + 8 * count * tallies), (count, width)),
        array_at(floats_at(start + 8 * count * (tallies + width)), (count, width, width)),
    )


@inlined
def copy(source: int, target: int, doubles: int) -> None:
    for i in range(doubles):
        floats_at(target)[i] = floats_at(source)[i]


@inlined
def clear(address: int, doubles: int) -> None:
    for i in range(doubles):
        floats_at(address)[i] = 0.0


@inlined
def _unpack(plan: Any, part: int, cells: Cells, cell: int) -> None:
    values, width = floats_at(part), plan.width
    for j in range(plan.tallies):
        row_of(cells.tallies, cell)[j] = values[j]
    at, triangle = plan.tallies + width, row_of(cells.triangles, cell)
    for i in range(width):
        row_of(cells.shifts, cell)[i] = values[plan.tallies + i]
        for j in range(width):
            triangle[i * width + j] = values[at + j - i] if j >= i else 0.0
        at += width - i


@inlined
def _pack(plan: Any, cells: Cells, part: int) -> None:
    values, width = floats_at(part), plan.width
    for j in range(plan.tallies):
        values[j] = row_of(cells.tallies, 0)[j]
    at, triangle = plan.tallies + width, row_of(cells.triangles, 0)
    for i in range(width):
        values[plan.tallies + i] = row_of(cells.shifts, 0)[i]
        for j in range(i, width):
            values[at + j - i] = triangle[i * width + j]
        at += width - i


@helper
def fold(plan: Any, scratch: int, parts: int, rows: int, count: int) -> None:
    """Fold `count` rows into each response's part."""
    if count == 0:
        return
    stop, zero = array_at(ints_at(scratch), 1), array_at(ints_at(scratch + 8), 1)
    stop[0], zero[0] = count, 0
    # The update takes the weights, the numeric columns, one response and then the covariates.
    starts = array_at(ints_at(scratch + 8 * _WORDS), plan.scratch_columns - 1)
    starts[0] = rows if plan.weighted else 0
    scored = plan.width == moments.WIDTH
    response = len(starts) - 1 if scored else plan.width - 1
    for j in range(1, len(starts)):
        starts[j] = rows + 8 * (plan.weighted + j - 1 - (j > response))
    columns, block = Columns(starts, plan.columns), _block(plan, scratch)
    cells = _cells(plan, scratch, 0, 1)
    for r in range(plan.responses):
        starts[response] = rows + 8 * (plan.columns - plan.responses + r)
        part = parts + 8 * r * plan.part_size
        _unpack(plan, part, cells, 0)
        if scored:
            add_scores(columns, plan.frequency != 0, 0, count, stop, zero, 0, 1, cells)
        else:
            add_runs(columns, plan.frequency != 0, zero, stop, zero, block, cells, zero)
        _pack(plan, cells, part)


@helper
def merge(plan: Any, scratch: int, parts: int, sources: int, count: int) -> None:
    """Merge into `parts` the parts of `count` other states, whose addresses are at `sources`."""
    zeros = array_at(ints_at(scratch + 8), count)
    target, others = _cells(plan, scratch, 0, 1), _cells(plan, scratch, 1, count)
    for r in range(plan.responses):
        offset = 8 * r * plan.part_size
        for s in range(count):
            zeros[s] = 0
            _unpack(plan, ints_at(sources)[s] + offset, others, s)
        _unpack(plan, parts + offset, target, 0)
        add_cells(others, zeros, _block(plan, scratch), target)
        _pack(plan, target, parts + offset)


@inlined
def waiting_rows(state: Any) -> int:
    """The address of the rows that wait."""
    return int(state.block if state.block else record_address(state) + STATE_BYTES)


@inlined
def parts_of(plan: Any, state: Any) -> int:
    """The address of the state's parts, if it `has_parts`."""
    if plan.on_heap:
        return int(state.block + 8 * plan.buffer_rows * plan.columns)
    return int(record_address(state) + STATE_BYTES + 8 * plan.spare_rows * plan.columns)


@inlined
def _capacity(plan: Any, state: Any) -> int:
    if state.block:
        return int(plan.buffer_rows)
    return int(plan.spare_rows if state.has_parts else plan.first_rows)


@helper
def start_parts(plan: Any, scratch: int, state: Any) -> bool:
    """Give the state its parts, if it has none yet. False if there is no memory for them."""
    if state.has_parts:
        return True
    if plan.on_heap:
        state.block = new_block(plan)
        if state.block == 0:
            return False
    # The waiting rows may lie where the parts go.
    moved = scratch + _before_moved_rows(plan)
    copy(waiting_rows(state), moved, state.waiting * plan.columns)
    clear(parts_of(plan, state), plan.parts_size)
    fold(plan, scratch, parts_of(plan, state), moved, state.waiting)
    state.waiting = 0
    state.has_parts = 1
    return True


@helper
def add_rows(plan: Any, scratch: int, state: Any, rows: int, count: int) -> bool:
    """Let rows wait in a state, or fold them. False if there is no memory for the state."""
    if state.waiting + count > _capacity(plan, state):
        was_busy = state.has_parts
        if not start_parts(plan, scratch, state):
            return False
        fold(plan, scratch, parts_of(plan, state), waiting_rows(state), state.waiting)
        state.waiting = 0
        if was_busy and state.block == 0 and count <= plan.spare_rows:
            state.block = new_block(plan)
        if count > _capacity(plan, state):
            fold(plan, scratch, parts_of(plan, state), rows, count)
            return True
    copy(rows, waiting_rows(state) + 8 * state.waiting * plan.columns, count * plan.columns)
    state.waiting += count
    return True
