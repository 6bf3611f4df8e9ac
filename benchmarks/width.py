"""Every public feature through every interface, and inputs that nothing was tuned to."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
import polars_ds as pds

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.regressions import grouped
from benchmarks.timing import agree, best, both, shown

Y = rs.col("y").regstat
INPUT_HEADER = ["Input", "polars-ds", "Expression", "`rs.fit`", "`regstat_summary_by`"]
FEATURE_HEADER = ["Feature", "`rs.fit`", "Expression", "DuckDB"]


def _inputs() -> Iterator[tuple[str, pl.DataFrame, list[str]]]:
    rng = np.random.default_rng(5)
    data = shapes.regression(3_000_000, 3000, 4, seed=5)
    x, rows = pl.col(shapes.predictors(data)), data.height
    yield "Plain", data, ["g"]
    yield "Long text keys", data.with_columns(g=pl.format("customer-segment-{}", "g")), ["g"]
    yield (
        "Two keys",
        data.with_columns(g=pl.col("g") // 50, h=(pl.col("g") % 50).cast(str)),
        ["g", "h"],
    )
    yield "Keys far apart", data.with_columns(pl.col("g") * 982_451_653), ["g"]
    yield (
        "Skewed group sizes",
        data.with_columns(g=(2000 * rng.random(rows) ** 6).astype(int)),
        ["g"],
    )
    holed = (pl.when(pl.Series(rng.random(rows) > 0.05)).then(name) for name in ("x0", "y"))
    yield "5% nulls", data.with_columns(holed), ["g"]
    yield "Float32", data.with_columns(x.cast(pl.Float32), pl.col("y").cast(pl.Float32)), ["g"]
    yield "Integers", data.with_columns((x * 100).cast(pl.Int32)), ["g"]
    yield (
        "300 chunks",
        pl.concat([part.clone().rechunk() for part in data.iter_slices(10_000)]),
        ["g"],
    )
    yield "Weights (polars-ds without)", data.with_columns(w=rng.random(rows) + 0.5), ["g"]


def inputs() -> Iterator[list[str]]:
    """3M rows, 3,000 groups and 4 predictors, varied one way at a time."""
    for name, data, by in _inputs():
        x, weights = shapes.predictors(data), "w" if "w" in data else None
        formula, con = f"y ~ {' + '.join(x)}", shapes.database(data)
        # Its weighted report does not run on Polars 2.
        report = pds.lin_reg_report(*x, target="y", add_bias=True, null_policy="skip")
        peer = grouped(data, by, report)
        ours = rs.fit(data, formula, by=by).coefficients().filter(term="x0")
        theirs = peer[0]().sort(by)[:, -1].list.first().struct.field("beta")
        agree(ours["estimate"], theirs, name, 1e-6)
        query = f"FROM regstat_summary_by('t', '{formula}', keys := {by}, weights := {weights!r})"
        times = [
            best(*peer),
            best(*grouped(data, by, Y.summary(*x, weights=weights))),
            best(
                lambda d=data, f=formula, b=by, w=weights: rs.fit(d, f, by=b, weights=w).summary()
            ),
            best(lambda c=con, q=query: c.sql(q.replace("None", "NULL")).to_arrow_table()),
        ]
        yield [name, shown(times[0]), *(f"{shown(t)} ({times[0] / t:.1f}×)" for t in times[1:])]


def _calls(data: pl.DataFrame, folder: Path) -> dict[str, tuple]:
    """Each feature's call through `rs.fit`, an expression and DuckDB; None where it has none."""
    con, right = shapes.database(data), "a * b + x0"

    def fit(terms: str = right) -> rs.Fit:
        return rs.fit(data, f"y ~ {terms}", by="g")

    def agg(expr: pl.Expr) -> tuple:
        return grouped(data, ["g"], expr)

    def over(expr: pl.Expr) -> tuple:
        return both(data, lambda frame: frame.select(expr.over("g")))

    def sql(query: str) -> Callable:
        return lambda: con.sql(query).to_arrow_table()

    def aggregate(call: str) -> Callable:
        return sql(f"SELECT g, regstat_{call} FROM t GROUP BY g")

    def table(name: str, right: str = right, **options: object) -> tuple:
        named = "".join(f", {key} := {value!r}" for key, value in options.items())
        expr = getattr(Y, name)(formula=right, **options)
        return (
            lambda: getattr(fit(right), name)(**options),
            (over if name == "augment" else agg)(expr),
            sql(f"FROM regstat_{name}_by('t', 'y ~ {right}', keys := ['g']{named})"),
        )

    held, path = fit(), folder / "fit.parquet"
    held.save(path)
    states = data.group_by("g").agg(Y.state(formula=right))
    summaries = held.summary()
    return {
        "`ss_total`": (None, agg(Y.ss_total()), aggregate("ss_total(y)")),
        "`score`": (
            lambda: rs.score(data, "y", "x0", by="g").summary(),
            agg(Y.score("x0")),
            aggregate("score(y, x0)"),
        ),
        "`r2`, one predictor": (
            lambda: fit("x0").summary(),
            agg(Y.r2("x0")),
            aggregate("r2(y, x0)"),
        ),
        "`regstat_line`": (None, None, aggregate("line(y, x0)")),
        "`summary`": table("summary"),
        "`coefficients`": table("coefficients"),
        "`estimates`": table("estimates"),
        "`coefficients`, HC3": table("coefficients", se="hc3"),
        "`coefficients`, clustered": table("coefficients", cluster="b"),
        "`anova`, Type II": table("anova"),
        "`anova`, Type III": table("anova", ss_type=3),
        "`augment`": table("augment"),
        "`residuals`": (None, over(Y.residuals(formula=right)), None),
        "`diagnostics`": table("diagnostics", order_by="x0"),
        "`state`": (fit, agg(Y.state(formula=right)), aggregate("state(y, x0)")),
        "`p_adjust`": (
            lambda: fit().anova(p_adjust="bh"),
            None,
            sql(f"FROM regstat_anova_by('t', 'y ~ {right}', keys := ['g'], p_adjust := 'bh')"),
        ),
        "`marginal`": table("marginal"),
        "`vcov`": table("vcov"),
        "`importance`": table("importance"),
        "`compare`": table("compare", reduced="a + b"),
        "`test`": table("test", hypothesis="x0 = 1"),
        "`lack_of_fit`": table("lack_of_fit"),
        "`coefficients`, Newey-West": table("coefficients", se="hac"),
        "`oneway`": (lambda: fit("b").oneway(),),
        "`means`": table("means", factor="b"),
        "`pairwise`, within": table("pairwise", factor="b", within="a"),
        "`pairwise`, Dunnett": table("pairwise", factor="b", control="b0"),
        "`contrast`": table("contrast", factor="b", contrasts={"rise": {"b0": -1, "b3": 1}}),
        "`anova`, `b + Error(a / b)`": table("anova", "b + Error(a / b)"),
        "`variance_components`": table("variance_components", "1 + Error(a * b)"),
        "`coefficients`, absorbed": table("coefficients", "x0 | a + b"),
        "`predict`, interval": (lambda: fit().predict(data, interval="prediction"),),
        "`inverse`": (lambda: fit("x0").inverse(data),),
        "`homogeneity`": (lambda: fit().homogeneity("g"),),
        "`cross_validate`": (lambda: fit().cross_validate("g"),),
        "`rs.anova_table`": (lambda: rs.anova_table(summaries),),
        "`rollup`": (lambda: held.rollup([]),),
        "`merge`": (lambda: held.merge(held),),
        "`save`": (lambda: held.save(path),),
        "`rs.load`": (lambda: rs.load(path),),
        "`rs.from_state`": (lambda: rs.from_state(states),),
        "`plot`": (lambda: held.plot("residuals"),),
        "`report`": (lambda: held.report(folder / "report.html"),),
    }


