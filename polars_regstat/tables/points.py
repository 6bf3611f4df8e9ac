"""The points behind the plots of some groups: a sample of their rows, with normal quantiles."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import special

from polars_regstat.kernels.jit import Ints, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import Projected

_EXTREMES = 5  # rows kept from each end of the residuals, and from the top of the leverages


@quietly
def plot_points(fit: Fitted, groups: Ints, most: int, carried: Sequence[str]) -> pl.DataFrame:
    """At most `most` rows of each group: the extreme ones, and a seeded sample of the rest.

    `carried` columns of the source come along as `carried_0`, …. Of the other rows, only the
    residuals are held, to rank the sample among them.
    """
    chosen, lots = np.isin(np.arange(fit.n_groups), groups), np.random.default_rng(0)
    samples, residuals = [], []
    for rows in fit.rows(carried):
        picks = np.flatnonzero(chosen[rows.layout.groups_of(rows.placement.per_row())])
        batch = Projected(fit, rows.take(picks, carried))
        owners = batch.groups()
        sigma = np.sqrt(np.where(fit.mse > 0, fit.mse, 1))[owners]
        values = {
            "group": owners.astype(np.uint32),
            "observed": batch.rows.responses[0],
            "fitted": batch.fitted(),
            "resid": batch.resid,
            "scaled": batch.resid * np.sqrt(batch.precision()) / sigma,
            "leverage": batch.leverage(),
            "lot": lots.random(len(picks)),
        }
        frame = pl.DataFrame(values).hstack(
            [batch.rows.frame[name].alias(f"carried_{at}") for at, name in enumerate(carried)]
        )
        frame = frame.filter(batch.used())
        samples.append(_sampled(frame, most))
        residuals += frame.select("group", pl.col("scaled").cast(pl.Float32)).partition_by("group")
    sample = _sampled(pl.concat(samples, how="vertical_relaxed"), most).sort("group", "scaled")
    owners, scaled = sample["group"].to_numpy(), sample["scaled"].cast(pl.Float32).to_numpy()
    ranks = np.zeros(sample.height)  # ties share their middle rank
    for part in residuals:
        own, others = owners == part["group"][0], np.sort(part["scaled"].to_numpy())
        ranks[own] += sum(np.searchsorted(others, scaled[own], s) for s in ("left", "right")) / 2
    return sample.drop("leverage", "lot").with_columns(
        pl.col("group").cast(pl.Int64),
        pl.when(pl.Series((fit.mse > 0)[owners])).then("scaled").alias("scaled"),
        quantile=special.ndtri((ranks + 0.125) / (fit.n_rows[owners] + 0.25)),
    )


def _sampled(frame: pl.DataFrame, most: int) -> pl.DataFrame:
    ends = (-pl.col("scaled"), pl.col("scaled"), -pl.col("leverage"))
    extreme = pl.any_horizontal(end.rank("ordinal") <= _EXTREMES for end in ends)
    lot = pl.when(extreme).then(0).otherwise("lot")
    return frame.filter(lot.rank("ordinal").over("group") <= most)
