"""Work split over as many threads as Polars uses.

The engines call in from many threads at once, which Numba's own parallel layer may not survive,
so kernels release the GIL and a plain pool runs them.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.errors import RegstatError
from polars_regstat.kernels.arrays import Ints

MIN_SHARE = 40_000  # rows, or the like; on less, waking a thread costs more than it saves
LONG = 20_000_000  # in the same units: about a tenth of a second
PIECE = 1 << 17
_PATIENCE = 0.1  # seconds. Polars' signal handler resumes a wait, so a long one misses Ctrl-C.

_LONGEST_WAIT = 0.01  # seconds, for a turn

_started_in: int | None = None  # the process that has the threads
_lent = ContextVar("lent", default=False)


class _Turns:
    """A lock that only saves time. A thread that has waited long goes ahead without it.

    The thread that has the turn may itself be waiting for Polars, whose threads are waiting here.
    """

    def __init__(self) -> None:
        self._lock, self._holder = threading.Lock(), 0

    def take(self) -> None:
        if self._lock.acquire(timeout=_LONGEST_WAIT):
            self._holder = threading.get_ident()

    def give_up(self) -> bool:
        """Whether this thread had the turn."""
        if self._holder != threading.get_ident():
            return False
        self._holder = 0
        self._lock.release()
        return True


_turns = _Turns()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_size(), thread_name_prefix="regstat")


@cache
def _size() -> int:
    """Asking this starts Polars' threads, which a forked child then lacks."""
    global _started_in
    _started_in = os.getpid()
    return pl.thread_pool_size()


def refuse_if_forked() -> None:
    """Raise in a child that was forked after a fit. It would wait for ever for lost threads."""
    if _started_in not in (None, os.getpid()):
        raise RegstatError(
            "this process was forked after a fit, and Polars' threads do not survive a fork; "
            "start workers with multiprocessing.get_context('spawn')"
        )


def shares(work: float) -> int:
    """How many threads `work` deserves."""
    return max(1, min(_size(), int(work // MIN_SHARE)))


@contextmanager
def on_polars_thread() -> Iterator[None]:
    """Mark this thread as one that Polars has lent to a Python function, and wait for its turn.

    A lazy query calls in from all its threads at once. They lose more by passing the GIL to and
    fro than they gain, so they take turns, except while kernels do the bulk of the work.
    """
    token = _lent.set(True)
    _turns.take()
    try:
        yield
    finally:
        _turns.give_up()
        _lent.reset(token)


def with_polars(work: float) -> float:
    """The work of tasks that call Polars, or 0 to keep them on this thread.

    If all of Polars' threads were waiting for ours, such a call from ours would never return.
    """
    return 0 if _lent.get() else work


def new_halt() -> Ints:
    """A flag that a long kernel reads now and then, and that `each` sets on Ctrl-C."""
    return np.zeros(1, dtype=np.int64)


def each[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item], work: float, halt: Ints | None = None
) -> list[Result]:
    """Run `task` on every item. Tasks must not start tasks of their own."""
    if work < MIN_SHARE or not _turns.give_up():
        return _each(task, items, work, halt)
    try:
        return _each(task, items, work, halt)
    finally:
        _turns.take()


def _each[Item, Result](
    task: Callable[[Item], Result], items: Sequence[Item], work: float, halt: Ints | None
) -> list[Result]:
    # Python sees Ctrl-C only between kernels, so this thread leaves long ones to the pool.
    own = 0 if halt is not None and work > LONG else 1
    if own and (len(items) < 2 or shares(work) == 1):
        return [task(item) for item in items]
    refuse_if_forked()
    futures = [_pool().submit(task, item) for item in items[own:]]
    try:
        first = list(map(task, items[:own]))
        _wait_for(futures)
        return first + [future.result() for future in futures]
    except BaseException:
        if halt is not None:
            halt[0] = 1
        # Kernels hold bare addresses, so none may outlive the call.
        wait([future for future in futures if not future.cancel()])
        raise


def _wait_for(futures: Sequence[Future[Any]]) -> None:
    """Python tells only its main thread of Ctrl-C, but the engines call in from others too.

    Polars tells any thread that calls it while one of its queries runs.
    """

    def keep_asking(frame: pl.DataFrame) -> pl.DataFrame:
        while wait(futures, timeout=_PATIENCE).not_done:
            pl.Series([0]).sum()
        return frame

    if wait(futures, timeout=_PATIENCE).not_done:
        if _lent.get() or threading.current_thread() is threading.main_thread():
            keep_asking(pl.DataFrame())
        else:
            pl.LazyFrame().map_batches(keep_asking).collect(engine="in-memory")


def over_range[Result](
    task: Callable[[int, int], Result], size: int, cost: float = 1, halt: Ints | None = None
) -> list[Result]:
    """Run `task(low, high)` on equal parts of `range(size)`; each element is `cost` work."""
    parts = min(shares(size * cost), max(size, 1))
    cuts = [size * part // parts for part in range(parts + 1)]
    return each(lambda span: task(*span), list(pairwise(cuts)), size * cost, halt)


def over_pieces[Result](
    task: Callable[[int, int], Result], size: int, cost: float = 1
) -> list[Result]:
    """Like `over_range`, in pieces so short that the task's temporary arrays stay in cache."""

    def walk(low: int, high: int) -> list[Result]:
        return [task(at, min(at + PIECE, high)) for at in range(low, high, PIECE)]

    return [result for part in over_range(walk, size, cost) for result in part]


def over_segments(
    task: Callable[[int, int], object], offsets: Ints, cost: float = 1, halt: Ints | None = None
) -> None:
    """Run `task(first, last)` on ranges of segments that hold about equal numbers of elements."""
    total, segments = int(offsets[-1]), len(offsets) - 1
    # Long work goes in many parts, which evens it out and lets Ctrl-C in between them.
    parts = min(
        shares(total * cost) * (1 + int(total * cost // (2 * LONG))), max(segments, 1), 1024
    )
    inner = [int(np.searchsorted(offsets, total * part // parts)) for part in range(1, parts)]
    each(lambda span: task(*span), list(pairwise([0, *inner, segments])), total * cost, halt)
