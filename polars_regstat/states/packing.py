"""States as Polars columns and back: the form that expressions give and files hold."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.errors import SourceError
from polars_regstat.groups import ragged
from polars_regstat.kernels.accumulate import COVARIATES, USED, Cells
from polars_regstat.kernels.arrays import Floats, Ints
from polars_regstat.kernels.moments import N_SUMS
from polars_regstat.model import formula
from polars_regstat.model.terms import Model, weights_of
from polars_regstat.states.merging import merge_cells
from polars_regstat.states.state import States, empty_cells, more_tallies, state_width

_TALLIES = ("n_used", "n_dropped", "n_invalid", "weight", "log_weight", "n_from_comoments")
# Fits are still written as version 2, which earlier releases can read. Scores came with version 3.
NEWEST_VERSION = 3


def version_of(model: Model) -> int:
    return 3 if model.scored else 2


def require_known(version: int, name: str) -> None:
    if version > NEWEST_VERSION:
        raise SourceError(
            f"{name} has format version {version}, newer than the {NEWEST_VERSION} that this "
            "release reads; upgrade polars_regstat"
        )


def describe(model: Model) -> str:
    return json.dumps(
        {
            "formula": str(model.formula),
            "factors": [variable.text for variable in model.factors],
            "weights": None if model.weights is None else model.weights.label,
            "calculated_weights": model.weights is not None and bool(model.weights.wrapper),
            "weight_kind": model.weight_kind,
            "kinds": dict(model.kinds),
            "before_renaming": [[v.text for v in product] for product in model.before_renaming],
            "rolled": model.rolled,
            "scored": model.scored,
            "format_version": version_of(model),
        }
    )


def described(text: str) -> Model:
    fields = json.loads(text)
    require_known(fields.get("format_version", 1), "a state")
    parsed = formula.parse(fields["formula"])
    factors = tuple(variable for variable in parsed.variables if variable.text in fields["factors"])
    # Format version 1 has none of these.
    kinds = tuple(fields.get("kinds", {}).items())
    before = tuple(
        formula.parse_right_side(":".join(texts)).variables
        for texts in fields.get("before_renaming", ())
    )
    rolled = tuple(fields.get("rolled", ()))
    weights = weights_of(
        fields["weights"], [] if fields.get("calculated_weights") else [fields["weights"]]
    )
    scored = fields.get("scored", False)
    return Model(parsed, factors, weights, fields["weight_kind"], kinds, before, rolled, scored)


def cell_dtype(model: Model, levels: Sequence[pl.DataType]) -> pl.Struct:
    width = state_width(model)
    fields: dict[str, Any] = {f"level_{at}": dtype for at, dtype in enumerate(levels)}
    fields |= dict.fromkeys(_TALLIES, pl.Float64)
    if model.scored:
        return pl.Struct(fields | {"centre": pl.Float64, "sums": pl.Array(pl.Float64, N_SUMS)})
    fields |= {f"covariate_{at}": pl.Float64 for at in range(len(model.covariates))}
    fields["shift"] = pl.Array(pl.Float64, width - 1)
    fields["factor"] = pl.Array(pl.Float64, width * (width + 1) // 2)
    return pl.Struct(fields)


def pack(states: States) -> pl.Series:
    """One response's cells, as a list of structs per group."""
    levels = states.layout.cell_levels()
    names = [f.name for f in cell_dtype(states.model, [level.dtype for level in levels]).fields]
    if states.model.scored:
        tallies, shifts, _ = states.cells
        arrays = [*tallies.T[:COVARIATES], shifts[:, 0], tallies[:, COVARIATES:]]
    else:
        tallies, shifts, triangles = _about_means(states.cells)
        arrays = [*tallies.T, shifts[:, 1:], triangles[:, *np.triu_indices(shifts.shape[1])]]
    fields = [*levels, *(pl.Series(np.ascontiguousarray(array)) for array in arrays)]
    frame = pl.DataFrame(dict(zip(names, fields, strict=True)))
    return ragged.as_lists(frame.to_struct("cells"), states.layout.offsets)


def cell_fields(model: Model) -> list[str]:
    """The fields of a state that hold each response's cells."""
    return ["cells", *(f"cells_{at}" for at in range(1, len(model.formula.responses)))]


def state_column(states: States) -> pl.Series:
    """Each group's state as one struct: the model's description, and the cells."""
    described = pl.repeat(describe(states.model), states.layout.n_groups, eager=True)
    cells = dict(zip(cell_fields(states.model), map(pack, states.split()), strict=True))
    return pl.DataFrame({"model": described, **cells}).to_struct("state")


def _about_means(cells: Cells) -> Cells:
    """The same states, shifted by their means. While rows are folded, the shift is one of them."""
    tallies, shifts, triangles = cells
    root = triangles[:, 0, :1]
    with np.errstate(all="ignore"):
        means = shifts + np.where(root > 0, triangles[:, 0] / root, 0)
        means[:, 0] = 0
        moved = triangles.copy()
        moved[:, 0] -= root * (means - shifts)
    return Cells(tallies, means, moved)


def unpack(model: Model, keys: Sequence[pl.Series], packed: Sequence[pl.Series]) -> States:
    """Merge packed cells, one column per response, that share keys and levels."""
    frames = [column.explode(empty_as_null=True).struct.unnest() for column in packed]
    sizes = packed[0].list.len().fill_null(0).clip(1).to_numpy()
    owners: Ints = ragged.owners(sizes.astype(np.int64))
    levels = [
        frames[0][f"level_{at}"].alias(variable.columns[0])
        for at, variable in enumerate(model.factors)
    ]
    cells = [_cells(model, frame, len(owners)) for frame in frames]
    return merge_cells(model, [key[owners] for key in keys], levels, [cells])


def _cells(model: Model, frame: pl.DataFrame, count: int) -> Cells:
    width = state_width(model)
    cells = empty_cells(count, width, more_tallies(model))
    names = [*_TALLIES, *(f"covariate_{at}" for at in range(len(model.covariates)))]
    cells.tallies[:, : len(names)] = frame.select(names).fill_null(0).to_numpy()
    if model.scored:
        cells.shifts[:, 0] = frame["centre"].to_numpy()
        sums = matrix_of(frame["sums"], N_SUMS)
        cells.tallies[:, COVARIATES:] = np.where(cells.tallies[:, [USED]] > 0, sums, 0)
        return cells
    rows, columns = np.triu_indices(width)
    cells.shifts[:, 1:] = matrix_of(frame["shift"], width - 1)
    cells.triangles[:, rows, columns] = matrix_of(frame["factor"], len(rows))
    return cells


def matrix_of(lists: pl.Series, width: int) -> Floats:
    """A column of equally long lists as a matrix, with NaN for null."""
    try:
        arrays = lists.cast(pl.Array(pl.Float64, width))
    except pl.exceptions.PolarsError as error:
        raise SourceError(f"the states' {lists.name!r} do not match the model's terms") from error
    matrix: Floats = arrays.to_numpy()
    return matrix.reshape(len(lists), width)
