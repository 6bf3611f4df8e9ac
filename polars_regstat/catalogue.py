"""Every table, declared once. The interfaces are derived from this, or tested against it.

Nothing here computes a table; `driver.py` does. So building an expression or registering macros
loads no compiled code.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

import polars as pl

from polars_regstat import options
from polars_regstat.columns import schema_of
from polars_regstat.errors import ColumnError, RegstatError, refuse_clashes
from polars_regstat.model.formula import Formula
from polars_regstat.model.terms import Model, Term
from polars_regstat.options import OPTIONS, Errors


class Per(Enum):
    """What a table has one row for."""

    GROUP = auto()
    ITEM = auto()  # of a group: a term, a level, a pair
    POOL = auto()  # items of the groups along `across`, which are filed under the first of them
    ROW = auto()  # of the fit's source
    NEW_ROW = auto()


class Needs(Enum):
    STATES = auto()
    BASIS = auto()  # the states, solved with each group's orthonormal basis
    ROWS = auto()  # that, and a second pass. Robust errors raise any table to this.
    SCORES = auto()  # states of given predictions, which need no solving


@dataclass(frozen=True)
class Declaration:
    name: str
    per: Per
    needs: Needs
    columns: str
    options: tuple[str, ...] = ()
    # Columns that come only with an option, or with a formula that has `absorbed` or `strata`.
    only_with: Mapping[str, str] = field(default_factory=dict)
    refuses: tuple[str, ...] = ()  # formulas that have these
    needs_strata: bool = False
    mixes_df: bool = False  # with strata its `df` are Satterthwaite's, which need not be whole

    @property
    def label(self) -> str:
        """The column that tells a group's entries apart."""
        return "model" if self.needs == Needs.SCORES else "response"

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Of its options. One that calls for columns of its own is left out by default."""
        optional = set(self.only_with.values())
        return {name: None if name in optional else OPTIONS[name].default for name in self.options}

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        """All the columns that the table's function can give."""
        schema = schema_of(self.columns)
        return schema | {"df": pl.Float64()} if self.mixes_df else schema


_ERRORS = Errors._fields
_UNIT_TERMS = {
    "absorbed": "absorbed effects; write those factors as terms",
    "strata": "Error(), since it has one error term; write the strata as terms",
}
_PLAIN = tuple(_UNIT_TERMS)
_SUMS = "term df ss ms f p_value fit_status"
_COMPARING = ("factor", "within", "level", *_ERRORS)

