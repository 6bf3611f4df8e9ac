"""Whether the compiled code is that of the sources, and the way to make it so.

The build hook runs this file alone, so it imports nothing of the package.
"""

import platform
import subprocess
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_SCRIPT = _PACKAGE / "compiler" / "script.py"
_STAMP = _PACKAGE / "kernels" / "compiled" / "sources.txt"


def build_if_stale() -> None:
    """Compile in another process, unless that was done for these sources and this platform."""
    if not _SCRIPT.exists():  # a wheel comes compiled, and has no compiler
        return
    stamp = _stamp()
    if _STAMP.exists() and _STAMP.read_text() == stamp:
        return
    print("polars_regstat: compiling the kernels, which takes about a minute", file=sys.stderr)
    done = subprocess.run([sys.executable, "-P", _SCRIPT], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"the kernels did not compile:\n{done.stdout}{done.stderr}")
    _STAMP.write_text(stamp)


def _stamp() -> str:
    import hashlib

    sources = sorted([*_PACKAGE.glob("kernels/*.py"), *_PACKAGE.glob("compiler/*.py")])
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    return f"{sys.platform} {platform.machine()} {digest}"
