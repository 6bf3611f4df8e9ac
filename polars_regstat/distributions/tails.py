"""Tail probabilities and quantiles. Tails are taken directly: 1 - cdf rounds small ones to 0."""

from collections.abc import Callable

import numpy as np
from scipy import special

from polars_regstat.groups.numbering import Numbering, number_integers
from polars_regstat.kernels import fisher, threads
from polars_regstat.kernels.jit import Floats, quietly
from polars_regstat.nulls import positive

_FEW = 64  # values for which SciPy alone is quicker, and nothing is compiled


def f_tail(f: Floats, df1: Floats, df2: Floats) -> Floats:
    if f.size <= _FEW:
        return _threaded(special.fdtrc, df1, df2, f)
    shape = np.broadcast_shapes(f.shape, df1.shape, df2.shape)
    f, df1, df2 = (_flat(array, shape) for array in (f, df1, df2))
    out = np.empty(len(f))
    threads.over_range(lambda a, b: fisher.upper_tail(f[a:b], df1[a:b], df2[a:b], out[a:b]), len(f))
    if (rest := (out < 0).nonzero()[0]).size:
        out[rest] = _threaded(special.fdtrc, df1[rest], df2[rest], f[rest])
    return out.reshape(shape)


@quietly
def f_test(ss: Floats, df: Floats, ss_error: Floats, df_error: Floats) -> dict[str, Floats]:
    """Mean square, F and p. A perfect fit gives infinite F; no df on either side gives NaN."""
    df, df_error = positive(df), positive(df_error)
    f = (ss / df) / (ss_error / df_error)
    return {"ms": ss / df, "f": f, "p_value": f_tail(f, df, df_error)}


@quietly
def t_tails(t: Floats, df: Floats) -> Floats:
    if len(t) <= _FEW or (df > fisher.MAX_DF).all():
        return 2 * _threaded(special.stdtr, df, -np.abs(t))
    return f_tail(t * t, np.ones(len(t)), df)


def chi2_tail(statistic: Floats, df: Floats) -> Floats:
    return _threaded(special.chdtrc, df, statistic)


def normal_tail(z: Floats) -> Floats:
    return _threaded(special.ndtr, -z)


def t_critical(level: float, df: Floats) -> Floats:
    """Half-width of a two-sided interval in standard errors, found once per distinct df."""
    tail = np.array((1 - level) / 2)
    if len(df) <= _FEW:
        return -_threaded(special.stdtrit, df, tail)
    if (df == df[0]).all():  # groups of one size
        return t_critical(level, df[:1]).repeat(len(df))
    which, examples = number_dfs(df)
    critical = -_threaded(special.stdtrit, df[examples], tail)
    return critical[which]


def number_dfs(df: Floats) -> Numbering:
    """Equal df get one number. They need not be whole, and NaN counts as 0."""
    df = np.fmax(df, 0)
    whole = df.astype(np.int64)
    return number_integers(whole if (whole == df).all() else df.view(np.int64))


def _threaded(function: Callable[..., Floats], *arguments: Floats) -> Floats:
    if threads.shares(8 * max(argument.size for argument in arguments)) == 1:
        return function(*arguments)
    shaped = np.broadcast_arrays(*arguments)
    flat, out = [array.ravel() for array in shaped], np.empty(shaped[0].size)
    threads.over_range(lambda a, b: function(*(x[a:b] for x in flat), out=out[a:b]), len(out), 8)
    return out.reshape(shaped[0].shape)


def _flat(array: Floats, shape: tuple[int, ...]) -> Floats:
    """The array broadcast to `shape` and flattened, as kernels take it."""
    whole = array if array.shape == shape else np.broadcast_to(array, shape)
    return np.require(whole, np.float64, ["C", "W"]).ravel()
