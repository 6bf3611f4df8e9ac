"""The query behind a `_by` macro, written from its formula. Every name in it is quoted."""

from collections.abc import Sequence

from polars_regstat.catalogue import BY_TERM, ESTIMATES, OF_MODEL, Per
from polars_regstat.distributions.multiplicity import FAMILY
from polars_regstat.duckdb_api.request import MacroCall, decoded, decoded_rolling
from polars_regstat.duckdb_api.source_columns import PADDED, STATE, holds_states, padded
from polars_regstat.errors import RegstatError, refuse_clashes
from polars_regstat.model.sql import identifier, literal
from polars_regstat.model.terms import label_of

_ROW = "_regstat_row"
_EXACT = "_regstat_portable(_regstat_exact({}))"


def plan(source: str | None, arguments: str) -> str:
    return _Planner(_table_named(source), decoded(arguments)).query()


def plan_rolling(source: str | None, arguments: str) -> str:
    return _Planner(_table_named(source), decoded_rolling(arguments)).rolling()


def _table_named(source: str | None) -> str:
    if not source:
        raise RegstatError("the first argument must name a table, view or CTE")
    return f"query_table({literal(source)})"


class _Planner:
    def __init__(self, source: str, call: MacroCall) -> None:
        self.source, self.call, self.request = source, call, call.request
        self.output = self.request.output
        self.request.refuse_clashes(map(str.lower, call.keys))
        self.keys = [f"k{at}" for at in range(len(call.keys))]

    def query(self) -> str:
        if self.request.declared.per == Per.ROW:
            results = self._own_rows("_regstat_t", _ROW)
            return self._beside(self.source, f"SELECT {self._function('v')} AS r FROM ({results})")
        if self.request.declared.per == Per.NEW_ROW:
            new = self.call.new
            return self._beside(
                self.source if new is None else f"query_table({literal(new)})", self._predictions()
            )
        if self.request.declared in OF_MODEL:
            return self._of_model()
        return self._tabled() if self.call.across is None else self._pooled(self.call.across)

    def _of_model(self) -> str:
        """The query for a table whose columns depend on the model. Its rows come as JSON."""
        call, encoded = self.call, literal(self.call.encoded)
        if self.request.declared is not ESTIMATES:
            refuse_clashes(map(str.lower, call.keys), [STATE], self.request.name)
        row_type = f"typeof((SELECT {PADDED} FROM {padded(self.source, call)}))"
        structure = f"_regstat_structure({row_type}, {encoded})"
        rows = f"from_json_strict(_regstat_json({encoded}, v), {structure})"
        named = self._named_keys()
        results = self._in_order(f"{rows} AS r", self._fitted(self.source))
        return f"SELECT {', '.join([*named, 'unnest(r, max_depth := 2)'])} FROM ({results})"

    def _in_order(self, result: str, groups: str) -> str:
        order = ", ".join(f"{key} ASC NULLS LAST" for key in self.keys) or "1"
        return f"FROM (SELECT {', '.join([*self.keys, result])} FROM ({groups})) ORDER BY {order}"

    def _pooled(self, across: str) -> str:
        """The query for a table that compares the groups along one key.

        Those groups reach the function together, as a list of their lists.
        """
        own = self.keys[self.call.keys.index(across)]
        others = [key for key in self.keys if key != own]
        lists = [f"list({name} ORDER BY {own} ASC NULLS LAST)" for name in (own, "v")]
        items = ", ".join([*others, f"{lists[0]} AS parts", f"{self._function(lists[1])} AS r"])
        results = f"SELECT {items} FROM ({self._fitted(self.source)}) {_group_by(others)}"
        shown = others if self.request.pools else self.keys
        spread = [*others, "unnest(r, max_depth := 2)", "generate_subscripts(r, 1) AS i"]
        if own in shown:  # a group has a row for each response
            repeated = ", ".join("part" for _ in self.call.formula.responses)
            spread.append(f"unnest(flatten([[{repeated}] FOR part IN parts])) AS {own}")
        names = dict(zip(self.keys, map(identifier, self.call.keys), strict=True))
        output = [*(f"{key} AS {names[key]}" for key in shown), *map(identifier, self.output)]
        order = ", ".join([*(f"s.{key} ASC NULLS LAST" for key in shown), "s.i ASC"])
        rows = f"SELECT {', '.join(spread)} FROM ({results})"
        return f"SELECT {', '.join(output)} FROM ({rows}) AS s ORDER BY {order}"

    def _tabled(self) -> str:
        keys = "".join(f"{key}, " for key in self.keys)
        results = self._in_order(f"{self._function('v')} AS r", self._fitted(self.source))
        rows = f"SELECT {keys}unnest(r, max_depth := 2) FROM ({results})"
        named = self._named_keys()
        # The function has one type for every formula.
        whole = {"df": "df::BIGINT AS df"} if self.request.whole_df else {}
        own = [whole.get(name, identifier(name)) for name in self.output]
        output = ", ".join([*named, *own])
        if self.request.p_adjust is None:
            return f"SELECT {output} FROM ({rows})"
        family = [identifier(name) for name in FAMILY if name in self.output]
        p = "p_value" if "p_value" in self.output else "p_adj"
        adjusted = f"_regstat_adjust({literal(self.request.p_adjust)}, list({p}))"
        shown = ", ".join([*named, *("a.p_adj" if name == '"p_adj"' else name for name in own)])
        return (
            f"WITH _regstat_t AS MATERIALIZED (SELECT *, row_number() OVER () AS i FROM ({rows})) "
            f"SELECT {shown} FROM _regstat_t AS t JOIN ("
            f"SELECT unnest(list(i)) AS i, unnest({adjusted}) AS p_adj FROM _regstat_t "
            f"{_group_by(family)}) AS a USING (i) ORDER BY t.i ASC"
        )

    def _predictions(self) -> str:
        """The query that predicts each group of new rows that the source has too."""
        fitted = self._fitted(self.source if self.call.new else "_regstat_t")
        new = self._grouped("_regstat_t", self.call.new_columns, _ROW)
        same = " AND ".join(f"n.{key} IS NOT DISTINCT FROM f.{key}" for key in self.keys) or "true"
        call = self._function("f.v", "n.v")
        return f"SELECT {call} AS r FROM ({fitted}) AS f JOIN ({new}) AS n ON {same}"

    def rolling(self) -> str:
        """The query for windows. It sends all rows as one list, which needs no join by key."""
        call, formula = self.call, self.call.formula
        inputs = (f"_regstat_portable({identifier(n)})" for n in [*call.columns, *call.keys])
        items = {f"v{at}": value for at, value in enumerate(inputs)} | self._by_name()
        fields = "".join(f"{name} := {value}, " for name, value in items.items())
        source = f"{padded('_regstat_t', call)} WHERE NOT {holds_states(call)}"
        rows = f"SELECT list(struct_pack({fields}i := {_ROW})) AS v FROM {source} {_group_by([])}"
        spread = {name: f"unnest(r.{name})" for name in [*self.output, "position"]}
        terms = [(), *formula.terms] if formula.intercept else formula.terms
        for name in BY_TERM:
            parts = (
                f"{identifier(label_of(term))} := unnest(r.{name}[{at}])"
                for at, term in enumerate(terms, start=1)
            )
            spread[name] = f"struct_pack({', '.join(parts)})"
        named = ", ".join(f"{value} AS {name}" for name, value in spread.items())
        # Under a LIMIT the source stops early, and the join then pairs the other results with NULL.
        aligned = (
            f"CASE WHEN _regstat_s.{_ROW} IS NULL THEN false "
            f"WHEN _regstat_r.position = _regstat_s.{_ROW} THEN true "
            "ELSE error('rows are out of step') END"
        )
        return (
            f"{_numbered(self.source)} "
            f"SELECT _regstat_s.* EXCLUDE ({_ROW}), _regstat_r.* EXCLUDE (position) "
            f"FROM _regstat_t AS _regstat_s POSITIONAL JOIN (SELECT {named} FROM "
            f"(SELECT {self._function('v')} AS r FROM ({rows}) WHERE {self._no_clash(self.source)})"
            f") AS _regstat_r WHERE {aligned}"
        )

    def _no_clash(self, source: str) -> str:
        names = ", ".join(literal(name.lower()) for name in self.output)
        message = (
            """'the column "' || column_name || '" clashes with one of """
            f"`{self.request.name}`; rename it'"
        )
        return (
            f"(SELECT max(error({message})::INT) FROM (DESCRIBE FROM {source}) "
            f"WHERE lower(column_name) IN ({names})) IS NULL"
        )

    def _beside(self, source: str, results: str) -> str:
        """The query that numbers the source's rows, and joins them to their `results`."""
        labels, number = [y.label for y in self.call.formula.responses], f"_regstat_s.{_ROW}"
        own = {new: name for name, new in self.request.renamed.items()}
        added = [f"_regstat_r.{own.get(n, n)} AS {identifier(n)}" for n in self.request.schema]
        each, position = "", number
        if len(labels) > 1:
            each = f"CROSS JOIN range({len(labels)}) AS _regstat_e(position) "
            position = f"{number} * {len(labels)} + _regstat_e.position"
            added.insert(
                0, f"[{', '.join(map(literal, labels))}][_regstat_e.position + 1] AS response"
            )
        return (
            f"{_numbered(source)} "
            f"SELECT _regstat_s.* EXCLUDE ({_ROW}), {', '.join(added)} "
            f"FROM _regstat_t AS _regstat_s {each}"
            f"LEFT JOIN (SELECT unnest(r, max_depth := 2) FROM ({results})) AS _regstat_r "
            f"ON _regstat_r.position = {position} WHERE {self._no_clash(source)} "
            f"ORDER BY {position} ASC"
        )

    def _fitted(self, source: str) -> str:
        """One row per group: its keys, and as the list `v` its cells or else its rows."""
        call = self.call
        if not call.from_cells:  # a list keeps no order, so rows carry their number if it matters
            number = "row_number() OVER ()" if self.request.ordered else None
            return self._own_rows(source, number)
        # Only the types say which variables are factors. A number's level is a constant NULL.
        levels = {
            f"l{at}": (_EXACT if variable.wrapper else "_regstat_level({})").format(
                identifier(variable.columns[0])
            )
            for at, variable in enumerate(call.formula.variables)
            if variable.wrapper in ("", "C")
        }
        inputs = {f"v{at}": identifier(name) for at, name in enumerate(call.columns)}
        state = f"_regstat_cells({', '.join(inputs)}, call := {literal(call.encoded)}) AS state"
        by = [*self.keys, *levels]
        stored = {"s": STATE, "whole": PADDED}
        rows = _renamed(self._key_items() | levels | inputs | stored, padded(source, call))
        # For a source of rows the condition is false, and DuckDB then drops both aggregates.
        listed = f"CASE WHEN {holds_states(call, 'any_value(whole)')} THEN list(s) END AS stored"
        items = [*by, state, listed]
        cells = f"SELECT {', '.join(items)} FROM {rows} {_group_by(by)}"
        return self._listed([*levels, "state", "stored"], f"({cells})")

    def _own_rows(self, source: str, number: str | None) -> str:
        """Like `_grouped`, for the fit's own source, which may hold states."""
        stored = {"stored": f"CASE WHEN {holds_states(self.call)} THEN [{STATE}] END"}
        if self.call.formula.unfinished:  # a `.` would take in the padding
            return self._grouped(source, self.call.columns, number, {"stored": "NULL"})
        return self._grouped(padded(source, self.call), self.call.columns, number, stored)

    def _grouped(
        self,
        source: str,
        columns: Sequence[str],
        number: str | None,
        more: dict[str, str] | None = None,
    ) -> str:
        """One row per group: its keys, and its rows as the list `v`."""
        fields = {f"v{at}": f"_regstat_portable({identifier(n)})" for at, n in enumerate(columns)}
        fields |= self._by_name() | (more or {})
        if number is not None:
            fields["i"] = number
        return self._listed(list(fields), _renamed(self._key_items() | fields, source))

    def _by_name(self) -> dict[str, str]:
        call = self.call
        if not call.by_name:
            return {}
        wanted = ", ".join(literal(name.lower()) for name in [*call.maybe, *call.columns])
        test = f"c <> '{_ROW}'" if call.formula.unfinished else f"lower(c) IN ({wanted})"
        return {"named": f"struct_pack(*COLUMNS(lambda c: {test}))"}

    def _listed(self, fields: Sequence[str], source: str) -> str:
        listed = f"list(struct_pack({', '.join(fields)})) AS v"
        return f"SELECT {', '.join([*self.keys, listed])} FROM {source} {_group_by(self.keys)}"

    def _named_keys(self) -> list[str]:
        pairs = zip(self.keys, self.call.keys, strict=True)
        return [f"{key} AS {identifier(name)}" for key, name in pairs]

    def _key_items(self) -> dict[str, str]:
        pairs = zip(self.keys, self.call.keys, strict=True)
        return {key: f"_regstat_exact({identifier(name)})" for key, name in pairs}

    def _function(self, *arguments: str) -> str:
        return f"_regstat_{self.request.name}({literal(self.call.encoded)}, {', '.join(arguments)})"


def _numbered(source: str) -> str:
    numbered = f"SELECT *, row_number() OVER () AS {_ROW} FROM {source}"
    return f"WITH _regstat_t AS MATERIALIZED ({numbered})"


def _renamed(items: dict[str, str], source: str) -> str:
    """Expressions under names of our own. Named from outside, they cannot shadow a column."""
    return f"(FROM (SELECT {', '.join(items.values())} FROM {source}) AS s({', '.join(items)}))"


def _group_by(columns: list[str]) -> str:
    """The GROUP BY clause or, with no columns, a clause that gives no row for empty input."""
    return f"GROUP BY {', '.join(columns)}" if columns else "HAVING count(*) > 0"
