"""Each group along one key, predicted from a fit to the rest."""

import numpy as np

from polars_regstat.kernels import threads
from polars_regstat.kernels.accumulate import WEIGHT, Cells
from polars_regstat.kernels.arrays import Bools, Floats, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.pooling import Pools
from polars_regstat.nulls import positive
from polars_regstat.states import windows
from polars_regstat.states.folding import add_cells
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, frame_of


@quietly
def cross_validate(fit: Fitted, *, across: str) -> Table:
    pools = Pools(fit.sample.stored, across)
    parts, each = pools.parts, np.arange(fit.n_groups)
    rest = windows.merged(parts, np.array([pools.bounds[pools.owners], each]))
    later = windows.merged(parts, np.array([each + 1, pools.bounds[pools.owners + 1]]))
    threads.over_range(
        lambda a, b: add_cells(Cells(*(x[a:b] for x in later)), each[a:b], rest), len(each), 8
    )
    trained, pooled = pools.fitted(rest, basis=True), pools.fitted(pools.merged(parts))
    ss_resid, estimable = _held_out(trained, parts)

    mean = (pooled.origin[pools.owners], pooled.mean_response()[pools.owners])
    about_mean = parts.triangles[:, :, -1].copy()
    about_mean[:, 0] += parts.triangles[:, 0, 0] * (parts.shifts[:, -1] - mean[0] - mean[1])
    ss_total = np.where(pooled.quality.constant[pools.owners], 0, (about_mean**2).sum(axis=1))

    own = fit.status[pools.groups]
    status = np.where(own <= Status.invalid_value, own, Status.ok)
    status = also(status, trained.sample.n == 0, Status.too_few_rows)
    status = also(
        status, (trained.sample.n > 0) & (trained.status == Status.invalid_value), trained.status
    )
    status = also(status, ~trained.quality.trusted, Status.ill_conditioned)
    status = also(status, ~estimable, Status.rank_deficient)
    known = status == Status.ok
    status = also(status, ss_total == 0, Status.constant_response)
    ss_resid = np.where(known, ss_resid, np.nan)
    ss_total = np.where(
        (own > Status.no_data) & pooled.quality.trusted[pools.owners], ss_total, np.nan
    )
    values = {
        "n": fit.sample.n[pools.groups],
        "ss_resid": ss_resid,
        "ss_total": ss_total,
        "r2": 1 - ss_resid / positive(ss_total),
        "rmse": np.sqrt(ss_resid / parts.tallies[:, WEIGHT]),
        "fit_status": status,
    }
    back = np.empty_like(each)
    back[pools.groups] = each
    return Table(each, frame_of("cross_validate", {name: v[back] for name, v in values.items()}))


def _held_out(trained: Fitted, parts: Cells) -> tuple[Floats, Bools]:
    """Each part's squared errors, from the rows of its triangle; and whether it is estimable."""
    space, first = trained.space, 0 if trained.model.intercept else 1
    size, width = len(parts.shifts), parts.shifts.shape[1] - first
    basis = space.basis[: size * width * width].reshape(-1, width, width)
    squares = np.empty((size, width))

    @quietly
    def place(low: int, high: int) -> None:
        rows, own = parts.triangles[low:high].copy(), slice(low, high)
        moved = parts.shifts[own] - space.origins[own] * trained.model.intercept
        rows[:, 0] += rows[:, 0, :1] * moved
        placed = rows[:, :, first:] @ basis[own]
        squares[own] = np.einsum("gij,gij->gj", placed, placed)

    threads.over_range(place, size, 8)
    aliased = space.pivots.reshape(size, width - 1) == 0
    stray = squares[:, :-1] > parts.tallies[:, WEIGHT, None]
    return squares[:, -1], ~(aliased & stray).any(axis=1)
