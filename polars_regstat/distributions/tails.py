"""Tail probabilities and quantiles. Tails are taken directly: 1 - cdf rounds small ones to 0."""

from collections.abc import Callable

import numpy as np

from polars_regstat.groups.numbering import Numbering, number_integers
from polars_regstat.kernels import tails, threads
from polars_regstat.kernels.arrays import Floats, quietly
from polars_regstat.nulls import positive

_FEW = 8  # quantiles that are found sooner than their df are numbered


def f_tail(f: Floats, df1: Floats, df2: Floats) -> Floats:
    return _elementwise(tails.f_tail, 8, f, df1, df2)


@quietly
def f_test(ss: Floats, df: Floats, ss_error: Floats, df_error: Floats) -> dict[str, Floats]:
    """Mean square, F and p. A perfect fit gives infinite F; no df on either side gives NaN."""
    df, df_error = positive(df), positive(df_error)
    f = (ss / df) / (ss_error / df_error)
    return {"ms": ss / df, "f": f, "p_value": f_tail(f, df, df_error)}


@quietly
def t_tails(t: Floats, df: Floats) -> Floats:
    return f_tail(t * t, np.ones(t.shape), df)


@quietly
def chi2_tail(statistic: Floats, df: Floats) -> Floats:
    return f_tail(statistic / df, df, np.full(df.shape, np.inf))


def normal_tail(z: Floats) -> Floats:
    return _elementwise(tails.normal_tail, 2, z)


def t_quantile(both_tails: Floats, df: Floats) -> Floats:
    """The t that has this probability beyond it and its negative. Infinite df give the normal's."""
    return _elementwise(tails.t_quantile, 100, both_tails, df)


def t_critical(level: float, df: Floats) -> Floats:
    """Half-width of a two-sided interval in standard errors, found once per distinct df."""
    if len(df) <= _FEW:
        return t_quantile(np.full(len(df), 1 - level), df)
    if (df == df[0]).all():  # groups of one size
        return t_critical(level, df[:1]).repeat(len(df))
    which, examples = number_dfs(df)
    return t_quantile(np.full(len(examples), 1 - level), df[examples])[which]


def number_dfs(df: Floats) -> Numbering:
    """Equal df get one number. They need not be whole, and NaN counts as 0."""
    df = np.fmax(df, 0)
    whole = df.astype(np.int64)
    return number_integers(whole if (whole == df).all() else df.view(np.int64))


def _elementwise(kernel: Callable[..., None], cost: float, *arguments: Floats) -> Floats:
    """Run a kernel on all threads, over arguments that broadcast."""
    if any(argument.shape != arguments[0].shape for argument in arguments):
        arguments = np.broadcast_arrays(*arguments)
    flat = [np.ascontiguousarray(argument, np.float64).ravel() for argument in arguments]
    out = np.empty(len(flat[0]))
    threads.over_range(lambda a, b: kernel(a, b, *flat, out), len(out), cost)
    return out.reshape(arguments[0].shape)
