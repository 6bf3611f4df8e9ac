"""The covariance matrix of the coefficients: one row per group and ordered pair of them."""

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.linear.design import Design
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import infer
from polars_regstat.linear.names import coefficient_names, unreferenced
from polars_regstat.options import Errors
from polars_regstat.states import limits
from polars_regstat.states.state import States
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, column, frame_of, padded


def check_size(states: States, _options: object) -> None:
    pairs = 0
    for single in states.split():
        plan = Design(single.model.terms, single.levels, 0).plan
        pairs += int((plan.starts[plan.shapes, -2] ** 2).sum())
    limits.check_pairs(pairs, "coefficients")


def vcov(fit: Fitted, *, errors: Errors) -> Table:
    groups, place = ragged.expand(fit.widths**2)
    left, right = fit.offsets[groups] + np.divmod(place, fit.widths[groups])
    inference = infer(fit, errors)
    covariance, status = inference.covariances(left, right)
    if (lacking := unreferenced(fit)) is not None:
        status = also(status, lacking[0], Status.no_reference)
        covariance[lacking[1][left] | lacking[1][right]] = np.nan
    names = column("term", coefficient_names(fit)["term"])
    values = {"covariance": covariance, "fit_status": status[groups]}
    frame = frame_of("vcov", {"term": names.gather(left), "versus": names.gather(right), **values})
    table = Table(groups, frame)
    if not inference.fit.has_level:  # the intercept is left out
        table = table.where(np.minimum(left, right) > fit.offsets[groups])
    return padded(table, status)
