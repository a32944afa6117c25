"""Semi-Markov processes against their renewal equations."""

import pickle

import pytest
import sympy as sp
from oracles.derivations import false_equations
from sympy import Rational as R
from sympy import stats
from sympy.abc import a, p

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    SemiMarkovProcess,
    UndecidedError,
)

P = sp.Matrix([[p / 2, p / 2, 1 - p], [0, R(1, 3), R(2, 3)], [1, 0, 0]])
MEANS = sp.Matrix([[1, a, 3], [0, 2, 2], [R(7, 2), 0, 0]])
HOLDING = {
    (0, 0): 1,
    (0, 1): stats.Uniform("U", 0, 2 * a),
    0: 3,
    1: stats.Erlang("E", 4, 2),
    ...: stats.Die("D"),
}


def test_answers_solve_the_renewal_equations():
    model = SemiMarkovProcess(MarkovChain(P), HOLDING)
    tau = P.multiply_elementwise(MEANS) * sp.ones(3, 1)
    returns = []
    for state in range(3):
        taboo = P.copy()
        taboo[:, state] = sp.zeros(3, 1)
        times = (sp.eye(3) - taboo).LUsolve(tau)
        returns.append(times[state])
        assert sp.cancel(model.mean_return_time(state) - times[state]) == 0
        assert sp.cancel(model.mean_hitting_time(state, (state + 1) % 3) - times[state - 2]) == 0
        assert sp.cancel(model.stationary()[state] - tau[state] / times[state]) == 0
    assert sp.cancel(model.transition_rate() - sum(1 / time for time in returns)) == 0


def test_values_on_the_boundary():
    model = SemiMarkovProcess(MarkovChain(P), HOLDING).subs(p=0)
    assert dict(model.stationary()) == {0: R(6, 13), 1: 0, 2: R(7, 13)}
    assert model.mean_return_time(1) == sp.oo


def test_absorbing_states_need_no_time():
    model = SemiMarkovProcess(MarkovChain({("ill", "well"): "p"}), {"ill": 3})
    assert model.mean_hitting_time("well", "ill") == 3 / p
    with pytest.raises(InvalidModelError, match="absorbing"):
        model.transition_rate()


def test_infinitely_many_states():
    model = SemiMarkovProcess(MarkovChain.birth_death("1/4", "1/2"), "a^k")
    assert model.subs(a=1).stationary()[2] == R(1, 8)
    assert [model.transition_rate().subs(a, v) for v in (R(1, 2), 2, 3)] == [R(3, 2), 0, 0]
    with pytest.raises(UndecidedError, match="assuming"):
        SemiMarkovProcess(MarkovChain.birth_death("p", "1 - p"), 2).transition_rate()


def test_a_chain_from_rules():
    runs = MarkovChain.from_rules({"k -> k + 1": "p", "k -> 0": "1 - p"})
    model = SemiMarkovProcess(runs, "k + 1")
    assert model.mean_holding_time(3) == 4
    assert model.mean_return_time(0) == 1 / (1 - p) ** 2  # Σ (k + 1)·p^k


def test_a_symbolic_size_becomes_a_number():
    general = SemiMarkovProcess(MarkovChain.birth_death("1/4", "1/2", capacity="N"), "a*(k + 1)")
    assert general.subs(N=1).transition_rate() == 3 / (4 * a)


@pytest.mark.parametrize(
    ("holding", "message"),
    [
        ([1, 0], "not positive"),
        ([1, -1], "no time"),
        ([1], "not as many states"),
        ({0: 1}, "no holding time for 1 → 0"),
        ({(0, 0): 1, ...: 1}, "never does"),
        ({5: 1}, "not a state"),
        ([stats.Uniform("U", -1, 3), 1], "no time"),
        ([stats.Normal("G", 5, 1), 1], "may be negative"),
        ([stats.Pareto("H", 1, 1), 1], "finite mean"),
    ],
)
def test_what_is_no_holding_time_is_refused(holding, message):
    with pytest.raises(InvalidModelError, match=message):
        SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), holding)


@pytest.mark.parametrize(("lowest", "offset"), [(-1, 2), (3, -2)])
def test_a_holding_time_speaks_of_the_state_wherever_the_states_begin(lowest, offset):
    # The chain's law is 1/2, 1/4, …, and the times are 1, 2, …, whose mean under it is 2.
    walk = MarkovChain.from_rules({"k -> k + 1": "1/4", "k -> k - 1": "1/2"}, f"k >= {lowest}")
    model = SemiMarkovProcess(walk, f"k + ({offset})")
    assert model.mean_holding_time(lowest + 2) == 3
    assert model.stationary()[lowest + 2] == R(1, 8) * 3 / 2
    assert model.transition_rate() == R(1, 2)


def test_derivations_pickling_and_checking():
    model = pickle.loads(pickle.dumps(SemiMarkovProcess(MarkovChain(P), HOLDING)))
    explain = model.explain
    for worked in (explain.stationary(), explain.transition_rate(), explain.mean_return_time(1)):
        failures, tests = false_equations(model, worked)
        assert tests
        assert not failures
    assert model.check.mean_holding_time("3 - 5p/2 + a*p/2", 0)
    assert not model.check.stationary(dict(model.chain.stationary()))
