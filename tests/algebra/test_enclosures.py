"""Signs, floats and decimals of constants, against mpmath with digits to spare."""

import math
import pickle
from decimal import ROUND_HALF_EVEN, Context

import mpmath
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, S, cos, exp, log, pi, sqrt

from exactmarkov import BranchingProcess, MarkovChain, MarkovProcess, UndecidedError
from exactmarkov.algebra.certified.balls import ball, precision
from exactmarkov.algebra.certified.cancelling import with_proved_digits
from exactmarkov.algebra.certified.enclosure import interval, sign_of_number, to_decimal, to_float
from exactmarkov.algebra.roots.fixed_point import FixedPoint

x = sp.Symbol("x")
TINY = Rational(1, 10**700)


@pytest.mark.parametrize(
    "zero",
    [
        sqrt(3 + 2 * sqrt(2)) - 1 - sqrt(2),
        log(12) - 2 * log(2) - log(3),
        cos(pi / 7) - cos(2 * pi / 7) + cos(3 * pi / 7) - S.Half,
        sp.CRootOf(x**3 - x - 1, 0) + sp.CRootOf(x**3 - x + 1, 0),
        (exp(1) + 1) ** 2 - exp(2) - 2 * exp(1) - 1,
        sp.sin(1) ** 2 + cos(1) ** 2 - 1,
    ],
)
def test_a_zero_is_told_from_its_neighbours(zero):
    assert [sign_of_number(zero + n * TINY) for n in (-1, 0, 1)] == [-1, 0, 1]
    assert to_decimal(zero) == 0
    assert to_float(zero) == 0


def test_a_zero_that_is_not_proved_is_refused():
    with pytest.raises(UndecidedError, match="cannot be told from 0"):
        sign_of_number(FixedPoint(sp.Lambda(x, (1 + 3 * x**2) / 4)) - Rational(1, 3))


@given(st.integers(2, 10**6), st.integers(1, 30))
def test_the_last_digit_is_rounded_once(number, digits):
    expected = Context(digits, ROUND_HALF_EVEN).sqrt(number)
    if not sqrt(number).is_Rational:
        assert Rational(str(to_decimal(sqrt(number), digits))) == Rational(str(expected))


@pytest.mark.parametrize(
    "constant",
    [
        sp.besseli(Rational(1, 3), 5),
        sp.hyper([1, 2], [Rational(7, 2), 3], 4),
        sp.zeta(Rational(3, 2), 4),
        sp.polylog(3, Rational(2, 3)),
        sp.lerchphi(Rational(1, 3), 2, Rational(5, 2)),
        sp.LambertW(-2 * exp(-2), evaluate=False),
        sp.harmonic(Rational(1, 7), evaluate=False),
        sp.binomial(sqrt(2), 3, evaluate=False) + sp.rf(pi, S.Half) + sp.ff(pi, 2, evaluate=False),
        sp.lowergamma(Rational(4, 3), 2) - sp.uppergamma(Rational(1, 3), 1),
        sp.polygamma(2, Rational(1, 7)) + sp.coth(pi) + sp.atanh(S.Half) + sp.acos(S.One / 3),
        *(sp.CRootOf(x**5 - x**2 + 3 * x - 1, n) for n in range(5)),
    ],
)
def test_special_functions(constant):
    assert abs(to_decimal(constant, 18) - constant.evalf(22)).evalf() < 1e-16


def test_an_interval_holds_its_number():
    low, high = interval(-sqrt(2), 100)
    assert high**2 < 2 < low**2
    assert 0 < high - low < Rational(1, 2**96)


def test_a_sum_keeps_no_terms_from_another_point():
    a, n = sp.symbols("a n")
    total = sp.Sum(a**n, (n, 0, 3))
    with precision(60):
        assert [ball(total, {a: ball(S(v))}) for v in (2, 3, 2)] == [15, 40, 15]


