"""States merged by key: across batches, across days, or up a hierarchy."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from polars_regstat.errors import RegstatError
from polars_regstat.groups.layout import Layout, Placement, arrange, arrange_lists
from polars_regstat.groups.matching import stack
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.arrays import Ints
from polars_regstat.model.terms import Model
from polars_regstat.states import limits
from polars_regstat.states.folding import add_cells
from polars_regstat.states.state import States, empty_cells, more_tallies, state_width


def merge_cells(
    model: Model,
    keys: Sequence[pl.Series],
    factors: Sequence[pl.Series],
    parts: Sequence[Sequence[Cells]],
) -> States:
    """Merge cells that share keys and levels. The labels run through all `parts` in turn."""
    height = sum(len(part[0].shifts) for part in parts)
    return placed(model, *arrange(model, keys, factors, height), parts)


def placed(
    model: Model, layout: Layout, placement: Placement, parts: Sequence[Sequence[Cells]]
) -> States:
    """Merge each part's cells, one set per response, into their places in the layout."""
    sizes = [len(part[0].shifts) for part in parts]
    limits.check_room(model, layout)
    merged = tuple(
        empty_cells(layout.n_cells, state_width(model), more_tallies(model)) for _ in parts[0]
    )
    targets = np.split(placement.per_row(), np.cumsum(sizes)[:-1])
    for part, target in zip(parts, targets, strict=True):
        for source, cells in zip(part, merged, strict=True):
            add_cells(source, target, cells)
    return States(model, layout, merged)


def merge(parts: Sequence[States], by: Sequence[str]) -> States:
    """Merge states of one model into the groups that the keys `by` make."""
    layouts = [part.layout for part in parts]
    model = shared_model(parts)
    keys = [
        stack([k[layout.groups] for layout in layouts for k in layout.keys if k.name == name])
        for name in by
    ]
    levels = zip(*(layout.cell_levels() for layout in layouts), strict=True)
    factors = [stack(columns) for columns in levels]
    return merge_cells(model, keys, factors, [part.per_response for part in parts])


def into_groups(states: States, numbers: Ints, count: int) -> States:
    """Merge the groups of a model without factors, each into the one that `numbers` names."""
    layout, _ = arrange_lists(states.model, np.arange(count + 1), [])
    return placed(states.model, layout, Placement(numbers), [states.per_response])


def merge_stream(parts: Iterable[States], by: Sequence[str]) -> States:
    """Merge one or more states as they arrive, holding about twice the result at most."""
    held: list[States] = []
    for part in parts:
        limits.check_design(part)
        held.append(part)
        if sum(other.layout.n_cells for other in held[1:]) >= max(held[0].layout.n_cells, 1):
            held = [merge(held, by)]
            limits.check_design(held[0])
    return held[0] if len(held) == 1 else merge(held, by)


def shared_model(parts: Sequence[States]) -> Model:
    """The model of states that can merge. Raises if they cannot."""
    for part in parts:
        _require_same("keys (`by`)", sorted(parts[0].layout.by), sorted(part.layout.by))
    return reduce(common_model, (part.model for part in parts))


def common_model(ours: Model, theirs: Model) -> Model:
    """The model of both, with the kinds that either knows. Raises at the first difference."""
    if ours is theirs:
        return ours
    if ours.scored != theirs.scored:
        raise RegstatError("cannot merge a fit with scores")
    kinds = dict(ours.kinds)
    mine, others = _aspects(ours), _aspects(theirs)
    for name, value in mine.items():
        _require_same(name, value, others[name])
    for name, kind in theirs.kinds:
        _require_same(f"kinds of {name!r}", kinds.setdefault(name, kind), kind)
    # Spelling and spacing may differ between formulas; the columns of the states may not.
    if (ours.formula, ours.factors) != (theirs.formula, theirs.factors):
        _require_same("formulas", str(ours.formula), str(theirs.formula))
    if ours.before_renaming != theirs.before_renaming:
        raise RegstatError("cannot merge a fit whose transforms were renamed with one of columns")
    return ours if dict(ours.kinds) == kinds else replace(ours, kinds=tuple(kinds.items()))


def _require_same(name: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise RegstatError(f"cannot merge fits whose {name} differ: {ours!r} and {theirs!r}")


def _aspects(model: Model) -> dict[str, object]:
    left, right = (
        ("predictions", "responses or baselines") if model.scored else ("responses", "predictors")
    )
    return {
        left: [name for v in model.formula.responses for name in v.columns],
        right: sorted(model.formula.predictor_columns),
        "intercepts": model.intercept,
        "factors": sorted(variable.columns[0] for variable in model.factors),
        "weights": None if model.weights is None else model.weights.label,
        "keys with rolling windows": list(model.rolled),
        "kinds of weight (`weight_kind`)": "frequency" if model.frequency else "precision",
    }
