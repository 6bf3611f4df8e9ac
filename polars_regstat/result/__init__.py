"""The `Fit`: every group's state, and the tables that follow from them."""

from __future__ import annotations

from collections.abc import Callable

from polars_regstat import files, options
from polars_regstat.errors import RegstatError
from polars_regstat.options import Names, WindowSize, names
from polars_regstat.result.factors import Factors
from polars_regstat.result.models import Models
from polars_regstat.result.rows import PerRow
from polars_regstat.result.showing import Showing
from polars_regstat.states import merging, storage, windows


class Fit(Models, Factors, PerRow, Showing):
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

    def __reduce__(self) -> tuple[Callable[[bytes], Fit], tuple[bytes]]:
        """A pickle holds what a saved file holds: the states, and no source."""
        return _unpickled, (storage.encode(self._states),)

    def __copy__(self) -> Fit:
        return Fit(self._states, self._source, self._derived)

    def __deepcopy__(self, _memo: object) -> Fit:
        return self.__copy__()  # a fit never changes

    @property
    def formula(self) -> str:
        """The formula, with its terms expanded."""
        return str(self._states.model.formula)

    @property
    def by(self) -> list[str]:
        """The names of the keys."""
        return self._states.layout.by

    @property
    def n_groups(self) -> int:
        """How many groups there are, whether or not they could be fitted."""
        return self._states.layout.n_groups

    def rollup(self, by: Names) -> Fit:
        """The same model in coarser groups, without reading rows. `[]` pools everything.

        Examples
        --------
        >>> df = pl.DataFrame({"g": list("pppqqq"), "x": [1, 2, 3] * 2, "y": [1, 3, 2, 2, 4, 7]})
        >>> fit = rs.fit(df, "y ~ x", by="g")
        >>> fit.rollup([]).summary()["n"].to_list()
        [6]
        """
        keys = names(by, "by")
        for name in keys:
            self._states.layout.key(name)  # raises for an unknown one
        for name in set(self.by).difference(keys):
            self._states.model.require_disjoint(name, "a roll-up")
        return Fit(merging.merge([self._states], keys), self._source, self._derived)

    def rolling(self, key: str, *, window_size: WindowSize = None) -> Fit:
        """The fit to each group's trailing window along one key, without reading rows.

        `window_size` counts the values of `key` that the other keys' group has, or is a duration,
        or None to expand. The first windows are shorter.

        Examples
        --------
        >>> df = pl.DataFrame({"day": [1, 1, 2, 2, 3, 3], "x": range(6), "y": [1, 3, 2, 5, 4, 8]})
        >>> rs.fit(df, "y ~ x", by="day").rolling("day", window_size=2).summary()["n"].to_list()
        [2, 4, 4]
        """
        options.check(window_size=window_size)
        return Fit(windows.of_states(self._states, key, window_size), None, self._derived)

    def merge(self, other: Fit) -> Fit:
        """The fit to both fits' rows together, without reading any. The models must be the same.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.merge(fit).summary()["n"].to_list()
        [8]
        """
        if not isinstance(other, Fit):
            raise RegstatError(f"`other` must be a Fit, got {type(other).__name__}; fit it first")
        return Fit(
            merging.merge([self._states, other._states], self.by),
            None,
            {**other._derived, **self._derived},
        )

    def save(self, path: files.PathLike) -> None:
        """Write the states to one Parquet file, for `rs.load`. A failure leaves no trace.

        It replaces an earlier saved fit, and no other file.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.save("line.parquet")
        >>> rs.load("line.parquet").formula
        'y ~ x'
        """
        storage.save(self._states, path)


def _unpickled(content: bytes) -> Fit:
    """Pickles name this function, so it keeps its name and its module."""
    return Fit(storage.decode(content, "the pickled fit"))
