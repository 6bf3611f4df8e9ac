"""`center(x)`, `y ~ .`, and keys, weights and responses that are computed or selected."""

import duckdb
import polars as pl
import polars.selectors as cs
import pytest
from engines import ERRORS
from helpers import assert_same, near, random_frame

import polars_regstat as rs

DATA = random_frame(5, 200, 3, nulls=0.05).drop_nulls("g")
NAMELESS = cs.exclude("term", "x", "z")


def centred(data, keys):
    used = pl.col("w") * pl.all_horizontal(pl.col("a", "x", "y").is_not_null())
    means = {n: ((pl.col(n) * used).sum() / used.sum()).over(keys) for n in "xz"}
    return data.with_columns(pl.col(n) - mean for n, mean in means.items())


@pytest.mark.parametrize("terms", ["{x} * a", "a + {x} * {z}", "a + {x}:w - 1", "{x} * {z} | a"])
@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("anova", {"ss_type": 3}),
        ("coefficients", {"se": "hc3"}),
        ("predict", {}),
        ("diagnostics", {}),
    ],
)
def test_center_takes_off_each_group_s_mean(formula_engine, terms, table, options):
    call, options = getattr(formula_engine, table), {"weights": "w", **options}
    ours = call(DATA, "y ~ " + terms.format(x="center(x)", z="center(z)"), "g", **options)
    theirs = call(centred(DATA, "g"), "y ~ " + terms.format(x="x", z="z"), "g", **options)
    assert_same(ours.select(NAMELESS), theirs.select(NAMELESS))


def test_merged_fits_are_centred_anew(tmp_path):
    rs.fit(DATA, "y ~ center(x) * a", by=["g", "h"], weights="w").save(tmp_path / "fit")
    ours = rs.load(tmp_path / "fit").rollup("g")
    theirs = rs.fit(centred(DATA, "g"), "y ~ x * a", by="g", weights="w")
    assert_same(ours.coefficients().drop("term"), theirs.coefficients().drop("term"))
    plain = rs.fit(DATA, "y ~ x * a", by="g", weights="w")
    assert_same(ours.means("a"), plain.means("a"))
    assert_same(ours.homogeneity("g").drop("term"), plain.homogeneity("g").drop("term"))


def test_a_centred_constant_is_aliased(formula_engine):
    data = DATA.with_columns(k=0.1, z=pl.col("z") + 1e5)
    table = formula_engine.coefficients(data, "y ~ center(k) * z")
    assert table["estimate"].is_null().to_list() == [False, True, False, True]
    assert formula_engine.augment(data, "y ~ center(k) * z")["resid"].count() == data["y"].count()


@pytest.mark.parametrize(
    ("dotted", "plain"), [(".", "a + x + z"), (".^2 - a:z", "x * (a + z)"), (". | a", "x + z | a")]
)
def test_a_dot_is_every_other_column(interface, dotted, plain):
    data = DATA.select("g", "a", "y", "x", "w", "z")
    ours, theirs = (interface.summary(data, f"y ~ {t}", "g", weights="w") for t in (dotted, plain))
    assert_same(ours, theirs)


@pytest.mark.parametrize(
    ("table", "options"), [("summary", {}), ("predict", {"interval": "prediction"})]
)
def test_weights_may_be_a_calculation(interface, table, options):
    call = getattr(interface, table)
    given = call(DATA.with_columns(v=1 / pl.col("w") ** 2), "y ~ x", "g", weights="v", **options)
    own = given.columns[-3:]
    assert_same(call(DATA, "y ~ x", "g", weights="1/w^2", **options)[own], given[own])
    named = DATA.with_columns((1 / pl.col("w") ** 2).alias("row-weight"))
    assert_same(call(named, "y ~ x", "g", weights="row-weight", **options)[own], given[own])


def test_calculated_weights_that_are_bad(formula_engine):
    assert formula_engine.row(DATA, "y ~ x", weights="sqrt(w - 2)")["fit_status"] == "invalid_value"
    with pytest.raises(ERRORS, match="'conc' is not a column"):
        formula_engine.summary(DATA, "y ~ x", weights="1/conc^2")


def test_calculated_weights_in_scores_and_saved_fits(tmp_path):
    y = pl.col("y").regstat
    scores = DATA.select(
        a=y.r2_score("x", weights="1/w"), b=y.r2_score("x", weights=1 / pl.col("w"))
    )
    assert scores["a"].item() == near(scores["b"].item())
    fit = rs.fit(DATA, "y ~ x", weights="1/w^2")
    fit.save(tmp_path / "fit")
    assert_same(rs.load(tmp_path / "fit").augment(data=DATA), fit.augment())


@pytest.mark.parametrize(
    "source",
    [pl.DataFrame.clone, pl.DataFrame.lazy, lambda data: duckdb.from_arrow(data.to_arrow())],
)
def test_keys_and_weights_may_be_expressions(source):
    keys = [pl.col("z") > 0, (pl.col("w") > pl.col("w").mean()).alias("heavy")]
    weights = 1 / pl.col("w")
    fit = rs.fit(source(DATA), "y ~ x + z", by=keys, weights=weights)
    columns = DATA.with_columns(*keys, v=weights, z_="z")
    expected = rs.fit(columns, "y ~ x + z_", by=["z", "heavy"], weights="v")
    assert_same(fit.summary(), expected.summary())
    for rows in fit.augment(), fit.augment(data=DATA), fit.predict(DATA.with_columns(keys[1])):
        assert rows["z"].equals(DATA["z"])
        assert_same(
            rows.drop_nulls("y")[["fitted"]], expected.augment().drop_nulls("y")[["fitted"]]
        )
    with pytest.raises(rs.ColumnError, match="'heavy' is not a column"):
        fit.predict(DATA)


def test_responses_may_be_selected():
    fit = DATA.regstat.fit("x + a", by="g", weights="w", responses=cs.numeric())
    assert fit.formula == "z + y ~ x + a"
    assert rs.fit(DATA, "~ x", responses=["y"]).formula == "y ~ x"
    with pytest.raises(rs.ColumnError, match="picks no column"):
        rs.fit(DATA, "x", responses=cs.starts_with("gene"))
    with pytest.raises(rs.FormulaError, match="right-hand side alone"):
        rs.fit(DATA, "y ~ x", responses="z")
