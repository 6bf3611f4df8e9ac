"""The points behind the plots of some groups: a sample of their rows, with normal quantiles."""

import numpy as np
import polars as pl
from scipy import special

from polars_regstat.groups import ragged
from polars_regstat.kernels.jit import Ints
from polars_regstat.tables.residuals import RowFit
from polars_regstat.tables.table import quietly

_EXTREMES = 5  # rows kept from each end of the residuals, and from the top of the leverages


@quietly
def plot_points(rows: RowFit, groups: Ints, most: int) -> pl.DataFrame:
    """At most `most` rows of each group: the extreme ones, and a seeded sample of the rest."""
    picks = np.flatnonzero(np.isin(rows.groups, groups) & rows.used)
    scaled = (rows.resid * np.sqrt(rows.precision))[picks]
    picks = picks[np.lexsort((scaled, rows.groups[picks]))]
    sizes = np.bincount(rows.groups[picks], minlength=rows.fit.n_groups)
    owner, rank = ragged.expand(sizes)
    sigma = np.sqrt(rows.fit.mse)[owner]
    frame = pl.DataFrame(
        {
            "row": picks,
            "group": owner,
            "observed": rows.rows.responses[0][picks],
            "fitted": rows.fitted[picks],
            "resid": rows.resid[picks],
            "scaled": rows.resid[picks] * np.sqrt(rows.precision[picks]) / sigma,
            "quantile": special.ndtri((rank + 0.625) / (sizes[owner] + 0.25)),
            "leverage": rows.leverage[picks],
            "depth": np.minimum(rank, sizes[owner] - 1 - rank),
            "lot": np.random.default_rng(0).random(len(picks)),
        },
        nan_to_null=True,
    )
    levers = pl.col("leverage").rank("ordinal", descending=True) <= _EXTREMES
    lot = pl.when(levers | (pl.col("depth") < _EXTREMES)).then(0).otherwise("lot")
    return frame.filter(lot.rank("ordinal").over("group") <= most).drop("leverage", "depth", "lot")
