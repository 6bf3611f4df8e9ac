"""How many of some crossed factors' levels are redundant, counted in exact arithmetic.

Each kernel marks one level in `spare` for each redundancy. It fills `gauge` with effects that add
up to 0 modulo `PRIME` in every cell and, but for a chance of 1 / `PRIME`, in no combination of
levels that the cells cannot estimate.
"""

import numpy as np

from polars_regstat.kernels.jit import Floats, Ints, inlined, kernel

PRIME = 2**31 - 1
_MAX_TABLE = 2**28  # entries of four bytes
UNKNOWN = -1  # in `spare`: the count would take more than that


@inlined
def _root(parents: Ints, level: int) -> int:
    while parents[level] != level:
        parents[level] = parents[parents[level]]
        level = parents[level]
    return level


@kernel
def join_two(levels: Ints, weights: Floats, spare: Ints, gauge: Ints) -> None:
    """Two factors lose one level for each set of levels that the cells connect."""
    parents = np.arange(len(gauge))
    for cell in range(len(weights)):
        if weights[cell] > 0.0:
            a, b = _root(parents, levels[0, cell]), _root(parents, levels[1, cell])
            parents[min(a, b)] = max(a, b)
            gauge[levels[0, cell]], gauge[levels[1, cell]] = 1, -1
    for level in range(len(gauge)):
        root = _root(parents, level)
        spare[level] = root == level
        gauge[level] *= root + 1


@kernel
def join_many(levels: Ints, bounds: Ints, members: Ints, spare: Ints, gauge: Ints) -> None:
    """`members[bounds[level]:bounds[level + 1]]` are a level's cells.

    A cell with one unknown effect fixes it. Where none has, one effect becomes a free parameter.
    The other cells then constrain those parameters, and what stays free is redundant.
    """
    terms, n_cells = levels.shape
    unknown, place = np.full(n_cells, terms), np.full(len(gauge), -1)
    order, fixed_by = np.empty(len(gauge), np.int64), np.empty(len(gauge), np.int64)
    touched, seed = np.empty(n_cells, np.int64), 1
    for start in range(len(gauge)):
        if place[start] >= 0:
            continue
        place[start], order[0], fixed_by[0] = 0, start, -1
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
                for k in range(terms - 1, -1, -1):  # the last terms have the fewest levels
                    level = levels[k, touched[tried]]
                    if place[level] < 0 and done == found:
                        place[level], order[found], fixed_by[found] = found, level, -1
                        found, free = found + 1, free + 1
                tried += done == found
        if found * free > _MAX_TABLE:
            spare[start] = UNKNOWN
            continue
        table, total, used = np.zeros((found, free), np.int32), np.empty(free, np.int64), 0
        for step in range(found + n_touched):
            if step < found and fixed_by[step] < 0:
                table[step, used] = 1
                used += 1
                continue
            cell, pivot = fixed_by[step] if step < found else touched[step - found], -1
            total[:] = 0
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
        for i in range(used):
            spare[order[i]] = 1
