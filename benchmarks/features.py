"""Scores, residuals, ANOVA, diagnostics, DuckDB and reports, each beside its peer or floor."""

import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import polars as pl
import polars_ds as pds
import polars_statistics
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats import diagnostic, stattools

import polars_regstat as rs
from benchmarks import shapes
from benchmarks.regressions import grouped, handed_over
from benchmarks.timing import Result, agree, best, both, shown
from polars_regstat.duckdb_api.plain import script
from polars_regstat.linear.choosing import fit_states
from polars_regstat.states.windows import merged

X = ["x0", "x1", "x2"]
Y = rs.col("y").regstat
LOOP_SAMPLE = 400  # groups that a statsmodels loop runs; its time is scaled up to all of them


def looped(data: pl.DataFrame, each: Callable) -> tuple[list, float]:
    sample = data.filter(pl.col("g") < LOOP_SAMPLE).to_pandas().groupby("g")
    each(sample.get_group(0))
    start = time.perf_counter()
    answers = [each(group) for _, group in sample]
    return answers, (time.perf_counter() - start) * data["g"].n_unique() / LOOP_SAMPLE


def first_shape() -> Iterator[Result]:
    data = shapes.regression(5_000_000, 1000)
    bare = 1 - ((pl.col("y") - pl.col("x0")) ** 2).sum() / (pl.col("y").var(ddof=0) * pl.len())
    forms = [grouped(data, ["g"], e) for e in (Y.r2_score("x0"), pds.query_r2("y", "x0"), bare)]
    agree(*(form[1]().sort("g")[:, 1] for form in forms[:2]), "r2_score")
    peer, (eager, lazy) = best(*forms[1]), map(best, forms[0])
    floor = f"one `sum` by group {shown(best(grouped(data, ['g'], pl.col('y').sum())[0]))}"
    yield Result("`r2_score`, eager", eager, "`query_r2`", peer, 4, floor=floor)
    floor = f"bare formula {shown(best(*forms[2]))}"
    yield Result("`r2_score`, lazy", lazy, "`query_r2`", peer, 4, floor=floor)
    weighted = data.with_columns(w=pl.col("x1").abs())
    ours, gather = (
        grouped(weighted, ["g"], e) for e in (Y.r2_score("x0", weights="w"), pl.col("y", "x0", "w"))
    )
    for at, (form, plain) in enumerate({"eager": eager, "lazy": lazy}.items()):
        floor = f"gather {shown(best(gather[at]))}"
        yield Result(
            f"`r2_score`, weighted, {form}",
            best(ours[at]),
            "unweighted",
            plain,
            within=1.5,
            floor=floor,
        )

    theirs = pds.lin_reg(*X, target="y", add_bias=True, return_pred=True).struct.field("resid")
    forms = [both(data, lambda f, e=e: f.select(e.over("g"))) for e in (Y.residuals(*X), theirs)]
    agree(*(form[0]().to_series() for form in forms), "residuals")
    peer = best(*forms[1])
    for form, call in zip(("eager", "lazy"), forms[0], strict=True):
        yield Result(f"`residuals` under `over`, {form}", best(call), "`return_pred`", peer, 1.5)

    con = shapes.database(data)
    pairs = ", ".join(
        f"covar_pop({a}, {b})" for a, b in combinations_with_replacement([*X, "y"], 2)
    )
    ours, bare = (
        lambda select=select: con.sql(f"SELECT g, {select} FROM t GROUP BY g").to_arrow_table()
        for select in ("unnest(regstat_summary(y, x0, x1, x2))", pairs)
    )
    agree(
        pl.DataFrame(ours()).sort("g")["r2"],
        rs.fit(data, "y ~ x0 + x1 + x2", by="g").summary()["r2"],
        "SQL",
    )
    yield Result("`regstat_summary`", best(ours), "bare `covar_pop`", best(bare), within=1)

    con.execute("CREATE TABLE part AS SELECT *, rowid AS i FROM t LIMIT 1000000")
    frame = "OVER (PARTITION BY g ORDER BY i ROWS 251 PRECEDING)"
    ours, bare = (
        lambda call=call: con.sql(f"SELECT {call} {frame} FROM part").to_arrow_table()
        for call in ("regstat_r2(y, x0, x1, x2)", "regr_r2(y, x0)")
    )
    name = "`regstat_r2` over frames of 252 rows, 1M rows"
    each = rs.fit(data.with_columns(g=pl.row_index() // 5), "y ~ x0 + x1 + x2", by="g")._states
    bounds = np.array([np.arange(-15, 10**6 - 15).clip(0), np.arange(1, 10**6 + 1)])
    merging, solving = best(lambda: merged(each.cells, bounds)), best(lambda: fit_states(each))
    floor = f"three merges a row {shown(merging)}, solving {shown(solving)}"
    yield Result(name, best(ours), "`regr_r2`, one predictor", best(bare), within=3, floor=floor)


def wide_aggregate() -> Iterator[Result]:
    data = shapes.regression(2_000_000, 1000, 15)
    con, call = shapes.database(data), f"regstat_summary(y, {', '.join(shapes.predictors(data))})"

    def run() -> object:
        return con.sql(f"SELECT g, unnest({call}) FROM t GROUP BY g").to_arrow_table()

    native = best(run)
    con.execute(script.temporary())
    yield Result("`regstat_summary`, 15 predictors", native, "the plain-SQL macro", best(run), 4)


def two_way() -> Iterator[Result]:
    data = shapes.factorial()

    def fitted() -> pl.DataFrame:
        return rs.fit(data, "y ~ a * b", by="g").anova()

    f = fitted().filter(term="a")["f"]
    peer = grouped(data, ["g"], polars_statistics.two_way_anova("y", "a", "b"))
    agree(f, peer[0]().sort("g")[:, 1].struct.field("a_f"), "two_way_anova")
    answers, loop = looped(data, lambda d: sm.stats.anova_lm(smf.ols("y ~ a * b", d).fit(), typ=2))
    agree(f[:LOOP_SAMPLE], [table["F"]["a"] for table in answers], "anova_lm")
    theirs = best(*peer)
    ours = {
        "expression": best(*grouped(data, ["g"], Y.anova(formula="a * b"))),
        "rs.fit": best(fitted),
    }
    for name, seconds in ours.items():
        yield Result(f"Two-way ANOVA: {name}", seconds, "`two_way_anova`", theirs, 4)
        yield Result(f"Two-way ANOVA: {name}", seconds, "statsmodels loop", loop, 1000)

    con = shapes.database(data)
    cells = "SELECT g, a, b, count(*) AS n, avg(y) AS m, var_pop(y) AS v FROM t GROUP BY ALL"
    macro, bare, lists = (
        lambda query=query: con.sql(query).to_arrow_table()
        for query in (
            "FROM regstat_anova_by('t', 'y ~ a * b', keys := ['g'])",
            cells,
            f"SELECT g, list(a), list(b), list(n), list(m), list(v) FROM ({cells}) GROUP BY g",
        )
    )
    agree(f, pl.DataFrame(macro()).filter(term="a")["f"], "regstat_anova_by")
    states = rs.fit(data, "y ~ a * b", by="g")._states
    solving = best(lambda: rs.Fit(states).anova())
    floor = f"cells listed by group {shown(best(lists))}, solving {shown(solving)}"
    yield Result(
        "`regstat_anova_by`", best(macro), "bare `GROUP BY`", best(bare), within=3, floor=floor
    )


def _checked_by_statsmodels(group) -> list[float]:
    fit = smf.ols("y ~ x0 + x1 + x2", group).fit()
    influence = fit.get_influence()
    return [
        diagnostic.linear_reset(fit, power=3, use_f=True).fvalue,
        stats.shapiro(fit.resid).statistic,
        stattools.jarque_bera(fit.resid)[0],
        stattools.durbin_watson(fit.resid),
        diagnostic.het_breuschpagan(fit.resid, fit.model.exog)[0],
        influence.ess_press,
        influence.hat_matrix_diag.max(),
        influence.cooks_distance[0].max(),
    ]


def diagnostics() -> Iterator[Result]:
    data = shapes.regression(960_000, 1).with_columns(g=shapes.factorial()["g"])

    def fitted() -> pl.DataFrame:
        return rs.fit(data, "y ~ x0 + x1 + x2", by="g").diagnostics()

    answers, loop = looped(data, _checked_by_statsmodels)
    names = (
        "reset_f shapiro_w jarque_bera durbin_watson breusch_pagan press max_leverage max_cooks_d"
    )
    agree(fitted().select(names.split()).head(LOOP_SAMPLE), answers, "diagnostics", 1e-6)
    expression = best(*grouped(data, ["g"], Y.diagnostics(*X)))
    yield Result("`diagnostics`: expression", expression, "statsmodels loop", loop, 200)
    yield Result("`diagnostics`: rs.fit", best(fitted), "statsmodels loop", loop, 200)


def small() -> Iterator[Result]:
    data = shapes.regression(150, 3)

    def timed(build: Callable[[], pl.Expr]) -> float:
        return best(*both(data, lambda frame: frame.group_by("g").agg(build())))

    peer = "polars-ds", timed(lambda: pds.lin_reg_report(*X, target="y", add_bias=True))
    tables = ("summary", "coefficients")
    expression = max(timed(lambda t=t: getattr(Y, t)(*X)) for t in tables)
    fit = max(
        best(lambda t=t: getattr(rs.fit(data, "y ~ x0 + x1 + x2", by="g"), t)()) for t in tables
    )
    floor = f"handed over {shown(timed(lambda: handed_over(['y', *X], [])))}"
    yield Result("150 rows, 3 groups: expression", expression, *peer, within=2, floor=floor)
    yield Result("150 rows, 3 groups: rs.fit", fit, *peer, within=3)

    data = shapes.regression(6000, 50)
    con, peer = shapes.database(data), pds.lin_reg_report(*X, target="y", add_bias=True)
    macro = "FROM regstat_coefficients_by('t', 'y ~ x0 + x1 + x2', keys := ['g'])"
    yield Result(
        "6,000 rows, 50 groups: `regstat_coefficients_by`",
        best(lambda: con.sql(macro).to_arrow_table()),
        "polars-ds",
        best(*grouped(data, ["g"], peer)),
        within=1,
        floor=f"binding it once, of DuckDB's two times, {shown(best(lambda: con.sql(macro)))}",
    )


def report() -> Iterator[Result]:
    data = shapes.regression(1_000_000, 2000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "report.html"
        seconds = best(lambda: rs.fit(data, "y ~ x0 + x1 + x2", by="g").report(path))
        size = path.stat().st_size / 1e6
    name = "HTML report, 2,000 groups of 500"
    yield Result(name, seconds, "limit", 5, within=1)
    yield Result(f"{name}: size", size, "limit", 15, within=1, unit="MB")


def run() -> Iterator[Result]:
    for part in (first_shape, wide_aggregate, two_way, diagnostics, small, report):
        yield from part()
