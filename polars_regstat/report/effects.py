"""What may be claimed of each term in each entry. Sentences, tables and charts all ask here."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from polars_regstat.distributions.multiplicity import with_adjusted
from polars_regstat.errors import RegstatError
from polars_regstat.groups.layout import level_labels
from polars_regstat.kernels.arrays import Bools
from polars_regstat.linear.families import find_factors
from polars_regstat.model.scales import scale_of
from polars_regstat.model.terms import INTERCEPT, Term
from polars_regstat.model.variables import Operation, Variable
from polars_regstat.report.compared import Compared, interaction, main_effect, tests_differences
from polars_regstat.report.contents import MOST_SAID, Contents
from polars_regstat.tabulating import Table

MAX_PAIRED = 10  # levels up to which every comparison is listed
MOST_ESTIMATES = 16
_ALL_PAIRS = 2_000_000  # behind one table's letters: a few seconds' work
_VALUES = ("estimate", "std_error", "conf_low", "conf_high")
_RATIOS = ("ratio", "std_error", "ratio_low", "ratio_high")


class Estimate(NamedTuple):
    """A slope, or a difference or ratio of two levels."""

    name: str
    called: str | None  # at the start of a sentence; None if it means little by itself
    frame: pl.DataFrame  # for each entry: the `_VALUES`, and the `p` that decides
    term: str | None = None  # whose own test that is
    null: int = 0  # the value that stands for no effect


class Effects:
    def __init__(self, contents: Contents) -> None:
        self.contents, self._model = contents, contents.model
        news = [t for t in self._model.effects if contents.blocks.isdisjoint(t.variables)]
        self.terms = news or list(self._model.effects)  # blocks are never the news
        self._tests: dict[str, pl.DataFrame] = {}
        self._ranked: dict[Compared, Table] = {}

    # The terms' tests

    def test(self, label: str) -> pl.DataFrame:
        """Each entry's row of the term, with the `p` that decides."""
        if label not in self._tests:
            self._tests[label] = self.contents.each(self._anova, pl.col("term") == label)
        return self._tests[label]

    def is_clear(self, term: Term) -> Bools:
        return np.asarray(self.test(term.label)["p"].to_numpy() < self.contents.alpha)

    def is_overruled(self, term: Term | None) -> Bools:
        """Where a clear interaction makes the term an average over effects that differ."""
        found = np.zeros(self.contents.size, dtype=bool)
        for wider in self._interactions:
            if term is not None and wider != term and wider.contains(term):
                found |= self.is_clear(wider)
        return found

    def stands(self, compared: Compared) -> Bools:
        """Where its levels may be told apart."""
        if compared.term is None:
            return self.contents.summary["testable"].to_numpy()
        return self.is_clear(compared.term) & ~self.is_overruled(compared.term)

    @cached_property
    def _anova(self) -> Table:
        groups, frame = self.contents.table("anova")
        decisive = pl.coalesce("p_gg", "p_value") if "p_gg" in frame else pl.col("p_value")
        tests = frame.select("term", p_value=decisive)
        p = with_adjusted(tests, self.contents.option("p_adjust"))[self.contents.p]
        testable = self.contents.summary["testable"].gather(groups)
        return Table(groups, frame.with_columns(p=pl.when(testable).then(p)))

    @cached_property
    def _interactions(self) -> list[Term]:
        return [t for t in self.terms if len(t.variables) > 1 and tests_differences(t)]

    # The factors' means

    @cached_property
    def factors(self) -> list[Compared]:
        """The named factor or, if none is, the first few that are not blocks."""
        within, named = self._named("within"), self._named("factor")
        if named:
            chosen = [named]
        elif self._model.formula.absorbed:
            chosen = []
        else:
            used = {variable for term in self.terms for variable in term.variables}
            chosen = [(v,) for v in self._model.design_factors if v in used and v not in within]
        found = [
            Compared(own, within) if within else main_effect(self._model, own) for own in chosen
        ]
        found = [one for one in found if named or self._is_quick(one)][:MOST_SAID]
        if self.contents.option("control") is not None and not any(map(self.control, found)):
            control = self.contents.option("control")
            raise RegstatError(f"`control` names {control!r}, which no compared factor has")
        return found

    @cached_property
    def compared(self) -> list[Compared]:
        """The `factors`, then those of their interactions that are clear in some entry."""
        alone = [one.variables[0] for one in self.factors if one.term is not None]
        found = []
        for term in self._interactions:
            if own := [variable for variable in term.variables if variable in alone]:
                one = interaction(self._model, term, max(own, key=self._claim))
                if one is not None and self.stands(one).any() and self._is_quick(one):
                    found.append(one)
        return self.factors + found[:MOST_SAID]

    def is_shown(self, compared: Compared) -> Bools:
        """Under a clear interaction, the cells' means take the place of its factors' own."""
        if compared.is_interaction:
            return self.stands(compared)
        shown = self.contents.summary["ss_model"].is_not_null().to_numpy()
        for cells in self.compared:
            if cells.is_interaction and not cells.slope and cells.term and compared.term:
                shown = shown & ~(self.stands(cells) & cells.term.contains(compared.term))
        return shown

    def control(self, compared: Compared) -> str | None:
        """The level that the others are compared with, if this factor has it."""
        control = self.contents.option("control")
        if control is None:
            return None
        spellings = {str(control), level_labels(pl.Series([control]))[0]}
        if isinstance(control, int | float) or str(control).isdecimal():
            spellings.add(level_labels(pl.Series([float(control)]))[0])
        levels = self.contents.means(compared).frame["level"]
        return next(iter(levels.filter(levels.is_in(list(spellings)))), None)

    def ranked(self, compared: Compared) -> Table:
        """The means from the highest down, on the response's own scale.

        Letters and least differences are null where the levels may not be told apart.
        """
        if compared not in self._ranked:
            self._ranked[compared] = self._rank(compared)
        return self._ranked[compared]

    def pairs(self, compared: Compared) -> Table | None:
        """The comparisons, with ratios after a logarithm. None if there are too many to list."""
        control, adjust = self.control(compared), self.contents.option("adjust")
        if control is None and (self.contents.combinations(compared.variables) > MAX_PAIRED).any():
            return None
        return self.contents.table(
            "pairwise",
            **compared.options,
            control=control,
            adjust=None if control is None and adjust == "dunnett" else adjust,
            relative=self.are_ratios and not compared.slope,
            p_adjust=None,  # the factor's test has allowed for the many groups
        )

    @cached_property
    def are_ratios(self) -> bool:
        scales = map(scale_of, self._model.formula.responses)
        return all(own is not None and own.base is not None and not own.added for own in scales)

    def highest(self, compared: Compared) -> pl.Series:
        """Each entry's highest level, where some levels are clearly apart."""
        first = pl.int_range(pl.len()).over("entry") == 0
        are_apart = (pl.col("letters") != "a").any().over("entry")
        is_whole = pl.col("mean").is_not_null().all().over("entry")
        return self.contents.each(self.ranked(compared), first & are_apart & is_whole)["level"]

    def _rank(self, compared: Compared) -> Table:
        groups, frame = self.contents.means(compared)
        frame = frame.with_columns(entry=groups, stands=self.stands(compared)[groups])
        if not compared.slope:
            is_measured = pl.col("response_mean") == pl.col("mean")
            frame = frame.with_columns(
                mean="response_mean",
                conf_low="response_low",
                conf_high="response_high",
                std_error=pl.when(is_measured).then("std_error"),
            )
        has_letters = pl.col("stands") & (self.control(compared) is None)
        frame = frame.with_columns(pl.when(has_letters).then(pl.col("letters", "lsd_low", "lsd")))
        family = ["entry", "within"] if "within" in frame else ["entry"]
        place = pl.int_range(pl.len()).alias("place")
        frame = frame.with_columns(place).with_columns(pl.col("place").min().over(family))
        order = frame.select(pl.arg_sort_by("place", -pl.col("mean"), nulls_last=True)).to_series()
        return Table(groups, frame[order].drop("entry", "place", "stands"))

    def _named(self, option: str) -> tuple[Variable, ...]:
        places = find_factors(self._model, self.contents.option(option), option)
        return tuple(self._model.design_factors[at] for at in places)

    def _claim(self, factor: Variable) -> tuple[bool, float]:
        """An interaction's levels are compared along its factor with a control, or most levels."""
        has_control = self.control(main_effect(self._model, (factor,))) is not None
        return has_control, self.contents.combinations([factor]).max(initial=0)

    def _is_quick(self, compared: Compared) -> bool:
        levels, families = map(self.contents.combinations, (compared.variables, compared.within))
        pairs = (families * levels * (levels - 1) / 2).sum()
        return bool(pairs * len(self.contents.responses) <= _ALL_PAIRS)

    # Single numbers

    @cached_property
    def slopes(self) -> dict[str, str]:
        """The coefficients that are all there is to a column's effect, and what each is called."""
        effects, found = self._model.effects, {}
        counts = Counter(name for term in effects for v in term.variables for name in v.columns)
        logged = {_base(response) for response in self._model.formula.responses}
        for term in self.terms:
            variable, *others = term.variables
            if not others and not term.factors and all(counts[n] == 1 for n in variable.columns):
                is_elastic = logged == {_base(variable)} != {None}
                elasticity = f"The elasticity to {variable.columns[0]}"
                found[term.label] = elasticity if is_elastic else f"The slope on {term.label}"
        return found

    def differences(self, compared: Compared) -> list[Estimate]:
        """A factor's levels against its control or, if it has just two, against each other."""
        control, pairs = self.control(compared), None
        if not compared.within and not compared.slope:
            count = self.contents.means(compared).frame["level"].drop_nulls().n_unique()
            pairs = self.pairs(compared) if control is not None or count == 2 else None
        if pairs is None:
            return []
        names = pairs.frame["level", "versus"].drop_nulls().unique(maintain_order=True)
        return [
            self._difference(compared, pairs, *row) for row in names.head(MOST_ESTIMATES).rows()
        ]

    def _difference(self, compared: Compared, pairs: Table, level: str, versus: str) -> Estimate:
        own, term = self.contents.each(pairs, pl.col("level") == level), compared.term
        p = own["p_adj"].to_numpy()
        if term is not None:  # it is clear only if the factor's test is too
            p = np.maximum(p, self.test(term.label)["p"].to_numpy())
        names = _RATIOS if self.are_ratios else ("diff", *_VALUES[1:])
        frame = own[names].rename(dict(zip(names, _VALUES, strict=True))).with_columns(p=p)
        is_only = self.control(compared) is None
        if is_only and (own["diff"] < 0).sum() > (own["diff"] > 0).sum():  # put the higher first
            level, versus = versus, level
            values = pl.col("estimate", "conf_low", "conf_high")
            frame = frame.with_columns(values.pow(-1) if self.are_ratios else -values)
            frame = frame.with_columns(conf_low="conf_high", conf_high="conf_low")
        is_kept = pl.Series(~self.is_overruled(term))
        frame = frame.select(pl.when(is_kept).then(pl.all())).fill_nan(None)
        kind, sign = ("ratio", "/") if self.are_ratios else ("difference", "−")
        name = f"{level} {sign} {versus}"
        tested = term.label if is_only and term is not None else None
        called = f"{compared.label}: the {kind} {name}"
        return Estimate(f"{compared.label}: {name}", called, frame, tested, int(self.are_ratios))

    @cached_property
    def estimates(self) -> list[Estimate]:
        """Differences, slopes, and the other coefficients for which no means stand."""
        table = self.contents.table("coefficients")
        names = table.frame["term"].drop_nulls().unique(maintain_order=True).to_list()
        numeric = {term.label for term in self._model.effects if not term.factors}
        names = [name for name in names if name in numeric or self.is_needed(name)]
        names.sort(key=lambda name: (name not in numeric, name == INTERCEPT))
        found = [one for compared in self.factors for one in self.differences(compared)]
        for name in names[: MOST_ESTIMATES + 1]:
            own = self.contents.each(table, pl.col("term") == name)
            frame = own.select(*_VALUES, p=self.contents.p)
            term = name if name in self.slopes else None
            found.append(Estimate(name, self.slopes.get(name), frame, term))
        return found

    def is_needed(self, coefficient: str) -> bool:
        """False for the coefficients of blocks, and for those that the means say better."""
        shown = {v for one in self.factors for v in (*one.variables, *one.within)}
        if coefficient == INTERCEPT:
            return not shown
        parts = f":{coefficient}:"
        if any(f":{v.label}:" in parts for own in self._model.products for v in own):
            return True
        others = set(self._model.design_factors) - shown - self.contents.blocks
        return any(f":{variable.label}[" in parts for variable in others)


def _base(variable: Variable) -> float | None:
    """The base of a plain logarithm of one column."""
    scale, node = scale_of(variable), variable.node
    is_of_column = isinstance(node, Operation) and isinstance(node.operands[0], str)
    return scale.base if scale and not scale.added and is_of_column else None
