"""A factor's means in every group, side by side, as a series of trials is reported."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from polars_regstat.model.scales import scale_of
from polars_regstat.report import numbers
from polars_regstat.report.compared import Compared
from polars_regstat.report.contents import MOST_SAID
from polars_regstat.report.effects import Effects
from polars_regstat.report.listing import Column, Listing

_ACROSS, _DOWN = 12, 200  # groups or levels that fit across the table, and down it
_FIGURES = {"overall": "Mean", "lsd": "Least difference", "cv_percent": "CV (%)"}


def by_groups(effects: Effects) -> Iterator[Listing]:
    """A table for each response and factor, unless it would be too large to read."""
    for at in range(min(len(effects.contents.responses), MOST_SAID)):
        for compared in effects.factors:
            if (found := _listing(effects, compared, at)) is not None:
                yield found


def _listing(effects: Effects, compared: Compared, at: int) -> Listing | None:
    contents, (owners, frame) = effects.contents, effects.ranked(compared)
    frame = frame.with_columns(entry=owners).filter(owners % len(contents.responses) == at)
    if compared.within:
        frame = frame.with_columns(level=pl.concat_str("within", "level", separator=": "))
    frame = frame.drop_nulls(["level", "mean"])
    lead = pl.col("mean") - pl.col("mean").mean().over("entry")
    leads = frame.select("level", lead=lead).group_by("level", maintain_order=True).mean()
    levels = (leads if compared.within else leads.sort(-pl.col("lead"), "level"))["level"]
    groups = frame.unique("entry", keep="first", maintain_order=True)
    sizes = len(levels), groups.height
    if not 0 < min(sizes) <= _ACROSS or max(sizes) > _DOWN:
        return None

    response = contents.response(at)
    scale, figures = scale_of(response), dict(_FIGURES)
    if scale is not None:
        figures["lsd"] += f" in {response.label}"
    figures = {name: label for name, label in figures.items() if groups[name].count()}
    # A row for each level and then each figure, and a column for each group.
    values = np.full((len(levels) + len(figures), groups.height), np.nan)
    letters = np.full(values.shape, "", dtype=object)
    rows = frame["level"].replace_strict(levels, np.arange(len(levels))).to_numpy()
    places = rows, np.searchsorted(groups["entry"].to_numpy(), frame["entry"].to_numpy())
    values[places], letters[places] = (
        frame["mean"].to_numpy(),
        frame["letters"].fill_null("").to_list(),
    )
    for row, name in enumerate(figures, start=len(levels)):
        values[row] = groups[name].to_numpy()
    decimals = numbers.decimals_for(frame["mean"], (frame["conf_high"] - frame["conf_low"]) / 4)
    digits = np.full(values.shape, decimals)
    for row, name in enumerate(figures, start=len(levels)):
        if name != "overall":
            digits[row] = 1 if name == "cv_percent" else 3 if scale else decimals

    corner, down = compared.label, [*levels, *figures.values()]
    across = contents.short_names(groups["entry"].to_list(), response=False)
    if groups.height > _ACROSS:
        corner, down, across = ", ".join(contents.by), across, down
        values, letters, digits = values.T, letters.T, digits.T
    columns = [Column(corner, pl.Series("level", down), is_key=True)]
    for name, own, marks, places_ in zip(across, values.T, letters.T, digits.T, strict=True):
        series = pl.Series("mean", own, nan_to_null=True)
        texts = list(map(numbers.fixed, series, places_.tolist(), strict=True))
        columns.append(Column(name, series, texts, decimals=int(places_.max())))
        if any(marks):
            columns.append(Column("", pl.Series("letters", list(marks))))
    measured = response.label if scale is None else f"{response.label}, transformed back"
    title = f"Adjusted means of {measured}, by {compared.label}{compared.at_each}"
    return Listing(f"by {compared.label}", title, columns, _notes(groups))


def _notes(groups: pl.DataFrame) -> list[str]:
    notes = []
    if groups["letters"].count():
        notes.append("In a group, means that share a letter do not clearly differ.")
        if groups["letters"].has_nulls():
            notes.append("A group has none if its test is not clear, or an interaction is.")
    if any(map(numbers.are_uneven, groups["lsd_low"], groups["lsd"], strict=True)):
        notes.append("Where pairs have different least differences, the largest is given.")
    return [" ".join(notes)] if notes else []
