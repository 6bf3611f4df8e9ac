"""Reports of designs in which a careless sentence would mislead."""

import re

import numpy as np
import polars as pl
from helpers import public
from report.test_claims import POSITION, col, shared, simulated

import polars_regstat as rs


def words(data, formula, by=None, weights=None, **options):
    return " ".join(rs.fit(data, formula, by=by, weights=weights).to_text(**options).split())


def test_repeated_measures_follow_the_corrected_p():
    data = simulated(5, g=range(60), id=range(10), a="pqrs")
    data = data.with_columns(y=0.1 * col("e") + shared("x", "id") * POSITION)
    tests = rs.fit(data, formula := "y ~ a + Error(id)", by="g").anova()
    row = tests.filter(col("p_value") < 0.03, col("p_gg") > 0.06).row(0, named=True)
    text = words(data.filter(g=row["g"]), formula)
    assert f"a: the levels do not clearly differ (p = {row['p_gg']:.3f})." in text
    assert f"allows for ε = {row['epsilon']:.2f}. Comparisons of its levels assume ε = 1" in text
    assert "Letters" not in text


def test_lack_of_fit_is_shown_wherever_there_are_replicates():
    data = simulated(0, conc=range(0, 60, 10), k=range(5))
    data = data.with_columns(straight=col("conc") + col("e"))
    data = data.with_columns(bent=col("straight") + 4 * (col("conc") == 20))
    f = rs.fit(data, "bent ~ conc").lack_of_fit()["f"][0]
    assert f"(lack of fit: F(4, 24) = {f:.2f}, p < 0.001)" in words(data, "bent ~ conc")
    text = words(data, "straight ~ conc")
    assert "Pure error 24" in text
    assert not re.search("misses|write C", text)
    assert "Pure error" not in words(data, "straight ~ x")


def test_centre_points_show_curvature_and_no_outliers():
    data = pl.DataFrame({"a": [-1, 1, -1, 1] + [0] * 5, "b": [-1, -1, 1, 1] + [0] * 5})
    data = data.with_columns(y=np.array([39.1, 41.2, 40.3, 41.9, 43.3, 43.5, 43.8, 43.2, 43.6]))
    for formula in ("y ~ a + b", "y ~ a * b"):
        text = words(data, formula)
        assert "The model misses a pattern that the replicates show" in text
        assert not re.search("outlier|influential|Unusual", text)


def test_the_worst_curves_lead(tmp_path):
    data = simulated(1, analyte=range(24), run=[1, 2], conc=[0, 5, 10, 20, 35, 50], k=range(3))
    bend = col("analyte").is_in([7, 19]) * col("conc") ** 2 / 100
    data = data.with_columns(area=col("conc") - bend + col("e"))
    text = words(data, "area ~ conc", ["analyte", "run"])
    named = re.search(r"- In (.*?), the model misses a pattern", text)[1]
    assert set(re.findall(r"analyte (\d+) run", named)) == {"7", "19"}
    assert "Add I(conc^2)" in text
    plotted = rs.fit(data, "area ~ conc", by=["analyte", "run"]).plot("fit", max_groups=4)
    assert all(re.match("analyte = (7|19),", name) for name in plotted.data["group"])


def test_anscombe_is_told_apart(anscombe):
    text = words(anscombe, "y ~ x", "set")
    assert "In set 2, the residuals bend with x" in text
    assert "In set 3, a row lies far from what the others predict" in text
    assert "In set 4, a row's predictors lie so far out" in text


def test_published_data_that_mislead():
    text = words(public("datasets::warpbreaks"), "breaks ~ wool * tension")
    assert "tension at wool = A: L is highest (44.56), clearly above every other level" in text
    assert "tension at wool = B: no two levels are clearly apart." in text
    text = words(public("MASS::cement"), "y ~ x1 + x2 + x3 + x4")
    assert "x1, x2, x3 and x4 are collinear (VIF 38 to 283)" in text


def test_the_treatment_of_a_latin_square_leads():
    data = simulated(2, row=range(6), column=range(6))
    data = data.with_columns(spray=(col("row") + col("column")) % 6)
    data = data.with_columns(y=col("e") + 3 * (col("row") + col("column") + col("spray")))
    text = words(data, "y ~ C(row) + C(column) + C(spray)")
    assert "──── spray: 5 is highest" in text
    assert not re.search("(means|Comparisons) of (row|column)", text)


def test_responses_are_never_pooled(penguins):
    text = words(penguins, "body_mass_g + bill_length_mm ~ flipper_length_mm", "species")
    fit = rs.fit(penguins, "body_mass_g + bill_length_mm ~ flipper_length_mm", by="species")
    slopes = fit.coefficients().filter(term="flipper_length_mm")
    for response, decimals in {"body_mass_g": 1, "bill_length_mm": 3}.items():
        median = slopes.filter(response=response)["estimate"].median()
        assert (
            f"{response} — The slope on flipper_length_mm has a median of {median:.{decimals}f}"
            in text
        )


def test_stores_without_a_slope_are_named_with_the_next_step():
    data = simulated(3, store=range(300), week=range(20))
    data = data.with_columns(
        price=pl.when(col("store") % 45 == 5).then(3.99).otherwise(col("x").exp()),
        units=col("e").exp() * ((col("store") != 77) | (col("week") > 0)),
    )
    text = words(data, "log(units) ~ log(price)", "store")
    assert "In 7 of 300 groups (store 5, store 50, store 95," in text
    assert "there is no slope on log(price), which does not vary." in text
    assert "In store 77, there is no fit, since rows have units = 0 under log. Filter" in text
    assert "write log1p for log" in text


def test_blanks_have_no_weight():
    data = simulated(0, conc=[0, 1, 2, 5], k=range(2))
    text = words(data, "e ~ conc", weights="1/conc^2")
    assert "2 rows have conc = 0 under 1/conc^2. Filter those rows out, since they can" in text


def test_reused_ids_and_repeated_trials_get_a_hint():
    data = simulated(0, arm="pq", id=range(3), t="uvw", trial=range(2))
    once = data.filter(trial=0)
    text = words(once, "e ~ arm * t + Error(id)")
    assert "arm and t vary within id" in text
    assert "write Error(arm:id)" in text
    assert "repeats of one trial" not in text
    assert "write Error(id / (arm * t))" in words(data, "e ~ arm * t + Error(id)")
    assert "write Error(" not in words(once, "e ~ arm * t + Error(arm:id)")
    assert "write Error(" not in words(data, "e ~ arm * t + Error(id / (arm * t))")
