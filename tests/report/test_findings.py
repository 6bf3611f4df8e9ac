"""What the reports say, in every format that has words for it."""

import html
import re

import numpy as np
import openpyxl
import polars as pl
import pytest
from helpers import DESIGNS, EXAMPLES, cells, near, random_frame
from scipy import stats

import polars_regstat as rs
from polars_regstat.cli import main


@pytest.fixture(params=["text", "md", "html", "command"])
def said(request, tmp_path, capsys):
    """A report's words, with single spaces and without markup."""

    def call(data, formula, by=(), weights=None, **options):
        fit, path = rs.fit(data, formula, by=by, weights=weights), tmp_path / f"r.{request.param}"
        if request.param == "text":
            text = fit.to_text(full=True, **options)
        elif request.param == "command":
            data.write_parquet(tmp_path / "in.parquet")
            given = {"by": by, "weights": weights, **options}.items()
            flags = [str(x) for k, v in given if v for x in ("--" + k.replace("_", "-"), v)]
            assert main([str(tmp_path / "in.parquet"), formula, "--full", *flags]) == 0
            text = capsys.readouterr().out
        else:
            fit.report(path, **options)
            text = path.read_text("utf-8").split("</main>")[0].split("<main>")[-1]
            marks = r"<\S[^>]*>" if request.param == "html" else r"\|"
            text = html.unescape(re.sub(marks, " ", text).replace("\\", ""))
        return " ".join(text.split())

    return call


def test_a_trial_names_its_highest_variety(said, trial):
    formula = "yield ~ C(block) + variety * dose + rain"
    text, east = said(trial, formula, "site"), trial.filter(site="east")
    fit = rs.fit(east, formula)
    mean, sigma = fit.means("variety")["mean"].max(), fit.summary()["sigma"][0]
    margins = fit.pairwise("variety").select(pl.col("conf_high") - pl.col("diff")).to_series()
    assert "differ in all 4 groups. Bora is highest in 3 and Cora in 1." in text
    assert f"Bora is highest ({mean:.3f}), clearly above every other level" in text
    assert f"Least difference (Tukey, 5%) = {margins.min():.4f} to {margins.max():.4f}." in text
    assert f"CV = {100 * sigma / east['yield'].mean():.2f}%" in text
    assert "variety east north south west" in text
    assert "Bora 6.22 a 5.26 a 7.13 a 5.88 a Cora 5.55 b 4.87 ab 7.30 a 5.58 ab" in text
    assert f"{fit.importance()['share'][1]:.1%}" in text
    assert not re.search(r"means of block|variety\[Bora|\(Intercept", text)


