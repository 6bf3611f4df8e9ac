"""The least-squares solution of every group, found on all threads."""

from copy import copy

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.kernels import solve as kernel
from polars_regstat.kernels import threads
from polars_regstat.kernels.arrays import Bools, Floats
from polars_regstat.kernels.householder import new_block
from polars_regstat.kernels.lanes import LANES
from polars_regstat.kernels.solve import Scratch, Solved
from polars_regstat.linear.design import Design
from polars_regstat.linear.stacking import Picked, Stack
from polars_regstat.states.memory import require_memory

_IN_CACHE = 1 << 16  # doubles of QR triangles that are made, and then solved, at a time


class Solution:
    """With `basis` it includes orthonormal coordinates; with `sums_only`, no coefficients."""

    def __init__(
        self, stack: Stack | Picked, *, basis: bool = False, sums_only: bool = False
    ) -> None:
        self.design, self.has_basis = stack.design, basis
        widest = stack.design.plan.widest
        solved = _room(self.design, basis, sums_only)
        fill, halt = stack.filler(), threads.new_halt()

        def run(first: int, last: int) -> None:
            step = max(_IN_CACHE // widest**2, 1)
            scratch = _scratch(widest, stack.block_rows)
            triangles = np.empty((min(step, last - first), widest, widest))
            for low in range(first, last, step):
                span = low, min(low + step, last)
                fill(*span, scratch.block, triangles, halt)
                kernel.solve_groups(
                    *span, triangles, stack.solve_input, sums_only, scratch, solved, halt
                )

        threads.over_segments(run, stack.offsets, 2 + widest**2 / 8, halt)

        self.offsets = solved.offsets  # (groups + 1): where each group's design columns start
        self.ss, self.df = solved.ss, solved.df  # (terms, groups), sequential
        self.origins = stack.solve_input.origins
        self.squares = solved.squares  # (groups + 1): where each group's basis starts
        # A design row times the basis gives its orthonormal coordinates. The first basis is for
        # rows that are measured from the origins, and the second for rows that are not.
        self.basis: Floats = solved.bases[0]
        self.coefficient_basis: Floats = solved.bases[1]
        # One value for each design column.
        self.pivots: Floats = solved.columns[kernel.PIVOT]
        self.estimates: Floats = solved.columns[kernel.ESTIMATE]
        self.variances: Floats = solved.columns[kernel.VARIANCE]  # in units of σ²
        self.inflations: Floats = solved.columns[kernel.VIF]
        self.doubts: Floats = solved.columns[kernel.DOUBT]
        # One value for each group. Floors and noises are roots of sums of squares.
        self.ss_resid: Floats = solved.groups[kernel.SS_RESID]
        self.resid_floor: Floats = solved.groups[kernel.FLOOR]
        self.response_floor: Floats = solved.groups[kernel.OWN_FLOOR]
        self.resid_noise: Floats = solved.groups[kernel.RESID_NOISE]
        self.response_noise: Floats = solved.groups[kernel.OWN_NOISE]
        self.resid_doubt: Floats = solved.groups[kernel.RESID_DOUBT]

    # Arrays that are *padded* give each group as much room as the widest design, filled with 0.

    def padded(self, by_column: Floats) -> Floats:
        """(groups, widest), from one value for each design column."""
        has_column = np.arange(self.design.plan.widest) < ragged.sizes_of(self.offsets)[:, None]
        out = np.zeros(has_column.shape)
        out[has_column] = by_column
        return out

    def own_squares(self) -> Bools:
        """Where each group's own square matrix lies in a padded one."""
        own = np.arange(self.design.plan.widest) <= ragged.sizes_of(self.offsets)[:, None]
        inside: Bools = own[:, :, None] & own[:, None]
        return inside

    def padded_basis(self, *, of_coefficients: bool = False) -> Floats:
        inside, flat = self.own_squares(), self.coefficient_basis if of_coefficients else self.basis
        basis = np.zeros(inside.shape)
        basis[inside] = flat[: self.squares[-1]]
        return basis

    def coordinate_basis(self) -> Floats:
        """The padded basis without the columns that are aliased, and without the response's."""
        return np.where(self.padded(self.pivots)[:, None] > 0, self.padded_basis(), 0)

    def shifted(self, shifts: Floats) -> Solution:
        """With other coefficients: the padded `shifts` are added to their coordinates."""
        moved, inside = copy(self), self.own_squares()
        groups, widths = np.arange(len(shifts)), ragged.sizes_of(self.offsets)
        shifts = shifts * (self.padded(self.pivots) > 0)
        flats = []
        for of_coefficients in (False, True):
            basis = self.padded_basis(of_coefficients=of_coefficients)
            basis[groups, :, widths] -= np.einsum("gij,gj->gi", basis, shifts)
            flats.append(np.append(basis[inside], np.zeros(LANES)))
        moved.basis, moved.coefficient_basis = flats
        owners, columns = ragged.expand(widths)
        moved.estimates = 0.0 - basis[owners, columns, widths[owners]]
        return moved


def _room(design: Design, basis: bool, sums_only: bool) -> Solved:
    widths = design.plan.starts[:, -1][design.plan.shapes]
    groups, offsets = len(widths), ragged.offsets_of(widths - 1)
    squares = ragged.offsets_of(widths * widths) if basis else offsets[:0]
    area = int(squares[-1]) if basis else 0
    require_memory(16.0 * area, "the groups' covariance matrices", "take fewer at a time")
    return Solved(
        offsets,
        np.empty((5, 0 if sums_only else offsets[-1])),
        np.empty((6, groups)),
        np.empty((len(design.terms), groups)),
        np.empty((len(design.terms), groups)),
        squares,
        np.zeros((2, area + LANES)),
    )


def _scratch(widest: int, rows: int) -> Scratch:
    return Scratch(
        new_block(widest, rows),
        np.empty((widest, widest)),
        np.empty((kernel.SCRATCH_ROWS, widest)),
        np.empty(widest, dtype=np.int64),
    )
