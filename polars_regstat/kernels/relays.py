"""C functions that can be handed out now, and lead to kernels that are compiled later.

DuckDB takes an aggregate's callbacks when a database opens, which is too early to load Numba.
Callbacks in Python would take the GIL for each of the many small calls that a window makes.
"""

import ctypes
from collections.abc import Sequence

from llvmlite import binding, ir

_WORD = ir.IntType(64)


def relays(table: ctypes.Array[ctypes.c_int64], slots: Sequence[int]) -> list[int]:
    """For each slot, the address of `f(a, b)`, which calls `table[slot](table, a, b)`."""
    module, start = ir.Module(), ctypes.addressof(table)
    target = ir.FunctionType(ir.VoidType(), [_WORD] * 3)
    for slot in slots:
        relay = ir.Function(module, ir.FunctionType(ir.VoidType(), [_WORD] * 2), f"relay{slot}")
        builder = ir.IRBuilder(relay.append_basic_block())
        entry = builder.load(builder.inttoptr(_WORD(start + 8 * slot), _WORD.as_pointer()))
        builder.call(builder.inttoptr(entry, target.as_pointer()), [_WORD(start), *relay.args])
        builder.ret_void()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_default_triple().create_target_machine(opt=0, jit=True)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), machine)
    engine.finalize_object()
    ctypes.pythonapi.Py_IncRef(ctypes.py_object((engine, table)))  # DuckDB may call them to the end
    return [engine.get_function_address(f"relay{slot}") for slot in slots]
