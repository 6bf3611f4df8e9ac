"""Restricted maximum likelihood (REML), with a random intercept for each kind of unit.

It starts from the ordinary fit of the same terms, whose orthonormal coordinates keep the equations
well conditioned, and gives what must be added to that fit's coefficients.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from polars_regstat.groups import ragged
from polars_regstat.groups.units import Units
from polars_regstat.kernels import links, threads
from polars_regstat.kernels.accumulate import WEIGHT
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.kernels.links import Links, UnitOrder
from polars_regstat.kernels.reml import CONFOUNDED, FIXED, Found, Problem, fit_groups
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.satterthwaite import Parts
from polars_regstat.linear.totals import by_level
from polars_regstat.nulls import null_where
from polars_regstat.states.memory import require_memory


class Reml(NamedTuple):
    """The last of the parts and variances is the residual's."""

    converged: Bools  # per group; what follows has no meaning elsewhere
    too_large: Bools  # per group: it is past the limit for crossed units
    confounded: Bools  # (kinds, groups): a variance that cannot be told from others is held at 0
    fit: Fitted  # the ordinary fit, with the coefficients of generalised least squares
    parts: Parts
    variances: Floats  # (kinds + 1, groups); NaN for units whose effects the terms fix


@quietly
def fit_reml(pooled: Fitted, units: Sequence[Units], wanted: Bools) -> Reml:
    """Fit the `wanted` groups. `pooled` is the fit without the units, and has its basis."""
    # Units of one row are the residual under another name.
    units = [kind.pooled_in(kind.counts == pooled.sample.n) for kind in units]
    order = _order(pooled, units)
    linked, within_limit = _links(order, wanted)
    mean_weights = pooled.sample.weight[:, None] / order.counts
    found = _minimised(pooled, order, linked, mean_weights, within_limit)
    converged = found.converged

    cross_products = _symmetric(found.left, converged)
    identity = np.eye(cross_products.shape[-1])
    # The response is the last of the columns. It has no coefficient, so it is set apart.
    with_response = cross_products[0, :, :, -1] * (1 - identity[-1])
    cross_products[..., -1, :] = cross_products[..., -1] = 0
    cross_products[0, ~converged], cross_products[0, :, -1, -1] = identity, 1
    covariance = np.linalg.inv(cross_products[0])
    shifts = (
        np.einsum("gij,gj->gi", covariance, with_response) * np.sqrt(pooled.sums.ss_resid)[:, None]
    )
    solution = pooled.solution.shifted(np.where(converged[:, None], shifts, 0))

    residual = pooled.sums.mse * np.exp(found.log_resid[:, 0])
    scales = np.vstack([null_where(found.roles == FIXED, found.ratios).T * residual, residual])
    parts = Parts(
        _matrices(covariance, cross_products[1:], found),
        scales,
        _uncertainty(found, pooled.sums.df_resid),
    )
    variances = scales / np.vstack([mean_weights.T, np.ones(pooled.n_groups)])
    fit = replace(pooled, solution=solution)
    return Reml(
        converged, wanted & ~within_limit, found.roles.T == CONFOUNDED, fit, parts, variances
    )


def _order(pooled: Fitted, units: Sequence[Units]) -> UnitOrder:
    counts = np.column_stack([kind.counts for kind in units])
    ranked = np.argsort(-counts, axis=1, kind="stable")
    sizes = np.take_along_axis(counts, ranked, 1).ravel()
    starts, firsts = ragged.offsets_of(sizes), np.empty_like(counts)
    np.put_along_axis(firsts, ranked, starts[:-1].reshape(counts.shape), 1)
    layout = pooled.states.layout
    numbers = [
        kind.numbers + (first - kind.offsets[:-1])[layout.groups]
        for kind, first in zip(units, firsts.T, strict=True)
    ]
    return UnitOrder(
        cell_offsets=layout.offsets,
        units=np.array(numbers),
        filled=pooled.states.filled,
        starts=starts[:: len(units)].copy(),
        kinds=ranked.ravel().repeat(sizes),
        counts=counts,
    )


def _links(order: UnitOrder, wanted: Bools) -> tuple[Links, Bools]:
    """The links of the wanted groups that are within the limit, and which groups those are."""
    counts, wanted = np.zeros(len(order.kinds), np.int64), wanted.copy()

    def find(out: Links) -> Links:
        threads.over_segments(
            lambda a, b: links.find_links(a, b, order, wanted, counts, out), order.cell_offsets
        )
        return out

    if len(order.units) > 1:
        find(Links(counts[:0], counts[:0]))
    offsets = ragged.offsets_of(counts * wanted.repeat(ragged.sizes_of(order.starts)))
    require_memory(16.0 * offsets[-1], "the crossed units' links", "take fewer groups at a time")
    out = Links(offsets, np.empty(offsets[-1], np.int64))
    return find(out) if offsets[-1] else out, wanted


