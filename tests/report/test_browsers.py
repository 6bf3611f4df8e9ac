"""Links and printed pages, in both Chromium and Firefox."""

import base64
import io
import itertools
import json
import subprocess

import pytest
from helpers import CHROMIUM, program
from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from websockets.sync.client import connect

import polars_regstat as rs

DRAWN = """new Promise((resolve) => {
  const timer = setInterval(() => document.body.dataset.drawn && resolve(clearInterval(timer)), 50);
})"""


class Firefox:
    """Driven by WebDriver BiDi, since Playwright drives only its own build of Firefox."""

    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self._ask("session.new", capabilities={})
        self._tab = self._ask("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._ask("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self._tab}
        found = self._ask(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        return found["result"].get("value")

    def pdf(self):
        return base64.b64decode(self._ask("browsingContext.print", context=self._tab)["data"])

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        answer = json.loads(self._socket.recv(timeout=120))
        assert answer["type"] == "success", answer
        return answer["result"]


@pytest.fixture(params=["chromium", "firefox"])
def page(request, tmp_path):
    if request.param == "chromium":
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=program(*CHROMIUM)).new_page()
        return
    (profile := tmp_path / "profile").mkdir()
    command = [program("firefox", "firefox-esr"), "--headless", "--profile", profile]
    command += ["--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stderr if "ws://" in line).split()[-1]
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_a_link_opens_its_group_and_each_printed_page_names_one(page, trial, tmp_path):
    data = trial.with_columns(trial["site"].replace({"west": "far wést"}))
    fit = rs.fit(data, "yield ~ C(block) + variety * dose + rain", by="site")
    fit.report(path := tmp_path / "report.html")
    page.goto(f"{path.as_uri()}#site=far wést")
    page.evaluate(DRAWN)
    top = "document.querySelector('[id*=far]').getBoundingClientRect().top"
    assert abs(page.evaluate(f"new Promise((done) => setTimeout(() => done({top}), 300))")) < 20
    page.evaluate("document.querySelector('[id*=north] summary').click()")
    page.evaluate("document.querySelector('[id*=north] summary').click()")
    assert page.evaluate("location.hash") == "#site=north"

    texts = [
        " ".join(one.extract_text().split()) for one in PdfReader(io.BytesIO(page.pdf())).pages
    ]
    of_groups = [text for text in texts if "Sum of squares" in text or "Residuals" in text]
    assert len(of_groups) > 4  # so some group takes more than one page
    assert all("site = " in text for text in of_groups)
    assert "".join(texts).count("Normal Q-Q") == 4
