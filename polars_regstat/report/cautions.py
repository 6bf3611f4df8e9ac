"""What could not be fitted or trusted: in one entry, and in all of them together."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from polars_regstat.checks import flags, report_figures
from polars_regstat.checks.curves import predictors
from polars_regstat.columns import FLAGS
from polars_regstat.kernels.arrays import Bools
from polars_regstat.model.tokens import backticked
from polars_regstat.report import numbers
from polars_regstat.report.contents import MOST_SAID
from polars_regstat.report.effects import Effects
from polars_regstat.report.reasons import Caution, reasons
from polars_regstat.report.text_tables import listed

MISFIT = "lack_of_fit"
MEANINGS = {MISFIT: "The model misses a pattern that the replicates show.", **FLAGS}
_MOST = 8  # sentences on all entries together
_NOT_ADDITIVE = Caution(
    "the effects do not simply add up", "Add an interaction, or take logarithms."
)
_OF_FLAGS = {
    "nonlinear": Caution(
        "the residuals curve with the fitted values",
        "Add a square or an interaction, or take logarithms.",
    ),
    "outlier": Caution(
        "a row lies far from what the others predict", "Check it, and fit with and without it."
    ),
    "non_normal": Caution(
        "the residuals are not normal", "Look for outliers, or transform the response."
    ),
    "autocorrelated": Caution(
        "neighbouring residuals are related", "Model the trend or season, or use se='hac'."
    ),
    "heteroscedastic": Caution(
        "the residuals' spread changes with the predictors", "Use weights, a logarithm or se='hc3'."
    ),
    "high_leverage": Caution(
        "a row's predictors lie so far out that it steers the fit", "Get more data near it."
    ),
}


class Cautions:
    def __init__(self, effects: Effects) -> None:
        self._effects, self._contents = effects, effects.contents
        self._coefficients = self._contents.slicer(self._contents.table("coefficients"))

    @cached_property
    def _evidence(self) -> pl.DataFrame:
        """A column for each flag, with its p in the entries that have it."""
        contents = self._contents
        blank = pl.repeat(None, contents.size, dtype=pl.Float64, eager=True)
        frame = pl.DataFrame(dict.fromkeys(MEANINGS, blank))
        if contents.checks is not None:
            frame = frame.with_columns(contents.checks[list(FLAGS)])
        if contents.misfit is not None:
            frame = frame.with_columns(contents.misfit[MISFIT])
        frame = frame.select(
            pl.when(contents.summary["testable"] & (pl.col(name) < self._threshold(name))).then(
                name
            )
            for name in MEANINGS
        )
        if contents.misfit is None:
            return frame
        # The residuals of a model that misses a pattern say nothing of the errors. With one df
        # for that pattern, any one of several rows would explain it, so none is to blame.
        fits = pl.col(MISFIT).is_null()
        return frame.with_columns(
            pl.when(fits).then(pl.col("non_normal", "heteroscedastic")),
            pl.when(fits | (contents.misfit["df"] > 1)).then("outlier"),
        )

    def _threshold(self, flag: str) -> float:
        return float(self._contents.alpha / (1 if flag == MISFIT else flags.SHARES))

    def has(self, flag: str) -> Bools:
        return self._evidence[flag].is_not_null().to_numpy()

    @cached_property
    def flags(self) -> pl.Series:
        names = (pl.when(pl.col(name).is_not_null()).then(pl.lit(name)) for name in MEANINGS)
        return self._evidence.select(flags=pl.concat_list(names).list.drop_nulls()).to_series()

    def neediest(self, most: int) -> list[int]:
        """Entries that have a fit: the strongest flags first, then odd statuses, then low R²."""
        strongest = self._evidence.select(pl.min_horizontal(pl.exclude("high_leverage")))
        ranked = (
            self._contents.summary.with_columns(
                p=strongest.to_series(), far=self.has("high_leverage")
            )
            .with_row_index("entry")
            .filter(pl.col("ss_model").is_not_null())
            .sort("p", ~pl.col("far"), pl.col("fit_status") == "ok", "r2", "entry", nulls_last=True)
        )
        return ranked["entry"].head(most).to_list()

    def bending(self) -> list[int]:
        """The state's columns of the predictors to plot residuals against: first, any that bend."""
        contents, columns = self._contents, predictors(self._contents.model)
        if contents.checks is None or len(contents.model.effects) < 2:
            return []
        bent = {self._bend(int(entry)) for entry in np.flatnonzero(self.has("nonlinear"))}
        found = sorted(columns, key=lambda column: columns[column] not in bent)
        shown = [c for c in found if columns[c] in bent or contents.size <= 3 * MOST_SAID]
        return shown[:MOST_SAID]

    # One entry

    def reasons(self, entry: int, row: dict[str, Any]) -> list[Caution]:
        return reasons(self._contents, self._coefficients, row, entry)

    def doubts(self, entry: int) -> list[Caution]:
        return [*self._of_flags(entry, self._flags[entry]), *self.collinearity(entry)]

    def collinearity(self, entry: int) -> list[Caution]:
        rows = self._coefficients.rows(entry, "term", "vif")
        high = {
            term: vif
            for term, vif in rows
            if term in self._effects.slopes and (vif or 0) >= report_figures.COLLINEAR
        }
        if not high:
            return []
        sizes = dict.fromkeys(f"{pick(high.values()):,.0f}" for pick in (min, max))
        subject = f"predictors {listed(list(high))} are" if high.keys() - {min(high)} else ""
        clause = f"the {subject or f'predictor {min(high)} is'} collinear"
        effect = ", so the rows can hardly tell whose effect is whose"
        detail = f"{clause} (VIF {' to '.join(sizes)}){effect}"
        return [Caution(clause + effect, "Drop or combine some, or test them together.", detail)]

    def _of_flags(self, entry: int, raised: Collection[str]) -> Iterator[Caution]:
        errors, said = self._contents.errors, set(raised)
        if MISFIT in said or "nonlinear" in said:
            yield self._of_shape(entry, said)
        # Leave out what another sentence explains, or the standard errors already allow for.
        said -= {"nonlinear", "non_normal"} if "outlier" in said else {"nonlinear"}
        said -= set() if errors.classical else {"heteroscedastic"}
        said -= {"autocorrelated"} if errors.se == "hac" or errors.cluster else set()
        yield from (caution for flag, caution in _OF_FLAGS.items() if flag in said)

    def _of_shape(self, entry: int, raised: set[str]) -> Caution:
        contents = self._contents
        curve = _OF_FLAGS["nonlinear"] if contents.model.products else _NOT_ADDITIVE
        if "nonlinear" in raised and (bend := self._bend(entry)) is not None:
            step = "Add a higher power." if bend.startswith("I(") else f"Add I({bend}^2)."
            if bend in contents.model.product_columns:
                step = f"Add I({backticked(bend)}^2), or take logarithms."
            curve = Caution(f"the residuals bend with {bend}, so the model misses a curve", step)
        if MISFIT not in raised or contents.misfit is None:
            return curve
        df, df_pure, f, p, _ = contents.misfit.row(entry)
        clause = "the model misses a pattern that the replicates show"
        test = numbers.f_clause(df, df_pure, f, p, contents.alpha)
        return Caution(f"{clause} (lack of fit)", curve.step, f"{clause} (lack of fit: {test})")

    def _bend(self, entry: int) -> str | None:
        """The predictor that bends, if its own test raises the flag."""
        assert self._contents.checks is not None
        term, p, share = self._contents.checks[entry, ["bend_term", "bend_p", "bend_share"]].row(0)
        is_raised = (
            p is not None and p < self._threshold("nonlinear") and share >= flags.CURVE_SHARE
        )
        return term if is_raised else None

    @cached_property
    def _flags(self) -> list[list[str]]:
        return self.flags.to_list()

    # All entries

    def across(self) -> list[str]:
        """A sentence for each caution, with its entries, the worst first."""
        contents, shared = self._contents, defaultdict(list)
        odd = contents.summary.with_row_index("entry").filter(pl.col("fit_status") != "ok")
        for row in odd.iter_rows(named=True):
            for caution in self.reasons(row["entry"], row):
                shared[caution[:2]].append(row["entry"])
        news = {
            flag: report_figures.beyond_chance(
                self._evidence[flag].to_numpy(), self._threshold(flag)
            )
            for flag in MEANINGS
        }
        by_chance = []
        for entry in self.neediest(int((self.flags.list.len() > 0).sum())):
            raised = [flag for flag in MEANINGS if news[flag][entry]]
            by_chance += [entry] * (not raised)
            for caution in self._of_flags(entry, raised):
                shared[caution[:2]].append(entry)
        groups, frame = contents.table("coefficients")
        inflated = frame["vif"].to_numpy() >= report_figures.COLLINEAR
        for entry in np.unique(groups[inflated]).tolist():
            for caution in self.collinearity(entry):
                shared[caution[:2]].append(entry)
        said = [
            f"In {contents.where(entries)}, {clause}. {step}".rstrip()
            for (clause, step), entries in shared.items()
        ]
        if len(said) > _MOST + 1:
            said[_MOST:] = [f"{len(said) - _MOST:,} more cautions stand with their groups."]
        return said + self._by_chance(by_chance)

    def _by_chance(self, entries: list[int]) -> list[str]:
        contents = self._contents
        among = f"may be chance among {contents.size:,} {contents.noun}"
        if len(entries) == 1:
            raised = listed(self._flags[entries[0]])
            return [f"{contents.where(entries)} is flagged {raised}, which {among}."]
        return [f"Weaker flags in {len(entries):,} {contents.noun} {among}."] if entries else []
