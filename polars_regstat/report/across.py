"""What the fits found when taken together, in sentences. Responses are never pooled."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from polars_regstat.checks.report_figures import beyond_chance
from polars_regstat.errors import LimitError
from polars_regstat.report import findings, numbers
from polars_regstat.report.cautions import Cautions
from polars_regstat.report.compared import Compared
from polars_regstat.report.contents import MOST_SAID, Contents
from polars_regstat.report.effects import Effects, Estimate
from polars_regstat.report.text_tables import listed


def opening(effects: Effects, cautions: Cautions) -> list[str]:
    """The findings that open a report of several fits."""
    contents, found = effects.contents, []
    if contents.size < 2:
        return []
    responses, pools = contents.responses, _pools(contents)
    alone = findings.Findings(effects) if contents.n_groups == 1 else None
    for at, response in enumerate(responses[:MOST_SAID]):
        if alone is not None:
            said = list(alone.of(at, contents.summary.row(at, named=True)))
        else:
            said = list(_of_response(effects, at))
            said += [] if pools is None else _homogeneity(effects, pools, at)
        found += [f"{response} — {sentence}" for sentence in said] if len(responses) > 1 else said
    if len(responses) > MOST_SAID:
        found.append(f"The table has the other {len(responses) - MOST_SAID:,} responses.")
    chance = contents.alpha * contents.size
    if effects.terms and contents.option("p_adjust") is None and chance >= 2:
        found.append(
            "The p-values are not adjusted: a term with no effect would still look clear in about "
            f"{chance:,.0f} of the {contents.size:,} {contents.noun}. Set p_adjust to adjust them."
        )
    return found + cautions.across()


def _of_response(effects: Effects, at: int) -> Iterator[str]:
    contents, own = effects.contents, effects.contents.of_response(at)
    if findings.leads_with_components(effects):
        yield from _components(contents, own)
    said: set[str | None] = set()  # the terms that have a sentence
    for compared in effects.factors:
        if not compared.within and not effects.differences(compared):
            yield from _winners(effects, compared, own)
        if compared.term is not None and not compared.within:
            said.add(compared.term.label)
    for estimate in [one for one in effects.estimates if one.called][: 2 * MOST_SAID]:
        yield from _estimate(contents, estimate, own)
        said.add(estimate.term)
    for term in [term for term in effects.terms if term.label not in said][:MOST_SAID]:
        tested = effects.test(term.label)["p"][own].count()
        clear = np.arange(contents.size)[own][effects.is_clear(term)[own]]
        is_interaction = len(term.variables) > 1
        if tested and (len(clear) or not is_interaction):
            names = f" ({listed(contents.short_names(clear.tolist(), response=False))})"
            names = names if 0 < len(clear) < min(tested, MOST_SAID + 1) else ""
            kind = "interaction" if is_interaction else "term"
            yield f"The {kind} {term.label} is clear in {_count(len(clear), tested)}{names}."


def _count(part: int, whole: int) -> str:
    if part == whole > 1:
        return "both groups" if whole == 2 else f"all {whole:,} groups"
    return f"{f'{part:,}' if part else 'none'} of {whole:,} group{'s' * (whole > 1)}"


def _winners(effects: Effects, compared: Compared, own: slice) -> Iterator[str]:
    term, best = compared.term, effects.highest(compared)[own].drop_nulls()
    tested, differ, mixed = int(effects.stands(compared)[own].sum()), len(best), 0
    if term is not None:
        is_clear, tested = effects.is_clear(term)[own], effects.test(term.label)["p"][own].count()
        differ, mixed = int(is_clear.sum()), int((is_clear & effects.is_overruled(term)[own]).sum())
    said = f"{compared.label}: the levels clearly differ in {_count(differ, tested)}."
    if len(best):
        counts = best.value_counts().sort("count", "level", descending=[True, False])
        (first, most), *others = counts.rows()
        rest = [f"{level} in {count:,}" for level, count in others]
        said += f" {listed([f'{first} is highest in {most:,}', *rest], MOST_SAID)}."
    if mixed:
        said += f" In {mixed:,}, an interaction decides which is highest."
    if tested:
        yield said


def _estimate(contents: Contents, estimate: Estimate, own: slice) -> Iterator[str]:
    tested = estimate.frame[own].drop_nulls(["p", "estimate"])
    if tested.height < 2:
        return
    values, clear = tested["estimate"], tested.filter(pl.col("p") < contents.alpha)["estimate"]
    decimals = numbers.decimals_for(values, tested["std_error"])
    spread = (values.quantile(share, "linear") for share in (0, 0.5, 1))
    low, middle, high = (numbers.fixed(value, decimals) for value in spread)
    null = int(estimate.null)
    signs = {"above": int((clear > null).sum()), "below": int((clear < null).sum())}
    sides = [(side, count) for side, count in signs.items() if count] or [("different from", 0)]
    verdicts = [f"{side} {null} in {count:,}" for side, count in sides[:-1]]
    verdicts.append(f"{sides[-1][0]} {null} in {_count(sides[-1][1], tested.height)}")
    yield (
        f"{estimate.called} has a median of {middle} (range {low} to {high}), "
        f"and is clearly {listed(verdicts)}."
    )


def _components(contents: Contents, own: slice) -> Iterator[str]:
    groups, frame = contents.table("variance_components")
    frame = frame.filter(np.isin(groups, np.arange(contents.size)[own]))
    means = frame.group_by("stratum", maintain_order=True).agg(pl.col("share").mean())
    if shares := means.filter(pl.col("share") > 0).rows():
        yield f"Of the variance, on average over the groups, {findings.sources(shares)}."


def _pools(contents: Contents) -> Contents | None:
    """The groups that can be compared. One that has no fit would leave its pool without a test."""
    sound = (contents.summary["fit_status"] != "invalid_value").to_numpy()
    groups = np.flatnonzero(sound.reshape(contents.n_groups, -1).any(axis=1))
    if contents.model.formula.unit_terms or len(groups) < 2:
        return None
    return contents if len(groups) == contents.n_groups else contents.of_groups(groups)


def _homogeneity(effects: Effects, pools: Contents, at: int) -> Iterator[str]:
    """Each term's own test of whether its effect differs between groups."""
    contents = effects.contents
    keys = [key for key in contents.by if key not in contents.model.rolled][:MOST_SAID]
    labels = [term.label for term in effects.terms[: 2 * MOST_SAID]]
    for key in keys:
        try:
            entries, table = pools.table("homogeneity", across=key)
        except LimitError:
            continue
        table = table.filter(entries % len(contents.responses) == at)
        # A pool's rows are `intercepts`, `slopes`, `all`, each term, and last the error.
        step = len(contents.model.effects) + 4
        places = {term.label: place for place, term in enumerate(contents.model.effects, start=3)}
        rows = {f"effect of {label}": places[label] for label in labels} or {"mean": 0}
        others = listed([name for name in contents.by if name != key])
        verdicts = {
            name: _difference(table[place::step], table[step - 1 :: step], contents.alpha, others)
            for name, place in rows.items()
        }
        differ = [f"the {name} differs {how}" for name, how in verdicts.items() if how]
        alike = [name.removeprefix("effect of ") for name, how in verdicts.items() if how == ""]
        said = [listed(differ, 2 * MOST_SAID)] if differ else []
        if alike:
            subject = f"effect{'s' * (len(alike) > 1)} of " * bool(labels) + listed(alike)
            said.append(f"the {subject} {'do' if len(alike) > 1 else 'does'} not clearly differ")
        caveat = "" if contents.errors.classical else " This test assumes classical errors."
        if said:
            yield f"From one {key} to another, {'; '.join(said)}.{caveat}"


def _difference(tests: pl.DataFrame, errors: pl.DataFrame, alpha: float, others: str) -> str | None:
    """The evidence that a term differs; empty if it does not; None if it has no test.

    There is a test for each value of the `others` among the keys.
    """
    p_values = tests["p_value"].drop_nulls().to_numpy()
    if len(p_values) == 0:
        return None
    if not (differ := beyond_chance(p_values, alpha).sum()):
        return ""
    if tests.height > 1:
        return f"at {differ:,} of the {len(p_values):,} values of {others}"
    df, f, p = tests["df", "f", "p_value"].row(0)
    return f"({numbers.f_clause(df, errors['df'][0], f, p, alpha)})"
