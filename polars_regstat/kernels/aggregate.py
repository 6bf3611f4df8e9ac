"""The callbacks of a DuckDB aggregate. Each takes DuckDB's `info`, and the slot for an error."""

from typing import Any

from polars_regstat.kernels.duckdb_c import INTERRUPT
from polars_regstat.kernels.duckdb_calls import duckdb_function, getter
from polars_regstat.kernels.duckdb_heap import (
    free,
    free_block,
    mark_placed,
    new_scratch,
    plan_at,
)
from polars_regstat.kernels.duckdb_input import read_vector, view_of
from polars_regstat.kernels.duckdb_plan import (
    DERIVE,
    FINISH,
    PLAN_BYTES,
    READ_BYTES,
    REFUSE,
    SHARE,
    PythonTask,
    Read,
)
from polars_regstat.kernels.duckdb_state import (
    add_rows,
    clear,
    copy,
    fold,
    merge,
    most_merged,
    parts_of,
    scratch_bytes,
    start_parts,
    state_at,
    waiting_rows,
)
from polars_regstat.kernels.language import (
    c_function,
    callback,
    floats_at,
    helper,
    inlined,
    ints_at,
    record_address,
    record_at,
    stack_words,
)

_read_at, _task_at = record_at(Read), record_at(PythonTask)
_set_size = duckdb_function("aggregate_function_size_set_state_size")
_set_code = duckdb_function("error_info_set_code")
_take_gil = c_function("PyGILState_Ensure", "code")
_give_gil = c_function("PyGILState_Release")
_new_integer = c_function("PyLong_FromLongLong")
_call_object = c_function("PyObject_CallOneArg")
_drop_object = c_function("Py_DecRef")
_clear_exception = c_function("PyErr_Clear")


_init_count, _init_states = getter("init_get_state_count"), getter("init_get_states")
_update_count, _update_states = getter("update_get_row_count"), getter("update_get_states")
_combine_count = getter("combine_get_state_count")
_combine_sources, _combine_targets = getter("combine_get_sources"), getter("combine_get_targets")
_final_count, _final_states = getter("finalize_get_state_count"), getter("finalize_get_states")
_destroy_count, _destroy_states = getter("destroy_get_state_count"), getter("destroy_get_states")
_size_plan, _update_plan = getter("size_get_bind_data"), getter("update_get_bind_data")
_combine_plan, _final_plan = getter("combine_get_bind_data"), getter("finalize_get_bind_data")
_destroy_plan = getter("destroy_get_bind_data")


@inlined
def _is_missing(plan: int, error: int) -> bool:
    """Set the query's error if the call has no plan, because Ctrl-C cut its binding short."""
    if plan == 0:
        _set_code(ints_at(error)[0], INTERRUPT)
    return plan == 0


@inlined
def _ask_python(plan: Any, error: int, kind: int, source: int, target: int, count: int) -> bool:
    """Hand Python a task. False means that the query's error is set.

    Ctrl-C can be raised before Python enters any `try`, and a ctypes callback would print it.
    """
    address = stack_words(8)
    task = _task_at(address)
    task.kind, task.plan, task.error = kind, record_address(plan), error
    task.source, task.target, task.count = source, target, count
    task.succeeded = 0
    held = _take_gil()
    argument = _new_integer(address)
    result = _call_object(plan.python, argument) if argument else 0
    if result == 0:
        _clear_exception()
        _set_code(ints_at(error)[0], INTERRUPT)
    _drop_object(argument)
    _drop_object(result)
    _give_gil(held)
    return bool(result != 0 and task.succeeded)


@inlined
def _scratch(plan: Any, error: int, size: int) -> int:
    """Memory for one callback. 0 means that the query's error is set."""
    address = new_scratch(plan, size)
    if address == 0:
        _ask_python(plan, error, REFUSE, 0, 0, 0)
    return address


@inlined
def _run_end(states: int, start: int, count: int) -> int:
    """Where the neighbours that have one state end."""
    stop = start + 1
    while stop < count and ints_at(states)[stop] == ints_at(states)[start]:
        stop += 1
    return stop


@helper
def _read(plan: Any, info: int, error: int, count: int, rows: int) -> bool:
    """Read the arguments into `rows`, after which there is room for the columns as read."""
    view, columns = stack_words(8), plan.columns
    raw = rows + 8 * count * columns
    for j in range(plan.reads):
        read = _read_at(record_address(plan) + PLAN_BYTES + j * READ_BYTES)
        if not view_of(info, error, read.argument, view):
            return False
        out, stride = (raw + 8 * j * count, 1) if plan.derived else (rows + 8 * j, columns)
        read_vector(view, read.element, read.divisor, count, out, stride)
    return not plan.derived or _ask_python(plan, error, DERIVE, raw, rows, count)


