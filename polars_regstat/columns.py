"""Every output column's name, type and meaning. The manual's glossary is printed from here."""

from functools import cache
from typing import NamedTuple

import polars as pl

STATUSES = {
    "no_data": "No complete row.",
    "invalid_value": "An infinity, an overflow, a transform that is not finite, a negative "
    "weight, or a frequency that is not a whole number.",
    "too_few_rows": "One row alone, or too few for this test.",
    "constant_response": "The response does not vary, so there is nothing to explain.",
    "ill_conditioned": "Fewer than six digits of the answer are left, as in co-moments of "
    "collinear columns, or in times that lie microseconds apart; or REML did not converge.",
    "no_resid_df": "As many coefficients as rows, or as the units that they compare: no error "
    "variance, and so no tests.",
    "unbalanced": "The design of `Error()` needs REML, but has too many crossed units for it.",
    "unordered": "Two rows share their value of `order_by`, or one has none, so what depends on "
    "the order of the rows is null.",
    "no_reference": "The group lacks the `ref=` level, the `control` or a contrast's level, so "
    "what is measured against it is null.",
    "too_few_clusters": "One cluster, or too few to show this error.",
    "leverage_one": "A row fixes its own fitted value, so its error cannot be seen.",
    "unbounded": "The mean that a ratio divides by is not clearly away from 0, so no interval "
    "holds the ratio.",
    "rank_deficient": "A design column depends on earlier ones and its coefficient is null, or a "
    "factor has only one level.",
    "perfect_fit": "The residuals are zero, to rounding.",
    "ok": "Nothing is missing.",
}

FLAGS = {
    "nonlinear": "The residuals curve with the fitted values (RESET), or with one predictor.",
    "non_normal": "The residuals are not normal (Shapiro-Wilk, or Jarque-Bera past 5,000 rows).",
    "autocorrelated": "Neighbouring residuals are related (Durbin-Watson).",
    "heteroscedastic": "The residuals' spread changes with the predictors (Breusch-Pagan).",
    "outlier": "A response lies far from what the other rows predict (Bonferroni).",
    "high_leverage": "A row's predictors lie far from the rest, so it steers the fit.",
}


class Column(NamedTuple):
    dtype: pl.DataType
    meaning: str


def _count(meaning: str) -> Column:
    return Column(pl.Int64(), meaning)


def _number(meaning: str) -> Column:
    return Column(pl.Float64(), meaning)


def _text(meaning: str) -> Column:
    return Column(pl.String(), meaning)


