"""The `regstat` command, on files as people save them."""

import gzip
import os
import re
import shutil
import subprocess
import sysconfig
from datetime import date

import duckdb
import polars as pl
import pytest
import xlsxwriter
from helpers import EXAMPLES, assert_same, random_frame

import polars_regstat as rs
from polars_regstat.cli import main

DATA = random_frame(0, 40).select(
    site=pl.col("h").replace({"p": "007", "q": "#Côte"}),
    a="a",
    sown=date(2024, 3, 1) + pl.duration(days=pl.row_index() * 7 % 45),
    x=pl.col("x") * 1e-7,
    y="y",
)
FORMULA = "y ~ a + sown + x"
CSV = DATA.write_csv(float_scientific=False)
HEADER, *LINES = CSV.splitlines()


@pytest.fixture
def run(tmp_path, capsys):
    """Run on a file; give the coefficients, or the one line of the error."""

    def call(content, *options, name="data.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        out = tmp_path / "out.parquet"
        arguments = [str(tmp_path / name), FORMULA, "--by", "site", "--show", "coefficients"]
        if main([*arguments, "-o", str(out), *options]) == 0:
            return pl.read_parquet(out)
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return call


def assert_clean(found, data=DATA):
    assert not isinstance(found, str), found
    assert_same(found, rs.fit(data, FORMULA, by="site").coefficients())


def with_cell(row, column, text):
    cells = LINES[row].split(",")
    cells[column] = text
    return "\n".join([HEADER, *LINES[:row], ",".join(cells), *LINES[row + 1 :]])


DECIMAL_COMMAS = CSV.replace(",", ";").replace(".", ",")
SAME = {
    "plain": [CSV],
    "tabs": [CSV.replace(",", "\t")],
    "semicolons": [CSV.replace(",", ";")],
    "decimal commas": [DECIMAL_COMMAS, "--decimal", ","],
    "windows": [b"\xef\xbb\xbf" + CSV.replace("\n", "\r\n").encode()],
    "mixed line ends": [CSV.replace("\n", "\r\n", 5)],
    "cp1252": [CSV.encode("cp1252"), "--encoding", "cp1252"],
    "utf-16": [CSV.encode("utf-16"), "--encoding", "utf-16"],
    "decomposed accent": [CSV.replace("ô", "o\u0302", 1)],
    "title": ["Trial of 2024\n\n" + CSV],
    "padded title": ["Trial of 2024,,,,\n,,,,\n" + CSV],
    "empty rows": ["\n".join([HEADER, *LINES[:9], "", "  ", ",,,,", *LINES[9:], ",,,,"])],
    "header case": ["\n".join([HEADER.upper(), *LINES])],
    "spaces": [CSV.replace(",", " , ")],
    "repeated header": ["\n".join([HEADER, *LINES[:9], HEADER, *LINES[9:]])],
    "day first": [DATA.write_csv(date_format="%d/%m/%Y")],
    "month names": [DATA.write_csv(date_format="%d %b %Y")],
}


@pytest.mark.parametrize("variant", SAME)
def test_the_same_data_gives_the_same_result(run, variant):
    assert_clean(run(*SAME[variant]))


@pytest.mark.parametrize("marker", [["NA"], [""], ["-999", "--na=-999"], ["n/a", "--na", "n/a"]])
def test_missing_numbers(run, marker):
    assert_clean(run(with_cell(3, 3, marker[0]), *marker[1:]), DATA.remove(pl.row_index() == 3))


REFUSED = {
    "--decimal ,": DECIMAL_COMMAS,
    "--encoding": CSV.encode("cp1252"),
    "'x' should hold numbers, but has 'n/a'": with_cell(30, 3, "n/a"),
    "'y' should hold numbers, but has '1,234.5' in row 32 .*thousands": with_cell(
        30, 4, '"1,234.5"'
    ),
    "both 'a.' and 'A1'.*--exact-labels": with_cell(39, 1, "A1"),
    "day or month first": re.sub(r"2024-(\d\d)-\d\d", r"\1/01/2024", CSV),
    "row 42 of 'data.csv' \\('Total'\\) sums up": CSV + "Total,,,1,2\n",
    "2 columns are named 'x'": "\n".join(
        f"{line},{line.split(',')[3]}" for line in CSV.splitlines()
    ),
    "'x' is not a column": CSV.replace(",x,", ",other,"),
    "row 22 .* same number of cells": with_cell(20, 4, "1,2,3"),
    "no rows": HEADER,
    "empty": "",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_ambiguous_or_broken_gets_a_message(run, message):
    assert re.search(message, run(REFUSED[message]))


def test_a_stray_word_far_down_a_long_file_is_found(run):
    assert "has 'oops'" in run("\n".join([HEADER, *LINES * 2000, "007,a1,2024-03-01,oops,1"]))


def test_labels_keep_their_spelling_and_numbers_sort_as_numbers(run):
    for labels, expected in [
        (["007", "7"], ["007", "7"]),
        (["NA", "ZA"], ["NA", "ZA"]),
        (["10", "9"], [9, 10]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
    ]:
        found = run(re.sub("(?m)^007,", labels[0] + ",", CSV).replace("#Côte", labels[1]))
        assert found["site"].unique(maintain_order=True).to_list() == expected


def test_excel_keeps_every_digit(run, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "About the trial")
        DATA.write_excel(book, "Plots", position="B3")
        book.get_worksheet_by_name("Plots").write(0, 0, "Trial of 2024")
    assert_clean(run(None, name="data.xlsx"))
    assert "did you mean 'Plots'" in run(None, "--sheet", "plot", name="data.xlsx")


def test_parquet_globs_gzip_and_databases(run, tmp_path):
    for at, part in enumerate(DATA.iter_slices(15)):
        part.write_parquet(tmp_path / f"part{at}.parquet")
        part.select(reversed(part.columns) if at else part.columns).write_csv(
            tmp_path / f"part{at}.csv"
        )
    with duckdb.connect(tmp_path / "trial.duckdb") as con:
        con.from_arrow(DATA.to_arrow()).create("plots")
    assert_clean(run(None, name="part*.parquet"))
    assert_clean(run(None, name="part*.csv"))
    assert_clean(run(gzip.compress(CSV.encode()), name="data [1].csv.gz"))
    assert_clean(run(None, "--table", "plots", name="trial.duckdb"))
    assert "--table; choose from 'plots'" in run(None, name="trial.duckdb")
    assert "--na and --decimal are for text" in run(None, "--na=-999", name="part*.parquet")
    assert "there is no file" in run(None, name="absent.csv")
    assert run("not parquet", name="bad.parquet").startswith("regstat: ")


@pytest.mark.parametrize("suffix", ["html", "xlsx", "md", "csv", "parquet"])
def test_outputs_and_a_failed_run_leaves_them_alone(tmp_path, suffix):
    out = tmp_path / f"out.{suffix}"
    arguments = [
        str(EXAMPLES / "data" / "trial.csv"),
        "--by",
        "site",
        "--weights",
        "area",
        "-o",
        str(out),
    ]
    assert main([arguments[0], "yield ~ variety * dose", *arguments[1:], "--ss-type", "3"]) == 0
    before = out.read_bytes()
    assert len(before) > 500
    assert main([arguments[0], "yield ~ varity", *arguments[1:]]) == 1
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (before, [out])


def test_the_output_never_overwrites_the_input(run, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "data.csv")
    for name in ("data.csv", "link.csv"):
        assert "is the input" in run(CSV, "-o", str(tmp_path / name))
    assert (tmp_path / "data.csv").read_text(encoding="utf-8") == CSV


@pytest.mark.parametrize(
    "table", ["summary", "anova_table", "marginal", "oneway", "diagnostics", "augment"]
)
def test_show_prints_one_table(capsys, table):
    assert (
        main(
            [
                str(EXAMPLES / "data" / "trial.csv"),
                "yield ~ variety",
                "--by",
                "site",
                "--show",
                table,
            ]
        )
        == 0
    )
    header, first, *_ = capsys.readouterr().out.splitlines()
    assert (header.split()[0], first.split()[0]) == ("site", "east")


def test_the_installed_command_fails_in_one_line():
    program = shutil.which("regstat", path=sysconfig.get_path("scripts"))
    for arguments in (["data.csv"], ["data.csv", "y ~ x^2"]):
        done = subprocess.run([program, *arguments], capture_output=True, text=True)
        assert (done.returncode > 0, done.stdout, len(done.stderr.splitlines())) == (True, "", 1)


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal_only(capsys, monkeypatch):
    import termios

    arguments = [str(EXAMPLES / "data" / "trial.csv"), "yield ~ rain"]
    assert (main(arguments), capsys.readouterr().err) == (0, "")
    reader, writer = os.openpty()
    termios.tcsetwinsize(writer, (24, 80))
    with os.fdopen(reader, "rb", buffering=0) as screen, os.fdopen(writer, "w") as terminal:
        monkeypatch.setattr("sys.stderr", terminal)
        assert main(arguments) == 0
        assert b"Reading trial.csv" in screen.read(4096)
