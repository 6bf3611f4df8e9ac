"""The `Scores` of given predictions: every group's state, and what follows from them."""

from typing import Any

import polars as pl

from polars_regstat import files
from polars_regstat.report import document, output, scores
from polars_regstat.result.merging import Mergeable


class Scores(Mergeable):
    """Given predictions, scored in every group. Made by `rs.score`, `rs.load` or `rs.from_state`.

    `by`, `n_groups`, `rollup`, `rolling`, `merge`, `states` and `save` are those of a `Fit`.

    Examples
    --------
    >>> df = pl.DataFrame({"day": [1, 1, 2, 2], "y": [0, 2, 10, 12], "pred": [1, 1, 11, 11]})
    >>> daily = rs.score(df, "y", "pred", by="day")
    >>> daily.summary()["r2"].to_list(), daily.rollup([]).summary()["r2"].round(2).item()
    ([0.0, 0.0], 0.96)
    """

    def summary(self, *, level: float | None = None, cluster: str | None = None) -> pl.DataFrame:
        """A row for each group and `model`: the counts, sums of squares, R², RMSE, MAE and bias.

        A confidence `level` adds an interval for R², and the p-value of R² = 0. `cluster` names a
        key whose groups are the independent units; the table is then by the other keys.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2, 5, 4], "pred": [1, 2, 3, 4, 4]})
        >>> row = rs.score(df, "y", "pred").summary(level=0.9).row(0, named=True)
        >>> [round(row[name], 2) for name in ("r2_low", "r2", "r2_high")]
        [-0.2, 0.7, 0.93]
        """
        return self._table("score", level=level, cluster=cluster)

    def report(
        self,
        path: files.PathLike,
        *,
        level: float = 0.95,
        alpha: float = 0.05,
        cluster: str | None = None,
        along: str | None = None,
        title: str | None = None,
        data: Any = None,
    ) -> None:
        """Write which model is best where, and what needs a look, as `.html`, `.xlsx` or `.md`.

        `along` names the key that tells the time. By default it is the first key of dates.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2, 5], "a": [1, 2, 3, 4], "b": [2, 2, 3, 3]})
        >>> rs.score(df, "y", ["a", "b"]).report("models.html")
        """
        output.writer_for(path)
        found = scores.report(self._reading(data), level, alpha, cluster, along)
        output.write_document(found._replace(title=title or found.title), path)

    def to_text(
        self,
        *,
        level: float = 0.95,
        alpha: float = 0.05,
        cluster: str | None = None,
        along: str | None = None,
        full: bool = False,
        data: Any = None,
    ) -> str:
        """The report, aligned for a terminal. Long tables are cut short unless it is `full`.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2, 5], "pred": [1, 2, 3, 4]})
        >>> "pred has an R² of 0.657" in rs.score(df, "y", "pred").to_text()
        True
        """
        found = scores.report(self._reading(data), level, alpha, cluster, along)
        return document.as_text(found, full=full)

    def __repr__(self) -> str:
        return document.as_text(scores.in_brief(self._answers), full=False)
