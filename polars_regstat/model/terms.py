"""A formula once its variables' kinds are known: factors, numeric columns and coded terms."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import permutations

import polars as pl

from polars_regstat import options
from polars_regstat.errors import ColumnError, LimitError, require_columns
from polars_regstat.model import dtypes
from polars_regstat.model.formula import MAX_COLUMNS, Formula, Product, source_columns
from polars_regstat.model.tokens import backticked
from polars_regstat.model.variables import CENTER, Variable, calculation

INTERCEPT, ABSORBED, WITHIN = "(Intercept)", "(absorbed)", "Within"


def label_of(variables: Product) -> str:
    return ":".join(variable.label for variable in variables) or INTERCEPT


@dataclass(frozen=True)
class Term:
    """A block of design columns: indicators of its factors' levels, times one numeric column."""

    variables: Product
    state_column: int  # a column of the state; 0 is the constant
    factors: tuple[int, ...]  # positions in `Model.factors`
    contrasts: frozenset[int]  # the factors that give up their reference level here

    @property
    def label(self) -> str:
        return label_of(self.variables)

    def contains(self, other: Term) -> bool:
        return set(other.variables) <= set(self.variables)


def adjusted_for(terms: tuple[Term, ...], term: Term, ss_type: int) -> tuple[Term, ...]:
    """The terms that are fitted before `term` when its sum of squares is of this type."""
    at = next(at for at, other in enumerate(terms) if other is term)
    if ss_type == 1:
        return terms[:at]
    others = terms[:at] + terms[at + 1 :]
    if ss_type == 3:
        return others
    size = len(term.variables)
    return tuple(t for t in others if len(t.variables) <= size or not t.contains(term))


@dataclass(frozen=True)
class Model:
    formula: Formula
    factors: tuple[Variable, ...]
    weights: Variable | None = None
    weight_kind: str = "precision"
    kinds: tuple[tuple[str, str], ...] = ()  # of the columns read as numbers, where they are known
    before_renaming: tuple[Product, ...] = ()  # `products`, if transforms have been given names
    rolled: tuple[str, ...] = ()  # keys along which the groups are windows, and so share rows
    scored: bool = False  # it stands for given predictions; see `scored.py`

    @property
    def has_baseline(self) -> bool:
        return self.scored and len(self.formula.terms) > 1

    @property
    def entry_label(self) -> str | None:
        """The column that tells a group's entries apart, if its tables have one."""
        if self.scored:
            return "model"
        return "response" if len(self.formula.responses) > 1 else None

    @property
    def intercept(self) -> bool:
        return self.formula.intercept

    @property
    def frequency(self) -> bool:
        return self.weights is not None and self.weight_kind == "frequency"

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Every source column that a fit reads, apart from the keys."""
        return tuple(dict.fromkeys((*self.formula.columns, *self.weight_columns)))

    @property
    def weight_columns(self) -> tuple[str, ...]:
        return () if self.weights is None else self.weights.columns

    @cached_property
    def design_factors(self) -> tuple[Variable, ...]:
        """The factors that the terms use. They come first in `factors`, before those of units."""
        used = {variable for term in self.formula.terms for variable in term}
        return tuple(variable for variable in self.factors if variable in used)

    @cached_property
    def centred(self) -> tuple[Variable, ...]:
        return tuple(v for v in self.formula.variables if v.wrapper == CENTER)

    @cached_property
    def products(self) -> tuple[Product, ...]:
        """The state's numeric columns, between the constant and the response."""
        parts: dict[frozenset[Variable], Product] = {}
        for term in self.formula.terms:
            if part := self.numeric_part(term):
                parts.setdefault(frozenset(part), part)
        if not self.centred:
            return tuple(parts.values())
        for variable in self.centred:  # centring it takes its mean, and each product without it
            parts.setdefault(frozenset([variable]), (variable,))
            for part in list(parts.values()):
                if rest := tuple(v for v in part if v != variable):
                    parts.setdefault(frozenset(rest), rest)
            if len(parts) > MAX_COLUMNS:
                raise LimitError("too many centred variables interact; centre them as columns")
        return tuple(sorted(parts.values(), key=len))

    @cached_property
    def product_columns(self) -> tuple[str, ...]:
        """The source columns that `products` are computed from."""
        return source_columns(variable for product in self.products for variable in product)

    @property
    def held_products(self) -> tuple[Product, ...]:
        """`products`, as calculations on the `covariates`."""
        return self.before_renaming or self.products

    @cached_property
    def covariates(self) -> tuple[str, ...]:
        """Source columns that adjusted means hold at their averages."""
        if not self.design_factors:
            return ()
        return source_columns(variable for product in self.held_products for variable in product)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The intercept, if there is one, then the formula's terms."""
        return self.coded(self.formula.terms)

    def coded(self, products: Sequence[Product]) -> tuple[Term, ...]:
        """Any intercept, then some of the formula's terms, in any order."""
        state_columns = {frozenset(part): at for at, part in enumerate(((), *self.products))}
        terms: list[Term] = []
        earlier: dict[int, list[set[int]]] = {}  # by state column, the factors of each term so far
        for variables in [(), *products] if self.intercept else products:
            state_column = state_columns[frozenset(self.numeric_part(variables))]
            factors = tuple(self.factors.index(v) for v in variables if v in self.factors)
            # A factor loses a level when an earlier term holds the term without it. Unlike R, that
            # term must have the same numeric part, or the fit would depend on the reference level.
            margins = earlier.setdefault(state_column, [])
            contrasts = [f for f in factors if any(map((set(factors) - {f}).issubset, margins))]
            margins.append(set(factors))
            terms.append(Term(variables, state_column, factors, frozenset(contrasts)))
        return tuple(terms)

    @property
    def effects(self) -> tuple[Term, ...]:
        return self.terms[self.intercept :]

    def numeric_part(self, variables: Product) -> Product:
        return tuple(variable for variable in variables if variable not in self.factors)

    def require_kinds(self, schema: Mapping[str, pl.DataType]) -> None:
        """Raise if one of these columns counts something else than it did in the fit."""
        for name, fitted in self.kinds:
            if name in schema and (found := dtypes.kind_of(schema[name])) not in (fitted, None):
                raise ColumnError(
                    f"{name!r} was fitted as a {fitted}, but is a {found} here; cast it"
                )

    def require_disjoint(self, key: str, use: str) -> None:
        if key in self.rolled:
            raise ColumnError(
                f"the windows along {key!r} share rows, so {use} would count those again; "
                "start from the fit that was rolled"
            )

    def with_responses(self, *responses: Variable) -> Model:
        if responses == self.formula.responses:
            return self
        return replace(self, formula=replace(self.formula, responses=responses))


