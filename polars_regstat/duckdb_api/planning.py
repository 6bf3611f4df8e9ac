"""The query behind a `_by` macro, written from its formula. Every name in it is quoted."""

import json
from dataclasses import replace

from polars_regstat.columns import SCHEMAS
from polars_regstat.duckdb_api.cell_query import cell_query, grouped, renamed, stacked
from polars_regstat.duckdb_api.request import Request
from polars_regstat.errors import ColumnError, RegstatError, refuse_clashes
from polars_regstat.model.sql import identifier, literal
from polars_regstat.options import names

_RESPONSE = "_regstat_response"


def plan(source: str | None, arguments: str) -> str:
    if not source:
        raise RegstatError("the first argument must name a table, view or CTE")
    given = json.loads(arguments)
    for name in ("keys", "order_by"):
        given[name] = names(given.get(name), name)
    for name in ("weights", "cluster"):
        if not isinstance(given.get(name), str | None):
            raise ColumnError(f"`{name}` must be a column's name, got {given[name]!r}")
    request = Request(**given)
    planner = _Planner(f"query_table({literal(source)})", request)
    return planner.augmented() if request.table == "augment" else planner.tabled()


class _Planner:
    def __init__(self, source: str, request: Request) -> None:
        self.source, self.responses = source, request.whole.responses
        self.own, several = list(SCHEMAS[request.table]), len(self.responses) > 1
        if request.p_adjust is not None:
            self.own.insert(self.own.index("p_value") + 1, "p_adj")
        refuse_clashes(
            map(str.lower, request.keys), [*self.own, *["response"] * several], request.table
        )
        self.request = replace(request, keys=[*request.keys, *[_RESPONSE] * several])
        self.keys = [f"k{at}" for at in range(len(self.request.keys))]
        self.named = [f"k{at} AS {identifier(name)}" for at, name in enumerate(request.keys)]
        labels = ", ".join(literal(response.label) for response in self.responses)
        self.response = [f"[{labels}][{key} + 1] AS response" for key in self.keys[-1:] if several]

    def tabled(self) -> str:
        order = ", ".join(f"{key} ASC NULLS LAST" for key in self.keys) or "1"
        groups = f"FROM ({self._results()}) ORDER BY {order}"
        rows = f"SELECT {self._keys}unnest(r, max_depth := 2) FROM ({groups})"
        output = ", ".join([*self.named, *self.response, *self.own])
        if self.request.p_adjust is None:
            return f"SELECT {output} FROM ({rows})"
        adjusted = f"_regstat_adjust({literal(self.request.p_adjust)}, list(p_value))"
        return (
            f"WITH _regstat_t AS MATERIALIZED (SELECT *, row_number() OVER () AS i FROM ({rows})) "
            f"SELECT {output} FROM _regstat_t AS t JOIN ("
            f"SELECT unnest(list(i)) AS i, unnest({adjusted}) AS p_adj FROM _regstat_t "
            f"{grouped(['term'] if 'term' in self.own else [])}) USING (i) ORDER BY t.i ASC"
        )

    def augmented(self) -> str:
        """The source's rows are numbered once, and joined to their results on that number."""
        position = self.keys[-1] if self.response else "0"
        columns = [*self.response, f"{position} AS position", "unnest(r, max_depth := 2)"]
        results = (
            f"SELECT unnest(i) AS i, {', '.join(columns)} FROM ("
            f"SELECT {self._keys}list(i) AS i, {self._from_rows()} AS r "
            f"FROM {self._rows('_regstat_t', '_regstat_row')} {grouped(self.keys)})"
        )
        added = [*["response"] * bool(self.response), *self.own]
        message = (
            """'the column "' || column_name || '" clashes with one of `augment`; rename it'"""
        )
        clash = (
            f"SELECT max(error({message})::INT) FROM (DESCRIBE FROM {self.source}) "
            f"WHERE lower(column_name) IN ({', '.join(map(literal, added))})"
        )
        return (
            "WITH _regstat_t AS MATERIALIZED "
            f"(SELECT *, row_number() OVER () AS _regstat_row FROM {self.source}) "
            "SELECT _regstat_s.* EXCLUDE (_regstat_row), _regstat_r.* EXCLUDE (i, position) "
            f"FROM _regstat_t AS _regstat_s JOIN ({results}) AS _regstat_r "
            f"ON _regstat_r.i = _regstat_row WHERE ({clash}) IS NULL "
            "ORDER BY _regstat_row ASC, _regstat_r.position ASC"
        )

    @property
    def _keys(self) -> str:
        return "".join(f"{key}, " for key in self.keys)

    def _stacked(self, source: str) -> str:
        return stacked(self.responses, _RESPONSE, source) if self.response else source

    def _rows(self, source: str, number: str | None = None) -> str:
        """The columns that the request needs, under names of our own."""
        items = dict(zip(self.keys, map(identifier, self.request.keys), strict=True))
        items |= {f"v{at}": identifier(name) for at, name in enumerate(self.request.columns)}
        return renamed(items | ({} if number is None else {"i": number}), self._stacked(source))

    def _from_rows(self, *more: str) -> str:
        fields = [f"v{at}: _regstat_portable(v{at})" for at in range(len(self.request.columns))]
        return self._call("rows", "list({" + ", ".join([*fields, *more]) + "})")

    def _call(self, given: str, argument: str) -> str:
        name = f"_regstat_{self.request.table}_of_{given}"
        return f"{name}({literal(self.request.encoded())}, {argument})"

    def _results(self) -> str:
        """One row per group: its keys, and its table as the list `r`."""
        keys, by_group = self._keys, grouped(self.keys)
        if self.request.table == "diagnostics":  # a list keeps no order, so rows carry their number
            rows = self._rows(self.source, "row_number() OVER ()")
            return f"SELECT {keys}{self._from_rows('i: i')} AS r FROM {rows} {by_group}"
        refit = f"SELECT {keys}{self._from_rows()} AS r FROM {self._rows(self.source)} AS t"
        if self.request.needs_rows:
            return f"{refit} {by_group}"
        # The function gives NULL for a group whose co-moments are short of ten digits.
        cells = cell_query(self.request, self._stacked(self.source), self.keys)
        same = [f"t.{key} IS NOT DISTINCT FROM short.{key}" for key in self.keys]
        return (
            "WITH _regstat_first AS MATERIALIZED "
            f"(SELECT {keys}{self._call('cells', 'cells')} AS r FROM ({cells})) "
            "FROM _regstat_first WHERE r IS NOT NULL UNION ALL "
            f"{refit} SEMI JOIN (FROM _regstat_first WHERE r IS NULL) AS short "
            f"ON {' AND '.join(same) or 'true'} {by_group}"
        )
