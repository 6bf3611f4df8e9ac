"""Each fit's part of a report: its findings, then the tables behind them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from polars_regstat.report import findings
from polars_regstat.report.cautions import Cautions
from polars_regstat.report.effects import Effects
from polars_regstat.report.section_tables import SectionTables
from polars_regstat.report.text_tables import TextTable


class Section(NamedTuple):
    entry: int
    name: str
    status: str
    flags: Sequence[str]
    findings: Sequence[str]
    facts: str
    explained: float | None  # the model's part of the total sum of squares
    tables: Sequence[TextTable]


def sections(effects: Effects, cautions: Cautions, *, brief: bool = False) -> Iterator[Section]:
    """Every entry's section. With `brief`, it has the coefficients and no other table."""
    contents, found = effects.contents, findings.Findings(effects)
    tables = SectionTables(effects, cautions)
    names, flags = contents.names(range(contents.size)), cautions.flags.to_list()
    for entry, row in enumerate(contents.summary.iter_rows(named=True)):
        said = [
            *(reason.sentence for reason in cautions.reasons(entry, row)),
            *found.of(entry, row),
            *findings.of_fit(contents, row, entry),
            *(doubt.sentence for doubt in cautions.doubts(entry)),
        ]
        own = []
        if row["ss_model"] is not None:
            own = [tables.all_coefficients(entry)] if brief else list(tables.of(entry, row))
        is_split = row["testable"] and not contents.model.formula.strata
        yield Section(
            entry,
            names[entry],
            row["fit_status"],
            flags[entry],
            said,
            findings.facts(contents, row, entry),
            row["r2"] if is_split else None,
            own,
        )
