"""P-values adjusted for having been tested in many groups."""

import polars as pl

# The columns whose values make rows one family of tests.
FAMILY = ("stratum", "term", "hypothesis", "contrast", "within", "level", "versus")


def adjusted(p: pl.Expr, method: str) -> pl.Expr:
    """Adjust a family of p-values, as R's `p.adjust` does. Nulls are not tests."""
    tests = p.count()
    if method == "bonferroni":
        return (p * tests).clip(upper_bound=1)
    ascending, rank = p.sort(nulls_last=True), pl.int_range(p.len()) + 1
    if method == "holm":
        stepped = (ascending * (tests - rank + 1)).cum_max()
    else:
        stepped = (ascending * tests / rank).cum_min(reverse=True)
    return stepped.clip(upper_bound=1).gather(p.rank("ordinal") - 1)


def with_adjusted(frame: pl.DataFrame, method: str | None) -> pl.DataFrame:
    """Add `p_adj`, or adjust it further. Each term is a family, across groups and responses."""
    if method is None:
        return frame
    p_adj = adjusted(pl.col("p_value" if "p_value" in frame else "p_adj"), method)
    family = [name for name in FAMILY if name in frame]
    values = frame.select(p_adj=p_adj.over(family) if family else p_adj).to_series()
    if "p_adj" in frame:
        return frame.with_columns(values)
    return frame.clone().insert_column(frame.get_column_index("p_value") + 1, values)
