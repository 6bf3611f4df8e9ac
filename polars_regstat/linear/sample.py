"""What a model is fitted to: one response's states, and a way back to their rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from polars_regstat.kernels.accumulate import COVARIATES, DROPPED, LOG_WEIGHT, USED, WEIGHT
from polars_regstat.kernels.arrays import Floats, Ints, quietly
from polars_regstat.states.centring import Centring
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States, observations, take_groups

# One more pass over the rows, placed in their cells. It is told which other columns to bring.
Reread = Callable[[Sequence[str]], Iterable[Rows]]


@dataclass(frozen=True, eq=False)
class Sample:
    """Each array has one value for each group."""

    stored: States  # as they were folded
    states: States  # with each `center(x)` measured from its group's mean
    centring: Centring
    has_all_groups: bool  # false for the batch of groups that an engine hands over
    reread: Reread | None = None

    @classmethod
    def of(cls, stored: States, *, has_all_groups: bool = False) -> Sample:
        centring, states = Centring(stored), stored
        if stored.model.centred:
            states = replace(stored, per_response=(centring.of_cells(stored.cells),))
        return cls(stored, states, centring, has_all_groups)

    def of_groups(self, groups: Ints) -> Sample:
        return Sample.of(take_groups(self.stored, groups))

    @cached_property
    def n(self) -> Floats:
        """The observations: rows that were not dropped, each as often as its frequency."""
        return observations(self.states.model, self.states.tallies)

    @property
    def n_rows(self) -> Floats:
        return self.states.tallies[:, USED]

    @property
    def n_dropped(self) -> Floats:
        return self.states.tallies[:, DROPPED]

    @property
    def weight(self) -> Floats:
        """The sum of the rows' weights."""
        return self.states.tallies[:, WEIGHT]

    @property
    def log_weight(self) -> Floats:
        """The sum of their logarithms."""
        return self.states.tallies[:, LOG_WEIGHT]

    @quietly
    def mean_covariates(self) -> dict[str, Floats]:
        """The unweighted mean of each numeric source column, in a model with factors."""
        names = enumerate(self.states.model.covariates)
        return {name: self.states.tallies[:, COVARIATES + at] / self.n for at, name in names}

    def rows(self, extra: Sequence[str] = ()) -> Iterable[Rows]:
        """The rows in batches, with the `extra` columns beside those of the model."""
        assert self.reread is not None, "the catalogue must say that this table reads rows"
        return self.reread(extra)
