"""A call of an aggregate turned into its result's type, and a plan for the compiled callbacks."""

import struct

from polars_regstat.duckdb_api.native import running
from polars_regstat.duckdb_api.native.arguments import Arguments
from polars_regstat.duckdb_api.native.specs import Spec, spec_of
from polars_regstat.kernels import aggregate
from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels.accumulate import COVARIATES
from polars_regstat.kernels.duckdb_table import IN_ROWS, table
from polars_regstat.kernels.householder import BLOCK, block_length
from polars_regstat.kernels.lanes import LANES
from polars_regstat.model.sql import type_name
from polars_regstat.states.responses import MANY
from polars_regstat.states.state import state_width

# A state inside DuckDB's own rows counts against its memory limit, and can spill. But a row of
# aggregates that is wider than a storage block crashes DuckDB, so the others go on the heap.
_STATE_IN_ROW, _ALL_IN_ROW = 1536, 8192  # bytes; the smallest block has 16,384
# More waiting rows make longer folds. Cells tend to have few rows, and to be many.
_WAITING_IN_CELL, _WAITING_IN_ROW, _WAITING_ON_HEAP = LANES, 2 * LANES, 4 * LANES
# The columns, and rows of one group, from which sharing pays for a call of Python.
_SHARED_WIDTH, _SHARED_RUN = 12, 1024


def bind(function: str, info: int, result: int, context: int) -> None:
    spec = spec_of(function, Arguments(info))
    running.load()
    factory = c.get("context_get_factory", context)
    dtype = c.get("factory_create_type_from_text", factory, type_name(spec.dtype))
    with c.owned("logical_type", dtype):
        c.call("aggregate_function_bind_set_return_type", result, dtype)
    # The names are written into a plan as they are read, so such a plan serves one call alone.
    c.set_bind_data(info, _plan(spec), shared=spec.names is None)


def _plan(spec: Spec) -> bytes:
    model = spec.model
    width, tallies = state_width(model), COVARIATES + len(model.covariates)
    responses, weighted = len(model.formula.responses), model.weights is not None
    columns = weighted + len(model.products) + len(model.covariates) + responses
    part = tallies + width + width * width
    head = 1 + responses * part
    waiting = _WAITING_IN_CELL if model.factors else _WAITING_IN_ROW
    small = 8 * (head + waiting * columns) <= _STATE_IN_ROW
    capacity = waiting if small else _WAITING_ON_HEAP
    size = 8 * (head + capacity * columns)
    in_row = small and table[IN_ROWS] + size <= _ALL_IN_ROW
    if in_row:
        table[IN_ROWS] += size
    shared = responses >= MANY and width >= _SHARED_WIDTH
    slots = {
        aggregate.SPEC: running.number_of(spec),
        aggregate.WIDTH: width,
        aggregate.TALLIES: tallies,
        aggregate.RESPONSES: responses,
        aggregate.COLUMNS: columns,
        aggregate.WEIGHTED: weighted,
        aggregate.FREQUENCY: model.frequency,
        aggregate.PART: part,
        aggregate.HEAD: head,
        aggregate.CAPACITY: capacity,
        aggregate.BYTES: size,
        aggregate.BLOCK_COLUMNS: width + len(model.covariates) + 1,
        aggregate.BLOCK_LENGTH: block_length(max(BLOCK, width)),
        aggregate.ON_HEAP: not in_row,
        aggregate.DERIVED: bool(spec.derived),
        aggregate.SHARED_FROM: _SHARED_RUN if shared else 2**62,
        aggregate.NAMES_ARGUMENT: -1 if spec.names is None else spec.names.place,
        aggregate.NAMES: 0,
        aggregate.READS: len(spec.reads),
    }
    fixed = b"".join(struct.pack("q", slots[at]) for at in range(aggregate.FIRST_READ))
    reads = (struct.pack("qqdq", a.place, a.element, a.divisor, change) for a, change in spec.reads)
    return fixed + b"".join(reads)
