"""States merged by key: across batches, across days, or up a hierarchy."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError, RegstatError
from polars_regstat.groups.layout import Layout, Placement, arrange
from polars_regstat.groups.numbering import number_rows
from polars_regstat.kernels.accumulate import Cells
from polars_regstat.kernels.jit import Ints
from polars_regstat.model import dtypes
from polars_regstat.model.terms import Model
from polars_regstat.states import limits
from polars_regstat.states.folding import add_cells
from polars_regstat.states.state import States, empty_cells, state_width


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
        empty_cells(layout.n_cells, state_width(model), len(model.covariates)) for _ in parts[0]
    )
    targets = np.split(placement.per_row(), np.cumsum(sizes)[:-1])
    for part, target in zip(parts, targets, strict=True):
        for source, cells in zip(part, merged, strict=True):
            add_cells(source, target, cells)
    return States(model, layout, merged)


def merge(parts: Sequence[States], by: Sequence[str]) -> States:
    """Merge states of one model into the groups that the keys `by` make."""
    layouts = [part.layout for part in parts]
    keys = [
        stack(
            [k.gather(layout.groups) for layout in layouts for k in layout.keys if k.name == name]
        )
        for name in by
    ]
    levels = zip(*(layout.cell_levels() for layout in layouts), strict=True)
    factors = [stack(columns) for columns in levels]
    return merge_cells(parts[0].model, keys, factors, [part.per_response for part in parts])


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


def require_same_model(ours: States, theirs: States) -> None:
    """Raise, naming the first difference, unless the two sets of states can merge."""
    aspects = _aspects(ours), _aspects(theirs)
    for name, value in aspects[0].items():
        if value != aspects[1][name]:
            raise RegstatError(
                f"cannot merge fits whose {name} differ: {value!r} and {aspects[1][name]!r}"
            )
    # Spelling and spacing may differ between formulas; the columns of the states may not.
    if replace(ours.model, weight_kind="") != replace(theirs.model, weight_kind=""):
        first, second = str(ours.model.formula), str(theirs.model.formula)
        raise RegstatError(f"cannot merge fits whose formulas differ: {first!r} and {second!r}")


def _aspects(states: States) -> dict[str, object]:
    model = states.model
    shared = sorted(model.formula.predictor_columns)
    return {
        "keys (`by`)": sorted(key.name for key in states.layout.keys),
        "responses": [name for v in model.formula.responses for name in v.columns],
        "predictors": shared,
        "intercepts": model.intercept,
        "factors": sorted(variable.columns[0] for variable in model.factors),
        "weights": model.weights,
        "kinds of weight (`weight_kind`)": "frequency" if model.frequency else "precision",
    }


def stack(columns: Sequence[pl.Series]) -> pl.Series:
    """Columns end to end, in a type that holds all their values as they are."""
    types = [column.dtype for column in columns if column.null_count() < len(column)]
    types = types or [columns[0].dtype]
    common = types[0]
    if all(isinstance(dtype, pl.Enum) for dtype in types):
        names = [dtype.categories for dtype in types if isinstance(dtype, pl.Enum)]
        common = pl.Enum(pl.concat(names).unique(maintain_order=True))
    elif all(dtypes.is_text(dtype) for dtype in types):
        common = _common_text(columns, types)
    elif any(dtype != common for dtype in types):
        common = _common_number(columns[0].name, types)
    if dtypes.is_text(common):
        columns = [c if c.dtype == common else c.cast(pl.String) for c in columns]
    return pl.concat([column.cast(common) for column in columns], rechunk=True)


def _common_text(columns: Sequence[pl.Series], types: Sequence[pl.DataType]) -> pl.DataType:
    """An Enum keeps its order, and takes in the other columns' new values after its own."""
    ordered = next((dtype for dtype in types if isinstance(dtype, pl.Enum)), None)
    if ordered is None:
        return types[0] if all(dtype == types[0] for dtype in types) else pl.String()
    seen = pl.concat([column.cast(pl.String) for column in columns]).drop_nulls().unique().sort()
    return pl.Enum(pl.concat([ordered.categories, seen]).unique(maintain_order=True))


def _common_number(name: str, types: Sequence[pl.DataType]) -> pl.DataType:
    if not (all(t.is_numeric() for t in types) or all(t == pl.Datetime for t in types)):
        other = next(dtype for dtype in types if dtype != types[0])
        raise ColumnError(f"{name!r} is {types[0]} on one side and {other} on the other; cast one")
    empty = [pl.DataFrame(schema={"value": dtype}) for dtype in types]
    return pl.concat(empty, how="vertical_relaxed").dtypes[0]


def match(known: Sequence[pl.Series], size: int, new: Sequence[pl.Series], height: int) -> Ints:
    """For each of `height` rows of `new`, the equal one among `size` rows of `known`, or -1."""
    both = [stack(pair) for pair in zip(known, new, strict=True)]
    numbers, examples = number_rows(both, size + height)
    position = np.full(len(examples), -1)
    position[numbers[:size]] = np.arange(size)
    return position[numbers[size:]]
