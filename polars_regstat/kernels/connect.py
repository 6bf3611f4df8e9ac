"""How the cells link the levels of crossed factors: which levels are redundant, and which alone.

Redundancies are counted in exact arithmetic. `spare` counts them, at levels of their group. `gauge`
gets effects that add up to 0 modulo `PRIME` in every cell and, but for a chance of
1 / `PRIME`, in no combination of levels that the cells cannot estimate.
"""

import numpy as np

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import (
    Bools,
    Floats,
    Ints,
    Ints2D,
)
from polars_regstat.kernels.language import (
    array_at,
    inlined,
    kernel,
    kernel_with_room,
    pointer_to,
)
from polars_regstat.kernels.signatures import Room

PRIME = 2**31 - 1
_MAX_TABLE = 2**28  # numbers of four bytes
UNKNOWN = -1  # in `spare`: the count would take more than that
_halves_at = pointer_to(np.int32)
_FREE, _PINNED = -1, -2  # in place of the cell that fixes an effect


@inlined
def _root(parents: Ints, level: int) -> int:
    while parents[level] != level:
        parents[level] = parents[parents[level]]
        level = parents[level]
    return level


@kernel
def link(first: Ints, second: Ints, roots: Ints) -> None:
    """Each cell links its `first` and `second` level. Give each level the lowest in its set."""
    for level in range(len(roots)):
        roots[level] = level
    for cell in range(len(first)):
        a, b = _root(roots, first[cell]), _root(roots, second[cell])
        roots[max(a, b)] = min(a, b)
    for level in range(len(roots)):
        roots[level] = roots[roots[level]]


@inlined
def _next_free(levels: Ints, cell: int, place: Ints, sets: Ints, pinned: Bools) -> int:
    """A level of the cell that may become a parameter or be pinned, or -1 if there is none."""
    for k in range(len(levels) - 1, 0, -1):  # the last terms have the fewest levels
        level = levels[k, cell]
        if place[level] < 0 and (k > 1 or not pinned[sets[level]]):
            return int(level)
    return -1


@kernel_with_room
def join_many(
    room: Room,
    levels: Ints2D,
    bounds: Ints,
    members: Ints,
    sets: Ints,
    spare: Ints,
    gauge: Ints,
    halt: Ints,
) -> None:
    """`members[bounds[level]:bounds[level + 1]]` are a level's cells.

    A cell with one unknown effect fixes it. Where none has, one effect becomes a free parameter.
    The other cells then constrain those parameters, and what stays free is redundant.

    Past the first term, each level is in one of the `sets` that an earlier term links. Such a set
    is known to hold a redundancy, so one of its effects is pinned at 0, and needs no parameter.
    """
    terms, n_cells = levels.shape
    n_levels = len(gauge)
    unknown, touched = scratch.ints(room, n_cells), scratch.ints(room, n_cells)
    place, pinned = scratch.ints(room, n_levels), scratch.bools(room, n_levels)
    order, fixed_by = scratch.ints(room, n_levels), scratch.ints(room, n_levels)
    total = scratch.ints(room, n_levels)
    unknown[:] = terms
    place[:] = -1
    seed, table_address, table_size = 1, 0, 0
    for start in range(len(gauge)):
        if place[start] >= 0:
            continue
        place[start], order[0], fixed_by[0] = 0, start, _FREE
        found, done, n_touched, tried, free = 1, 0, 0, 0, 1
        while done < found:
            for cell in members[bounds[order[done]] : bounds[order[done] + 1]]:
                if unknown[cell] == terms:
                    touched[n_touched] = cell
                    n_touched += 1
                unknown[cell] -= 1
                if unknown[cell] != 1:
                    continue
                for k in range(terms):
                    if place[levels[k, cell]] < 0:
                        place[levels[k, cell]], order[found] = found, levels[k, cell]
                        fixed_by[found] = cell
                        found += 1
            done += 1
            while done == found and tried < n_touched:
                level = _next_free(levels, touched[tried], place, sets, pinned)
                if level < 0:
                    tried += 1
                    continue
                place[level], order[found] = found, level
                if pinned[sets[level]]:
                    fixed_by[found] = _FREE
                    free += 1
                else:
                    fixed_by[found] = _PINNED
                    pinned[sets[level]] = True
                    spare[level] += 1
                found += 1
        if found * free > _MAX_TABLE:
            spare[start] = UNKNOWN
            continue
        if found * free > table_size:
            table_size = max(found * free, min(2 * table_size, _MAX_TABLE))
            table_address = scratch.take(room, 4 * table_size)
        table, used = array_at(_halves_at(table_address), (found, free)), 0
        table[:] = 0
        for step in range(found + n_touched):
            if halt[0]:
                return
            if step < found and fixed_by[step] < 0:
                if fixed_by[step] == _FREE:
                    table[step, used] = 1
                    used += 1
                continue
            cell, pivot = fixed_by[step] if step < found else touched[step - found], -1
            total[:free] = 0
            for k in range(terms):
                for f in range(free):
                    total[f] += table[place[levels[k, cell]], f]
            for f in range(free):
                total[f] %= PRIME
                pivot = f if total[f] else pivot
                if step < found:
                    table[step, f] = -total[f] % PRIME
            if step >= found and pivot >= 0:
                used -= 1
                for i in range(found):
                    own = np.int64(table[i, pivot])
                    for f in range(free):
                        table[i, f] = (table[i, f] * total[pivot] - own * total[f]) % PRIME
        for f in range(free):
            seed = seed * 48271 % PRIME
            for i in range(found):
                gauge[order[i]] = (gauge[order[i]] + seed * table[i, f]) % PRIME
        spare[start] += used


@kernel_with_room
def mark_singletons(
    room: Room, levels: Ints2D, counts: Floats, n_levels: int, alone: Bools
) -> None:
    """Mark each cell whose one observation is alone in a level, once those marked are gone."""
    left, sums = scratch.floats(room, n_levels), scratch.ints(room, n_levels)
    for cell in range(len(counts)):
        for k in range(len(levels) if counts[cell] > 0 else 0):
            left[levels[k, cell]] += counts[cell]
            sums[levels[k, cell]] += cell  # with one cell left, this is that cell
    pending, size = scratch.ints(room, n_levels), 0
    for level in range(n_levels):
        if left[level] == 1:
            pending[size] = level
            size += 1
    while size:
        size -= 1
        if left[pending[size]] != 1:
            continue
        cell = sums[pending[size]]
        alone[cell] = True
        for k in range(len(levels)):
            level = levels[k, cell]
            left[level] -= 1
            sums[level] -= cell
            if left[level] == 1:
                pending[size] = level
                size += 1
