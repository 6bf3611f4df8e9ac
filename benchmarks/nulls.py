"""`python -m benchmarks.nulls [--write]`: how often unbalanced designs reject a true null."""

import sys

import numpy as np
import polars as pl

import polars_regstat as rs
from benchmarks.pages import fill
from benchmarks.timing import markdown


def _frame(y: np.ndarray, kept: np.ndarray, *names: str) -> pl.DataFrame:
    columns = dict(zip(("g", *names), np.indices(y.shape), strict=True)) | {"y": y}
    kept = np.broadcast_to(kept, y.shape)
    return pl.DataFrame({name: values[kept] for name, values in columns.items()})


def split_plots(rng: np.random.Generator, trials: int) -> pl.DataFrame:
    """Six blocks, three varieties and four doses, with 5% of the plots lost."""
    shapes = [(6, 1, 1), (6, 3, 1), (6, 3, 4)]
    y = sum(rng.normal(size=(trials, *shape)) for shape in shapes)
    return _frame(y, rng.random(y.shape) > 0.05, "block", "variety", "dose")


def tanks(rng: np.random.Generator, trials: int) -> pl.DataFrame:
    """Four tanks of eight readings get one diet, and sixteen tanks of three get the other."""
    y = rng.normal(size=(trials, 20, 1)) + rng.normal(size=(trials, 20, 8))
    kept = np.arange(8) < np.where(np.arange(20) < 4, 8, 3)[:, None]
    return _frame(y, kept, "tank", "reading").with_columns(diet=pl.col("tank") < 4)


def visits(rng: np.random.Generator, trials: int, subjects: int = 24) -> pl.DataFrame:
    """Five visits, before the last of which 30% leave. Each subject has a slope, so ε is 0.4."""
    level, slope = rng.normal(size=(2, trials, subjects, 1))
    y = 2 * level + 0.8 * slope * np.arange(5) + rng.normal(size=(trials, subjects, 5))
    stays = np.where(rng.random(level.shape) < 0.3, rng.integers(1, 5, level.shape), 5)
    frame = _frame(y, np.arange(5) < stays, "subject", "visit")
    return frame.with_columns(arm=pl.col("subject") % 2)


NULL_DESIGNS = {
    "A split plot with lost plots": (split_plots, "C(variety) * C(dose) + Error(block / variety)"),
    "Unit sizes that go with the treatment": (tanks, "diet + Error(tank)"),
    "Dropouts, without sphericity": (visits, "C(arm) * C(visit) + Error(subject)"),
}


def rejection_rates(kind: str, trials: int) -> dict[str, float]:
    simulate, formula = NULL_DESIGNS[kind]
    data = simulate(np.random.default_rng(0), trials)
    tests = rs.fit(data, f"y ~ {formula}", by="g").anova().remove(term="Error")
    assert tests["p_value"].null_count() == 0
    rejected = (pl.coalesce("p_gg", "p_value") < 0.05).mean()
    return dict(tests.group_by("term", maintain_order=True).agg(rejected).rows())


if __name__ == "__main__":
    rows = [
        [
            kind,
            ", ".join(
                f"`{term}` {rate:.1%}" for term, rate in rejection_rates(kind, 20_000).items()
            ),
        ]
        for kind in NULL_DESIGNS
    ]
    print(table := markdown(["Design", "Rejected"], rows))
    if "--write" in sys.argv:
        fill("designs.md", {"nulls": table})
