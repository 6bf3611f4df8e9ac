"""The Python behind the macros. DuckDB hands each function up to 2,048 groups, as Arrow."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.duckdb_api.cell_query import candidates
from polars_regstat.duckdb_api.request import Request, decoded
from polars_regstat.gathered import Gathered
from polars_regstat.groups import ragged
from polars_regstat.groups.layout import arrange_lists
from polars_regstat.kernels.jit import Floats, Ints
from polars_regstat.model.terms import Model, resolve
from polars_regstat.sources.aggregated import comoment_cells, numeric_model
from polars_regstat.sources.arrow import to_series
from polars_regstat.states import limits
from polars_regstat.states.comoments import from_comoments
from polars_regstat.states.merging import placed
from polars_regstat.states.rows import drop_missing_levels
from polars_regstat.states.state import States
from polars_regstat.states.values import as_floats
from polars_regstat.tables.adjust import adjusted
from polars_regstat.tables.analysis import Analysis
from polars_regstat.tables.anova import anova
from polars_regstat.tables.coefficients import coefficients
from polars_regstat.tables.summary import r2, summary
from polars_regstat.tables.table import Table, column

Arrow = Any  # a pyarrow.ChunkedArray on the way in, and an Array on the way out


def of_state(table: str, state: Arrow) -> Arrow:
    """An aggregate macro's result, from `regstat_state`."""
    series = pl.Series(state)
    model = numeric_model("y", series.struct.field("terms")[0].to_list())
    layout = arrange_lists(model, np.arange(len(series) + 1), [])[0]
    fit = Analysis(States(model, layout, (comoment_cells(series),)))
    if table == "r2":
        return column("r2", r2(fit)).to_arrow()
    result = _table(fit, Request(table, ""))
    packed = result.frame.to_struct() if table == "summary" else result.as_lists(len(series))
    return packed.to_arrow()


def of_cells(encoded: Arrow, cells: Arrow) -> Arrow:
    """Each group's table from its cells' co-moments; NULL if it must be refitted from its rows."""
    request = decoded(encoded[0].as_py())
    whole = cells.combine_chunks()
    named = zip(whole.type.names, whole.flatten(), strict=True)
    opened = {name: ragged.opened(lists) for name, lists in named if not lists.null_count}
    bounds = opened["n"][0]
    fields = {name: to_series(name, values, ranked=True) for name, (_, values) in opened.items()}
    formula = request.single
    levels = {v: fields.get(f"level_{at}") for at, v in enumerate(formula.variables)}
    factors = {variable: level for variable, level in levels.items() if level is not None}
    model = Model(formula, tuple(factors), request.weights, request.weight_kind)
    layout, placement = arrange_lists(model, bounds, list(factors.values()))
    parts = [frozenset(model.numeric_part(product)) for product in candidates(formula)]
    picks = [*(parts.index(frozenset(product)) for product in model.products), len(parts) - 1]
    pairs = (sorted(pair) for pair in combinations_with_replacement(picks, 2))

    def matrix(names: Sequence[str]) -> Floats:
        return np.column_stack([as_floats(fields[name]) for name in names])

    used, weights = as_floats(fields["n"]), {"weight", "log_weight"} & set(fields)
    found = from_comoments(
        used,
        as_floats(fields["n_rows"]) - used,
        matrix([f"mean_{at}" for at in picks]),
        matrix([f"moment_{a}_{b}" for a, b in pairs]),
        covariates=len(model.covariates),
        **{name: as_floats(fields[name]) for name in weights},
    )
    states = placed(model, layout, placement, [[found]])
    drop_missing_levels(states.cells, layout)
    fit = Analysis(limits.checked(states))
    lists, short = _table(fit, request).as_lists(fit.n_groups), fit.short_of_ten_digits()
    if short.any():
        lists = lists.gather(pl.Series(np.arange(len(short))).scatter(np.flatnonzero(short), None))
    return lists.to_arrow()


def of_rows(encoded: Arrow, rows: Arrow) -> Arrow:
    """Each group's table from its rows."""
    request = decoded(encoded[0].as_py())
    bounds, fields = _opened(rows)
    frame = {name: fields[f"v{at}"].alias(name) for at, name in enumerate(request.columns)}
    if "i" in fields:  # back into the source's order
        order = np.lexsort((fields["i"].to_numpy(), ragged.owners(ragged.sizes_of(bounds))))
        frame = {name: values.gather(order) for name, values in frame.items()}
    schema = {name: values.dtype for name, values in frame.items()}
    model = resolve(request.single, schema, request.weights, request.weight_kind)
    gathered = Gathered.flat(model, frame, bounds, request.extra)
    if request.table == "augment":
        return gathered.augment().to_arrow()
    if request.table == "diagnostics":
        table = gathered.diagnostics(request.alpha)
    elif request.table == "coefficients":
        table = gathered.coefficients(request.level, request.se)
    else:
        table = _table(gathered.analysis(), request)
    return gathered.lists(table).to_arrow()


def adjust(method: Arrow, p_values: Arrow) -> Arrow:
    families = pl.Series(p_values)
    return families.list.eval(adjusted(pl.element(), method[0].as_py())).to_arrow()


def _table(fit: Analysis, request: Request) -> Table:
    if request.table == "anova":
        return anova(fit, request.ss_type)
    return summary(fit) if request.table == "summary" else coefficients(fit, request.level)


def _opened(lists: Arrow) -> tuple[Ints, dict[str, pl.Series]]:
    """The bounds of a column of lists of structs, and the structs' fields."""
    whole = lists.combine_chunks()
    bounds, structs = ragged.opened(whole)
    named = zip(structs.type.names, structs.flatten(), strict=True)
    return bounds, {name: to_series(name, values, ranked=True) for name, values in named}
