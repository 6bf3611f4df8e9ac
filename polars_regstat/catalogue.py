"""Every table, declared once. The interfaces are derived from this, or tested against it.

Nothing here computes a table; `driver.py` does. So building an expression or registering macros
loads no compiled code.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

import polars as pl

from polars_regstat.columns import schema_of
from polars_regstat.errors import ColumnError, RegstatError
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
    # Columns that come only with an option, or with a formula that has `absorbed`, `strata` or a
    # `transformed` response.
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
        """Of its options. Scores have no interval unless a `level` is given."""
        defaults = {name: OPTIONS[name].default for name in self.options}
        return defaults | {"level": None} if "level" in self.only_with.values() else defaults

    @cached_property
    def schema(self) -> dict[str, pl.DataType]:
        """All the columns that the table's function can give."""
        schema = schema_of(self.columns)
        return schema | {"df": pl.Float64()} if self.mixes_df else schema


_ERRORS = Errors._fields
UNIT_TERMS = {
    "absorbed": "absorbed effects; write those factors as terms",
    "strata": "Error(), since it has one error term; write the strata as terms",
}
_PLAIN = tuple(UNIT_TERMS)
_SUMS = "term df ss ms f p_value fit_status"
_COMPARING = ("factor", "within", "slope", "level", *_ERRORS)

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
        ("hypothesis", "alternative", "level", "p_adjust", *_ERRORS),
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
        "within level n mean std_error df conf_low conf_high response_mean response_low "
        "response_high letters fit_status",
        _COMPARING,
        {"within": "within"}
        | dict.fromkeys(("response_mean", "response_low", "response_high"), "transformed"),
        refuses=("absorbed",),
        mixes_df=True,
    ),
    Declaration(
        "pairwise",
        Per.ITEM,
        Needs.BASIS,
        "within level versus diff std_error df conf_low conf_high p_adj ratio ratio_low ratio_high "
        "fit_status",
        (*_COMPARING, "control", "adjust", "alternative", "relative", "p_adjust"),
        {"within": "within"} | dict.fromkeys(("ratio", "ratio_low", "ratio_high"), "relative"),
        mixes_df=True,
    ),
    Declaration(
        "contrast",
        Per.ITEM,
        Needs.BASIS,
        "within contrast estimate std_error df t p_value conf_low conf_high fit_status",
        (*_COMPARING, "contrasts", "alternative", "p_adjust"),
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
        "inverse",
        Per.NEW_ROW,
        Needs.STATES,
        "estimate std_error conf_low conf_high",
        ("level",),
        refuses=_PLAIN,
    ),
    Declaration(
        "diagnostics",
        Per.GROUP,
        Needs.ROWS,
        "reset_f reset_p shapiro_w shapiro_p jarque_bera jarque_bera_p durbin_watson "
        "durbin_watson_p breusch_pagan breusch_pagan_p press pred_r2 max_leverage max_cooks_d "
        "outlier_p curve_share skewness kurtosis variance_spread outlier_share bend_term bend_f "
        "bend_p bend_share flags fit_status",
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
