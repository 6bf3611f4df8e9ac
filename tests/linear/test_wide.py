"""The short cuts for many responses, predictors, levels and groups change no result."""

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
from engines import ENGINES, ERRORS
from helpers import assert_same, near, random_frame

import polars_regstat as rs
from polars_regstat.linear import sparse


def with_responses(rows=900):
    """Twelve that are whole, nine that miss the same rows, and three of their own kinds."""
    data, rng = random_frame(2, rows, 2, nulls=0.02).drop("y"), np.random.default_rng(0)
    y = 1e5 + rng.normal(size=(24, rows)) + data["z"].to_numpy()
    y[12:21, rng.random(rows) < 0.1] = np.nan
    y[21, 3], y[22], y[23, (data["a"] == "a2").fill_null(False)] = np.inf, 7, np.nan
    weights = pl.when(pl.row_index() % 50 > 0).then("w").otherwise(0)
    return data.with_columns(w=weights, **{f"y{at}": own for at, own in enumerate(y)})


@pytest.mark.parametrize(
    "weights", [{}, {"weights": "w"}, {"weights": "w", "weight_kind": "frequency"}]
)
@pytest.mark.parametrize("right", ["x + z + I(x + z)", "a * z + x", "z | a"])
@pytest.mark.parametrize("table", ["summary", "coefficients", "anova"])
def test_many_responses_are_as_if_alone(table, right, weights):
    data, names = with_responses(), [f"y{at}" for at in range(24)]
    formula = f"{' + '.join(names)} ~ {right}"
    together = getattr(rs.fit(data, formula, by="g", **weights), table)()
    for name in names[9:]:
        alone = getattr(rs.fit(data, f"{name} ~ {right}", by="g", **weights), table)()
        assert_same(together.filter(response=name).drop("response"), alone, 1e-7)
    assert_same(
        getattr(ENGINES["table_macro"], table)(data, formula, "g", **weights), together, 1e-7
    )
    expr = getattr(pl.struct(cs.starts_with("y")).regstat, table)(formula=right, **weights)
    found = data.group_by("g").agg(out=expr).sort("g", nulls_last=True).explode("out").unnest("out")
    assert_same(found, together, 1e-7)


@pytest.mark.parametrize("weights", [{}, {"weights": "w", "weight_kind": "frequency"}])
def test_a_macro_shares_the_work_on_long_runs_of_rows(weights):
    data = with_responses(20_000).sort("g", "h")
    formula = f"{' + '.join(f'y{at}' for at in range(24))} ~ h + x * z * u * v"
    data = data.with_columns(u=pl.col("x").sin(), v=pl.col("z").cos())
    macro, fit = ENGINES["table_macro"], rs.fit(data, formula, by="g", **weights)
    assert_same(macro.coefficients(data, formula, "g", **weights), fit.coefficients(), 1e-7)
    assert_same(macro.means(data, formula, "g", factor="h", **weights), fit.means("h"), 1e-7)


@pytest.mark.parametrize(
    ("table", "arguments"), [("means", ["a"]), ("homogeneity", ["g"]), ("cross_validate", ["g"])]
)
def test_other_tables_of_many_responses(table, arguments):
    data = with_responses()
    fit = rs.fit(data, "a + z", responses=cs.starts_with("y"), by=["h", "g"])
    together = getattr(fit, table)(*arguments)
    for name in ("y0", "y13", "y23"):
        alone = getattr(rs.fit(data, f"{name} ~ a + z", by=["h", "g"]), table)(*arguments)
        assert_same(together.filter(response=name).drop("response"), alone, 1e-7)


def test_a_struct_of_responses():
    data = pl.DataFrame(np.random.default_rng(0).normal(size=(40, 60)))
    ys, fit = cs.exclude("column_0"), rs.fit(data, "column_0", responses=cs.all())
    for source in (data.select(pl.struct(ys).alias("s"), "column_0"), data):
        y = pl.col("s") if "s" in source else pl.struct(ys)
        found = source.select(out=y.regstat.summary("column_0")).explode("out").unnest("out")
        assert_same(found, fit.summary())
    with pytest.raises(ERRORS, match="only tables of groups"):
        data.select(pl.struct(ys).regstat.residuals("column_0"))


@pytest.mark.parametrize("ss_type", [1, 2, 3])
@pytest.mark.parametrize(
    "formula", ["y ~ C(s) + a * x", "y ~ x + a + b + C(s) + C(region) + I(s^2)"]
)
def test_a_factor_of_many_levels(monkeypatch, formula, ss_type):
    data = random_frame(4, 3000, 2, nulls=0.01).with_columns(s=pl.row_index() % 70)
    data = data.with_columns(pl.col("x", "y") + 1e4, region=pl.col("s") // 10).remove(g=1, s=5)

    def tables():
        fit = rs.fit(data.drop_nulls("g"), formula, by="g", weights="w")
        return fit.anova(ss_type=ss_type), fit.coefficients(se="hc1"), fit.diagnostics()

    calls, condensed = [], sparse.condensed
    monkeypatch.setattr(sparse, "condensed", lambda *given: calls.append(1) or condensed(*given))
    found = tables()
    assert calls
    monkeypatch.setattr(sparse, "_WIDE", 10**6)
    for ours, plain in zip(found, tables(), strict=True):
        assert_same(ours, plain, 1e-7, 1e-9)


def test_type_two_where_one_group_is_aliased(formula_engine):
    data = random_frame(6, 300).with_columns(
        v=pl.when(g=1).then(pl.col("x") * 2).otherwise(pl.col("z") ** 2)
    )
    table, terms = formula_engine.anova(data, "y ~ x + z + v + b", "g"), ["x", "z", "v", "b"]
    fit = rs.fit(data, "y ~ x + z + v + b", by="g")
    for term in terms:
        dropped = fit.compare(" + ".join(other for other in terms if other != term))
        assert table.filter(term=term)["df", "ss"].rows() == near(dropped["df", "ss"].rows())


@pytest.mark.parametrize("groups", [4096, 5000, 70_000])
def test_shuffled_rows_in_many_groups(groups):
    data = random_frame(7, 200_000, groups, nulls=0.01).with_columns(
        g=pl.when(pl.col("w") == 4).then(17).otherwise("g")
    )
    found, wanted = (
        rs.fit(rows, "y ~ x", by="g", weights="w").summary()[
            "g", "n", "n_dropped", "ss_total", "ss_resid"
        ]
        for rows in (data, data.sort("g"))
    )
    assert_same(found, wanted, 1e-7)
    assert found["n"].sum() == data.drop_nulls(["x", "y"]).height
