"""A call for one table of the catalogue, with its options checked and their defaults filled in."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from polars_regstat import options
from polars_regstat.catalogue import DECLARED, SCORE, UNIT_TERMS, Needs, Per
from polars_regstat.columns import schema_of
from polars_regstat.errors import RegstatError, refuse_clashes
from polars_regstat.model.formula import Formula
from polars_regstat.model.scales import scale_of
from polars_regstat.options import OPTIONS, Errors


class Request:
    def __init__(self, table: str, formula: Formula | None, /, **given: Any) -> None:
        self.name, self.declared = table, DECLARED[table]
        if unknown := given.keys() - self.declared.options:
            raise TypeError(f"`{table}` has no option {unknown.pop()!r}")
        self.options = self.declared.defaults | given
        self.columns: list[str] = []  # of the source, that its options name
        for name, value in self.options.items():
            if OPTIONS[name].columns:
                self.options[name] = options.names(value, name)
                self.columns += self.options[name]
            if value is not None or "level" not in self.declared.only_with.values():
                options.check(**{name: self.options[name]})
        responses = () if formula is None else formula.responses
        self._labelled = len(responses) > 1 or self.declared is SCORE
        self._has = {name: bool(getattr(formula, name, ())) for name in UNIT_TERMS}
        self._has["transformed"] = any(map(scale_of, responses)) and not self.options.get("slope")
        self._refuse_formula(formula)
        _refuse_combinations(table, self.options)

        # The key along which groups are compared, and whether they then share their rows.
        self.across: str | None = self.options.get("across")
        self.pools = self.declared.per == Per.POOL
        if self.declared is SCORE and self.options["cluster"]:
            self.across, self.pools = self.options["cluster"][0], True
        self.p_adjust: str | None = self.options.get("p_adjust")
        self.renamed = {"fitted": self.options["name"]} if "name" in self.options else {}
        refuse_clashes(
            self.renamed.values(), {"response", *self.declared.schema} - {"fitted"}, table
        )
        # What the table's own function takes.
        self.arguments = {n: v for n, v in self.options.items() if n not in ("p_adjust", "name")}
        self.needs = self.declared.needs
        if "se" in self.options:
            errors = options.errors_of(*(self.arguments.pop(name) for name in Errors._fields))
            if self._has["strata"] and not errors.classical:
                raise RegstatError(
                    "Error() gives each term its error; leave out `se` and `cluster`"
                )
            self.arguments["errors"] = errors
            self.needs = self.needs if errors.classical else Needs.ROWS

    def _refuse_formula(self, formula: Formula | None) -> None:
        for name in self.declared.refuses:
            if self._has[name] and not self.options.get("slope"):  # slopes need no intercept
                raise RegstatError(f"`{self.name}` does not take {UNIT_TERMS[name]}")
        if self.declared.needs_strata and formula is not None and not formula.strata:
            raise RegstatError(
                f"`{self.name}` needs the units in Error(), as in y ~ 1 + Error(part * operator)"
            )

    @property
    def ordered(self) -> bool:
        """Whether the rows' order matters."""
        return "order_by" in self.options and self.options.get("se", "hac") == "hac"

    @property
    def whole_df(self) -> bool:
        return not (self.declared.mixes_df and self._has["strata"])

    @property
    def left_out(self) -> list[str]:
        """The optional columns that these options and this formula do not call for."""
        given = self.options | self._has
        return [name for name, needed in self.declared.only_with.items() if not given[needed]]

    @property
    def schema(self) -> dict[str, pl.DataType]:
        """The columns that are computed group by group, given these options."""
        schema = schema_of(self.declared.columns) if self.whole_df else self.declared.schema
        left_out = self.left_out
        return {self.renamed.get(n, n): dtype for n, dtype in schema.items() if n not in left_out}

    @property
    def output(self) -> list[str]:
        """All of the result's own columns, in order."""
        own = list(self.schema)
        if self.p_adjust is not None and "p_adj" not in own:
            own.insert(own.index("p_value") + 1, "p_adj")
        return [self.declared.label, *own] if self._labelled else own

    def refuse_clashes(self, carried: Iterable[str]) -> None:
        refuse_clashes(carried, self.output, self.name)

    def of_new_rows(self, formula: Formula) -> Formula:
        """The side of the formula that new rows must bring."""
        if self.name == "inverse":
            return Formula(formula.responses, (), True)
        return replace(formula, responses=())

    def unknowns(self, formula: Formula) -> set[str]:
        """The columns that are found for new rows, on which their weights may depend."""
        return set(formula.predictor_columns) if self.name == "inverse" else set()

    def weighs_new_rows(self, weight_kind: str) -> bool:
        """Whether the result depends on each new row's weight, in a fit that has weights."""
        predicts_one = self.options.get("interval") == "prediction" or self.name == "inverse"
        return predicts_one and weight_kind == "precision"


def _refuse_combinations(table: str, given: dict[str, Any]) -> None:
    if given.get("adjust") == "dunnett" and given["control"] is None:
        raise RegstatError("Dunnett's test compares with one level; name it as `control`")
    if table == SCORE.name and given["cluster"] and (given["cluster"][1:] or not given["level"]):
        raise RegstatError("for scores, `cluster` is one key, and needs a `level`")
    if given.get("alternative", "two-sided") == "two-sided":
        return
    if given["level"] <= 0.5:
        raise RegstatError("a one-sided interval needs a `level` above 0.5")
    if table == "pairwise" and (given["control"] is None or given["adjust"] == "tukey"):
        raise RegstatError(
            "one-sided comparisons need a `control`, and another `adjust` than Tukey's"
        )