def _stages(rates, time):
    """Return the chance that independent exponential stages are all over by a time."""
    with mpmath.workdps(600):
        rates = [mpmath.mpf(rate.p) / rate.q for rate in rates]
        return 1 - mpmath.fsum(
            mpmath.exp(-r * time) * mpmath.fprod(s / (s - r) for s in rates if s != r)
            for r in rates
        )


def test_nearly_equal_rates():
    rates = [2 + Rational(s, 10**15) for s in range(14)]
    model = MarkovProcess({(s, s + 1): rate for s, rate in enumerate(rates)})
    law, expected = model.distribution(5, 0), _stages(rates, 5)
    for scalar in (law[14], model.probability(0, 14, 5), model.hitting_time(14, 0).cdf(5)):
        assert float(scalar) == pytest.approx(float(expected), rel=1e-14)
    assert law.to_numpy()[-1] == pytest.approx(float(expected), rel=1e-14)
    assert str(law.evalf(30)[14]) == mpmath.nstr(expected, 30, strip_zeros=False)
    assert law.plot().patches[-1].get_height() == pytest.approx(float(expected), rel=1e-14)


def test_a_sum_that_cancels_is_still_a_plain_sum():
    plain = exp(TINY) - 1
    kept = with_proved_digits(3 / plain)
    assert kept == 3 / plain == pickle.loads(pickle.dumps(kept))
    assert hash(kept) == hash(3 / plain)
    assert float(kept / 10**700) == pytest.approx(3, rel=1e-14)


def test_tiny_probabilities_keep_their_digits():
    law = MarkovProcess({(s, s + 1): s + 1 for s in range(8)}).distribution("10^-30", 0)
    assert law.to_numpy() == pytest.approx([10.0 ** (-30 * s) for s in range(9)], rel=1e-13, abs=0)


@pytest.mark.parametrize("excess", [Rational(1, 10**40), S.One, S(500)])
def test_a_fixed_point_near_either_end(excess):
    root = FixedPoint(sp.Lambda(x, exp((1 + excess) * (x - 1))))
    with mpmath.workdps(200):
        mean = 1 + mpmath.mpf(excess.p) / excess.q
        expected = -mpmath.lambertw(-mean * mpmath.exp(-mean)).real / mean
        assert to_float(root) == pytest.approx(float(expected), rel=1e-14, abs=0)
        assert to_float(1 - root) == pytest.approx(float(1 - expected), rel=1e-14, abs=0)


def test_irrational_answers_as_floats():
    extinct = BranchingProcess({0: "1/4", 4: "3/4"}).extinction_probability()
    q = to_float(extinct)
    assert q < 1
    assert (1 + 3 * q**4) / 4 == pytest.approx(q, rel=1e-15)
    assert math.isinf(MarkovProcess.birth_death(1, 1).mean_hitting_time(0).function()(1))


def test_the_gap_between_factors_that_agree_to_many_digits():
    slower = 1 - Rational(1, 10**300)
    for first, second in ((1, slower), (slower, 1)):
        model = MarkovProcess({(0, 2): first, (1, 2): second})
        assert model.spectral_gap() == slower


def test_the_gap_of_eigenvalues_with_one_modulus():
    ring = MarkovChain({(0, 1): 1, (1, 2): 1, (2, 0): "1/4", (2, 3): "3/4"})
    assert to_float(ring.spectral_gap()) == pytest.approx(1 - 0.25 ** (1 / 3), rel=1e-14)


def test_quick_jumps_after_a_long_stay_are_no_explosion():
    rates = {(0, 1): "10^-20", (1, 2): 1, (2, 1): 1, (2, 3): "1/3000"}
    paths = [MarkovProcess(rates).sample_path(10**25, 0, seed=seed) for seed in range(3)]
    assert [(path.exploded, path[-1]) for path in paths] == [(False, 3)] * 3
    assert MarkovProcess.birth_death("2^k", 0).sample_path(100, 0, seed=0).exploded


def test_a_hyperbolic_identity_at_a_long_fraction():
    x = sp.Rational(1536, 3509)
    assert sign_of_number(sp.exp(-x) * sp.cosh(x) - (1 + sp.exp(-2 * x)) / 2) == 0
