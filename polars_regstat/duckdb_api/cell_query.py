"""SQL that reduces rows to co-moments per cell, before the columns' types are known.

Every variable is treated as both a level and a number. DuckDB knows the types when it binds the
query, folds the tests on them, and drops the aggregates that a factor makes needless.
"""

from itertools import combinations_with_replacement

from polars_regstat.duckdb_api.request import Request
from polars_regstat.model import sql
from polars_regstat.model.formula import Formula, Product
from polars_regstat.model.variables import Variable


def candidates(formula: Formula) -> list[Product]:
    """What may turn out to be a numeric column of the state: each term, then the response."""
    return [*formula.terms, formula.responses]


def cell_query(request: Request, rows: str, keys: list[str]) -> str:
    """One row per group: its keys, and `cells`. `rows` names the source's columns v0, v1, …."""
    formula = request.single
    column = {name: f"v{at}" for at, name in enumerate(request.columns)}
    levels = {
        f"level_{at}": _level(variable, column[variable.columns[0]])
        for at, variable in enumerate(formula.variables)
        if variable.wrapper in ("", "C")
    }
    values = {variable: _value(variable, column) for variable in formula.variables}
    values[formula.responses[0]] = _number(formula.responses[0], column)
    present = [
        f"isnan({_as_number(variable, formula)}({column[name]}))"
        for variable in values
        if variable.wrapper != "C"
        for name in variable.columns
    ]
    if request.weights is not None:
        weight = f"regstat_number({column[request.weights]})"
        present += [f"isnan({weight})", f"{weight} = 0"]
    complete = f"NOT ({' OR '.join(dict.fromkeys(present))})"
    inputs = {
        f"z{at}": " * ".join(values[variable] for variable in product)
        for at, product in enumerate(candidates(formula))
    }
    if request.weights is not None:
        inputs["w"] = weight
    masked = {name: f"if({complete}, {value}, NULL)" for name, value in inputs.items()}
    prepared = f"SELECT {_list(keys, levels | masked)} FROM {rows}"
    fields = {name: name for name in levels} | _aggregates(request)
    cell = "{" + ", ".join(f"{name}: {value}" for name, value in fields.items()) + "}"
    cells = f"SELECT {_list(keys, {'cell': cell})} FROM ({prepared}) {grouped([*keys, *levels])}"
    return f"SELECT {_list(keys, {'cells': 'list(cell)'})} FROM ({cells}) {grouped(keys)}"


def grouped(columns: list[str]) -> str:
    """With nothing to group by, empty input must still give no row."""
    return f"GROUP BY {', '.join(columns)}" if columns else "HAVING count(*) > 0"


def _list(plain: list[str], named: dict[str, str]) -> str:
    return ", ".join([*plain, *(f"{value} AS {name}" for name, value in named.items())])


def _as_number(variable: Variable, formula: Formula) -> str:
    may_be_factor = not variable.wrapper and variable not in formula.responses
    return "_regstat_value" if may_be_factor else "regstat_number"


def _level(variable: Variable, column: str) -> str:
    return f"_regstat_portable({column})" if variable.wrapper else f"_regstat_level({column})"


def _value(variable: Variable, column: dict[str, str]) -> str:
    """The variable's part in a product: 1 for a factor."""
    if variable.wrapper == "C":
        return "1::DOUBLE"
    if not variable.wrapper:
        return f"_regstat_value({column[variable.columns[0]]})"
    return _number(variable, column)


def _number(variable: Variable, column: dict[str, str]) -> str:
    numbers = {name: f"regstat_number({column[name]})" for name in variable.columns}
    value = sql.expression(variable.node, numbers)
    # An infinite input is invalid, even where the transform would make it finite.
    guards = [f"0 * {number}" for number in numbers.values()] if variable.wrapper else []
    return f"({' + '.join([value, *guards])})"


def _needed(formula: Formula, term: Product) -> str:
    """Whether the term has a numeric part that no smaller term has."""

    def numeric(variable: Variable) -> str:
        if variable.wrapper:
            return str(variable.wrapper != "C")
        return f"NOT _regstat_is_factor(level_{formula.variables.index(variable)})"

    terms = set(map(frozenset, formula.terms))
    essential = [numeric(v) for v in term if frozenset(term) - {v} in terms]
    return " AND ".join([f"({' OR '.join(map(numeric, term))})", *essential])


def _aggregates(request: Request) -> dict[str, str]:
    formula, weighted = request.single, request.weights is not None
    needed = [*(_needed(formula, term) for term in formula.terms), "true"]
    fields = {"n_rows": "count(*)", "n": f"count(z{len(formula.terms)})"}
    if weighted:
        fraction = "w <> floor(w)" if request.weight_kind == "frequency" else "false"
        fields |= {"weight": "fsum(w)", "log_weight": f"fsum(ln(if({fraction}, -1, w)))"}
    for a, condition in enumerate(needed):
        mean = f"fsum(w * z{a}) / fsum(w)" if weighted else f"favg(z{a})"
        fields[f"mean_{a}"] = f"CASE WHEN {condition} THEN {mean} END"
    for a, b in combinations_with_replacement(range(len(needed)), 2):
        moment = f"covar_pop(z{a}, z{b})"
        if weighted:  # there is no weighted co-moment; the solver allows for the lost digits
            moment = (
                f"(fsum(w * z{a} * z{b}) - fsum(w * z{a}) * fsum(w * z{b}) / fsum(w)) / fsum(w)"
            )
        fields[f"moment_{a}_{b}"] = f"CASE WHEN {needed[a]} AND {needed[b]} THEN {moment} END"
    return fields
