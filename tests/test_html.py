"""The HTML report, in a real browser."""

import os
import shutil

import polars as pl
import pytest
from helpers import HOSTILE, HOSTILE_FORMULA, random_frame
from playwright.sync_api import sync_playwright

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

    def call(fit, **options):
        fit.report(tmp_path / "report.html", **options)
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body[data-drawn]", state="attached", timeout=120_000)
        return page

    yield call
    page.close()
    assert problems == []


def listed(page):
    return page.locator("#groups tbody tr:not([hidden]) td:first-child").all_text_contents()


def test_one_group(show, anscombe):
    page = show(rs.fit(anscombe.filter(set=1), "y ~ x"))
    assert "The model explains 67% of the variation in y." in page.inner_text("#g0")
    assert page.locator(".plots svg .mark-symbol path").count() == 33


def test_sorting_and_search(show, trial):
    fit = rs.fit(trial, "yield ~ variety * dose + rain", by="site")
    page = show(fit)
    assert (
        page.locator("#r2 svg .mark-rect path").count() == page.locator(".plots svg").count() == 4
    )
    for name, heading in [("r2", "R²"), ("p_value", "p")]:  # most p-values print alike
        ascending = fit.summary().sort(name)["site"].to_list()
        page.get_by_role("button", name=heading, exact=True).click()
        assert listed(page) == ascending
        page.click("th[aria-sort]")
        assert listed(page) == ascending[::-1]
    page.fill("#search", "OUT")
    assert listed(page) == ["south"]
    assert page.locator("details:visible").count() == 1


def test_two_thousand_groups(show):
    data = random_frame(0, 100_000, 2000).with_columns(
        pl.col("y") + (pl.col("g") == 1234) * 9 * pl.col("x").exp()
    )
    page = show(rs.fit(data, "y ~ x + z + a", by="g"), max_plots=5)
    assert len(listed(page)) == page.locator("details").count() == 2000
    assert page.locator(".plots svg").count() == 5
    assert page.locator("#g1234 .plots svg").count() == 1
    page.fill("#search", "1999")
    page.click("#groups tr:not([hidden]) a")
    assert page.locator("#g1999 caption").first.is_visible()


def test_text_stays_text(show):
    page = show(rs.fit(HOSTILE, HOSTILE_FORMULA, by="<b>key</b>"), title="<u>title</u>")
    assert listed(page) == HOSTILE["<b>key</b>"].unique().sort().to_list()
    assert page.title() == "<u>title</u>"
    assert page.locator("main :is(script, img, i, u)").count() == 0
    assert "=A1[=1+1]" in page.inner_text("#g0")
