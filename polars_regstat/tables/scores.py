"""Scores of given predictions, from states whose columns are their errors and the response."""

import numpy as np

from polars_regstat.kernels.accumulate import DROPPED, INVALID, USED, WEIGHT, Cells
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.kernels.precision import CONSTANT_RANGE
from polars_regstat.model.terms import Model
from polars_regstat.nulls import null_where
from polars_regstat.states.state import observations


@quietly
def of_errors(model: Model, cells: Cells) -> dict[str, Floats]:
    """The model may have `error`, its absolute value `distance`, and the error of a `baseline`."""
    tallies, shifts, triangles = cells
    root, weight = triangles[:, 0, 0], tallies[:, WEIGHT]
    # Each column in orthonormal coordinates, the first of which belongs to its mean.
    columns = {}
    for at, name in enumerate([*model.product_columns, "y"], start=1):
        columns[name] = triangles[:, :, at].copy()
        columns[name][:, 0] += root * shifts[:, at]
    if "baseline" not in columns:  # the mean is the baseline
        size = _squares(columns["y"])
        columns["baseline"] = -columns["y"]
        columns["baseline"][:, 0] = 0
        columns["baseline"][_squares(columns["baseline"]) < (CONSTANT_RANGE / 2) ** 2 * size] = 0
    nothing = np.full_like(columns["y"], np.nan)
    error, total = columns.get("error", nothing), _squares(columns["baseline"])
    values = {
        "ss_model": _squares(error - columns["baseline"]),
        "ss_resid": _squares(error),
        "ss_total": total,
        "r2": null_where(np.isinf(total), 1 - _squares(error) / total),
        "rmse": np.sqrt(_squares(error) / weight),
        "mae": columns.get("distance", nothing)[:, 0] / root,
        "bias": error[:, 0] / root,
    }
    valid = (tallies[:, USED] > 0) & (tallies[:, INVALID] == 0)
    return {
        "n": observations(model, tallies),
        "n_dropped": tallies[:, DROPPED],
        **{name: np.where(valid & np.isfinite(v), v, np.nan) for name, v in values.items()},
    }


def _squares(coordinates: Floats) -> Floats:
    squares: Floats = np.einsum("ci,ci->c", coordinates, coordinates)
    return squares
