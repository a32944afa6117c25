"""Closed forms against term-by-term sums, and exact Sums against known constants."""

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, S, factorial, oo, pi, sqrt

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.series.numeric import InfiniteSum
from exactmarkov.series.signs import runs
from exactmarkov.series.sums import summed

m, n = sp.symbols("m n", integer=True)
N = sp.Symbol("N")
HALF = Rational(1, 2)
SHAPES = [S.One, 1 / factorial(K), 1 / (K + 1), 1 / (2 * K + 1), sp.rf(HALF, K) / factorial(K)]
terms = st.builds(
    lambda shape, z, degree: shape * z**K * (K + 2) ** degree,
    st.sampled_from(SHAPES),
    st.sampled_from([Rational(1, 3), Rational(1, 5), Rational(-1, 4)]),
    st.integers(0, 3),
)


@given(terms, st.integers(0, 3))
def test_infinite_sums(term, first):
    expected = sum(term.subs(K, k) for k in range(first, 70))
    assert abs(summed(term, S(first), oo, Region()).evalf(30) - expected) < 1e-24


@given(terms)
def test_sums_with_a_symbolic_end(term):
    total = summed(term, S.Zero, N, Region().declare([N], integer=True))
    for last in (1, 2, 7):
        expected = sum(term.subs(K, k) for k in range(last + 1))
        assert abs((total.subs(N, last).doit() - expected).evalf(30)) < 1e-24


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (sp.Product(1 / (m + 1), (m, 0, n - 1)), sp.E),
        (sp.Sum(1 / (m + 1), (m, 0, n)) / 2**n, 4 * sp.log(2)),
        (1 / (n**2 + 1), (1 + pi * sp.coth(pi)) / 2),
        ((n + 1) ** Rational(-11, 10), sp.zeta(Rational(11, 10))),
        (sp.Product(((m + 1) / (m + 2)) ** (3 * HALF), (m, 0, n - 1)), sp.zeta(3 * HALF)),
        (sp.binomial(2 * n, n) / (4**n * (2 * n + 1)), pi / 2),
        (2**n * InfiniteSum(3**-m, (m, n, oo)), Rational(9, 2)),
    ],
)
def test_forty_digits(term, expected):
    assert abs(InfiniteSum(term, (n, 0, oo)).evalf(45) - expected.evalf(50)) < 1e-42


def test_a_divergent_sum_gets_no_finite_value():
    assert InfiniteSum(Rational(4, 3) ** n, (n, 0, oo)).evalf() == oo


def test_a_late_peak_is_not_missed():
    term = 2**-n + sp.exp(-1000) * 1000**n / factorial(n)
    assert abs(InfiniteSum(term, (n, 0, oo)).evalf(20) - 3) < 1e-18


@given(st.integers(-30, 30), st.integers(-30, 30), st.sampled_from([sqrt(K), sp.log(K + 1)]))
def test_runs_of_one_sign(constant, weight, slow):
    term = 5 * K + weight * slow + constant
    found = runs(term, 0)
    for k in range(60):
        assert sp.sign(term.subs(K, k)) == [sign for start, sign in found if start <= k][-1]


@pytest.mark.parametrize(("first", "short"), [(0, 0), (2, 1), (1, 3)])
def test_a_binomial_sum_without_its_outer_terms(first, short):
    term = sp.binomial(N + 3, K) * 2**K
    total = summed(term, S(first), N + 3 - short, Region().declare([N], integer=True))
    assert not total.has(sp.Sum)
    for size in (1, 6):
        expected = sum(term.subs({N: size, K: k}) for k in range(first, size + 4 - short))
        assert total.subs(N, size) == expected
