"""Tables that merge or refit states, beside the fit itself."""

from collections.abc import Iterator

import polars as pl

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.timing import Result, best, shown
from polars_regstat.linear.choosing import fit_states

FROM_STATES = {
    "`homogeneity`": lambda fit: fit.homogeneity("period"),
    "`cross_validate`": lambda fit: fit.cross_validate("period"),
    "`Fit.rolling`": lambda fit: fit.rolling("period", window_size=12),
}


def importance() -> Iterator[Result]:
    data = shapes.regression(1_000_000, 10_000, 8)
    formula = f"y ~ {' + '.join(shapes.predictors(data))}"
    ours = best(lambda: rs.fit(data, formula, by="g").importance())
    plain = best(lambda: rs.fit(data, formula, by="g").summary())
    yield Result("`importance`, 8 terms", ours, "`summary`", plain, within=10)


def timed(groups: int) -> dict[str, float]:
    data = shapes.regression(20 * groups, groups)
    data = data.with_columns(store=pl.col("g") // 100, period=pl.col("g") % 100)

    def fitted() -> rs.Fit:
        return rs.fit(data, "y ~ x0 + x1 + x2", by=["store", "period"])

    states = fitted()._states
    times = {name: best(lambda f=call: f(rs.Fit(states))) for name, call in FROM_STATES.items()}
    return {"fit": best(fitted), "solving": best(lambda: fit_states(states, basis=True)), **times}


def run() -> Iterator[Result]:
    yield from importance()
    small, large = timed(10_000), timed(100_000)
    for name in FROM_STATES:
        work = f"{name}, 100,000 groups"
        floor = f"solving once {shown(large['solving'])}"
        yield Result(work, large[name], "the fit", large["fit"], within=3, floor=floor)
        yield Result(work, large[name], "10,000 groups", small[name], within=11)
