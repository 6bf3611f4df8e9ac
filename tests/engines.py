"""Each interface behind one call, so that a behaviour is tested once on all of them."""

import io
import json
import tempfile
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path

import duckdb
import polars as pl
from helpers import ROOT

import polars_regstat as rs
from polars_regstat.catalogue import DECLARED, TABLES, Per
from polars_regstat.cli import main
from polars_regstat.model import sql
from polars_regstat.model.dtypes import is_factor
from polars_regstat.model.formula import parse, source_columns
from polars_regstat.states import values

ERRORS = (rs.RegstatError, duckdb.Error, pl.exceptions.ColumnNotFoundError)


@cache
def connection(tier="native"):
    """In the plain tier, the file's macros hide the native aggregates."""
    con = duckdb.connect()
    rs.register(con)
    if tier == "plain":
        con.execute((ROOT / "sql" / "regstat.sql").read_text(encoding="utf-8"))
        con.execute("SET ieee_floating_point_ops = false")  # the setting that is harder on them
    return con


def query(text, data, tier="native"):
    """Run `text` with `data` as the table `t`."""
    con = connection(tier)
    con.register("arrow_input", data.to_arrow())
    enums = [
        f"{sql.identifier(name)}::ENUM({', '.join(map(sql.literal, dtype.categories))}) "
        f"AS {sql.identifier(name)}"
        for name, dtype in data.schema.items()
        if isinstance(dtype, pl.Enum)
    ]
    replaced = f"REPLACE ({', '.join(enums)})" if enums else ""
    con.execute(f"CREATE OR REPLACE TEMP TABLE t AS SELECT * {replaced} FROM arrow_input")
    return con.sql(text).pl()


def literal(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return sql.literal(value) if isinstance(value, str) else "NULL" if value is None else value


class Engine:
    tolerance = 1e-9

    def __getattr__(self, table):
        if table.startswith("_"):
            raise AttributeError(table)

        def call(data, formula, by=(), **options):
            frame = data if isinstance(data, pl.DataFrame) else pl.DataFrame(data, strict=False)
            return self.run(
                table, frame, formula, [by] if isinstance(by, str) else list(by), options
            )

        return call

    def takes(self, table, option=None):
        return True

    def can(self, data, formula, options):
        """Whether it can express this model."""
        return True

    def row(self, data, formula, **options):
        return self.summary(data, formula, **options).row(0, named=True)


class Frames(Engine):
    def __init__(self, lazy):
        self.lazy = lazy

    def run(self, table, data, formula, by, options):
        model = {name: options.pop(name) for name in ("weights", "weight_kind") if name in options}
        fit = (data.lazy() if self.lazy else data).regstat.fit(formula, by=by, **model)
        new = [data] if DECLARED[table].per == Per.NEW_ROW else []
        return getattr(fit, table)(*new, **options)


class Expressions(Engine):
    def __init__(self, lazy):
        self.lazy = lazy

    def takes(self, table, option=None):
        # It may see only some of the groups.
        return option != "p_adjust" and "across" not in TABLES[table].options

    def run(self, table, data, formula, by, options):
        (response,) = parse(formula).responses
        y = pl.sql_expr(response.text.replace("log(", "ln(")) if response.wrapper else None
        y = pl.col(response.label) if y is None else y
        expr = getattr(y.regstat, table)(formula=formula.split("~")[1], **options).alias("out")
        frame = data.lazy() if self.lazy else data
        if TABLES[table].per in (Per.ROW, Per.NEW_ROW):
            out = frame.with_columns(expr.over(by) if by else expr)
        else:
            out = (
                frame.group_by(by).agg(expr).sort(by, nulls_last=True) if by else frame.select(expr)
            )
            out = out.explode("out") if TABLES[table].per == Per.ITEM else out
        return out.unnest("out").lazy().collect()


class TableMacros(Engine):
    def run(self, table, data, formula, by, options):
        named = "".join(f", {k} := {literal(v)}" for k, v in {"keys": by, **options}.items())
        return query(f"FROM regstat_{table}_by('t', {literal(formula)}{named})", data)


class Command(Engine):
    def run(self, table, data, formula, by, options):
        return self.called(data, [formula, "--show", table], by, options)

    def called(self, data, words, by, options):
        flags = []
        for name, value in {"by": by, **options}.items():
            value = json.dumps(value) if isinstance(value, dict) else value
            if value is True:
                flags.append("--" + name)
            elif given := [value] if isinstance(value, str | int | float) else value:
                flags += ["--" + name.replace("_", "-"), *map(str, given)]
        with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()) as error:
            source, out = Path(folder) / "in.parquet", Path(folder) / "out.parquet"
            data.write_parquet(source)
            if main([str(source), *words, "-o", str(out), *flags]):
                raise rs.RegstatError(error.getvalue())
            return pl.read_parquet(out)