_TABLES = (
    Declaration(
        "summary",
        Per.GROUP,
        Needs.STATES,
        "n n_dropped df_model df_resid ss_model ss_resid ss_total r2 adj_r2 r2_within sigma f "
        "p_value log_lik aic bic fit_status",
        ("p_adjust",),
        {"r2_within": "absorbed"},
    ),
    Declaration("anova_table", Per.ITEM, Needs.STATES, "term df ss ms f p_value"),
    Declaration(
        "anova",
        Per.ITEM,
        Needs.STATES,
        "stratum term df df_error ss ms f p_value epsilon p_gg eta2 partial_eta2 omega2 method "
        "fit_status",
        ("ss_type", "p_adjust", *_ERRORS),
        dict.fromkeys(("stratum", "df_error", "epsilon", "p_gg", "method"), "strata"),
    ),
    Declaration(
        "variance_components",
        Per.ITEM,
        Needs.STATES,
        "stratum df ms variance share fit_status",
        needs_strata=True,
    ),
    Declaration(
        "coefficients",
        Per.ITEM,
        Needs.STATES,
        "term estimate std_error t p_value conf_low conf_high vif reference fit_status",
        ("level", "p_adjust", *_ERRORS),
    ),
    Declaration("vcov", Per.ITEM, Needs.BASIS, "term versus covariance fit_status", _ERRORS),
    Declaration(
        "marginal",
        Per.ITEM,
        Needs.STATES,
        "term df ss_model ss_resid r2 f p_value intercept slope std_error ss_joint fit_status",
        refuses=("strata",),
    ),
    Declaration(
        "importance", Per.ITEM, Needs.STATES, "term ss r2 share fit_status", refuses=("strata",)
    ),
    Declaration(
        "compare",
        Per.GROUP,
        Needs.STATES,
        "df ss f p_value r2_reduced r2 partial_r2 fit_status",
        ("reduced",),
        refuses=("strata",),
    ),
    Declaration(
        "test",
        Per.ITEM,
        Needs.BASIS,
        "hypothesis estimate std_error conf_low conf_high df1 df2 f p_value fit_status",
        ("hypothesis", "level", *_ERRORS),
    ),
    Declaration("lack_of_fit", Per.ITEM, Needs.ROWS, _SUMS),
    Declaration("homogeneity", Per.POOL, Needs.STATES, _SUMS, ("across",), refuses=_PLAIN),
    Declaration(
        "cross_validate",
        Per.GROUP,
        Needs.STATES,
        "n ss_resid ss_total r2 rmse fit_status",
        ("across",),
        refuses=_PLAIN,
    ),
    Declaration(
        "oneway", Per.ITEM, Needs.ROWS, "test statistic df1 df2 p_value fit_status", refuses=_PLAIN
    ),
    Declaration(
        "means",
        Per.ITEM,
        Needs.BASIS,
        "within level mean std_error df conf_low conf_high letters fit_status",
        _COMPARING,
        {"within": "within"},
        refuses=("absorbed",),
        mixes_df=True,
    ),
    Declaration(
        "pairwise",
        Per.ITEM,
        Needs.BASIS,
        "within level versus diff std_error df conf_low conf_high p_adj fit_status",
        (*_COMPARING, "control", "adjust"),
        {"within": "within", "std_error": "strata", "df": "strata"},
        mixes_df=True,
    ),
    Declaration(
        "contrast",
        Per.ITEM,
        Needs.BASIS,
        "within contrast estimate std_error df t p_value conf_low conf_high fit_status",
        (*_COMPARING, "contrasts"),
        {"within": "within"},
        mixes_df=True,
    ),
    Declaration(
        "augment",
        Per.ROW,
        Needs.ROWS,
        "fitted resid sq_total sq_model sq_resid leverage std_resid student_resid cooks_d",
    ),
    Declaration(
        "predict",
        Per.NEW_ROW,
        Needs.BASIS,
        "fitted low high",
        ("interval", "level", "name"),
        {"low": "interval", "high": "interval"},
    ),
    Declaration(
        "diagnostics",
        Per.GROUP,
        Needs.ROWS,
        "reset_f reset_p shapiro_w shapiro_p jarque_bera jarque_bera_p durbin_watson "
        "durbin_watson_p breusch_pagan breusch_pagan_p press pred_r2 max_leverage max_cooks_d "
        "outlier_p curve_share skewness kurtosis variance_spread outlier_share flags fit_status",
        ("order_by", "alpha"),
    ),
)
TABLES = {declared.name: declared for declared in _TABLES}
# It takes rows in place of a fit, so it has an expression and a macro only.
ROLLING = Declaration(
    "rolling",
    Per.ROW,
    Needs.ROWS,
    "n ss_model ss_resid r2 adj_r2 sigma fitted forecast estimate std_error fit_status",
    ("window_size", "min_samples", "order_by"),
)
BY_TERM = ("estimate", "std_error")  # its columns that are structs, with a field for each term
SCORE = Declaration(
    "score",
    Per.GROUP,
    Needs.SCORES,
    "n n_dropped ss_model ss_resid ss_total r2 rmse mae bias r2_low r2_high p_value fit_status",
    ("level", "cluster"),
    dict.fromkeys(("r2_low", "r2_high", "p_value"), "level"),
)
# The other columns of these depend on the model.
ESTIMATES = Declaration("estimates", Per.GROUP, Needs.STATES, "fit_status")
STATE = Declaration("state", Per.GROUP, Needs.STATES, "")
SCORE_STATE = Declaration("score_state", Per.GROUP, Needs.SCORES, "")
OF_MODEL = (ESTIMATES, STATE, SCORE_STATE)
DECLARED = TABLES | {declared.name: declared for declared in (ROLLING, SCORE, *OF_MODEL)}


