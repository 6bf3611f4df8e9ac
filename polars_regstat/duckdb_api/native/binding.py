"""A call of an aggregate turned into its result's type, and a plan for the compiled callbacks."""

from polars_regstat.duckdb_api.native.arguments import Arguments
from polars_regstat.duckdb_api.native.specs import spec_of
from polars_regstat.duckdb_api.native.worker import worker_of
from polars_regstat.kernels import duckdb_binding, duckdb_tasks
from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels.accumulate import COVARIATES
from polars_regstat.kernels.duckdb_binding import Limits, RowShape
from polars_regstat.kernels.duckdb_plan import Read
from polars_regstat.model.sql import type_name
from polars_regstat.model.terms import Model
from polars_regstat.states import memory
from polars_regstat.states.state import more_tallies, state_width

_BUFFER_SHARE = 0.15  # of DuckDB's memory limit, which the buffers of waiting rows may add to it
_UNITS = {"bytes": 1, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}


def bind(function: str, info: int, result: int, context: int, error: int) -> None:
    with duckdb_tasks.reported(error, c.BINDER_ERROR):
        spec = spec_of(function, Arguments(info))
        factory = c.get("context_get_factory", context)
        dtype = c.get("factory_create_type_from_text", factory, type_name(spec.dtype))
        with c.owned("logical_type", dtype):
            c.call("aggregate_function_bind_set_return_type", result, dtype)
        reads = [Read(a.place, a.element, a.divisor) for a in spec.reads]
        plan = duckdb_binding.new_plan(_row_shape(spec.model), reads, derived=bool(spec.derived))
        worker = worker_of(spec)
        plan.number, plan.python = worker.number, worker.address
        duckdb_binding.hand_over(info, plan, reads, _limits(context))


def _row_shape(model: Model) -> RowShape:
    return RowShape(
        weighted=model.weights is not None,
        frequency=model.frequency,
        numeric=len(model.products),
        covariates=len(model.covariates),
        responses=len(model.formula.responses),
        tallies=COVARIATES + more_tallies(model),
        width=state_width(model),
    )


def _limits(context: int) -> Limits:
    ours = memory.allowed()
    number, _, unit = c.setting(context, "memory_limit").partition(" ")
    theirs = float(number) * _UNITS[unit] if unit in _UNITS else ours
    return Limits(buffers=int(min(_BUFFER_SHARE * theirs, ours)), states=int(ours))
