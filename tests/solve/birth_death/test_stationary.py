"""Closed forms and derived models, against balance equations solved in mpmath or by fractions."""

from fractions import Fraction
from itertools import accumulate
from operator import mul

import mpmath
import pytest
import sympy as sp
from sympy import Rational

from exactmarkov import InvalidModelError, MarkovProcess

process = MarkovProcess.birth_death
j, z, N, r = sp.symbols("j z N r")
POINT = dict(zip(sp.symbols("lamda mu a c"), (2, 5, Rational(3, 2), 3), strict=True))


def balanced(up, down, last):
    steps = (Fraction(up(k)) / Fraction(down(k + 1)) for k in range(last))
    masses = list(accumulate(steps, mul, initial=Fraction(1)))
    total = sum(masses)
    return [mass / total for mass in masses]


def close(exact, number):
    return abs(exact.subs(POINT).doit().evalf(40) - Rational(number)) < 1e-35


@pytest.mark.parametrize(
    ("up", "down", "up_at", "down_at"),
    [
        ("λ", "μ", lambda k: 2, lambda k: 5),
        ("λ", "μ*k", lambda k: 2, lambda k: 5 * k),
        ("λ*k + a", "μ*k", lambda k: 2 * k + 1.5, lambda k: 5 * k),
        ("λ*(k + 1)", "μ*(k + 1)", lambda k: 2 * k + 2, lambda k: 5 * k + 5),
        ("λ", "μ*k^2", lambda k: 2, lambda k: 5 * k**2),
        ("λ", "μ + a*k", lambda k: 2, lambda k: 5 + 1.5 * k),
        ("λ*(2 + (-1)^k)", "2μ", lambda k: 6 - 4 * (k % 2), lambda k: 10),
        ("λ*max(k, 3)", "μ*k", lambda k: 2 * max(k, 3), lambda k: 5 * k),
    ],
)
def test_closed_forms(up, down, up_at, down_at):
    law, p = process(up, down).stationary(), balanced(up_at, down_at, 130)
    mean = sum(k * x for k, x in enumerate(p))
    assert not any(answer.has(sp.Sum, sp.Product) for answer in (law[j], law.mean()))
    assert all(close(law[j].subs(j, k), p[k]) for k in range(6))
    assert close(law.mean(), mean)
    assert close(law.variance(), sum((k - mean) ** 2 * x for k, x in enumerate(p)))
    assert close(law.probability("k > 2"), sum(p[3:]))
    assert close(law.pgf(z).subs(z, Rational(1, 2)), sum(x / 2**k for k, x in enumerate(p)))


def test_a_symbolic_number_of_servers():
    model, p = process("λ", "μ*min(k, c)"), balanced(lambda k: 2, lambda k: 5 * min(k, 3), 60)
    assert close(model.stationary().mean(), sum(k * x for k, x in enumerate(p)))
    assert close(model.average_reward("max(k - c, 0)"), sum(k * x for k, x in enumerate(p[3:])))


def test_zeta_law():
    s = sp.Symbol("s")
    law = process("(k + 1)^s", "(k + 1)^s").stationary()
    assert law.condition == (s > 1)
    assert law[0].subs(s, 2) == 6 / sp.pi**2
    assert law.mean().subs(s, 2) == sp.oo


@pytest.mark.parametrize(
    ("up", "down", "up_at", "down_at"),
    [
        ("N - k", "2k", lambda k, n: n - k, lambda k: 2 * k),
        ("(N - k)^2", "k^2", lambda k, n: (n - k) ** 2, lambda k: k**2),
        ("k + 1", "k + 1", lambda k, n: k + 1, lambda k: k + 1),
        ("2 + (-1)^k", "2", lambda k, n: 3 - 2 * (k % 2), lambda k: 2),
    ],
)
def test_symbolic_capacity(up, down, up_at, down_at):
    law = process(up, down, capacity="N").stationary()
    first, mean = law[0], law.mean()
    for n in range(1, 6):
        p = balanced(lambda k, n=n: up_at(k, n), down_at, n)
        assert close(first.subs(N, n), p[0])
        assert close(mean.subs(N, n), sum(k * x for k, x in enumerate(p)))


def test_a_divergent_mean_is_plus_infinity_whatever_the_constant():
    assert not process("λ*max(k, 3)", "μ*k").stationary().expect("2^k").has(-sp.oo)
    assert not process("(k + 2)^a", "(k + 2)^a").stationary().mean().has(-sp.oo)


def test_a_constant_measure_has_an_infinite_total():
    assert process(1, 1).invariant_measure().total() == sp.oo


def test_a_binomial_moment_has_no_poles():
    moment = process(1, 3).stationary().expect("binomial(k, r)")
    assert abs(moment.subs(r, 2).evalf(20) - Rational(1, 4)) < 1e-18  # (ρ/(1 - ρ))^r


def test_an_exact_sum_has_forty_digits():
    with mpmath.workdps(50):
        w = [1 / mpmath.sqrt(mpmath.factorial(k)) for k in range(120)]
        expected = mpmath.fdot(w, range(120)) / mpmath.fsum(w)
        assert abs(process(1, "sqrt(k)").stationary().mean().evalf(45) - expected) < 1e-43


def test_the_embedded_chain_weighs_states_by_their_rates():
    law = process("λ*(k + 1)", "μ*k").embedded().stationary()
    p = balanced(lambda k: 2 * k + 2, lambda k: 5 * k, 130)
    flows = [x * (7 * k + 2) for k, x in enumerate(p)]
    assert not law[j].has(sp.hyper)
    assert all(close(law[k], flows[k] / sum(flows)) for k in range(4))


def test_sampling():
    assert process(1, "min(k, 2)").sampled("1/3").stationary()[0] == Rational(1, 3)
    with pytest.raises(InvalidModelError, match="unbounded"):
        process(1, "k").sampled("1/100")


def test_max_holding_rate():
    assert process("1 + sqrt(k)/(k + 9)", 1).max_holding_rate() == 2 + Rational(3, 18)
    assert process(1, "k/(k + 1)").max_holding_rate() == 2
    peak = process("k*(N - k) + 1", 1, capacity="N").max_holding_rate()
    assert [peak.subs(N, n) for n in range(2, 9)] == [n * n // 4 + 2 for n in range(2, 9)]
