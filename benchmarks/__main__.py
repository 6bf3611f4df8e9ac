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
# The manual shows these sections whole, and from the others the rows that help a user to choose.
WHOLE = ("drawn", "limited", "width")
CHOSEN = {
    "startup": (
        "`import polars_regstat`",
        "First result: an expression",
        "First result: `rs.fit`",
        "First result: a SQL aggregate",
        "First result: a `_by` macro",
    ),
    "memory": tuple(
        f"{scan}: {figure}, 100M rows"
        for scan in processes.SCANS
        for figure in ("peak memory", "time")
    ),
    "peers": (
        "`r2_score`, lazy",
        "`rs.score`, one model",
        "`rs.score`, four models",
        "`residuals` under `over`, lazy",
        "`regstat_summary`",
        "Two-way ANOVA: expression",
        "`diagnostics`: expression",
        "`rolling`, 3 of x, lazy",
        "2M rows, 50,000 × 200 levels",
        "Repeated measures, 2,000 groups of 30 subjects × 4 times",
        "REML, 1,000 split plots of 72 rows, 5% lost",
        "REML, 20,000 subjects × 5 visits, with dropouts",
    ),
    "slower": (
        "150 rows, 3 groups: expression",
        "6,000 rows, 50 groups: `regstat_coefficients_by`",
        "`regstat_r2` over frames of 252 rows, 1M rows",
    ),
}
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
    results: list[Result] = []
    blocks = {"machine": machine()}
    for name in arguments.sections or SECTIONS:
        header, run = SECTIONS[name]
        rows = []
        for row in run(arguments.seed) if name == "drawn" else run():
            print(" | ".join(row.cells() if isinstance(row, Result) else row), flush=True)
            (results if isinstance(row, Result) else rows).append(row)
        if name in WHOLE:
            blocks[name] = markdown(header, rows)
    # Of two comparisons of one piece of work, the first with a peer is shown.
    by_work = {one.work: one for one in reversed(results) if one.against != "limit"}
    for block, works in CHOSEN.items():
        if by_work.keys() >= set(works):
            blocks[block] = markdown(HEADER, [by_work[work].published() for work in works])
    if arguments.write:
        fill("performance.md", blocks)
    missed = [one.work for one in results if not one.met]
    print(f"\n{len(missed)} targets missed", *missed, sep="\n")


main()
