"""Printing, plots, and the Excel and Markdown reports."""

import math
import re
import sys
from datetime import date

import openpyxl
import polars as pl
import pytest
import vl_convert
from helpers import HOSTILE, HOSTILE_FORMULA, YIELD, near, random_frame

import polars_regstat as rs
from polars_regstat.report import excel, markdown, numbers, output


def test_printing():
    fit = rs.fit(pl.DataFrame(YIELD).cast(pl.Float64), "yield ~ time + moisture")
    assert repr(fit).splitlines()[6:] == [
        "The slope on time is 1.32 (95% interval 1.09 to 1.54).",
        "The slope on moisture is -8.0 (95% interval -11.1 to -4.9).",
        "The model explains 96% of the variation in yield.",
        "n = 12; R² = 0.959; adj. R² = 0.949; σ = 0.3866",
        "",
        "Coefficients",
        "  Term         Estimate  Std. error       t        p  95% low  95% high",
        "  (Intercept)     0.667      0.6942   0.960    0.362   -0.904     2.237",
        "  time            1.317      0.0998  13.191  < 0.001    1.091     1.542",
        "  moisture       -8.000      1.3668  -5.853  < 0.001  -11.092    -4.908",
    ]


def test_printing_many_groups_none_and_the_type_three_note():
    data = random_frame(0, 400, 30)
    assert "… and 26 more" in repr(rs.fit(data, "y ~ x", by="g"))
    assert rs.fit(data, "y ~ x", by="g").to_text().count("\n") in range(30, 50)
    assert "0 groups" in repr(rs.fit(data.clear(), "y ~ a", by="g"))
    assert "covariates it interacts with are zero" in repr(rs.fit(data, "y ~ a * x"))


def test_text_needs_no_rows(trial, tmp_path):
    trial.write_parquet(path := tmp_path / "trial.parquet")
    fit = rs.fit(pl.scan_parquet(path), "yield ~ variety")
    assert "Assumptions" in fit.to_text()
    path.unlink()
    assert "no assumption checks" in fit.to_text()
    assert "Bora is highest" in fit._repr_html_()


def test_text_cannot_steer_a_terminal_or_a_notebook():
    fit = rs.fit(HOSTILE, HOSTILE_FORMULA, by="<b>key</b>")
    assert "\x1b" not in fit.to_text()
    assert r"\x1b[2J\nnext" in fit.to_text()
    assert not re.search("</?(script|img|i>|r>)|<b>key", fit._repr_html_())


@pytest.mark.parametrize(
    ("function", "value", "text"),
    [
        (numbers.p_value, 0.00099, "< 0.001"),
        (numbers.p_value, 0.0456, "0.046"),
        (numbers.share, 0.99997, "0.999970"),
        (numbers.share, 1 - 1e-12, "> 0.9999999"),
        (numbers.share, -1e-9, "0.000"),
        (numbers.percent, 0.996, "99.6%"),
        (numbers.percent, 0.99999, "over 99.9%"),
        (numbers.number, 1234567.8, "1,234,568"),
        (numbers.number, 1.234e-9, "1.23e-09"),
        (numbers.number, math.inf, "∞"),
    ],
)
def test_numbers(function, value, text):
    assert function(value) == text


@pytest.mark.parametrize(
    ("p", "alpha", "text"),
    [(0.0496, 0.05, "0.0496"), (0.05004, 0.05, "0.05004"), (0.0008, 0.0005, "0.001"),
     (0.0002, 0.0005, "< 0.0005"), (0.0062, 0.00625, "0.006"), (0.0063, 0.00625, "0.0063")],
)  # fmt: skip
def test_a_rounded_p_stays_on_its_side_of_alpha(p, alpha, text):
    assert numbers.p_value(p, alpha) == text


def sheets(fit, path, **options):
    fit.report(path, **options)
    return openpyxl.load_workbook(path)


def test_a_workbook_has_real_numbers_frozen_headers_and_filters(trial, tmp_path):
    fit = rs.fit(trial, "yield ~ variety * dose", by="site")
    book = sheets(fit, tmp_path / "out.xlsx", ss_type=3)
    assert book.sheetnames == [
        "findings",
        "levels (2)",
        "overview",
        "summary",
        "anova_table",
        "anova",
        "coefficients",
        "diagnostics",
        "means",
        "pairwise",
        "importance",
        "unusual_rows",
        "about",
    ]
    header, *rows = book["anova"].values
    assert (list(header), rows) == (fit.anova().columns, near(fit.anova(ss_type=3).rows(), 1e-14))
    assert (book["anova"].freeze_panes, book["anova"].auto_filter.ref) == ("A2", "A1:K17")
    assert [cell.number_format for cell in book["anova"][2][2:4]] == ["#,##0", "#,##0.000"]
    means = [row[2:5:2] for row in book["means"].values if row[1] == "variety"]
    assert means == near(fit.means("variety")["level", "mean"].rows(), 1e-14)
    assert "Highest variety" in next(book["overview"].values)


def test_a_workbook_opens_on_the_findings_and_the_levels(trial, tmp_path):
    fit = rs.fit(trial, "yield ~ C(block) + variety * dose + rain", by="site")
    book = sheets(fit, tmp_path / "out.xlsx")
    rows = {row[0]: row[1:] for row in book.active.values}
    assert any("Bora is highest in 3" in (line or "") for line in rows)
    assert rows["variety"][:8:2] == ("east", "north", "south", "west")
    means = fit.means("variety").filter(level="Cora")
    assert list(rows["Cora"][:8]) == near(
        [v for row in means["mean", "letters"].rows() for v in row]
    )
    assert {"Mean", "Least difference", "CV (%)"} <= rows.keys()
    assert not any("[" in name for name in next(book["overview"].values))


