"""The SQL files beside this one, filled in and joined with what is written once for each arity."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement
from pathlib import Path
from string import Template
from textwrap import fill

from polars_regstat.kernels import precision

MAX_PREDICTORS = 16
MACRO = "CREATE OR REPLACE TEMP MACRO"
TABLES = ("r2", "summary", "coefficients", "anova")
_ARITIES = [[f"x{at + 1}" for at in range(size)] for size in range(1, MAX_PREDICTORS + 1)]

_HEADER = """\
-- polars_regstat's macros for DuckDB. They need no Python: in the shell, `.read {name}`.
-- {where}
-- A row with NULL or NaN in any argument is left out, and what is undefined is NULL.
-- Written by `python -m polars_regstat.duckdb_api.plain`; make changes there.
--
-- A lambda over a list of one struct gives names to values, and each step of a chain adds some.
-- Fields are read as s['name'], because s.name could mean a column of a table called s.
"""


def shared(callers: str = "") -> str:
    """The macros that both tiers have, around `callers` of them.

    DuckDB checks a macro's body when it is created, so each is declared cheaply before its callers
    are, and defined after them.
    """
    return "".join(
        [
            _part("declarations"),
            _declared("regstat_state", ["y"]),
            _declared("_regstat_moments", ["ok", "y"]),
            _part("line"),
            callers,
            "\n-- Counts, means and co-moments of x1, …, y, for `rs.from_state`.\n",
            overloaded("regstat_state", [(["y", *x], _state(x)) for x in _ARITIES]),
            overloaded("_regstat_moments", [(["ok", "y", *x], _moments(x)) for x in _ARITIES]),
            _part("numbers"),
        ]
    )


def aggregates() -> str:
    """Plain macros for the functions that the native tier has as real aggregates."""
    parts = [_part("scores"), "\n-- Regressions on one to sixteen predictors, with an intercept.\n"]
    for table in TABLES:
        parts.append(f"{MACRO} _regstat_{table}_of(state) AS NULL;\n")
        calls = [["y", *x] for x in _ARITIES]
        bodies = [(c, f"_regstat_{table}_of(regstat_state({', '.join(c)}))") for c in calls]
        parts.append(overloaded(f"regstat_{table}", bodies))
    return "".join([*parts, *map(_part, ("tails", "tables", "solving"))])


def temporary() -> str:
    where = "They are temporary, so they work on a read-only database and leave nothing in it."
    return _HEADER.format(name="regstat.sql", where=where) + shared(aggregates())


def stored() -> str:
    where = "They are stored in the current database, for its views and for later connections."
    body = shared(aggregates()).replace(MACRO, "CREATE OR REPLACE MACRO")
    helpers = re.findall(r"MACRO (_regstat_\w+|regstat_number|regstat_state)\b", body)
    drops = "".join(f"DROP MACRO IF EXISTS temp.main.{name};\n" for name in dict.fromkeys(helpers))
    note = (
        "\n-- Temporary macros of these names would hide the ones below while they are created.\n"
    )
    return _HEADER.format(name="regstat_stored.sql", where=where) + note + drops + body


FILES: dict[str, Callable[[], str]] = {"regstat.sql": temporary, "regstat_stored.sql": stored}


def overloaded(name: str, overloads: Sequence[tuple[Sequence[str], str]]) -> str:
    bodies = (f"({', '.join(parameters)}) AS {body}" for parameters, body in overloads)
    wrapped = (
        fill(body, 100, initial_indent=" " * 4, subsequent_indent=" " * 8) for body in bodies
    )
    return f"{MACRO} {name}\n" + ",\n".join(wrapped) + ";\n"


def _part(name: str) -> str:
    text = Path(__file__).with_name(f"{name}.sql").read_text(encoding="utf-8")
    constants = {name: repr(value) for name, value in vars(precision).items() if name.isupper()}
    text = Template(text).substitute(constants, MACRO=MACRO)
    return "\n" + re.sub(r"\b([stu])\.([a-z_]\w*)\b(?!\()", r"\1['\2']", text)


def _declared(name: str, before: list[str]) -> str:
    optional = (f"{x} := NULL" for x in _ARITIES[-1])
    return overloaded(name, [([*before, *optional], "NULL::STRUCT(n BIGINT)")])


def _moments(x: list[str]) -> str:
    # A co-moment skips a row if either side is NULL, so one side carries the mask.
    masked = {name: f"if(ok, {name}, NULL)" for name in [*x, "y"]}
    pairs = combinations_with_replacement(masked, 2)
    return (
        f"{{n: count({masked['y']}), n_dropped: count(*) - count({masked['y']}), "
        f"means: [{', '.join(f'favg({value})' for value in masked.values())}], "
        f"covariances: [{', '.join(f'covar_pop({a}, {masked[b]})' for a, b in pairs)}]}}"
    )


def _state(x: list[str]) -> str:
    numbers = [f"regstat_number({name})" for name in ["y", *x]]
    complete = f"NOT ({' OR '.join(f'isnan({number})' for number in numbers)})"
    return (
        f"struct_insert(_regstat_moments({complete}, {', '.join(numbers)}), "
        f"response := _regstat_name(y), terms := [{', '.join(f'_regstat_name({n})' for n in x)}])"
    )
