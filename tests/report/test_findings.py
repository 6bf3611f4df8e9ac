"""What the reports say, in every format that has words for it."""

import html
import re

import numpy as np
import openpyxl
import polars as pl
import pytest
from helpers import DESIGNS, cells, near, random_frame
from scipy import stats

import polars_regstat as rs
from polars_regstat.cli import main


@pytest.fixture(params=["text", "md", "html", "command"])
def said(request, tmp_path, capsys):
    """A report's words, with single spaces and without markup."""

    def call(data, formula, by=(), weights=None, **options):
        fit, path = rs.fit(data, formula, by=by, weights=weights), tmp_path / f"r.{request.param}"
        if request.param == "text":
            text = fit.to_text(**options)
        elif request.param == "command":
            data.write_parquet(tmp_path / "in.parquet")
            given = {"by": by, "weights": weights, **options}.items()
            flags = [str(x) for k, v in given if v for x in ("--" + k.replace("_", "-"), v)]
            assert main([str(tmp_path / "in.parquet"), formula, *flags]) == 0
            text = capsys.readouterr().out
        else:
            fit.report(path, **options)
            text = path.read_text("utf-8").split("</main>")[0].split("<main>")[-1]
            marks = r"<\S[^>]*>" if request.param == "html" else r"\|"
            text = html.unescape(re.sub(marks, " ", text).replace("\\", ""))
        return " ".join(text.split())

    return call


def test_a_trial_names_its_best_variety(said, trial):
    text = said(trial, "yield ~ C(block) + variety * dose + rain", "site")
    east = trial.filter(site="east")
    fit = rs.fit(east, "yield ~ C(block) + variety * dose + rain")
    mean, sigma = fit.means("variety")["mean"].max(), fit.summary()["sigma"][0]
    pairs = fit.pairwise("variety", adjust="none")
    assert "variety: Bora has the highest mean in 3 of 4 groups; Cora in 1." in text
    assert f"Bora has the highest adjusted mean of yield, {mean:.3f}, clearly above every" in text
    lsd = (pairs["conf_high"] - pairs["diff"]).mean()
    assert f"CV = {100 * sigma / east['yield'].mean():.2f}%; LSD (5%) = {lsd:.4f}, on av" in text
    assert "The coefficients of variety hold only at dose = high." in text
    assert "the effects do not clearly differ (F(33, 71) = 1.154, p = 0.302)" in text
    assert f"{fit.importance()['share'][1]:.1%}" in text
    assert "Adjusted means of block" not in text


def test_an_interaction_qualifies_the_means(said):
    data = cells(au=[1, 2], av=[9, 10], bu=[10, 11], bv=[2, 3])
    assert "so these means of A average over effects that differ" in said(data, "y ~ A * B")
    assert "u a 1.500" in said(data, "y ~ A * B", factor="A", within="B").replace("1.50 ", "1.500 ")


def test_strata_have_their_own_errors(said):
    formula = "y ~ v * n + Error(b / v)"
    text, errors = said(DESIGNS["split"], formula), rs.fit(DESIGNS["split"], formula).anova()
    ms = errors.filter(stratum="b:v", term="Error")["ms"][0]
    assert f"LSD (5%) = {stats.t.isf(0.025, 6) * (2 * ms / 16) ** 0.5:.4g}" in text
    assert f"CV = {100 * ms**0.5 / DESIGNS['split']['y'].mean():.3g}%" in text
    assert "b:v Error 6" in text
    assert "Variance components" in text
    assert "fitted by REML" in said(DESIGNS["split"][1:], formula)


def test_options_reach_the_figures(said, trial):
    options = {"level": 0.9, "se": "hc3", "p_adjust": "bonferroni"}
    text = said(trial, "log(yield) ~ log(rain)", "site", alpha=0.2, **options)
    row = (
        rs.fit(trial, "log(yield) ~ log(rain)", by="site")
        .coefficients(**options)
        .row(1, named=True)
    )
    found = re.search(r"elasticity to rain is (\S+) \(90% interval (\S+) to (\S+)\)", text)
    assert list(map(float, found.groups())) == near(
        [row["estimate"], row["conf_low"], row["conf_high"]], 0, 0.005
    )
    assert f"{row['p_adj']:.3f}" in text
    assert all(words in text for words in ("HC3", "Bonferroni's method", "p < 0.025, size ≥ 0.1"))


