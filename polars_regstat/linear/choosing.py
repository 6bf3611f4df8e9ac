"""The one place that chooses a fit's type from its formula."""

from polars_regstat.linear.absorbed import fit_absorbed
from polars_regstat.linear.fitted import Fitted, fit_ordinary
from polars_regstat.linear.sample import Sample
from polars_regstat.linear.stratified import fit_stratified
from polars_regstat.states.state import States


def fit_states(states: States, *, basis: bool = False, has_all_groups: bool = False) -> Fitted:
    """Fit one response's model. Projections and robust errors need the fit to have its `basis`."""
    sample, model = Sample.of(states, has_all_groups=has_all_groups), states.model
    if model.formula.strata:
        return fit_stratified(sample, model.terms, basis=basis)
    if model.formula.absorbed:
        return fit_absorbed(sample, model.terms, basis=basis)
    return fit_ordinary(sample, model.terms, basis=basis)
