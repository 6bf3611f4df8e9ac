"""Tails and quantiles against SciPy, from fractions of a degree of freedom to a billion."""

import numpy as np
import pytest
from scipy import special

from polars_regstat.distributions import tails

DFS = np.array([0.3, 1, 2, 2.5, 3, 9, 29.9, 30, 64, 65, 200, 4321.5, 1e5, 1e7, 1e9])


def grid(*axes):
    return [axis.ravel() for axis in np.meshgrid(*axes)]


def assert_close(found, expected, tolerance):
    known = expected > 1e-250  # below it, SciPy's own tail of F can be off by 7%
    assert found[known] == pytest.approx(expected[known], rel=tolerance, abs=0)
    assert (found[~known] < 1e-249).all()


def test_the_tail_of_f():
    near_one = 1 + np.array([-0.1, -0.01, -1e-3, 0, 1e-3, 0.01, 0.1])
    f, df1, df2 = grid([*np.geomspace(1e-8, 1e12, 90), *near_one], DFS[:-2], DFS[:-2])
    assert_close(tails.f_tail(f, df1, df2), special.fdtrc(df1, df2, f), 1e-10)


def test_the_far_tail_of_f_against_sixty_digit_arithmetic():
    f, df1, df2 = np.array([[27.42851196678697, 65, 4321.5], [4846.109895433208, 64, 200]]).T
    expected = [3.3962533820185083e-271, 8.954186335167548e-290]
    assert tails.f_tail(f, df1, df2) == pytest.approx(expected, rel=1e-12, abs=0)


def test_the_tails_of_t():
    t, df = grid([*np.geomspace(1e-4, 1e9, 99), *np.linspace(1, 3, 21)], DFS)
    assert_close(tails.t_tails(t, df), 2 * special.stdtr(df, -t), 1e-12)


def test_the_tails_of_chi_squared_and_the_normal():
    ratio, df = grid(np.geomspace(1e-6, 1e3, 200), DFS[:-2])
    assert_close(tails.chi2_tail(ratio * df, df), special.chdtrc(df, ratio * df), 1e-10)
    z = np.linspace(-9, 36, 400)
    assert_close(tails.normal_tail(z), special.ndtr(-z), 1e-12)


def test_quantiles_of_t():
    both, df = grid([1e-30, 1e-12, 1e-6, 0.001, 0.01, 0.05, 0.1, 0.5, 0.99], [*DFS, np.inf])
    assert_close(tails.t_quantile(both, df), -special.stdtrit(df, both / 2), 1e-12)


def test_the_edges():
    f = np.array([0, np.inf, np.nan, 1, 1, 1e308, 1e-320])
    df2 = np.array([5.5, 5.5, 5, 0, np.nan, 99, 99])
    expected = [1, 0, np.nan, np.nan, np.nan, 0, 1]
    np.testing.assert_array_equal(tails.f_tail(f, np.array(7.0), df2), expected)
    assert np.isnan(tails.t_critical(0.95, np.array([0, np.nan]))).all()
