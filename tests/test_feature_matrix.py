"""Each table with each feature of a formula, against the plain model that says the same."""

from typing import NamedTuple

import polars as pl
import pytest
from engines import ENGINES, ERRORS
from helpers import assert_same, random_frame

import polars_regstat as rs
from polars_regstat.catalogue import TABLES, Per

_ROW = pl.row_index().cast(int)
DATA = random_frame(5, 360, 3).with_columns(
    x=pl.col("x").round() + 5 * pl.col("g"),  # groups lie apart, and points are replicated
    unit=pl.format("u{}", _ROW % 6),
    c=_ROW % 13,
    t=_ROW,
    y2=pl.when(_ROW % 11 > 0).then(pl.col("z") + pl.col("y")),
)
OPTIONS = {
    "compare": {"reduced": "a"},
    "test": {"hypothesis": ["a[a2] = 1", "a[a2] = a[a3]; a[a2] = 0"]},
    "homogeneity": {"across": "g"},
    "cross_validate": {"across": "g"},
    "means": {"factor": "a"},
    "pairwise": {"factor": "a"},
    "contrast": {"factor": "a", "contrasts": {"gap": {"a1": 1, "a3": -1}}},
    "predict": {"interval": "confidence"},
}
ROBUST = {
    "hc1": {"se": "hc1"},
    "hc3": {"se": "hc3"},
    "hac": {"se": "hac", "order_by": "t", "lags": 2},
    "cluster": {"cluster": "c"},
}
CALLS = {
    **{name: (name, OPTIONS.get(name, {})) for name in TABLES},
    **{
        f"{name}-{kind}": (name, OPTIONS.get(name, {}) | errors)
        for name, entry in TABLES.items()
        for kind, errors in ROBUST.items()
        if "se" in entry.options
    },
}


class Feature(NamedTuple):
    formula: str
    plain: str
    model: dict = {}  # noqa: RUF012 (never changed)
    plain_data: pl.DataFrame = DATA
    refused: tuple = ()
    # Tables that mean something else with the feature, and that its own tests hold to R.
    different: tuple = ()


_BY_ONE_ERROR = ("marginal", "importance", "compare", "homogeneity", "cross_validate", "oneway")
FEATURES = {
    "center": Feature("y ~ a + center(x)", "y ~ a + x"),
    "center in a product": Feature(
        "y ~ a * center(x)",
        "y ~ a * x",
        plain_data=DATA.with_columns(pl.col("x") - pl.col("x").mean().over("g")),
        different=("homogeneity", "cross_validate"),  # see the test of its own below
    ),
    "absorbed": Feature(
        "y ~ a + x | unit",
        "y ~ unit + a + x",
        refused=("homogeneity", "cross_validate", "oneway", "means"),
        different=("marginal", "importance", "compare"),  # the effects stay in every fit
    ),
    "strata": Feature(
        "y ~ a + x + Error(unit)",
        "y ~ unit + a + x",
        refused=(*_BY_ONE_ERROR, *(call for call in CALLS if "-" in call)),
        different=("anova", "coefficients", "vcov", "test", "means", "pairwise", "contrast"),
    ),
    "frequency weights": Feature(
        "y ~ a + x",
        "y ~ a + x",
        {"weights": "w", "weight_kind": "frequency"},
        plain_data=DATA[DATA.select(_ROW.repeat_by("w").explode()).to_series()],
        refused=tuple(call for call in CALLS if call.endswith("hac")),
    ),
    "equal weights": Feature("y ~ a + x", "y ~ a + x", {"weights": "1 + 0 * w"}, plain_data=DATA),
    "several responses": Feature("y2 + y ~ a + x", "y ~ a + x"),
}
# What depends on how the model is written, and so is left out of the comparison.
_NOT_SHARED = (
    "vif",
    "r2_within",
    "durbin_watson_p",
    "response",
    "sq_total",
    "sq_model",
    "sq_resid",
)


def comparable(table, name, feature):
    if "response" in table.columns:
        table = table.filter(response="y")
    for column in {"term", "versus"} & set(table.columns):
        terms = pl.col(column).str.replace("center(x)", "x", literal=True)
        table = table.with_columns(terms.replace("(absorbed)", "unit"))
        if feature in ("center", "absorbed"):
            table = table.remove(pl.col(column).str.contains(r"^\(Intercept|^unit"))
    if feature == "center":
        table = table.drop("intercept", strict=False)
    if TABLES[name].per in (Per.ROW, Per.NEW_ROW):
        table = table.unique("t", maintain_order=True).drop(DATA.columns)
    return table.drop(_NOT_SHARED, strict=False)


@pytest.mark.parametrize("interface", ["scan", "lazy", "table_macro"], indirect=True)
@pytest.mark.parametrize("feature", FEATURES)
@pytest.mark.parametrize(
    "call", [call for call in CALLS if call not in ("variance_components", "inverse")]
)
def test_a_feature_equals_its_plain_model(call, feature, interface):
    (name, options), own = CALLS[call], FEATURES[feature]
    formula, plain = own.formula, own.plain
    if name == "oneway" and "center" not in feature:
        formula, plain = (text.replace(" + x", "") for text in (formula, plain))
    engine = interface if interface.takes(name) and "y2" not in formula else ENGINES["scan"]
    if name in own.refused or call in own.refused or (name == "oneway" and "center" in feature):
        with pytest.raises(ERRORS):
            getattr(engine, name)(DATA, formula, "g", **options, **own.model)
        return
    found = getattr(engine, name)(DATA, formula, "g", **options, **own.model)
    if name in own.different:
        expected = getattr(ENGINES["frame"], name)(DATA, formula, "g", **options, **own.model)
    else:
        expected = getattr(ENGINES["frame"], name)(own.plain_data, plain, "g", **options)
    assert_same(comparable(found, name, feature), comparable(expected, name, feature), 1e-7, 1e-9)


@pytest.mark.parametrize("table", ["homogeneity", "cross_validate"])
@pytest.mark.parametrize("terms", ["a * {}", "{}:z", "{} + z - 1"])
def test_groups_that_are_compared_share_one_centre(table, terms):
    centred = DATA.with_columns(pl.col("x") - pl.col("x").mean().over("h"))
    found = rs.fit(DATA, "y ~ " + terms.format("center(x)"), by=["h", "g"])
    expected = rs.fit(centred, "y ~ " + terms.format("x"), by=["h", "g"])
    assert_same(*(getattr(fit, table)("g").drop("term", strict=False) for fit in (found, expected)))
