"""Loops behind multiple comparisons: the largest of several t statistics, and compact letters."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import (
    Bools,
    Floats,
    Floats2D,
    Ints,
)
from polars_regstat.kernels.language import (
    array_at,
    kernel,
    kernel_with_room,
    pointer_to,
)
from polars_regstat.kernels.signatures import Room

_bools_at = pointer_to(np.bool_)
_REACH = 5.0  # how far the common factor is followed from where it matters most


class Tails(NamedTuple):
    """Tables of log P(largest of some Z, or of some |Z|, > w), at w = start, start + spacing, …."""

    logs: Floats2D  # (tables, nodes)
    levels: Ints  # (tables): how many means are compared
    spacing: float
    start: float  # below it, the probability is 1


@kernel
def studentized_tail(t: Floats, df: Floats, picks: Ints, tails: Tails, out: Floats) -> None:
    """Integrate P(largest > t·s) against the unnormalised density of log s, where s² ~ χ²/df.

    The integrand is smooth and has one peak, so the trapezoid rule, walked outward from near it,
    converges geometrically.
    """
    for at in range(len(t)):
        nu, logs = df[at], tails.logs[picks[at]]
        step = min(0.45 / math.sqrt(2 * nu), 0.3 / (1 + math.log(tails.levels[picks[at]])))
        centre = -0.5 * math.log1p(max(t[at], 0.0) ** 2 / nu)
        total = 0.0
        for direction in (1, -1):
            for node in range(0 if direction == 1 else 1, 100_000):
                x = centre + direction * node * step
                grown = math.expm1(x)
                w = t[at] * (1 + grown if x > -1 else math.exp(x))
                place = max(w - tails.start, 0.0) / tails.spacing
                if not place < len(logs) - 3:
                    break
                i = max(int(place), 1)
                u = place - i
                tail = (u + 1) * (u - 2) * ((u - 1) * logs[i] - u * logs[i + 1]) / 2
                tail += u * (u - 1) * ((u + 1) * logs[i + 2] - (u - 2) * logs[i - 1]) / 6
                term = math.exp(tail + nu * (x - grown - grown * grown / 2))
                total += term
                if term <= 1e-15 * total and (total > 0.0 or node > 1000):
                    break
        out[at] = total * step


@kernel
def many_to_one_tail(
    first: int, last: int, bounds: Ints, loadings: Floats, w: Floats, both: bool, out: Floats2D
) -> None:
    """P(largest Z > w) for each run of `loadings`, whose products are the correlations.

    For `both` sides it is the largest |Z|. Given their common factor the Z are independent, and
    the trapezoid rule averages over it.
    """
    for run in range(first, last):
        low, high = bounds[run], bounds[run + 1]
        least, most = loadings[low], loadings[high - 1]  # they are sorted
        step = 0.75 * math.sqrt(1 - most * most) / (1 + 0.25 * math.log(high - low))
        for at in range(len(w)):
            reach, total = _REACH if both else _REACH + 2, 0.0
            start = int((least * max(w[at], 0.0) - reach) / step)
            end = int((most * max(w[at], 0.0) + reach) / step) + 1
            for node in range(max(start, 0) if both else start, end):
                z, some, own = node * step, 0.0, 0.0
                for i in range(low, high):
                    if i == low or loadings[i] != loadings[i - 1]:
                        shift, spread = loadings[i] * z, math.sqrt(2 - 2 * loadings[i] ** 2)
                        own = math.erfc((w[at] - shift) / spread) / 2
                        own += math.erfc((w[at] + shift) / spread) / 2 if both else 0.0
                    some += own * (1 - some)
                total += some * math.exp(-z * z / 2) * (2 if node and both else 1)
            out[run, at] = total * step / math.sqrt(2 * math.pi)


@kernel_with_room
def cover_with_letters(
    room: Room,
    offsets: Ints,
    ranked: Ints,
    pair_offsets: Ints,
    differ: Bools,
    rows: Ints,
    letters: Ints,
) -> int:
    """Give letters so that two levels of a family share one exactly when they do not differ.

    `ranked` lists each family's levels in the order letters are handed out, with -1 for those to
    skip; `differ` has its pairs (0, 1), (0, 2), …. Fills `rows` and `letters` as far as they go,
    and gives the length needed.
    """
    found = most = 0
    for family in range(len(offsets) - 1):
        most = max(most, offsets[family + 1] - offsets[family])
    apart = array_at(_bools_at(scratch.take(room, most * most)), (most, most))
    covered = array_at(_bools_at(scratch.take(room, most * most)), (most, most))
    members = scratch.ints(room, most)
    for family in range(len(offsets) - 1):
        start = offsets[family]
        size = offsets[family + 1] - start
        pair, letter = pair_offsets[family], 0
        for a in range(size):
            covered[a, :size] = False
            for b in range(a + 1, size):
                apart[a, b] = apart[b, a] = differ[pair]
                pair += 1
        for i in range(size):
            for j in range(i, size):
                a, b = ranked[start + i], ranked[start + j]
                if a < 0 or b < 0 or apart[a, b] or covered[a, b]:
                    continue
                members[0] = a
                count = 1 if a == b else 2
                members[count - 1] = b
                for k in range(size):
                    c = ranked[start + k]
                    joins = c >= 0 and c != a and c != b
                    for m in range(count):
                        joins = joins and not apart[members[m], c]
                    if joins:
                        members[count] = c
                        count += 1
                for m in range(count):
                    for k in range(count):
                        covered[members[m], members[k]] = True
                    if found < len(rows):
                        rows[found], letters[found] = start + members[m], letter
                    found += 1
                letter += 1
    return found
