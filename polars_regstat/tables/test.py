"""Wald tests of linear hypotheses: one row per group and hypothesis."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from polars_regstat.distributions.sides import Sides
from polars_regstat.distributions.tails import f_tail
from polars_regstat.errors import FormulaError, suggest
from polars_regstat.groups import ragged
from polars_regstat.kernels.arrays import Ints, quietly
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import Inference, infer
from polars_regstat.linear.names import coefficient_names, unreferenced
from polars_regstat.model.hypothesis import Hypothesis, parse_hypothesis
from polars_regstat.options import Errors
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Row, Table, column, named_rows


def test(
    fit: Fitted, *, hypothesis: str | Sequence[str], alternative: str, level: float, errors: Errors
) -> Table:
    texts = [hypothesis] if isinstance(hypothesis, str) else list(hypothesis)
    parsed = [parse_hypothesis(text, fit.model) for text in texts]
    sides = Sides(alternative)
    if not sides.both and any(len(one.targets) > 1 for one in parsed):
        raise FormulaError("a one-sided test takes one restriction; give them as a list, without ;")
    names = column("term", coefficient_names(fit)["term"])
    columns = [np.array([_places(fit, names, name) for name in one.names]).T for one in parsed]
    inference = infer(fit, errors)
    rows = [_tested(inference, *both, sides, level) for both in zip(parsed, columns, strict=True)]
    return named_rows("test", {"hypothesis": texts}, rows)


def _places(fit: Fitted, names: pl.Series, name: str) -> Ints:
    """The design column of that name in each group; -1 where there is none."""
    found, places = (names == name).arg_true().to_numpy(), np.full(fit.n_groups, -1)
    if fit.sample.has_all_groups and len(found) == 0 and fit.quality.trusted.any():
        known = names.unique(maintain_order=True).to_list()
        raise FormulaError(f"{name!r} is not a coefficient in any group; {suggest(name, known)}")
    places[ragged.owners(fit.widths)[found]] = found
    return places


@quietly
def _tested(
    inference: Inference, hypothesis: Hypothesis, columns: Ints, sides: Sides, level: float
) -> Row:
    fit, (_, weights, targets) = inference.fit, hypothesis
    known = ~np.isnan(np.append(fit.coefficients(), np.nan)[columns]).any(axis=1)
    missing = np.where(known, Status.ok, Status.rank_deficient)
    if (lacking := unreferenced(fit)) is not None:
        resting = np.append(lacking[1], False)[columns].sum(axis=1) > 0
        known, missing = known & ~resting, also(missing, resting, Status.no_reference)
    groups = np.flatnonzero(known)
    functions = inference.of_combinations(groups, columns[groups], weights, targets)
    estimate, error, f = np.full((3, fit.n_groups), np.nan)
    df1, df2 = np.ones(fit.n_groups), inference.covariance.df.copy()
    if len(targets) == 1:
        value, error[groups], df2[groups], status = inference.estimate(functions)
        estimate[groups], f[groups] = value + targets[0], (value / error[groups]) ** 2
    else:
        every = np.arange(len(groups) * len(targets))
        f, df1, df2, status = inference.wald(functions, every, np.ones(len(every), dtype=bool))
    f[~known | fit.quality.exact] = np.nan  # with no residual, rounding alone would reject it
    t = np.copysign(np.sqrt(f), estimate - targets[0])
    return {
        "estimate": estimate,
        "std_error": error,
        **sides.interval(estimate, sides.critical(level, df2) * error),
        "df1": np.where(known, df1, np.nan),
        "df2": np.where(known, df2, np.nan),
        "f": f,
        "p_value": f_tail(f, df1, df2) if sides.both else sides.p_value(t, df2),
        "fit_status": np.minimum(status, missing),
    }
