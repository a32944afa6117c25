"""Hitting, absorption and rewards, against plain matrix algebra."""

import pytest
import sympy as sp
from hypothesis import given, settings
from oracles.matrices import (
    assert_close,
    assert_same,
    at_time,
    generator_of,
    is_stochastic,
    matrices,
    model_of,
    projector,
    stopped,
)
from sympy import Rational as R
from sympy import oo
from sympy.abc import a, b, c, n, p, t

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, UndefinedError


def green(matrix):
    """Return the deviation matrix, which between transient states is the mean time spent."""
    limit = projector(matrix)
    return (limit - generator_of(matrix)).inv() - limit


@given(matrices())
def test_hitting_probabilities_are_limits_of_the_stopped_model(matrix):
    model = model_of(matrix)
    assert list(model.hitting_probability(0).values()) == list(
        projector(stopped(matrix, [0]))[:, 0]
    )
    avoiding = projector(stopped(matrix, [0, 1]))[:, 0]
    assert list(model.hitting_probability(0, avoid=1).values()) == list(avoiding)


@given(matrices())
def test_mean_hitting_times(matrix):
    model, absorbed = model_of(matrix), stopped(matrix, [0])
    chances = projector(absorbed)[:, 0]
    partial_means = -green(absorbed)[:, 0]  # ∫ (h - P(T ≤ t)) dt = E[T; T < ∞]
    for i, (chance, partial) in enumerate(zip(chances, partial_means, strict=True)):
        assert model.mean_hitting_time(0, i) == (partial if chance == 1 else oo)
        assert model.hitting_time(0, i).mean() == (partial if chance == 1 else oo)
        assert model.hitting_time(0, i).probability() == chance
        if chance:
            assert model.mean_hitting_time(0, i, conditional=True) == partial / chance


@settings(max_examples=20)
@given(matrices(largest=5))
def test_the_law_of_a_hitting_time(matrix):
    law, absorbed = model_of(matrix).hitting_time(0, 1), stopped(matrix, [0])
    for time in (0, 1, 3):
        assert_close(law.cdf(t).subs(t, time), at_time(absorbed, time)[1, 0])
    if is_stochastic(matrix):
        assert law.pmf(3) == (absorbed**3 - absorbed**2)[1, 0]
        assert law.cdf(3.5) == (absorbed**3)[1, 0]
    else:
        assert_close(law.pdf(2), (at_time(absorbed, 2) * absorbed)[1, 0])


@given(matrices())
def test_deviation_and_fundamental_matrices(matrix):
    model, expected = model_of(matrix), green(matrix)
    assert model.deviation_matrix() == expected
    if transient := model.transient_states():
        block = -generator_of(matrix).extract(transient, transient)
        assert model.fundamental_matrix() == block.inv()
        assert model.mean_absorption_time(transient[0]) == sum(block.inv()[0, :])


@given(matrices(shapes=["irreducible"]))
def test_first_passage_and_kemeny(matrix):
    model, size = model_of(matrix), matrix.rows
    passage = model.mean_first_passage_matrix()
    residual = generator_of(matrix) * passage + sp.ones(size)
    assert residual.is_diagonal()
    assert set(passage.diagonal()) == {0}
    assert set(passage * projector(matrix)[0, :].T) == {model.kemeny_constant()}


@given(matrices())
def test_discounted_reward(matrix):
    identity, reward = sp.eye(matrix.rows), sp.Matrix(range(matrix.rows))
    system = identity - matrix / 3 if is_stochastic(matrix) else identity / 3 - matrix
    assert list(model_of(matrix).discounted_reward("k", "1/3").values()) == list(
        system.solve(reward)
    )


@given(matrices(shapes=["irreducible"]))
def test_total_reward(matrix):
    expected = (-generator_of(matrix)[1:, 1:]).solve(sp.Matrix(range(1, matrix.rows)))
    assert list(model_of(matrix).total_reward("k", 0).values()) == [0, *expected]


def test_an_endless_reward_that_may_vanish():
    total = MarkovChain({(0, 1): 0.5}).total_reward({0: 1, 1: "c - 1"}, [], 0)
    assert [total.subs(c, value) for value in (R(1, 2), 1, 2)] == [-oo, 2, oo]


def test_gains_and_losses_for_ever_have_no_total():
    with pytest.raises(UndefinedError, match="gains and losses"):
        MarkovChain([[0, 1], [1, 0]]).total_reward([1, -1], [], 0)


def test_negative_binomial():
    law = MarkovChain({(i, i + 1): p for i in range(3)}).hitting_time(3, 0)
    for steps in range(7):
        mass = sp.binomial(steps - 1, 2) * p**3 * (1 - p) ** (steps - 3) if steps else 0
        assert_same(law.pmf(n).subs(n, steps), mass)
    assert_same(law.variance(), 3 * (1 - p) / p**2)
    assert_same(law.pgf(c), (p * c / (1 - (1 - p) * c)) ** 3)


def test_a_race_of_two_clocks():
    race = MarkovProcess({("start", "A"): a, ("start", "B"): b})
    assert dict(race.absorption_probabilities("start")) == {"A": a / (a + b), "B": b / (a + b)}
    assert race.mean_hitting_time("A", "start", conditional=True) == 1 / (a + b)
    assert race.hitting_time("A", "start").laplace(c) == a / (a + b + c)
    assert race.hitting_time("A", "start").variance() == oo
    with pytest.raises(UndefinedError, match="nothing to condition on"):
        race.mean_hitting_time("A", "B", conditional=True)
    with pytest.raises(UndefinedError, match="pdf"):
        race.hitting_time("A", "start").pmf(1)
    with pytest.raises(InvalidModelError, match="positive rate"):
        race.discounted_reward({"A": 1}, -1)
