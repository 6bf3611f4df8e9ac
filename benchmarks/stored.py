"""Tables of states and estimates by name, each beside the call that it saves or resembles."""

from collections.abc import Callable, Iterator

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.timing import Result, best

FORMULA = "y ~ x0 + x1 + x2"


def run() -> Iterator[Result]:
    yield from _calls("6,000 rows, 50 groups", 6000, 50)
    yield from _calls("10M rows, 10,000 groups", 10_000_000, 10_000)


def _calls(size: str, rows: int, groups: int) -> Iterator[Result]:
    data = shapes.regression(rows, groups)
    con, fit, y = shapes.database(data), rs.fit(data, FORMULA, by="g"), rs.col("y").regstat

    def macro(name: str, source: str = "t", more: str = "") -> str:
        return f"FROM regstat_{name}_by('{source}', '{FORMULA}', keys := ['g']{more})"

    def sql(text: str) -> Callable[[], object]:
        return lambda: con.sql(text).to_arrow_table()

    con.sql(f"CREATE TABLE models AS {macro('state')}; CREATE TABLE fresh AS FROM t LIMIT 5000")
    new, x = ", new := 'fresh'", ("x0", "x1", "x2")
    pairs = {
        "`regstat_state_by`": (sql(macro("state")), "`summary`", sql(macro("summary"))),
        "`regstat_predict_by`, from states": (
            sql(macro("predict", "models", new)),
            "from rows",
            sql(macro("predict", "t", new)),
        ),
        "`fit.states`": (fit.states, "`coefficients`", fit.coefficients),
    }
    forms = {
        "`fit.estimates`": lambda name: getattr(fit, name),
        "The `estimates` expression": lambda name: (
            lambda: data.group_by("g").agg(getattr(y, name)(*x))
        ),
        "`regstat_estimates`": lambda name: sql(
            f"SELECT regstat_{name}(y, x0, x1, x2) FROM t GROUP BY g"
        ),
        "`regstat_estimates_by`": lambda name: sql(macro(name)),
    }
    pairs |= {
        n: (form("estimates"), "`coefficients`", form("coefficients")) for n, form in forms.items()
    }
    for name, (ours, against, other) in pairs.items():
        yield Result(
            f"{size}: {name}", best(ours, budget=0.5), against, best(other, budget=0.5), within=2
        )
