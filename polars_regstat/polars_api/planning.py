"""An expression's arguments turned into a model, once Polars knows their types."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import polars as pl

from polars_regstat import options, polars_api
from polars_regstat.catalogue import ROLLING, TABLES, Per, rolling_schema
from polars_regstat.errors import ColumnError, RegstatError, require_columns
from polars_regstat.model import scored
from polars_regstat.model.formula import Formula, parse_right_side
from polars_regstat.model.terms import Model, resolve
from polars_regstat.model.variables import Variable, unused_name
from polars_regstat.options import OPTIONS
from polars_regstat.polars_api.exchange import Output, Planned, Typed
from polars_regstat.polars_api.handing import column, expression
from polars_regstat.requests import Request

# From the model, the inputs' types, and the names of the inputs that each option gave.
Planner = Callable[[Model, dict[str, pl.DataType], dict[str, list[str]]], Output]


class ExpressionCall(NamedTuple):
    y: pl.Expr
    x: Sequence[pl.Expr]
    formula: str | None
    intercept: bool
    weights: pl.Expr | None
    weight_kind: str

    def table(self, name: str, /, **given: Any) -> pl.Expr:
        """A table of the catalogue. Options that name columns come as lists of expressions."""
        extra, _ = _checked_early(name, given)

        def planner(model: Model, _: object, columns: dict[str, list[str]]) -> Output:
            request = Request(name, model.formula, **given | columns)
            per, several = request.declared.per, len(model.formula.responses) > 1
            schema = request.schema
            struct = pl.Struct({"response": pl.String(), **schema} if several else schema)
            return Output(
                lambda rows: polars_api.computing.table(request, rows),
                pl.List(struct) if per == Per.ITEM or several else struct,
                per in (Per.ROW, Per.NEW_ROW),
            )

        return self.to(planner, extra, several=TABLES[name].per in (Per.GROUP, Per.ITEM))

    def rolling(self, **given: Any) -> pl.Expr:
        """A fit for each row's window. Its struct has fields for the model's terms."""
        extra, early = _checked_early(ROLLING.name, given)
        options.check_window(**early.options)

        def planner(model: Model, _: object, columns: dict[str, list[str]]) -> Output:
            request = Request(ROLLING.name, model.formula, **given | columns)
            dtype = pl.Struct(rolling_schema(model))
            return Output(lambda rows: polars_api.computing.rolling(request, rows), dtype, True)

        return self.to(planner, extra)

    def value(self, name: str, *, per_row: bool = False) -> pl.Expr:
        """The numbers that the function of that name in `computing` gives."""
        output = Output(
            lambda rows: getattr(polars_api.computing, name)(rows), pl.Float64(), per_row
        )
        return self.to(lambda *_: output)

    def to(
        self,
        planner: Planner,
        extra: Mapping[str, Sequence[pl.Expr]] | None = None,
        *,
        several: bool = False,
    ) -> pl.Expr:
        """The expression. `extra` columns, by option, are gathered along with the model's.

        With `several`, the response may be a struct of responses.
        """
        options.check(intercept=self.intercept, weight_kind=self.weight_kind)
        if self.formula is not None and self.x:
            raise RegstatError("give predictors or `formula`, not both")
        if self.formula is None and not self.x:
            raise RegstatError("give predictors or `formula`; for the mean alone, formula='1'")
        parsed = None if self.formula is None else parse_right_side(self.formula)
        x = self.x if parsed is None else [column(name) for name in parsed.columns]
        dotted = parsed is not None and parsed.unfinished
        x = [pl.all()] if dotted else x
        # In a struct a selector expands in place; bare, Polars would pair it off with responses.
        packed = [expr.meta.has_multiple_outputs() for expr in x]
        inputs = [pl.struct(expr) if pack else expr for expr, pack in zip(x, packed, strict=True)]
        others = {"weights": [] if self.weights is None else [self.weights], **(extra or {})}

        def plan(typed: list[Typed]) -> Planned:
            response, rest = typed[0], iter(typed[1 + len(x) :])
            ys = _members(response) if isinstance(response[1], pl.Struct) else [response]
            if len(ys) > 1 and not several:
                raise ColumnError(
                    "a struct of responses suits only tables of groups, such as `summary`; "
                    "name the responses with pl.col"
                )
            found = _predictors(typed[1 : 1 + len(x)], packed, [y for y, _ in ys])
            right = parsed or Formula((), tuple((Variable.column(name),) for name in found), True)
            if dotted:
                others_used = {n for e, _ in (response, *typed[2:]) for n in e.meta.root_names()}
                right = parse_right_side(
                    self.formula or "", [n for n in found if n not in others_used]
                )
                found = {name: found[name] for name in right.columns if name in found}
                require_columns(right.columns, found)
            own = tuple(Variable.column(_admit(found, y)) for y in ys)
            formula = replace(right, responses=own, intercept=right.intercept and self.intercept)
            names = {o: [_admit(found, next(rest)) for _ in exprs] for o, exprs in others.items()}
            schema = {name: dtype for name, (_, dtype) in found.items()}
            weights = next(iter(names.pop("weights")), None)
            model = resolve(formula, schema, weights, self.weight_kind)
            exprs = {name: expr for name, (expr, _) in found.items()}
            return Planned(model, planner(model, schema, names), exprs, response[0])

        return expression([self.y, *inputs, *chain(*others.values())], plan)


def score(
    y: pl.Expr,
    predictions: Sequence[pl.Expr],
    others: Mapping[str, pl.Expr | None],
    weight_kind: str,
    request: Request,
    *,
    listed: bool,
) -> pl.Expr:
    """Scores from their states. `others` has the `baseline` and the `weights`, or None."""
    given = {role: expr for role, expr in others.items() if expr is not None}
    packed = [expr.meta.has_multiple_outputs() for expr in predictions]
    inputs = [pl.struct(e) if pack else e for e, pack in zip(predictions, packed, strict=True)]

    def plan(typed: list[Typed]) -> Planned:
        own = dict(zip(["y", *given], typed[: 1 + len(given)], strict=True))
        found = _predictors(typed[len(own) :], packed, [expr for expr, _ in own.values()])
        models = list(found)
        names = {role: _admit(found, column) for role, column in own.items()}
        formula = scored.formula_of(names["y"], models, names.get("baseline"))
        schema = {name: dtype for name, (_, dtype) in found.items()}
        model = scored.resolve_scores(formula, schema, names.get("weights"), weight_kind)
        dtype: pl.DataType = pl.Struct(request.schema)
        if listed:
            dtype = pl.List(pl.Struct({"model": pl.String(), **request.schema}))
        output = Output(
            lambda rows: polars_api.computing.score(request, rows, listed=listed), dtype
        )
        return Planned(model, output, {name: e for name, (e, _) in found.items()}, typed[0][0])

    return expression([y, *given.values(), *inputs], plan)


def _checked_early(name: str, given: Mapping[str, Any]) -> tuple[dict[str, Any], Request]:
    """Raise for a bad option now, and not when the query runs.

    Gives the options that are lists of expressions, and a request with stand-ins for those.
    """
    extra = {option: value for option, value in given.items() if OPTIONS[option].columns}
    stand_ins = {option: list(map(str, range(len(exprs)))) for option, exprs in extra.items()}
    return extra, Request(name, None, **{**given, **stand_ins})


def _predictors(
    typed: Sequence[Typed], packed: Sequence[bool], ys: Sequence[pl.Expr]
) -> dict[str, Typed]:
    found: dict[str, Typed] = {}
    for (expr, dtype), was_packed in zip(typed, packed, strict=True):
        members = [(expr, dtype)]
        if was_packed and isinstance(dtype, pl.Struct):
            taken = {y.meta.output_name(): y for y in ys}
            members = [m for m in _members((expr, dtype)) if not _is_among(m[0], taken)]
        for member in members:
            name = member[0].meta.output_name()
            if name in found:
                raise ColumnError(
                    f"two predictors are named {name!r}; give one another name with `.alias(…)`"
                )
            found[name] = member
    return found


def _members(struct: Typed) -> list[Typed]:
    expr, dtype = struct
    assert isinstance(dtype, pl.Struct)
    fields: dict[str, Any] = dict(dtype.to_schema())
    parts = {part.meta.output_name(): part for part in expr.meta.pop()}
    if parts.keys() != fields.keys() or expr.meta.output_name() not in fields:  # not `pl.struct`
        parts = {name: expr.struct.field(name) for name in fields}
    return [(parts[name], kind) for name, kind in fields.items()]


def _is_among(expr: pl.Expr, others: Mapping[str, pl.Expr]) -> bool:
    other = others.get(expr.meta.output_name())
    return other is not None and expr.meta.eq(other)


def _admit(inputs: dict[str, Typed], typed: Typed) -> str:
    """Add an input under its own name, or under a longer one if a predictor has that."""
    name = unused_name(typed[0].meta.output_name(), inputs)
    inputs[name] = typed
    return name
