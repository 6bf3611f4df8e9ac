"""All kernels compiled into one object file for each level of processor."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm

from polars_regstat.files import replacing
from polars_regstat.kernels import loading, processors

# What the code may ask of C's library. Any other name could be missing on some platform, and LLVM
# would then abort the process that loads it.
_C_LIBRARY = {"calloc", "free", "atan2", "erfc", "expm1", "floor", "lgamma", "log1p", "sqrt"}
# No array in a kernel has an owner, so these replace Numba's counting of references.
_NO_COUNTING = """
define void @NRT_incref(ptr %owner) { ret void }
define void @NRT_decref(ptr %owner) { ret void }
"""


def build() -> None:
    module = _translated()
    needed = [f.name for f in module.functions if f.is_declaration]
    python = [name for name in needed if name.startswith("Py")]
    duckdb = [name for name in needed if name.startswith("duckdb_")]
    others = {name for name in needed if not name.startswith("llvm.")}
    if unknown := others.difference(python, duckdb, _C_LIBRARY):
        raise SystemExit(
            f"the kernels call {', '.join(sorted(unknown))}, which the loader does not provide; "
            "a name with NRT means that one allocates an array, in place of using `scratch.py`"
        )
    loading.COMPILED.mkdir(exist_ok=True)
    for level in processors.levels():
        path = _write(f"{level}.o", _object_code(module.clone(), level))
        loading.load(path)  # if LLVM has added a call that cannot be resolved, this fails here
    _write("contents.json", json.dumps({"python": python, "duckdb": duckdb}).encode())


def _translated() -> Any:
    """One module of LLVM's code, in which only the kernels and callbacks are visible."""
    _give_meaning("lanes")
    language = _give_meaning("language")
    for path in sorted(loading.COMPILED.parent.glob("*.py")):
        if any(mark in path.read_text("utf-8") for mark in ("\n@kernel", "\n@callback")):
            import_module(f"polars_regstat.kernels.{path.stem}")
    from polars_regstat.compiler import exporting

    module = llvm.parse_assembly(_NO_COUNTING)
    module.triple = llvm.get_process_triple()
    for function in language.kernels:
        module.link_in(exporting.kernel_module(function))
    for function in language.callbacks:
        module.link_in(exporting.callback_module(function))
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration:
            value.linkage = "external" if value.name.startswith("regstat_") else "internal"
    builder = llvm.create_pass_builder(processors.target_machine(), _tuning(0))
    unused = llvm.create_new_module_pass_manager()
    unused.add_global_dead_code_eliminate_pass()
    unused.run(module, builder)
    return module


def _give_meaning(name: str) -> Any:
    """Put the compiler's version of a module in the place of its stand-in."""
    module = sys.modules[f"polars_regstat.kernels.{name}"] = import_module(f"{__package__}.{name}")
    setattr(sys.modules["polars_regstat.kernels"], name, module)
    return module


def _object_code(module: Any, level: str) -> bytes:
    machine = processors.target_machine(level)
    builder = llvm.create_pass_builder(machine, _tuning(3))
    builder.getModulePassManager().run(module, builder)
    code: bytes = machine.emit_object(module)
    return code


def _tuning(speed: int) -> Any:
    options = llvm.create_pipeline_tuning_options(speed_level=speed)
    options.loop_vectorization = True
    return options


def _write(name: str, content: bytes) -> Path:
    with replacing(loading.COMPILED / name) as draft:
        draft.write_bytes(content)
    return loading.COMPILED / name
