"""Sixteen doubles at once, in whatever vectors the processor has.

LLVM's own vectoriser falls back to scalars on short loops, and most of ours are short. As with
`language.py`, the compiler puts its own version in the place of this module.
"""

from collections.abc import Callable
from typing import Any

from polars_regstat.kernels.language import compiled_only

LANES = 16  # two AVX-512 registers, which hides the latency of a running sum

Lanes = Any

load: Callable[[int], Lanes] = compiled_only  # from an address
store: Callable[[int, Lanes], None] = compiled_only  # at an address
prefetch: Callable[[int], None] = compiled_only  # a hint, for which any address is safe
spread: Callable[[float], Lanes] = compiled_only  # one value in every lane
plus: Callable[[Lanes, Lanes], Lanes] = compiled_only
minus: Callable[[Lanes, Lanes], Lanes] = compiled_only
times: Callable[[Lanes, Lanes], Lanes] = compiled_only
over: Callable[[Lanes, Lanes], Lanes] = compiled_only
multiply_add: Callable[[Lanes, Lanes, Lanes], Lanes] = compiled_only  # a * b + c
where_positive: Callable[[Lanes, Lanes, Lanes], Lanes] = compiled_only  # b where a > 0, else c
total: Callable[[Lanes], float] = compiled_only
