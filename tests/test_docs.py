"""The manual's examples, and the example scripts, run as they are written."""

import doctest
import re
import runpy
import shlex
import shutil

import duckdb
import polars as pl
import pytest
from helpers import EXAMPLES, ROOT

import polars_regstat as rs
from polars_regstat.cli import main

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = re.compile(r"^```(python|pycon|sql|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.S | re.M)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch, capsys):
    """A `text` block after some code is what that code prints."""
    text = page.read_text(encoding="utf-8")
    for target, section in re.findall(r"\]\(([^)#]*)(?:#([^)]+))?\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not section or section in sections_of(linked), (target, section)
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"pl": pl, "rs": rs} if page.name == "api.md" else {}  # it says that it needs them
    con = duckdb.connect()
    rs.register(con)
    con.sql("CREATE TABLE trial AS FROM 'examples/data/trial.csv'")
    for language, code, shown in BLOCKS.findall(text):
        capsys.readouterr()
        run(language, code, names, con)
        assert not shown or shown.strip() == capsys.readouterr().out.strip()


def sections_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def run(language, code, names, con):
    if language == "python":
        exec(code, names)
    elif language == "pycon":
        examples = doctest.DocTestParser().get_doctest(code, names, "page", None, 0)
        assert doctest.DocTestRunner().run(examples, clear_globs=False).failed == 0
        names.update(examples.globs)
    elif language == "sql":
        *first, last = con.extract_statements(code)
        for statement in first:
            con.execute(statement).fetchall()
        con.sql(last.query).show(max_width=100)
    else:
        for arguments in re.findall(r"(?:^|&& )regstat (.*)", code, re.M):
            assert main(shlex.split(arguments)) == 0


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("textbook.py", ["0.572324", "31.124167", "104.1"]),
        ("method_chain.py", ["west"]),
        ("penguins.py", ["From DuckDB", "Gentoo", "The two agree."]),
    ],
)
def test_example(script, expected, capsys):
    runpy.run_path(str(EXAMPLES / script))
    printed = capsys.readouterr().out
    assert [text for text in expected if text not in printed] == []


@pytest.mark.parametrize(("script", "page"), [("glossary", "columns"), ("reference", "api")])
def test_a_generated_page_is_current(script, page, capsys):
    runpy.run_path(str(ROOT / "docs" / f"make_{script}.py"))
    assert capsys.readouterr().out == (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")


def test_every_public_function_has_an_example():
    _, *entries = (ROOT / "docs" / "api.md").read_text(encoding="utf-8").split("\n### ")
    assert len(entries) > 50
    assert [entry.splitlines()[0] for entry in entries if ">>>" not in entry] == []
