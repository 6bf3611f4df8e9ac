"""`df.regstat`, on DataFrames and LazyFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING

import polars as pl

if TYPE_CHECKING:
    from polars.selectors import Selector

    from polars_regstat.options import Keys, Names, WeightKind
    from polars_regstat.result import Fit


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
        from polars_regstat.fitting import fit

        return fit(
            self._frame,
            formula,
            by=by,
            weights=weights,
            weight_kind=weight_kind,
            responses=responses,
            progress=progress,
        )
