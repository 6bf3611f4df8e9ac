"""The command's arguments and flags. Those of the tables follow from the catalogue."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn, get_args

from polars_regstat.catalogue import ESTIMATES, TABLES
from polars_regstat.options import OPTIONS, WeightKind

SHOWN = TABLES | {ESTIMATES.name: ESTIMATES}
TABLE_OPTIONS = list(dict.fromkeys(name for table in TABLES.values() for name in table.options))
COLUMN_OPTIONS = [name for name in TABLE_OPTIONS if OPTIONS[name].columns]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"regstat: {message} (see regstat --help)\n")


def parsed(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    arguments = parser.parse_intermixed_args(argv)
    if (arguments.formula is None) == (arguments.score is None):
        parser.error("give a formula, or --score with a response and its predictions")
    if arguments.score is None and (arguments.baseline or arguments.along):
        parser.error("--baseline and --along are for --score")
    return arguments


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="regstat",
        description="Fit a linear model in each group of a data file, or score predictions there.",
        epilog='Example: regstat trial.csv "yield ~ variety * dose" --by site -o trial.html',
    )
    add = parser.add_argument
    add("file", help="CSV, TSV, Excel, Parquet or a DuckDB database; quote a glob")
    add(
        "formula",
        nargs="?",
        help='such as "yield ~ time + moisture"; put a name with spaces in backticks',
    )
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add("--by", metavar="COLUMN", help="fit each group of these columns on its own", **many)
    add("--weights", metavar="COLUMN", help='a column, or a calculation such as "1/conc^2"')
    add(
        "--weight-kind",
        choices=get_args(WeightKind),
        default="precision",
        help="whether a weight is a precision, or counts repeats of its row",
    )
    add("--show", choices=SHOWN, metavar="TABLE", help=f"give only this table: {', '.join(SHOWN)}")
    add("-o", "--output", help="a report (.html, .xlsx, .md) or a table (.csv, .parquet)")
    add("--title", help="the report's title")
    add(
        "--full", action="store_true", help="print every table of the report, not only its findings"
    )
    add = parser.add_argument_group("scoring given predictions, in place of a formula").add_argument
    add("--score", nargs="+", metavar="COLUMN", help="the response, then each model's predictions")
    add("--baseline", metavar="COLUMN", help="predictions to compare with, in place of the mean")
    add("--along", metavar="COLUMN", help="the key that tells the time in the report")
    add = parser.add_argument_group("options of the tables and reports").add_argument
    for name in TABLE_OPTIONS:
        option = OPTIONS[name]
        meaning = option.meaning if option.columns else f"{option.meaning}: {option.wanted}"
        meaning += "" if option.default is None else f" (default {option.default})"
        if option.default is False:
            add(flag(name), action="store_true", default=None, help=option.meaning)
        elif option.several:
            metavar = "COLUMN" if option.columns else None
            add(flag(name), metavar=metavar, help=meaning, nargs="+", action="extend")
        else:
            add(flag(name), type=option.type, help=meaning)
    add(
        "--new",
        metavar="FILE",
        help="the rows for --show predict or inverse, if not those of the file",
    )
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


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
