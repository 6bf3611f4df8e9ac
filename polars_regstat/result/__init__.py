"""The `Fit`: every group's state, and the tables that follow from them."""

from polars_regstat.result.factors import Factors
from polars_regstat.result.merging import Mergeable
from polars_regstat.result.models import Models
from polars_regstat.result.rows import PerRow
from polars_regstat.result.showing import Showing


class Fit(Models, Factors, PerRow, Showing, Mergeable):
    """A linear model fitted in every group. Made by `rs.fit`, `rs.load` or `rs.from_state`.

    Tables are Polars DataFrames with the keys first, sorted by key. A group that cannot be fitted
    keeps its rows, with nulls and a `fit_status`. Methods that read the rows again take `data=`,
    for a fit that no longer has its source.

    Examples
    --------
    >>> df = pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]})
    >>> rs.fit(df, "y ~ x").coefficients()["estimate"].round(6).to_list()[1]
    1.1
    """

    @property
    def formula(self) -> str:
        """The formula, with its terms expanded."""
        return str(self._states.model.formula)


_unpickled = Fit._unpickled  # the name that pickles of release 0.2 call
