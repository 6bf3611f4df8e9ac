"""Why something is missing. `columns.STATUSES` says what each status means."""

from enum import IntEnum

import numpy as np

from polars_regstat.kernels.arrays import Bools, Ints


class Status(IntEnum):
    """Where several apply, the lowest is given: it explains the most."""

    no_data = 0
    invalid_value = 1
    too_few_rows = 2
    constant_response = 3
    ill_conditioned = 4
    no_resid_df = 5
    unbalanced = 6
    unordered = 7
    no_reference = 8
    too_few_clusters = 9
    leverage_one = 10
    unbounded = 11
    rank_deficient = 12
    perfect_fit = 13
    ok = 14


def also(status: Ints, applies: Bools, other: Status | Ints) -> Ints:
    """Add the `other` status where it `applies`. Each place keeps the one that explains more."""
    return np.where(applies, np.minimum(status, other), status)
