import pytest
import sympy as sp
from sympy import Eq, Mod, Piecewise, Rational

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, UndecidedError

process, chain = MarkovProcess.birth_death, MarkovChain.birth_death
a, k, N = sp.symbols("a k N")


@pytest.mark.parametrize(
    ("up", "state"),
    [
        ("4999.5 - k", 5000),
        ("100 - sqrt(k)", 10001),
        ("10 - log(k + 1)", 22026),  # e^10 = 22026.47
        ("k! - 10^k + 10^12", 13),
        ("k - 3*sqrt(k) + log(k + 1) + 1", 1),
        ("1/k", 0),
        ("1/(k - 5000)^2", 5000),
        ("1 + sqrt(10 - k)", 11),
        ("1 + log(k)^2", 0),
        ("1 + (-1)^k * k/5000", 5001),
    ],
)
def test_the_first_bad_state_is_named(up, state):
    with pytest.raises(InvalidModelError, match=rf"state {state}\b"):
        process(up, 1)


def test_probabilities_that_pass_one():
    with pytest.raises(InvalidModelError, match="more than 1 at state 5000"):
        chain("(k + 1)/10000", "1/2")


@pytest.mark.parametrize(
    "up",
    [
        "(k - 5/2) * (k - 13/5)",
        "k + 1 - sqrt(k + 1) * log(k + 1)",
        "2^k - k^3 + 300",
        Piecewise((1 / k, Eq(Mod(k, 2), 1)), (1, True)),
    ],
)
def test_rates_that_are_positive_at_every_integer(up):
    assert process(up, 1).is_irreducible()


def test_parameters_narrow_the_domain():
    domain = process("k^2 - a*k + 1", 1).domain
    assert [bool(domain.subs(a, x)) for x in (Rational(19, 10), 2)] == [True, False]
    domain = process("1/(10 - k)", "k", capacity="N").domain
    assert [bool(domain.subs(N, n)) for n in (10, 11)] == [True, False]


def test_a_periodic_rate_is_checked_only_up_to_the_capacity():
    domain = process("N - k*(1 + mod(k, 2))/2", 1, capacity="N").domain
    assert domain == (N >= 1) & sp.Eq(N % 1, 0)


def test_a_symbolic_power_vanishes_at_zero():
    assert process("k^a", 1).absorbing_states() == [0]


def test_a_rate_that_may_vanish_anywhere_is_undecided():
    with pytest.raises(UndecidedError):
        process("(k - a)^2", 1)


def test_a_reward_must_have_a_value_at_every_state():
    with pytest.raises(InvalidModelError, match="state 0"):
        process(1, 2).stationary().expect("1/k")
