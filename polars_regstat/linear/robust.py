"""Sandwich covariances: heteroscedasticity-consistent, Newey-West and clustered."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError, RegstatError
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import as_labels
from polars_regstat.groups.matching import stack
from polars_regstat.groups.numbering import number_codes, number_column
from polars_regstat.groups.sorting import sort_by_number
from polars_regstat.groups.units import Units
from polars_regstat.kernels import accumulate, project, sandwich, threads
from polars_regstat.kernels.arrays import Floats, Ints, quietly
from polars_regstat.linear.covariance import OneError
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.projection import Projected, by_groups
from polars_regstat.model.dtypes import is_text
from polars_regstat.nulls import null_where, null_with, positive
from polars_regstat.options import Errors
from polars_regstat.states.memory import require_memory
from polars_regstat.states.ordering import Ties, in_order
from polars_regstat.states.rows import Rows
from polars_regstat.status import Status, also

_LEVERAGE_POWER = {"hc0": 0, "hc1": 0, "hc2": 1, "hc3": 2}
_ROUNDING = 1e-14  # of the size of a group's middle matrix: a variance below it is rounding


class _Counted:
    """The rows that a robust covariance counts.

    A row that is alone in an absorbed level has no residual and says nothing of the coefficients.
    As in fixest, it counts neither as a row nor toward the clusters.
    """

    def __init__(self, fit: Fitted) -> None:
        self.alone = fit.singletons()
        self.n = fit.sample.n - np.bincount(
            fit.states.layout.groups[self.alone], None, fit.n_groups
        )
        self._some_alone = self.alone.any()

    def projected(self, fit: Fitted, rows: Rows, *, leverage: bool) -> Projected:
        """The rows beside their fitted values. Those that are not counted have no residual."""
        batch = Projected(fit, rows, leverage=leverage)
        if self._some_alone:
            batch.resid[self.alone[batch.points.cells]] = np.nan
        return batch


def robust_covariance(fit: Fitted, errors: Errors) -> OneError:
    """Each kind reads the rows again."""
    if errors.se == "hac":
        return _newey_west(fit, errors)
    if errors.cluster:
        return _clustered(fit, errors.cluster)
    return _heteroscedastic(fit, errors.se)


@quietly
def _heteroscedastic(fit: Fitted, kind: str) -> OneError:
    space, counted = fit.space, _Counted(fit)
    crosses, pinned = np.zeros_like(space.basis), np.zeros(fit.n_groups, dtype=bool)
    for rows in fit.sample.rows():
        batch = counted.projected(
            fit, rows, leverage=fit.has_leverages or _LEVERAGE_POWER[kind] > 0
        )
        leverage = batch.leverage()
        pinned[batch.groups()[leverage == 1]] = True
        amounts = batch.weights() * batch.precision() * batch.resid**2
        if power := _LEVERAGE_POWER[kind]:
            amounts /= np.where(leverage < 1, 1 - leverage, np.nan) ** power
        by_groups(fit, sandwich.add_crosses, len(amounts), batch.points, space, amounts, crosses)
    middle = finished(fit, crosses)
    scale = counted.n / fit.sums.df_error if kind == "hc1" else np.ones(fit.n_groups)
    undefined = pinned & (_LEVERAGE_POWER[kind] > 0)
    why_not = np.where(pinned, Status.leverage_one, Status.perfect_fit)
    return OneError(
        null_where(undefined, null_with(fit.sums.mse, scale)),
        fit.sums.df_error,
        also(fit.status, undefined, Status.leverage_one),
        middle,
        _floor(fit, middle),
        why_not,
    )


@quietly
def _newey_west(fit: Fitted, errors: Errors) -> OneError:
    """With a cluster, each of its values is a series of its own, and no lag reaches across."""
    if fit.model.frequency:
        raise RegstatError("se='hac' needs rows in an order, which frequency weights do not have")
    counted, space, ties = _Counted(fit), fit.space, Ties(fit.n_groups)
    lags = np.floor(4 * (counted.n / 100) ** (2 / 9))
    if errors.lags is not None:
        lags[:] = errors.lags
    starts = ragged.offsets_of(np.minimum(lags, fit.sample.n_rows).astype(np.int64) * fit.widths)
    require_memory(8.0 * starts[-1], "the lagged scores", "use fewer lags")
    seen, series = np.zeros((2, fit.n_groups), np.int64)
    past = sandwich.Past(lags, seen, series, starts, np.zeros(starts[-1]))
    middle = np.zeros_like(space.basis)

    def read() -> Iterator[Rows]:
        named = dict.fromkeys(errors.cluster, "cluster") | dict.fromkeys(
            errors.order_by, "order_by"
        )
        for rows in fit.sample.rows(list(named)):
            for name, option in named.items():
                if as_labels(rows.frame[name]).has_nulls():
                    raise ColumnError(f"`{option}` {name!r} has missing values; drop those rows")
            yield rows

    columns = len(fit.model.products) + 2
    for ordered in in_order(read, errors.order_by, fit.sample.n_rows, columns, errors.cluster):
        batch = counted.projected(fit, ordered.rows, leverage=False)
        ties.add(ordered, batch.groups(), batch.used())
        arguments = batch.points, space, batch.weights() * batch.resid, ordered.series, past, middle
        by_groups(fit, sandwich.add_lagged, len(batch.resid), *arguments)
    why_not = np.full(fit.n_groups, Status.too_few_rows.value)
    short = lags >= counted.n  # the scores add up to 0, so with all lags little is left of them
    unordered = ties.found & (lags > 0)
    scale = null_where(short | unordered, null_with(fit.sums.mse, counted.n / fit.sums.df_error))
    status = also(also(fit.status, short, Status.too_few_rows), unordered, Status.unordered)
    return OneError(scale, fit.sums.df_error, status, middle, _floor(fit, middle), why_not)


def finished(fit: Fitted, crosses: Floats) -> Floats:
    """Sums of x q' over design rows x and their coordinates q, as sums of q q'."""
    space, middle = fit.space, np.zeros_like(crosses)
    threads.over_segments(
        lambda a, b: sandwich.finish_crosses(a, b, space, crosses, middle),
        space.squares,
        space.widest / 8,
    )
    return middle


def squared_norms(fit: Fitted, matrices: Floats) -> Floats:
    norms = np.empty(fit.n_groups)
    sandwich.norms(fit.space, matrices, norms)
    return norms


def _floor(fit: Fitted, middle: Floats) -> Floats:
    """In a perfect fit a variance of zero is the answer. Elsewhere it shows too few rows."""
    # Over σ², so that the squares of the matrix's elements cannot overflow.
    unit = np.where(fit.sums.mse > 0, fit.sums.mse, 1)
    area = ragged.sizes_of(fit.space.squares)
    size = np.sqrt(squared_norms(fit, middle[: area.sum()] / unit.repeat(area))) * unit
    return np.where(fit.quality.exact, -1.0, _ROUNDING * size + fit.quality.lost.resolution**2)


class _ClusterSums(NamedTuple):
    """Each cluster's sum of weight · residual · coordinates, sorted by group."""

    groups: Ints
    labels: list[pl.Series]
    sums: Floats  # (clusters, widest)


