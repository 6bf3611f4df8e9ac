"""The table of addresses and counters that every callback of an aggregate gets."""

import ctypes

# DuckDB's own functions come first, in this order.
FUNCTIONS = (
    "malloc",
    "free",
    "v2_error_info_set_code",
    "v2_error_info_set_text",
    "v2_vector_get_view",
    "v2_vector_flatten",
    "v2_aggregate_function_size_get_bind_data",
    "v2_aggregate_function_size_set_state_size",
    *(
        f"v2_aggregate_function_{step}_get_{part}"
        for step, parts in {
            "init": ("bind_data", "state_count", "states"),
            "update": ("bind_data", "row_count", "states", "arg"),
            "combine": ("bind_data", "state_count", "targets", "sources"),
            "finalize": ("bind_data", "state_count", "states"),
            "destroy": ("bind_data", "state_count", "states"),
        }.items()
        for part in parts
    ),
)
MALLOC, FREE, SET_CODE, SET_TEXT, GET_VIEW, FLATTEN, SIZE_PLAN, SET_SIZE = range(8)
# Each step's getter of the plan, which those of its count and its states follow.
INIT, UPDATE, COMBINE, FINALIZE, DESTROY = 8, 11, 15, 19, 22
COUNT, STATES = 1, 2
GET_ARGUMENT, GET_SOURCES = UPDATE + 3, COMBINE + 3
DERIVE, NAME, SHARE, FINISH = range(25, 29)  # Python's objects, to be called
FOLD, MERGE = range(29, 31)  # kernels; called by address, they are compiled once for all callers
# Bytes that states take on the heap, that they may take there, and that they have been given
# inside DuckDB's rows since a query was last planned; then a message, and its length.
HEAP_USED, HEAP_LIMIT, IN_ROWS, FULL, FULL_LENGTH = range(31, 36)
STEPS = {
    name: slot
    for slot, name in enumerate(("size", "init", "update", "combine", "finalize", "destroy"), 36)
}

# Python's own functions come last.
PYTHON_FUNCTIONS = (
    "PyGILState_Ensure",
    "PyGILState_Release",
    "PyLong_FromLongLong",
    "PyObject_CallOneArg",
    "Py_DecRef",
    "PyErr_Clear",
)
TAKE_GIL, GIVE_GIL, NEW_INT, CALL_OBJECT, DROP_OBJECT, CLEAR_EXCEPTION, SLOTS = range(42, 49)

table = (ctypes.c_int64 * SLOTS)()
