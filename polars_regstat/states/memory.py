"""How much memory this process may use, and the refusal of work that needs more."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import polars as pl
lazy import psutil

from polars_regstat.errors import LimitError

_ALWAYS_FITS = 2**27  # bytes; below this the machine is not asked
_SHARE = 0.4  # merging holds the old states and the new
_OVERLAP = 2e9  # bytes of copied windows, in one batch
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(size: float, what: str, advice: str) -> None:
    if size >= _ALWAYS_FITS and size > allowed():
        raise LimitError(
            f"{what} would take {size / 1e9:,.1f} GB of the {_total() / 1e9:,.1f} that this "
            f"process may use; {advice}"
        )


def refuse_overlap(sizes: pl.Series, columns: int) -> None:
    """Raise before an engine copies groups of these `sizes`, if they are large and share rows.

    Groups that share none are in memory already, at four bytes a row or more.
    """
    rows = int(sizes.to_numpy().sum())
    is_large = len(sizes) > 1 and 8 * rows * columns > _OVERLAP
    if is_large and 4 * rows > psutil.Process().memory_info().rss:
        raise LimitError(
            f"these overlapping windows would be copied into {8 * rows * columns / 1e9:,.1f} "
            "GB; use `regstat.rolling`, or fit by period and use `Fit.rolling`, or score by "
            "period with `rs.score` and use `Scores.rolling`, or take fewer windows at a time"
        )


def allowed() -> float:
    """How many bytes one piece of work may take."""
    return _SHARE * _total()


@cache
def _total() -> int:
    return int(min([psutil.virtual_memory().total, *_container_limits()]))


def _container_limits() -> Iterator[int]:
    """The memory limits of this process's Linux control group, and of those around it."""
    if not _OWN_GROUPS.exists():
        return
    for line in _OWN_GROUPS.read_text().splitlines():
        _, controllers, own = line.split(":", 2)
        if not controllers:
            root, name = _GROUPS, "memory.max"  # version 2
        elif "memory" in controllers.split(","):
            root, name = _GROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = Path(own.lstrip("/"))
        for folder in (group, *group.parents):
            file = root / folder / name
            if file.exists() and (limit := file.read_text().strip()).isdecimal():
                yield int(limit)
