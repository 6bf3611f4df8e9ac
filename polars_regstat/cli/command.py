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
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import polars as pl
lazy import duckdb
lazy from tqdm import tqdm

from polars_regstat import files
from polars_regstat.catalogue import SCORE, TABLES, Per
from polars_regstat.cli import table_file
from polars_regstat.cli.flags import COLUMN_OPTIONS, SHOWN, TABLE_OPTIONS, flag, parsed
from polars_regstat.cli.header import folded
from polars_regstat.errors import RegstatError
from polars_regstat.model import scored
from polars_regstat.model.formula import Formula, parse
from polars_regstat.model.variables import calculation
from polars_regstat.options import OF_REPORTS, names
from polars_regstat.requests import Request
lazy from polars_regstat.cli.files import DataFile
lazy from polars_regstat.cli.sheets import Roles
lazy from polars_regstat.cli.spelling import Spelling
lazy from polars_regstat.fitting import fit, score
lazy from polars_regstat.report import text
lazy from polars_regstat.report.output import FORMATS, writer_for
lazy from polars_regstat.report.text import printable
lazy from polars_regstat.result import Fit
lazy from polars_regstat.result.scores import Scores

_OF_SCORE_REPORTS = ("level", "alpha", "cluster", "along")


def run() -> NoReturn:
    """The installed command. It ends the process without shutting Python down.

    After an error, Arrow's and Polars' threads may still call into Python, and one that does so
    during the shutdown aborts the process.
    """
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which that ending would leak
    try:
        code = main()
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else 1
    with suppress(OSError):
        sys.stderr.flush()
        sys.stdout.flush()
    os._exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parsed(argv)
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
        common = _given(arguments, ("by", "weights", "weight_kind"))
        common["progress"] = watched
        fitted: Fit | Scores
        if arguments.score is None:
            fitted = fit(data, str(formula), **common)
        else:
            y, *predictions = arguments.score
            fitted = score(data, y, predictions, baseline=arguments.baseline, **common)
        if not fitted.n_groups:
            raise RegstatError(f"{arguments.file!r} has no rows of data")
        stage.set_description_str("Writing")
        if new is not None and request is not None:
            weighted = request.weighs_new_rows(arguments.weight_kind)
            wanted = request.of_new_rows(formula)
            own = [name for name in weights if weighted and name not in request.unknowns(formula)]
            data = new.open(_roles(wanted, arguments, own))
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


def _data_file(pattern: str, arguments: argparse.Namespace) -> DataFile:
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
    if arguments.score is not None:
        return _score_request(arguments, one=bool(one))
    taken = SHOWN[name].options if one else OF_REPORTS
    for option in _given(arguments, TABLE_OPTIONS).keys() - {*taken, "ss_type", "order_by"}:
        tables = ", ".join(table.name for table in TABLES.values() if option in table.options)
        raise RegstatError(f"{flag(option)} is for --show with one of: {tables}")
    if arguments.new is not None and SHOWN[name].per != Per.NEW_ROW:
        raise RegstatError("--new is for --show predict or inverse")
    return Request(name, parse(arguments.formula), **_given(arguments, taken)) if one else None


def _score_request(arguments: argparse.Namespace, *, one: bool) -> Request | None:
    taken = SCORE.options if one else _OF_SCORE_REPORTS
    for option in _given(arguments, [*TABLE_OPTIONS, "new", "along"]).keys() - set(taken):
        raise RegstatError(f"{flag(option)} does not apply to this output of --score")
    if arguments.show not in (None, "summary"):
        raise RegstatError("scores have one table; write --show summary")
    if arguments.cluster:
        arguments.by += [name for name in arguments.cluster if name not in arguments.by]
        arguments.cluster = Request("score", None, level=0.5, cluster=arguments.cluster).across
    return Request("score", None, **_given(arguments, taken)) if one else None


def _model(arguments: argparse.Namespace, source: DataFile) -> tuple[Formula, Sequence[str]]:
    """The formula and the weights' columns. A `.` or a calculation depends on the header."""
    if arguments.score is None:
        formula = parse(arguments.formula)
    else:
        formula = scored.formula_of(arguments.score[0], arguments.score[1:], arguments.baseline)
    weights = names(arguments.weights, "weights")
    calculated = calculation(arguments.weights or "")
    if not formula.unfinished and calculated is None:
        return formula, weights
    header = {folded(name): name for name in source.names([*formula.columns, *arguments.by])}
    if calculated is not None and folded(calculated.text) not in header:
        weights = list(calculated.columns)
    header |= {folded(name): name for name in formula.columns}
    named = (names(own, n) for n, own in _given(arguments, COLUMN_OPTIONS).items())
    for name in chain(arguments.by, weights, *named):
        header.pop(folded(name), None)
    return parse(arguments.formula or str(formula), list(header.values())), weights


def _roles(formula: Formula, arguments: argparse.Namespace, weights: Sequence[str]) -> Roles:
    numbers = [*formula.number_columns, *weights]
    bare = [variable.columns[0] for variable in formula.variables if not variable.wrapper]
    named = {n: names(own, n) for n, own in _given(arguments, COLUMN_OPTIONS).items()}
    if arguments.score is not None:  # a key of dates is read as such, to tell the time
        return Roles(
            list(dict.fromkeys([*arguments.by, *bare, *numbers])), [*bare, *numbers], arguments.by
        )
    wanted = [*arguments.by, *formula.columns, *numbers, *chain(*named.values())]
    ordered = list(named.get("order_by", ()))
    if arguments.contrasts == "poly":  # a trend follows its levels' values, which may be dates
        factors = (v for v in formula.variables if v.wrapper == "C")
        given = arguments.factor or ()
        ordered += [v.columns[0] for v in factors if v.label in given or v.columns[0] in given]
    return Roles(list(dict.fromkeys(wanted)), numbers, [*bare, *ordered])


def _deliver(
    fit: Fit | Scores, request: Request | None, data: Any, arguments: argparse.Namespace
) -> str | None:
    """Write the output file, or give the text to print."""
    output = arguments.output
    given = _given(arguments, OF_REPORTS if arguments.score is None else _OF_SCORE_REPORTS)
    if request is None and output is None:
        return fit.to_text(full=arguments.full, **given)
    if request is None:
        fit.report(output, title=arguments.title, **given)
        return None
    new = [data] if request.declared.per == Per.NEW_ROW else []
    method = "summary" if request.declared is SCORE else request.name
    table: pl.DataFrame = getattr(fit, method)(*new, **request.options)
    if output is None:
        return text.of_frame(
            table, carried=table.width - len(set(request.output) - {request.declared.label})
        )
    if guarded := table_file.write(table, output):
        print(
            f"regstat: {guarded:,} cells of text got a leading apostrophe, so that a spreadsheet "
            "does not run them as formulas; .parquet keeps them as they are",
            file=sys.stderr,
        )
    return None
