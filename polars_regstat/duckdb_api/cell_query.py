"""SQL that reduces rows to co-moments per cell, before the columns' types are known.

Every variable is treated as both a level and a number. DuckDB knows the types when it binds the
query, folds the tests on them, and drops the aggregates that a factor makes needless.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

from polars_regstat.duckdb_api.request import STACKED, Request
from polars_regstat.model import sql
from polars_regstat.model.formula import Formula, Product
from polars_regstat.model.variables import Variable


def candidates(formula: Formula) -> list[Product]:
    """What may turn out to be a numeric column of the state: each term, then the response."""
    return [*formula.terms, formula.responses]


def cell_query(request: Request, source: str, keys: list[str]) -> str:
    """One row per group: its `keys`, and `cells`, a struct of lists with one entry per cell."""
    formula, aggregates = request.single, _aggregates(request)
    levels = {f"level_{at}": v for at, v in enumerate(formula.variables) if v.wrapper in ("", "C")}
    inputs = dict(zip(keys, map(sql.identifier, request.keys), strict=True))
    inputs |= {name: _level(variable) for name, variable in levels.items()}
    rows = renamed(inputs | _masked_numbers(request), source)
    by = [*keys, *levels]
    values = (f"{value} AS {name}" for name, (_, value) in aggregates.items())
    cells = f"SELECT {', '.join([*by, *values])} FROM {rows} {grouped(by)}"
    conditions = {name: condition for name, (condition, _) in aggregates.items()}
    conditions |= {name: f"NOT {_is_number(formula, v)}" for name, v in levels.items()}
    # The lists of one group are filled from the same rows in the same order.
    lists = (f"{name}: CASE WHEN {test} THEN list({name}) END" for name, test in conditions.items())
    struct = "{" + ", ".join(lists) + "} AS cells"
    return f"SELECT {', '.join([*keys, struct])} FROM ({cells}) {grouped(keys)}"


def stacked(responses: Sequence[Variable], number: str, source: str) -> str:
    """The source with each row once per response, whose position is in the column `number`."""

    def value(response: Variable) -> str:
        missing = " OR ".join(f"isnan({_number(name)})" for name in response.columns)
        invalid = f"if(isnan({_transform(response)}), 'inf'::DOUBLE, {_transform(response)})"
        return f"if(NOT ({missing}), {invalid}, NULL)" if response.wrapper else _transform(response)

    positions, values = list(range(len(responses))), ", ".join(map(value, responses))
    added = f"unnest({positions}) AS {number}, unnest([{values}]) AS {STACKED}"
    return f"(SELECT *, {added} FROM {source})"


def renamed(items: dict[str, str], source: str) -> str:
    """Expressions under names of our own. Named from outside, they cannot shadow a column."""
    return f"(FROM (SELECT {', '.join(items.values())} FROM {source}) AS s({', '.join(items)}))"


def grouped(columns: list[str]) -> str:
    """With nothing to group by, empty input must still give no row."""
    return f"GROUP BY {', '.join(columns)}" if columns else "HAVING count(*) > 0"


def _masked_numbers(request: Request) -> dict[str, str]:
    """Each candidate column, and the weight, as NULL wherever the row misses any input."""
    formula, response = request.single, request.single.responses[0]
    values = {variable: _value(variable) for variable in formula.variables}
    inputs = [values[variable] for variable in formula.variables if not variable.wrapper]
    inputs += map(_number, formula.number_columns)
    numbers = {
        f"z{at}": " * ".join(map(values.__getitem__, term)) for at, term in enumerate(formula.terms)
    }
    numbers[f"z{len(formula.terms)}"] = _transform(response)
    missing = [f"isnan({value})" for value in inputs]
    if request.weights is not None:
        numbers["w"] = weight = _number(request.weights)
        missing += [f"isnan({weight})", f"{weight} = 0"]
    return {
        name: f"if(NOT ({' OR '.join(missing)}), {value}, NULL)" for name, value in numbers.items()
    }


def _number(column: str) -> str:
    return f"regstat_number({sql.identifier(column)})"


def _level(variable: Variable) -> str:
    macro = "_regstat_portable" if variable.wrapper else "_regstat_level"
    return f"{macro}({sql.identifier(variable.columns[0])})"


def _value(variable: Variable) -> str:
    """The variable's part in a product: 1 for a factor."""
    if not variable.wrapper:
        return f"_regstat_value({sql.identifier(variable.columns[0])})"
    return "1::DOUBLE" if variable.wrapper == "C" else _transform(variable)


def _transform(variable: Variable) -> str:
    numbers = {name: _number(name) for name in variable.columns}
    # An infinite input is invalid, even where the transform would make it finite.
    guards = [f"0 * {number}" for number in numbers.values()] if variable.wrapper else []
    return f"({' + '.join([sql.expression(variable.node, numbers), *guards])})"


def _is_number(formula: Formula, variable: Variable) -> str:
    if variable.wrapper:
        return str(variable.wrapper != "C")
    return f"(NOT _regstat_is_factor(any_value(level_{formula.variables.index(variable)})))"


def _needed(formula: Formula, term: Product) -> str:
    """Whether the term has a numeric part that no smaller term has."""
    terms = set(map(frozenset, formula.terms))
    essential = [_is_number(formula, v) for v in term if frozenset(term) - {v} in terms]
    return " AND ".join(essential) or f"({' OR '.join(_is_number(formula, v) for v in term)})"


def _aggregates(request: Request) -> dict[str, tuple[str, str]]:
    """Each aggregate of a cell, after the condition under which it is needed."""
    formula, weighted = request.single, request.weights is not None
    needed = [*(_needed(formula, term) for term in formula.terms), "true"]
    always = {"n_rows": "count(*)", "n": f"count(z{len(formula.terms)})"}
    if weighted:
        fraction = "w <> floor(w)" if request.weight_kind == "frequency" else "false"
        always |= {"weight": "fsum(w)", "log_weight": f"fsum(ln(if({fraction}, -1, w)))"}
    fields = {name: ("true", value) for name, value in always.items()}
    for a, condition in enumerate(needed):
        fields[f"mean_{a}"] = condition, f"fsum(w * z{a}) / fsum(w)" if weighted else f"favg(z{a})"
    for a, b in combinations_with_replacement(range(len(needed)), 2):
        moment = f"covar_pop(z{a}, z{b})"
        if weighted:  # there is no weighted co-moment; the solver allows for the lost digits
            product = f"fsum(w * z{a}) * fsum(w * z{b}) / fsum(w)"
            moment = f"(fsum(w * z{a} * z{b}) - {product}) / fsum(w)"
        fields[f"moment_{a}_{b}"] = " AND ".join(dict.fromkeys([needed[a], needed[b]])), moment
    return fields
