"""The machine code that adds the aggregates to each database as it opens.

DuckDB runs this code in every `connect` of the process, whether or not the program fits a model
there. So it holds no Python, which Ctrl-C could break into, and it needs no kernel: each callback
that it gives DuckDB is a relay to the one in the call's plan.
"""

import ctypes
from collections.abc import Mapping
from typing import Any

from llvmlite import binding, ir

from polars_regstat.kernels import duckdb_c as c
from polars_regstat.kernels.duckdb_plan import STEPS, AggregatePlan

_WORD = ir.IntType(64)
_NAME, _API_VERSION = b"polars_regstat", b"v2.0.0"
# LLVM's table of symbols outlasts a reload of this package, and so shows what is registered.
_MARK = "polars_regstat_is_registered"
_ANY, _POSITIONAL, _POSITIONALS, _NAMED = 3, 0, 2, 4
_PROPERTIES = {65792: 65793, 196608: 196609}  # it sees NULLs; the rows' order does not matter
# Positions, in words, in DuckDB's description of an extension and in the input of its entry.
_LAYOUT_AT, _NAME_AT, _API_VERSION_AT, _ENTRY_AT = 0, 3, 5, 8
_EXTENSION_AT, _CONTEXT_AT = 1, 2


def is_registered() -> bool:
    """A second extension of one name would stop every later database from opening."""
    return binding.address_of_symbol(_MARK) is not None


def register(binds: Mapping[str, int]) -> None:
    """Add these aggregates, each with its bind callback, to the databases opened from now on."""
    module = ir.Module()
    _write_description(module, _write_entry(module, binds))
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(opt=0, jit=True)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    describe = engine.get_function_address("describe")
    engine.detach()  # DuckDB may call its code until the process ends
    binding.add_symbol(_MARK, describe)
    c.library().duckdb_register_static_extension(ctypes.c_void_p(describe))


class _Writer:
    """Writes one function of whole numbers, which gives 0."""

    def __init__(self, module: ir.Module, name: str, arguments: int) -> None:
        self.function = ir.Function(module, ir.FunctionType(_WORD, [_WORD] * arguments), name)
        self.builder = ir.IRBuilder(self.function.append_basic_block())

    def word(self, value: Any) -> ir.Value:
        """A number, text or function as one word. Text is passed as DuckDB takes it."""
        if isinstance(value, str):
            value = c.lasting_text(value)
        if isinstance(value, int):
            return _WORD(value)
        return value if value.type == _WORD else self.builder.ptrtoint(value, _WORD)

    def field(self, record: ir.Value, at: int) -> ir.Value:
        return self.builder.gep(self.builder.inttoptr(record, _WORD.as_pointer()), [_WORD(at)])

    def jump(self, target: Any, *arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [_WORD] * len(arguments))
        function = self.builder.inttoptr(self.word(target), kind.as_pointer())
        self.builder.call(function, [self.word(argument) for argument in arguments])

    def call(self, name: str, *arguments: Any) -> None:
        """Call DuckDB. A failure must not stop a database from opening, so it is ignored."""
        self.jump(c.address(f"duckdb_v2_{name}"), *arguments, 0)

    def get(self, name: str, *arguments: Any) -> ir.Value:
        """The same, for a function that gives a handle."""
        out = self._slot(_WORD(0))
        self.call(name, *arguments, out)
        return self.builder.load(out)

    def destroy(self, kind: str, handle: ir.Value) -> None:
        self.jump(c.address(f"duckdb_v2_{kind}_destroy"), self._slot(handle))

    def finished(self) -> ir.Function:
        self.builder.ret(_WORD(0))
        return self.function

    def _slot(self, value: ir.Value) -> ir.Value:
        slot = self.builder.alloca(_WORD)
        self.builder.store(value, slot)
        return slot


def _write_description(module: ir.Module, entry: ir.Function) -> None:
    code = _Writer(module, "describe", 1)
    fields = {
        _LAYOUT_AT: 1,
        _NAME_AT: c.allocated(_NAME + b"\0"),
        _API_VERSION_AT: c.allocated(_API_VERSION + b"\0"),
        _ENTRY_AT: entry,
    }
    for at, value in fields.items():
        code.builder.store(code.word(value), code.field(code.function.args[0], at))
    code.finished()


def _write_entry(module: ir.Module, binds: Mapping[str, int]) -> ir.Function:
    add_aggregate, code = _write_adding(module), _Writer(module, "enter", 1)
    extension = code.builder.load(code.field(code.function.args[0], _EXTENSION_AT))
    context = code.builder.load(code.field(code.function.args[0], _CONTEXT_AT))
    factory = code.get("context_get_factory", context)
    anything = code.get("factory_create_type_from_id", factory, _ANY, 0, 0, 0)
    for name, bind in binds.items():
        code.jump(add_aggregate, extension, factory, anything, name, bind)
    code.destroy("logical_type", anything)
    return code.finished()


def _write_adding(module: ir.Module) -> ir.Function:
    code = _Writer(module, "add_aggregate", 5)
    extension, factory, anything, name, bind = code.function.args
    function = code.get("aggregate_function_create", factory)
    code.call("aggregate_function_set_name", function, name)
    signature = code.get("aggregate_function_get_signature", function)
    for parameter, kind in (("y", _POSITIONAL), ("x", _POSITIONALS), ("options", _NAMED)):
        code.call("function_signature_add_parameter", signature, parameter, anything, 0, kind)
    code.call("function_signature_set_return_type", signature, anything)
    for key, value in _PROPERTIES.items():
        code.call("aggregate_function_set_property", function, key, value)
    code.call("aggregate_function_set_bind_callback", function, bind)
    # With `destroy` set, DuckDB also never finalises a running window one row at a time.
    for step in STEPS:
        code.call(f"aggregate_function_set_{step}_callback", function, _write_relay(module, step))
    code.call("extension_register_aggregate_function", extension, function)
    code.destroy("aggregate_function", function)
    return code.finished()


def _write_relay(module: ir.Module, step: str) -> ir.Function:
    code = _Writer(module, step, 2)
    info, error = code.function.args
    plan = code.get(f"aggregate_function_{step}_get_bind_data", info)
    with code.builder.if_else(code.builder.icmp_unsigned("!=", plan, _WORD(0))) as branches:
        with branches[0]:
            callback = code.builder.load(code.field(plan, getattr(AggregatePlan, step).offset // 8))
            code.jump(callback, plan, info, error)
        with branches[1]:  # Ctrl-C cut the binding short
            handle = code.builder.load(code.field(error, 0))
            code.jump(c.address("duckdb_v2_error_info_set_code"), handle, c.INTERRUPT)
    return code.finished()
