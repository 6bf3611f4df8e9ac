"""From states to any table of the catalogue. Every interface comes through here.

A table called `name` is computed by the function of that name in `tables/name.py`. It sees one
fit at a time. Here each group and response is numbered as one entry, response after response
within a group.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from types import ModuleType

import numpy as np
import polars as pl

from polars_regstat.catalogue import Needs, Per, estimated_terms
from polars_regstat.errors import ColumnError, require_columns
from polars_regstat.groups import ragged
from polars_regstat.linear.choosing import fit_states
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.sample import Reread
from polars_regstat.model import dtypes
from polars_regstat.model.formula import source_columns
from polars_regstat.model.scales import scale_of
from polars_regstat.model.terms import Model
from polars_regstat.requests import Request
from polars_regstat.states import limits
from polars_regstat.states.rows import Rows
from polars_regstat.states.state import States
from polars_regstat.states.values import columns_of
from polars_regstat.tabulating import Labels, Table, column, interleaved

_TOGETHER = 8  # responses from which it is quicker to solve them as the groups of one fit

# Gives each response a way back to its rows. It is told which table asks, and whether that table
# reads the rows more than once.
Readers = Callable[[str, bool], Sequence[Reread]]


class Driver:
    """Solves some states, once for all the tables that are asked of them."""

    def __init__(
        self, states: States, readers: Readers | None = None, *, has_all_groups: bool = False
    ) -> None:
        self.states, self._readers, self._has_all_groups = states, readers, has_all_groups
        self._solved: dict[bool, list[Fitted]] = {}  # by whether the responses are one fit

    @classmethod
    def of_rows(cls, rows: Rows) -> Driver:
        """A driver for whole groups in memory. The same rows serve any second pass."""
        readers = [partial(_of_response, rows, at) for at in range(len(rows.responses))]
        return cls(limits.checked(rows.fold()), lambda _table, _again: readers)

    def reading(self, readers: Readers) -> Driver:
        """The same fits, with their rows from elsewhere."""
        other = Driver(self.states, readers, has_all_groups=self._has_all_groups)
        other._solved = self._solved
        return other

    def fits(self, needs: Needs = Needs.BASIS) -> list[Fitted]:
        """One fit for each response."""
        return self._solve(needs, together=False)

    def by_entry(self, request: Request) -> Table:
        """A table of groups, with each row under its entry."""
        if request.needs == Needs.SCORES:
            return as_entries([_table(request, single) for single in self.states.split()])
        if check_size := getattr(_module(request), "check_size", None):
            check_size(self.states, request.options)  # before anything is solved
        compute = partial(_table, request)
        return self.computed(compute, request.needs, request.name, again=request.ordered)

    def computed(
        self, compute: Callable[[Fitted], Table], needs: Needs, name: str, *, again: bool = False
    ) -> Table:
        """Any function of a fit, as a table by entry. `name` is what an error calls it."""
        if needs == Needs.ROWS:
            assert self._readers is not None, "only states were given"
            readers = self._readers(name, again)
            fits = [fit.reading(own) for fit, own in zip(self.fits(needs), readers, strict=True)]
        else:
            fits = self._solve(needs, together=self._are_alike())
        return as_entries([compute(fit) for fit in fits])

    def by_group(self, request: Request) -> Table:
        """A table of groups, with a `response` column if there are several."""
        return self._with_response(self.by_entry(request))

    def by_row(self, request: Request, rows: Rows) -> Table:
        """A table of rows. With several responses, each row has one result for each."""
        function, tables = getattr(_module(request), request.name), []
        for at, fit in enumerate(self.fits(request.needs)):
            frame = function(fit, rows.of_response(at), **request.arguments)
            tables.append(Table(np.arange(frame.height), frame.rename(request.renamed)))
        return self._with_response(as_entries(tables))

    def packed(self, request: Request, *, listed: bool = False) -> pl.Series:
        """A table of groups as one value for each group: a struct, or a list of structs."""
        if request.declared.per == Per.GROUP and len(self.states.per_response) == 1 and not listed:
            return self.by_entry(request).frame.to_struct()
        return as_lists(self.by_group(request), self.states.layout.n_groups)

    def numeric_estimates(self) -> Table:
        """Those columns of `estimates` that the model has in any data."""
        model = self.states.model
        groups, frame = self.by_group(Request("estimates", model.formula))
        columns = columns_of(frame)
        names = [*filter(None, [model.entry_label]), *(t.label for t in estimated_terms(model))]
        nulls = pl.Series(dtype=pl.Float64).clear(frame.height)
        return Table(
            groups, pl.DataFrame({n: columns.get(n, nulls) for n in [*names, "fit_status"]})
        )

    def _are_alike(self) -> bool:
        """Whether there are many responses, and all are on one scale."""
        responses = self.states.model.formula.responses
        return len(responses) >= _TOGETHER and len(set(map(scale_of, responses))) == 1

    def _solve(self, needs: Needs, *, together: bool) -> list[Fitted]:
        basis, fits = needs != Needs.STATES, self._solved.get(together)
        if fits is None or (basis and not fits[0].solution.has_basis):
            parts = [self.states.as_entries] if together else self.states.split()
            fits = [fit_states(p, basis=basis, has_all_groups=self._has_all_groups) for p in parts]
            self._solved[together] = fits
        return fits

    def _with_response(self, table: Table) -> Table:
        """Turn entries back into groups or rows."""
        labels = tuple(response.label for response in self.states.model.formula.responses)
        if (name := self.states.model.entry_label) is None:
            return table
        groups, picks = np.divmod(table.groups, len(labels))
        response = column(name, Labels(labels, picks))
        return Table(groups, pl.DataFrame([response, *table.frame.get_columns()]))


def _of_response(rows: Rows, at: int, _extra: Sequence[str]) -> list[Rows]:
    return [rows.of_response(at)]


def _module(request: Request) -> ModuleType:
    return import_module(f"polars_regstat.tables.{request.name}")


def _table(request: Request, fit: Fitted | States) -> Table:
    """The table's function gives what it can. The catalogue says which of that this call shows."""
    table: Table = getattr(_module(request), request.name)(fit, **request.arguments)
    frame = table.frame
    for name in request.left_out:
        if name in frame:
            frame.drop_in_place(name)
    if request.declared.mixes_df and request.whole_df and "df" in frame:
        frame.replace_column(frame.get_column_index("df"), frame["df"].cast(pl.Int64))
    return table


