"""How a call is timed, and how a comparison is written down."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


def best(*forms: Callable[[], object], budget: float = 1.5) -> float:
    """Seconds for the fastest run of the fastest form, after one run of each to warm it."""
    fastest = np.inf
    for form in forms:
        runs = [_seconds(form)]
        if runs[0] < 8:  # past that, warming is lost in the run
            runs = [_seconds(form)]
        while sum(runs) < budget / len(forms) and len(runs) < 200:
            runs.append(_seconds(form))
        fastest = min(fastest, *runs)
    return fastest


def _seconds(form: Callable[[], object]) -> float:
    start = time.perf_counter()
    form()
    return time.perf_counter() - start


def both(data, query: Callable) -> tuple[Callable, Callable]:
    """The eager and the lazy form of a Polars query."""
    return lambda: query(data), lambda: query(data.lazy()).collect()


def agree(ours, theirs, what: str, tolerance: float = 1e-7) -> None:
    np.testing.assert_allclose(np.array(ours), np.array(theirs), tolerance, 1e-10, err_msg=what)


class Result(NamedTuple):
    work: str
    ours: float
    against: str
    theirs: float
    faster: float | None = None  # target: at least this many times faster
    within: float | None = None  # target: at most this many times the other
    floor: str = ""
    unit: str = "s"

    @property
    def met(self) -> bool:
        ratio = self.theirs / self.ours
        return ratio >= (self.faster or 0) and 1 / ratio <= (self.within or np.inf)

    def cells(self) -> list[str]:
        if self.within is None:
            ratio = f"{self.theirs / self.ours:,.1f}× faster"
            target = "" if self.faster is None else f"{round(self.faster, 2):,g}×"
        else:
            ratio, target = f"{self.ours / self.theirs:.2f}× of it", f"≤ {self.within:g}×"
        verdict = target and f"{target}, {'met' if self.met else '**missed**'}"
        ours, theirs = (shown(value, self.unit) for value in (self.ours, self.theirs))
        return [self.work, ours, f"{self.against}, {theirs}", ratio, self.floor, verdict]

    def published(self) -> list[str]:
        """Without the floor and the target."""
        return self.cells()[:4]


HEADER = ["Work", "Ours", "Against", "Ratio"]


def shown(value: float, unit: str = "s") -> str:
    if unit != "s":
        return f"{value:,.0f} {unit}"
    return f"{value:,.1f} s" if value >= 10 else f"{value * 1e3:,.{1 if value < 0.1 else 0}f} ms"


def markdown(header: list[str], rows: list[list[str]]) -> str:
    used = [at for at in range(len(header)) if any(row[at] for row in rows)]
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line[at] for at in used)} |" for line in lines)