@callback
def size(info: int, error: int) -> None:
    address = _size_plan(info)
    if _is_missing(address, error):
        return
    plan = plan_at(address)
    mark_placed(plan)
    _set_size(info, plan.state_bytes, error)


@callback
def init(info: int, _error: int) -> None:
    states = ints_at(_init_states(info))
    for s in range(_init_count(info)):
        state = state_at(states[s])
        state.waiting, state.has_parts, state.block = 0, 0, 0


@callback
def update(info: int, error: int) -> None:
    address = _update_plan(info)
    if _is_missing(address, error):
        return
    plan, count, states = plan_at(address), _update_count(info), _update_states(info)
    row_bytes = 8 * count * (plan.columns + plan.derived * plan.reads)
    scratch = _scratch(plan, error, scratch_bytes(plan, 0) + row_bytes) if count else 0
    if scratch == 0:
        return
    rows = scratch + scratch_bytes(plan, 0)
    start = 0 if _read(plan, info, error, count, rows) else count
    while start < count:
        state, stop = state_at(ints_at(states)[start]), _run_end(states, start, count)
        run, length = rows + 8 * start * plan.columns, stop - start
        if length < plan.shared_from:
            has_room = add_rows(plan, scratch, state, run, length)
        else:
            has_room = start_parts(plan, scratch, state)
            if has_room and not _ask_python(plan, error, SHARE, run, parts_of(plan, state), length):
                break
        if not has_room:
            _ask_python(plan, error, REFUSE, 0, 0, 0)
            break
        start = stop
    free(scratch)


@callback
def combine(info: int, error: int) -> None:
    """Windows share their sources among threads, so those are only read."""
    address = _combine_plan(info)
    if _is_missing(address, error):
        return
    plan, count = plan_at(address), _combine_count(info)
    sources, targets, most = _combine_sources(info), _combine_targets(info), most_merged(plan)
    scratch = _scratch(plan, error, scratch_bytes(plan, most) + 8 * most)
    if scratch == 0:
        return
    listed = scratch + scratch_bytes(plan, most)
    start, has_room = 0, True
    while start < count and has_room:
        target = state_at(ints_at(targets)[start])
        stop, merged = _run_end(targets, start, min(count, start + most)), 0
        for s in range(start, stop):
            source = state_at(ints_at(sources)[s])
            has_room &= add_rows(plan, scratch, target, waiting_rows(source), source.waiting)
            if source.has_parts:
                ints_at(listed)[merged] = parts_of(plan, source)
                merged += 1
        if merged and has_room:
            has_room = start_parts(plan, scratch, target)
        if merged and has_room:
            merge(plan, scratch, parts_of(plan, target), listed, merged)
        start = stop
    if not has_room:
        _ask_python(plan, error, REFUSE, 0, 0, 0)
    free(scratch)


@callback
def finalize(info: int, error: int) -> None:
    """Hand Python a row for each state: the plan's number, then each response's part."""
    address = _final_plan(info)
    if _is_missing(address, error):
        return
    plan, count, states = plan_at(address), _final_count(info), _final_states(info)
    row_bytes = 8 * (1 + plan.parts_size)
    scratch = _scratch(plan, error, scratch_bytes(plan, 0) + count * row_bytes) if count else 0
    if scratch == 0:
        return
    out = scratch + scratch_bytes(plan, 0)
    for s in range(count):
        state, parts = state_at(ints_at(states)[s]), out + s * row_bytes + 8
        floats_at(parts)[-1] = plan.number
        if state.has_parts:
            copy(parts_of(plan, state), parts, plan.parts_size)
        else:
            clear(parts, plan.parts_size)
        fold(plan, scratch, parts, waiting_rows(state), state.waiting)
    _ask_python(plan, error, FINISH, out, info, count)
    free(scratch)


@callback
def destroy(info: int, error: int) -> None:
    address = _destroy_plan(info)
    if _is_missing(address, error):
        return
    plan, states = plan_at(address), ints_at(_destroy_states(info))
    for s in range(_destroy_count(info)):
        state = state_at(states[s])
        if state.block:
            free_block(plan, state.block)
            state.block = 0
