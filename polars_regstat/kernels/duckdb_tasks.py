"""The work that an aggregate's callbacks hand to Python, as arrays in place of addresses."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

from polars_regstat.errors import RegstatError
from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels import duckdb_output
from polars_regstat.kernels.arrays import Floats
from polars_regstat.kernels.duckdb_output import array_at
from polars_regstat.kernels.duckdb_plan import (
    DERIVE,
    FINISH,
    REFUSE,
    SHARE,
    AggregatePlan,
    PythonTask,
)

_FULL = "regstat: the states do not fit in memory; use fewer groups, predictors or responses"


class Worker(Protocol):
    """The Python side of one call. The arrays are valid only until a method returns."""

    def derive(self, arguments: Floats, rows: Floats) -> None:
        """Fill `rows` (rows, columns) from the `arguments` (arguments, rows)."""

    def share(self, rows: Floats, parts: Floats) -> None:
        """Fold the `rows` of one group into its `parts` (responses, part size)."""

    def finish(self, states: Floats) -> Any:
        """An Arrow array with a result for each state, or None to give the states as BLOBs."""


def address_for(worker: Worker) -> int:
    """The address of the object that the callbacks of a plan call."""
    return c.kept_object(partial(_run, worker))


@contextmanager
def reported(error: int, code: int) -> Iterator[None]:
    """Make any exception the query's error. None can pass through DuckDB's own frames."""
    try:
        yield
    except KeyboardInterrupt:
        c.fail(error, c.INTERRUPT, "interrupted")
    except c.CallError as problem:
        c.fail(error, problem.code, f"regstat: {problem}")
    except BaseException as problem:
        cause = "" if isinstance(problem, RegstatError) else f"{type(problem).__name__}: "
        c.fail(error, code, f"regstat: {cause}{problem}")


def _run(worker: Worker, address: int) -> None:
    task = PythonTask.from_address(address)
    plan, count = AggregatePlan.from_address(task.plan), task.count
    if task.kind == REFUSE:
        c.fail(task.error, c.MEMORY_ERROR, _FULL)
        return
    with reported(task.error, c.INPUT_ERROR):
        if task.kind == DERIVE:
            arguments = _matrix_at(task.source, plan.reads, count)
            worker.derive(arguments, _matrix_at(task.target, count, plan.columns))
        elif task.kind == SHARE:
            parts = _matrix_at(task.target, plan.responses, plan.part_size)
            worker.share(_matrix_at(task.source, count, plan.columns), parts)
        elif task.kind == FINISH:
            _finish(worker, _matrix_at(task.source, count, 1 + plan.parts_size), task.target)
        task.succeeded = True


def _matrix_at(address: int, rows: int, columns: int) -> Floats:
    return array_at(address, rows * columns).reshape(rows, columns)


def _finish(worker: Worker, states: Floats, info: int) -> None:
    vector = c.get("aggregate_function_finalize_get_result", info)
    offset = c.get("aggregate_function_finalize_get_result_offset", info)
    results = worker.finish(states)
    if results is None:
        duckdb_output.write_blobs(vector, offset, states)
    else:
        duckdb_output.write(vector, offset, results)
