"""What a fit gives an ANOVA table: its terms' tests, in blocks that each have one error."""

from typing import NamedTuple

from polars_regstat.kernels.arrays import Bools, Floats, Ints
from polars_regstat.nulls import positive


class ErrorTerm(NamedTuple):
    """One value for each group."""

    ss: Floats
    df: Floats

    @property
    def mse(self) -> Floats:
        return self.ss / positive(self.df)

    def f_ratio(self, ss: Floats, df: Floats) -> Floats:
        return ss / positive(df) / self.mse


class TermTests(NamedTuple):
    """Some terms and their error. Arrays are (terms, groups), or broadcast to that."""

    labels: list[str]
    ss: Floats
    df: Floats
    f: Floats
    df_error: Floats  # of each F
    error: ErrorTerm
    status: Ints  # with one more row than the terms, for the error's own line
    stratum: str | None = None
    epsilon: Floats | None = None
    shown: Bools | None = None  # like `status`: which lines each group has, if not all
    by_reml: Bools | None = None  # per group, where the model has strata
    has_sizes: Bools | None = None  # per group: whether the error suits effect sizes, if not all
