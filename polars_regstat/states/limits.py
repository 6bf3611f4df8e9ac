"""Models too large to fit, and factors that are more likely a mistake."""

import numpy as np
import polars as pl

from polars_regstat.errors import ColumnError, LimitError, suggest
from polars_regstat.groups.layout import Layout, level_labels
from polars_regstat.kernels.accumulate import DROPPED, INVALID, USED
from polars_regstat.kernels.arrays import Floats
from polars_regstat.model.formula import MAX_COLUMNS
from polars_regstat.model.terms import Model
from polars_regstat.model.tokens import backticked
from polars_regstat.states.memory import require_memory
from polars_regstat.states.state import States, more_tallies, state_width

MAX_PAIRS = 20_000_000  # rows of one table: about 2 GB, and half a minute of Tukey's integral
# Numbers as people write them: 2.5, 2,5, 1e-3, 1,234.5, 1 234,5, (12.5), $3.10, 45%.
WRITTEN_NUMBER = (
    r"^\s*\(?[-+−]?[$€£]?\s?[-+−]?(\d[\d,.'’\s]*|[.,]\d+)([eE][-+]?\d+)?\s?[%€$£]?[-)]?\s*$"
)
_WHOLE = r"^\s*[-+]?\d+\s*$"


def check_room(model: Model, layout: Layout) -> None:
    """Raise if the layout's states cannot fit in memory."""
    advice = "use fewer groups, predictors or responses"
    if layout.n_cells > layout.n_groups:
        sizes = [len(levels) for levels in layout.levels]
        label = model.factors[sizes.index(max(sizes))].label
        advice = f"the factor {label!r} has {max(sizes):,} levels"
    check_cells(model, layout.n_cells, advice)


def check_cells(model: Model, count: int, advice: str) -> None:
    size = (
        8.0
        * count
        * ((state_width(model) + 3) ** 2 + more_tallies(model))
        * len(model.formula.responses)
    )
    require_memory(size, f"the states of {count:,} cells", advice)


def check_design(states: States) -> None:
    """Raise if some group's design has more than `MAX_COLUMNS` columns."""
    model = states.model
    most = np.array([[len(levels)] for levels in states.layout.levels], dtype=float)
    if not model.factors or _columns(model, most).sum() <= MAX_COLUMNS:
        return
    for single in states.split():
        counts = single.levels.shape_counts.astype(float)
        sizes = _columns(model, counts)
        if sizes.sum(axis=0).max(initial=0) > MAX_COLUMNS:
            check_text(states)
            shape = sizes.sum(axis=0).argmax()
            term = model.terms[sizes[:, shape].argmax()]
            factor = max(term.factors or range(len(counts)), key=lambda f: counts[f, shape])
            name = backticked(model.factors[factor].columns[0])
            raise LimitError(
                f"the factor {model.factors[factor].label!r} has {counts[factor, shape]:,.0f} "
                f"levels in one group, which takes the design past the limit of {MAX_COLUMNS:,} "
                f"columns; absorb it, as in y ~ x | {name}, "
                "or group by it"
            )


def _columns(model: Model, counts: Floats) -> Floats:
    """Each term's number of columns in each shape, given its factors' numbers of levels."""
    sizes = np.ones((len(model.terms), counts.shape[1]))
    for size, term in zip(sizes, model.terms, strict=True):
        for factor in term.factors:
            size *= np.maximum(counts[factor] - (factor in term.contrasts), 0)
    return sizes


def check_text(states: States) -> None:
    """Raise for a text factor that is almost surely a numeric column which failed to parse."""
    layout = states.layout
    for variable, levels, codes in zip(
        states.model.factors, layout.levels, layout.codes, strict=True
    ):
        if variable.wrapper or not isinstance(levels.dtype, pl.String):
            continue
        numeric = levels.str.contains(WRITTEN_NUMBER).to_numpy()
        if not numeric.any() or levels.str.contains(_WHOLE).all():
            continue
        rows = states.per_response[0].tallies[:, [USED, DROPPED, INVALID]].sum(axis=1)
        counts = np.bincount(codes + 1, rows, len(levels) + 1)[1:]
        share = counts[numeric].sum() / counts.sum()
        if share > 0.5:
            odd = levels.filter(~numeric)
            decimals = levels.filter(~levels.str.contains(_WHOLE))
            example = f"first exception: {odd[0]!r}" if len(odd) else f"such as {decimals[0]!r}"
            raise ColumnError(
                f"{variable.label!r} is text, but {int(share * 100)}% of its values read as "
                f"numbers ({example}); clean it, or write C({variable.text})"
            )


def check_references(states: States) -> None:
    """Raise for a `ref=` level that no group has. Call it only when all groups are at hand."""
    for variable, levels in zip(states.model.factors, states.layout.levels, strict=True):
        if variable.reference is not None and len(levels):
            labels = level_labels(levels).to_list()
            if variable.reference != labels[0]:
                raise ColumnError(
                    f"{variable.reference!r} is not a level of {variable.columns[0]!r}; "
                    + suggest(variable.reference, labels)
                )


def check_pairs(count: int, of: str) -> None:
    """Raise if a table with a row for each pair would be too long."""
    advice = "take fewer groups at a time"
    if count > MAX_PAIRS:
        raise LimitError(f"{count:,} pairs of {of} are past the limit of {MAX_PAIRS:,}; {advice}")
    require_memory(200.0 * count, f"{count:,} pairs of {of}", advice)


def checked(states: States) -> States:
    check_design(states)
    check_text(states)
    return states
