"""The HTML report, in a real browser."""

import os
import shutil

import polars as pl
import pytest
from helpers import HOSTILE, HOSTILE_FORMULA, random_frame
from playwright.sync_api import expect, sync_playwright

import polars_regstat as rs


@pytest.fixture(scope="module")
def browser():
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "needs Chromium on the PATH"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Open a fit's report. At the end, nothing may have been fetched or logged."""
    page, problems = browser.new_page(), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog.message))
    page.on(
        "request", lambda request: request.is_navigation_request() or problems.append(request.url)
    )

    def call(fit, link="", width=1280, **options):
        page.set_viewport_size({"width": width, "height": 800})
        fit.report(tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri() + link)
        page.wait_for_selector("body[data-drawn]", state="attached", timeout=120_000)
        return page

    yield call
    page.close()
    assert problems == []


def listed(page):
    return page.locator("#groups tbody tr:not([hidden]) td:first-child").all_text_contents()


def test_one_group(show, anscombe):
    page = show(rs.fit(anscombe.filter(set=1), "y ~ x"))
    assert "The model explains 67% of the variation in y." in page.inner_text("#all-rows")
    dots = page.locator(".plots .role-mark.mark-symbol path")
    assert dots.count() == 33
    dots.first.hover(force=True)
    assert "Observed" in page.inner_text("#vg-tooltip-element")


def test_sorting_and_search(show, trial):
    short = trial.head(2).with_columns(site=pl.lit("pair"))
    fit = rs.fit(pl.concat([trial, short]), "yield ~ rain", by="site")
    page, slopes = show(fit), fit.coefficients().filter(term="rain", fit_status="ok")
    assert listed(page)[-1] == "pair"
    for name, heading in [("estimate", "rain"), ("p_value", "p: rain")]:
        ascending = slopes.sort(name)["site"].to_list()
        page.get_by_role("button", name=heading, exact=True).click()
        assert listed(page) == [*ascending, "pair"]
        page.click("th[aria-sort]")
        assert listed(page) == [*ascending[::-1], "pair"]
    page.select_option("#coefficient", "(Intercept)")
    page.fill("#search", "OUT")
    assert "south" in listed(page)
    page.fill("#search", "")
    page.get_by_role("button", name="no_resid_df: 1").click()
    assert listed(page) == ["pair"]
    assert page.locator("details:visible").count() == 1


def test_two_thousand_groups(show):
    data = random_frame(0, 100_000, 2000).with_columns(
        pl.col("y") + (pl.col("g") == 1234) * 9 * pl.col("x").exp()
    )
    page = show(rs.fit(data, "y ~ x + z + a", by="g"), link="#g=777")
    assert page.locator("#groups tbody tr").count() == page.locator("details").count() == 2000
    expect(page.locator("[id='g=777'] svg")).to_have_count(5)
    expect(page.locator("[id='g=777'] summary")).to_be_in_viewport()
    assert page.locator("[id='g=1234'] svg").count() == 5
    page.fill("#search", "199")
    assert listed(page) == ["199"]
    page.click("#groups tr:not([hidden]) a")
    expect(page.locator("[id='g=199'] svg")).to_have_count(5)
    assert "Adjusted means of a" in page.inner_text("[id='g=199']")


def test_max_plots_keeps_rows_out(show, trial):
    page = show(rs.fit(trial, "yield ~ rain", by="site"), max_plots=1)
    assert page.locator("details:has(svg)").count() == 1


WIDE = random_frame(1, 600, 20).with_columns(
    pl.format("a very long name of group number {}, and more", "g").alias("g"),
    **{f"y{at}": pl.col("y").shuffle(at) for at in range(40)},
)


@pytest.mark.parametrize("width", [390, 1024])
@pytest.mark.parametrize(
    ("formula", "by"), [("y ~ a * b + x + z", "g"), (" + ".join(WIDE.columns[8:]) + " ~ x", [])]
)
def test_the_page_fits(show, width, formula, by):
    page = show(rs.fit(WIDE, formula, by=by), width=width)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("header").bounding_box()["height"] < 250
    assert "…" not in "".join(page.locator("svg").all_text_contents())


def test_paper_has_every_table_and_whole_plots(show):
    page = show(rs.fit(WIDE, "y ~ a * b + x + z", by="g"), width=690)
    page.emulate_media(media="print")
    expect(page.locator("details svg:visible")).to_have_count(20 * 6, timeout=60_000)
    assert page.get_by_role("heading", name="Coefficients").locator("visible=true").count() == 20
    headings = set(page.locator("#groups th").all_text_contents())
    assert set(page.locator("#paper th:visible").all_text_contents()) == headings
    edges = "all => all.map(one => one.getBoundingClientRect().right)"
    assert max(page.locator(":is(table, svg):visible").evaluate_all(edges)) <= 690


def test_text_stays_text(show):
    page = show(rs.fit(HOSTILE, HOSTILE_FORMULA, by="<b>key</b>"), title="<u>title</u>")
    assert listed(page) == HOSTILE["<b>key</b>"].unique().sort().to_list()
    assert page.title() == "<u>title</u>"
    assert page.locator("main :is(script, img, i, u)").count() == 0
    assert "=A1[=1+1]" in page.inner_text("[data-entry='0'] .grids")


def test_names_cannot_steer_a_chart(show):
    data = random_frame(0).rename({"x": "image", "a": 'a\\"+{b}', "y": "title"})
    page = show(rs.fit(data, 'title ~ image + `a\\\\"+{b}`'))
    assert page.locator("svg").count() == 5