def _minimised(
    pooled: Fitted, order: UnitOrder, linked: Links, mean_weights: Floats, wanted: Bools
) -> Found:
    (n_groups, n_kinds), widest = order.counts.shape, pooled.stack.design.plan.widest
    products = _products(n_kinds)
    planes = int(products.max()) + 1
    size = 64.0 * n_groups * (n_kinds + 1) * widest**2 + 16.0 * len(order.kinds) * widest
    require_memory(size, "the mixed models", "take fewer groups at a time")
    # Each group's residual moves to the last column, whatever its own width.
    residuals = pooled.solution.padded_basis()[np.arange(n_groups), :, pooled.widths]
    bases = pooled.solution.coordinate_basis()
    bases[:, :, -1] = residuals / np.sqrt(pooled.sums.ss_resid)[:, None]
    given = Problem(
        order,
        linked,
        weights=np.ascontiguousarray(pooled.states.cells.tallies[:, WEIGHT]),
        roots=1 / np.sqrt(mean_weights),
        totals=by_level(pooled.stack.input, order.units, len(order.kinds))[0],
        bases=bases,
        df=pooled.sums.df_resid,
        products=products,
    )
    found = Found(
        wanted.copy(),
        np.zeros((n_groups, n_kinds), np.int64),
        np.zeros((n_groups, n_kinds)),
        *np.zeros((2, n_groups, planes)),
        *np.zeros((2, n_groups, n_kinds + 1, widest, widest)),
    )
    lengths = ragged.sums(
        (ragged.sizes_of(linked.offsets).astype(float) + widest) ** 2, order.starts
    )
    work, halt = ragged.offsets_of(lengths.astype(int) * wanted), threads.new_halt()
    threads.over_segments(
        lambda a, b: fit_groups(a, b, given, found, halt), work, len(products) / 8, halt
    )
    return found


@cache
def _products(n_kinds: int) -> Ints:
    """How the planes of two series multiply: (the product's plane, the left's, the right's)."""
    singles = [(kind,) for kind in range(n_kinds)]
    pairs = [(b, a) for a in range(n_kinds) for b in range(a + 1)]
    planes = {powers: at for at, powers in enumerate([(), *singles, *pairs])}
    return np.array(
        [
            (planes[tuple(sorted(left + right))], planes[left], planes[right])
            for right in planes
            for left in planes
            if len(left + right) <= 2
        ]
    )


def _symmetric(upper: Floats, converged: Bools) -> Floats:
    """The kernel's upper triangles as whole matrices: (planes, groups, widest, widest)."""
    upper = np.where(converged[:, None, None], upper.swapaxes(0, 1), 0)
    whole: Floats = upper + np.triu(upper, 1).mT
    return whole


def _matrices(covariance: Floats, slopes: Floats, found: Found) -> Floats:
    """The covariance's slope along each variance. It is the sum of each times its variance."""
    of_units = -covariance @ slopes @ covariance
    of_residual = covariance - np.einsum("gk,kgij->gij", found.ratios, of_units)
    fixed = found.roles.T == FIXED
    if fixed.any():
        # This part marks the functions that compare fixed units, and so have no error. Their
        # average, which is the first coordinate, adds nothing.
        between = -_symmetric(found.left_at_zero, found.converged)[1:]
        between[..., 0, 0] -= 1
        of_units[fixed] = between[fixed]
    return np.concatenate([of_units, of_residual[None]])


def _uncertainty(found: Found, df: Floats) -> Floats:
    """From the observed information, as in lmerTest. A variance of 0 counts as known."""
    n_groups, n_kinds = found.ratios.shape
    ratios = np.where(found.converged[:, None], found.ratios, 0)
    hessian = np.zeros((n_groups, n_kinds, n_kinds))
    hessian[:, *np.tril_indices(n_kinds)] = found.criterion[:, 1 + n_kinds :]
    both = ratios[:, None] * ratios[:, :, None]
    hessian = np.where(both > 0, (hessian + hessian.mT) * both, np.eye(n_kinds))
    # A scale's logarithm is its ratio's, plus the residual variance's, which follows the ratios.
    own = np.eye(n_kinds + 1, n_kinds) * (ratios > 0)[:, None]
    slopes = own + (found.log_resid[:, 1 : 1 + n_kinds] * ratios)[:, None]
    spread = np.sqrt(np.abs(np.einsum("gii->gi", hessian)))[:, None]
    scaled = np.nan_to_num(hessian / spread / spread.mT)
    slopes /= spread
    uncertainty: Floats = slopes @ np.linalg.pinv(scaled, hermitian=True) @ slopes.mT
    return uncertainty.T + 1 / df
