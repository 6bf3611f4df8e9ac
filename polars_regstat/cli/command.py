"""The `regstat` command: from a data file to tables or a report."""

import argparse
import errno
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, get_args

import polars as pl

from polars_regstat import files
from polars_regstat.catalogue import TABLES, Per, Request
from polars_regstat.cli import table_file
from polars_regstat.cli.header import folded
from polars_regstat.errors import RegstatError
from polars_regstat.model.formula import Formula, parse
from polars_regstat.model.variables import calculation
from polars_regstat.options import OF_REPORTS, OPTIONS, WeightKind, names

if TYPE_CHECKING:
    from polars_regstat.cli.files import DataFile
    from polars_regstat.cli.sheets import Roles
    from polars_regstat.result import Fit

_TABLE_OPTIONS = list(dict.fromkeys(name for table in TABLES.values() for name in table.options))
_COLUMN_OPTIONS = [name for name in _TABLE_OPTIONS if OPTIONS[name].columns]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"regstat: {message} (see regstat --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="regstat",
        description="Fit a linear model in each group of a data file.",
        epilog='Example: regstat trial.csv "yield ~ variety * dose" --by site -o trial.html',
    )
    add = parser.add_argument
    add("file", help="CSV, TSV, Excel, Parquet or a DuckDB database; quote a glob")
    add("formula", help='such as "yield ~ time + moisture"; put a name with spaces in backticks')
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("--by", metavar="COLUMN", help="fit each group of these columns on its own", **many)
    add("--weights", metavar="COLUMN", help='a column, or a calculation such as "1/conc^2"')
    add(
        "--weight-kind",
        choices=get_args(WeightKind),
        default="precision",
        help="whether a weight is a precision, or counts repeats of its row",
    )
    add(
        "--show", choices=TABLES, metavar="TABLE", help=f"give only this table: {', '.join(TABLES)}"
    )
    add("-o", "--output", help="a report (.html, .xlsx, .md) or a table (.csv, .parquet)")
    add("--title", help="the report's title")
    add = parser.add_argument_group("options of the tables and reports").add_argument
    for name in _TABLE_OPTIONS:
        option = OPTIONS[name]
        meaning = option.meaning if option.columns else f"{option.meaning}: {option.wanted}"
        meaning += "" if option.default is None else f" (default {option.default})"
        if option.several:
            metavar = "COLUMN" if option.columns else None
            add(_flag(name), metavar=metavar, help=meaning, nargs="+", action="extend")
        else:
            add(_flag(name), type=option.type, help=meaning)
    add("--new", metavar="FILE", help="the rows for --show predict, if not those of the file")
    add = parser.add_argument_group("reading the file").add_argument
    add("--table", help="the table or view of a DuckDB database")
    add("--sheet", help="the sheet of a workbook")
    add("--sheets-as", metavar="COLUMN", help="stack the sheets, with their names in this column")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark: . or ,")
    add(
        "--encoding",
        default="utf-8",
        help="the encoding of a text file that is not UTF-8, such as cp1252",
    )
    add("--na", metavar="TEXT", help="text that means missing, besides NA and blanks", **many)
    add("--exact-labels", action="store_true", help="treat labels such as Aa and aa as different")
    add("--keep-totals", action="store_true", help="treat rows that look like totals as data")
    return parser


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def run() -> NoReturn:
    """The installed command. It ends the process without shutting Python down.

    After an error, Arrow's and Polars' threads may still call into Python, and one that does so
    during the shutdown aborts the process.
    """
    try:
        code = main()
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else 1
    with suppress(OSError):
        sys.stderr.flush()
        sys.stdout.flush()
    os._exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    import duckdb

    from polars_regstat.report.text import printable

    try:
        with _cleaning_up_when_terminated():
            _run(arguments)
    except KeyboardInterrupt:
        return 130
    except (
        RegstatError, OSError, ImportError, MemoryError, duckdb.Error, pl.exceptions.PolarsError,
    ) as error:  # fmt: skip
        message = (str(error).strip() or type(error).__name__).splitlines()[0]
        print(f"regstat: {printable(message)}", file=sys.stderr)
        return 1
    return 0


