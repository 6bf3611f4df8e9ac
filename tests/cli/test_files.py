"""Files that once lost rows, gained rows or changed their numbers without a word."""

import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from helpers import EXAMPLES, near, random_frame, run_python

from polars_regstat.cli import main, text_file

Y = [1, 3, 2, 5]


@pytest.fixture(params=[1 << 22, 128], ids=["one block", "small blocks"])
def run(request, tmp_path, capsys, monkeypatch):
    """Run on text or on a file's name; give a table, or the one line of the error."""
    monkeypatch.setattr(text_file, "_BLOCK_BYTES", request.param)

    def call(content, formula, *options, show="summary"):
        path = tmp_path / ("data.csv" if "\n" in content else content)
        if "\n" in content:
            path.write_bytes(content.encode())
        out = tmp_path / "out.parquet"
        if main([str(path), formula, "--show", show, "-o", str(out), *options]) == 0:
            return pl.read_parquet(out)
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return call


def csv(header, *rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def against_y(run, values, *options):
    table = run(csv("x,y", *zip(values, Y, strict=True)), "y ~ x", *options, show="coefficients")
    return table if isinstance(table, str) else table["estimate"].to_list()


def workbook(path, **sheets):
    """Each sheet is rows of cells, then its merged ranges."""
    with xlsxwriter.Workbook(path) as book:
        styles = {timedelta: "[h]:mm:ss", datetime: "yyyy-mm-dd hh:mm"}
        for name, (rows, *merged) in sheets.items():
            sheet = book.add_worksheet(name)
            for area in merged:
                sheet.merge_range(area, "")
            for i, row in enumerate(rows):
                for j, value in enumerate(row):
                    style = book.add_format({"num_format": styles.get(type(value), "General")})
                    sheet.write(i, j, value, style)
    return path.name


def test_apostrophes_are_not_quotes(run):
    labels = {3: "'t Veld", 25: "Jones'"}
    text = csv("name,x,y", *((labels.get(at, "n"), at, at % 5) for at in range(32)))
    assert run(text, "y ~ x")["n"].item() == 32


def test_quoted_cells_anywhere(run):
    rows = [("n", at, at % 5) for at in range(3000)]
    quoted = [('"Smith, J"', 1, 1), ('"two\nlines, ""quoted"""', 2, 2), ('5" pipe', 3, 3)]
    assert run(csv("name,x,y", *rows, *quoted), "y ~ x")["n"].item() == 3003


@pytest.mark.parametrize("later", ["n", 'n"'])
@pytest.mark.parametrize("first", [True, False])
def test_a_stray_quote_takes_no_rows(run, later, first):
    rows = [["n", 1, 1], ['"n', 2, 3], [later, 3, 2], ["n", 4, 5], ["n", 5, 5]]
    text = csv("name,x,y", *rows) if first else csv("y,x,name", *(row[::-1] for row in rows))
    assert "row 3 of 'data.csv'" in run(text, "y ~ x")


def test_joined_exports(run):
    first = csv("x,y", *enumerate(Y))
    wider = csv("x,y,z", *((at, y, 0) for at, y in enumerate(Y * 9)))
    assert "row 6 of 'data.csv' has 3 cells" in run(first + wider, "y ~ x")
    assert "'z' is not a column" in run(first + wider, "y ~ x + z")
    assert "has 'x' in row 6" in run(first + csv("y,x", *enumerate(Y)), "y ~ x")
    assert run(first + "\ufeff" + first.upper(), "y ~ x")["n"].item() == 8


def test_rows_are_numbered_as_in_the_file(run):
    assert "'?' in row 8 of" in run("A title\n\nx,y\n1,1\n\n  \n2,3\n3,?\n4,5\n", "y ~ x")


NORTH, SOUTH = [("n", 1, 1.5), ("n", 2, 3), ("n", 3, 2)], [("s", 4, 5), ("s", 5, 4), ("s", 6, 8)]


@pytest.mark.parametrize(
    ("rows", "row"),
    [
        ([*NORTH, *SOUTH, ("Total", 21, 23.5), ("Mean", 3.5, 3.92)], 8),
        ([*NORTH, *SOUTH, ("Average:", 3.5, 3.917)], 8),
        ([*NORTH, ("Total", 6, 6.5), *SOUTH, ("Total", 15, 17)], 5),
        ([*NORTH, ("n Total", 6, 6.5), *SOUTH, ("s Total", 15, 17)], 5),
        ([*NORTH, ("Subtotal", 6, 99), *SOUTH], 5),
        ([("Total", 21, 23.5), *NORTH, *SOUTH], 2),
        ([*NORTH, *SOUTH, ("", 21, 23.5)], 8),
    ],
)
def test_totals_are_refused_unless_they_are_data(run, rows, row):
    text = csv("site,x,y", *rows)
    assert re.search(f"row {row} of 'data.csv' .*--keep-totals", run(text, "y ~ x"))
    assert run(text, "y ~ x", "--keep-totals")["n"].item() == len(rows)


@pytest.mark.parametrize("labels", [["average"], ["Total Recall"], ["total", "n", "total"]])
def test_ordinary_levels_are_not_totals(run, labels):
    rows = [*NORTH, *SOUTH, *((label, 2, 9 + at) for at, label in enumerate(labels))]
    assert run(csv("site,x,y", *rows), "y ~ site")["n"].item() == len(rows)


@pytest.mark.parametrize("z", [["0,5", "1,5", "2,5", "3,5"], [1, 2, 3, 4]])
def test_a_point_that_may_group_thousands(run, z):
    rows = zip([1, 2, 3, 4], ["950", "1.200", "1.450", "1.800"], z, strict=True)
    text = "x;y;z\n" + "".join(f"{x};{y};{z}\n" for x, y, z in rows)
    assert re.search("'1.200' in row 3 .*--decimal ,", run(text, "y ~ x"))
    for mark, slope in [(",", 280), (".", -284.435)]:
        table = run(text, "y ~ x", "--decimal", mark, show="coefficients")
        assert table["estimate"][1] == near(slope)


@pytest.mark.parametrize(
    ("values", "slope"),
    [
        (["01:00:00", "02:00:00", "03:00:00", "04:00:00"], 26.4),
        (["11:00 AM", "12:00 PM", "1:00 PM", "2:00 PM"], 26.4),
        (["12:00:00", "24:00:00", "36:00:00", "48:00:00"], 2.2),
        (["0 days 12:00:00", "1 days 00:00:00", "1 days 12:00:00", "2 days 00:00:00"], 2.2),
        (["2024-01-01", "2024-01-01 12:00", "2024-01-02", "2024-01-02 12:00:00"], 2.2),
        ([f"2024-01-01T0{hour}:00:00+01:00" for hour in (1, 2, 3, 4)], 26.4),
        ([f"1/13/2024 {hour}:00 PM" for hour in (1, 2, 3, 4)], 26.4),
    ],
)
def test_times_count_in_days(run, values, slope):
    assert against_y(run, values)[1] == near(slope, 1e-9)


@pytest.mark.parametrize(
    "values",
    [
        ["1:30", "2:30", "3:30", "4:30"],
        ["2024-01", "2024-02", "2024-03", "2024-04"],
        ["Jan-24", "Feb-24", "Mar-24", "Apr-24"],
        ["13/01/24", "14/01/24", "15/01/24", "16/01/24"],
        ["2024-01-01", "2024-01-02", "unknown", "unknown"],
    ],
)
def test_times_are_never_silently_a_factor(run, values):
    assert re.search(r"dates or times.* row \d .*C\(x\)", against_y(run, values))


def test_a_response_of_true_and_false(run):
    text = csv("x,y", (1, "FALSE"), (2, "FALSE"), (3, "TRUE"), (4, "TRUE"))
    assert run(text, "y ~ x")["r2"].item() == near(0.8)


def test_merged_labels_cover_their_rows(run, tmp_path):
    rows = [["g", "y"], ["a", 1], [None, 3], [None, 2], ["b", 5], [None, 6], [None, 10]]
    name = workbook(tmp_path / "data.xlsx", data=(rows, "A2:A4", "A5:A7"))
    assert run(name, "y ~ g", show="coefficients")["estimate"].to_list() == near([2, 5])
    assert run(name, "y ~ 1", "--by", "g").select("g", "n").rows() == [("a", 3), ("b", 3)]


def test_cells_are_read_by_their_types(run, tmp_path):
    spans = [timedelta(hours=12 * at) for at in (1, 2, 3, 4)]
    rows = [
        [span, datetime(2024, 1, 1) + span, y + 0.125] for span, y in zip(spans, Y, strict=True)
    ]
    name = workbook(tmp_path / "data.xlsx", data=([["span", "when", "y"], *rows],))
    for options in ([], ["--decimal", ","]):
        table = run(name, "y ~ span", *options, show="coefficients")
        assert table["estimate"].to_list() == near([0.125, 2.2])
    assert run(name, "y ~ when", show="coefficients")["estimate"][1] == near(2.2)


@pytest.mark.parametrize("merged", [["B1:C1"], ["B1:C1", "A1:A2"]])
def test_a_header_of_two_rows(run, tmp_path, merged):
    rows = [["site", "Measured"], [None, "x", "y"], *(["n", x, y] for x, y in enumerate(Y))]
    name = workbook(tmp_path / "data.xlsx", data=(rows, *merged))
    assert run(name, "y ~ x", "--by", "site").select("n", "r2").row(0) == near((4, 121 / 175))


def test_sheets_are_stacked_under_a_key(run, tmp_path):
    sheets = {
        "Notes": ([["About the trial"]],),
        "North": ([["x", "y"], *enumerate(Y)],),
        "South": ([["A title"], ["y", "x"], *enumerate(Y[:3])],),
    }
    name = workbook(tmp_path / "data.xlsx", **sheets)
    assert "--sheets-as" in run(name, "y ~ x")
    stacked = ["y ~ x", "--sheets-as", "site", "--by", "site"]
    assert run(name, *stacked).select("site", "n").rows() == [("North", 4), ("South", 3)]
    workbook(tmp_path / name, **sheets, West=([["x", "yy"], *enumerate(Y)],))
    assert "'y' is not a column" in run(name, *stacked)


def test_an_ordered_factor_in_parquet_keeps_its_order(run, tmp_path):
    dose = pd.Categorical(["hi", "lo", "mid"] * 2, ["lo", "mid", "hi"], ordered=True)
    pd.DataFrame({"dose": dose, "y": range(6)}).to_parquet(tmp_path / "data.parquet")
    table = run("data.parquet", "y ~ dose", show="coefficients")
    assert table.select("term", "reference").rows()[1:] == [("dose[mid]", "lo"), ("dose[hi]", "lo")]


def test_a_spreadsheet_runs_nothing_in_a_csv(tmp_path, capsys):
    running = ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0", "-HYPERLINK(A1)"]
    plain = ["-80C", "+N", "-", "+/-", "-1e-5", "a=b", "+ control"]
    keys = pl.DataFrame({"=key": running + plain})
    keys.join(pl.DataFrame({"y": Y}), how="cross").write_parquet(tmp_path / "data.parquet")
    out = tmp_path / "out.csv"
    assert main([str(tmp_path / "data.parquet"), "y ~ 1", "--by", "=key", "-o", str(out)]) == 0
    assert set(pl.read_csv(out)["'=key"]) == {*plain, *(f"'{text}" for text in running)}
    assert "6 cells of text got a leading apostrophe" in capsys.readouterr().err


def command(tmp_path, arguments, before=""):
    """Start the command with its output and its temporary files in one empty folder."""
    (folder := tmp_path / "out").mkdir()
    code = f"import sys\nfrom polars_regstat.cli import main\n{before}\nsys.exit(main())"
    child = subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stderr=subprocess.PIPE,
        text=True,
    )
    return child, folder


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
@pytest.mark.parametrize("suffix", ["xlsx", "html", "csv"])
def test_a_full_disk_is_one_line_and_leaves_nothing(tmp_path, suffix):
    arguments = [EXAMPLES / "data" / "trial.csv", "yield ~ rain", "--by", "site", "block"]
    assert main([*map(str, arguments), "-o", str(tmp_path / "compiled.xlsx")]) == 0
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    child, folder = command(tmp_path, [*arguments, "-o", f"out.{suffix}"], limit)
    (line,) = child.communicate()[1].splitlines()
    assert (child.returncode, "too large" in line, list(folder.iterdir())) == (1, True, [])


