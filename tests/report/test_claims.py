"""A sentence is a claim. Where it is false it appears in about `alpha` of simulated data sets,
and where an effect is planted it is found."""

import itertools
import re

import numpy as np
import polars as pl
import pytest
from scipy import stats

import polars_regstat as rs

ALPHA = 0.05
col = pl.col


def simulated(seed, **levels):
    """All combinations of the levels, with standard normal columns `e`, `x` and `z`."""
    data = pl.DataFrame(itertools.product(*levels.values()), list(levels), orient="row")
    normal = np.random.default_rng(seed).normal(size=(3, data.height))
    return data.with_columns(e=normal[0], x=normal[1], z=normal[2])


def shared(name, *keys):
    """One draw of a normal column for all rows that have these keys."""
    return col(name).first().over("g", *keys)


def most_by_chance(count, rate=ALPHA):
    return stats.binom.isf(0.001, count, rate)


IS_P, IS_U = (col("a") == "p").cast(int), (col("b") == "u").cast(int)
POSITION = col("a").rank("dense")
# Each kind of sentence: its pattern, the formula, the response where it is false and where true.
OF_ONE_FIT = {
    "a winner": (r"is highest", "y ~ a + b", col("e"), col("e") + 2 * IS_P),
    "a winner after a log": (
        r"is highest",
        "log(y) ~ a",
        col("e").exp(),
        (col("e") + 2 * IS_P).exp(),
    ),
    "a difference": (r"b: the difference .*\)\.\n", "y ~ a + b", col("e"), col("e") + 2 * IS_U),
    "a ratio": (
        r"b: the ratio .*\)\.\n",
        "log(y) ~ b",
        col("e").exp(),
        (col("e") + 2 * IS_U).exp(),
    ),
    "a slope": (r"The slope on x .*\)\.\n", "y ~ x", col("e"), col("e") + col("x")),
    "another term": (
        r"The term I\(x\^2\) ",
        "y ~ x:z + I(x^2)",
        col("e"),
        col("e") + col("x") ** 2,
    ),
    "an interaction": (
        r"The effect of a depends on b",
        "y ~ a * b",
        col("e") + IS_P,
        col("e") + 4 * IS_P * IS_U,
    ),
    "slopes by level": (
        r"The slope on x depends on a",
        "y ~ a * x",
        col("e") + col("x"),
        col("e") + 4 * IS_P * col("x"),
    ),
    "a bend": (
        r"bend with z",
        "y ~ x + z",
        col("e") + 9 * col("x"),
        col("e") + 9 * col("x") + 2 * col("z") ** 2,
    ),
    "lack of fit": (
        r"\(lack of fit: ",
        "y ~ k",
        col("e") + col("k"),
        col("e") + (col("k") - 2) ** 2,
    ),
    "collinearity": (r"are collinear", "y ~ x + v", col("e"), col("e")),
    "an outlier": (
        r"A row lies far",
        "y ~ x",
        col("e"),
        col("e") + 9 * (pl.int_range(pl.len()).over("g") == 7),
    ),
    "unequal spread": (r"spread changes", "y ~ b", col("e"), col("e").sign() * (1 + 9 * IS_U)),
    "repeated measures without sphericity": (
        r"is highest",
        "y ~ a + Error(b:k)",
        0.2 * col("e") + shared("x", "b", "k") * POSITION,
        0.2 * col("e") + (shared("x", "b", "k") + 2) * POSITION,
    ),
}


@pytest.mark.parametrize("kind", OF_ONE_FIT)
def test_a_sentence_on_one_fit(kind):
    pattern, formula, false, true = OF_ONE_FIT[kind]

    def count(response, groups, other):
        data = simulated(1, g=range(groups), a="pqr", b="uv", k=range(5))
        text = rs.fit(data.with_columns(y=response, v=other), formula, by="g").to_text(full=True)
        return sum(bool(re.search(pattern, own)) for own in text.split("\ng = ")[1:])

    assert count(false, 400, col("z")) <= most_by_chance(400)
    assert count(true, 50, col("x") + col("z") / 10) >= 40


@pytest.mark.parametrize(
    ("options", "pattern"),
    [({"control": "p"}, r"a: the difference .*\)\.\n"), ({"adjust": "none"}, "is highest"),
     ({"alpha": 0.01, "level": 0.8}, "is highest")],
)  # fmt: skip
def test_options_keep_a_claim_within_alpha(options, pattern):
    data = simulated(2, g=range(600), a="pqrs", k=range(4))
    text = rs.fit(data, "e ~ a", by="g").to_text(full=True, **options)
    count = sum(bool(re.search(pattern, own)) for own in text.split("\ng = ")[1:])
    assert 0 < count <= most_by_chance(600, options.get("alpha", ALPHA))


AT_FIRST = (col("g") == 0).cast(int)
BLOCKS = 3 * shared("z", "block")
OF_ALL_FITS = {
    "a term differs": (
        "the effect of a differs", "y ~ C(block) + a", col("e") + BLOCKS + IS_P,
        col("e") + BLOCKS + 4 * IS_P * AT_FIRST,
    ),
    "a slope differs": (
        "the effect of x differs", "y ~ x", col("e") + col("g"), col("e") + 3 * col("x") * AT_FIRST
    ),
    "a group is flagged": (
        "- In ", "y ~ x", col("e") + col("x"), col("e") + 5 * col("x") ** 2 * AT_FIRST
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", OF_ALL_FITS)
def test_a_sentence_on_all_fits(kind):
    words, formula, false, true = OF_ALL_FITS[kind]

    def count(response, sets):
        each = (simulated(seed, g=range(4), block=range(6), a="pqr") for seed in range(sets))
        fits = (rs.fit(data.with_columns(y=response), formula, by="g") for data in each)
        return sum(words in " ".join(fit.to_text().split()) for fit in fits)

    assert count(false, 100) <= most_by_chance(100)
    assert count(true, 10) >= 9


def test_adjusted_counts_hold_across_many_groups():
    fit = rs.fit(simulated(3, g=range(500), a="pqr", k=range(4)), "e ~ a + x", by="g")
    text = " ".join(fit.to_text().split())
    assert "not adjusted: a term with no effect would still look clear in about 25 of" in text
    clear = int(re.search(r"clearly differ in (\d+) of 500", text)[1])
    assert clear == fit.anova().filter(col("p_value") < ALPHA, term="a").height
    text = " ".join(fit.to_text(p_adjust="bh").split())
    assert "clearly differ in none of 500 groups" in text
    assert "not adjusted" not in text


@pytest.mark.parametrize("options", [{}, {"alpha": 0.01}, {"adjust": "none", "level": 0.9}])
def test_letters_part_just_where_the_least_difference_is_passed(options):
    data = simulated(4, g=range(30), a="pqrst", k=range(4)).with_columns(y=col("e") + POSITION)
    sections = rs.fit(data, "y ~ a", by="g").to_text(full=True, **options).split("\ng = ")[1:]
    lettered = [own for own in sections if "Letters" in own]
    assert len(lettered) > 20
    for text in lettered:
        least = float(re.search(r"Least difference .* = ([\d.]+)\. CV", text)[1])
        rows = re.findall(r"\n  [p-t] +(-?[\d.]+)  ([a-e]+) ", text)
        assert len(rows) == 5
        for (first, own), (second, other) in itertools.combinations(rows, 2):
            if abs((gap := float(first) - float(second)) - least) > 0.002:  # else rounding decides
                assert (gap > least) == set(own).isdisjoint(other)
