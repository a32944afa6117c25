"""Questions about the path of a process, against matrix exponentials and integrals in mpmath."""

import random

import mpmath as mp
import pytest
from sympy import Rational

from exactmarkov import MarkovProcess, UndefinedError

SIZE = 3


@pytest.fixture(params=range(6))
def pair(request):
    """Return a random process and its generator; one rate in three of them is stiff."""
    rng = random.Random(request.param)
    rates = {(i, (i + 1) % SIZE): Rational(rng.randint(1, 9), 4) for i in range(SIZE)}
    rates[1, 0] = Rational(rng.randint(1, 9)) * (1000 if request.param % 3 == 0 else 1)
    with mp.workdps(40):
        generator = mp.zeros(SIZE)
        for (i, j), rate in rates.items():
            generator[i, j] = mp.mpf(rate.p) / rate.q
            generator[i, i] -= generator[i, j]
        yield MarkovProcess(rates), generator


def agrees(answer, expected):
    return abs(mp.mpf(str(answer.evalf(20))) - expected) < 1e-12 * abs(expected)


def total(matrix):
    """Return the sum of the row of state 0."""
    return sum(matrix[0, j] for j in range(matrix.cols))


def tilted(generator, state, slope, time):
    """Return E_0[e^(slope·time in the state)], by Feynman and Kac."""
    own = generator.copy()
    own[state, state] += slope
    return total(mp.expm(own * time))


@pytest.mark.sweep
def test_states_at_three_times(pair):
    model, q = pair
    half, one, two = (mp.expm(q * t) for t in (0.5, 1, 2))
    expected = half[0, 1] * half[1, 2] * one[2, 0] / two[0, 0]
    assert agrees(model.ask("P_0(X(1/2) = 1, X(1) = 2 | X(2) = 0)"), expected)
    general = model.ask("P_0(X(s) = 1 | X(s + t) = 0)")
    assert agrees(general.subs(s=1, t=1), one[0, 1] * one[1, 0] / two[0, 0])


def test_a_state_before_a_first_time(pair):
    model, q = pair
    taboo = mp.expm(q[:2, :2] * 1.5)
    assert agrees(model.ask("P_0(X(3/2) = 1 | T_2 > 3/2)"), taboo[0, 1] / total(taboo))
    assert agrees(model.ask("P_0(all(X(s) < 2 for s <= 3/2))"), total(taboo))


def test_moments_and_transform_of_an_occupation_time(pair):
    model, q = pair
    _, first, second = mp.diffs(lambda slope: tilted(q, 1, slope, 2), 0, 2)
    assert agrees(model.ask("Var_0(time(X(s) = 1 for s < 2))"), second - first**2)
    assert agrees(model.ask("E_0[exp(-3*time(X(s) = 1 for s < 2))]"), tilted(q, 1, -3, 2))


def test_the_number_of_jumps(pair):
    model, q = pair
    staying = mp.diag([q[i, i] for i in range(SIZE)])
    terms = mp.taylor(lambda z: total(mp.expm(staying + z * (q - staying))), 0, 2)
    assert agrees(model.ask("P_0(jumps(1) = 2)"), terms[2])
    assert agrees(model.ask("E_0[(1/2)^jumps(1)]"), total(mp.expm((staying + q) / 2)))


def test_an_integral_until_a_first_time(pair):
    model, q = pair
    green, reward = mp.inverse(-q[:2, :2]), mp.diag([1, 4])
    expected = total(green * reward * green) + total(green * green * reward)
    assert agrees(model.ask("E_0[T_2 * integral((X(s) + 1)^2 for s < T_2)]"), expected)


@pytest.mark.parametrize(
    "sentence", ["P_0(jumps(1) < oo)", "P_0(X(1) < oo)", "lim P_0(X(t) >= 1)", "E_0[X(t)]"]
)
def test_there_is_no_state_after_an_explosion(sentence):
    with pytest.raises(UndefinedError, match="irregular"):
        MarkovProcess.birth_death("(k + 1)^2", 0).ask(sentence)


def test_what_comes_before_an_explosion():
    model = MarkovProcess.birth_death("(k + 1)^2", 0)
    with mp.workdps(30):
        assert agrees(model.ask("P_0(X(1) <= 1)"), (4 * mp.exp(-1) - mp.exp(-4)) / 3)
        assert agrees(model.ask("E_0[time(X(s) >= 1 for s >= 0)]"), mp.zeta(2) - 1)
