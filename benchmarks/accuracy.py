"""`python -m benchmarks.accuracy [--write]`: correct digits on NIST's certified problems."""

import json
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path

import duckdb
import polars as pl
import polars_ds as pds
import polars_ols  # noqa: F401 (registers a namespace)
import polars_statistics

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.pages import DOCS, fill
from benchmarks.timing import markdown
from polars_regstat.duckdb_api.plain import script

NIST = (
    Path(os.environ.get("REGSTAT_REFERENCE", DOCS.parent.parent / "shared" / "reference")) / "nist"
)


def digits(answer: Callable[[], list], certified: list[str]) -> str:
    """The fewest correct digits among the values, up to 15; or why there are none."""
    try:
        found = answer()
    except pl.exceptions.PolarsError, duckdb.Error:
        return "error"
    if isinstance(found, str):
        return found
    errors = [
        math.inf if ours is None or math.isnan(ours) else abs(ours - right) / (abs(right) or 1)
        for ours, right in zip(found, map(float, certified), strict=True)
    ]
    return f"{max(0, min(15, -math.log10(max(*errors, 1e-16)))):z.1f}"


def regression(data: pl.DataFrame, problem: dict) -> list[str]:
    formula, certified = problem["formula"], problem["certified"]
    intercept, terms = "(Intercept)" in problem["terms"], [t for t in problem["terms"] if "x" in t]
    plain = {f"t{at}": pl.sql_expr(t.replace("I(x^", "pow(x, ")) for at, t in enumerate(terms)}
    wide, x = data.select("y", **plain), list(plain)
    con, fit = shapes.database(wide.with_columns(data.drop("y"))), rs.fit(data, formula)

    def aggregate(*options: str) -> list | str:
        call = f"regstat_coefficients(y, {', '.join([*x, *options])})"
        table = con.sql(f"SELECT unnest({call}, recursive := true) FROM t").pl()
        return (
            "flagged"
            if table["fit_status"][0] == "ill_conditioned"
            else table["estimate"].to_list()
        )

    def in_plain_sql() -> list | str:
        con.execute(script.temporary())
        return aggregate() if intercept else "n/a"

    def peer(expr: pl.Expr, field: str) -> list:
        result = wide.select(expr).to_series().struct.unnest()
        values = result[field].to_list()
        values = values[0] if isinstance(values[0], list) else values
        first = result["intercept"].to_list() if "intercept" in result else values[len(x) :]
        return first + values[: len(x)] if intercept else values[: len(x)]

    answers = [
        lambda: fit.coefficients()["estimate"].to_list(),
        lambda: (
            con.sql(f"FROM regstat_coefficients_by('t', '{formula}')").pl()["estimate"].to_list()
        ),
        lambda: aggregate(f"intercept := {intercept}"),
        in_plain_sql,
        lambda: peer(pds.lin_reg_report(*x, target="y", add_bias=intercept), "beta"),
        lambda: peer(
            pl.col("y").least_squares.ols(*x, add_intercept=intercept, mode="statistics"),
            "coefficients",
        ),
        lambda: peer(polars_statistics.ols("y", *x, add_intercept=intercept), "coefficients"),
    ]
    ours_resid = digits(lambda: fit.summary()["ss_resid"].to_list(), [certified["ss_resid"]])
    scored = [digits(answer, certified["coefficients"]) for answer in answers]
    return [
        *scored,
        *recorded(problem, "coefficients"),
        ours_resid,
        recorded(problem, "ss_resid")[0],
    ]


def anova(data: pl.DataFrame, problem: dict) -> list[str]:
    formula, con = problem["formula"], shapes.database(data)
    answers = [
        lambda: rs.fit(data, formula).summary()["f"].to_list(),
        lambda: con.sql(f"FROM regstat_summary_by('t', '{formula}')").pl()["f"].to_list(),
    ]
    return [
        *(digits(answer, [problem["certified"]["f"]]) for answer in answers),
        *recorded(problem, "f"),
    ]


def recorded(problem: dict, what: str) -> list[str]:
    peers = problem["peer_digits"]
    return [
        f"{entry[what]:.1f}"
        for entry in (peers["r_lm"], peers["statsmodels_pinv"], problem["float64_ceiling"])
    ]


def main() -> None:
    rows = {"regression": [], "anova": []}
    for name, problem in json.loads((NIST / "certified.json").read_text()).items():
        data = pl.read_csv(NIST / problem["data"], infer_schema=False).cast(pl.Float64)
        score = regression if problem["kind"] == "regression" else anova
        rows[problem["kind"]].append([name, *score(data, problem)])
    ours, others = ["StackInput", "Polars", "`_by` macros"], ["R", "statsmodels", "Ceiling"]
    plugins = ["Aggregates", "Plain SQL", "polars-ds", "polars-ols", "polars-statistics"]
    blocks = {
        "regression": markdown(
            [*ours, *plugins, *others, "`ss_resid`: Polars", "R"], rows["regression"]
        ),
        "anova": markdown([*ours, *others], rows["anova"]),
    }
    print(*blocks.values(), sep="\n\n")
    if "--write" in sys.argv:
        fill("accuracy.md", blocks)


main()
