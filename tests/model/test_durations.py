"""Laws of time, against quadrature and partial sums."""

import mpmath
import pytest
import sympy as sp
from sympy import Rational as R
from sympy import stats
from sympy.abc import x

from exactmarkov import NoClosedFormError
from exactmarkov.model.random_variables import read_duration


@pytest.mark.parametrize(
    ("variable", "points"),
    [
        (stats.Exponential("X", 3), [0, sp.oo]),
        (stats.Gamma("X", R(5, 2), 2), [0, sp.oo]),
        (stats.ChiSquared("X", 4), [0, sp.oo]),
        (stats.Uniform("X", 1, 2.5), [1, 2.5]),
        (stats.Triangular("X", 1, 5, 2), [1, 2, 5]),
        (stats.Pareto("X", 2, 5), [2, sp.oo]),
        (stats.Beta("X", 2, 3), [0, 1]),
        (stats.LogNormal("X", 1, R(1, 2)), [0, 3, sp.oo]),
        (stats.Weibull("X", 2, 3), [0, 2, 20]),
        (stats.Rayleigh("X", 2), [0, sp.oo]),
        (stats.ContinuousRV(x, 6 * x * (1 - x), sp.Interval(0, 1)), [0, 1]),
        (stats.ContinuousRV(x, sp.exp(-x) / 2 + sp.exp(-2 * x), sp.Interval(0, sp.oo)), [0, sp.oo]),
    ],
)
def test_moments_and_transforms_agree_with_quadrature(variable, points):
    time, t = read_duration(2 * variable + 1), sp.Symbol("t", positive=True)
    density = sp.lambdify(t, stats.density(variable)(t), "mpmath")
    claims = [(x, lambda y, r=r: y**r) for r, x in enumerate(time.moments(3, ""))]
    if time.transform is not None:
        claims.append((time.at(R(1, 3), ""), lambda y: mpmath.exp(-y / 3)))
    for value, f in claims:
        expected = mpmath.quad(lambda u, f=f: f(2 * u + 1) * density(u), list(map(float, points)))
        assert not value.has(sp.Float)
        assert abs(value.evalf() - expected) < 1e-9 * max(1, expected)


@pytest.mark.parametrize("variable", [stats.Poisson("X", 2), stats.Geometric("X", R(1, 2))])
def test_discrete_times_agree_with_partial_sums(variable):
    time, first = read_duration(variable), int(variable.pspace.set.inf)
    masses = {k: float(stats.density(variable)(k)) for k in range(first, 70)}
    cube = time.moments(3, "")[3]
    for value, f in [(cube, lambda k: k**3), (time.at(sp.log(2), ""), lambda k: 0.5**k)]:
        assert abs(value.evalf() - sum(f(k) * mass for k, mass in masses.items())) < 1e-12


def test_a_function_of_a_variable_has_no_method():
    with pytest.raises(NoClosedFormError):
        read_duration(stats.Exponential("X", 1) ** 2)
