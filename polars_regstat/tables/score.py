"""Scores of given predictions: one row per group, from its state of scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from polars_regstat.distributions.tails import t_critical, t_tails
from polars_regstat.kernels import moments
from polars_regstat.kernels.accumulate import COVARIATES, DROPPED, INVALID, USED, WEIGHT
from polars_regstat.kernels.arrays import Floats, Ints, quietly
from polars_regstat.kernels.precision import CONSTANT_RANGE, UPDATE_ROUNDING
from polars_regstat.nulls import null_where, positive
from polars_regstat.states import merging
from polars_regstat.states.state import States, observations
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, frame_of


class _Spread(NamedTuple):
    """Of log(`ss_resid` / `ss_total`), in each group."""

    variance: Floats
    df: Floats
    status: Ints


@quietly
def score(states: States, *, level: float | None, cluster: Sequence[str]) -> Table:
    """With a `cluster`, the groups along that key are pooled, and filed under the first of them."""
    whole, groups = states, np.arange(states.layout.n_groups)
    if cluster:
        states.model.require_disjoint(cluster[0], "taking them for clusters")
        pools, groups = states.layout.number_without(cluster[0])
        whole = merging.into_groups(states, pools, len(groups))
    values = sums(whole)
    if level is not None:
        spread = _of_clusters(states, pools, whole, values) if cluster else _of_rows(whole, values)
        values |= _interval(values, spread, level)
    order = np.argsort(groups)
    frame = frame_of("score", {name: column[order] for name, column in values.items()})
    return Table(groups[order], frame)


@quietly
def sums(states: States) -> dict[str, Floats]:
    """Every column but those of the interval."""
    tallies = states.cells.tallies
    own, weight, n = (
        tallies[:, COVARIATES:].T,
        tallies[:, WEIGHT],
        observations(states.model, tallies),
    )
    mean, total = _mean_and_total(states)
    explained = own[moments.EXPLAINED] - mean * (mean * weight + 2 * own[moments.ERROR])
    values = {
        "ss_model": np.maximum(explained, 0),
        "ss_resid": own[moments.SQUARED],
        "ss_total": total,
        "r2": 1 - own[moments.SQUARED] / positive(null_where(np.isinf(total), total)),
        "rmse": np.sqrt(own[moments.SQUARED] / weight),
        "mae": own[moments.DISTANCE] / weight,
        "bias": own[moments.ERROR] / weight,
    }
    spoilt = (tallies[:, USED] == 0) | (tallies[:, INVALID] > 0)
    overflows = ~np.isfinite(total + explained + own[moments.SQUARED]) | np.isinf(values["r2"])
    status = np.where(n == 0, Status.no_data, Status.ok)
    status = also(status, spoilt | overflows, Status.invalid_value)
    status = also(status, (n == 1) & (not states.model.has_baseline), Status.too_few_rows)
    status = also(status, total == 0, Status.constant_response)
    status = also(status, own[moments.SQUARED] == 0, Status.perfect_fit)
    defined = {name: null_where(spoilt | np.isinf(v), v) for name, v in values.items()}
    return {"n": n, "n_dropped": tallies[:, DROPPED], **defined, "fit_status": status.astype(float)}


def _mean_and_total(states: States) -> tuple[Floats, Floats]:
    """The response's mean, from the state's centre, and its squares about that or the baseline."""
    tallies, centres = states.cells.tallies, states.cells.shifts[:, 0]
    own, weight = tallies[:, COVARIATES:].T, tallies[:, WEIGHT]
    if states.model.has_baseline:
        return np.zeros(len(weight)), own[moments.DEVIATION_SQUARED]
    mean = own[moments.DEVIATION] / weight
    total = own[moments.DEVIATION_SQUARED] - mean * own[moments.DEVIATION]
    constant = np.sqrt(np.abs(total) / weight) <= CONSTANT_RANGE / 2 * np.abs(centres + mean)
    return mean, np.where(constant, 0, total)


def _of_rows(states: States, values: dict[str, Floats]) -> _Spread:
    """By the delta method: each row adds its share of `ss_resid`, less its share of `ss_total`."""
    own, mean = states.cells.tallies[:, COVARIATES:].T, _mean_and_total(states)[0]
    resid, total, n = values["ss_resid"], values["ss_total"], values["n"]

    def about_mean(first: int, *binomials: int) -> Floats:
        result = np.zeros(len(mean))
        for power, binomial in enumerate(binomials):
            result = result * -mean + binomial * own[first + power]
        return result

    squares = own[moments.FOURTH] / resid / resid
    squares += about_mean(moments.POWERS, 1, 4, 6, 4, 1) / total / total
    variance = squares - 2 * about_mean(moments.MIXED, 1, 2, 1) / resid / total
    status = np.where(n < 2, Status.too_few_rows, Status.ok)
    lost = ~(variance > 1e4 * UPDATE_ROUNDING * squares) & (resid > 0) & ~_is_baseline(values)
    return _Spread(variance * n / (n - 1), n - 1, also(status, lost, Status.ill_conditioned))


def _of_clusters(parts: States, pools: Ints, whole: States, values: dict[str, Floats]) -> _Spread:
    """The same, with each cluster's shares."""
    tallies, n_pools = parts.cells.tallies, whole.layout.n_groups
    (mean, total), pooled_mean = _mean_and_total(parts), _mean_and_total(whole)[0]
    centres = parts.cells.shifts[:, 0] - whole.cells.shifts[pools, 0]
    total = total + tallies[:, WEIGHT] * (centres + mean - pooled_mean[pools]) ** 2
    resid, filled = tallies[:, COVARIATES + moments.SQUARED], tallies[:, USED] > 0
    shares = resid / values["ss_resid"][pools] - total / values["ss_total"][pools]
    count = np.bincount(pools, filled, n_pools).astype(float)
    variance = np.bincount(pools[filled], shares[filled] ** 2, n_pools) * count / (count - 1)
    return _Spread(variance, count - 1, np.where(count < 2, Status.too_few_clusters, Status.ok))


def _is_baseline(values: dict[str, Floats]) -> np.ndarray:
    """Whether the predictions are the baseline's own, or the mean."""
    return np.asarray(values["ss_model"] <= UPDATE_ROUNDING * values["ss_total"])


def _interval(values: dict[str, Floats], spread: _Spread, level: float) -> dict[str, Floats]:
    status = np.minimum(values["fit_status"], spread.status)
    same = _is_baseline(values)
    log_ratio = null_where(status != Status.ok, np.log(values["ss_resid"] / values["ss_total"]))
    error, df = np.sqrt(np.where(same, 0, spread.variance)), positive(spread.df)
    margin = t_critical(level, df) * error
    return {
        "r2_low": 0.0 - np.expm1(log_ratio + margin),
        "r2_high": 0.0 - np.expm1(log_ratio - margin),
        "p_value": t_tails(log_ratio / np.where(same, np.inf, error), df),
        "fit_status": status,
    }
