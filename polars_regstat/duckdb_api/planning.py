"""The query behind a `_by` macro, written from its formula. Every name in it is quoted."""

import json
from dataclasses import replace

from polars_regstat.columns import SCHEMAS
from polars_regstat.duckdb_api.cell_query import cell_query, grouped, renamed
from polars_regstat.duckdb_api.request import Request
from polars_regstat.errors import ColumnError, RegstatError, refuse_clashes
from polars_regstat.model.sql import identifier, literal


def plan(source: str | None, arguments: str) -> str:
    if not source:
        raise RegstatError("the first argument must name a table, view or CTE")
    given = json.loads(arguments)
    for name in ("keys", "order_by"):
        given[name] = _names(given.get(name), name)
    for name in ("weights", "cluster"):
        if not isinstance(given.get(name), str | None):
            raise ColumnError(f"`{name}` must be a column's name, got {given[name]!r}")
    request = Request(**given)
    planner = _Planner(f"query_table({literal(source)})", request)
    return planner.augmented() if request.table == "augment" else planner.tabled()


def _names(value: object, argument: str) -> list[str]:
    names = [] if value is None else [value] if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ColumnError(f"`{argument}` must be a list of column names, got {value!r}")
    if len({name.lower() for name in names}) < len(names):
        raise ColumnError(f"`{argument}` names a column twice: {value!r}")
    return names


class _Planner:
    def __init__(self, source: str, request: Request) -> None:
        self.source, self.request = source, request
        self.keys = [f"k{at}" for at in range(len(request.keys))]
        count = len(request.whole.responses)
        self.requests = [replace(request, response=at) for at in range(count)]
        self.own = [*["response"] * (count > 1), *SCHEMAS[request.table]]
        if request.p_adjust is not None:
            self.own.insert(self.own.index("p_value") + 1, "p_adj")
        refuse_clashes((key.lower() for key in request.keys), self.own, request.table)

    def tabled(self) -> str:
        parts = " UNION ALL ".join(
            f"SELECT *, {self._response(request)} FROM ({self._results(request)})"
            for request in self.requests
        )
        order = ", ".join([*(f"{key} ASC NULLS LAST" for key in self.keys), "response_at ASC"])
        groups = f"FROM ({parts}) ORDER BY {order}"
        rows = f"SELECT * EXCLUDE (r), unnest(r, max_depth := 2) FROM ({groups})"
        named = zip(self.keys, self.request.keys, strict=True)
        output = ", ".join([*(f"{key} AS {identifier(name)}" for key, name in named), *self.own])
        if self.request.p_adjust is None:
            return f"SELECT {output} FROM ({rows})"
        adjusted = f"_regstat_adjust({literal(self.request.p_adjust)}, list(p_value))"
        return (
            f"WITH _regstat_t AS MATERIALIZED (SELECT *, row_number() OVER () AS i FROM ({rows})) "
            f"SELECT {output} FROM _regstat_t JOIN ("
            f"SELECT unnest(list(i)) AS i, unnest({adjusted}) AS p_adj FROM _regstat_t "
            f"{grouped(['term'] if 'term' in self.own else [])}) USING (i) ORDER BY i ASC"
        )

    def augmented(self) -> str:
        """The source's rows are numbered once, and joined to their results on that number."""
        parts = " UNION ALL ".join(
            f"SELECT unnest(i) AS i, unnest(r, max_depth := 2), {self._response(request)} FROM ("
            f"SELECT list(i) AS i, {self._from_rows(request)} AS r "
            f"FROM {self._rows(request, '_regstat_t', '_regstat_row')} {grouped(self.keys)})"
            for request in self.requests
        )
        message = (
            """'the column "' || column_name || '" clashes with a column of `augment`; rename it'"""
        )
        clash = (
            f"SELECT max(error({message})::INT) FROM (DESCRIBE FROM {self.source}) "
            f"WHERE lower(column_name) IN ({', '.join(map(literal, self.own))})"
        )
        return (
            "WITH _regstat_t AS MATERIALIZED "
            f"(SELECT *, row_number() OVER () AS _regstat_row FROM {self.source}) "
            f"SELECT s.* EXCLUDE (_regstat_row), {', '.join(f'r.{name}' for name in self.own)} "
            f"FROM _regstat_t AS s JOIN ({parts}) AS r ON r.i = s._regstat_row "
            f"WHERE ({clash}) IS NULL ORDER BY r.i ASC, r.response_at ASC"
        )

    def _response(self, request: Request) -> str:
        label = literal(request.single.responses[0].label)
        return f"{request.response} AS response_at, {label} AS response"

    def _rows(self, request: Request, source: str, number: str | None = None) -> str:
        """The columns that a request needs, under names of our own."""
        items = {f"k{at}": identifier(name) for at, name in enumerate(request.keys)}
        items |= {f"v{at}": identifier(name) for at, name in enumerate(request.columns)}
        return renamed(items | ({} if number is None else {"i": number}), source)

    def _from_rows(self, request: Request, *more: str) -> str:
        fields = [f"v{at}: _regstat_portable(v{at})" for at in range(len(request.columns))]
        rows = "list({" + ", ".join([*fields, *more]) + "})"
        return f"_regstat_{request.table}_of_rows({literal(request.encoded())}, {rows})"

    def _results(self, request: Request) -> str:
        """One row per group: its keys, and its table as the list `r`."""
        keys, rows = "".join(f"{key}, " for key in self.keys), self._rows(request, self.source)
        if request.table == "diagnostics":  # a list keeps no order, so rows carry their number
            rows = self._rows(request, self.source, "row_number() OVER ()")
            call = self._from_rows(request, "i: i")
            return f"SELECT {keys}{call} AS r FROM {rows} {grouped(self.keys)}"
        refit = f"SELECT {keys}{self._from_rows(request)} AS r FROM {rows} AS t"
        if request.needs_rows:
            return f"{refit} {grouped(self.keys)}"
        # The function gives NULL for a group whose co-moments are short of ten digits.
        call = f"_regstat_{request.table}_of_cells({literal(request.encoded())}, cells)"
        same = [f"t.{key} IS NOT DISTINCT FROM short.{key}" for key in self.keys]
        return (
            f"WITH _regstat_first AS MATERIALIZED (SELECT {keys}{call} AS r "
            f"FROM ({cell_query(request, self.source, self.keys)})) "
            "FROM _regstat_first WHERE r IS NOT NULL UNION ALL "
            f"{refit} SEMI JOIN (FROM _regstat_first WHERE r IS NULL) AS short "
            f"ON {' AND '.join(same) or 'true'} {grouped(self.keys)}"
        )
