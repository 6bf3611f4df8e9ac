"""The coefficients by name: one row per group, and a column for each coefficient."""

import numpy as np
import polars as pl

from polars_regstat.errors import refuse_clashes
from polars_regstat.groups.numbering import number_column
from polars_regstat.linear.fitted import Fitted
from polars_regstat.linear.inference import infer
from polars_regstat.linear.names import coefficient_names, unreferenced
from polars_regstat.nulls import null_where
from polars_regstat.options import Errors
from polars_regstat.states.memory import require_memory
from polars_regstat.status import Status, also
from polars_regstat.tabulating import Table, column


def estimates(fit: Fitted) -> Table:
    """A coefficient that a group lacks is null there."""
    inference = infer(fit, Errors())
    fit, (values, _, _, status) = inference.fit, inference.coefficients()
    if (lacking := unreferenced(fit)) is not None:
        status, values = (
            also(status, lacking[0], Status.no_reference),
            null_where(lacking[1], values),
        )
    groups, terms = fit.stack.design.column_terms()
    if fit.model.design_factors:
        names = column("term", coefficient_names(fit)["term"])
        numbers, firsts = number_column(names)
        order = np.lexsort((firsts - fit.offsets[groups[firsts]], terms[firsts]))
        labels, places = names.gather(firsts[order]).to_list(), np.argsort(order)[numbers]
    else:
        labels, places = [term.label for term in fit.terms], terms
    refuse_clashes(labels, ["fit_status"], "estimates")
    require_memory(16.0 * len(labels) * fit.n_groups, "the estimates", "use `coefficients`")
    wide = np.full((len(labels), fit.n_groups), np.nan)
    wide[places, groups] = values
    shown = slice(0 if fit.has_level else 1, None)
    status = also(status, np.isnan(wide[shown]).any(axis=0), Status.rank_deficient)
    columns = [
        pl.Series(*own, nan_to_null=True) for own in zip(labels[shown], wide[shown], strict=True)
    ]
    return Table(np.arange(fit.n_groups), pl.DataFrame([*columns, column("fit_status", status)]))