def test_the_readme_command_prints_a_screen(capsys):
    formula = "yield ~ C(block) + variety * dose + rain"
    assert main([str(EXAMPLES / "data" / "trial.csv"), formula, "--by", "site"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 40
    assert "the effect of variety differs (F(6, 71) = 2.268, p = 0.046)" in " ".join(lines)
    assert "In west, the residuals bend with rain" in " ".join(lines)


def test_under_an_interaction_winners_are_named_within_levels(said):
    data = cells(au=[1, 2], av=[9, 10], bu=[10, 11], bv=[2, 3])
    text = said(data, "y ~ A * B")
    assert "A at B = u: b (10.50) is clearly above a (1.50)." in text
    assert "A at B = v: a (9.500) is clearly above b (2.500)." in text
    assert text.count("Adjusted means of") == 1
    assert "u a 1.50 b" in said(data, "y ~ A * B", factor="A", within="B")


def test_strata_have_their_own_errors(said):
    data = DESIGNS["split"].with_columns(pl.col("y") + 9 * pl.col("v").rank("dense"))
    formula = "y ~ v * n + Error(b / v)"
    text, errors = said(data, formula), rs.fit(data, formula).anova()
    ms = errors.filter(stratum="b:v", term="Error")["ms"][0]
    assert f"5%) = {stats.studentized_range.isf(0.05, 3, 6) * (ms / 16) ** 0.5:.4g}" in text
    assert f"CV = {100 * ms**0.5 / data['y'].mean():.3g}%" in text
    assert "b:v Error 6" in text
    assert "Variance components" in text
    assert "fitted by REML" in said(data[1:], formula)


def test_a_control_is_compared_with_each_level(said, trial):
    data = trial.filter(site="east")
    text = said(data, "yield ~ variety + rain", control="Cora")
    row = (
        rs.fit(data, "yield ~ variety + rain")
        .pairwise("variety", control="Cora")
        .row(1, named=True)
    )
    assert (
        f"the difference Bora − Cora is {row['diff']:.2f} (95% interval {row['conf_low']:.2f}"
        in text
    )
    assert "(Dunnett)" in text
    assert "Letters" not in text


def test_options_that_cannot_apply_are_refused(trial):
    fit = rs.fit(trial, "yield ~ variety + rain")
    with pytest.raises(rs.RegstatError, match="'Dora', which no compared factor has"):
        fit.to_text(control="Dora")
    with pytest.raises(rs.RegstatError, match="control"):
        fit.to_text(adjust="dunnett")


def test_a_logarithm_is_undone(said, trial):
    fit = rs.fit(trial, formula := "log(yield) ~ variety + dose + site")
    text, ratio = said(trial, formula), 1 / fit.pairwise("dose", relative=True)["ratio"][0]
    assert f"dose: the ratio high / low is {ratio:.3f} (95% interval" in text
    assert f"is highest ({fit.means('variety')['response_mean'].max():.3f})" in text


def test_slopes_that_differ_are_given_by_level(said, penguins):
    formula = "body_mass_g ~ flipper_length_mm * species"
    text = said(penguins, formula)
    assert "depends on species (p = 0.004): it is 54.62 at Gentoo, 34.57 at Chinstrap and" in text
    assert "is highest" not in text


def test_variance_components_lead(said):
    data = random_frame(2, 200).with_columns(pl.col("y") + 3 * pl.col("a").rank("dense"))
    share = rs.fit(data, formula := "y ~ 1 + Error(a)").variance_components()["share"][0]
    text = said(data, formula)
    assert (
        f"Of the variance in y, {share:.0%} comes from a and {1 - share:.0%} from repeats." in text
    )
    assert text.index("Variance components") < text.index("Coefficients")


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
    assert all(words in text for words in ("HC3", "Bonferroni's method", "needs p < 0.025"))


def test_codes_fitted_as_a_slope_get_a_hint(said, trial):
    data = trial.rename({"block": "field"})
    assert "write C(field)" in said(data, "yield ~ field + rain")
    assert "write C(" not in said(data, "yield ~ C(field) + rain")
    assert "write C(" not in said(data.rename({"field": "week"}), "yield ~ week")
    assert "write C(" not in said(data.with_columns(pl.col("field") * 10), "yield ~ field")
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
    assert "Mend those rows" in text
    assert "1 row has no units and 1 row has no x." in text
    assert "The rows only just fix the coefficients" in text
    assert "There is no slope on x, which does not vary." in text
    assert "The response is the same in every row" in text
    assert not re.search("(explains|model) 100%|R² = 1.000", text)


def test_an_uncentred_r2_explains_nothing(said, trial):
    text = said(trial, "yield ~ rain - 1")
    assert "explains" not in text
    assert "uncentred R² = " in text


def test_the_outlier_is_listed_with_its_row_and_its_own_statistic(said):
    data = random_frame(3, 300).with_columns(pl.col("y") + (pl.row_index() == 41) * 12)
    student = rs.fit(data, "y ~ x + z", by="g").augment()["student_resid"][41]
    text = said(data, "y ~ x + z", "g")
    assert f"Outliers outlier < 0.001 Largest studentized {student:.4g}" in text
    assert re.search(rf" 42 outlier {data['y'][41]:.2f} \S+ {student:.4g} ", text)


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
    ["y ~ 1", "y ~ a - 1", "y + z ~ a * x", "y + z ~ a * b",
     "y ~ x | a + b", "y ~ a / b", "y ~ 1 + Error(a * b)",
     "y ~ center(x) * C(w, ref=4)", "y ~ C(w) + w:x", "y ~ day + b", "y ~ sqrt(x)"],
)  # fmt: skip
def test_any_model_reports_on_any_groups(tmp_path, suffix, formula):
    data = random_frame(5, 90, 3, nulls=0.05).with_columns(
        g=pl.when(pl.row_index() > 2).then("g").otherwise(7 + pl.row_index().cast(int) // 2),
        day=(pl.col("z") * 50 + 20_000).cast(int).cast(pl.Date),
    )
    fit = rs.fit(data, formula, by="g")
    fit.report(tmp_path / f"r.{suffix}")
    assert all("g = 8" in text for text in (fit.to_text(full=True), fit._repr_html_()))
