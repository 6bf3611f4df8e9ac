"""What each call of an aggregate reads, folds and gives."""

from dataclasses import dataclass, replace

import polars as pl

from polars_regstat import options
from polars_regstat.catalogue import DECLARED, Per, estimates_dtype
from polars_regstat.duckdb_api.native.arguments import Argument, Arguments
from polars_regstat.duckdb_api.native.labels import label_of
from polars_regstat.duckdb_api.native.names import MAX_NAMED, NAMED, SCORES
from polars_regstat.duckdb_api.request import decoded
from polars_regstat.errors import LimitError, RegstatError, suggest
from polars_regstat.model.formula import source_columns
from polars_regstat.model.terms import Model, resolve
from polars_regstat.requests import Request
from polars_regstat.sources.aggregated import numeric_model

_WEIGHTS = "(weights)"


@dataclass(frozen=True)
class Spec:
    function: str
    model: Model
    formula_text: str  # models that differ only in spelling are equal, but not their labels
    reads: tuple[Argument, ...]
    derived: tuple[str, ...] = ()  # the names of the reads, if the rows are computed from them
    options: tuple[tuple[str, object], ...] = ()

    @property
    def request(self) -> Request:
        return Request(self.function, self.model.formula, **dict(self.options))

    @property
    def dtype(self) -> pl.DataType:
        if self.function == "cells":
            return pl.Binary()
        if self.function in (*SCORES, "r2") and self.function != "score":
            return pl.Float64()
        if self.function == "estimates":
            return estimates_dtype(self.model)
        struct = pl.Struct(self.request.schema)
        return struct if self.request.declared.per == Per.GROUP else pl.List(struct)


def spec_of(function: str, given: Arguments) -> Spec:
    if function == "cells":
        return _cells(given)
    return _score(function, given) if function in SCORES else _regression(function, given)


def _regression(function: str, given: Arguments) -> Spec:
    constants = NAMED.get(function, ())
    _refuse_options(function, given, ["intercept", *constants], hidden=("names", "too_many"))
    if given.column("too_many") is not None:
        raise LimitError(
            f"`regstat_{function}` takes up to {MAX_NAMED} predictors; use regstat_{function}_by"
        )
    y, *x = given.positional
    while given.has("too_many") and len(x) > 1 and x[-1].absent:  # a macro's unused places
        x.pop()
    if not x:
        raise RegstatError(f"`regstat_{function}` needs a response and at least one predictor")
    columns = {f"x{at}": a.number(f"argument {at + 1}") for at, a in enumerate(x, start=1)}
    intercept = given.constant("intercept", True)
    options.check(intercept=intercept)
    model, reads = _numeric(given, columns | {"y": y.number("argument 1")})
    model = replace(model, formula=replace(model.formula, intercept=intercept))
    values = tuple((n, given.constant(n, options.OPTIONS[n].default)) for n in constants)
    labels = []
    if given.has("names"):
        labels = [label_of(field) for field in given.fields("names", len(x))]
        model = _labelled(model, labels)
    if function == "estimates" and len({label.lower() for label in labels}) < len(labels):
        raise RegstatError(
            "`regstat_estimates` names a field after each predictor; one comes twice"
        )
    return Spec(function, model, repr(labels), reads, options=values)


def _refuse_options(
    function: str, given: Arguments, own: list[str], hidden: tuple[str, ...] = ()
) -> None:
    """Raise for an option that the aggregate does not have. Only macros pass `hidden` ones."""
    known = ["weights", "weight_kind", *own]
    for name in given.others(*known, *hidden):
        table = "summary" if function == "r2" else function
        in_macro = table in DECLARED and name in (*DECLARED[table].options, "formula", "keys")
        advice = f"regstat_{table}_by has" if in_macro else suggest(name, known)
        raise RegstatError(f"`regstat_{function}` has no option {name!r}; {advice}")


def _labelled(model: Model, labels: list[str]) -> Model:
    pairs = zip(model.formula.variables, labels, strict=True)
    terms = tuple((replace(variable, wrapper="I", text=label),) for variable, label in pairs)
    return replace(model, formula=replace(model.formula, terms=terms))


def _score(function: str, given: Arguments) -> Spec:
    own = {"r2_score": ["baseline"], "score": ["baseline", "level"]}.get(function, [])
    _refuse_options(function, given, own)
    y, *predictions = given.positional
    if len(predictions) != (function != "ss_total"):
        wanted = "a response" if function == "ss_total" else "a response and its predictions"
        raise RegstatError(f"`regstat_{function}` takes {wanted}")
    columns = {"y": y.number("argument 1")}
    if (baseline := given.column("baseline")) is not None:
        columns["baseline"] = baseline.number("`baseline`")
    columns["pred"] = given.positional[-1].number("argument 2")
    model, reads = _numeric(given, columns)
    return Spec(function, model, "", reads, options=(("level", given.constant("level", None)),))


def _numeric(given: Arguments, columns: dict[str, Argument]) -> tuple[Model, tuple[Argument, ...]]:
    """The model of columns whose last is the response or, if it is `pred`, the predictions."""
    *others, last = reads = columns
    if (weights := given.column("weights")) is not None:
        reads = {_WEIGHTS: weights.number("`weights`"), **reads}
    types = {name: read.dtype for name, read in reads.items()}
    schema = {name: pl.Int8() if dtype == pl.Boolean else dtype for name, dtype in types.items()}
    formula, kind = numeric_model(last, others).formula, given.constant("weight_kind", "precision")
    model = resolve(formula, schema, _WEIGHTS if _WEIGHTS in reads else None, kind)
    return replace(model, scored=last == "pred"), tuple(reads.values())


def _cells(given: Arguments) -> Spec:
    """The spec for a `_by` macro, whose arguments are its formula's and weights' columns."""
    call = decoded(given.constant("call", ""))
    arguments = dict(zip(call.columns, given.positional, strict=True))
    schema = {name: argument.dtype for name, argument in arguments.items()}
    model = call.model_for(schema)
    weights, responses = model.weight_columns, model.formula.responses
    parts = [*model.products, *((response,) for response in responses)]
    if all(len(part) == 1 and isinstance(part[0].node, str) for part in parts):
        numeric = [product[0].columns[0] for product in model.products]
        names = [*weights, *numeric, *model.covariates, *(y.columns[0] for y in responses)]
        return Spec("cells", model, str(call.formula), tuple(arguments[n] for n in names))
    derived = list(dict.fromkeys([*weights, *model.product_columns, *source_columns(responses)]))
    reads = tuple(arguments[name] for name in derived)
    return Spec("cells", model, str(call.formula), reads, tuple(derived))
