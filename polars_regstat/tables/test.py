"""Wald tests of linear hypotheses: one row per group and hypothesis."""

import copy
from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_regstat.distributions.tails import f_tail, t_critical
from polars_regstat.errors import FormulaError, RegstatError, suggest
from polars_regstat.groups import ragged
from polars_regstat.kernels.jit import Ints, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import Inference
from polars_regstat.linear.status import Status, also
from polars_regstat.model.hypothesis import Hypothesis, parse_hypothesis
from polars_regstat.options import Errors
from polars_regstat.tables.names import coefficient_names, unreferenced
from polars_regstat.tables.table import Row, Table, column, named_rows


def test(fit: Fitted, *, hypothesis: str | Sequence[str], level: float, errors: Errors) -> Table:
    texts = [hypothesis] if isinstance(hypothesis, str) else list(hypothesis)
    parsed = [parse_hypothesis(text, fit.model) for text in texts]
    if fit.model.formula.strata and any(len(one.targets) > 1 for one in parsed):
        raise RegstatError(
            "with Error(), restrictions joined by ; may have different errors; "
            "give them as a list, or use `anova`"
        )
    names = column("term", coefficient_names(fit)["term"])
    columns = [np.array([_places(fit, names, name) for name in one.names]).T for one in parsed]
    inference = Inference(fit, errors)
    # Each row has its own status, so each starts from the inference as it is now.
    pairs = zip(parsed, columns, strict=True)
    rows = [_tested(copy.copy(inference), *both, level) for both in pairs]
    return named_rows("test", {"hypothesis": texts}, rows)


def _places(fit: Fitted, names: pl.Series, name: str) -> Ints:
    """The design column of that name in each group; -1 where there is none."""
    found, places = (names == name).arg_true().to_numpy(), np.full(fit.n_groups, -1)
    if fit.all_in_view and len(found) == 0 and fit.trusted.any():
        known = names.unique(maintain_order=True).to_list()
        raise FormulaError(f"{name!r} is not a coefficient in any group; {suggest(name, known)}")
    places[ragged.owners(fit.widths)[found]] = found
    return places


@quietly
def _tested(inference: Inference, hypothesis: Hypothesis, columns: Ints, level: float) -> Row:
    fit, (_, weights, targets) = inference.fit, hypothesis
    known = ~np.isnan(np.append(fit.coefficients(), np.nan)[columns]).any(axis=1)
    missing = np.where(known, Status.ok, Status.rank_deficient)
    if (lacking := unreferenced(fit)) is not None:
        resting = np.append(lacking[1], False)[columns].sum(axis=1) > 0
        known, missing = known & ~resting, also(missing, resting, Status.no_reference)
    groups = np.flatnonzero(known)
    functions = inference.of_combinations(groups, columns[groups], weights, targets)
    estimate, error, f = np.full((3, fit.n_groups), np.nan)
    df1, df2 = np.ones(fit.n_groups), inference.df.copy()
    if len(targets) == 1:
        value, error[groups], df2[groups] = inference.estimate(functions)
        estimate[groups], f[groups] = value + targets[0], (value / error[groups]) ** 2
    else:
        every = np.arange(len(groups) * len(targets))
        f, df1 = inference.wald(functions, every, np.ones(len(every), dtype=bool))
    f[~known | fit.exact] = np.nan  # with no residual, rounding alone would reject it
    margin = t_critical(level, df2) * error
    return {
        "estimate": estimate,
        "std_error": error,
        "conf_low": estimate - margin,
        "conf_high": estimate + margin,
        "df1": np.where(known, df1, np.nan),
        "df2": np.where(known, df2, np.nan),
        "f": f,
        "p_value": f_tail(f, df1, df2),
        "fit_status": np.minimum(inference.status, missing),
    }
