"""A solved model's sums of squares and status, from which every table is derived."""

from functools import cached_property

import numpy as np

from polars_regstat.columns import STATUSES
from polars_regstat.groups import ragged
from polars_regstat.kernels import solve as kernel
from polars_regstat.kernels.accumulate import DROPPED, INVALID, LOG_WEIGHT, ROUGH, USED, WEIGHT
from polars_regstat.kernels.jit import Bools, Floats, Ints
from polars_regstat.kernels.precision import ROUGH_MARGIN, SIX_DIGITS, TEN_DIGITS
from polars_regstat.linear.solution import solve
from polars_regstat.model.terms import Term
from polars_regstat.states.state import States
from polars_regstat.tables.table import quietly

# Past this variance inflation, co-moments can spoil a small coefficient while the sums hold.
_COLLINEAR = 1e4
_OK = len(STATUSES) - 1


class Analysis:
    """One response's fit in every group. Each array has one entry per group unless it says so."""

    @quietly
    def __init__(
        self, states: States, terms: tuple[Term, ...] | None = None, *, basis: bool = False
    ) -> None:
        self.states, self.model = states, states.model
        self.terms = self.model.terms if terms is None else terms
        self.n_groups = states.layout.n_groups
        self.design, self.entries, self.solved = solve(states, self.terms, basis=basis)
        solved, first = self.solved, int(self.model.intercept)
        self.tallies = tallies = ragged.sums(states.cells.tallies, states.layout.offsets)
        self.n = tallies[:, WEIGHT if self.model.frequency else USED] + tallies[:, INVALID]
        self.n_dropped, self.log_weight = tallies[:, DROPPED], tallies[:, LOG_WEIGHT]

        self.widths = ragged.sizes_of(solved.offsets)  # design columns
        rank, ss_resid = solved.df.sum(axis=0), solved.groups[kernel.SS_RESID]
        ss_total = solved.ss[first:].sum(axis=0) + ss_resid
        invalid = (tallies[:, INVALID] > 0) | ~np.isfinite(ss_total)
        self.valid = (self.n > 0) & ~invalid
        self.constant = np.sqrt(ss_total) <= solved.groups[kernel.OWN_FLOOR]
        self.exact = (ss_resid == 0) | self.constant
        self.deficient = rank < self.widths

        # What co-moments leave in doubt: everything, or the residual sum, or some coefficients.
        self.rough = bool(tallies[:, ROUGH].any())
        lost_total = lost_model = lost_resid = ill = np.zeros(self.n_groups, dtype=bool)
        self.resolution = solved.groups[kernel.FLOOR]  # the least effect that is not rounding
        if self.rough:
            noise = solved.groups[kernel.RESID_NOISE] * ROUGH_MARGIN
            own = np.maximum(solved.groups[kernel.OWN_FLOOR], self.resolution - noise)
            self.resolution = own + noise * np.sqrt(self._design_doubt)
            lost_total = solved.groups[kernel.OWN_NOISE] ** 2 > SIX_DIGITS * ss_total
            lost_total &= ~self.constant
            lost_model = lost_total | ((self._design_doubt > SIX_DIGITS) & ~self.constant)
            lost_resid = solved.groups[kernel.RESID_DOUBT] > SIX_DIGITS
            lost_resid &= ~self.exact
            unsure = ragged.sums(self.doubtful_columns.astype(float), solved.offsets) > 0
            ill = lost_model | lost_resid | unsure
        self.trusted = self.valid & ~lost_model
        self._noise_ss = np.where(
            self.exact, self.resolution**2, kernel.UPDATE_ROUNDING**2 * ss_total
        )

        self.rank = np.where(self.trusted, rank, np.nan)
        self.df_model, self.df_resid = self.rank - first, self.n - self.rank
        self.ss_terms = self.cleaned(solved.ss[first:])  # (effects, groups), sequential
        self.ss_model = np.where(self.trusted, self.ss_terms.sum(axis=0), np.nan)
        ss_resid = np.where(self.exact, 0.0, ss_resid)
        self.ss_resid = np.where(self.trusted & ~lost_resid, ss_resid, np.nan)
        ss_total = np.where(self.trusted, self.ss_model + ss_resid, ss_total)
        self.ss_total = np.where(self.valid & ~lost_total, ss_total, np.nan)
        self.df_error = np.where(
            self.df_resid > 0, self.df_resid, np.nan
        )  # NaN if nothing can be tested
        self.mse = self.ss_resid / self.df_error

        applies = (
            self.n == 0, invalid, self.constant, ill, self.df_resid == 0, self.deficient,
            self.exact,
        )  # fmt: skip
        self.status: Ints = np.full(self.n_groups, _OK)
        for code in reversed(range(_OK)):
            self.status[applies[code]] = code

    def cleaned(self, ss: Floats) -> Floats:
        """Sums of squares with rounding noise set to zero, and untrusted groups' to NaN."""
        return np.where(
            self.trusted, np.where((ss <= self._noise_ss) | self.constant, 0, ss), np.nan
        )

    @cached_property
    def column_groups(self) -> Ints:
        """The group of each entry of `solved.columns`."""
        return ragged.owners(self.widths)

    @cached_property
    def _design_doubt(self) -> Floats:
        """The relative error that co-moments leave in the worst pivot that was kept."""
        columns, offsets = self.solved.columns, self.solved.offsets
        doubt = np.where(columns[kernel.PIVOT] > 0, columns[kernel.DOUBT], 0)
        return np.fmax(ragged.maxima(doubt, offsets), 0)

    @cached_property
    def doubtful_columns(self) -> Bools:
        """Per entry of `solved.columns`: whether co-moments leave its estimate under six digits."""
        columns, groups = self.solved.columns, self.column_groups
        if not self.rough:
            return np.zeros(len(groups), dtype=bool)
        collinear = ragged.maxima(columns[kernel.VIF], self.solved.offsets) > _COLLINEAR
        slip = np.sqrt(self._design_doubt) * self.solved.groups[kernel.RESID_NOISE] * collinear
        error = np.sqrt(columns[kernel.VARIANCE]) * slip[groups]
        doubtful: Bools = error > SIX_DIGITS * np.abs(columns[kernel.ESTIMATE])
        return doubtful

    def short_of_ten_digits(self) -> Bools:
        """Groups whose co-moments cannot match a fit on their rows, or cannot tell if they do."""
        doubt = np.where(self.doubtful_columns, 1, self.solved.columns[kernel.DOUBT])
        worst = np.fmax(
            ragged.maxima(doubt, self.solved.offsets), self.solved.groups[kernel.RESID_DOUBT]
        )
        short: Bools = worst > TEN_DIGITS
        return short | (self.tallies[:, INVALID] > 0)
