"""Why rows were dropped, or spoilt their group: each cause in words, with its count by group."""

from collections.abc import Iterator, Sequence

import numpy as np

from polars_regstat.groups.layout import as_labels
from polars_regstat.kernels.arrays import Bools, Floats, Ints, quietly
from polars_regstat.model.formula import source_columns
from polars_regstat.model.variables import Operation, Variable
from polars_regstat.states import values
from polars_regstat.states.rows import Rows

# Whether it spoils the group, and what the rows have, as in "3 rows have …".
Cause = tuple[bool, str]


class Faults:
    """Of some of a model's variables. Only causes that occur are counted."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self._variables = variables
        self.counts: dict[Cause, Ints] = {}

    def add(self, rows: Rows, groups: Ints) -> None:
        for cause, found in dict(self._causes(rows)).items():
            if found.any():
                counts = np.bincount(groups[found], minlength=rows.layout.n_groups)
                self.counts[cause] = self.counts.get(cause, 0) + counts

    def _causes(self, rows: Rows) -> Iterator[tuple[Cause, Bools]]:
        model = rows.model
        numbers = [variable for variable in self._variables if variable not in model.factors]
        sources = values.read(rows.frame, source_columns(numbers))
        for name in source_columns(v for v in self._variables if v in model.factors):
            yield (False, f"no {name}"), as_labels(rows.frame[name]).is_null().to_numpy()
        for name, own in sources.items():
            yield (False, f"no {name}"), np.isnan(own)
            yield (True, f"an infinite {name}"), np.isinf(own)
        for variable in numbers:
            if isinstance(variable.node, Operation):
                yield from _of_transform(variable, variable.node, sources)
        if model.weights in self._variables and rows.weights is not None:
            yield (False, "a weight of 0"), rows.weights == 0
            yield (True, "a negative weight"), rows.weights < 0
            if model.frequency:
                yield (True, "a frequency that is not whole"), np.floor(rows.weights) < rows.weights


@quietly
def _of_transform(
    variable: Variable, node: Operation, sources: dict[str, Floats]
) -> list[tuple[Cause, Bools]]:
    inputs = [sources[name] for name in variable.columns]
    failed = np.isinf(values.evaluate((variable,), sources)) & np.isfinite(inputs).all(axis=0)
    causes = []
    if len(inputs) == 1:
        (name,) = variable.columns
        under = node.function if node.operands == (name,) else variable.label
        for sign, rows in {"= 0": inputs[0] == 0, "< 0": inputs[0] < 0}.items():
            causes.append(((True, f"{name} {sign} under {under}"), failed & rows))
        failed = failed & (inputs[0] > 0)
    return [*causes, ((True, f"no finite {variable.label}"), failed)]
