"""Loops behind multiple comparisons: the studentized range, and compact letters."""

import math

import numpy as np

from polars_regstat.kernels.jit import Bools, Floats, Ints, kernel


@kernel
def range_tail(
    q: Floats, df: Floats, levels: int, log_tail: Floats, spacing: float, out: Floats
) -> None:
    """Integrate P(range > q·s) against the unnormalised density of log s, where s² ~ χ²/df.

    `log_tail` holds log P(range > w) at w = 0, spacing, …. The integrand is smooth and has one
    peak, so the trapezoid rule, walked outward from near it, converges geometrically.
    """
    for at in range(len(q)):
        nu = df[at]
        step = min(0.45 / math.sqrt(2 * nu), 0.3 / (1 + math.log(levels)))
        centre = -0.5 * math.log1p(q[at] * q[at] / (2 * nu))
        total = 0.0
        for direction in (1, -1):
            for node in range(0 if direction == 1 else 1, 100_000):
                t = centre + direction * node * step
                grown = math.expm1(t)
                place = q[at] * (1 + grown if t > -1 else math.exp(t)) / spacing
                if not place < len(log_tail) - 3:
                    break
                i = max(int(place), 1)
                u = place - i
                tail = (u + 1) * (u - 2) * ((u - 1) * log_tail[i] - u * log_tail[i + 1]) / 2
                tail += u * (u - 1) * ((u + 1) * log_tail[i + 2] - (u - 2) * log_tail[i - 1]) / 6
                term = math.exp(tail + nu * (t - grown - grown * grown / 2))
                total += term
                if term <= 1e-15 * total and (total > 0.0 or node > 1000):
                    break
        out[at] = total * step


@kernel
def cover_with_letters(
    offsets: Ints, ranked: Ints, pair_offsets: Ints, differ: Bools, rows: Ints, letters: Ints
) -> int:
    """Give letters so that two levels of a family share one exactly when they do not differ.

    `ranked` lists each family's levels in the order letters are handed out, with -1 for those to
    skip; `differ` has its pairs (0, 1), (0, 2), …. Fills `rows` and `letters` as far as they go,
    and gives the length needed.
    """
    found = 0
    for family in range(len(offsets) - 1):
        start = offsets[family]
        size = offsets[family + 1] - start
        apart, covered = np.zeros((size, size), np.bool_), np.zeros((size, size), np.bool_)
        members = np.empty(size, np.int64)
        pair, letter = pair_offsets[family], 0
        for a in range(size):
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
