"""The compiled code that adds the aggregates to each database as it opens.

DuckDB runs it in every `connect` of the process, whether or not the program fits a model there.
So it calls no Python, which Ctrl-C could break into. `duckdb_extension.py` tells it what to add.
"""

from polars_regstat.kernels.duckdb_c import Registration
from polars_regstat.kernels.duckdb_calls import duckdb_function
from polars_regstat.kernels.language import (
    callback,
    helper,
    ints_at,
    record_at,
    shared_words,
    stack_words,
)

_ANY, _POSITIONAL, _POSITIONALS, _NAMED = 3, 0, 2, 4
_PROPERTIES = ((65792, 65793), (196608, 196609))  # it sees NULLs; the rows' order does not matter
# Positions, in words, in DuckDB's description of an extension and in the input of its entry.
_LAYOUT_AT, _NAME_AT, _API_VERSION_AT, _ENTRY_AT = 0, 3, 5, 8
_EXTENSION_AT, _CONTEXT_AT = 1, 2

_registration_at = record_at(Registration)
_get_factory = duckdb_function("context_get_factory")
_create_type = duckdb_function("factory_create_type_from_id")
_destroy_type = duckdb_function("logical_type_destroy")
_create = duckdb_function("aggregate_function_create")
_destroy = duckdb_function("aggregate_function_destroy")
_set_name = duckdb_function("aggregate_function_set_name")
_get_signature = duckdb_function("aggregate_function_get_signature")
_add_parameter = duckdb_function("function_signature_add_parameter")
_set_return_type = duckdb_function("function_signature_set_return_type")
_set_property = duckdb_function("aggregate_function_set_property")
_set_bind = duckdb_function("aggregate_function_set_bind_callback")
_set_size = duckdb_function("aggregate_function_set_size_callback")
_set_init = duckdb_function("aggregate_function_set_init_callback")
_set_update = duckdb_function("aggregate_function_set_update_callback")
_set_combine = duckdb_function("aggregate_function_set_combine_callback")
_set_finalize = duckdb_function("aggregate_function_set_finalize_callback")
_set_destroy = duckdb_function("aggregate_function_set_destroy_callback")
_register = duckdb_function("extension_register_aggregate_function")


@callback
def describe(description: int) -> None:
    ours, words = _registration_at(shared_words()), ints_at(description)
    words[_LAYOUT_AT] = 1
    words[_NAME_AT] = ours.name
    words[_API_VERSION_AT] = ours.api_version
    words[_ENTRY_AT] = ours.add_all


@callback
def add_all(given: int) -> None:
    """A failure must not stop a database from opening, so DuckDB's codes are ignored."""
    ours, out = _registration_at(shared_words()), stack_words(1)
    _get_factory(ints_at(given)[_CONTEXT_AT], out, 0)
    factory = ints_at(out)[0]
    _create_type(factory, _ANY, 0, 0, 0, out, 0)
    for at in range(ours.count):
        name, bind = ints_at(ours.aggregates)[2 * at], ints_at(ours.aggregates)[2 * at + 1]
        _add(ints_at(given)[_EXTENSION_AT], factory, ints_at(out)[0], name, bind)
    _destroy_type(out)


@helper
def _add(extension: int, factory: int, anything: int, name: int, bind: int) -> None:
    ours, out = _registration_at(shared_words()), stack_words(2)
    ints_at(out)[0] = ints_at(out)[1] = 0
    _create(factory, out, 0)
    function = ints_at(out)[0]
    _set_name(function, name, 0)
    _get_signature(function, out + 8, 0)
    signature = ints_at(out)[1]
    _add_parameter(signature, ours.response_name, anything, 0, _POSITIONAL, 0)
    _add_parameter(signature, ours.predictors_name, anything, 0, _POSITIONALS, 0)
    _add_parameter(signature, ours.options_name, anything, 0, _NAMED, 0)
    _set_return_type(signature, anything, 0)
    for key, value in _PROPERTIES:
        _set_property(function, key, value, 0)
    _set_bind(function, bind, 0)
    _set_size(function, ours.size, 0)
    _set_init(function, ours.init, 0)
    _set_update(function, ours.update, 0)
    _set_combine(function, ours.combine, 0)
    _set_finalize(function, ours.finalize, 0)
    # With this set, DuckDB also never finalises a running window one row at a time.
    _set_destroy(function, ours.destroy, 0)
    _register(extension, function, 0)
    _destroy(out)
