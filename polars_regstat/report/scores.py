"""A report of scores: which model is best where, and what needs a look."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.answers import Answers
from polars_regstat.report import numbers, output
from polars_regstat.report.document import Document
from polars_regstat.report.listing import Column, Listing
from polars_regstat.report.score_contents import ScoreContents
from polars_regstat.report.text_tables import heading, listed, plural
from polars_regstat.requests import Request

_MOST = 4  # models that get sentences of their own, and groups that a sentence names
_BIAS_SHARE = 0.1  # of the squared error, from which a bias matters
_UNSCORED = {
    "no_data": "there is no complete row",
    "invalid_value": "a value is infinite, or a weight is impossible; mend or filter those rows",
    "too_few_rows": "there is only one row",
    "constant_response": "the response does not vary, or equals the baseline; read the RMSE",
}


def report(
    answers: Answers, level: float, alpha: float, cluster: str | None, along: str | None
) -> Document:
    contents = ScoreContents(answers, level, alpha, cluster, along)
    findings = [*_unscored(contents), *_best(contents)]
    for at in range(min(len(contents.models), _MOST)):
        findings += [*_fit(contents, at), *_bias(contents, at), *_course(contents, at)]
    listings, chart = [_groups(contents)], None
    if contents.along is not None and contents.course is not None:
        listings.append(_times(contents, contents.course, contents.along))
        chart = partial(_chart, contents.course, contents.along)
    return in_brief(answers, listed_too=False)._replace(
        findings=findings, listings=listings, steps=list(_steps(contents)), chart=chart
    )


def in_brief(answers: Answers, *, listed_too: bool = True) -> Document:
    """What printing `Scores` shows: the scores as they are, with no findings."""
    model, layout = answers.model, answers.states.layout
    y, *baseline = model.formula.predictor_columns
    title = f"Scores of {listed(answers.responses, _MOST)} as predictions of {y}"
    parts = [plural(layout.n_groups, "group") + (f" by {', '.join(layout.by)}" * bool(layout.by))]
    parts += [f"against the baseline {name}" for name in baseline]
    if model.weights is not None:
        parts.append(f"{model.weight_kind} weights {model.weights.label}")
    listings = []
    if listed_too:
        table = answers.frame(Request("score", None))
        listings.append(Listing("scores", "Scores", _columns(table, layout.by)))
    return Document(title, "; ".join(parts), [], listings, [])


def _columns(table: pl.DataFrame, by: list[str], level: float | None = None) -> list[Column]:
    columns = [Column(name, table[name], is_key=True) for name in by]
    columns += [Column(heading(name), table[name]) for name in ("model", "n", "r2")]
    if level is not None:
        ends = {"low": table["r2_low"], "high": table["r2_high"]}
        columns += [Column(f"{numbers.level(level)} {end}", own) for end, own in ends.items()]
        columns.append(Column("p", table["p_value"]))
    columns += [Column(heading(name), table[name]) for name in ("rmse", "mae", "bias")]
    status = table["fit_status"]
    return [*columns, Column("Status", status)] if (status != "ok").any() else columns


def _groups(contents: ScoreContents) -> Listing:
    """The groups that have the lowest R² come first."""
    table, count = contents.table, len(contents.models)
    lowest = np.nan_to_num(contents.by_model("r2"), nan=-np.inf).min(axis=1, initial=1)
    order = np.argsort(lowest.repeat(count), kind="stable")
    columns = _columns(table[order], contents.by, contents.level)
    if contents.clearly_best.any():
        marks = np.where(contents.clearly_best.ravel()[order], "yes", "")
        columns.insert(len(contents.by) + 1, Column("Clearly best", pl.Series("best", marks)))
    title = "Scores, the groups with the lowest R² first" if contents.by else "Scores"
    return Listing("scores", title, columns)


def _times(contents: ScoreContents, course: pl.DataFrame, along: str) -> Listing:
    count = len(contents.models)
    columns = [Column(along, course[along][::count].reverse(), is_key=True)]
    for at, name in enumerate(contents.models):
        columns.append(Column(f"R² of {name}", course["r2"][at::count].reverse()))
    return Listing("course", f"All groups together at each {along}, the latest first", columns)


def _chart(course: pl.DataFrame, along: str) -> Any:
    return output.optional("charts").course(course[along], course["model"], course["r2"])


def _where(contents: ScoreContents, chosen: np.ndarray) -> str:
    """As in ' in 2 of 5 groups (north and west)'. Nothing, where there are no groups."""
    names = [contents.names[group] for group in np.flatnonzero(chosen)]
    counted = f" in {len(names):,} of {plural(len(chosen), 'group')}"
    named = f" ({listed(names, _MOST)})" if len(names) < len(chosen) else ""
    return counted + named if contents.by else ""


def _unscored(contents: ScoreContents) -> Iterator[str]:
    statuses = contents.table["fit_status"].to_numpy().reshape(-1, len(contents.models))
    for at, name in enumerate(contents.models):
        for status, reason in _UNSCORED.items():
            if (
                lost := (statuses[:, at] == status) & np.isnan(contents.by_model("r2")[:, at])
            ).any():
                yield f"{name} has no R²{_where(contents, lost)}: {reason}."


def _best(contents: ScoreContents) -> Iterator[str]:
    if len(contents.models) < 2:
        return
    best = contents.clearly_best
    for at in np.argsort(-best.sum(axis=0), kind="stable"):
        if best[:, at].any():
            yield f"{contents.models[at]} is clearly the best model{_where(contents, best[:, at])}."
    if (undecided := best.sum(axis=1) == 0).any():
        yield f"No model is clearly the best{_where(contents, undecided)}."


def _fit(contents: ScoreContents, at: int) -> Iterator[str]:
    name, r2 = contents.models[at], contents.by_model("r2")[:, at]
    if np.isnan(r2).all():
        return
    lowest, highest = np.nanargmin(r2), np.nanargmax(r2)
    said = f"{name} has an R² of {numbers.share(r2[lowest])}"
    if lowest != highest:
        said = (
            f"The R² of {name} runs from {numbers.share(r2[lowest])} ({contents.names[lowest]}) "
            f"to {numbers.share(r2[highest])} ({contents.names[highest]})"
        )
    yield f"{said}."
    rival = [*contents.model.formula.predictor_columns, "the mean"][1]
    clear = contents.by_model("p_value")[:, at] < contents.alpha
    if contents.model.has_baseline and (better := clear & (r2 > 0)).any():
        yield f"{name} clearly beats {rival}{_where(contents, better)}."
    if (worse := clear & (r2 < 0)).any():
        yield f"{name} is clearly worse than {rival}{_where(contents, worse)}."
    if (negative := ~clear & (r2 < 0)).any():
        yield f"{name} has a negative R²{_where(contents, negative)}, which may be chance."


def _bias(contents: ScoreContents, at: int) -> Iterator[str]:
    shares, p = (values[:, at] for values in contents.bias)
    bias = contents.by_model("bias")[:, at]
    matters = (shares >= _BIAS_SHARE) & (p < contents.alpha / max(contents.bias[1].size, 1))
    for side, chosen in {"high": matters & (bias > 0), "low": matters & (bias < 0)}.items():
        if chosen.any():
            worst = np.where(chosen, np.abs(bias), 0).argmax()
            size = f"{'up to ' * int(chosen.sum() > 1)}{numbers.number(abs(bias[worst]))}"
            where = _where(contents, chosen)
            yield f"{contents.models[at]} predicts too {side}{where}, by {size} on average."


def _course(contents: ScoreContents, at: int) -> Iterator[str]:
    if contents.course is None or contents.along is None:
        return
    own = contents.course[at :: len(contents.models)].drop_nulls(["r2", contents.along])
    if own.height < 2:
        return
    times, r2 = numbers.keys(own[contents.along]), own["r2"].to_numpy()

    def point(place: int) -> str:
        return f"{numbers.share(r2[place])} at {times[place]}"

    inside = 0 < r2.argmin() < len(r2) - 1
    dip = f"; its lowest is {point(int(r2.argmin()))}" if inside else ""
    subject = f"Along {contents.along}, the R² of {contents.models[at]}"
    yield f"{subject} goes from {point(0)} to {point(-1)}{dip}."


def _steps(contents: ScoreContents) -> Iterator[str]:
    rival = "the baseline's" if contents.model.has_baseline else "those of the group's mean"
    yield f"R² is 1 less the model's squared errors over {rival}; p tests whether it is 0."
    if contents.along is not None:
        which = "in its last window" if contents.is_rolled else f"over every {contents.along}"
        yield f"Each group is scored {which}."
    units = "rows" if contents.cluster is None else f"groups along {contents.cluster}"
    yield f"Intervals and tests take the {units} as independent."
    yield f"'Clearly' means p < {contents.alpha:g}."
    if contents.is_paired:
        yield "Each two models are compared on the rows that both predict."
    elif len(contents.models) > 1:
        yield "Without the rows, a model is clearly best only if its interval is above all others."
