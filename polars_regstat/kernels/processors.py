"""The levels of processor that code is compiled for, and which of them this one can run."""

from typing import Any

from llvmlite import binding as llvm

# Each level of the x86-64 ABI, with the instructions that it adds to those before it.
_X86 = {
    "x86-64": "",
    "x86-64-v3": "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3 "
    "avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave",
    "x86-64-v4": "avx512f avx512bw avx512cd avx512dq avx512vl",
}


def levels() -> dict[str, str]:
    """This platform's levels, from the baseline up."""
    return _X86 if llvm.get_process_triple().startswith("x86_64") else {"generic": ""}


def best_level(highest: str | None = None) -> str:
    """The last level, up to any `highest`, whose instructions this processor and system have."""
    if highest and highest not in levels():
        raise ValueError(f"a level of processor is one of {', '.join(levels())}, got {highest!r}")
    best, features = "", llvm.get_host_cpu_features() if len(levels()) > 1 else {}
    for level, added in levels().items():
        if (best and best == highest) or not all(features.get(name) for name in added.split()):
            break
        best = level
    return best


def target_machine(level: str = "") -> Any:
    """The settings with which code is made and loaded. They are those of Numba's own JIT."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(cpu=level, opt=3, reloc=relocation, jit=True)