def resolve(
    formula: Formula,
    schema: Mapping[str, pl.DataType],
    weights: str | None = None,
    weight_kind: str = "precision",
) -> Model:
    """Check a formula against the columns' types, and tell its factors from its numbers."""
    options.check(weight_kind=weight_kind)
    require_columns(formula.columns, schema)
    weighting = weights_of(weights, schema)
    if weighting is not None:
        require_columns(weighting.columns, schema)
        for name in weighting.columns:
            dtypes.require_number(name, schema[name], "the weights")
    for response in formula.responses:
        if response.wrapper == "C":
            raise ColumnError(f"the response must be numeric, but {response.label} is a factor")
        for name in response.columns:
            dtypes.require_number(name, schema[name], "the response")
    factors = factors_of(formula, schema)
    _refuse_slopes_of_strata(formula, factors)
    numbers = (v for v in (*formula.responses, *formula.variables) if v not in factors)
    found = ((name, dtypes.kind_of(schema[name])) for name in source_columns(numbers))
    kinds = tuple((name, kind) for name, kind in found if kind is not None)
    return _shared(Model(formula, factors, weighting, weight_kind, kinds), (str(formula), weights))


def factors_of(formula: Formula, schema: Mapping[str, pl.DataType]) -> tuple[Variable, ...]:
    """The formula's variables that are factors, given the types of its columns."""
    return tuple(variable for variable in formula.variables if _is_factor(variable, schema))


def _refuse_slopes_of_strata(formula: Formula, factors: Sequence[Variable]) -> None:
    """Raise for `t + Error(id / t)`, which would test a slope against every bend in t too."""
    numbers = source_columns(v for term in formula.terms for v in term if v not in factors)
    strata = [source_columns(term) for term in formula.strata]
    for coarse, fine in permutations(strata, 2):
        added = [name for name in fine if name not in coarse]
        if len(fine) == len(coarse) + 1 and len(added) == 1 and added[0] in numbers:
            name, unit = added[0], ":".join(map(backticked, coarse))
            raise ColumnError(
                f"{name!r} is a number in the terms but a factor in Error(); write "
                f"C({backticked(name)}) or, for its slope, … | {unit} with cluster={coarse[-1]!r}"
            )


def weights_of(text: str | None, names: Collection[str]) -> Variable | None:
    """The column of that name or, if `names` has none, a calculation on others."""
    if text is None:
        return None
    if not isinstance(text, str):
        raise ColumnError(
            "`weights` must be a column's name or a calculation such as '1/x^2', "
            f"got {type(text).__name__}"
        )
    return (None if text in names else calculation(text)) or Variable.column(text)


@lru_cache(maxsize=256)
def _shared(model: Model, _text: object) -> Model:
    """One model object for repeated calls, which keeps its cached properties.

    Models that are spelt differently are equal but have other labels, so `_text` is in the key.
    """
    return model


def _is_factor(variable: Variable, schema: Mapping[str, pl.DataType]) -> bool:
    first = schema[variable.columns[0]]
    if variable.wrapper == "C" and (first.is_nested() or isinstance(first, pl.Object)):
        raise ColumnError(f"{variable.label} cannot be a factor: its type is {first}")
    if variable.wrapper == "C" or (not variable.wrapper and dtypes.is_factor(first)):
        return True
    role = f"the input of {variable.label}" if variable.wrapper else "a predictor"
    for name in variable.columns:
        dtypes.require_number(name, schema[name], role)
    return False
