"""The fits of all subsets of a design's terms, from its QR triangle."""

import math
from typing import NamedTuple

import numpy as np

from polars_regstat.kernels import scratch
from polars_regstat.kernels.arrays import Floats2D, Floats3D, Ints, Ints2D
from polars_regstat.kernels.language import (
    array_at,
    floats_at,
    kernel_with_room,
)
from polars_regstat.kernels.signatures import Room


class Walk(NamedTuple):
    """Subsets of terms, depth first: each adds one term to the latest that is one smaller."""

    depths: Ints  # (subsets): how many terms it had before
    terms: Ints  # (subsets): the term that it adds
    weights: Floats2D  # (subsets, outputs): what its explained sum of squares adds to each output


@kernel_with_room
def walk_subsets(
    room: Room,
    first: int,
    last: int,
    triangles: Floats3D,
    floors: Floats2D,
    starts: Ints2D,
    walk: Walk,
    out: Floats2D,
    halt: Ints,
) -> None:
    """Add up each group's subsets. A column counts if more than its floor of it is left.

    `starts` has each term's first column, by group. The walk's first step counts for nothing: it
    takes out any intercept.
    """
    width, most = triangles.shape[1], 2
    for depth in walk.depths:
        most = max(most, depth + 2)
    # At each depth: the columns less their fit on the subset, and what that explains.
    left = array_at(floats_at(scratch.take(room, 8 * most * width**2)), (most, width, width))
    explained = scratch.floats(room, most)
    for g in range(first, last):
        for j in range(width):
            for i in range(width):
                left[0, j, i] = triangles[g, i, j]
        for step in range(len(walk.terms)):
            if halt[0]:
                return
            before, term = np.uint64(walk.depths[step]), walk.terms[step]
            now, source, total = before + np.uint64(1), before, explained[before]
            low, high = np.uint64(starts[g, term]), np.uint64(starts[g, term + 1])
            for j in range(low, high):
                squares = 0.0
                for i in range(high):
                    squares += left[source, j, i] ** 2
                scale = 1.0 / squares if math.sqrt(squares) > floors[g, j] else 0.0
                product = 0.0
                for c in range(j + np.uint64(1), np.uint64(width)):
                    product = 0.0
                    for i in range(high):
                        product += left[source, j, i] * left[source, c, i]
                    for i in range(np.uint64(width)):
                        left[now, c, i] = left[source, c, i] - product * scale * left[source, j, i]
                total += product * scale * product  # the last column is the response
                source = now
            if low == high:
                for c in range(width):
                    for i in range(width):
                        left[now, c, i] = left[before, c, i]
            explained[now] = total if step else 0.0
            for k in range(out.shape[1]):
                out[g, k] += walk.weights[step, k] * explained[now]