def test_text_stays_text_in_a_workbook(tmp_path):
    fit = rs.fit(HOSTILE, HOSTILE_FORMULA, by="<b>key</b>")
    book = sheets(fit, tmp_path / "out.xlsx", title="=2+2")
    assert not [
        c for sheet in book for row in sheet for c in row if c.data_type == "f" or c.hyperlink
    ]
    keys = {row[0] for row in book["summary"].values}
    assert keys >= {"=1+1", "007", "<r>x</r>", "https://example.org", "<b>key</b>"}


def test_a_long_table_goes_on_in_further_sheets(trial, tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "SHEET_ROWS", 5)
    fit = rs.fit(trial, "yield ~ rain", by="site")
    book = sheets(fit, tmp_path / "out.xlsx")
    rows = [
        row for name in ("", " (2)", " (3)") for row in list(book[f"anova_table{name}"].values)[1:]
    ]
    assert rows == near(fit.anova_table().rows(), 1e-14)


def test_markdown(tmp_path):
    rs.fit(HOSTILE, HOSTILE_FORMULA, by="<b>key</b>").report(tmp_path / "out.md")
    text = (tmp_path / "out.md").read_text(encoding="utf-8")
    assert "<script" not in text
    assert r"| a\|b |" in text
    for table in (block for block in text.split("\n\n") if block.startswith("|")):
        assert len({line.replace(r"\|", "").count("|") for line in table.splitlines()}) == 1
    assert markdown.escaped("[a](b) *c* _d_ e_f `g`") == r"\[a\](b) \*c\* \_d\_ e_f \`g\`"


@pytest.mark.parametrize("suffix", ["html", "xlsx", "md"])
def test_a_fit_without_rows_or_groups_still_reports(trial, tmp_path, suffix):
    fit, path = rs.fit(trial, "yield + area ~ rain", by="site"), tmp_path / f"out.{suffix}"
    rs.fit(trial.clear(), "yield ~ rain", by="site").report(path)
    fit.merge(fit).report(path)
    text = (
        str(list(openpyxl.load_workbook(path)["about"].values))
        if suffix == "xlsx"
        else path.read_text("utf-8")
    )
    assert "no assumption checks or plots" in text


def test_too_many_sections_are_refused(trial, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "MAX_SECTIONS", 3)
    with pytest.raises(rs.LimitError, match="4 fits are past the limit"):
        rs.fit(trial, "yield ~ rain", by="site").report(tmp_path / "out.html")
    assert not list(tmp_path.iterdir())


def test_without_the_extra_the_error_gives_the_install_command(trial, monkeypatch):
    monkeypatch.setitem(sys.modules, "altair", None)
    monkeypatch.delitem(sys.modules, "polars_regstat.report.charts", raising=False)
    with pytest.raises(ImportError, match=r'pip install "\.\[report\]"'):
        rs.fit(trial, "yield ~ rain").plot("fit")


@pytest.mark.parametrize("kind", ["fit", "residuals", "qq", "r2", "coefficients", "sums"])
@pytest.mark.parametrize(
    "formula", ["yield ~ rain * dose", "yield + area ~ day", "yield ~ rain + area"]
)
def test_plots_draw_every_group(trial, kind, formula):
    trial = trial.with_columns(day=date(2024, 1, 1) + pl.duration(days="rain"))
    drawn = vl_convert.vegalite_to_svg(rs.fit(trial, formula, by="site").plot(kind).to_dict())
    assert all(site in drawn for site in trial["site"].unique())


def test_plots_pick_the_needy_groups_and_keep_their_outliers():
    data = random_frame(0, 60_000, 30).with_columns(pl.col("y") + (pl.row_index() == 5) * 50)
    chart = rs.fit(data, "y ~ x + z + a", by="g").plot("residuals", max_groups=3)
    assert chart.data.group_by("group").len()["len"].to_list() == [400] * 3
    assert chart.data["resid"].max() > 45


def test_plots_show_what_the_model_is(trial):
    data = pl.DataFrame({"x": [1.0, 2, 5, 10] * 2, "y": [1.0, 4.2, 24, 103, 1.1, 3.9, 26, 98]})
    fit = rs.fit(data, "y ~ I(x^2)", weights="1/x^4")
    curve = fit.plot("fit").data.filter(pl.col("observed").is_null())
    assert curve.height > 20
    assert curve["fitted"].to_list() == near(fit.predict(curve["x",])["fitted"].to_list())
    weighted = fit.augment().select(pl.col("resid") / pl.col("x") ** 2)["resid"]
    assert fit.plot("residuals").data.sort("row")["resid"].to_list() == near(weighted.to_list())
    for kind in ("fit", "means"):
        drawn = vl_convert.vegalite_to_svg(rs.fit(trial, "yield ~ variety").plot(kind).to_dict())
        assert all(f">{level}<" in drawn for level in trial["variety"].unique())
    sums = dict(fit.plot("sums").data["part", "ss"].rows())
    assert [sums["Total"], sums["Model"]] == near(
        list(fit.summary()["ss_total", "ss_model"].row(0))
    )
