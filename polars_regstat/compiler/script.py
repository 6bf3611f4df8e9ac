"""Starts a build. `kernels/freshness.py` runs this file in a process of its own."""

import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType


def main() -> None:
    # Numba is only to translate. The code is then optimised for each level of processor.
    os.environ.update(NUMBA_OPT="0", NUMBA_LOOP_VECTORIZE="0", NUMBA_DISABLE_JIT="0")
    # The package's own `__init__` needs Polars, which a build does not have.
    package = sys.modules["polars_regstat"] = ModuleType("polars_regstat")
    package.__path__ = [str(Path(__file__).parent.parent)]
    import_module("polars_regstat.compiler.building").build()


if __name__ == "__main__":
    main()