GLOSSARY = {
    "response": _text("The response, when the formula has several."),
    "model": _text("The column of predictions that is scored."),
    "n": _count("Rows used; with frequency weights, the sum of their weights."),
    "n_dropped": _count("Rows left out for a missing input or a zero weight."),
    "df_model": _count("Rank of the group's design, less one for an intercept."),
    "df_resid": _count("`n` less the rank."),
    "ss_model": _number("Σw(fitted − ȳ)², with ȳ = 0 if there is no intercept."),
    "ss_resid": _number("Σw(y − fitted)²."),
    "ss_total": _number("Σw(y − ȳ)², with ȳ = 0 if there is no intercept."),
    "r2": _number("1 − `ss_resid` / `ss_total`; in `importance`, the term's part of that."),
    "r2_low": _number("Lower confidence limit of a score's `r2`."),
    "r2_high": _number("Upper confidence limit of a score's `r2`."),
    "adj_r2": _number("R² with both sums divided by their degrees of freedom."),
    "r2_within": _number("R² of what the absorbed effects leave."),
    "sigma": _number("Residual standard error, √(`ss_resid` / `df_resid`)."),
    "f": _number("The row's mean square over the error's, or else Wald's F."),
    "p_value": _number("Upper-tail probability of the row's statistic; two-sided for `t`."),
    "p_adj": _number("`p_value` adjusted by `p_adjust`; in `pairwise`, first by `adjust`."),
    "log_lik": _number("Normal log-likelihood at the estimates."),
    "aic": _number("Akaike's criterion, counting the error variance as a parameter."),
    "bic": _number("Schwarz's criterion, counting the error variance as a parameter."),
    "fit_status": _text("The first status that applies to the group."),
    "rmse": _number("Root of the mean squared error."),
    "mae": _number("Mean absolute error."),
    "bias": _number("Mean of prediction − response."),
    "term": _text("The term or coefficient, named as the formula writes it."),
    "stratum": _text("The term of `Error()` between whose units the row varies, or `Within`."),
    "df": _count(
        "Degrees of freedom. With `Error()`, those of means and their comparisons are Float64."
    ),
    "df_error": _number("The df of the error in the row's F test; under REML, Satterthwaite's."),
    "method": _text("How a group with `Error()` was fitted: by strata (`anova`), or by `reml`."),
    "ss": _number("Sum of squares."),
    "ms": _number("`ss` / `df`."),
    "epsilon": _number("Greenhouse and Geisser's ε, for a term that varies within subjects."),
    "p_gg": _number("`p_value` with both df multiplied by `epsilon`."),
    "variance": _number(
        "What the stratum's units add to a row's variance; 0 if it comes out below."
    ),
    "eta2": _number("`ss` / `ss_total`."),
    "partial_eta2": _number("`ss` / (`ss` + `ss_resid`)."),
    "omega2": _number("(`ss` − `df` · MSE) / (`ss_total` + MSE); can be negative."),
    "estimate": _number(
        "The coefficient, contrast or unknown x; null if aliased. In `rolling`, a struct by term."
    ),
    "std_error": _number("Standard error of the estimate, slope or mean."),
    "t": _number("`estimate` / `std_error`."),
    "conf_low": _number("Lower confidence limit."),
    "conf_high": _number("Upper confidence limit."),
    "vif": _number("Variance inflation factor of the design column; needs an intercept."),
    "reference": _text("The levels that a factor's coefficient is measured against."),
    "covariance": _number("Covariance of the estimates of `term` and `versus`."),
    "intercept": _number("Intercept of the line on this predictor alone."),
    "slope": _number("Slope of the line on this predictor alone."),
    "ss_joint": _number("The term's Type II sum of squares in the full model."),
    "share": _number("The row's part of `ss_model`, or of the variance; a group's add up to 1."),
    "r2_reduced": _number("R² of the reduced model, on the same rows."),
    "partial_r2": _number("Share of the reduced model's `ss_resid` that the other terms explain."),
    "hypothesis": _text("The hypothesis, as it was written."),
    "test": _text("`classic`, `welch`, `bartlett` or `levene`."),
    "statistic": _number("F, or χ² for Bartlett's test."),
    "df1": _number("Degrees of freedom of the numerator, or of χ²."),
    "df2": _number("Degrees of freedom of the denominator."),
    "within": _text("The level of the `within` factor, when one is given."),
    "level": _text("A level of the factor; those of several factors are joined by `:`."),
    "contrast": _text("The contrast's name, or `linear`, `quadratic` or `cubic`."),
    "mean": _number("Adjusted (estimated marginal) mean or, with `slope`, the level's slope."),
    "response_mean": _number("`mean` with the response's logarithm or root undone."),
    "response_low": _number("`conf_low`, likewise."),
    "response_high": _number("`conf_high`, likewise."),
    "letters": _text("Levels that share a letter do not differ by Tukey's test."),
    "versus": _text("The level that `level` is compared with; in `vcov`, the other term."),
    "diff": _number("Adjusted mean of `level` less that of `versus`."),
    "ratio": _number(
        "Adjusted mean of `level` over that of `versus`, on the response's own scale."
    ),
    "ratio_low": _number("Lower confidence limit of `ratio`."),
    "ratio_high": _number("Upper confidence limit of `ratio`."),
    "fitted": _number("The model's value for the row."),
    "forecast": _number("The row predicted from the last window without it and its ties."),
    "resid": _number("Response − `fitted`, not scaled by the weight."),
    "sq_total": _number("The row's share of `ss_total`."),
    "sq_model": _number("The row's share of `ss_model`."),
    "sq_resid": _number("The row's share of `ss_resid`."),
    "leverage": _number("Diagonal of the hat matrix."),
    "std_resid": _number("The residual over its standard error."),
    "student_resid": _number("The same, with σ estimated without the row."),
    "cooks_d": _number("Cook's distance."),
    "low": _number("Lower limit of the confidence or prediction interval."),
    "high": _number("Upper limit of the confidence or prediction interval."),
    "reset_f": _number(
        "Ramsey's RESET, on whichever of powers 2 and 3 of the fitted values are new."
    ),
    "reset_p": _number("Its p-value."),
    "shapiro_w": _number("Shapiro-Wilk W of the residuals, for 3 to 5,000 rows."),
    "shapiro_p": _number("Its p-value."),
    "jarque_bera": _number("Jarque-Bera statistic of the residuals."),
    "jarque_bera_p": _number("Its p-value, from χ² on 2 df."),
    "durbin_watson": _number("Durbin-Watson statistic, along `order_by` or in row order."),
    "durbin_watson_p": _number("Its two-sided p-value, by the normal approximation."),
    "breusch_pagan": _number("Studentized Breusch-Pagan statistic."),
    "breusch_pagan_p": _number("Its p-value."),
    "press": _number("Sum of squared leave-one-out residuals."),
    "pred_r2": _number("1 − `press` / `ss_total`."),
    "max_leverage": _number("The largest `leverage`."),
    "max_cooks_d": _number("The largest `cooks_d`."),
    "outlier_p": _number("Bonferroni p-value of the largest `student_resid`."),
    "curve_share": _number("Share of `ss_resid` that RESET's powers explain."),
    "bend_term": _text("The numeric predictor whose square explains most of the residuals."),
    "bend_f": _number("The F of adding that square to the model, on 1 df."),
    "bend_p": _number("Its p-value, times the number of predictors that were tested."),
    "bend_share": _number("Share of `ss_resid` that the square explains."),
    "skewness": _number("Skewness of the residuals."),
    "kurtosis": _number("Their kurtosis, less the normal's 3."),
    "variance_spread": _number("Standard deviation of the variance across rows, over its mean."),
    "outlier_share": _number("Share of `ss_resid` that goes if the most outlying row is left out."),
    "flags": Column(pl.List(pl.String), "The checks that the group fails."),
}


@cache
def schema_of(names: str) -> dict[str, pl.DataType]:
    """The types of the named columns. `names` has spaces between the names."""
    return {name: GLOSSARY[name].dtype for name in names.split()}
