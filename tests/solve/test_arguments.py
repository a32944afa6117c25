"""Conditions, sets, lists and moves as the arguments of named questions; values by hand."""

import mpmath
import numpy as np
import pytest
import sympy as sp

from exactmarkov import (
    InvalidModelError,
    MarkovChain,
    MarkovError,
    MarkovProcess,
    SemiMarkovProcess,
    UndefinedError,
)

R = sp.Rational
WEATHER = MarkovChain({("S", "R"): "1/5", ("R", "S"): "2/5"})
STAKES = MarkovChain.birth_death({0: 0, ...: "1/3"}, {4: 0, ...: "2/3"}, 4)
QUEUE = MarkovProcess.birth_death(1, 2)
TANDEM = MarkovProcess.from_rules(
    {"(i, j) -> (i + 1, j)": 1, "(i, j) -> (i - 1, j + 1)": 2, "(i, j) -> (i, j - 1)": 3}
)


def test_a_condition_as_a_target():
    assert STAKES.hitting_probability("k >= 3", 1) == R(1, 7)
    assert QUEUE.hitting_probability("k >= 5", 2, avoid="k <= 0") == R(3, 31)
    assert QUEUE.mean_hitting_time("k >= 2", 0) == 1 + 3
    assert TANDEM.mean_hitting_time("i + j = 1", (0, 0)) == 1


def test_a_symbol_leaves_out_the_case_in_which_target_and_avoid_meet():
    chance = QUEUE.hitting_probability("k >= N", "i", avoid=0)
    assert chance.subs(N=5, i=2) == R(3, 31)
    with pytest.raises(MarkovError):
        chance.subs(N=0, i=0)
    with pytest.raises(InvalidModelError, match="both a target"):
        STAKES.hitting_probability("k <= 1", 2, avoid=0)


def test_a_label_that_looks_like_a_condition_is_the_label():
    assert MarkovChain({("k > 1", "b"): "1/4"}).mean_hitting_time("b", "k > 1") == 4


def test_a_set_as_an_end_and_as_a_step():
    assert STAKES.probability(2, {0, 4}, 2) == R(5, 9)
    assert STAKES.path_probability([2, "k >= 1", {2, 4}]) == R(5, 9)
    assert MarkovProcess.birth_death(1, 0).probability(0, "k >= 2", 1) == 1 - 2 * sp.exp(-1)


@pytest.mark.parametrize(
    "start", [[R(2, 3), R(1, 3)], np.array([2 / 3, 1 / 3]), sp.Matrix([[2, 1]]) / 3, "stationary"]
)
def test_starts(start):
    assert WEATHER.distribution(1, start)["S"] == R(2, 3)
    assert WEATHER.mean_hitting_time("R", start) == R(10, 3)


def test_the_steady_state_as_a_start_of_other_models():
    assert QUEUE.mean_hitting_time(0, "stationary") == 1
    alternating = SemiMarkovProcess(MarkovChain([[0, 1], [1, 0]]), [1, 3])
    assert alternating.hitting_probability(1, "stationary", avoid=0) == R(3, 4)


def test_answers_by_start():
    wins = [R(2**i - 1, 15) for i in range(5)]
    assert [STAKES.limit()[i][4] for i in range(5)] == wins
    assert [STAKES.absorption_probabilities()[i][4] for i in range(5)] == wins
    assert list(STAKES.transition_matrix(sp.oo)[:, 4]) == wins
    with pytest.raises(UndefinedError):
        MarkovChain([[0, 1], [1, 0]]).transition_matrix(sp.oo)


def test_an_absorbing_state_that_is_a_size():
    ruin = MarkovChain.birth_death({0: 0, ...: "1/2"}, {"N": 0, ...: "1/2"}, "N")
    assert ruin.absorption_probabilities()["i"]["N"].subs(N=5, i=2) == R(2, 5)
    assert ruin.absorption_probabilities(1).subs(N=3)[3] == R(1, 3)


def test_an_empty_tuple_is_no_state_of_a_law():
    with pytest.raises(InvalidModelError, match="not a state"):
        WEATHER.stationary()[()]


def test_a_hitting_time_that_avoids_or_is_conditional():
    assert STAKES.hitting_time(3, 2, avoid=1).probability() == R(1, 3)
    won = STAKES.hitting_time(4, 2, conditional=True)
    assert (won.pmf(2), won.pmf(4), won.mean()) == (R(5, 9), R(20, 81), R(18, 5))


def test_rewards_on_moves():
    assert WEATHER.average_reward({"S -> R": 3, "R": 1}) == 3 * R(2, 15) + R(1, 3)
    assert WEATHER.total_reward({"S -> S": 1, "S -> R": 10}, "R", "S") == 4 + 10
    assert WEATHER.discounted_reward({"S -> R": 1}, 0, "S") == R(1, 5)
    assert QUEUE.total_reward({"k -> k - 1": 1}, 0, 1) == 2


def test_gains_and_losses_of_moves_do_not_cancel_if_both_are_infinite():
    with pytest.raises(MarkovError):
        MarkovProcess.birth_death(1, 1).total_reward({"k -> k + 1": 1, "k -> k - 1": -1}, 0, 1)


def test_a_reward_is_finite():
    with pytest.raises(InvalidModelError, match="finite"):
        WEATHER.total_reward({"S": sp.oo}, "R", "S")


@pytest.mark.parametrize("level", [R(1, 2), R(3, 4), R(76, 100), 1 - R(1, 10**30)])
def test_the_quantile_of_a_geometric_law(level):
    expected = next(k for k in range(200) if 1 - R(1, 2 ** (k + 1)) >= level)
    assert QUEUE.stationary().quantile(level) == expected
    general = MarkovProcess.birth_death("λ", 2).stationary().quantile(level)
    assert general.subs(λ=1) == expected


def test_the_quantile_of_a_time():
    time = STAKES.hitting_time(4, 2)
    assert [time.quantile(q) for q in ("1/9", "1/8", "1/5", "1/2")] == [2, 4, sp.oo, sp.oo]
    median = MarkovProcess.birth_death(1, 0).hitting_time(2, 0).quantile("1/2")
    assert float(median) == pytest.approx(mpmath.findroot(lambda t: mpmath.exp(t) - 2 - 2 * t, 2))


def test_given_and_marginal():
    busy = QUEUE.stationary().given("k >= 2")
    assert (busy[1], busy[3], busy.mean()) == (0, R(1, 4), 3)
    assert TANDEM.stationary().marginal("j")[2] == R(2, 27)
    with pytest.raises(UndefinedError):
        STAKES.limit(2).given("k = 1")