def estimated_terms(model: Model) -> list[Term]:
    """The terms that have one coefficient in any data, and so a field in a struct of estimates."""
    terms = model.effects if model.formula.absorbed else model.terms
    if not (numeric := [term for term in terms if not term.factors]):
        raise RegstatError("`estimates` needs an intercept or a numeric term; use `coefficients`")
    return numeric


def estimates_dtype(model: Model) -> pl.Struct:
    return pl.Struct(dict.fromkeys((term.label for term in estimated_terms(model)), pl.Float64))


def rolling_schema(model: Model) -> dict[str, pl.DataType]:
    check_rolling(model)
    terms = pl.Struct(dict.fromkeys((term.label for term in model.terms), pl.Float64))
    return ROLLING.schema | dict.fromkeys(BY_TERM, terms)


def check_rolling(model: Model) -> None:
    if model.factors:
        raise ColumnError(
            f"`rolling` takes numeric terms, but {model.factors[0].label!r} is a factor; "
            "cast it to a number, or fit by period and use `Fit.rolling`"
        )
    if model.centred:
        raise RegstatError("`rolling` cannot use center(); centre the column first")
    if len(model.formula.responses) > 1 or not model.terms:
        raise RegstatError("`rolling` needs one response, and a term or an intercept")


class Request:
    """A call for one table, with its options checked and their defaults filled in."""

    def __init__(self, table: str, formula: Formula | None, /, **given: Any) -> None:
        self.name, self.declared = table, DECLARED[table]
        several = formula is not None and len(formula.responses) > 1
        self._labelled = several or self.declared is SCORE
        self._has = {name: bool(getattr(formula, name, ())) for name in _UNIT_TERMS}
        for name in self.declared.refuses:
            if self._has[name]:
                raise RegstatError(f"`{table}` does not take {_UNIT_TERMS[name]}")
        if self.declared.needs_strata and formula is not None and not formula.strata:
            raise RegstatError(
                f"`{table}` needs the units in Error(), as in y ~ 1 + Error(part * operator)"
            )
        if unknown := given.keys() - self.declared.options:
            raise TypeError(f"`{table}` has no option {unknown.pop()!r}")
        self.options = self.declared.defaults | given
        self.columns: list[str] = []  # of the source, that its options name
        for name, value in self.options.items():
            if OPTIONS[name].columns:
                self.options[name] = options.names(value, name)
                self.columns += self.options[name]
        optional = self.declared.only_with.values()
        options.check(
            **{n: v for n, v in self.options.items() if v is not None or n not in optional}
        )
        # The key along which groups are compared, and whether they then share their rows.
        self.across: str | None = self.options.get("across")
        self.pools = self.declared.per == Per.POOL
        if self.declared is SCORE and self.options["cluster"]:
            if len(self.options["cluster"]) > 1 or self.options["level"] is None:
                raise RegstatError("for scores, `cluster` is one key, and needs a `level`")
            self.across, self.pools = self.options["cluster"][0], True
        if self.options.get("adjust") == "dunnett" and self.options["control"] is None:
            raise RegstatError("Dunnett's test compares with one level; name it as `control`")
        self.p_adjust: str | None = self.options.get("p_adjust")
        self.arguments = {name: v for name, v in self.options.items() if name != "p_adjust"}
        self.renamed = {"fitted": self.arguments.pop("name")} if "name" in self.options else {}
        refuse_clashes(
            self.renamed.values(), {"response", *self.declared.schema} - {"fitted"}, table
        )
        self.needs = self.declared.needs
        if "se" in self.options:
            errors = options.errors_of(*(self.arguments.pop(name) for name in _ERRORS))
            if self._has["strata"] and not errors.classical:
                raise RegstatError(
                    "Error() gives each term its error; leave out `se` and `cluster`"
                )
            self.arguments["errors"] = errors
            self.needs = self.needs if errors.classical else Needs.ROWS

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
        if self.p_adjust is not None:
            own.insert(own.index("p_value") + 1, "p_adj")
        return [self.declared.label, *own] if self._labelled else own

    def weighs_new_rows(self, weight_kind: str) -> bool:
        """Whether new rows must bring the weights of a fit that has some."""
        return self.options.get("interval") == "prediction" and weight_kind == "precision"

    def refuse_clashes(self, carried: Iterable[str]) -> None:
        refuse_clashes(carried, self.output, self.name)
