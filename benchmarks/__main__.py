"""`python -m benchmarks [SECTION …] [--write]`: time everything, and print the ratios."""

import argparse
import os
import platform
from importlib.metadata import version
from pathlib import Path

from benchmarks import (
    designs,
    drawn,
    effects,
    features,
    models,
    panels,
    processes,
    regressions,
    scores,
    stored,
    wide,
    width,
    windows,
)
from benchmarks.pages import fill
from benchmarks.timing import HEADER, Result, markdown

SECTIONS = {
    "drawn": (drawn.HEADER, drawn.run),
    "regressions": (HEADER, regressions.run),
    "wide": (HEADER, wide.run),
    "features": (HEADER, features.run),
    "scores": (HEADER, scores.run),
    "stored": (HEADER, stored.run),
    "effects": (HEADER, effects.run),
    "models": (HEADER, models.run),
    "panels": (HEADER, panels.run),
    "designs": (HEADER, designs.run),
    "windows": (HEADER, windows.run),
    "startup": (HEADER, processes.startup),
    "memory": (HEADER, processes.memory),
    "limited": (processes.LIMITED_HEADER, processes.limited),
    "passes": (HEADER, processes.second_passes),
    "inputs": (width.INPUT_HEADER, width.inputs),
    "width": (width.FEATURE_HEADER, width.features),
}
UNPUBLISHED = ("effects", "regressions", "wide", "models", "passes", "inputs")
PACKAGES = (
    "polars duckdb numpy scipy polars-ds polars-ols polars-statistics pyfixest pingouin "
    "statsmodels lme-python"
)


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    cpu = next(
        (line.split(":")[1].strip() for line in lines if "model name" in line), platform.machine()
    )
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES.split())
    return f"{cpu}, {os.cpu_count()} cores, Linux, Python {platform.python_version()}; {versions}."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument(
        "--write", action="store_true", help="put the tables in docs/performance.md"
    )
    parser.add_argument("--seed", type=int, default=0, help="draws the shapes of `drawn`")
    arguments = parser.parse_args()
    missed = []
    for name in arguments.sections or SECTIONS:
        header, run = SECTIONS[name]
        rows = []
        for row in run(arguments.seed) if name == "drawn" else run():
            rows.append(row.published() if isinstance(row, Result) else row)
            print(" | ".join(row.cells() if isinstance(row, Result) else row), flush=True)
            if isinstance(row, Result) and not row.met:
                missed.append(row.work)
        if arguments.write and name not in UNPUBLISHED:
            fill("performance.md", {"machine": machine(), name: markdown(header, rows)})
    print(f"\n{len(missed)} targets missed", *missed, sep="\n")


main()