class Aggregates(Engine):
    """Transforms and interactions become columns first, since an aggregate takes no formula."""

    def __init__(self, tier, tolerance):
        self.tier, self.tolerance = tier, tolerance

    def takes(self, table, option=None):
        return table in ("summary", "coefficients", "anova") and option is None

    def can(self, data, formula, options):
        parsed = parse(formula)
        numeric = all(
            v.wrapper != "C"
            and all(c not in data or not is_factor(data[c].dtype) for c in v.columns)
            for v in parsed.variables
        )
        plain = parsed.intercept and not any(options.values())
        return numeric and parsed.terms and (plain or self.tier == "native")

    def run(self, table, data, formula, by, options):
        assert self.takes(table)
        assert self.can(data, formula, options)
        parsed, labels = parse(formula), []
        for term in (parsed.responses, *parsed.terms):
            label = ":".join(v.label for v in term)
            labels.append(sql.identifier(label))
            if len(term) > 1 or term[0].wrapper:
                sources = values.read(values.columns_of(data), source_columns(term))
                data = data.with_columns(pl.Series(label, values.evaluate(term, sources)))
        for name, value in options.items():
            if value is not None:
                labels.append(
                    f"{name} := {sql.identifier(value) if name == 'weights' else literal(value)}"
                )
        if not parsed.intercept:
            labels.append("intercept := false")
        keys = "".join(f"{sql.identifier(key)}, " for key in by)
        call = f"regstat_{table}({', '.join(labels)}) AS out"
        out = query(f"SELECT {keys}{call} FROM t GROUP BY ALL", data, self.tier)
        out = out.sort(by, nulls_last=True) if by else out
        return (out if table == "summary" else out.explode("out")).unnest("out")


ENGINES = {
    "frame": Frames(lazy=False),
    "scan": Frames(lazy=True),
    "eager": Expressions(lazy=False),
    "lazy": Expressions(lazy=True),
    "table_macro": TableMacros(),
    "native": Aggregates("native", 1e-9),
    "plain_sql": Aggregates("plain", 1e-6),
}
FORMULA_ENGINES = {name: engine for name, engine in ENGINES.items() if engine.takes("vcov")}
INTERFACES = {**FORMULA_ENGINES, "command": Command()}


def _scores(data, predictions, by=(), level=None, cluster=None, **options):
    scores = data.lazy().regstat.score("y", predictions, by=list(by), **options)
    return scores.summary(level=level, cluster=cluster)


def _listed_scores(data, predictions, by=(), **options):
    expr = rs.col("y").regstat.score(predictions, **options)
    table = data.group_by(by).agg(expr).sort(by, nulls_last=True) if by else data.select(expr)
    return table.explode("y").unnest("y")


def _score_macro(data, predictions, by=(), **options):
    named = "".join(f", {k} := {literal(v)}" for k, v in {"keys": list(by), **options}.items())
    return query(f"FROM regstat_score_by('t', 'y', {literal(predictions)}{named})", data)


def _score_command(data, predictions, by=(), **options):
    return Command().called(data, ["--score", "y", *predictions], by, options)


SCORERS = {
    "scores": _scores,
    "listed": _listed_scores,
    "macro": _score_macro,
    "command": _score_command,
}
