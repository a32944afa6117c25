"""Infinite sums: each enclosure holds the value that another route gives."""

import mpmath
import pytest
import sympy as sp
from flint import arb
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, S, exp, factorial, harmonic, log, oo, sqrt, zeta

from exactmarkov import MarkovProcess, UndecidedError
from exactmarkov.algebra.certified.balls import ball, precision
from exactmarkov.algebra.names import K
from exactmarkov.series.envelopes import Beyond
from exactmarkov.series.numeric import InfiniteSum
from exactmarkov.series.tails import tail

k, m = sp.symbols("k m", integer=True)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (harmonic(k + 1) / (k + 1) ** 2, 2 * zeta(3)),
        (zeta(2, k + 1) / (k + 1), 2 * zeta(3)),
        (InfiniteSum(m**-2, (m, k + 1, oo)) / (k + 1), 2 * zeta(3)),
        (2**k * InfiniteSum(3**-m, (m, 2 * k, oo)), Rational(27, 14)),
        (sp.Sum(2**m, (m, 0, k)) / factorial(k), 2 * exp(2) - exp(1)),
        ((k + 1) ** -sqrt(2), zeta(sqrt(2))),
        (1 / (sqrt(k + 1) * sqrt(k + 2) * (sqrt(k + 1) + sqrt(k + 2))), 1),
        ((-S.Half) ** k / (k + 1), 2 * log(Rational(3, 2))),
    ],
)
def test_known_sums(term, expected):
    assert abs(InfiniteSum(term, (k, 0, oo)).evalf(25) - S(expected).evalf(30)) < 1e-23


def test_logarithms():
    with mpmath.workdps(30):
        slope = -mpmath.zeta(mpmath.mpf(11) / 10, derivative=1)
        assert (
            abs(InfiniteSum(log(k) / k ** Rational(11, 10), (k, 1, oo)).evalf(25) - slope) < 1e-21
        )


def test_a_series_of_bertrand():
    """The terms are convex, so the tail from n is just below the integral from n - 1/2."""
    law = MarkovProcess.birth_death("(k + 2)*log(k + 2)^2", "(k + 2)*log(k + 2)^2").stationary()
    head = mpmath.fsum(1 / (n * mpmath.log(n) ** 2) for n in range(2, 2000))
    total = 1 / (2 * mpmath.log(2) ** 2 * law.evalf(15)[0])
    assert 0 < head + 1 / mpmath.log(1999.5) - total < 1e-9


FUNCTIONS = [
    sqrt(2 * K + 1) - sqrt(2 * K),
    log(K + 3) / (1 + log(K)),
    (K + 2) ** K / factorial(K + 1),
    harmonic(K) + harmonic(K, 2),
    2 ** sqrt(K + 1) / (K**2 + 2**-K),
    exp(1 / K) * sp.tanh(K) - 1,
    sp.floor(sqrt(K)) + sp.sin(K),
    sp.binomial(2 * K, K) / (4**K + K),
]


@given(st.sampled_from(FUNCTIONS), st.integers(0, 5000), st.integers(3, 9))
def test_an_envelope_holds_its_function(function, beyond_start, order):
    index = 200 + beyond_start
    with precision(200):
        envelope, point = Beyond(200, 2, order).of(function), {K: ball(S(index))}
        bound = ball(envelope.growth.expr(), point) * envelope.poly(1 / point[K].sqrt())
        with mpmath.workdps(80):
            value = arb(str(function.subs(K, index).evalf(70)))
        assert bound.real.overlaps(value * arb(1, 1e-50))
        assert bound.real.rad() < abs(value)


@pytest.mark.parametrize("order", [2, 3, 5, 9])
@pytest.mark.parametrize("start", [20, 300])
def test_a_rough_tail_still_holds_its_value(order, start):
    with precision(150):
        assert tail((K + 3) ** Rational(-3, 2), Beyond(start, 1, order)).overlaps(
            ball(Rational(3, 2)).zeta(start + 3)
        )


def test_a_sum_without_a_bound_is_refused_and_still_has_a_sign():
    law = MarkovProcess.birth_death(1, "1 + 1/k + 2/(k*log(k + 1))").stationary()
    assert law[0].has(InfiniteSum)
    with pytest.raises(UndecidedError, match="too slowly"):
        law.evalf()[0]