@pytest.mark.skipif(os.name != "posix", reason="sends SIGTERM")
def test_being_terminated_leaves_nothing(tmp_path):
    random_frame(0, 200_000, 20_000).write_parquet(data := tmp_path / "data.parquet")
    child, folder = command(tmp_path, [data, "y ~ x", "--by", "g", "-o", "out.xlsx"])
    while not list(folder.glob("tmp*/*")) and child.poll() is None:
        time.sleep(0.02)
    child.send_signal(signal.SIGTERM)
    assert (child.communicate()[1], list(folder.iterdir())) == ("regstat: terminated\n", [])


@pytest.mark.parametrize(
    ("options", "cells"),
    [
        (["--decimal", ",", "--na", "-200"], ["-200", "-200,0", "-2,0e2"]),
        (["--decimal", ",", "--na=-99.9"], ["-99,9", "-99,90", "-99.9"]),
        (["--na", "-200"], ["-200", "-200.0", "-200.00"]),
    ],
)
def test_a_missing_number_is_missing_however_it_is_written(run, options, cells):
    rows = [*zip([1, 2, 3, 4], Y, strict=True), *((cell, 1) for cell in cells), (5, cells[1])]
    table = run("x;y\n" + "".join(f"{x};{y}\n" for x, y in rows), "y ~ x", *options)
    assert table["n", "n_dropped"].row(0) == (4, 4)