@contextmanager
def _cleaning_up_when_terminated() -> Iterator[None]:
    """Turn SIGTERM into an exception, which removes drafts on its way out."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def terminate(*_: object) -> NoReturn:
        print("regstat: terminated", file=sys.stderr)
        sys.exit(1)

    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _run(arguments: argparse.Namespace) -> None:
    from tqdm import tqdm

    from polars_regstat.fitting import fit

    request, source = _request(arguments), _data_file(arguments.file, arguments)
    new = None if arguments.new is None else _data_file(arguments.new, arguments)
    if arguments.output is not None:
        _check_output(
            arguments.output, [*source.paths, *(new.paths if new else ())], arguments.show
        )
    watched = sys.stderr.isatty()
    with tqdm(
        desc=f"Reading {source.paths[0].name}",
        bar_format="{desc}…",
        disable=not watched,
        leave=False,
    ) as stage:
        formula, weights = _model(arguments, source)
        data = source.open(_roles(formula, arguments, weights))
        stage.set_description_str("Fitting")
        fitted = fit(
            data,
            str(formula),
            by=arguments.by,
            weights=arguments.weights,
            weight_kind=arguments.weight_kind,
            progress=watched,
        )
        if not fitted.n_groups:
            raise RegstatError(f"{arguments.file!r} has no rows of data")
        stage.set_description_str("Writing")
        if new is not None and request is not None:
            weighted = request.weighs_new_rows(arguments.weight_kind)
            roles = _roles(replace(formula, responses=()), arguments, weights if weighted else ())
            data = new.open(roles)
        printed = _deliver(fitted, request, data, arguments)
    if printed is not None:
        _print(printed)


def _print(text: str) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # whatever the locale, labels stay whole
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        print(text, flush=True)
    except OSError as error:
        # The reader, such as `head`, has had enough. Windows calls that an invalid argument.
        if error.errno not in (errno.EPIPE, errno.EINVAL):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _check_output(output: str, inputs: list[Path], show: str | None) -> None:
    from polars_regstat.report.output import FORMATS, writer_for

    target, suffix = files.writable(output), Path(output).suffix.lower()
    if target.exists() and any(target.samefile(path) for path in inputs):
        raise RegstatError(f"the output {output!r} is the input; choose another name")
    if suffix not in (*FORMATS, *table_file.SUFFIXES):
        raise RegstatError(
            f"the output must be .html, .xlsx, .md, .csv or .parquet, got {output!r}"
        )
    if suffix in FORMATS:
        if show is not None:
            raise RegstatError(
                "--show picks the table for the terminal, .csv or .parquet; a report has all"
            )
        writer_for(output)


def _data_file(pattern: str, arguments: argparse.Namespace) -> "DataFile":
    from polars_regstat.cli.files import DataFile
    from polars_regstat.cli.spelling import Spelling

    return DataFile(
        pattern,
        arguments.table,
        arguments.sheet,
        arguments.sheets_as,
        arguments.encoding,
        Spelling(arguments.decimal, tuple(arguments.na), arguments.exact_labels),
        arguments.keep_totals,
    )


def _given(arguments: argparse.Namespace, options: Sequence[str]) -> dict[str, Any]:
    return {name: value for name in options if (value := getattr(arguments, name)) is not None}


def _request(arguments: argparse.Namespace) -> Request | None:
    """The one table to give, or None for a report. Raises for a flag that would do nothing."""
    one = arguments.show or Path(arguments.output or "").suffix.lower() in table_file.SUFFIXES
    name = arguments.show or "summary"
    taken = TABLES[name].options if one else OF_REPORTS
    for option in _given(arguments, _TABLE_OPTIONS).keys() - {*taken, "ss_type", "order_by"}:
        tables = ", ".join(table.name for table in TABLES.values() if option in table.options)
        raise RegstatError(f"{_flag(option)} is for --show with one of: {tables}")
    if arguments.new is not None and TABLES[name].per != Per.NEW_ROW:
        raise RegstatError("--new is for --show predict")
    return Request(name, parse(arguments.formula), **_given(arguments, taken)) if one else None


def _model(arguments: argparse.Namespace, source: "DataFile") -> tuple[Formula, Sequence[str]]:
    """The formula and the weights' columns. A `.` or a calculation depends on the header."""
    formula, weights = parse(arguments.formula), names(arguments.weights, "weights")
    calculated = calculation(arguments.weights or "")
    if not formula.unfinished and calculated is None:
        return formula, weights
    header = {folded(name): name for name in source.names([*formula.columns, *arguments.by])}
    if calculated is not None and folded(calculated.text) not in header:
        weights = list(calculated.columns)
    header |= {folded(name): name for name in formula.columns}
    named = _given(arguments, _COLUMN_OPTIONS)
    for name in chain(arguments.by, weights, *named.values()):
        header.pop(folded(name), None)
    return parse(arguments.formula, list(header.values())), weights


def _roles(formula: Formula, arguments: argparse.Namespace, weights: Sequence[str]) -> "Roles":
    from polars_regstat.cli.sheets import Roles

    numbers = [*formula.number_columns, *weights]
    bare = [variable.columns[0] for variable in formula.variables if not variable.wrapper]
    named = _given(arguments, _COLUMN_OPTIONS)
    wanted = [*arguments.by, *formula.columns, *numbers, *chain(*named.values())]
    ordered = list(named.get("order_by", ()))
    if arguments.contrasts == "poly":  # a trend follows its levels' values, which may be dates
        factors = (v for v in formula.variables if v.wrapper == "C")
        given = arguments.factor or ()
        ordered += [v.columns[0] for v in factors if v.label in given or v.columns[0] in given]
    return Roles(list(dict.fromkeys(wanted)), numbers, [*bare, *ordered])


def _deliver(
    fit: "Fit", request: Request | None, data: Any, arguments: argparse.Namespace
) -> str | None:
    """Write the output file, or give the text to print."""
    from polars_regstat.report import text

    output = arguments.output
    if request is None and output is None:
        return fit.to_text(**_given(arguments, OF_REPORTS))
    if request is None:
        fit.report(output, title=arguments.title, **_given(arguments, OF_REPORTS))
        return None
    new = [data] if request.declared.per == Per.NEW_ROW else []
    table: pl.DataFrame = getattr(fit, request.name)(*new, **request.options)
    if output is None:
        return text.of_frame(table, carried=table.width - len(set(request.output) - {"response"}))
    if guarded := table_file.write(table, output):
        print(
            f"regstat: {guarded:,} cells of text got a leading apostrophe, so that a spreadsheet "
            "does not run them as formulas; .parquet keeps them as they are",
            file=sys.stderr,
        )
    return None
