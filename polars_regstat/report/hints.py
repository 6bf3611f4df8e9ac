"""Ways in which the formula may not say what its author meant."""

import re
from collections.abc import Iterator

import numpy as np

from polars_regstat.kernels.accumulate import USED
from polars_regstat.model.formula import source_columns
from polars_regstat.model.terms import WITHIN, Model
from polars_regstat.model.tokens import backticked
from polars_regstat.model.variables import Variable
from polars_regstat.report.contents import Contents
from polars_regstat.report.survey import CODES
from polars_regstat.report.text_tables import listed

_MEASUREMENT = re.compile(
    r"(^|[ _.])(x\d*|t|dose|conc\w*|time|second|minute|hour|day|week|month|year|age|price|cost|"
    r"temp\w*|count|size|weight|height|length|depth|distance|rate|score)s?($|[ _.])",
    re.IGNORECASE,
)


def hints(contents: Contents) -> list[str]:
    """What a reader must know to take the tables rightly."""
    model, found = contents.model, []
    if codes := _possible_labels(contents):
        found.append(
            f"{listed(codes)} {'was' if len(codes) == 1 else 'were each'} fitted as a number, with "
            f"one slope. If its values are labels, write C({codes[0]})."
        )
    if not model.intercept:
        found.append("Without an intercept, the total sum of squares and R² are uncentred.")
    if contents.option("ss_type") == 3 and uncentred(model):
        found.append(
            "Type III tests a main effect where the covariates it interacts with are zero; "
            "centre them to test it at their means."
        )
    return [*found, *_of_units(contents)]


def uncentred(model: Model) -> list[Variable]:
    """The numeric variables that are in an interaction, and measured from 0."""
    interacting = (v for term in model.terms if len(term.variables) > 1 for v in term.variables)
    return [v for v in dict.fromkeys(interacting) if v not in (*model.factors, *model.centred)]


def _possible_labels(contents: Contents) -> list[str]:
    """Numeric columns that may be labels: they count 1, 2, 3, or have a block's name."""
    model, source = contents.model, contents.answers.source
    variables = model.formula.variables
    measured = {*source_columns(v for v in variables if v.wrapper), *model.weight_columns}
    bare = [v for v in variables if not (v in model.factors or v.wrapper or v.label in measured)]
    names = [v.label for v in bare if not _MEASUREMENT.search(v.label)]
    if names and contents.survey is not None:
        rows = contents.summary["n"].sum() / len(contents.responses)
        codes = {
            name
            for name, seen in contents.survey.codes.items()
            if 2 < len(seen) <= rows / 2
            and max(seen) - min(seen) < len(seen)
            and min(seen) in (0, 1)
        }
    else:
        names = [name for name in names if source is not None and source.has(name)]
        schema = source.empty(names).schema if source is not None and names else {}
        shifts = contents.answers.states.per_response[0].shifts[:, 1:-1]
        sizes = zip(model.products, np.abs(shifts).max(axis=0, initial=0), strict=True)
        small = {own[0].label for own, size in sizes if len(own) == 1 and size <= CODES}
        codes = {name for name, dtype in schema.items() if dtype.is_integer() and name in small}
    return [v.text for v in bare if v.label in codes.intersection(names) or v in contents.blocks]


def _of_units(contents: Contents) -> Iterator[str]:
    """With `Error(id)` alone, reused ids and replicated trials both pass for more evidence."""
    model = contents.model
    if len(model.formula.strata) != 1 or not contents.blocks.isdisjoint(model.formula.strata[0]):
        return
    tested = set(contents.table("anova").frame.filter(stratum=WITHIN)["term"])
    varying = [v for v in model.design_factors if v.label in tested and v not in contents.blocks]
    names = [backticked(variable.columns[0]) for variable in varying]
    unit = ":".join(backticked(variable.columns[0]) for variable in model.formula.strata[0])
    rows = contents.answers.states.per_response[0].tallies[:, USED]
    are_repeated = bool(names) and (rows > 1).sum() > (rows == 1).sum()
    if are_repeated or len(names) == len(model.design_factors) > 1:
        verb = "varies" if len(names) == 1 else "vary"
        yield (
            f"{listed(names)} {verb} within {unit}, so one {unit} is taken to have had several "
            f"levels of {names[0]}. If instead each {names[0]} uses the same labels for other "
            f"units, write Error({names[0]}:{unit})."
        )
    if are_repeated:
        crossed = names[0] if len(names) == 1 else f"({' * '.join(names)})"
        yield (
            f"One {unit} has several rows at the same levels, and each counts as new evidence. "
            f"If they are repeats of one trial, write Error({unit} / {crossed})."
        )