@pytest.mark.parametrize("header", ["   x     y", '"x" "y"', "x y z"])
def test_columns_lined_up_with_spaces_are_refused_for_that(run, header):
    assert "parted by spaces" in run(f"{header}\n   1     1\n   2     3\n", "y ~ x")


def test_a_title_may_name_the_columns(run):
    assert run("Of y against x\n" + csv("x,y", *enumerate(Y)), "y ~ x")["n"].item() == 4


@pytest.mark.parametrize("dates", [1, 2, 3])
def test_dates_beside_serial_numbers_are_refused(run, tmp_path, dates):
    days = [datetime(2024, 1, day + 1) if day < dates else 45292 + day for day in range(4)]
    workbook(tmp_path / "data.xlsx", sheet=[[("x", "y"), *zip(days, Y, strict=True)]])
    assert "'x' should hold" in run("data.xlsx", "y ~ x")


def test_the_command_orders_rows_by_dates_and_not_by_other_text(run):
    days = [f"{month}/15/2023" for month in range(1, 13)]
    rows = [(day, at % 5, at * at % 7) for at, day in enumerate(days)]
    options = ["--se", "hac", "--lags", "2"]
    expected = run(csv("t,x,y", *rows), "y ~ x", *options, show="coefficients")
    found = run(
        csv("t,x,y", *sorted(rows)), "y ~ x", *options, "--order-by", "t", show="coefficients"
    )
    assert found["std_error"].to_list() == near(expected["std_error"].to_list())
    months = [(datetime(2023, at + 1, 1).strftime("%b"), x, y) for at, (_, x, y) in enumerate(rows)]
    refusal = run(csv("t,x,y", *months), "y ~ x", "--order-by", "t", show="diagnostics")
    assert "needs numbers, times or an Enum" in refusal


