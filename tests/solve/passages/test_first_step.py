"""Any first-step problem has the solution that plain linear algebra gives on a cut-off model."""

import numpy as np
import pytest
import sympy as sp

from exactmarkov import (
    MarkovChain,
    MarkovError,
    MarkovProcess,
    NoClosedFormError,
    UndefinedError,
)
from exactmarkov.solve.engine import solve
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.questions.hitting import FirstStepSolution

CUT = 150  # so far out that no path of these models feels it
LINE = MarkovProcess.birth_death(1, 3), {1: 1, -1: 3}
BATCHES = MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1": 5}), {2: 1, -1: 5}
FALLING = MarkovProcess.from_rules({"k -> k - 2": 1, "k -> k - 1": 5}), {-2: 1, -1: 5}
LISTED = MarkovProcess.birth_death(1, 3, CUT), {1: 1, -1: 3}


def by_matrix(steps, boundary, reward, discount=0):
    """Solve the equations in floats on 0, …, CUT; `reward` is a value for each state."""
    matrix, right = discount * np.eye(CUT + 1), np.array(reward, dtype=float)
    for k in range(CUT + 1):
        for step, rate in steps.items():
            if 0 <= k + step <= CUT:
                matrix[k, k] += rate
                matrix[k, k + step] -= rate
    for k, value in boundary.items():
        matrix[k], right[k] = np.eye(CUT + 1)[k], value
    return np.linalg.solve(matrix, right)


def solution_of(public, boundary, reward, start, discount=0, otherwise=0):
    model = public._model
    function, region = model.function({...: reward}, model.domain)
    places = {model.locate(k, region)[0]: sp.sympify(value) for k, value in boundary.items()}
    problem = FirstStep(places, function, sp.sympify(discount), sp.sympify(otherwise))
    law = None if start is None else {model.locate(start, region)[0]: sp.S.One}
    return solve(model, FirstStepSolution(region, problem, law))


@pytest.mark.parametrize(("model", "steps"), [LINE, BATCHES, FALLING, LISTED])
def test_boundary_values_and_a_reward_together(model, steps):
    boundary = {0: 2, 4: -3}
    expected = by_matrix(steps, boundary, range(CUT + 1))
    for start in (0, 2, 7):
        got = solution_of(model, boundary, "k", start).value
        assert float(got) == pytest.approx(expected[start])


@pytest.mark.parametrize(("model", "steps"), [LINE, FALLING, LISTED])
def test_discounted_boundary_values(model, steps):
    boundary = {0: 2, 4: -3}
    expected = by_matrix(steps, boundary, np.zeros(CUT + 1), 2)
    for start in (2, 4, 7):
        got = solution_of(model, boundary, 0, start, discount=2).value
        assert float(got) == pytest.approx(expected[start])


@pytest.mark.parametrize(("model", "steps"), [LINE, BATCHES, FALLING, LISTED])
def test_the_witness_gives_the_states_on_the_way(model, steps):
    expected = by_matrix(steps, {0: 0}, np.ones(CUT + 1))
    witness, description = solution_of(model, {0: 0}, 1, 5).witnesses[0], model._model
    for k in range(5):
        got = witness(*description.locate(k, description.domain))
        assert float(got) == pytest.approx(expected[k])


def test_the_witness_refuses_a_state_that_was_not_solved():
    model = FALLING[0]
    with pytest.raises(NoClosedFormError):
        solution_of(model, {0: 0}, 1, 5).witnesses[0]((9,), model._model.domain)


def test_a_path_that_never_stops_has_a_value_of_its_own():
    leaving = MarkovProcess.birth_death(2, 1)  # from k it reaches 0 with probability 2^-k
    assert solution_of(leaving, {0: 1}, 0, 2, otherwise=5).value == sp.Rational(1 + 3 * 5, 4)
    fork = MarkovProcess({(0, 1): 1, (0, 2): 3})
    assert solution_of(fork, {1: 1}, 0, 0, otherwise=5).value == sp.Rational(1 + 3 * 5, 4)


def test_moments_of_a_time_with_batches():
    model, steps = BATCHES
    law, moments = model.hitting_time(0, 3), np.ones(CUT + 1)
    for order in range(1, 5):
        moments = order * by_matrix(steps, {0: 0}, moments)
        assert float(law.moment(order)) == pytest.approx(moments[3])


def test_a_conditional_mean_where_batches_escape():
    model = MarkovProcess.from_rules({"k -> k + 2": 1, "k -> k - 1": 1})
    steps, stops = {2: 1, -1: 1}, {CUT - 1: 0, CUT: 0}
    chances = by_matrix(steps, stops | {0: 1}, np.zeros(CUT + 1))
    expected = by_matrix(steps, stops | {0: 0}, chances)[2] / chances[2]
    assert float(model.mean_hitting_time(0, 2, conditional=True)) == pytest.approx(expected)


@pytest.mark.parametrize(("model", "steps"), [FALLING, BATCHES])
def test_a_discounted_reward(model, steps):
    expected = by_matrix(steps, {}, range(CUT + 1), 2)[6]
    assert float(model.discounted_reward("k", 2, 6)) == pytest.approx(expected)


def test_a_discount_factor_of_zero_leaves_the_first_reward():
    flip = MarkovChain({(0, 1): "1/2", (1, 0): "1/3"})
    assert dict(flip.discounted_reward({0: 4, 1: 7}, 0)) == {0: 4, 1: 7}
    assert MarkovChain.birth_death("1/2", "1/4").discounted_reward("k^2", 0, 3) == 9


def test_a_reward_needs_a_value_at_each_state_on_the_way():
    with pytest.raises(MarkovError, match="no real value at state 2"):
        FALLING[0].total_reward("1/(k - 2)", 0, 5)


def test_there_is_nothing_to_condition_on_without_a_hit():
    with pytest.raises(UndefinedError, match="nothing to condition on"):
        FALLING[0].mean_hitting_time(7, 3, conditional=True)


def test_a_generating_function_with_a_threshold_below_zero():
    two_stages = MarkovChain.birth_death({"c": 0, ...: "1/2"}, 0).hitting_time(2, 0).pgf(-1)
    assert [two_stages.subs(c=wall) for wall in (1, 2)] == [0, sp.Rational(1, 9)]  # (z/(2 − z))²
    with pytest.raises(NoClosedFormError, match="from 0 to 1"):
        MarkovChain.birth_death("1/4", "1/2").hitting_time(0, 1).pgf(-1)


def test_a_transform_without_a_method_is_refused_by_every_solver():
    with pytest.raises(NoClosedFormError, match="varying weights"):
        MarkovProcess.birth_death(5, "3*k").hitting_time(1, 5).laplace(1)
