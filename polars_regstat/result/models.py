"""A fit's own tables, and those that compare models or groups."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from polars_regstat.options import Adjustment, Alternative, Names, SsType, StdErrorKind
from polars_regstat.result.base import Methods


class Models(Methods):
    def summary(self, *, p_adjust: Adjustment | None = None) -> pl.DataFrame:
        """Sums of squares, R², the overall F test and information criteria, per group.

        `p_adjust` adds `p_adj`, adjusted across groups and responses.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> round(fit.summary()["r2"].item(), 3)
        0.691
        """
        return self._table("summary", p_adjust=p_adjust)

    def anova_table(self) -> pl.DataFrame:
        """The `Model`, `Error` and `Total` rows of each group.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.anova_table()["ss"].round(2).to_list()
        [6.05, 2.7, 8.75]
        """
        return self._table("anova_table")

    def anova(
        self,
        *,
        ss_type: SsType = 2,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        p_adjust: Adjustment | None = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Each term's sum of squares, F test and effect sizes, then the `Error` row.

        Type I adjusts a term for those before it, Type II for all that do not contain it, and
        Type III for all others. Type III is null in a group with an empty cell or aliasing, and
        tests a main effect where the covariates that it interacts with are zero. With `se` or
        `cluster`, `f` and `p_value` are those of Wald tests.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]}), "y ~ a")
        >>> fit.anova()["term", "df"].rows()
        [('a', 1), ('Error', 2)]
        """
        return self._table(
            "anova",
            data,
            ss_type=ss_type,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
            p_adjust=p_adjust,
        )

    def coefficients(
        self,
        *,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        p_adjust: Adjustment | None = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Estimates, standard errors, tests and intervals. An aliased column's are null.

        `se="hc0"` to `"hc3"` allow for unequal variances, and `cluster` names one or two columns
        within whose values errors may be related (CR1). `se="hac"` allows for errors related over
        `lags` rows along `order_by` (Newey-West), within each `cluster` if one is given. All read
        the rows again.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.coefficients()["std_error"].round(2).to_list()
        [1.42, 0.52]
        """
        return self._table(
            "coefficients",
            data,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
            p_adjust=p_adjust,
        )

    def estimates(self) -> pl.DataFrame:
        """The coefficients by name: a row for each group, and a column for each coefficient.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.estimates()["x"].round(2).to_list()
        [1.1]
        """
        return self._table("estimates")

    def vcov(
        self,
        *,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """The coefficients' covariance matrix, with a row for each ordered pair of them.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"a": list("ppqq"), "y": [1, 3, 5, 7]}), "y ~ a")
        >>> fit.vcov()["covariance"].round(2).to_list()
        [1.0, -1.0, -1.0, 2.0]
        """
        return self._table("vcov", data, se=se, cluster=cluster, lags=lags, order_by=order_by)

    def marginal(self) -> pl.DataFrame:
        """Each main effect fitted alone on the model's rows, beside its Type II sum of squares.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.marginal()["slope"].round(2).to_list()
        [1.1]
        """
        return self._table("marginal")

    def importance(self) -> pl.DataFrame:
        """Each term's share of R², averaged over the orders in which terms can enter (LMG).

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.importance()["share"].round(2).to_list()
        [1.0]
        """
        return self._table("importance")

    def compare(self, reduced: str) -> pl.DataFrame:
        """The F test of the model against some of its own terms, such as 'x + a', on its rows.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.compare("1")["ss"].round(2).to_list()
        [6.05]
        """
        return self._table("compare", reduced=reduced)

    def test(
        self,
        hypothesis: str | Sequence[str],
        *,
        alternative: Alternative = "two-sided",
        p_adjust: Adjustment | None = None,
        level: float = 0.95,
        se: StdErrorKind = "classical",
        cluster: Names = None,
        lags: int | None = None,
        order_by: Names = None,
        data: Any = None,
    ) -> pl.DataFrame:
        """Wald tests such as 'log(price) = -1'. `;` joins restrictions, and a list gives rows.

        `estimate` is the restriction's sum of coefficients, with its numbers moved to the right.

        Examples
        --------
        >>> fit = rs.fit(pl.DataFrame({"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]}), "y ~ x")
        >>> fit.test("x = 1")["p_value"].round(2).to_list()
        [0.87]
        """
        return self._table(
            "test",
            data,
            hypothesis=hypothesis,
            alternative=alternative,
            p_adjust=p_adjust,
            level=level,
            se=se,
            cluster=cluster,
            lags=lags,
            order_by=order_by,
        )

    def lack_of_fit(self, *, data: Any = None) -> pl.DataFrame:
        """The model's misfit, tested against the spread of rows that have the same predictors.

        Examples
        --------
        >>> df = pl.DataFrame({"x": [1, 1, 2, 3, 3], "y": [0, 2, 6, 0, 2]})
        >>> rs.fit(df, "y ~ x").lack_of_fit()["ss"].round(2).to_list()
        [20.0, 4.0]
        """
        return self._table("lack_of_fit", data)

    def homogeneity(self, across: str) -> pl.DataFrame:
        """Whether the groups along one key share their intercepts, their slopes, or all (Chow).

        Then a row for each term tests whether its own effect differs between them.

        Examples
        --------
        >>> df = pl.DataFrame({"g": list("pppqqq"), "x": [1, 2, 3] * 2, "y": [1, 3, 2, 2, 4, 7]})
        >>> fit = rs.fit(df, "y ~ x", by="g")
        >>> fit.homogeneity("g")["ss"].round(2).to_list()
        [8.17, 4.0, 12.17, 4.0, 1.67]
        """
        return self._table("homogeneity", across=across)

    def cross_validate(self, across: str) -> pl.DataFrame:
        """Each group along one key, predicted from a fit to the others. No rows are read.

        Examples
        --------
        >>> df = pl.DataFrame({"g": list("pppqqq"), "x": [1, 2, 3] * 2, "y": [1, 3, 2, 2, 4, 7]})
        >>> fit = rs.fit(df, "y ~ x", by="g")
        >>> fit.cross_validate("g")["ss_resid"].round(2).to_list()
        [25.83, 24.5]
        """
        return self._table("cross_validate", across=across)