@quietly
def _clustered(fit: Fitted, names: Sequence[str]) -> OneError:
    """CR1. With two names, the sum of each one's less their intersection's."""
    unit_terms = fit.units_without_columns
    nested = _WithinClusters(unit_terms, len(names)) if unit_terms else None
    counted = _Counted(fit)
    scores = _cluster_scores(fit, names, counted, nested)
    ways = [(scores, 1)]
    if len(names) == 2:
        ways = [(_merged([scores], [0]), 1), (_merged([scores], [1]), 1), (scores, -1)]
    space, fewest = fit.space, np.full(fit.n_groups, np.inf)
    middle = np.zeros_like(space.basis)
    for way, sign in ways:
        counts = np.bincount(way.groups, minlength=fit.n_groups)
        bounds, scales = ragged.offsets_of(counts), sign * counts / np.maximum(counts - 1, 1)
        fewest = np.minimum(fewest, counts)

        def add(
            first: int, last: int, given: tuple[Ints, Floats, Floats] = (bounds, way.sums, scales)
        ) -> None:
            sandwich.add_outer_products(first, last, given[0], space, *given[1:], middle)

        threads.over_segments(add, bounds, space.widest**2 / 8)
    df = null_with(fit.sums.mse, positive(fewest - 1))
    spare = fit.sums.df_error
    if nested is not None:
        columns = fit.sums.df_terms + fit.model.intercept
        spare = null_with(spare, counted.n - columns - nested.counted())
    return OneError(
        null_with(df, (counted.n - 1) / positive(spare)),
        df,
        also(fit.status, fewest < 2, Status.too_few_clusters),
        middle,
        _floor(fit, middle),
        np.full(fit.n_groups, Status.too_few_clusters.value),
    )


