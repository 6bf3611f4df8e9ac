"""The HTML report, in a real browser."""

import polars as pl
import pytest
from helpers import CHROMIUM, HOSTILE, HOSTILE_FORMULA, program, random_frame
from playwright.sync_api import expect, sync_playwright

import polars_regstat as rs


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program(*CHROMIUM))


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
    page.get_by_role("button", name="Status").click()
    assert listed(page)[0] == "pair"
    page.get_by_role("button", name="no_resid_df: 1").click()
    assert listed(page) == ["pair"]
    assert page.locator("details:visible").count() == 1


def test_two_thousand_groups(show):
    data = random_frame(0, 100_000, 2000).with_columns(
        pl.col("y") + (pl.col("g") == 1234) * 9 * pl.col("x").exp()
    )
    page = show(rs.fit(data, "y ~ x + z + a", by="g"), link="#g=777")
    assert page.locator("#groups tbody tr").count() == page.locator("details").count() == 2000
    expect(page.locator("[id='g=777'] svg")).to_have_count(7)
    expect(page.locator("[id='g=777'] summary")).to_be_in_viewport()
    assert page.locator("[id='g=1234'] svg").count() == 7
    page.fill("#search", "199")
    assert listed(page) == ["199"]
    page.click("#groups tr:not([hidden]) a")
    expect(page.locator("[id='g=199'] svg")).to_have_count(7)
    assert "Adjusted means of a" in page.inner_text("[id='g=199']")


def batch():
    """Calibration lines of 24 analytes in 2 runs, for two responses. Analyte 19 bends."""
    data = random_frame(4, 960).with_columns(
        analyte=pl.row_index().cast(int) // 40 + 1, run=pl.row_index().cast(int) % 2 + 1
    )
    bent = pl.col("y") + (pl.col("analyte") == 19) * 9 * pl.col("x") ** 2
    data = data.with_columns(area=bent + (pl.row_index() == 3) * 60, height="w")
    return rs.fit(data, "area + height ~ x + z + a", by=["analyte", "run"])


def test_search_chips_and_back(show):
    page = show(batch())
    page.fill("#search", "analyte 19 run 1 area")
    assert page.locator("#groups tbody tr:not([hidden]) td").all_text_contents()[:3] == [
        "19",
        "1",
        "area",
    ]
    assert page.inner_text("#shown") == "1 of 96"
    page.fill("#search", "run 2")
    page.click("#filters [value=nonlinear]")
    page.click("#filters [value=ok]")
    found = listed(page)
    assert "19" in found
    page.click("#filters [value=outlier]")
    assert len(listed(page)) < len(found)
    page.click("#filters [value=outlier]")
    page.click("#groups tr:not([hidden]) a")
    page.fill("#search", "analyte 3")
    page.go_back()
    expect(page.locator("#search")).to_have_value("run 2")
    assert listed(page) == found
    page.reload()
    assert (page.input_value("#search"), listed(page)) == ("run 2", found)


def test_sorting_returns_to_the_top_and_opening_sets_the_address(show):
    page = show(batch())
    page.eval_on_selector(".scroll", "box => box.scrollTop = 900")
    page.get_by_role("button", name="Flags").click()
    assert page.eval_on_selector(".scroll", "box => box.scrollTop") == 0
    assert page.locator("#groups tbody tr:not([hidden]) td").nth(3).inner_text() != ""
    link = "analyte=5&run=2&response=height"
    page.click(f"[id='{link}'] summary")
    assert page.url.endswith(f"#{link}")
    expect(page.locator(f"[id='{link}'] .plots")).to_contain_text("Observed height")
    assert "curve" in page.locator("summary .badge:text('nonlinear')").first.get_attribute("title")


def is_in_view(cell, width):
    """Whether it lies across the screen, with nothing on top of it."""
    cell.evaluate("cell => scrollTo(0, cell.getBoundingClientRect().top + scrollY - 300)")
    box = cell.bounding_box()
    point = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    is_on_top = cell.evaluate(
        "(cell, point) => cell.contains(document.elementFromPoint(...point))", point
    )
    return is_on_top and 0 <= box["x"] < box["x"] + box["width"] <= width


def test_what_decides_is_in_view(show, trial):
    short = trial.head(2).with_columns(site=pl.lit("pair"))
    fit = rs.fit(pl.concat([trial, short]), "yield ~ C(block) + variety * dose + rain", by="site")
    page = show(fit)
    assert all(
        is_in_view(page.locator(f"#groups th:has-text('{n}')"), 1280) for n in ("Status", "Flags")
    )
    page = show(fit, width=390)
    for name in ("Letters", "p", "Adjusted p", "Result"):
        assert is_in_view(page.locator(f"[id='site=east'] th:text-is('{name}')").first, 390), name
    page = show(batch(), width=390)
    page.eval_on_selector_all(".scroll, .wide", "all => all.forEach(box => box.scrollLeft = 999)")
    assert all(is_in_view(page.locator("#groups tbody td").nth(at), 390) for at in range(3))
    assert is_in_view(page.locator("details[open] .wide td.n").first, 390)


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
    expect(page.locator("details h3:text('Normal Q-Q') + div svg")).to_have_count(
        20, timeout=60_000
    )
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
    assert "=1+1" in page.inner_text("[data-entry='0'] .grids")


def test_names_cannot_steer_a_chart(show):
    data = random_frame(0).rename({"x": "image", "a": 'a\\"+{b}', "y": "title"})
    page = show(rs.fit(data, 'title ~ image + `a\\\\"+{b}`'))
    assert page.locator("svg").count() == 6
