"""Whether the groups along one key share one model: its intercept, its slopes, or all."""

import numpy as np

from polars_regstat.distributions.tails import f_test
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.kernels.precision import UPDATE_ROUNDING
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.pooling import Pools
from polars_regstat.nulls import null_with
from polars_regstat.status import Status, also
from polars_regstat.tables.anova_table import sums_row
from polars_regstat.tabulating import Row, Table, named_rows


@quietly
def homogeneity(fit: Fitted, *, across: str) -> Table:
    """Three nested fits: one model, an intercept for each group, and a model for each.

    Then each term: whether its effect differs between the groups, when every other term's may.
    """
    pools, filled = Pools(fit.sample.stored, across), fit.sample.n > 0
    pooled, count = pools.fitted(pools.merged(pools.parts)), pools.total(filled.astype(float))
    separate = pools.separate(fit)
    ss_error, df_error = (np.where(pooled.quality.trusted, value, np.nan) for value in separate)
    parallel = one = pooled.sums.ss_resid, pooled.sums.df_resid
    if fit.model.intercept:
        within = pools.fitted(pools.merged(_centred(pools.parts)))
        parallel = within.sums.ss_resid, within.sums.df_resid - (count - 1)

    def step(smaller: tuple[Floats, ...], larger: tuple[Floats, ...]) -> Row:
        ss, df = smaller[0] - larger[0], smaller[1] - larger[1]
        ss = np.where(ss <= 10 * UPDATE_ROUNDING * smaller[0], 0, pooled.quality.cleaned(ss))
        return {"ss": np.where(df > 0, ss, np.nan), "df": df, **f_test(ss, df, ss_error, df_error)}

    # A pool's design may be padded with empty columns, so its own rank says nothing.
    status = np.where(pooled.status == Status.rank_deficient, Status.ok, pooled.status)
    status = also(status, count < 2, Status.too_few_rows)
    status = also(status, np.isnan(ss_error), Status.ill_conditioned)
    status = also(status, df_error == 0, Status.no_resid_df)
    status = also(
        status, pools.total((filled & fit.quality.aliased).astype(float)) > 0, Status.rank_deficient
    )
    status = also(status, ss_error == 0, Status.perfect_fit)
    error = sums_row(ss_error, df_error)
    rows = [step(one, parallel), step(parallel, separate), step(one, separate)]
    for term in fit.model.effects:  # as in Type II, the terms that contain it do not differ
        above = [other for other in fit.model.effects if other is not term and other.contains(term)]
        smaller, larger = pools.sharing([term, *above]), pools.sharing(above) if above else separate
        rows.append(step((smaller[0], null_with(df_error, smaller[1])), larger))
    rows.append(error)
    names = ["intercepts", "slopes", "all", *(term.label for term in fit.model.effects), "Error"]
    owners, frame = named_rows(
        "homogeneity", {"term": names}, [{**r, "fit_status": status} for r in rows]
    )
    return Table(pools.groups[pools.bounds[owners]], frame)


def _centred(parts: Cells) -> Cells:
    """Each part less its own means. A column that only rounding moves within it is constant."""
    triangles = parts.triangles.copy()
    whole = np.einsum("gij,gij->gj", triangles, triangles)
    triangles[:, 0, 1:] = 0
    varies = np.einsum("gij,gij->gj", triangles, triangles) > (10 * UPDATE_ROUNDING) ** 2 * whole
    return Cells(parts.tallies, np.zeros_like(parts.shifts), triangles * varies[:, None, :])
