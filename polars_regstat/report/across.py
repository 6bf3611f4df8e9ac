"""What the fits found when taken together, in sentences."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from polars_regstat.errors import LimitError
from polars_regstat.report import numbers
from polars_regstat.report.contents import Contents
from polars_regstat.report.findings import plain_slopes
from polars_regstat.report.overview import Overview
from polars_regstat.report.text_tables import listed

_MOST = 4  # slopes, and keys, that get a sentence


def findings(contents: Contents, overview: Overview) -> list[str]:
    if contents.size < 2:
        return []
    noun = "groups" if len(contents.responses) == 1 else "fits"
    found = []
    for compared, best in overview.highest.items():
        if best.count():
            found.append(f"{compared.label}: {_winners(best, noun)}.")
    slopes = {n: own for n, own in plain_slopes(contents).items() if n in overview.coefficients}
    slopes = dict(list(slopes.items())[:_MOST])
    for name, called in slopes.items():
        found += _slope(contents, overview.coefficients[name], called, noun)
    clear = [
        f"{term}, {(p < contents.alpha).sum():,} of {p.count():,}"
        for term, p in overview.tests.items()
        if term not in slopes and p.count()
    ]
    if clear:
        found.append(f"{noun.capitalize()} with a clear effect: {'; '.join(clear)}.")
    if contents.option("p_adjust") is None and (chance := contents.alpha * contents.size) >= 2:
        found.append(
            f"A term with no effect would still look clear in about {chance:,.0f} {noun}; "
            "p_adjust allows for that."
        )
    return found + list(_homogeneity(contents))


def _winners(best: pl.Series, noun: str) -> str:
    counts = best.drop_nulls().value_counts().sort("count", "level", descending=[True, False])
    (first, most), *others = counts.rows()
    said = f"{first} has the highest mean in {most:,} of {best.count():,} {noun}"
    if others:
        said += "; " + listed([f"{level} in {count:,}" for level, count in others], 3)
    return said


def _slope(contents: Contents, own: pl.DataFrame, called: str, noun: str) -> list[str]:
    tested = own.drop_nulls(contents.p)
    if tested.height < 2:
        return []
    estimate, clear = tested["estimate"], tested.filter(pl.col(contents.p) < contents.alpha)
    decimals = numbers.decimals_for(estimate, tested["std_error"])
    spread = tested.select(
        *(pl.col("estimate").quantile(q, "linear").alias(str(q)) for q in (0, 0.5, 1))
    )
    low, middle, high = (numbers.fixed(value, decimals) for value in spread.row(0))
    signs = {"above": (clear["estimate"] > 0).sum(), "below": (clear["estimate"] < 0).sum()}
    counts = [f"{side} 0 in {count:,}" for side, count in signs.items() if count]
    verdict = listed(counts) or "different from 0 in none"
    return [
        f"The {called} has a median of {middle}, and runs from {low} to {high}. "
        f"It is clearly {verdict} of the {tested.height:,} {noun}."
    ]


def _homogeneity(contents: Contents) -> Iterator[str]:
    model = contents.model
    # A group that has no fit would leave its whole pool without a test.
    sound = (contents.summary["fit_status"] != "invalid_value").to_numpy()
    groups = np.flatnonzero(sound.reshape(contents.n_groups, -1).any(axis=1))
    if model.formula.unit_terms or len(groups) < 2:
        return
    plain = "" if contents.errors.classical else " This test assumes classical errors."
    pooled = contents if len(groups) == contents.n_groups else contents.of_groups(groups)
    for key in [key for key in contents.by if key not in model.rolled][:_MOST]:
        try:
            table = pooled.table("homogeneity", across=key).frame
        except LimitError:
            continue
        names = {"slopes": "effects" if model.design_factors else "slopes"}
        names["intercepts"] = "intercepts"
        verdicts = (_verdict(table, term, name, contents.alpha) for term, name in names.items())
        if said := ", and ".join(filter(None, verdicts)):
            yield f"From one {key} to another, {said}.{plain}"


def _verdict(table: pl.DataFrame, term: str, name: str, alpha: float) -> str:
    tests, errors = table.filter(term=term).drop_nulls("p_value"), table.filter(term="Error")
    differ = int((tests["p_value"] < alpha).sum())
    if tests.is_empty():
        return ""
    if errors.height > 1:
        return f"the {name} differ in {differ:,} of {tests.height:,} comparisons"
    df, f, p = tests["df", "f", "p_value"].row(0)
    test = f"F({df}, {errors['df'][0]}) = {numbers.number(f)}, {numbers.p_clause(p)}"
    return f"the {name} {'differ' if differ else 'do not clearly differ'} ({test})"
