"""The memory that a query's aggregates hold outside DuckDB.

DuckDB does not destroy the states that a query leaves unread, as it does under `LIMIT` or after an
error. It does destroy each call's plan. So a plan lists the blocks of its states, and frees those
that are left.
"""

from typing import Any

from polars_regstat.kernels.duckdb_plan import LINKS_BYTES, Account, AggregatePlan, Links
from polars_regstat.kernels.language import (
    c_function,
    callback,
    helper,
    inlined,
    kernel,
    record_at,
)

malloc, free = c_function("duckdb_malloc"), c_function("duckdb_free")
# These locks are Python's, but they need no GIL.
_acquire, _release = c_function("PyThread_acquire_lock"), c_function("PyThread_release_lock")
plan_at, _account_at, _links_at = record_at(AggregatePlan), record_at(Account), record_at(Links)


@kernel
def open_plan(address: int) -> None:
    """Enter a plan in its account."""
    plan = plan_at(address)
    account = _account_at(plan.account)
    _acquire(account.lock, 1)
    account.plans += 1
    account.unplaced_bytes += plan.unplaced_bytes
    _release(account.lock)


@helper
def new_block(plan: Any) -> int:
    """The address of a block for one state, or 0 if the query may take no more."""
    account = _account_at(plan.account)
    limit = account.heap_limit if plan.on_heap else account.buffer_limit
    if account.heap_bytes + plan.block_bytes > limit:
        return 0
    address = malloc(LINKS_BYTES + plan.block_bytes)
    if address == 0:
        return 0
    links = _links_at(address)
    _acquire(account.lock, 1)
    account.heap_bytes += plan.block_bytes
    links.previous = 0
    links.following = plan.first_block
    if plan.first_block:
        _links_at(plan.first_block).previous = address
    plan.first_block = address
    _release(account.lock)
    return int(address + LINKS_BYTES)


@helper
def free_block(plan: Any, block: int) -> None:
    account, links = _account_at(plan.account), _links_at(block - LINKS_BYTES)
    _acquire(account.lock, 1)
    account.heap_bytes -= plan.block_bytes
    if links.previous:
        _links_at(links.previous).following = links.following
    else:
        plan.first_block = links.following
    if links.following:
        _links_at(links.following).previous = links.previous
    _release(account.lock)
    free(block - LINKS_BYTES)


@inlined
def new_scratch(plan: Any, size: int) -> int:
    """Memory that a callback frees before it returns, or 0 if there is none."""
    return malloc(size) if size <= _account_at(plan.account).heap_limit else 0


@helper
def mark_placed(plan: Any) -> None:
    """Once DuckDB lays out a state, no aggregate that is bound later can join its row."""
    if plan.unplaced_bytes:
        account = _account_at(plan.account)
        _acquire(account.lock, 1)
        account.unplaced_bytes -= plan.unplaced_bytes
        plan.unplaced_bytes = 0
        _release(account.lock)


@callback
def close_plan(address: int) -> None:
    """What DuckDB calls when a query has no more use for one of its plans."""
    plan = plan_at(address)
    mark_placed(plan)
    while plan.first_block:
        free_block(plan, plan.first_block + LINKS_BYTES)
    account = _account_at(plan.account)
    _acquire(account.lock, 1)
    account.plans -= 1
    _release(account.lock)
    free(address)


@callback
def plans_agree(first: int, second: int) -> int:
    """DuckDB computes two calls once if their arguments and their plans agree."""
    return int(plan_at(first).number == plan_at(second).number)
