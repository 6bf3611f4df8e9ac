"""Figures that only the reports of scores show. Each has a value for every group and model."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from polars_regstat.distributions.tails import t_tails
from polars_regstat.kernels import moments
from polars_regstat.kernels.accumulate import COVARIATES, WEIGHT
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.model.terms import Model
from polars_regstat.states.state import States


@quietly
def bias(states: States) -> tuple[Floats, Floats]:
    """(groups, models): the bias's share of the squared error, and its p for independent rows."""
    tallies = np.stack([cells.tallies for cells in states.per_response], axis=1).T
    own, weight = tallies[COVARIATES:], tallies[WEIGHT]
    share = np.minimum(own[moments.ERROR] / weight * own[moments.ERROR] / own[moments.SQUARED], 1)
    df = weight**2 / own[moments.POWERS] - 1  # from Kish's effective number of rows
    return share.T, t_tails(np.sqrt(df * share / (1 - share)), df).T


def rivalries(model: Model) -> dict[tuple[int, int], Model]:
    """For each pair of models, the scores of the second against the first as its baseline."""
    formula, y = model.formula, model.formula.terms[0]
    return {
        (first, second): replace(
            model,
            formula=replace(formula, responses=(challenger,), terms=(y, (baseline,))),
        )
        for (first, baseline), (second, challenger) in combinations(enumerate(formula.responses), 2)
    }