def test_a_ragged_row_ends_the_command_with_one_line(tmp_path):
    """Arrow's own threads outlast the error, and may not meet Python's shutdown."""
    (tmp_path / "data.csv").write_text("x,y\n1,2\n2,3,4\n3,4\n")
    program = shutil.which("regstat", path=sysconfig.get_path("scripts"))
    command = [program, tmp_path / "data.csv", "y ~ x"]
    crowd = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(8)]
    for process in crowd:
        (line,) = process.communicate()[1].splitlines()
        assert (process.returncode, "row 3 of 'data.csv' has 3 cells" in line) == (1, True)


def test_a_file_that_another_program_holds_open(run, monkeypatch, tmp_path):
    def refuse(_draft, _target):
        raise PermissionError(13, "Access is denied")  # as Windows does

    monkeypatch.setattr(Path, "replace", refuse)
    message = run(csv("x,y", *enumerate(Y)), "y ~ x")
    assert re.search(r"out\.parquet.*close the file", message)
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_a_closed_pipe_as_windows_reports_it():
    code = f"""
        import errno, sys
        from polars_regstat.cli import main
        class Closed:
            fileno, flush = sys.stdout.fileno, sys.stdout.flush
            def write(self, text):
                raise OSError(errno.EINVAL, "Invalid argument")
        sys.stdout = Closed()
        sys.exit(main([{str(EXAMPLES / "data" / "anscombe.csv")!r}, "y ~ x", "--show", "summary"]))
    """
    assert run_python(code) == ""
