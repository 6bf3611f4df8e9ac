"""Many responses, many predictors and many levels."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import polars.selectors as cs

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.panels import panel
from benchmarks.timing import Result, agree, best, both, shown


def responses() -> Iterator[Result]:
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20_000, 20)), rng.normal(size=(20_000, 1000))
    names = [f"x{at}" for at in range(20)], [f"y{at}" for at in range(1000)]
    data = pl.DataFrame(np.hstack([x, y]), [*names[0], *names[1]])
    design, formula = np.c_[np.ones(len(x)), x], " ~ ".join(map(" + ".join, names[::-1]))
    estimates = rs.fit(data, formula).coefficients()["estimate"]
    agree(estimates, np.linalg.lstsq(design, y)[0].T.ravel(), "many responses")
    ours = best(lambda: rs.fit(data, formula).coefficients())
    work = "1,000 responses, 20 predictors"
    yield Result(work, ours, "`lstsq`", best(lambda: np.linalg.lstsq(design, y)), faster=2)

    expr = pl.struct(cs.starts_with("y")).regstat.coefficients(*names[0])
    con = shapes.database(data)
    query = f"FROM regstat_coefficients_by('t', '{formula}')"
    forms = dict(zip(("eager", "lazy"), both(data, lambda frame: frame.select(expr)), strict=True))
    few = both(data.head(30), lambda frame: frame.select(expr))
    for (name, form), least in zip(forms.items(), few, strict=True):
        work, floor = f"The same: expression, {name}", f"on 30 rows {shown(best(least))}"
        yield Result(work, best(form), "`rs.fit`", ours, within=1.5, floor=floor)
    con.execute("CREATE TABLE few AS FROM t LIMIT 30")
    reading, planning = (
        shown(best(lambda text=text: con.sql(text).to_arrow_table()))
        for text in ("SELECT sum(COLUMNS(*)) FROM t", query.replace("'t'", "'few'"))
    )
    floor = f"summing the columns {reading}, on 30 rows {planning}"
    macro = best(lambda: con.sql(query).to_arrow_table())
    yield Result("The same: macro", macro, "`rs.fit`", ours, within=1.5, floor=floor)


def terms() -> Iterator[Result]:
    data = shapes.regression(20_000, 1, 300)
    formula = f"y ~ {' + '.join(shapes.predictors(data))}"
    first, second = (best(lambda t=t: rs.fit(data, formula).anova(ss_type=t)) for t in (1, 2))
    yield Result("Type II, 300 predictors", second, "Type I", first, within=2)


def levels() -> Iterator[Result]:
    data = panel(50_000, 1, 500, 104)
    dummies = data.select("store", "week").to_dummies(drop_first=True).to_numpy().astype(float)
    design, y = np.c_[np.ones(data.height), dummies], data["y"].to_numpy()

    def ours() -> pl.DataFrame:
        return rs.fit(data, "y ~ C(store) + C(week)").anova()

    agree(ours()["ss"][-1], np.linalg.lstsq(design, y)[1][0], "many levels")
    theirs = best(lambda: np.linalg.lstsq(design, y))
    yield Result("`anova` of 500 × 104 levels, 50,000 rows", best(ours), "`lstsq`", theirs)


def run() -> Iterator[Result]:
    for part in (responses, terms, levels):
        yield from part()