class _WithinClusters:
    """Which absorbed terms lie within the clusters. As in fixest, their levels cost no df."""

    def __init__(self, terms: Sequence[Units], ways: int) -> None:
        self._terms = terms
        # By term and way of clustering, the largest of each unit's hashed labels, and of their
        # complements.
        self._ends = [np.zeros((ways, 2, len(units.groups)), np.uint64) for units in terms]

    def add(self, batch: Projected, labels: Sequence[pl.Series]) -> None:
        used = batch.used()
        for way, label in enumerate(labels):
            hashes = (label.cast(pl.String) if is_text(label.dtype) else label).hash().to_numpy()
            for units, ends in zip(self._terms, self._ends, strict=True):
                numbers = units.numbers[batch.points.cells[used]]
                np.maximum.at(ends[way, 0], numbers, hashes[used])
                np.maximum.at(ends[way, 1], numbers, ~hashes[used])

    def counted(self) -> Floats:
        """Per group, the levels of the other terms, less one each."""
        total = np.zeros(len(self._terms[0].counts))
        for units, ends in zip(self._terms, self._ends, strict=True):
            seen = ends[0].any(axis=0)
            straddling = units.total((seen & (ends[:, 0] != ~ends[:, 1])).T.astype(float))
            total += (straddling > 0).all(axis=1) * (units.total(seen.astype(float)) - 1)
        return total


def _cluster_scores(
    fit: Fitted, names: Sequence[str], counted: _Counted, nested: _WithinClusters | None
) -> _ClusterSums:
    """Batches are merged as they come, so memory grows with the clusters and not with the rows."""
    ways, missing = range(len(names)), dict.fromkeys(names, 0)
    held: list[_ClusterSums] = []
    for rows in fit.sample.rows(names):
        if nested is not None:  # each cell has effects of its own, best read in their order
            rows = rows.take(
                sort_by_number(rows.placement.per_row(), rows.layout.n_cells)[0], names
            )
        batch = counted.projected(fit, rows, leverage=False)
        labels = [as_labels(rows.frame[name]) for name in names]
        for name, label in zip(names, labels, strict=True):
            if label.has_nulls():
                missing[name] += int((label.is_null().to_numpy() & batch.used()).sum())
        if nested is not None:
            nested.add(batch, labels)
        held.append(_batch_scores(batch, labels))
        if sum(len(part.groups) for part in held[1:]) >= max(len(held[0].groups), 1):
            held = [_merged(held, ways)]
    for name, count in missing.items():
        if count:
            raise ColumnError(
                f"the cluster {name!r} is missing in {count:,} of the fitted rows; "
                "fill it, or drop those rows before fitting"
            )
    return held[0] if len(held) == 1 else _merged(held, ways)


def _numbered(groups: Ints, labels: Sequence[pl.Series]) -> tuple[Ints, Ints]:
    return number_codes([groups, *(number_column(label).numbers for label in labels)])


def _room(clusters: int, widest: int) -> Floats:
    require_memory(24.0 * clusters * widest, "the clusters' scores", "take fewer groups at a time")
    return np.zeros((clusters, widest))


def _batch_scores(batch: Projected, labels: Sequence[pl.Series]) -> _ClusterSums:
    fit, groups, space = batch.fit, batch.groups(), batch.fit.space
    numbers, examples = _numbered(groups, labels)
    sums, amounts = _room(len(examples), space.widest), batch.weights() * batch.resid
    arguments = batch.points, space, amounts, numbers * space.widest, sums.ravel()
    by_groups(fit, project.add_coordinates, len(groups), *arguments)
    used = batch.used()
    if not used.all():
        filled = ragged.present(numbers[used], len(examples))
        examples, sums = examples[filled], sums[filled]
    return _ClusterSums(groups[examples], [label.gather(examples) for label in labels], sums)


def _merged(parts: Sequence[_ClusterSums], ways: Sequence[int]) -> _ClusterSums:
    """Add up the clusters that agree in their group and in some of their labels."""
    groups = np.concatenate([part.groups for part in parts])
    labels = [stack([part.labels[way] for part in parts]) for way in ways]
    numbers, examples = _numbered(groups, labels)
    sums, done = _room(len(examples), parts[0].sums.shape[1]), 0
    for part in parts:
        accumulate.add_rows(part.sums, numbers[done : done + len(part.groups)], sums)
        done += len(part.groups)
    return _ClusterSums(groups[examples], [label.gather(examples) for label in labels], sums)