def test_codes_fitted_as_a_slope_get_a_hint(said, trial):
    data = trial.rename({"block": "field"})
    assert "write C(field)" in said(data, "yield ~ field + rain")
    assert "write C(" not in said(data, "yield ~ C(field) + rain")
    assert "\nfield was fitted as a number" in repr(rs.fit(data, "yield ~ field + rain"))


def test_each_group_gives_its_own_reason(said):
    groups = {
        "zeros": ([1, 2, 3, 4, 5], [0, 0, 0, -1, 5]),
        "pair": ([1, 2], [1, 3]),
        "gaps": ([1, None], [None, 2]),
        "flat": ([2, 2, 2], [1, 2, 4]),
        "same": ([1, 2, 3], [4, 4, 4]),
    }
    rows = [(g, *row) for g, own in groups.items() for row in zip(*own, strict=True)]
    text = said(pl.DataFrame(rows, ["g", "x", "units"], orient="row"), "log(units) ~ x", "g")
    assert "3 rows have units = 0 under log and 1 row has units < 0 under log." in text
    assert "1 row has no units and 1 row has no x." in text
    assert "The 2 rows only just fix the coefficients" in text
    assert "There is no estimate for x" in text
    assert "log(units) is the same in every row" in text
    assert not re.search("(explains|model) 100%|R² = 1.000", text)


def test_an_uncentred_r2_explains_nothing(said, trial):
    text = said(trial, "yield ~ rain - 1")
    assert "explains" not in text
    assert "uncentred R² = " in text


def test_the_outlier_is_listed_with_its_row_and_its_own_statistic(said):
    data = random_frame(3, 300).with_columns(pl.col("y") + (pl.row_index() == 41) * 12)
    student = rs.fit(data, "y ~ x + z", by="g").augment()["student_resid"][41]
    text = said(data, "y ~ x + z", "g")
    assert f"Largest studentized {student:.4g} < 0.001" in text
    assert re.search(rf" 42 {data['y'][41]:.2f} \S+ {student:.4g} \S+ \S+ outlier", text)


def test_the_command_numbers_rows_as_a_spreadsheet_does(tmp_path):
    rng = np.random.default_rng(0)
    lines = ["A title", "", "x,y", *(f"{x},{x + rng.normal():.2f}" for x in range(30))]
    lines[10:10] = ["", "7,90"]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    assert main([str(tmp_path / "in.csv"), "y ~ x", "-o", str(tmp_path / "out.xlsx")]) == 0
    _, row = openpyxl.load_workbook(tmp_path / "out.xlsx")["unusual_rows"].values
    assert row[:3] == (lines.index("7,90") + 1, 7, 90)


@pytest.mark.parametrize("suffix", ["html", "xlsx", "md"])
@pytest.mark.parametrize(
    "formula",
    ["y ~ 1", "y ~ a - 1", "y + z ~ a * x", "y ~ x | a + b", "y ~ a / b", "y ~ 1 + Error(a * b)",
     "y ~ center(x) * C(w, ref=4)", "y ~ C(w) + w:x", "y ~ day + b", "y ~ sqrt(x)"],
)  # fmt: skip
def test_any_model_reports_on_any_groups(tmp_path, suffix, formula):
    data = random_frame(5, 90, 3, nulls=0.05).with_columns(
        g=pl.when(pl.row_index() > 2).then("g").otherwise(7 + pl.row_index().cast(int) // 2),
        day=(pl.col("z") * 50 + 20_000).cast(int).cast(pl.Date),
    )
    fit = rs.fit(data, formula, by="g")
    fit.report(tmp_path / f"r.{suffix}")
    assert all("g = 8" in text for text in (fit.to_text(), fit._repr_html_()))
