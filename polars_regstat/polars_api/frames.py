"""`df.regstat`, on DataFrames and LazyFrames."""

import polars as pl
lazy from polars.selectors import Selector

lazy from polars_regstat.fitting import fit, score
lazy from polars_regstat.options import Keys, Names, WeightKind
lazy from polars_regstat.result import Fit
lazy from polars_regstat.result.scores import Scores


@pl.api.register_dataframe_namespace("regstat")
@pl.api.register_lazyframe_namespace("regstat")
class FrameNamespace:
    def __init__(self, frame: pl.DataFrame | pl.LazyFrame) -> None:
        self._frame = frame

    def fit(
        self,
        formula: str,
        *,
        by: Keys = None,
        weights: str | pl.Expr | None = None,
        weight_kind: WeightKind = "precision",
        responses: Names | Selector = None,
        progress: bool = False,
    ) -> Fit:
        """`rs.fit` on this frame.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 2, 3], "y": [1, 3, 2]})
        >>> df.regstat.fit("y ~ x").summary()["r2"].round(2).item()
        0.25
        """
        return fit(
            self._frame,
            formula,
            by=by,
            weights=weights,
            weight_kind=weight_kind,
            responses=responses,
            progress=progress,
        )

    def score(
        self,
        y: str,
        predictions: Names | Selector,
        *,
        baseline: str | None = None,
        by: Keys = None,
        weights: str | pl.Expr | None = None,
        weight_kind: WeightKind = "precision",
        progress: bool = False,
    ) -> Scores:
        """`rs.score` on this frame.

        Examples
        --------
        >>> df = pl.DataFrame({"y": [1, 3, 2], "pred": [1, 3, 3]})
        >>> df.regstat.score("y", "pred").summary()["r2"].item()
        0.5
        """
        return score(
            self._frame,
            y,
            predictions,
            baseline=baseline,
            by=by,
            weights=weights,
            weight_kind=weight_kind,
            progress=progress,
        )
