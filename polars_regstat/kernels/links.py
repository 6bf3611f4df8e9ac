"""Which units each unit is linked with, when the units of `Error()` are eliminated in turn.

Two units are linked if they share a cell. Eliminating a unit links all those that it was linked
with. This is the symbolic step of a sparse Cholesky factorisation (Liu, 1990).
"""

from typing import NamedTuple

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import Bools, Ints, Ints2D
from polars_regstat.kernels.language import inlined, kernel_with_room
from polars_regstat.kernels.signatures import Room

MAX_LINKS = 500  # of one unit. The work grows with its cube, and takes seconds at this limit.


class UnitOrder(NamedTuple):
    """All kinds of unit in one numbering: group after group, and the most numerous kind first."""

    cell_offsets: Ints  # (groups + 1)
    units: Ints2D  # (kinds, cells): each cell's units; anything for a cell without rows
    filled: Bools  # (cells)
    starts: Ints  # (groups + 1): where each group's units start
    kinds: Ints  # (units): each unit's kind
    counts: Ints2D  # (groups, kinds)


class Links(NamedTuple):
    """For each unit, the later units that it is linked with, in ascending order."""

    offsets: Ints  # (units + 1)
    others: Ints


@kernel_with_room
def find_links(
    room: Room, first: int, last: int, order: UnitOrder, wanted: Bools, counts: Ints, links: Links
) -> None:
    """Count each unit's links, and list them if `links` has room.

    A group stops being `wanted` as soon as one of its units has too many.
    """
    base, first_cell, n_kinds = order.starts[first], order.cell_offsets[first], len(order.units)
    n_units, n_cells = order.starts[last] - base, order.cell_offsets[last] - first_cell
    parents, visitors = scratch.ints(room, n_units), scratch.ints(room, n_units)
    # A list for each unit, of the first unit of each of its cells. Entries count from 1.
    heads, entries = scratch.ints(room, n_units), 0
    following = scratch.ints(room, n_kinds * n_cells + 1)
    firsts = scratch.ints(room, n_kinds * n_cells + 1)
    for g in range(first, last):
        for cell in range(order.cell_offsets[g], order.cell_offsets[g + 1] * wanted[g]):
            if order.filled[cell]:
                earliest = _earliest_unit(order.units, cell)
                for kind in range(n_kinds):
                    unit, entries = order.units[kind, cell], entries + 1
                    firsts[entries], following[entries] = earliest, heads[unit - base]
                    heads[unit - base] = entries
        for unit in range(order.starts[g], order.starts[g + 1]):
            parents[unit - base], visitors[unit - base], counts[unit] = -1, unit, 0
            entry = heads[unit - base]
            while entry and wanted[g]:
                earlier, entry = firsts[entry], following[entry]
                while visitors[earlier - base] != unit:
                    visitors[earlier - base] = unit
                    if len(links.others):
                        links.others[links.offsets[earlier] + counts[earlier]] = unit
                    counts[earlier] += 1
                    wanted[g] &= counts[earlier] <= MAX_LINKS
                    if parents[earlier - base] < 0:
                        parents[earlier - base] = unit
                    earlier = parents[earlier - base]


@inlined
def _earliest_unit(units: Ints2D, cell: int) -> int:
    earliest: int = units[0, cell]
    for kind in range(1, len(units)):
        earliest = min(earliest, units[kind, cell])
    return earliest


@inlined
def place_of(links: Links, unit: int, other: int, guess: int) -> int:
    """Where `other` is among the unit's links. It is at `guess` or later."""
    start = links.offsets[unit]
    low, high = start + guess, links.offsets[unit + 1] - 1
    while links.others[low] != other:
        middle = (low + high + 1) // 2
        if links.others[middle] > other:
            high = middle - 1
        else:
            low = middle
    return low - start  # type: ignore[no-any-return]