def features() -> Iterator[list[str]]:
    """`y ~ a * b + x0` in groups of 48 rows: 5 groups, then 10,000."""
    with tempfile.TemporaryDirectory() as folder:
        sizes = []
        for groups in (5, 10_000):
            (place := Path(folder) / str(groups)).mkdir()
            sizes.append(_calls(shapes.factorial(groups, seed=7), place))
        for name in sizes[0]:
            cells = [_timed(calls) for calls in zip(*(size[name] for size in sizes), strict=True)]
            yield [name, *cells, *[""] * (3 - len(cells))]
    yield from _wide_models()


def _timed(calls: tuple) -> str:
    forms = (call if isinstance(call, tuple) else (call,) for call in calls if call is not None)
    return " / ".join(shown(best(*form, budget=0.3)) for form in forms)


def _wide_models() -> Iterator[list[str]]:
    rng = np.random.default_rng(9)
    data = shapes.regression(2_000_000, 10, 1, seed=9)
    for levels in (5, 500):
        frame = data.with_columns(a=pl.Series(rng.integers(0, levels, data.height)).cast(str))
        con = shapes.database(frame)
        calls = (
            lambda f=frame: rs.fit(f, "y ~ a + x0", by="g").anova(),
            grouped(frame, ["g"], Y.anova("a", "x0")),
            lambda c=con: c.sql(
                "FROM regstat_anova_by('t', 'y ~ a + x0', keys := ['g'])"
            ).fetchall(),
        )
        yield [f"`anova`, 2M rows, 10 groups, {levels} levels", *(_timed((c,)) for c in calls)]
    names = [f"y{at}" for at in range(200)]
    frame = shapes.regression(100_000, 100, seed=9)
    frame = frame.with_columns(**{name: rng.normal(size=frame.height) for name in names})
    formula, con = f"{' + '.join(names)} ~ x0 + x1 + x2", shapes.database(frame)
    calls = (
        lambda: rs.fit(frame, formula, by="g").summary(),
        grouped(frame, ["g"], pl.struct(names).regstat.summary("x0", "x1", "x2")),
        lambda: con.sql(f"FROM regstat_summary_by('t', '{formula}', keys := ['g'])").fetchall(),
    )
    yield ["`summary`, 100,000 rows, 100 groups, 200 responses", *(_timed((c,)) for c in calls)]
