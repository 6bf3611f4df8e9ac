"""A `_by` macro's arguments, checked. They travel in the planned SQL to the function it calls."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache

from polars_regstat import options
from polars_regstat.model.formula import Formula, parse
from polars_regstat.model.variables import Variable

STACKED = "_regstat_y"  # several responses are read as this one column, with their number as a key


@dataclass(frozen=True)
class Request:
    table: str
    formula: str
    keys: list[str] = field(default_factory=list)
    weights: str | None = None
    weight_kind: str = "precision"
    ss_type: int = 2
    level: float = 0.95
    se: str = "classical"
    cluster: str | None = None
    p_adjust: str | None = None
    order_by: list[str] = field(default_factory=list)
    alpha: float = 0.05

    def __post_init__(self) -> None:
        options.check(weight_kind=self.weight_kind, ss_type=self.ss_type, p_adjust=self.p_adjust)
        options.check(level=self.level, alpha=self.alpha)
        options.check_errors(self.se, self.cluster)

    @cached_property
    def whole(self) -> Formula:
        return parse(self.formula)

    @cached_property
    def single(self) -> Formula:
        """The formula that is fitted, which has one response."""
        if len(self.whole.responses) == 1:
            return self.whole
        return replace(self.whole, responses=(Variable.column(STACKED),))

    @property
    def extra(self) -> list[str]:
        """Columns outside the model that the table reads."""
        return self.order_by if self.cluster is None else [self.cluster]

    @cached_property
    def columns(self) -> list[str]:
        """The source's columns that the table needs, apart from the keys."""
        weights = [] if self.weights is None else [self.weights]
        return list(dict.fromkeys([*self.single.columns, *weights, *self.extra]))

    @property
    def needs_rows(self) -> bool:
        return (
            self.table in ("augment", "diagnostics") or self.se != "classical" or bool(self.extra)
        )

    def encoded(self) -> str:
        return json.dumps(asdict(self))


@lru_cache(maxsize=64)
def decoded(text: str) -> Request:
    return Request(**json.loads(text))
