import pytest
import sympy as sp
from sympy import Rational, log, sqrt

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.series import convergence
from exactmarkov.series.asymptotics import limit

a, z = sp.symbols("a z")
HALF = Rational(1, 2)


@pytest.mark.parametrize(
    ("term", "converges", "name"),
    [
        (Rational(4, 3) ** K, False, convergence.GEOMETRIC),
        (100**K / sp.factorial(K), True, convergence.RATIO),
        (sp.binomial(2 * K, K) / 4**K, False, convergence.RAABE),
        (sp.exp(-sqrt(K)), True, convergence.RAABE),
        (sp.rf(HALF, K) / sp.rf(3 * HALF, K), False, convergence.GAUSS),
        (1 / (K * log(K) ** 2), True, convergence.BERTRAND),
        (1 / (K * sp.harmonic(K)), False, convergence.BERTRAND),
    ],
)
def test_each_rung_of_the_ladder(term, converges, name):
    assert convergence.test(term, Region())[:2] == (converges, name)


def test_boundaries_get_cases_of_their_own():
    cases = Region().declare([a, z]).cases(lambda r: convergence.test(z**K / (K + 1) ** a, r))
    for x in (HALF, 1, 2):
        for y in (HALF, 1, 2):
            verdicts = [
                test.converges
                for region, test in cases
                if all(sp.sign(f.subs({a: x, z: y})) in signs for f, signs in region.facts)
            ]
            assert verdicts == [y < 1 or (y == 1 and x > 1)]


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ((1 + 1 / K) ** K, sp.E),
        (sqrt(K**2 + K) - K, HALF),
        (sp.harmonic(K) - log(K), sp.EulerGamma),
        (K**100 / 2**K, 0),
    ],
)
def test_limits(term, expected):
    assert limit(term, Region()) == expected
