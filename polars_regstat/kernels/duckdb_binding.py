"""Where a call's states lie, and the plan that tells its callbacks so.

A state inside DuckDB's own rows counts toward the database's memory limit, can spill, and is freed
with the query. But a row of aggregates that is wider than a block of DuckDB's memory crashes the
process. So each query has an account, and what does not fit in its row goes on the heap.
"""

import ctypes
import threading
from collections.abc import Sequence
from typing import NamedTuple

from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels import duckdb_heap
from polars_regstat.kernels.calling import address_for
from polars_regstat.kernels.duckdb_plan import STATE_BYTES, Account, AggregatePlan, Read
from polars_regstat.kernels.householder import BLOCK, block_length
from polars_regstat.kernels.lanes import LANES

_ROW_BYTES = 2**16  # a quarter of DuckDB's block, which leaves room for its own aggregates
_SPARE_ROWS, _BUFFER_ROWS = 3, 3 * LANES
# From so many values in all of a row's responses' triangles, and so many rows of one group, the
# responses' shared work pays for a call of Python.
_SHARED_COLUMNS, _SHARED_RUN = 1000, 1024

accounts: list[Account] = []  # one that has no plans is used again
_choosing = threading.Lock()


class RowShape(NamedTuple):
    """What a row of the call's input holds."""

    weighted: bool
    frequency: bool
    numeric: int  # how many columns of each kind
    covariates: int
    responses: int
    tallies: int  # in a state
    width: int  # of its triangle


class Limits(NamedTuple):
    """The bytes that a query may take outside DuckDB."""

    buffers: int
    states: int


def new_plan(shape: RowShape, reads: Sequence[Read], *, derived: bool) -> AggregatePlan:
    """The plan of a call whose states lie in DuckDB's rows."""
    plan = AggregatePlan(
        reads=len(reads), derived=derived, responses=shape.responses, tallies=shape.tallies
    )
    plan.weighted, plan.frequency = shape.weighted, shape.frequency
    plan.columns = shape.weighted + shape.numeric + shape.covariates + shape.responses
    plan.width = width = shape.width
    plan.part_size = shape.tallies + width + width * (width + 1) // 2
    plan.parts_size = shape.responses * plan.part_size
    plan.spare_rows, plan.buffer_rows = _SPARE_ROWS, _BUFFER_ROWS
    plan.first_rows = _SPARE_ROWS + plan.parts_size // plan.columns
    plan.state_bytes = STATE_BYTES + 8 * (_SPARE_ROWS * plan.columns + plan.parts_size)
    plan.block_bytes = 8 * _BUFFER_ROWS * plan.columns
    shares = shape.responses * shape.numeric >= _SHARED_COLUMNS and shape.numeric >= 10
    plan.shared_from = _SHARED_RUN if shares else 2**62
    plan.scratch_columns = shape.numeric + shape.covariates + 3
    plan.scratch_length = block_length(max(BLOCK, width))
    return plan


def hand_over(info: int, plan: AggregatePlan, reads: Sequence[Read], limits: Limits) -> None:
    """Enter the plan in its query's account, and give it to DuckDB."""
    close, agree = address_for(duckdb_heap.close_plan), address_for(duckdb_heap.plans_agree)
    with _choosing:
        account = _account_of_query()
        account.buffer_limit, account.heap_limit = limits
        if account.unplaced_bytes + plan.state_bytes > _ROW_BYTES:
            _move_to_heap(plan)
        plan.account, plan.unplaced_bytes = ctypes.addressof(account), plan.state_bytes
        address = c.allocated(b"".join(map(bytes, [plan, *reads])))
        duckdb_heap.open_plan(address)
    c.set_bind_data(info, address, close, agree)


def _move_to_heap(plan: AggregatePlan) -> None:
    plan.on_heap = True
    plan.first_rows = 0
    plan.state_bytes = STATE_BYTES
    plan.block_bytes += 8 * plan.parts_size


def _account_of_query() -> Account:
    """The account of the query that this thread is binding.

    DuckDB does not say which query that is. But one thread binds all of a query's aggregates
    before it lays out their states, so those that it has bound and not laid out belong to one.
    """
    thread = threading.get_ident() % 2**63
    current = (a for a in accounts if a.thread == thread and a.unplaced_bytes)
    account = next(current, None) or _unused_account()
    account.thread = thread
    return account


def _unused_account() -> Account:
    for account in accounts:
        if account.plans == 0:
            return account
    # DuckDB may close a plan while Python shuts down, so an account is never freed.
    new_lock = ctypes.PYFUNCTYPE(ctypes.c_int64)(("PyThread_allocate_lock", ctypes.pythonapi))
    accounts.append(Account.from_address(c.allocated(bytes(Account(lock=new_lock())))))
    return accounts[-1]