def rolling(request: Request, rows: Rows) -> pl.DataFrame:
    """The one table that is computed from rows alone, with no fit of their groups."""
    frame: pl.DataFrame = _module(request).rolling(rows, **request.arguments)
    return frame


def as_entries(tables: Sequence[Table]) -> Table:
    """Each response's table of groups, as one table of entries."""
    if len(tables) == 1:
        return tables[0]
    return interleaved([Table(t.groups * len(tables) + at, t.frame) for at, t in enumerate(tables)])


def as_lists(table: Table, n_groups: int) -> pl.Series:
    """Each group's rows of a table, as a list of structs."""
    sizes = np.bincount(table.groups, minlength=n_groups)
    return ragged.as_lists(table.frame.to_struct(), ragged.offsets_of(sizes))


def for_new_rows(request: Request, model: Model) -> Model:
    """The model as new rows must supply it. `inverse` finds its weights itself."""
    formula = request.of_new_rows(model.formula)
    if formula.responses:
        return replace(model, formula=formula, factors=(), weights=None, before_renaming=())
    weights = model.weights if request.weighs_new_rows(model.weight_kind) else None
    return replace(model, formula=formula, weights=weights, before_renaming=())


def check_new_rows(model: Model, schema: pl.Schema) -> None:
    """Raise unless new rows have the columns of such a model, of the kinds that were fitted."""
    require_columns(model.formula.columns, schema)
    if absent := [name for name in model.weight_columns if name not in schema]:
        raise ColumnError(
            "a prediction interval from a weighted fit needs each new row's weight; add the "
            f"column {absent[0]!r}, or ask for a confidence interval"
        )
    numbers = [
        *source_columns(model.formula.responses),
        *model.product_columns,
        *model.weight_columns,
    ]
    for name in numbers:
        dtypes.require_number(name, schema[name], "a column that was fitted as a number")
    model.require_kinds({name: schema[name] for name in numbers})
