"""The records that Python and an aggregate's compiled callbacks share. Every field is 8 bytes."""

import ctypes

# What a callback can ask of Python.
DERIVE, SHARE, FINISH, REFUSE = range(4)


def _words(*names: str) -> list[tuple[str, type]]:
    return [(name, ctypes.c_int64) for name in names]


class Account(ctypes.Structure):
    """The memory of one query's aggregates."""

    _fields_ = _words(
        "lock",  # guards the counts, and each plan's list of blocks
        "thread",  # the thread that binds the query
        "plans",  # how many of its plans DuckDB still holds
        "unplaced_bytes",  # of the states that are bound, but whose size DuckDB has yet to ask
        "heap_bytes",
        "buffer_limit",  # the heap's bytes past which a state gets no buffer
        "heap_limit",  # the heap's bytes past which the query fails
    )


class AggregatePlan(ctypes.Structure):
    """One call of an aggregate in one query. A `Read` for each argument follows it in memory.

    A row of input holds any weight, the numeric columns, the covariates and the responses. A
    response's part of a state is its tallies, its shifts and its triangle, row by row.
    """

    _fields_ = _words(
        "number",  # equal for calls that give equal results
        "python",  # the object that callbacks call, with the address of a `PythonTask`
        "account",
        "first_block",  # of those that the call's states hold on the heap
        "unplaced_bytes",  # this plan's share of its account's
        "reads",  # how many arguments are read
        "derived",  # whether Python computes the rows from those arguments
        "columns",  # in a row
        "weighted",
        "frequency",
        "responses",
        "tallies",
        "width",  # of a triangle
        "part_size",  # doubles in one response's part
        "parts_size",  # doubles in all of them
        "on_heap",  # whether the parts are too large for DuckDB's own row
        "state_bytes",  # in DuckDB's row
        "block_bytes",  # of a state's block on the heap
        "spare_rows",  # how many rows can wait in DuckDB's row, beside the parts
        "first_rows",  # and how many while the parts are still empty
        "buffer_rows",  # and how many in a block
        "shared_from",  # the length from which a run of rows goes to Python
        "scratch_columns",  # the shape of the scratch for the Householder update
        "scratch_length",
    )


class Read(ctypes.Structure):
    """How one argument becomes a column of doubles."""

    _fields_ = (*_words("argument", "element"), ("divisor", ctypes.c_double))


class State(ctypes.Structure):
    """The start of a state in DuckDB's row. Room for waiting rows follows, and then the parts."""

    _fields_ = _words(
        "waiting",  # how many rows are not yet folded into the parts
        "has_parts",  # until it has, waiting rows may take the parts' room too
        "block",  # its memory on the heap, or 0
    )


class Links(ctypes.Structure):
    """What stands before a block on the heap: its neighbours in its plan's list."""

    _fields_ = _words("previous", "following")


class PythonTask(ctypes.Structure):
    """Work that a callback hands to Python."""

    _fields_ = _words("kind", "plan", "error", "source", "target", "count", "succeeded")


PLAN_BYTES, READ_BYTES = ctypes.sizeof(AggregatePlan), ctypes.sizeof(Read)
STATE_BYTES, LINKS_BYTES = ctypes.sizeof(State), ctypes.sizeof(Links)
