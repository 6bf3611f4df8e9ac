"""The sums that a state of scores holds in place of a triangle, and how their centre is moved.

With w a row's weight, e is its prediction less its response, and d is its response less the
state's centre. Against a baseline the centre stays 0, and d is the response less the baseline.
The variance of a sum weights each term by v, which is w for frequencies and else w².
"""

from polars_regstat.kernels.language import Pointer, floats_at, inlined, stack_words

# Σwe, Σw|e|, Σwe², Σw(d + e)², Σwd and Σwd².
ERROR, DISTANCE, SQUARED, EXPLAINED, DEVIATION, DEVIATION_SQUARED = range(6)
POWERS = 6  # the first of Σv, Σvd, Σvd², Σvd³ and Σvd⁴
MIXED = 11  # the first of Σve², Σve²d and Σve²d²
FOURTH = 14  # Σve⁴
N_SUMS = 15
WIDTH = 1  # of such a state's shift, which is its centre. A fit's is 2 or more.


@inlined
def add_row(sums: Pointer, w: float, v: float, e: float, d: float) -> None:
    we, wd, e2, d2 = w * e, w * d, e * e, d * d
    sums[ERROR] += we
    sums[DISTANCE] += abs(we)
    sums[SQUARED] += we * e
    sums[EXPLAINED] += (we + wd) * (e + d)
    sums[DEVIATION] += wd
    sums[DEVIATION_SQUARED] += wd * d
    vd, vd2, ve2 = v * d, v * d2, v * e2
    sums[POWERS] += v
    sums[POWERS + 1] += vd
    sums[POWERS + 2] += vd2
    sums[POWERS + 3] += vd * d2
    sums[POWERS + 4] += vd2 * d2
    sums[MIXED] += ve2
    sums[MIXED + 1] += ve2 * d
    sums[MIXED + 2] += ve2 * d2
    sums[FOURTH] += ve2 * e2


@inlined
def move_centre(sums: Pointer, weight: float, by: float) -> None:
    """Rewrite the sums for a centre that is higher `by` so much."""
    sums[EXPLAINED] += by * (by * weight - 2 * (sums[DEVIATION] + sums[ERROR]))
    sums[DEVIATION_SQUARED] += by * (by * weight - 2 * sums[DEVIATION])
    sums[DEVIATION] -= by * weight
    for first, highest in ((POWERS, 4), (MIXED, 2)):  # the binomial theorem, in Horner's form
        for lowest in range(highest):
            for power in range(highest, lowest, -1):
                sums[first + power] -= by * sums[first + power - 1]


@inlined
def merge(
    sums: Pointer, weight: float, centre: float, more: Pointer, more_weight: float, other: float
) -> float:
    """Add `more` sums, whose centre is the `other`. Gives the new centre, which lies between."""
    between = centre + (other - centre) * (more_weight / (weight + more_weight))
    moved = floats_at(stack_words(N_SUMS))
    for at in range(N_SUMS):
        moved[at] = more[at]
    move_centre(moved, more_weight, between - other)
    move_centre(sums, weight, between - centre)
    for at in range(N_SUMS):
        sums[at] += moved[at]
    return between
