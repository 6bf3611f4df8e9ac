"""Where trailing windows start and end, and the states of windows over other states."""

from polars_regstat.kernels.accumulate import Cells, add_cell
from polars_regstat.kernels.arrays import Bools, Floats2D, Ints, Ints2D
from polars_regstat.kernels.columns import Columns
from polars_regstat.kernels.language import ints_at, kernel


@kernel
def is_sorted(first: int, last: int, groups: Ints, order: Columns) -> bool:
    """Whether `order` never falls inside groups `first:last`, whose bounds are `groups`."""
    at, falls = ints_at(order.starts[0]), 0
    for g in range(first, last):
        for i in range(groups[g] + 1, groups[g + 1]):
            falls += at[i] < at[i - 1]
    return falls == 0


@kernel
def mark_ties(groups: Ints, places: Ints, used: Bools, latest: Ints, tied: Bools) -> None:
    """Mark each group in which a used row has the place of the one before it, or has none."""
    for i in range(len(groups)):
        if used[i]:
            g = groups[i]
            tied[g] |= places[i] == latest[g] or places[i] < 0
            latest[g] = places[i]


@kernel
def find_bounds(
    first: int, last: int, groups: Ints, order: Columns, size: int, out: Ints2D
) -> None:
    """Give each item's window as `out[0]:out[1]`, and as `out[2]` the last item before its ties.

    `order` holds the items' places, if any can tie, and for a window of time the last place before
    each window. A `size` above 0 counts items, and leaves out an item's later ties.
    """
    ordered, timed = order.starts[0] != 0, order.starts[1] != 0
    at, before = ints_at(order.starts[0]), ints_at(order.starts[1])
    for g in range(first, last):
        low, high = groups[g], groups[g + 1]
        start, tied, end = low, low, low
        for i in range(low, high):
            if i == end:
                tied, end = i, i + 1
                while ordered and end < high and at[end] == at[i]:
                    end += 1
            while timed and start < i and at[start] <= before[i]:
                start += 1
            while timed and start > low and at[start - 1] > before[i]:  # months differ in length
                start -= 1
            out[0, i] = max(low, i + 1 - size) if size else start
            out[1, i] = i + 1 if size else end
            out[2, i] = tied - 1 if tied > low else -1


@kernel
def merge_windows(
    first: int, last: int, items: Cells, bounds: Ints2D, block: Floats2D, stack: Cells, out: Cells
) -> None:
    """Merge `items[bounds[0, w]:bounds[1, w]]` into `out[w]`. It is quick if neither bound falls.

    A window is a suffix of the items before `middle` and a prefix of those after it, so nothing is
    ever taken out of a state. `stack[0]` is the prefix, and `stack[k]` the suffix of k items.
    """
    lowest = middle = reached = -1
    for w in range(first, last):
        start, end = bounds[0, w], bounds[1, w]
        if not lowest <= start <= middle or end < reached:
            lowest = start
            middle = reached = end
            stack.tallies[: end - start + 1] = 0.0
            for k in range(1, end - start + 1):
                add_cell(stack, k - 1, stack, k, block)
                add_cell(items, middle - k, stack, k, block)
        while reached < end:
            add_cell(items, reached, stack, 0, block)
            reached += 1
        if start < middle:
            add_cell(stack, middle - start, out, w, block)
        add_cell(stack, 0, out, w, block)
