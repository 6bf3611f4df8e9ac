"""What fits and scores share: their states merge, roll up, roll along a key, and are stored."""

from collections.abc import Callable
from typing import Self

import polars as pl

from polars_regstat import files, options
from polars_regstat.errors import RegstatError, refuse_clashes
from polars_regstat.options import Names, WindowSize, names
from polars_regstat.result.base import Methods
from polars_regstat.states import merging, packing, storage, windows


class Mergeable(Methods):
    def __reduce__(self) -> tuple[Callable[..., Self], tuple[bytes]]:
        """A pickle holds what a saved file holds: the states, and no source."""
        return type(self)._unpickled, (storage.encode(self._states),)

    @classmethod
    def _unpickled(cls, content: bytes) -> Self:
        """Pickles name this method, so it keeps its name."""
        return cls(storage.decode(content, "the pickled fit"))

    def __copy__(self) -> Self:
        return type(self)(self._states, self._source, self._derived)

    def __deepcopy__(self, _memo: object) -> Self:
        return self.__copy__()  # a fit never changes

    @property
    def by(self) -> list[str]:
        """The names of the keys."""
        return self._states.layout.by

    @property
    def n_groups(self) -> int:
        """How many groups there are, whether or not they could be fitted."""
        return self._states.layout.n_groups

    def rollup(self, by: Names) -> Self:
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
        return type(self)(merging.merge([self._states], keys), self._source, self._derived)

    def rolling(self, key: str, *, window_size: WindowSize = None) -> Self:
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
        return type(self)(windows.of_states(self._states, key, window_size), None, self._derived)

    def merge(self, other: Self) -> Self:
        """The fit to both fits' rows together, without reading any. The models must be the same.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.merge(fit).summary()["n"].to_list()
        [8]
        """
        if not isinstance(other, type(self)):
            wanted, step = ("Scores", "score") if self._states.model.scored else ("a Fit", "fit")
            raise RegstatError(
                f"`other` must be {wanted}, got {type(other).__name__}; {step} it first"
            )
        return type(self)(
            merging.merge([self._states, other._states], self.by),
            None,
            {**other._derived, **self._derived},
        )

    def states(self) -> pl.DataFrame:
        """The keys, and each group's `state`: a table for `rs.from_state` and the SQL macros.

        Examples
        --------
        >>> df = pl.DataFrame({"g": list("pppqqq"), "x": [1, 2, 3] * 2, "y": [1, 3, 2, 2, 4, 7]})
        >>> rs.from_state(rs.fit(df, "y ~ x", by="g").states().drop("g")).summary()["n"].item()
        6
        """
        refuse_clashes(self.by, ["state"], "states")
        return pl.DataFrame([*self._states.layout.keys, packing.state_column(self._states)])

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
